"""`salton index`."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import salton
from salton.cli import options
from salton.cli.app import app

_FIELD = re.compile(r"(?P<name>.+):(?P<kind>[A-Za-z]+)(?::(?P<weight>[0-9]{1,9}))?", re.DOTALL)
_SIZE = re.compile(r"(?i)([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:i?B)?")
_UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}


def _size(text: str) -> int:
    if not (size := _SIZE.fullmatch(text)):
        raise click.BadParameter("write a number and a unit, such as 512M or 2G")
    return int(float(size[1]) * _UNITS[size[2].upper()])


def _fields(_context: Any, _option: Any, declarations: Iterable[str]) -> dict[str, Any] | None:
    fields: dict[str, Any] = {}
    for declaration in declarations:
        if not (parts := _FIELD.fullmatch(declaration)):
            raise click.BadParameter("write NAME:KIND or NAME:KIND:WEIGHT, such as title:text:2")
        if parts["name"] in fields:
            raise click.BadParameter(f"{parts['name']!r} is declared twice")
        kind: Any = parts["kind"].lower()
        fields[parts["name"]] = salton.Field(kind, weight=int(parts["weight"] or 1))
    return fields or None


_settings = options.together(
    click.option(
        "--field",
        "fields",
        multiple=True,
        callback=_fields,
        metavar="NAME:KIND[:WEIGHT]",
        help="Declare a field as text, descriptor, number, date, boolean or stored. Repeatable.",
    ),
    click.option("--language", metavar="NAME", help="The stemmer's language.  [default: english]"),
    click.option(
        "--stopwords",
        type=options.comma_list,
        metavar="WORD,...",
        help="Words that free text leaves out; '' for none.  [default: the language's]",
    ),
    click.option(
        "--default-fields",
        type=options.comma_list,
        metavar="NAME,...",
        help="What free text and unfielded words search.  [default: all with words]",
    ),
    click.option("--cluster-size", type=int, metavar="N", help="Documents in a cluster."),
)


@app.command("index")
@options.index
@click.argument("sources", metavar="[FILE_OR_FOLDER]...", nargs=-1, type=options.PATH)
@_settings
@click.option(
    "--rebuild", is_flag=True, help="Index the stored documents again, with new settings."
)
@click.option(
    "--memory",
    type=_size,
    default="1G",
    show_default=True,
    metavar="SIZE",
    help="The memory that building may use.",
)
@options.timeout
def index_command(
    path: Path, sources: tuple[Path, ...], rebuild: bool, memory: int, timeout: float, **given: Any
) -> None:
    """Create an index from files and folders, or add them to it.

    The command is one commit: if it fails or is interrupted, nothing changes. Run on a folder
    again, it brings the index in line with that folder.
    """
    from salton.cli.output.terminal import counted, show

    if rebuild == bool(sources):
        raise click.UsageError("give either files and folders to add, or --rebuild")
    settings = {name: value for name, value in given.items() if value is not None}
    resources = {"memory": memory, "timeout": timeout}
    if rebuild:
        show(f"Rebuilt {path}: {counted(_rebuild(path, settings, resources), 'document')}.")
    else:
        _add(path, sources, settings, resources)


def _rebuild(path: Path, settings: dict[str, Any], resources: dict[str, Any]) -> int:
    from salton.cli.output.progress import progress_bar

    with salton.Index.open(path, **resources) as index, progress_bar() as progress:
        index.rebuild(**settings, progress=progress)
        return len(index)


def _add(
    path: Path, sources: Iterable[Path], settings: dict[str, Any], resources: dict[str, Any]
) -> None:
    from salton.cli.creation import opened_or_created
    from salton.cli.output.progress import progress_bar
    from salton.cli.output.terminal import counted, show, tell
    from salton.formats import index_paths

    with opened_or_created(path, settings, resources) as index:
        with progress_bar() as progress:
            report = index_paths(index, list(sources), progress=progress)
        held = counted(len(index), "document")
    for error in report.skipped:
        tell(f"skipped {error}")
    others = {name: getattr(report, name) for name in ("replaced", "removed", "unchanged")}
    others["skipped"] = len(report.skipped)
    changes = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    show(f"{report.added:,} added{changes}. {path} holds {held}.")
