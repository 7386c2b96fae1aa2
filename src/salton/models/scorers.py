"""Ranking models as the searcher uses them, in place of plain BM25."""

from collections.abc import Collection

from salton.models.bm25 import BM25
from salton.models.model import Model
from salton.search.ranked.formula import Formula
from salton.search.ranked.ranking import Ranking
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.weighting.scope import Scope
from salton.search.weighting.weights import Saturated, Weighting, Weights


class ModelScorer(Scorer):
    """The model learns within `scope.wall`, whichever documents it is asked to rank."""

    model: Model
    scope: Scope
    weighting: Weighting | None = None  # Known after the first ranking.

    @classmethod
    def of(cls, model: Model, query: Weights, scope: Scope) -> "ModelScorer":
        is_bm25 = type(model) is BM25
        norms = Saturated(model.k1, model.b).norms(scope.statistics) if is_bm25 else None  # type: ignore[attr-defined]
        return cls(scope.snapshot, query, norms and Formula(*norms), model, scope)

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        self.weighting, ranking = self.model.rank(self.query, self.scope.within(top_k, only))
        return ranking

    def counted(self) -> Collection[str]:
        if self.weighting is None:
            self.weighting = self.model.rank(self.query, self.scope.first(0))[0]
        return self.weighting.weights

    @property
    def gives_scores(self) -> bool:
        return bool(self.query or self.counted())
