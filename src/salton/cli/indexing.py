"""`salton index`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import salton
from salton.cli import index_options, options
from salton.cli.app import app
from salton.cli.shards import has_shards, scheduler
from salton.ingest.options import ReadOptions

if TYPE_CHECKING:
    from salton.ingest.syncing import Report


@app.command("index")
@options.index
@click.argument("sources", metavar="[FILE_OR_FOLDER]...", nargs=-1, type=options.PATH)
@index_options.reading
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
@index_options.settings
@click.option(
    "--rebuild", is_flag=True, help="Index the stored documents again, with new settings."
)
@click.option(
    "--memory",
    type=index_options.size,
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
    path: Path,
    sources: tuple[Path, ...],
    rebuild: bool,
    database: str | None,
    sql: str | None,
    shards: int | None,
    scheduler: str | None,
    **given: Any,
) -> None:
    """Create an index from files and folders, or add them to it.

    The command is one commit: if it fails or is interrupted, nothing changes. Run on a folder
    again, it brings the index in line with that folder, and reads it with the options that it had
    before. Give - to read standard input.
    """
    from salton.cli.creation import opened_or_created, opened_shards
    from salton.cli.output.progress import progress_bar
    from salton.cli.output.terminal import counted, show

    reading = {name: given.pop(name) for name in ReadOptions.__annotations__}
    if not given.pop("forget_options"):  # What is not given is then as it was the last time.
        reading = {name: value for name, value in reading.items() if value not in (None, (), {})}
    syncing = {name: given.pop(name) for name in ("allow_empty", "source", "searched", "watch")}
    syncing = {name: value for name, value in syncing.items() if value not in (None, False)}
    resources = {name: given.pop(name) for name in ("memory", "timeout")}
    given["embed"] = index_options.embed(*map(given.pop, ("embed", "embed_model", "embed_setting")))
    settings = {name: value for name, value in given.items() if value is not None}
    is_sharded = has_shards(path) or (shards, scheduler) != (None, None)
    if rebuild + bool(sources) + bool(database) != 1:
        raise click.UsageError("give either files and folders to add, --database or --rebuild")
    if bool(database) != bool(sql):
        raise click.UsageError("--database and --sql go together")
    if syncing and not sources:
        raise click.UsageError(f"--{min(syncing).replace('_', '-')} goes with files and folders")
    if is_sharded and (rebuild or syncing.keys() - {"allow_empty"}):
        raise click.UsageError(
            "a sharded index takes no --rebuild, --watch, --source or --searched"
        )

    if is_sharded and not has_shards(path):
        _build_shards(path, sources, scheduler, shards=shards, **reading, **settings, **resources)
    elif rebuild:
        with salton.Index.open(path, **resources) as index:
            with progress_bar() as progress:
                index.rebuild(**settings, progress=progress)
            show(f"Rebuilt {path}: {counted(len(index), 'document')}.")
    elif syncing.pop("watch", False):
        with salton.Index.open(path, create=True, **settings, **resources) as index:
            for report in index.watch(sources, **syncing, **reading):
                _show_report(report, path, counted(len(index), "document"))
                sys.stdout.flush()
    else:
        with (
            opened_shards(path, scheduler, shards, settings, resources)
            if is_sharded
            else opened_or_created(path, settings, resources)
        ) as index:
            with progress_bar() as progress:
                if database and sql:
                    report = _add_rows(index, salton.read_sql(database, sql, **reading), progress)
                else:
                    report = index.sync(sources, progress=progress, **syncing, **reading)
            held = counted(len(index), "document")
        _show_report(report, path, held)


def _add_rows(index: "salton.Index", rows: Any, progress: Any) -> "Report":
    from salton.ingest.syncing import Report

    return Report(*index.add(rows, progress), skipped=rows.skipped, notes=rows.notes)


def _build_shards(
    path: Path, sources: tuple[Path, ...], scheduler: str | None, **given: Any
) -> None:
    from salton.cli.output.progress import progress_bar
    from salton.cli.output.terminal import counted
    from salton.distributed import ShardedIndex

    if not sources:
        raise click.UsageError("--shards and --scheduler need files and folders to index")
    with progress_bar() as progress:
        index = ShardedIndex.build(path, sources, scheduler, progress=progress, **given)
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
