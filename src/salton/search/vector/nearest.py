"""`nearest` in the steps of a search: every document with a vector is a hit, and scores by it."""

from typing import Any

import numpy as np

from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.vectors import Vectors
from salton.search.boolean.plan import Found
from salton.search.ranked.ranking import NO_RANKING, UNFILTERED, Ranking
from salton.search.ranked.task import FIRST_SCORE, Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.vector.loop import find_nearest
from salton.search.vector.space import FieldVectors, query_vector
from salton.search.wall import checked, inside
from salton.segment.reader import Bitmap, Snapshot, count_of


class VectorScorer(Scorer):
    vectors: FieldVectors
    vector: Vectors

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        space, only = self.vectors.space, checked(self.snapshot, only)
        if not (k := min(top_k.k, space.vectors)):
            return NO_RANKING
        answer = np.empty(FIRST_SCORE + 2 * k)
        settings = top_k.id_tag, top_k.prune, top_k.budget, only.allowed, only.size
        count = self.snapshot.run(find_nearest, space, self.vector, *settings, answer)
        numbers: Any = answer.view(np.int64)
        scores, hits = answer[FIRST_SCORE : FIRST_SCORE + count], numbers[-k:][:count]
        return Ranking(scores, hits, numbers)

    @property
    def embedded_query(self) -> Vectors | None:
        return self.vector if self.vectors.field.name == EMBEDDINGS else None

    @property
    def gives_scores(self) -> bool:
        return True

    @property
    def clusters(self) -> int:
        return self.vectors.clusters


class Nearest(Selection):
    """The documents inside the wall that have a vector."""

    @classmethod
    def to(cls, vector: Any, snapshot: Snapshot, field: str | None, wall: Filter) -> "Nearest":
        vectors = FieldVectors.of(snapshot, field)
        scorer = VectorScorer(snapshot, {}, None, vectors, query_vector(vectors.field, vector))
        return cls(snapshot, {}, None, None, wall, scorer)

    def _unfiltered(self, scorer: Scorer) -> Bitmap:
        assert isinstance(scorer, VectorScorer)
        return scorer.vectors.documents

    def _find(self, scorer: Scorer) -> Found:
        bitmap = self._unfiltered(scorer)
        if (allowed := inside(self.wall or UNFILTERED)) is not None:
            bitmap = bitmap & allowed
        return Found(bitmap, count_of(bitmap), 0, 0)

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking:
        return scorer.rank(top_k, self.wall or UNFILTERED)
