"""What stands behind `Results`, which documents each part. All of it is worked out on demand."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from salton.api.request import Request
from salton.query.thesaurus.boolean import expanded
from salton.query.tree import Or
from salton.schema.fields import KnownField, Schema
from salton.search.boolean.plan import Found
from salton.search.collect.buckets import Bucket
from salton.search.collect.columns import field_with_values
from salton.search.collect.facets import commonest
from salton.search.collect.groups import Groups
from salton.search.collect.orders import read_keys
from salton.search.collect.sorting import Ordering
from salton.search.phrases import Phrased
from salton.search.ranked.ranking import Ranking, Weights
from salton.search.ranked.task import TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.snippets import Highlighter
from salton.search.steering import Steering
from salton.segment.lookup import ids_of
from salton.segment.store.pages import PAGE_HITS, read_page


class Work(NamedTuple):
    """How much of the index the second level had to look at."""

    clusters_opened: int
    clusters: int
    documents_scanned: int


class SnapshotAnswer(Struct):
    """It keeps its snapshot, whatever is committed later."""

    selection: Selection
    scorer: Scorer
    ranking: Ranking | Ordering

    def local(self) -> "SnapshotAnswer":
        """With the selection and scorer that made it, which one from a cluster lacks."""
        return self

    def __len__(self) -> int:
        return len(self.ranking.hits)

    def schema(self) -> Schema:
        return self.selection.snapshot.schema

    def ids(self) -> list[Any]:
        """A new list each time."""
        return ids_of(self.selection.snapshot, self.ranking.hits)

    def document(self, place: int) -> dict[str, Any]:
        return self.selection.snapshot.document(int(self.ranking.hits[place]))

    def encoded_page(self, first: int) -> list[bytes | None]:
        """PAGE_HITS documents as they are stored, with None for any that is left to `document`."""
        page: list[bytes | None] = [None] * PAGE_HITS
        self.selection.snapshot.run(read_page, self.ranking.hits, first, page)
        return page

    def found(self) -> Found:
        return self.selection.found(self.scorer)

    def total(self) -> int:
        return self.selection.total(self.scorer)

    def steered(self) -> Steering:
        return Steering(self.selection, self.scorer, None, None, None)

    def facets(self, field: str, k: int | None) -> dict[Any, int]:
        known = field_with_values(self.schema(), field, "a facet")
        return commonest(known, self.steered().key_counts(known, k), k)

    def bucket_counts(self, field: KnownField, buckets: list[Bucket]) -> list[int]:
        steering = self.steered()
        return list(map(steering.count, steering.in_buckets(field, buckets)))

    def is_complete(self) -> bool:
        return bool(self.ranking.progress.is_complete)

    def work(self) -> Work:
        opened, scanned, _ = self.ranking.progress
        return Work(opened, self.scorer.clusters, scanned)

    def clusters_needed(self) -> NDArray[np.bool_]:
        is_ranked = isinstance(self.ranking, Ranking) and len(self) > 0
        lowest = float(self.ranking.scores[-1]) if is_ranked else 0.0
        return self.steered().hits().needed(self.scorer, lowest)

    def highlighter(self) -> Highlighter:
        highlighter = highlighter_of(self.selection, self.scorer.query)
        if (vector := self.scorer.embedded_query) is not None:
            from salton.search.vector.windows import nearest_passage, windows_of

            fetch = partial(windows_of, self.selection.snapshot)
            highlighter.unmarked = partial(nearest_passage, self.schema(), vector, fetch)
        return highlighter


class SteeredAnswer(SnapshotAnswer):
    """Hits that are narrowed, sorted or collapsed."""

    steering: Steering

    @classmethod
    def of(
        cls, request: Request, selection: Selection, scorer: Scorer, top_k: TopK
    ) -> "SteeredAnswer":
        steering = steering_of(request, selection, scorer)
        ranking = steering.first(top_k)
        if request.offset:
            ranking = ranking.after(request.offset)
        return cls(selection, scorer, ranking, steering)

    def steered(self) -> Steering:
        return self.steering

    def found(self) -> Found:
        return self.steering.hits().found(self.scorer)

    def total(self) -> int:
        found = self.found()
        return self.steering.count(found.bitmap) if self.steering.groups else found.total


def steering_of(request: Request, selection: Selection, scorer: Scorer) -> Steering:
    snapshot, sort, collapse = selection.snapshot, request.sort, request.collapse
    keys = None if sort is None else read_keys(snapshot.schema, sort)
    groups = None if collapse is None else Groups.of(snapshot, collapse)
    return Steering(selection, scorer, request.narrow, keys, groups)


def highlighter_of(selection: Selection, stems: Weights) -> Highlighter:
    """It marks what a Boolean query matched, or else the stems."""
    snapshot, tree = selection.snapshot, selection.tree()
    if tree is None and isinstance(typed := selection.stems, Phrased):
        words = [stem for stem in stems if stem in typed.anywhere or stem not in typed]
        return Highlighter(snapshot, words, Or(tuple(phrase.query for phrase in typed.phrases)))
    if tree is None:
        return Highlighter(snapshot, stems, None)
    return Highlighter(snapshot, (), expanded(snapshot, tree))
