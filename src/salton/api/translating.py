"""Queries in another database's dialect, translated for one index and its thesaurus."""

import warnings
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from salton.api.request import Request
from salton.api.searcher import Searcher
from salton.api.tools.suggest import complete
from salton.errors import QueryError, TranslationWarning
from salton.query.dialects import AUTO
from salton.query.dialects.catalog import Catalog
from salton.query.dialects.recognition import dialect_of
from salton.query.dialects.translation import translate
from salton.query.filters import Where
from salton.query.thesaurus.stored import thesaurus_of
from salton.query.tree import Query
from salton.schema.fields import VALUES
from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.planner import as_tree

_NEAR_HEADINGS = 500
# That of the user's call, above the verb and the two functions that lead here.
_CALLER = 4


class _Records:
    """Notes speak only of the documents that pass `where`."""

    def __init__(self, searcher: Searcher, where: Where) -> None:
        self._searcher, self._where = searcher, where

    def count(self, query: Query) -> int:
        return self._searcher.count(Request("count", query, where=self._where))

    def holds(self, field: str) -> bool:
        # The lexicon tells, and no list is read.
        snapshot = self._searcher.snapshot
        values = Expansion(snapshot.schema.fields[field].tag(VALUES), "*", None)
        return len(expanded_terms(snapshot, values)) > len(snapshot.segments) + 1

    def values(self, field: str, prefix: str) -> list[str]:
        return complete(self._searcher, prefix, _NEAR_HEADINGS, field, self._where)


def catalog_of(searcher: Searcher, where: Where) -> Catalog:
    snapshot = searcher.snapshot
    return Catalog(snapshot.schema, thesaurus_of(snapshot), _Records(searcher, where))


def translated(searcher: Searcher, request: Request) -> Request:
    """The request with a tree for its query. A count has no row for notes, so they are warnings."""
    request, notes = with_notes(searcher, request)
    for note in notes:
        warnings.warn(note, TranslationWarning, _CALLER)
    return request


def with_notes(searcher: Searcher, request: Request) -> tuple[Request, list[str]]:
    query, dialect = request.query, request.dialect
    if dialect == AUTO:
        dialect = needed_dialect(as_tree, query)
    if dialect is None or query == "*":
        return replace(request, dialect=None), []
    query, notes = translate(query, dialect, catalog_of(searcher, request.where))
    return replace(request, query=query, dialect=None), notes


def needed_dialect(read: Callable[[Any], object], text: Any) -> str | None:
    """None if Salton's own language reads the text, or if no dialect seems to."""
    try:
        read(text)
    except QueryError:
        return dialect_of(text)
    return None
