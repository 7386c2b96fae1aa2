"""`salton optimize` and `salton log`."""

from pathlib import Path
from typing import Any

import click

import salton
from salton.cli import options
from salton.cli.app import app


@app.command()
@options.index
@click.option(
    "--queries",
    type=options.PATH,
    metavar="FILE",
    help="Past queries, one a line, oldest first; or vectors in a .npy file. "
    "The default is the request log.",
)
@click.option("--field", metavar="FIELD", help="The vector field that the queries are vectors for.")
@click.option("--encoding", metavar="NAME", help="The code page of queries that are not Unicode.")
@click.option(
    "--plot",
    type=options.PATH,
    metavar="FILE",
    help="Draw predicted and measured cost against cluster size. It builds four temporary copies.",
)
@options.timeout
@options.output_format("text", "json")
def optimize(
    path: Path,
    queries: Path | None,
    field: str | None,
    encoding: str | None,
    plot: Path | None,
    timeout: float,
    form: str,
) -> None:
    """Merge an index and cluster it afresh. Searches get faster, and their answers stay."""
    from salton.cli.output.optimization import show_optimization
    from salton.cli.output.progress import progress_bar

    texts = None if queries is None else _read_queries(queries, encoding)
    with salton.Index.open(path, timeout=timeout) as index, progress_bar() as progress:
        report = index.optimize(texts, field=field, plot=plot, progress=progress)
    show_optimization(report, form)


def _read_queries(path: Path, encoding: str | None) -> Any:
    """What comes before a line's last tab is taken for its id or time."""
    from salton.ingest.formats.files import InputFile, Run
    from salton.ingest.options import checked

    if path.suffix.lower() == ".npy":
        return _read_array(path)
    file = InputFile(path, str(path), path.name, Run(checked({"encoding": encoding})))
    return [line.rpartition("\t")[2] for _, line in file.lines() if line]


def _read_array(path: Path) -> Any:
    import numpy as np

    try:
        return np.load(path)
    except (OSError, ValueError, EOFError) as error:
        raise salton.InputError(f"not an array that NumPy saved: {error}", path) from None


@app.group()
def log() -> None:
    """Keep, show or erase the request log, from which optimize learns."""


@log.command()
@options.index
@click.option("--limit", type=int, metavar="BYTES", help="The most to keep.  [default: 8 MiB]")
def start(path: Path, limit: int | None) -> None:
    """Record the text or vector of every search, in any process."""
    with salton.Index.open(path) as index:
        index.request_log.start() if limit is None else index.request_log.start(limit)


@log.command()
@options.index
def stop(path: Path) -> None:
    """Record no more. What is there stays."""
    with salton.Index.open(path) as index:
        index.request_log.stop()


@log.command()
@options.index
def show(path: Path) -> None:
    """List the recorded texts, oldest first."""
    from salton.cli.output.terminal import one_line

    with salton.Index.open(path) as index:
        for text in index.request_log.queries():
            print(one_line(text))


@log.command()
@options.index
def erase(path: Path) -> None:
    """Remove the recorded queries, and the request clusters that optimize has learned."""
    with salton.Index.open(path) as index:
        index.request_log.erase()
