"""`salton index`."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salton
from salton.cli import options
from salton.cli.app import app
from salton.cli.shards import has_shards, opened, scheduler
from salton.ingest.formats.catalog import FORMATS
from salton.ingest.options import ReadOptions
from salton.schema.embedding.record import DEFAULT_MODEL, Embed, Embedding
from salton.schema.kinds import KINDS

if TYPE_CHECKING:
    from salton.ingest.syncing import Report

_FIELD = re.compile(r"(?P<name>.+):(?P<kind>[A-Za-z]+)(?::(?P<weight>[0-9]{1,9}))?", re.DOTALL)
_METRIC = re.compile(r"(?is)(?P<field>.+:vector):(?P<metric>[a-z]+)")
_SIZE = re.compile(r"(?i)([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:i?B)?")
_UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}
_EMBED_SETTINGS = Embedding.__struct_fields__[1:]


def _embed(switch: bool | None, model: str | None, given: tuple[str, ...]) -> Embed:
    if model is None and not given:
        return switch
    settings: dict[str, Any] = dict(text.partition("=")[::2] for text in given)
    if switch is False or settings.keys() - _EMBED_SETTINGS:
        names = ", ".join(_EMBED_SETTINGS)
        raise click.UsageError(f"a model goes without --no-embed, and its settings are {names}")
    if settings.get("window", "").isdecimal():
        settings["window"] = int(settings["window"])
    return Embedding(DEFAULT_MODEL if model is None else model, **settings)


def _size(text: str) -> int:
    if not (size := _SIZE.fullmatch(text)):
        raise click.BadParameter("write a number and a unit, such as 512M or 2G")
    return int(float(size[1]) * _UNITS[size[2].upper()])


def _fields(_context: Any, _option: Any, declarations: Iterable[str]) -> dict[str, Any] | None:
    fields: dict[str, Any] = {}
    for declaration in declarations:
        measured = _METRIC.fullmatch(declaration)
        if not (parts := _FIELD.fullmatch(measured["field"] if measured else declaration)):
            raise click.BadParameter("write NAME:KIND or NAME:KIND:WEIGHT, such as title:text:2")
        if parts["name"] in fields:
            raise click.BadParameter(f"{parts['name']!r} is declared twice")
        kind: Any = parts["kind"].lower()
        metric: Any = measured["metric"].lower() if measured else salton.Field().metric
        fields[parts["name"]] = salton.Field(kind, int(parts["weight"] or 1), metric=metric)
    return fields or None


_settings = options.together(
    click.option(
        "--field",
        "fields",
        multiple=True,
        callback=_fields,
        metavar="NAME:KIND[:WEIGHT]",
        help=f"Declare a field's kind: {', '.join(KINDS)}. "
        "NAME:vector:dot and NAME:vector:euclidean choose another metric than cosine. Repeatable.",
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
    click.option(
        "--embed/--no-embed",
        default=None,
        help="Embed documents and queries, so that search also finds by meaning.",
    ),
    click.option(
        "--embed-model",
        metavar="NAME_OR_FOLDER",
        help=f"Embed with this ONNX model, on Hugging Face or on disk.  [default: {DEFAULT_MODEL}]",
    ),
    click.option(
        "--embed-setting",
        multiple=True,
        metavar="NAME=VALUE",
        help=f"In place of the model's own: {', '.join(_EMBED_SETTINGS)}. Repeatable.",
    ),
)


def _metadata(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    fields = {name: value for name, _, value in (text.partition("=") for text in given)}
    if len(fields) < len(given) or not all(fields) or not all(fields.values()):
        raise click.BadParameter("write FIELD=VALUE, once for each field")
    return fields


def _splitter(name: str) -> Any:
    sys.path.append("")  # The user's module is likely to lie in the current folder.
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise click.BadParameter(f"{error}; write MODULE:NAME, such as cutting:split") from None


_reading = options.together(
    click.option(
        "--input-format",
        "format",
        type=click.Choice(list(FORMATS)),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.  [default: by extension and first record]",
    ),
    click.option("--id", metavar="COLUMN", help="The column of ids.  [default: id or _id]"),
    click.option("--replace", is_flag=True, help="Of two records with one id, keep the later."),
    click.option("--skip-bad", is_flag=True, help="List bad records and files, and go on."),
    click.option(
        "--passages",
        type=click.IntRange(min=1),
        metavar="WORDS",
        help="Split documents into passages of at most this many words.",
    ),
    click.option(
        "--overlap",
        type=click.IntRange(min=0),
        metavar="WORDS",
        help="Start a passage with up to this many words of the one before.",
    ),
    click.option(
        "--splitter",
        type=_splitter,
        metavar="MODULE:NAME",
        help="A Python function that cuts each section into passages, in place of --passages.",
    ),
    click.option("--encoding", metavar="NAME", help="The code page of files that are not Unicode."),
    click.option(
        "--delimiter",
        type=lambda text: "\t" if text in ("tab", "\\t") else text,
        metavar="CHARACTER",
        help="What separates cells.  [default: detected]",
    ),
    click.option(
        "--header",
        type=click.IntRange(min=1),
        metavar="LINE",
        help="The line that names the columns.  [default: detected]",
    ),
    click.option(
        "--columns",
        type=options.comma_list,
        metavar="NAME,...",
        help="Names for the columns of a table that has no header.",
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1.234."),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    click.option("--sheet", metavar="NAME", help="One sheet of a workbook.  [default: all]"),
    click.option(
        "--include",
        multiple=True,
        metavar="PATTERN",
        help="Only such files of folders. Repeatable.",
    ),
    click.option(
        "--exclude", multiple=True, metavar="PATTERN", help="Not such files or folders. Repeatable."
    ),
    click.option(
        "--gitignore/--no-gitignore",
        default=None,
        help="--no-gitignore also reads what .gitignore names, and node_modules.",
    ),
    click.option(
        "--metadata",
        multiple=True,
        callback=_metadata,
        metavar="FIELD=VALUE",
        help="A field to give every document. Repeatable.",
    ),
)


@app.command("index")
@options.index
@click.argument("sources", metavar="[FILE_OR_FOLDER]...", nargs=-1, type=options.PATH)
@_reading
@click.option(
    "--forget-options", is_flag=True, help="Do not reuse the options that these files last had."
)
@click.option(
    "--allow-empty", is_flag=True, help="Remove the documents of a folder that has become empty."
)
@click.option(
    "--source",
    metavar="NAME",
    help="The database that these records are from.  [default: their own]",
)
@click.option("--searched", metavar="YYYY-MM-DD", help="When it was searched.  [default: today]")
@click.option("--watch", is_flag=True, help="Go on, and index every change until interrupted.")
@click.option("--database", metavar="URL", help="A SQLAlchemy URL to read from, with --sql.")
@click.option("--sql", metavar="QUERY", help="The query whose rows are the documents.")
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
@click.option(
    "--shards",
    type=int,
    metavar="N",
    help="Build a new index of N shards.  [default with --scheduler: one for each worker thread]",
)
@scheduler
@options.timeout
def index_command(
    path: Path, sources: tuple[Path, ...], rebuild: bool, memory: int, timeout: float, **given: Any
) -> None:
    """Create an index from files and folders, or add them to it.

    The command is one commit: if it fails or is interrupted, nothing changes. Run on a folder
    again, it brings the index in line with that folder, and reads it with the options that it had
    before. Give - to read standard input.
    """
    from salton.cli.creation import opened_or_created
    from salton.cli.output.terminal import counted, show

    reading = {name: given.pop(name) for name in ReadOptions.__annotations__}
    if not given.pop("forget_options"):  # What is not given is then as it was the last time.
        reading = {name: value for name, value in reading.items() if value not in (None, (), {})}
    database, sql = given.pop("database"), given.pop("sql")
    if rebuild + bool(sources) + bool(database) != 1:
        raise click.UsageError("give either files and folders to add, --database or --rebuild")
    if bool(database) != bool(sql):
        raise click.UsageError("--database and --sql go together")
    sharding = {name: given.pop(name) for name in ("shards", "scheduler")}
    syncing = {name: given.pop(name) for name in ("allow_empty", "source", "searched", "watch")}
    for name in filter(syncing.__getitem__, syncing):
        if not sources or any(value is not None for value in sharding.values()):
            flag = name.replace("_", "-")
            raise click.UsageError(
                f"--{flag} goes with files and folders, and an index without shards"
            )
    given["embed"] = _embed(given["embed"], given.pop("embed_model"), given.pop("embed_setting"))
    settings = {name: value for name, value in given.items() if value is not None}
    resources = {"memory": memory, "timeout": timeout}
    if has_shards(path) and all(value is None for value in sharding.values()):
        if rebuild or settings or any(syncing[name] for name in ("source", "searched", "watch")):
            raise click.UsageError(
                "a sharded index keeps the settings that it was built with, and takes no "
                "--rebuild, --watch, --source or --searched"
            )
        add = partial(_add_rows, database, sql, reading)
        if sources:
            add = partial(_sync, sources, reading | {"allow_empty": syncing["allow_empty"]})
        _add(path, add, opened(path, None, **resources))
    elif any(value is not None for value in sharding.values()):
        if not sources:
            raise click.UsageError("--shards and --scheduler need files and folders to index")
        _build_shards(path, sources, sharding | reading | settings | resources)
    elif rebuild:
        show(f"Rebuilt {path}: {counted(_rebuild(path, settings, resources), 'document')}.")
    elif database:
        _add(
            path,
            partial(_add_rows, database, sql, reading),
            opened_or_created(path, settings, resources),
        )
    elif syncing.pop("watch"):
        _watch(path, sources, syncing | reading, settings | resources)
    else:
        sync = partial(_sync, sources, syncing | reading)
        _add(path, sync, opened_or_created(path, settings, resources))


def _rebuild(path: Path, settings: dict[str, Any], resources: dict[str, Any]) -> int:
    from salton.cli.output.progress import progress_bar

    with salton.Index.open(path, **resources) as index, progress_bar() as progress:
        index.rebuild(**settings, progress=progress)
        return len(index)


def _add_rows(
    url: str, sql: str, reading: dict[str, Any], index: "salton.Index", progress: Any
) -> "Report":
    from salton.ingest.syncing import Report

    rows = salton.read_sql(url, sql, **reading)
    return Report(*index.add(rows, progress), skipped=rows.skipped, notes=rows.notes)


def _sync(
    sources: tuple[Path, ...], given: dict[str, Any], index: "salton.Index", progress: Any
) -> "Report":
    return index.sync(sources, progress=progress, **given)


def _add(
    path: Path, add: Callable[..., "Report"], opening: AbstractContextManager["salton.Index"]
) -> None:
    from salton.cli.output.progress import progress_bar
    from salton.cli.output.terminal import counted

    with opening as index:
        with progress_bar() as progress:
            report = add(index, progress=progress)
        held = counted(len(index), "document")
    _show_report(report, path, held)


def _watch(
    path: Path, sources: tuple[Path, ...], syncing: dict[str, Any], opening: dict[str, Any]
) -> None:
    from salton.cli.output.terminal import counted

    with salton.Index.open(path, create=True, **opening) as index:
        for report in index.watch(sources, **syncing):
            _show_report(report, path, counted(len(index), "document"))
            sys.stdout.flush()


def _build_shards(path: Path, sources: tuple[Path, ...], given: dict[str, Any]) -> None:
    from salton.cli.output.progress import progress_bar
    from salton.cli.output.terminal import counted
    from salton.distributed import ShardedIndex

    with progress_bar() as progress:
        index = ShardedIndex.build(path, sources, progress=progress, **given)
    with index:
        held = f"{counted(len(index), 'document')} in {counted(len(index.shards), 'shard')}"
        _show_report(index.report, path, held)


def _show_report(report: "Report", path: Path, held: str) -> None:
    from salton.cli.output.terminal import counted, show, tell

    for error in report.skipped:
        tell(f"skipped {error}")
    for note in report.notes:
        tell(note)
    if unknown := report.unknown:
        kinds = ", ".join(f"{n:,} {end or 'without extension'}" for end, n in unknown.most_common())
        tell(f"left out {counted(unknown.total(), 'file')} of unknown kinds: {kinds}")
    others = {name: getattr(report, name) for name in ("replaced", "removed", "unchanged")}
    others["skipped"] = len(report.skipped)
    changes = "".join(f", {count:,} {name}" for name, count in others.items() if count)
    show(f"{report.added:,} added{changes}. {path} holds {held}.")
