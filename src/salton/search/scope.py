"""One search as a ranking model sees it: the documents in play, and the way to the best of them."""

import math
from collections.abc import Collection
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.errors import QueryError
from salton.fields.schema import ID, VALUES, Schema
from salton.search.frequencies import frequencies_in
from salton.search.plan import AllOf
from salton.search.planner import Planner
from salton.search.ranked import Filter, Request
from salton.search.ranking import UNFILTERED, Ranking, rank
from salton.search.statistics import OwnStatistics, Statistics
from salton.search.weighting import Weighting, Weights
from salton.segment.reader import Snapshot


class Scope:
    """`only` is the filter or the Boolean query. A shard is given the collection's `statistics`.

    A model that does not touch `snapshot`, `request` or `only` also works across shards.
    """

    __slots__ = ("only", "request", "snapshot", "statistics")

    def __init__(
        self,
        snapshot: Snapshot,
        request: Request,
        only: Filter = UNFILTERED,
        statistics: Statistics | None = None,
    ) -> None:
        self.snapshot, self.request, self.only = snapshot, request, only
        self.statistics = statistics or OwnStatistics(snapshot)

    def first(self, k: int) -> "Scope":
        """The same documents, of which the best `k` are wanted."""
        scope, k = copy(self), min(k, self.snapshot.documents)
        id_tag = self.snapshot.schema.fields[ID].tag(VALUES) if k else 0
        scope.request = self.request._replace(k=k, id_tag=id_tag)
        return scope

    def unfiltered(self) -> "Scope":
        scope = copy(self)
        scope.only = UNFILTERED
        return scope

    @property
    def schema(self) -> Schema:
        return self.snapshot.schema

    def documents(self, hits: NDArray[np.int64]) -> list[dict[str, Any]]:
        return list(map(self.snapshot.document, hits.tolist()))

    def frequencies(self, stems: Collection[str], hits: NDArray[np.int64]) -> NDArray[np.int64]:
        """A row for each stem, and a column for each hit."""
        return frequencies_in(self.snapshot, stems, hits)

    def top(self, weighting: Weighting) -> Ranking:
        """The best hits, through the ranked loop."""
        snapshot, only = self.snapshot, self.only
        weights, formula, _borrowed = weighting.curve.lowered(
            weighting.weights, snapshot, self.statistics
        )
        if not math.isfinite(sum(map(abs, weights.values()))):
            raise QueryError("the model gave a weight that is not a finite number")
        if only.needs_stem and min(weights.values(), default=1) <= 0:
            only = self._holding(weights)
        if not formula.curve:  # A curve's strengths go by the stems' places.
            weights = {stem: weight for stem, weight in weights.items() if weight}
        request = self.request._replace(formula=formula, documents=0)
        scores, hits, head = rank(snapshot, weights, request, only)
        if weighting.constant:
            scores = scores + weighting.constant
        if weighting.root != 1:
            scores = np.maximum(scores, 0) ** (1 / weighting.root)
        return Ranking(scores, hits, head)

    def _holding(self, stems: Weights) -> Filter:
        """The kernel knows a document with a stem by its sum only while all weights are above 0."""
        planner = Planner(self.snapshot)
        clauses = AllOf([planner.any_stem(stems)])
        if len(self.only.allowed):
            clauses.append(planner.leaves.bitmap(np.asarray(self.only.allowed)))
        found = planner.plan(clauses).find(self.request.prune)
        return Filter(found.bitmap, found.total, self.only.checks, False)
