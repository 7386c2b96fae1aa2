"""All shards as a ranking model sees them. The model runs here, and the shards get its weights."""

from collections.abc import Collection, Sequence
from copy import copy
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salton.api.modelling import after_feedback
from salton.api.request import Request
from salton.distributed import actions
from salton.distributed.merging import by_score
from salton.distributed.statistics import SharedStatistics
from salton.distributed.view import View
from salton.query.filters import Where
from salton.schema.fields import Schema
from salton.search.ranked.ranking import NO_RANKING, Ranking
from salton.search.wall import require, wall_of
from salton.search.weighting.forward import Named, stem_table
from salton.search.weighting.frequencies import frequencies_in
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import OwnStatistics
from salton.search.weighting.weights import Weighting, Weights
from salton.segment.lookup import ids_of
from salton.segment.numbering import Hits

_UNSTEERED = dict.fromkeys(["sort", "narrow", "collapse"])
_UNRANKED = copy(NO_RANKING)


class ShardedScope(Scope):
    """Its hits are those of the whole. Models learn within the filter `wall`."""

    statistics: SharedStatistics

    def __init__(
        self, view: View, request: Request, statistics: SharedStatistics, wall: Where
    ) -> None:
        self._view, self.statistics = view, statistics
        self._request, self._wall = replace(request, k=0, **_UNSTEERED), wall

    def __getattr__(self, name: str) -> Any:
        raise actions.NotSharedError if name in Scope.__slots__ else AttributeError(name)

    def first(self, k: int) -> "ShardedScope":
        scope = ShardedScope(self._view, self._request, self.statistics, self._wall)
        scope._request = replace(self._request, k=k)
        return scope

    def learning(self, k: int) -> "ShardedScope":
        scope = self.first(k)
        scope._request = replace(scope._request, verb="search", query="", where=self._wall)
        return scope

    @property
    def schema(self) -> Schema:
        return self._view.snapshot.schema

    def find(self, ids: Sequence[Any]) -> Hits:
        snapshot = self._view.snapshot
        return require(snapshot, ids, wall_of(snapshot, self._wall))[:, 0].copy()

    def documents(self, hits: Hits) -> list[dict[str, Any]]:
        return list(map(self._view.snapshot.document, hits.tolist()))

    def ids(self, hits: Hits) -> list[Any]:
        return ids_of(self._view.snapshot, hits)

    def table(self, hits: Hits, exact: bool = False) -> Named:
        snapshot = self._view.snapshot
        return stem_table(snapshot, hits, OwnStatistics(snapshot), exact)

    def frequencies(self, stems: Collection[str], hits: Hits) -> NDArray[np.int64]:
        return frequencies_in(self._view.snapshot, stems, hits)

    def top(self, weighting: Weighting) -> Ranking:
        if not self._request.k:
            return _UNRANKED
        statistics = self.statistics.for_shards([weighting])
        parts = self._view.ask(actions.best, self._request, [weighting], statistics)
        return by_score(self._view, parts, 0, self._request.k)[0]

    def settle(self, request: Request, stems: Weights) -> tuple[Weights, Weighting]:
        """The query after feedback, and its weighting. The last ranking is left to the caller."""
        model, stems = after_feedback(request, stems, self)
        weighting, ranking = model.rank(stems, self)
        if ranking is not _UNRANKED:
            raise actions.NotSharedError
        return stems, weighting
