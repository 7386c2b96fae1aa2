"""`salton browse`, `terms` and `related`."""

from functools import partial
from pathlib import Path

import click

from salton.cli import options, shards
from salton.cli.app import app
from salton.cli.documents import typed_id


@app.command()
@options.index
@click.argument("query", required=False, type=options.query_text)
@click.option("--ranked", is_flag=True, help="Read QUERY as free text, as search does.")
@options.most(None, "Browse only the best N hits.  [default: all]")
@options.where
@options.dialect
@click.option("--groups", default=8, show_default=True, metavar="N", help="How many to make.")
@click.option(
    "--path",
    "steps",
    default="",
    metavar="PATH",
    help="The groups to gather at each step: 1,3/2 joins 1 and 3, regroups, and takes group 2.",
)
@options.output_format("text", "json", "ids")
def browse(
    path: Path,
    query: str | None,
    ranked: bool,
    k: int | None,
    where: options.Where,
    dialect: str | None,
    groups: int,
    steps: str,
    form: str,
) -> None:
    """Scatter documents into labelled groups; gather some to go on.

    QUERY is Boolean. Without one, the whole index is browsed. --format ids lists the documents
    that --path leads to.
    """
    from salton.cli.output.groups import write_step

    if query is None and (ranked or k is not None):
        raise click.UsageError(f"{'--ranked' if ranked else '-k'} needs a QUERY")
    if ranked and dialect:
        raise click.UsageError("--dialect is for Boolean queries, and not for --ranked")
    with shards.opened(path) as index:
        if query is None:
            step = index.browse(where=where, groups=groups, path=steps)
        else:
            find = index.search if ranked else partial(index.match, dialect=dialect)
            hits = find(query, k, where=where)
            step = index.browse(hits, groups=groups, path=steps)
        write_step(step, form)


@app.command()
@options.index
@click.argument("typed", metavar="ID")
@options.most(None, "How many terms to give.  [default: all]")
@options.where
@options.output_format("text", "csv", "jsonl")
def terms(path: Path, typed: str, k: int | None, where: options.Where, form: str) -> None:
    """List a document's terms, and how often each comes."""
    from salton.cli.output.tables import write_table

    with shards.opened(path) as index:
        counts = index.terms(typed_id(index, typed), where=where)
    write_table(("term", "count"), list(counts.items())[:k], form)


@app.command()
@options.index
@click.argument("words", metavar="TERM...", nargs=-1, required=True)
@options.most(10, "How many terms to give.")
@options.where
@options.output_format("text", "csv", "jsonl")
def related(path: Path, words: tuple[str, ...], k: int, where: options.Where, form: str) -> None:
    """List the terms that share most of their documents with a term.

    The score is the documents with both terms over the documents with either.
    """
    from salton.cli.output.tables import write_table

    with shards.opened(path) as index:
        found = index.related(" ".join(words), k, where=where)
    rows = [each._replace(score=round(each.score, 4)) for each in found]
    write_table(("term", "score", "documents"), rows, form)
