"""The count of every clause of a query. Each leaf is searched once, and the rest is set algebra."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from salton.api.tools.explain.report import Clause
from salton.query import tree
from salton.query.thesaurus.boolean import expansion
from salton.query.walk import children
from salton.query.writing import as_text
from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.boolean.plan import AllOf, Node
from salton.search.boolean.wordlists import commonest
from salton.search.planner import Planner
from salton.segment.reader import Bitmap, Snapshot, count_of, has_bit


class Counted(NamedTuple):
    clause: Clause
    hits: Bitmap
    # The innermost clauses that the document in question fails, if it fails this one.
    failures: list[str]


class ClauseCounter:
    """Counts among `allowed`, or else all. `document` is the place of the one in question."""

    def __init__(self, snapshot: Snapshot, document: int | None, allowed: Bitmap | None) -> None:
        self._snapshot, self._document, self._allowed = snapshot, document, allowed
        self._live = Planner(snapshot).plan(AllOf()).find().bitmap if allowed is None else allowed
        self._words: dict[tuple[Expansion, ...], dict[str, int]] = {}

    def count(self, query: Any, fields: Any = None, is_side: bool = False) -> Counted:
        """The query must have been planned already, so that it is known to be sound."""
        shown = query if fields is None or type(query) is tree.In else tree.In(fields, query)
        while type(query) in (tree.In, tree.Boost):
            fields, query = getattr(query, "fields", fields), query.query
        if type(query) is tree.Expand:
            query = expansion(self._snapshot, query)
        kind, planner = type(query), Planner(self._snapshot)
        if kind in (tree.And, tree.Or, tree.Not):
            hits = np.zeros_like(self._live) if kind is tree.Or else self._live.copy()
        else:
            aimed = query if fields is None else tree.In(fields, query)
            hits = self.hits(planner, planner.side(aimed) if is_side else planner.node(aimed))
        clauses = []
        failures: list[str] = []
        for child in children(query):
            inner = self.count(child, fields, is_side or kind is tree.Near)
            if kind is tree.Or:
                hits |= inner.hits
            else:
                hits &= ~inner.hits if kind is tree.Not else inner.hits
            clauses.append(inner.clause)
            failures += inner.failures if kind in (tree.And, tree.Near) else ()
        counted = self.clause(as_text(shown), hits, clauses, failures)
        if not clauses:
            counted.clause.words = self._expanded(planner.leaves.expansions)
        return counted

    def hits(self, planner: Planner, node: Node) -> Bitmap:
        return planner.plan(node).find().bitmap & self._live

    def clause(
        self, text: str, hits: Bitmap, clauses: list[Clause], failures: list[str]
    ) -> Counted:
        place = self._document
        holds = None if place is None else bool(has_bit(hits, place))
        clause = Clause(text, count_of(hits), holds, clauses=clauses)
        return Counted(clause, hits, (failures or [text]) if holds is False else [])

    def _expanded(self, expansions: list[Expansion]) -> dict[str, dict[str, int]]:
        by_pattern = defaultdict(list)
        for each in expansions:
            by_pattern[each.text + f"~{each.distance}" * (each.distance is not None)].append(each)
        return {pattern: self._words_of(tuple(own)) for pattern, own in by_pattern.items()}

    def _words_of(self, expansions: tuple[Expansion, ...]) -> dict[str, int]:
        if expansions not in self._words:
            tables = {each.tag: expanded_terms(self._snapshot, each) for each in expansions}
            self._words[expansions] = commonest(self._snapshot, tables, only=self._allowed)
        return self._words[expansions]
