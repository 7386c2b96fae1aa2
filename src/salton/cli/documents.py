"""`salton get`, `update` and `delete`."""

import re
from pathlib import Path
from typing import Any

import click

import salton
from salton.api.options import Form
from salton.api.request import ALL_OPTIONS
from salton.cli import options, shards
from salton.cli.app import app

_INTEGER = re.compile(r"-?[0-9]{1,100}")


def typed_id(index: "salton.Index", typed: str) -> int | str:
    if index.id_type is not int:
        return typed
    if not _INTEGER.fullmatch(typed):
        raise click.ClickException(f"the ids of this index are integers, and {typed!r} is not")
    return int(typed)


def with_typed_ids(settings: dict[str, Any], index: "salton.Index") -> dict[str, Any]:
    """The options, with ids as the library takes them."""
    return settings | {
        name: [typed_id(index, typed) for typed in settings[name]]
        for name, option in ALL_OPTIONS.items()
        if option.form is Form.IDS and name in settings
    }


@app.command()
@options.index
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@shards.scheduler
def get(path: Path, scheduler: str | None, ids: tuple[str, ...]) -> None:
    """Print documents by id, as JSON.

    A pipe gets one document a line. A missing id is an error, after the others are printed.
    """
    from salton.cli.output.values import write_json

    missing = []
    with shards.opened(path, scheduler) as index:
        for wanted in [typed_id(index, typed) for typed in ids]:
            if (document := index.get(wanted)) is None:
                missing.append(wanted)
            else:
                write_json(document)
    if missing:
        raise click.ClickException(f"no document has the id {' or '.join(map(repr, missing))}")


def _changes(text: str) -> Any:
    from salton.query.decoding import decode_json

    if text != "-" and not text.lstrip().startswith(("{", "[")):
        return Path(text)
    try:
        return decode_json(options.query_text(text))
    except ValueError as error:
        raise click.BadParameter(f"it {error}") from None


@app.command()
@options.index
@click.argument("changes", type=_changes)
@click.option("--id", metavar="COLUMN", help="The file's column of ids.  [default: id or _id]")
@options.where
@options.timeout
def update(path: Path, changes: Any, id: str | None, where: options.Where, timeout: float) -> None:
    """Change some keys of documents, in one commit (one for each shard).

    CHANGES is JSON, or - for standard input: an object with an id, as in '{"id": 7, "stock": 0}',
    a list of those, or with --where, one object for all that pass. null removes a key. It can also
    be a file of rows, such as a stock list in CSV; an empty cell changes nothing.
    """
    from salton.cli.output.terminal import counted, show

    if isinstance(changes, Path):
        changes = salton.read(changes, id=id)
    elif id:
        raise click.UsageError("--id goes with a file")
    with shards.opened(path, timeout=timeout) as index:
        is_one = where is None and isinstance(changes, dict)
        updated = index.update([changes] if is_one else changes, where=where)
        show(f"{updated:,} updated. {path} holds {counted(len(index), 'document')}.")


@app.command()
@options.index
@click.argument("ids", metavar="[ID]...", nargs=-1)
@options.where
@options.timeout
def delete(path: Path, ids: tuple[str, ...], where: options.Where, timeout: float) -> None:
    """Delete documents by id or by filter, in one commit (one for each shard)."""
    from salton.cli.output.terminal import counted, show

    if bool(ids) == (where is not None):
        raise click.UsageError("give either ids or --where")
    with shards.opened(path, timeout=timeout) as index:
        if ids:
            deleted = index.delete([typed_id(index, typed) for typed in ids])
        else:
            deleted = index.delete(where=where)
        show(f"{deleted:,} deleted. {path} holds {counted(len(index), 'document')}.")
