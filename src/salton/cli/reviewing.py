"""`salton dedupe`, `decide`, `unmerge`, `imports` and `prisma`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from salton.cli import options, shards
from salton.cli.app import app
from salton.cli.documents import typed_id

if TYPE_CHECKING:
    from salton.ingest.duplicates.matching import Duplicates


@app.command()
@options.index
@click.option("--merge", is_flag=True, help="Make each group one record, in one commit.")
@click.option("--list", "listing", is_flag=True, help="List the records of each group.")
@click.option("--uncertain", is_flag=True, help="List the uncertain pairs, side by side.")
@options.where
@options.output_format("text", "csv", "jsonl")
@options.timeout
def dedupe(
    path: Path,
    merge: bool,
    listing: bool,
    uncertain: bool,
    where: options.Where,
    form: str,
    timeout: float,
) -> None:
    """Find records of the same work, and pairs that may be.

    Nothing changes without --merge. A merged record keeps every heading and source, and the
    records that it was made from. The formats csv and jsonl give a list without the counts.
    """
    from salton.cli.output.tables import write_table

    if listing and uncertain and form != "text":
        raise click.UsageError(f"--format {form} holds one list: give --list or --uncertain")
    with shards.opened(path, timeout=timeout) as index:
        found = index.dedupe(merge=merge, where=where)
    if listing or not (uncertain or form == "text"):
        rows = [
            (number, work.id, work.matched_by, work.source, work.year, work.title)
            for number, group in enumerate(found.groups, 1)
            for work in group
        ]
        write_table(("group", "id", "matched_by", "source", "year", "title"), rows, form)
    if uncertain:
        _write_pairs(found, form)
    if form == "text":
        _show_counts(found, merge)


def _write_pairs(found: "Duplicates", form: str) -> None:
    from salton.cli.output.tables import write_table
    from salton.cli.output.terminal import show
    from salton.ingest.duplicates.matching import Work

    names = [name for name in Work.__slots__ if name != "matched_by"]
    pairs = [list(map(asdict, pair)) for pair in found.uncertain]
    if form != "text":
        rows = [[work[name] for name in names for work in pair] for pair in pairs]
        write_table([f"{name}_{side}" for name in names for side in (1, 2)], rows, form)
        return
    for number, (one, other) in enumerate(pairs, 1):
        rows = [[name, one[name], other[name]] for name in names if one[name] or other[name]]
        write_table((f"pair {number}", "one", "other"), rows)
        show("")


def _show_counts(found: "Duplicates", is_merged: bool) -> None:
    from salton.cli.output.terminal import counted, show

    keys = ", ".join(f"{count:,} by {key}" for key, count in found.matched_by.items())
    show(
        f"{counted(found.records, 'record')}, {counted(found.duplicates, 'duplicate')}"
        f"{f' ({keys})' if keys else ''}, {counted(found.unique, 'work')}."
    )
    if found.duplicates:
        show("Merged." if is_merged else "Nothing was changed; --merge merges them.")
    if found.uncertain:
        pairs = counted(len(found.uncertain), "uncertain pair")
        show(f"Left apart: {pairs}. List them with --uncertain, and answer with `salton decide`.")


@app.command()
@options.index
@click.argument("ids", metavar="ID ID", nargs=2)
@click.argument("answer", type=click.Choice(["same", "different", "undecided"]))
@options.timeout
def decide(path: Path, ids: tuple[str, str], answer: str, timeout: float) -> None:
    """Say whether two records are one work. Every later dedupe keeps to the answer."""
    same = {"same": True, "different": False}.get(answer)
    with shards.opened(path, timeout=timeout) as index:
        index.decide(typed_id(index, ids[0]), typed_id(index, ids[1]), same)


@app.command()
@options.index
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@options.timeout
def unmerge(path: Path, ids: tuple[str, ...], timeout: float) -> None:
    """Take apart the merges that hold these records, and keep these records apart."""
    from salton.cli.output.terminal import counted, show

    with shards.opened(path, timeout=timeout) as index:
        restored = index.unmerge([typed_id(index, typed) for typed in ids])
    show(f"Brought back {counted(restored, 'record')}.")


@app.command()
@options.index
@options.output_format("text", "markdown", "csv", "jsonl")
def imports(path: Path, form: str) -> None:
    """List the files of library records that were indexed, with their databases and dates."""
    from salton.cli.output.tables import write_table

    with shards.opened(path) as index:
        rows = [
            (each.number, each.source, each.file, each.searched, len(each.ids))
            for each in index.imports()
            if not each.is_withdrawn
        ]
    write_table(("import", "source", "file", "searched", "records"), rows, form)


@app.command()
@options.index
@click.argument("query", type=options.query_text, required=False)
@click.option("--strategy", type=options.PATH, metavar="FILE", help="In place of QUERY.")
@options.dialect
@click.option("--diagram", type=options.PATH, metavar="FILE.svg", help="Write the flow diagram.")
@options.output_format("text", "markdown", "csv", "jsonl")
def prisma(
    path: Path,
    query: str | None,
    strategy: Path | None,
    dialect: str | None,
    diagram: Path | None,
    form: str,
) -> None:
    """Count the records by source, the duplicates, and what is left to screen.

    With a Boolean query or a strategy, the works that it does not find count as ineligible.
    """
    from salton.cli.output.strategies import noted
    from salton.cli.output.tables import write_table
    from salton.cli.output.terminal import counted, tell
    from salton.storage.output import written

    if strategy and query is not None:
        raise click.UsageError("give either a query or --strategy")
    if diagram and diagram.suffix.lower() != ".svg":
        raise click.UsageError("the name of the diagram ends in .svg")
    with shards.opened(path) as index:
        if strategy or (dialect and query):
            lines = options.lines_of(strategy) if strategy else [query or ""]
            counts = index.prisma(noted(index.strategy(lines, dialect=dialect)))
        else:
            counts = index.prisma(query)
    write_table(("step", "records"), counts.rows(), form)
    if diagram:
        with written(diagram) as file:
            file.write(counts.svg().encode())
    if counts.unmerged:
        tell(
            f"Not merged yet: {counted(counts.unmerged, 'duplicate')}; run `salton dedupe --merge`."
        )
    if counts.uncertain:
        tell(f"Undecided: {counted(counts.uncertain, 'pair')}; see `salton dedupe --uncertain`.")
