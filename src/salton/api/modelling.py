"""What a request asks of ranking models and feedback. Plain BM25 never imports this."""

from typing import Any

import numpy as np

from salton.api.request import Request
from salton.errors import QueryError
from salton.models import BM25, Model, SoftModel
from salton.models.feedback import blind, likeness
from salton.models.scorers import ModelScorer
from salton.models.soft_scorers import select_softly
from salton.search.ranked.ranking import Weights
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.weighting.scope import Scope
from salton.segment.numbering import Hits
from salton.segment.reader import Snapshot


def soft_selection(snapshot: Snapshot, request: Request) -> Selection | None:
    """None unless the request's model is soft."""
    if not isinstance(request.model, SoftModel):
        return None
    return select_softly(snapshot, request.model, request.query, request.where, request.prune)


def stems_like(id: Any, snapshot: Snapshot, top_k: TopK, wall: Filter) -> Weights:
    scope = Scope(snapshot, top_k, wall)
    return likeness(scope.find([id]), scope)


def scorer_for(
    request: Request, query: Weights, snapshot: Snapshot, top_k: TopK, wall: Filter
) -> Scorer:
    scope = Scope(snapshot, top_k, wall)
    return ModelScorer.of(*after_feedback(request, query, scope), scope)


def judgments(request: Request, scope: Scope) -> tuple[Hits, Hits]:
    """The relevant documents, and those that are not."""
    relevant = np.unique(scope.find(request.relevant))
    not_relevant = np.unique(scope.find(request.not_relevant))
    if len(np.intersect1d(relevant, not_relevant)):
        raise QueryError("an id is both in relevant and in not_relevant")
    return relevant, not_relevant


def after_feedback(request: Request, query: Weights, scope: Scope) -> tuple[Model, Weights]:
    """The model and the query to rank by."""
    model = request.model if isinstance(request.model, Model) else BM25(request.k1, request.b)
    if request.relevant or request.not_relevant:
        return model.judged(query, *judgments(request, scope), scope)
    if request.feedback and query:
        _, first = model.rank(query, scope.learning(request.feedback))
        query = blind(query, first.hits, scope)
    return model, query
