"""Narrowing, sorting and collapsing, for any selection of hits and any scorer.

None of them changes a score, or what a model learns from.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from salton.query.filters import Where, conditions_by_field
from salton.query.tree import And
from salton.schema.fields import KnownField
from salton.search.boolean.plan import Found
from salton.search.collect.buckets import Bucket, in_buckets
from salton.search.collect.facets import key_counts
from salton.search.collect.groups import Groups, Numbers
from salton.search.collect.orders import Key, ordered
from salton.search.collect.sorting import Ordering
from salton.search.planner import Planner
from salton.search.ranked.ranking import NO_CHECKS, Ranking, total_progress
from salton.search.ranked.task import NO_BUDGET, Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import AnyStem, Selection
from salton.segment.numbering import Hits
from salton.segment.reader import Bitmap, bitmap_of, count_of

_GROWTH = 2


class Steering(Struct):
    selection: Selection  # Before it is narrowed.
    scorer: Scorer
    narrow: Where
    keys: list[Key] | None
    groups: Groups | None
    _narrowed: Selection | None = None

    def hits(self) -> Selection:
        """What passes `narrow`, before it is collapsed."""
        if self.narrow is None:
            return self.selection
        if self._narrowed is None:
            self._narrowed = self._only(self._passing(self.narrow))
        return self._narrowed

    def facet_hits(self, field: str) -> Bitmap:
        """The hits if `narrow` had no conditions on that field alone. `where` always holds."""
        if self.narrow is None or field not in (conditions := conditions_by_field(self.narrow)):
            return self.hits().found(self.scorer).bitmap
        del conditions[field]
        return self._passing(And(tuple(conditions.values()))).bitmap

    def key_counts(self, field: KnownField, k: int | None) -> Counter[bytes]:
        """The counts of at least the `k` commonest values of a field."""
        snapshot, hits = self.selection.snapshot, self.facet_hits(field.name)
        if self.groups:
            return self.groups.key_counts(snapshot, hits, field)
        return key_counts(snapshot, hits, field, k)

    def in_buckets(self, field: KnownField, buckets: list[Bucket]) -> Iterator[Bitmap]:
        return in_buckets(self.selection.snapshot, self.facet_hits(field.name), field, buckets)

    def count(self, members: Bitmap) -> int:
        """How many hits these documents make."""
        return count_of(self.groups.present(members) if self.groups else members)

    def _passing(self, condition: Where) -> Found:
        found, planner = self.selection.found(self.scorer), Planner(self.selection.snapshot)
        own = planner.plan(planner.leaves.bitmap(found.bitmap), condition).find()
        return found._replace(bitmap=own.bitmap, total=own.total)

    def _only(self, found: Found) -> Selection:
        snapshot, stems = self.selection.snapshot, self.selection.stems
        if self.selection.query is None and self.scorer.gives_scores:
            only = Filter(found.bitmap, found.total, NO_CHECKS, False)
            return AnyStem(snapshot, stems, known=found, only=only)
        return Selection(snapshot, stems, known=found)

    def first(self, top_k: TopK) -> Ranking | Ordering:
        if self.groups is None or not top_k.k:
            return self._first(self.hits(), top_k, top_k.k)
        return self._collapsed(self.groups, top_k)

    def _first(self, selection: Selection, top_k: TopK, k: int) -> Ranking | Ordering:
        scorer = self.scorer
        if self.keys is None:
            return selection.best(scorer, TopK(k, *top_k[1:]))

        def rank(k: int, only: Filter) -> Ranking:
            return scorer.rank(top_k._replace(k=k, budget=NO_BUDGET), only)

        found = selection.found(scorer)
        return ordered(
            selection.snapshot, found, self.keys, k, rank if scorer.scores_under(top_k) else None
        )

    def _collapsed(self, groups: Groups, top_k: TopK) -> Ranking | Ordering:
        """Take more hits than are wanted. If they have too few groups, go on without those."""
        selection, wanted, spare = self.hits(), top_k.k, groups.hits_a_group
        snapshot, parts = selection.snapshot, []
        while True:
            taken = min(wanted * spare, snapshot.documents)
            ranking = self._first(selection, top_k, taken)
            places = groups.firsts(snapshot, hits := ranking.hits, wanted)
            parts.append(_some(ranking, places))
            wanted, spare = wanted - len(places), spare * _GROWTH
            if not wanted or len(hits) < taken or taken == snapshot.documents:
                return parts[0] if len(parts) == 1 else self._joined(parts)
            selection = self._only(groups.without(snapshot, selection.found(self.scorer), hits))

    def _joined(self, parts: list[Ranking | Ordering]) -> Ranking | Ordering:
        hits = np.concatenate([part.hits for part in parts])
        if self.keys is not None and isinstance(parts[0], Ordering):
            return parts[0].of(hits)
        progress = total_progress(self.selection.snapshot, (part.progress for part in parts))
        return Ranking(np.concatenate([part.scores for part in parts]), hits, progress)

    def first_of_group(self, document: int, top_k: TopK) -> Hits:
        """The hit that stands for the group of a global document."""
        assert self.groups
        groups, hits = self.groups.by_document, self.hits().found(self.scorer).bitmap
        own = hits & bitmap_of(np.flatnonzero(groups == groups[document]), len(hits))
        return self._first(self._only(Found(own, count_of(own), 0, 0)), top_k, 1).hits


def _some(ranking: Ranking | Ordering, places: Numbers) -> Ranking | Ordering:
    if isinstance(ranking, Ordering):
        return ranking.of(ranking.hits[places])
    return Ranking(ranking.scores[places], ranking.hits[places], ranking.counters)
