"""Our best ranking without a neural model."""

from dataclasses import dataclass

from salton.models.bm25 import BM25
from salton.models.feedback import blind
from salton.models.model import Model
from salton.search.ranking import Ranking
from salton.search.scope import Scope
from salton.search.statistics import Statistics
from salton.search.weighting import Weighting, Weights


@dataclass(frozen=True)
class Best(Model):
    """BM25 with blind feedback."""

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        return BM25().weigh(query, statistics)

    def rank(self, query: Weights, scope: Scope) -> tuple[Weighting, Ranking]:
        first = scope.unfiltered().first(10).top(self.weigh(query, scope.statistics))
        return super().rank(blind(query, first.hits, scope), scope)
