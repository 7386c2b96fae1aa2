"""Questions that a model ranks, in place of plain BM25."""

from collections.abc import Mapping

from salton.models.bm25 import BM25
from salton.models.method import Method
from salton.models.model import Model
from salton.query.tree import Query
from salton.search.formula import Formula
from salton.search.plan import Found, Plan
from salton.search.question import Question
from salton.search.ranked import Filter, Request
from salton.search.ranking import Ranking
from salton.search.scope import Scope
from salton.search.weighting import Saturated, Weights
from salton.segment.reader import Snapshot


class ModelQuestion(Question):
    """The model is given `asked`. The `stems`, which make hits of free text, may be more."""

    __slots__ = ("asked", "model")

    def __init__(
        self,
        snapshot: Snapshot,
        model: Model,
        asked: Weights,
        plan: Plan | None,
        query: Query | None = None,
        found: Found | None = None,
    ) -> None:
        super().__init__(snapshot, asked, plan, query, found)
        self.model, self.asked = model, asked

    def rank(self, request: Request, only: Filter) -> Ranking:
        return self.model.rank(self.asked, Scope(self.snapshot, request, only))[1]

    @property
    def boosts(self) -> Mapping[str, float]:
        return self.asked

    @property
    def shown(self) -> Mapping[str, float]:
        return self.asked


def answer(
    method: Method, query: Weights, scope: Scope, plan: Plan | None
) -> tuple[Question, Ranking]:
    """Rank free text. `plan` is that of the scope's filter."""
    question = ModelQuestion(scope.snapshot, *method.taught(query, scope), plan)
    weighting, ranking = question.model.rank(question.asked, scope)
    question.stems = weighting.weights
    if type(question.model) is BM25:
        curve = Saturated(question.model.k1, question.model.b)
        question.formula = Formula(*curve.norms(scope.statistics))
    return question, ranking
