"""From a request to the library's results."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from salton.errors import QueryError
from salton.index import Index
from salton.query.tree import And, Query
from salton.server import requests

if TYPE_CHECKING:
    from salton.browsing.steps import Browsing
    from salton.results import Results
    from salton.strategies import Strategy

_INTEGER = re.compile(r"-?[0-9]{1,100}")


def typed_ids(index: Index, ids: Iterable[str | int]) -> list[str | int]:
    """A URL has only strings, and JavaScript only strings for large integers."""
    given = list(ids)
    if given and index.id_type is int:
        return [int(each) if _INTEGER.fullmatch(str(each)) else each for each in given]
    return given


def query_of(asked: requests.FreeText | requests.Boolean) -> str | Query:
    return And(()) if asked.q is None else asked.q


def options_of(index: Index, asked: requests.FreeText | requests.Boolean) -> dict[str, Any]:
    """Those that choose and score hits, as the library takes them."""
    options = {"where": asked.where, "model": asked.model, "k1": asked.k1, "b": asked.b}
    if isinstance(asked, requests.FreeText):
        options["feedback"] = asked.feedback
        options["relevant"] = typed_ids(index, asked.relevant) or None
        options["not_relevant"] = typed_ids(index, asked.not_relevant) or None
    return options


def line_results(
    strategy: "Strategy", asked: requests.Lines, k: int | None, offset: int
) -> "Results":
    row = strategy[-1] if asked.line is None else strategy.line(asked.line)
    return row.results(k, offset=offset, sort=asked.sort)


def results_of(
    index: Index, asked: requests.Selection | None, k: int | None, offset: int = 0
) -> "Results":
    if asked is None:
        asked = requests.Boolean()
    if isinstance(asked, requests.Lines):
        return line_results(index.strategy(asked.lines, where=asked.where), asked, k, offset)
    if isinstance(asked, requests.Like):
        [id] = typed_ids(index, [asked.id])
        return index.similar(id, k, where=asked.where, offset=offset, model=asked.model)
    options = options_of(index, asked)
    options.update(offset=offset, sort=asked.sort, prune=asked.prune)
    if isinstance(asked, requests.FreeText):
        options.update(stopwords=asked.stopwords, budget=asked.budget, thesaurus=asked.thesaurus)
        return index.search(asked.q, k, **options)
    return index.match(query_of(asked), k, **options)


def browsed(index: Index, asked: requests.Part) -> "tuple[Browsing, Results]":
    """The step at the path, and its hits or those of one group."""
    step = index.browse(
        results_of(index, asked.selection, None), groups=asked.groups, path=asked.path
    )
    if asked.group is None:
        return step, step.results
    if asked.group > len(step):
        raise QueryError(f"there is no group {asked.group}: this step has {len(step)}")
    return step, step[asked.group - 1].results
