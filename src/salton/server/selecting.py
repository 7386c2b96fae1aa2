"""From a request to the library's results."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from salton.api.index import Index
from salton.api.options import Form
from salton.api.request import OPTIONS, new_request
from salton.errors import QueryError
from salton.server import requests

if TYPE_CHECKING:
    from salton.api.results import Results
    from salton.api.tools.browse.steps import Browsing
    from salton.api.tools.strategies import Strategy

_INTEGER = re.compile(r"-?[0-9]{1,100}")


def typed_ids(index: Index, ids: Iterable[Any]) -> list[str | int]:
    """A URL has only strings, and JavaScript only strings for large integers."""
    given = list(ids)
    if given and index.id_type is int:
        return [int(each) if _INTEGER.fullmatch(str(each)) else each for each in given]
    return given


def query_of(asked: requests.FreeText | requests.Typed | requests.Boolean) -> str:
    return "*" if asked.q is None else asked.q


def options_of(index: Index, asked: requests.Asked, verb: str) -> dict[str, Any]:
    """The verb's options that were given, as the library takes them."""
    options = {name: getattr(asked, name) for name in OPTIONS[verb].keys() & asked.model_fields_set}
    for name, value in options.items():
        if OPTIONS[verb][name].form is Form.IDS:
            options[name] = typed_ids(index, value)
    return options


def strategy_of(index: Index, asked: requests.Lines) -> "Strategy":
    return index.strategy(asked.lines, where=asked.where, dialect=asked.dialect)


def line_results(
    strategy: "Strategy", asked: requests.Lines, k: int | None, offset: int
) -> "Results":
    row = strategy[-1] if asked.line is None else strategy.line(asked.line)
    return row.results(k, offset=offset, sort=asked.sort)


def results_of(index: Index, asked: requests.Selection | None, k: int | None) -> "Results":
    if isinstance(asked, requests.Lines):
        return line_results(strategy_of(index, asked), asked, k, 0)
    if isinstance(asked, requests.Near):
        return index.nearest(asked.vector, k, **options_of(index, asked, "nearest"))
    if isinstance(asked, requests.Like):
        [id] = typed_ids(index, [asked.id])
        return index.similar(id, k, **options_of(index, asked, "similar"))
    if isinstance(asked, requests.Typed):
        return index.find(asked.q, k, **options_of(index, asked, "find"))
    if isinstance(asked, requests.FreeText):
        options = options_of(index, asked, "search")
        if asked.log:
            return index.search(asked.q, k, **options)
        return index._searcher().answer(new_request("search", asked.q, k, options))
    asked = asked or requests.Boolean()
    return index.match(query_of(asked), k, **options_of(index, asked, "match"))


def browsed(index: Index, asked: requests.Part) -> "tuple[Browsing, Results]":
    """The step at the path, and its hits or those of one group."""
    from salton.api.tools.browse.steps import narrowed

    step = index.browse(
        results_of(index, asked.selection, None), groups=asked.groups, path=asked.path
    )
    if asked.group is None:
        return step, narrowed(step.results, asked.narrow)
    if asked.group > len(step):
        raise QueryError(f"there is no group {asked.group}: this step has {len(step)}")
    return step, narrowed(step[asked.group - 1].results, asked.narrow)
