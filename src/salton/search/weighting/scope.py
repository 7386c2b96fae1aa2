"""One search as a ranking model sees it: the documents in play, and the way to the best of them."""

import math
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.errors import QueryError
from salton.query.checks import real_number
from salton.schema.fields import Schema
from salton.search.boolean.plan import Found
from salton.search.ranked.formula import Formula
from salton.search.ranked.ranking import (
    UNFILTERED,
    Ranking,
    best_places,
    rank,
    rank_many,
    total_progress,
)
from salton.search.ranked.stems import check_stems
from salton.search.ranked.task import NO_BUDGET, Filter, TopK
from salton.search.wall import checked, require, with_any_stem
from salton.search.weighting.forward import Named, stem_table
from salton.search.weighting.frequencies import frequencies_in
from salton.search.weighting.statistics import OwnStatistics, Statistics
from salton.search.weighting.weights import Saturated, Weighting, Weights
from salton.segment.lookup import ids_of
from salton.segment.numbering import Hits
from salton.segment.reader import Snapshot

# Weights that add up to less than this, or more than its inverse, cannot be scaled to integers.
_SMALLEST_TOTAL = 1e-290


class Scope:
    """`only` is the filter or the Boolean query. A shard is given the collection's `statistics`.

    `wall` holds the documents that a model may learn from, which are those of `only` unless given.
    A model that does not touch `snapshot`, `top_k`, `only` or `wall` can use a cluster's workers.
    """

    __slots__ = ("_answered", "only", "snapshot", "statistics", "top_k", "wall")

    def __init__(
        self,
        snapshot: Snapshot,
        top_k: TopK,
        only: Filter = UNFILTERED,
        statistics: Statistics | None = None,
        wall: Filter | None = None,
    ) -> None:
        self.snapshot, self.top_k, self.only = snapshot, top_k, only
        self.statistics = statistics or OwnStatistics(snapshot)
        self.wall = only if wall is None else wall
        # The last answer over the whole wall, which a model often asks for again. It is shared.
        self._answered: list[tuple[Weighting, int, Ranking]] = []

    def within(self, top_k: TopK, only: Filter) -> "Scope":
        """Other documents to rank, and the same ones to learn from."""
        scope = Scope(self.snapshot, top_k, only, self.statistics, self.wall)
        scope._answered = self._answered
        return scope

    def _other(self, k: int, only: Filter, budget: int) -> "Scope":
        k = min(k, self.snapshot.documents)
        return self.within(self.top_k._replace(k=k, budget=budget), only)

    def first(self, k: int) -> "Scope":
        """The same documents, of which the best `k` are wanted."""
        return self._other(k, self.only, self.top_k.budget)

    def learning(self, k: int) -> "Scope":
        """For a first answer to learn from: exactly the best `k`, of all that pass `where`."""
        return self._other(k, self.wall, NO_BUDGET)

    @property
    def schema(self) -> Schema:
        return self.snapshot.schema

    def find(self, ids: Sequence[Any]) -> Hits:
        """The hits of ids, which must all exist and pass `where`."""
        return require(self.snapshot, ids, self.wall)[:, 0].copy()

    def documents(self, hits: Hits) -> list[dict[str, Any]]:
        return list(map(self.snapshot.document, hits.tolist()))

    def ids(self, hits: Hits) -> list[Any]:
        return ids_of(self.snapshot, hits)

    def table(self, hits: Hits, exact: bool = False) -> Named:
        """The stems of each hit. Unless `exact`, high frequencies count as HIGHEST_FREQUENCY."""
        return stem_table(self.snapshot, hits, self.statistics, exact)

    def frequencies(self, stems: Collection[str], hits: Hits) -> NDArray[np.int64]:
        """A row for each stem, and a column for each hit."""
        return frequencies_in(self.snapshot, stems, hits)

    def top(self, weighting: Weighting) -> Ranking:
        """The best hits."""
        k, rescored = self.top_k.k, weighting.rescored
        if k and rescored:
            plain = weighting._replace(rescored=None)
            scores, hits, counters = self.first(max(k, len(rescored))).top(plain)
            scores, count = scores.copy(), min(len(hits), len(rescored))
            ids = self.ids(hits[:count])
            scores[:count] = list(map(rescored.get, ids, scores.tolist()))
            # New scores can tie where the old ones did not, and ties go by id.
            by_id = np.arange(len(hits))
            by_id[:count] = sorted(range(count), key=ids.__getitem__)
            order = by_id[np.argsort(-scores[by_id], kind="stable")[:k]]
            return Ranking(scores[order], hits[order], counters)
        if self.only is not self.wall or self.top_k.budget != NO_BUDGET:
            return self._ranked(weighting)
        for asked, most, (scores, hits, counters) in self._answered:
            if k <= most and asked == weighting:
                return Ranking(scores[:k], hits[:k], counters)
        self._answered[:] = [(weighting, k, ranking := self._ranked(weighting))]
        return ranking

    def top_many(self, weightings: Sequence[Weighting]) -> list[Ranking]:
        """`top` for each, in one call of the kernel if they are plain sums over one BM25 curve."""
        curve, queries = weightings[0].curve, [each.weights for each in weightings]
        weights = np.fromiter(chain.from_iterable(each.values() for each in queries), float)
        rest = Weighting({}, curve)[1:]
        if (
            type(curve) is Saturated
            and curve.power == 1
            and all(each[1:] == rest for each in weightings)
            and np.all((weights > _SMALLEST_TOTAL) & (weights < _SMALLEST_TOTAL**-0.5))
        ):
            check_stems(list(chain.from_iterable(queries)))
            formula = curve.lowered({}, self.snapshot, self.statistics).formula
            return rank_many(self.snapshot, queries, self._under(formula), self.only)
        return list(map(self.top, weightings))

    def _under(self, formula: Formula) -> TopK:
        """For weights that are final."""
        return TopK(self.top_k.k, formula, 0, *self.top_k[3:])

    def _ranked(self, weighting: Weighting) -> Ranking:
        snapshot, only = self.snapshot, self.only
        check_stems(weighting.weights)
        if weighting.root != 1:
            real_number("root", weighting.root, 1.0, math.inf)
        if weighting.root == math.inf:
            return self._highest(weighting)
        counting = {stem: weight for stem, weight in weighting.weights.items() if weight}
        weights, formula = weighting.curve.lowered(counting, snapshot, self.statistics)
        total = sum(map(abs, weights.values()))
        if total and not _SMALLEST_TOTAL < total < 1 / _SMALLEST_TOTAL:
            raise QueryError(f"the model gave weights that add up to {total}")
        if only.needs_stem and sum(each > 0 for each in weights.values()) < len(weighting.weights):
            # The kernel tells a hit by its sum only while all weights are above 0.
            found = with_any_stem(snapshot, only, weighting.weights, self.top_k.prune)
            only = only._replace(allowed=found.bitmap, size=found.total, needs_stem=False)
        scores, hits, counters = rank(snapshot, weights, self._under(formula), only)
        if weighting.constant:
            scores = scores + weighting.constant
        if weighting.root != 1:
            scores = np.maximum(scores, 0) ** (1 / weighting.root)
        return Ranking(scores, hits, counters)

    def _highest(self, weighting: Weighting) -> Ranking:
        """One of the best hits is also among the best for the stem that gives it its score."""
        alone = [{stem: weight} for stem, weight in weighting.weights.items()] or [{}]
        rankings = [self._ranked(Weighting(each, weighting.curve)) for each in alone]
        scores = np.concatenate([each.scores for each in rankings])
        hits = np.concatenate([each.hits for each in rankings])
        order = np.argsort(-scores)
        order = order[np.unique(hits[order], return_index=True)[1]]
        order = order[best_places(self.snapshot, scores[order], hits[order], self.top_k.k)]
        progress = total_progress(self.snapshot, (each.progress for each in rankings))
        return Ranking(scores[order], hits[order], progress)

    def holding(self, stems: Weights) -> Found:
        """Every hit for these stems."""
        only = checked(self.snapshot, self.only)
        return with_any_stem(self.snapshot, only, stems, self.top_k.prune)
