"""All shards as ranking by meaning sees them. The query is embedded and settled in the client."""

from functools import partial

from msgspec.structs import replace

from salton.api.meaning import OwnMeanings, Settled
from salton.api.request import Request
from salton.api.searcher import Searcher
from salton.distributed import actions
from salton.distributed.answers import ShardedAnswer
from salton.distributed.merging import by_score
from salton.distributed.scope import ShardedScope
from salton.distributed.statistics import SharedStatistics
from salton.distributed.view import View
from salton.models.meaning import Candidate
from salton.query.filters import Where
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.fields import KnownField
from salton.schema.vectors import Vectors
from salton.search.snippets import Highlighter
from salton.search.vector.fusion import Fusion
from salton.search.vector.windows import nearest_passage, vectors_of, windows_of
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Weighting
from salton.segment.numbering import Hits


def _pool(
    request: Request,
    field: KnownField,
    statistics: Statistics,
    weighting: Weighting,
    vector: Vectors,
    searcher: Searcher,
) -> list[Candidate]:
    return OwnMeanings(searcher, request, field, request.where, statistics).pool(weighting, vector)


class AnswerByMeaning(ShardedAnswer):
    def highlighter(self) -> Highlighter:
        highlighter, model = super().highlighter(), self.sent.model
        assert isinstance(model, Settled)
        if model.field == EMBEDDINGS:
            vector = model.query.vector if isinstance(model.query, Fusion) else model.query
            fetch = partial(windows_of, self.view.snapshot)
            highlighter.unmarked = partial(nearest_passage, self.schema(), vector, fetch)
        return highlighter


class SharedMeanings:
    def __init__(
        self,
        view: View,
        sent: Request,
        statistics: SharedStatistics,
        field: KnownField,
        where: Where,
    ) -> None:
        self._view, self.field = view, field
        self._request = Request("search", "", 0, where, sent.prune)
        self._statistics = statistics.for_shards([])
        self.scope: Scope = ShardedScope(view, sent, statistics, where)

    def pool(self, weighting: Weighting, vector: Vectors) -> list[Candidate]:
        asked = self._request, self.field, self._statistics, weighting, vector
        parts = zip(self._view.ask(_pool, *asked), self._view.bases, strict=True)
        return [each._replace(hit=each.hit + base) for part, base in parts for each in part]

    def vectors(self, hits: Hits) -> list[Vectors]:
        return vectors_of(self._view.snapshot, self.field.name, hits)

    def best(self, query: Fusion | Vectors, k: int) -> Hits:
        model = Settled({}, self.field.name, query, self._request.where, self._statistics)
        parts = self._view.ask(actions.answer, replace(self._request, k=k, model=model))
        return by_score(self._view, parts, 0, k)[0].hits
