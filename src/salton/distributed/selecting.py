"""A shard's searcher, which also takes the queries that only a client makes."""

from salton.api.request import Request
from salton.api.searcher import Searcher
from salton.models import Model
from salton.search.phrases import Phrased
from salton.search.ranked.ranking import Weights
from salton.search.ranked.task import TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Weighting


class SettledScoring(Model):
    """In place of a model: how a shard scores as the whole collection would."""

    def scorer(self, selection: Selection, top_k: TopK) -> Scorer:
        raise NotImplementedError

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        raise NotImplementedError


class ShardSearcher(Searcher):
    def stems(self, request: Request, text: str) -> Weights:
        if isinstance(text, Phrased):
            return text.found_in(self.snapshot)
        return super().stems(request, text)

    def _score(self, request: Request, selection: Selection, top_k: TopK) -> Scorer:
        if isinstance(request.model, SettledScoring):
            return request.model.scorer(selection, top_k)
        return super()._score(request, selection, top_k)
