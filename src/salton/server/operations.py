"""The verbs, as workers run them. A function's name, types and docstring make its route."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any

from salton.api.index import Index
from salton.errors import QueryError
from salton.server import answers, requests
from salton.server.errors import NotFoundError
from salton.server.listing import listed, listed_hit
from salton.server.selecting import (
    browsed,
    line_results,
    options_of,
    query_of,
    results_of,
    strategy_of,
    typed_ids,
)


def _hits(
    index: Index, asked: requests.Search | requests.Match | requests.Similar | requests.Nearest
) -> answers.Hits:
    start = perf_counter()
    return listed(results_of(index, asked, asked.k), asked, start)


def search(index: Index, asked: requests.Search) -> answers.Hits:
    """Rank documents by free text"""
    return _hits(index, asked)


def find(index: Index, asked: requests.Find) -> answers.FoundHits:
    """Find documents for a search box: all its words, forgiving how they are typed"""
    start = perf_counter()
    found = index.find(asked.q, asked.k, **options_of(index, asked, "find"))
    if asked.log and (log := index._searcher().log):
        log([asked.q])
    hits, understood = listed(found, asked, start), found.understood
    said = answers.Understood(str(understood), **vars(understood))
    return answers.FoundHits(**vars(hits), understood=said)


def match(index: Index, asked: requests.Match) -> answers.Hits:
    """Find the documents that satisfy a Boolean query"""
    return _hits(index, asked)


def similar(index: Index, asked: requests.Similar) -> answers.Hits:
    """Rank the other documents by their likeness to one"""
    return _hits(index, asked)


def nearest(index: Index, asked: requests.Nearest) -> answers.Hits:
    """Find the documents whose vectors are closest to one"""
    return _hits(index, asked)


def count(index: Index, asked: requests.Count) -> answers.Count:
    """Count the documents that satisfy a Boolean query"""
    return answers.Count(index.count(asked.q, **options_of(index, asked, "count")))


def strategy(index: Index, asked: requests.Strategy) -> answers.StrategyHits:
    """Count each line of a search strategy, and give the hits of one"""
    start, rows = perf_counter(), strategy_of(index, asked)
    hits = listed(line_results(rows, asked, asked.k, asked.offset), asked, start)
    lines = [answers.Line(row.number, row.text, row.count) for row in rows]
    answer = answers.StrategyHits(**vars(hits), lines=lines)
    for line, row in zip(lines, rows, strict=True):
        if rows.dialect:
            answer.dialect, line.notes = rows.dialect, row.notes
        if asked.translate:
            line.translation = row.translation
    if asked.known:
        answer.known = [answers.Study(*each) for each in rows.known(asked.known, asked.line)]
    return answer


def browse(index: Index, asked: requests.Browse) -> answers.GroupedHits:
    """Scatter hits into labelled groups"""
    start = perf_counter()
    step, results = browsed(index, asked)
    groups = [
        answers.Group(
            each.number, each.label, each.size, [listed_hit(hit, asked) for hit in each.typical]
        )
        for each in step
    ]
    gathered = step.path.split("/")
    trail = [
        answers.Step("/".join(gathered[:depth]), [each.label for each in chosen])
        for depth, chosen in enumerate(step.trail, 1)
    ]
    hits = listed(results, asked, start, skip=asked.offset)
    return answers.GroupedHits(**vars(hits), path=step.path, trail=trail, groups=groups)


def get(index: Index, asked: requests.Get) -> answers.Document:
    """Fetch a document by its id"""
    if (document := index.get(*typed_ids(index, [asked.id]))) is None:
        raise NotFoundError(f"no document has the id {asked.id!r:.100}")
    return answers.Document(document)


def complete(index: Index, asked: requests.Complete) -> answers.Completions:
    """Finish the last word in the commonest ways"""
    return answers.Completions(
        index.complete(asked.q, asked.k, field=asked.field, where=asked.where)
    )


def suggest(index: Index, asked: requests.Suggest) -> answers.Suggestion:
    """Correct the spelling from the index's own words"""
    return answers.Suggestion(index.suggest(asked.q, ranked=asked.ranked, where=asked.where))


def terms(index: Index, asked: requests.Terms) -> answers.Terms:
    """Count the terms of a document"""
    return answers.Terms(index.terms(*typed_ids(index, [asked.id]), where=asked.where))


def related(index: Index, asked: requests.Related) -> answers.Related:
    """Find the terms that share most of their documents with one"""
    found = index.related(asked.q, asked.k, where=asked.where)
    return answers.Related([answers.RelatedTerm(*each) for each in found])


def explain(index: Index, asked: requests.Explain) -> answers.Explanation:
    """Say what each clause finds, and why a document is a hit or none"""
    if (query := asked.search or asked.find or asked.match) is None:
        raise QueryError("give the query to explain, as search, find or match")
    [id] = [None] if asked.id is None else typed_ids(index, [asked.id])
    options = options_of(
        index, query, "search" if asked.search else "find" if asked.find else "match"
    )
    found = index.explain(
        query_of(query), id, ranked=query is asked.search, find=query is asked.find, **options
    )
    return answers.Explanation(str(found), found.to_dict())


def info(index: Index) -> dict[str, Any]:
    """Describe the index: its size, settings and fields"""
    # Request clusters would tell each visitor what the others have searched for.
    return {name: value for name, value in index.info().items() if name != "request_clusters"}


def export(index: Index, asked: requests.Export, file: Path, most: int) -> None:
    """Download hits as a file, in their order"""
    from salton.ingest.formats.exporting import export

    if asked.path or asked.group or asked.narrow:
        _, results = browsed(index, asked)
    else:
        results = results_of(index, asked.selection, most + 1 if asked.k is None else asked.k)
    if len(hits := results[: asked.k]) > most:
        raise QueryError(
            f"there are {results.total:,} hits, and this server exports at most {most:,}; "
            "narrow the query, or take the first with k"
        )
    hits.reverse()
    # A hit keeps its document, so each is let go once it is written.
    export((hits.pop() for _ in range(len(hits))), file, asked.format)


def add(index: Index, asked: requests.Add) -> answers.Added:
    """Add or replace documents, in one commit"""
    added = index.add(asked.documents, skip_bad=asked.skip_bad)
    return answers.Added(*added, list(map(str, added.skipped)))


def update(index: Index, asked: requests.Update) -> answers.Updated:
    """Change some keys of documents, in one commit"""
    changes = asked.changes
    if isinstance(changes, list):
        ids = typed_ids(index, [each.get("id") for each in changes])
        changes = [each | {"id": id} for each, id in zip(changes, ids, strict=True)]
    return answers.Updated(index.update(changes, where=asked.where))


def delete(index: Index, asked: requests.Delete) -> answers.Deleted:
    """Delete by ids or by a filter, in one commit"""
    ids = None if asked.ids is None else typed_ids(index, asked.ids)
    return answers.Deleted(index.delete(ids, where=asked.where))


Operations = tuple[Callable[..., Any], ...]
# These fit in a URL as well as in a body.
SIMPLE: Operations = (
    *(search, find, match, count, similar, nearest, strategy, get),
    *(complete, suggest, terms, related),
)
NESTED: Operations = (explain, browse)
WRITING: Operations = (add, update, delete)
