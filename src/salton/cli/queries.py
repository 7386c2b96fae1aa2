"""`salton strategy`, `explain` and `complete`: tools for working out a query."""

from pathlib import Path

import click

import salton
from salton.cli import options
from salton.cli.app import app
from salton.cli.documents import typed_id


@app.command()
@options.index
@click.argument("file", type=options.PATH)
@options.output_format("text", "markdown", "csv", "jsonl")
def strategy(path: Path, file: Path, form: str) -> None:
    """Count the hits of each line of a search strategy.

    FILE holds one Boolean query a line, and a line may refer to earlier ones: #1 AND (#2 OR #3).
    Give - to read standard input.
    """
    from salton.cli.output.tables import write_table

    lines = options.standard_input().splitlines() if str(file) == "-" else file
    with salton.Index.open(path) as index:
        rows = [(row.number, row.text, row.count) for row in index.strategy(lines)]
    write_table(("line", "query", "hits"), rows, form)


@app.command()
@options.index
@options.query
@click.option("--id", "typed", metavar="ID", help="Explain this document's score, or its absence.")
@click.option("--ranked", is_flag=True, help="Read QUERY as free text, as search does.")
@options.output_format("text", "json")
def explain(path: Path, query: str, typed: str | None, ranked: bool, form: str) -> None:
    """Show what each clause of a query finds, and why."""
    from salton.cli.output.terminal import show
    from salton.cli.output.values import write_json

    with salton.Index.open(path) as index:
        document = None if typed is None else typed_id(index, typed)
        explanation = index.explain(query, id=document, ranked=ranked)
    if form == "json":
        write_json(explanation)
    else:
        for line in str(explanation).split("\n"):
            show(line)


@app.command()
@options.index
@click.argument("prefix")
@options.most(10, "How many words to give.")
def complete(path: Path, prefix: str, k: int) -> None:
    """List the index's commonest words that start with a prefix."""
    from salton.cli.output.terminal import show

    with salton.Index.open(path) as index:
        for word in index.complete(prefix, k=k):
            show(word)
