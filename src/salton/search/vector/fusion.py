"""The exact best documents by one score that adds words and meaning.

Invariant: the k nearest vectors are scored in full. No other document is nearer than the last of
them, so it can only get ahead by its words. Documents are therefore taken in the order of their
words' score, until even that nearness would not lift the next one to the k-th score. This is the
threshold algorithm (Fagin, Lotem and Naor, 2003), with one scan of the vectors.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.vectors import Vectors
from salton.search.boolean.plan import AllOf
from salton.search.collect.sorting import only_these
from salton.search.planner import Planner
from salton.search.ranked.ranking import (
    NO_CHECKS,
    NO_RANKING,
    UNFILTERED,
    Progress,
    Ranking,
    best_places,
    kth_score,
)
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.vector.bounds import exact_scores, upper_bounds
from salton.search.vector.nearest import Nearest, VectorScorer
from salton.search.vector.space import FieldVectors
from salton.search.wall import checked, with_any_stem
from salton.search.weighting.scope import Scope
from salton.search.weighting.weights import Weighting
from salton.segment.lookup import global_documents
from salton.segment.reader import Bitmap, count_of, has_bit

Numbers = NDArray[Any]

FIRST_DEPTH, _GROWTH = 64, 8
_WORTH_BOUNDING = 48


class Fusion(NamedTuple):
    """A query as plain data. Shards that are given the same one score alike.

    A score is `per_word` × the score of `weighting`, plus `per_nearness` × the vector's score above
    `floor`, plus `bonus` for having all of the stems `typed`. Having no vector adds nothing.
    """

    weighting: Weighting
    field: str
    vector: Vectors  # Empty if the query has none.
    per_word: float
    per_nearness: float
    floor: float
    typed: tuple[str, ...]
    bonus: float

    def parts(self, words: Any, nearness: Any, has_all: Any) -> tuple[Any, Any, Any]:
        above = np.where(np.isfinite(nearness), nearness - self.floor, 0.0)
        return self.per_word * words, self.per_nearness * above, self.bonus * has_all

    def score(self, words: Any, nearness: Any, has_all: Any) -> Any:
        first, second, third = self.parts(words, nearness, has_all)
        return first + second + third


class Listed(NamedTuple):
    """The first hits of one half."""

    hits: Numbers
    documents: Numbers
    scores: Numbers


class Halves:
    """The two scores of any documents of a snapshot, for one vector."""

    def __init__(self, scope: Scope, field: str, vector: Vectors) -> None:
        self.scope, self.snapshot, self.vector = scope, scope.snapshot, vector
        self.vectors = FieldVectors.of(self.snapshot, field)
        self._scorer = VectorScorer(self.snapshot, {}, None, self.vectors, vector)
        self._scanned: tuple[Filter, int, Listed] | None = None
        self.progress = Progress(0, 0)

    def _listed(self, ranking: Ranking) -> Listed:
        return Listed(ranking.hits, global_documents(self.snapshot, ranking.hits), ranking.scores)

    def by_nearness(self, k: int, only: Filter) -> Listed:
        """At least the first `k`. A scan is dear, so the last one is kept."""
        if self._scanned is None or self._scanned[0] is not only or self._scanned[1] < k:
            top_k = self.scope.first(k).top_k
            ranking = self._scorer.rank(top_k, only) if len(self.vector) else NO_RANKING
            self._scanned, self.progress = (only, k, self._listed(ranking)), ranking.progress
        return self._scanned[2]

    def by_words(self, weighting: Weighting, k: int, only: Filter) -> Listed:
        only = only if only.needs_stem else only._replace(needs_stem=True)
        scope = self.scope.within(self.scope.top_k, only).first(k)
        return self._listed(scope.top(weighting) if weighting.weights else NO_RANKING)

    def words(self, weighting: Weighting, documents: Numbers) -> Numbers:
        scores = np.zeros(len(documents))
        if len(documents):
            found = self.by_words(weighting, len(documents), only_these(self.snapshot, documents))
            order = documents.argsort()
            scores[order[documents.searchsorted(found.documents, sorter=order)]] = found.scores
        return scores

    def nearness(self, documents: Numbers, exactly: bool = True) -> Numbers:
        """-inf without a vector. If not `exactly`, a certain upper bound."""
        if not (len(self.vector) and len(documents)):
            return np.full(len(documents), -np.inf)
        scores = (exact_scores if exactly else upper_bounds)(self._scorer, documents)
        return scores.astype(np.float64)


class FusedScorer(Scorer, dict=True):
    fusion: Fusion
    halves: Halves

    @cached_property
    def with_all(self) -> Bitmap:
        """The documents that get the bonus."""
        if not (self.fusion.typed and self.fusion.bonus):
            return np.zeros(self.snapshot.bitmap_words, np.int64)
        planner = Planner(self.snapshot)
        clauses = AllOf([planner.any_stem([stem]) for stem in self.fusion.typed])
        return planner.plan(clauses).find().bitmap

    def counted(self) -> Any:
        return self.fusion.weighting.weights

    @property
    def embedded_query(self) -> Vectors | None:
        return self.fusion.vector if self.fusion.field == EMBEDDINGS else None

    @property
    def gives_scores(self) -> bool:
        return True

    @property
    def clusters(self) -> int:
        return self.halves.vectors.clusters

    def parts(self, documents: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """The score of their words, that of their vectors, and whether they have all stems."""
        words = self.halves.words(self.fusion.weighting, documents)
        return words, self.halves.nearness(documents), has_bit(self.with_all, documents)

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        if not (k := top_k.k):
            return NO_RANKING
        fusion, halves, only = self.fusion, self.halves, checked(self.snapshot, only)
        depth = k if top_k.prune else self.snapshot.documents
        hits, documents, nearness = halves.by_nearness(depth, only)
        words = halves.words(fusion.weighting, documents)
        scores = fusion.score(words, nearness, has_bit(self.with_all, documents))
        ceiling = max(nearness[-1], fusion.floor) if len(hits) >= depth else fusion.floor
        seen = np.zeros(64 * self.snapshot.bitmap_words, bool)
        seen[documents] = True
        bonused = self.with_all & np.asarray(only.allowed) if len(only.allowed) else self.with_all
        lists = [(Filter(bonused, size, NO_CHECKS, True), 1)] if (size := count_of(bonused)) else []
        for members, has_all in (*lists, (only, 0)):
            taken = max(2 * depth, FIRST_DEPTH)
            while True:
                listed = halves.by_words(fusion.weighting, taken, members)
                rows, more = self._reaching(listed, seen, ceiling, kth_score(scores, k))
                seen[listed.documents] = True
                hits, scores = np.append(hits, listed.hits[rows]), np.append(scores, more)
                if len(listed.hits) < taken or taken >= self.snapshot.documents:
                    break
                if fusion.score(listed.scores[-1], ceiling, has_all) < kth_score(scores, k):
                    break
                taken *= _GROWTH
        order = best_places(self.snapshot, scores, hits, k)
        return Ranking(scores[order], hits[order], halves.progress)

    def _reaching(
        self, listed: Listed, seen: Numbers, ceiling: float, threshold: float
    ) -> tuple[Numbers, Numbers]:
        """The rows of the list that are new and may reach the threshold, and their scores."""
        score, (_, documents, words) = self.fusion.score, listed
        has_all = has_bit(self.with_all, documents)
        rows = np.flatnonzero(~seen[documents] & (score(words, ceiling, has_all) >= threshold))
        if len(rows) > _WORTH_BOUNDING and threshold > -np.inf:
            bounds = self.halves.nearness(documents[rows], exactly=False)
            rows = rows[score(words[rows], bounds, has_all[rows]) >= threshold]
        return rows, score(words[rows], self.halves.nearness(documents[rows]), has_all[rows])


class Fused(Nearest):
    """The documents inside the wall that have a vector, or one of the stems."""

    def _unfiltered(self, scorer: Scorer) -> Bitmap:
        assert isinstance(scorer, FusedScorer)
        bitmap = with_any_stem(self.snapshot, UNFILTERED, scorer.counted()).bitmap
        return bitmap | scorer.halves.vectors.documents if len(scorer.fusion.vector) else bitmap
