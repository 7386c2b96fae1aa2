"""Progress on standard error, shown only on a terminal and erased at the end."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from salton.cli.output.terminal import console, one_line

Reporter = Callable[[str, int, int | None], None]


@contextmanager
def progress_bar() -> Iterator[Reporter | None]:
    """A value for the library's `progress=`."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[amount]}"),
        TimeElapsedColumn(),
        console=console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    stages: dict[str, TaskID] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        if stage not in stages:
            stages[stage] = display.add_task(one_line(stage), total=total, amount="")
        amount = f"{done / total:.0%}" if total else f"{done:,}" if done else ""
        display.update(stages[stage], completed=done, total=total, amount=amount)

    with display:
        yield report


@contextmanager
def spinner(stage: str) -> Iterator[None]:
    """Show that work of unknown length goes on."""
    with progress_bar() as report:
        if report is not None:
            report(stage, 0, None)
        yield
