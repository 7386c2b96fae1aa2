"""`salton search`, `find`, `similar`, `nearest`, `match` and `count`."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from salton.api.request import OPTIONS
from salton.cli import options, shards
from salton.cli.app import app
from salton.cli.documents import typed_id, with_typed_ids

_NEED_RANKED_HITS = {"k", "facets", "ranges", *OPTIONS["match"]} - OPTIONS["stream"].keys()
_FIELDS_TO_OFFER = "authors", "editors", "journal", "isbn", "issn", "doi", "pmid"


def _field_and_edges(text: str) -> tuple[str, list[str]]:
    name, sign, edges = text.rpartition("=")
    if not sign:
        raise click.BadParameter("give a field and its edges, as in price=10,50")
    return name, options.comma_list(edges)


_presentation = options.together(
    options.output_format("text", "jsonl", "csv", "trec", "ids"),
    click.option(
        "--show",
        type=options.comma_list,
        metavar="NAME,...",
        help="Fields to add to text, or to limit jsonl and csv to.",
    ),
    click.option(
        "--facet",
        "facets",
        multiple=True,
        metavar="FIELD",
        help="Count a field's commonest values over all hits. Repeatable.",
    ),
    click.option(
        "--ranges",
        type=_field_and_edges,
        multiple=True,
        metavar="FIELD=EDGE,...",
        help="Count all hits below, between and above some numbers or dates. Repeatable.",
    ),
    click.option(
        "--query-id", default="1", show_default=True, metavar="ID", help="The first column of trec."
    ),
)


@app.command()
@options.index
@click.argument("words", metavar="TEXT...", nargs=-1, required=True)
@options.most(10, "How many hits to give.")
@options.of("search")
@_presentation
@shards.scheduler
def search(path: Path, scheduler: str | None, words: tuple[str, ...], **settings: Any) -> None:
    """Rank documents by free text, which has no operators."""
    from salton.cli.output.answers import Presentation

    text = " ".join(words)
    with shards.opened(path, scheduler) as index:
        presentation = Presentation.taken_from(settings, index)
        presentation.write(index.search(text, **with_typed_ids(settings, index)), text)


@app.command()
@options.index
@click.argument("words", metavar="TEXT...", nargs=-1, required=True)
@options.most(10, "How many hits to give.")
@options.of("find")
@_presentation
@shards.scheduler
def find(path: Path, scheduler: str | None, words: tuple[str, ...], **settings: Any) -> None:
    """Find documents with all the words, forgiving how they are typed.

    TEXT is read as in a search box. Quote it as one argument if it has "a phrase" or a -word. The
    last word may be unfinished, unless you give --no-prefix.
    """
    from salton.cli.output.answers import Presentation

    text = " ".join(words)
    with shards.opened(path, scheduler) as index:
        presentation = Presentation.taken_from(settings, index)
        found = index.find(text, **settings)
        hint = _found_elsewhere(index, found.understood.unmatched, settings.get("where"))
        presentation.write(found, text, note=f"{found.understood}{hint}")


def _found_elsewhere(index: Any, words: list[str], where: options.Where) -> str:
    """Library records leave authors and ISBNs out of free text, which a newcomer cannot know."""
    from salton.query import And, In, Words

    fields = index.info()["fields"] if words else {}
    for name in _FIELDS_TO_OFFER:
        is_apart = name in fields and fields[name]["kind"] == "text" and not fields[name]["default"]
        if is_apart and index.count(In(name, And(tuple(map(Words, words)))), where=where):
            return f" That is in the field {name}, which is not among the --default-fields."
    return ""


@app.command()
@options.index
@click.argument("typed", metavar="ID")
@options.most(10, "How many hits to give.")
@options.of("similar")
@_presentation
@shards.scheduler
def similar(path: Path, scheduler: str | None, typed: str, **settings: Any) -> None:
    """Rank the other documents by their likeness to one."""
    from salton.cli.output.answers import Presentation

    with shards.opened(path, scheduler) as index:
        presentation = Presentation.taken_from(settings, index)
        presentation.write(index.similar(typed_id(index, typed), **settings), "")


@app.command(context_settings={"ignore_unknown_options": True})  # A vector may start with a minus.
@options.index
@click.argument("vector", type=options.query_text)
@options.most(10, "How many hits to give.")
@options.of("nearest")
@_presentation
@shards.scheduler
def nearest(path: Path, scheduler: str | None, vector: str, **settings: Any) -> None:
    """Find the documents whose vectors are closest to one.

    Write VECTOR as 0.1,0.7,-0.2 or as a JSON list, or give - to read it from standard input.
    """
    from salton.cli.output.answers import Presentation

    with shards.opened(path, scheduler) as index:
        presentation = Presentation.taken_from(settings, index)
        presentation.write(index.nearest(vector, **settings), "")


@app.command()
@options.index
@options.query_or_all
@options.most(None, "How many hits to give.  [default: all]")
@options.of("match")
@click.option("--stream", is_flag=True, help="Every hit, unranked, in constant memory.")
@_presentation
@shards.scheduler
def match(path: Path, scheduler: str | None, query: str, stream: bool, **settings: Any) -> None:
    """Find every document that satisfies a Boolean query.

    Quote QUERY as one argument, or give - to read it from standard input. Without one, every
    document that passes --where is a hit.
    """
    from salton.cli.output.answers import Presentation

    if stream:
        _refuse_ranking_options(click.get_current_context())
    with shards.opened(path, scheduler) as index:
        presentation = Presentation.taken_from(settings, index)
        if stream:
            selecting = {name: settings[name] for name in OPTIONS["stream"]}
            presentation.write_unranked(index.stream(query, **selecting))
        else:
            presentation.write(index.match(query, **settings), query, ranked=False)


def _refuse_ranking_options(context: click.Context) -> None:
    for option in context.command.params:
        name = option.name or ""
        given = context.get_parameter_source(name) is not ParameterSource.DEFAULT
        if given and name in _NEED_RANKED_HITS:
            raise click.UsageError(f"--stream does not go with {option.opts[0]}")
    if context.params["form"] in ("text", "trec"):
        raise click.UsageError("--stream needs --format jsonl, csv or ids")


@app.command()
@options.index
@options.query_or_all
@options.of("count")
@shards.scheduler
def count(path: Path, scheduler: str | None, query: str, **settings: Any) -> None:
    """Print how many documents satisfy a Boolean query, a filter, or both."""
    with shards.opened(path, scheduler) as index:
        print(index.count(query, **settings))
