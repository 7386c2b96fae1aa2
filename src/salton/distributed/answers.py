"""Hits from the workers. The total and facets are fetched when they are asked for."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.api.answers import SnapshotAnswer, Work
from salton.api.request import Request
from salton.distributed import actions
from salton.distributed.view import View
from salton.schema.fields import KnownField
from salton.search.collect.buckets import Bucket
from salton.search.collect.columns import field_with_values
from salton.search.collect.facets import commonest
from salton.search.collect.letter_case import ignores_case, once_per_group
from salton.search.ranked.ranking import Weights


def _count(parts: Sequence[actions.Tally]) -> int:
    return sum(own for own, _ in parts) + len({key for _, keys in parts for key in keys})


class ShardedAnswer(SnapshotAnswer):
    """Its ids, documents and highlights are read here, from the snapshot of all shards."""

    view: View
    asked: Request
    sent: Request  # As the shards got it.
    counted: Weights  # A hit of free text has one of these stems.
    known_total: int | None = None
    own: SnapshotAnswer | None = None

    def local(self) -> SnapshotAnswer:
        if self.own is None:
            self.own = self.view.whole.answer(self.asked)._answer.local()
        return self.own

    def total(self) -> int:
        if self.known_total is None:
            self.known_total = _count(self._ask(actions.total))
        return self.known_total

    def facets(self, field: str, k: int | None) -> dict[Any, int]:
        known, totals = field_with_values(self.schema(), field, "a facet"), Counter[bytes]()
        shared: set[tuple[bytes, bytes]] = set()
        for counts, pairs in self._ask(actions.facet, known):
            totals.update(counts)
            shared.update(pairs)
        totals.update(once_per_group(shared) if ignores_case(known) else (key for key, _ in shared))
        return commonest(known, totals, k)

    def bucket_counts(self, field: KnownField, buckets: list[Bucket]) -> list[int]:
        return list(map(_count, zip(*self._ask(actions.ranges, field, buckets), strict=True)))

    def _ask(self, action: Callable[..., Any], *arguments: Any) -> list[Any]:
        return self.view.ask(action, self.sent, list(self.counted), *arguments)

    def work(self) -> Work:
        opened, scanned, _, clusters = self.ranking.counters  # type: ignore[union-attr]
        return Work(opened, clusters, scanned)

    def clusters_needed(self) -> NDArray[np.bool_]:
        return self.local().clusters_needed()
