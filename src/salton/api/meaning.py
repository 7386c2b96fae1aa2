"""From a request to what is ranked by meaning. One index and shards take the same steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from salton.api.modelling import judgments
from salton.api.request import DEFAULTS, Request
from salton.api.searcher import Searcher, other_than
from salton.errors import QueryError
from salton.models.feedback import blind, likeness, rocchio
from salton.models.meaning import POOL, ByMeaning, Candidate, Hybrid, Meanings, centre, moved
from salton.query.filters import Where, both
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.embedding.running import embedder_of
from salton.schema.fields import KnownField, Schema
from salton.schema.vectors import Vectors
from salton.search.ranked.ranking import Weights
from salton.search.ranked.task import NO_BUDGET
from salton.search.selection import Selection
from salton.search.vector.fusion import Fused, FusedScorer, Fusion, Halves
from salton.search.vector.nearest import Nearest, VectorScorer
from salton.search.vector.space import FieldVectors, query_vector, vector_field
from salton.search.vector.windows import vectors_of
from salton.search.wall import wall_of
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Weighting
from salton.segment.numbering import NO_HITS, Hits

_HYBRID = Hybrid()


@dataclass(frozen=True)
class Settled(ByMeaning):
    """What is left of a request once models and feedback have run. It goes to shards as it is."""

    stems: Weights  # To highlight.
    field: str
    query: Fusion | Vectors
    where: Where
    statistics: Statistics | None = None

    def with_statistics(self, statistics: Statistics) -> "Settled":
        """Those of all shards."""
        return Settled(self.stems, self.field, self.query, self.where, statistics)


def model_of(request: Request, schema: Schema) -> ByMeaning | None:
    """None if the request ranks by words alone."""
    if request.verb not in ("search", "similar"):
        return None
    if request.model is None:
        if request.boost and schema.embedding:
            raise QueryError("boost multiplies BM25's scores, so here it needs the model bm25")
        return _HYBRID if schema.embedding else None
    return request.model if isinstance(request.model, ByMeaning) else None


def field_of(request: Request, schema: Schema) -> KnownField:
    if request.vector is None and schema.embedding and request.field in (None, EMBEDDINGS):
        return schema.fields[EMBEDDINGS]
    field = vector_field(schema, request.field)
    if request.vector is None and request.verb == "search":
        raise QueryError(f"the index did not make the vectors of {field.name!r}, so give vector")
    return field


def _query_vector(request: Request, schema: Schema, field: KnownField) -> Vectors:
    if request.vector is not None:
        return query_vector(field, request.vector)
    assert schema.embedding
    return embedder_of(schema.embedding).query(request.query)


def settle(
    request: Request,
    model: ByMeaning,
    read: Callable[[Request], Weights],
    within: Callable[[Where], Meanings],
) -> Settled:
    """`read` gives the stems of a request's text, and `within` the documents that pass a filter."""
    if (request.k1, request.b) != (DEFAULTS.k1, DEFAULTS.b):
        raise QueryError("k1 and b belong to the model bm25, which is not the default here")
    if request.weights:
        raise QueryError("weights belong to the model bm25, which is not the default here")
    if request.budget is not None and isinstance(model, Hybrid):
        raise QueryError("hybrid ranking is exact; a budget goes with the model semantic or bm25")
    meanings = within(where := request.where)
    scope, field, typed = meanings.scope, meanings.field, []
    if request.verb == "similar":
        hits = scope.find([request.query])
        stems, vector = likeness(hits, scope), centre(meanings.vectors(hits), field)
        meanings = within(where := both(other_than(request.query), where))
    else:
        stems = read(request)
        typed = list(read(replace(request, thesaurus=False)))
        vector = _query_vector(request, scope.schema, field)

    def query() -> Fusion | Vectors:
        return model.fuse(stems, typed, vector, meanings) if isinstance(model, Hybrid) else vector

    if request.relevant or request.not_relevant:
        relevant, not_relevant = judgments(request, scope)
        stems, typed = rocchio(stems, relevant, not_relevant, scope), []
        vector = moved(vector, relevant, not_relevant, meanings)
    elif request.feedback and len(first := meanings.best(query(), request.feedback)):
        stems, typed = blind(stems, first, scope) if stems else stems, []
        vector = moved(vector, first, NO_HITS, meanings)
    return Settled(stems, field.name, query(), where)


class OwnMeanings:
    """Those of one snapshot."""

    def __init__(
        self,
        searcher: Searcher,
        request: Request,
        field: KnownField,
        where: Where,
        statistics: Statistics | None = None,
    ) -> None:
        snapshot, top_k = searcher.snapshot, searcher.top_k(request)
        wall, self.field = wall_of(snapshot, where, request.prune), field
        self.scope = Scope(snapshot, top_k._replace(budget=NO_BUDGET), wall, statistics)
        # One scan serves both the pool and the answer.
        self._depth = POOL if request.is_steered else max(top_k.k, POOL)
        self._halves: Halves | None = None

    def _halves_for(self, vector: Vectors) -> Halves:
        if self._halves is None or self._halves.vector is not vector:
            self._halves = Halves(self.scope, self.field.name, vector)
        return self._halves

    def pool(self, weighting: Weighting, vector: Vectors) -> list[Candidate]:
        halves, wall = self._halves_for(vector), self.scope.wall
        near, documents, nearness = (own[:POOL] for own in halves.by_nearness(self._depth, wall))
        worded = halves.by_words(weighting, POOL, wall)
        hits = np.append(near, worded.hits)
        words = np.append(halves.words(weighting, documents), worded.scores)
        nearness = np.append(nearness, halves.nearness(worded.documents))
        columns = self.scope.ids(hits), hits.tolist(), words.tolist(), nearness.tolist()
        return list(set(map(Candidate, *columns)))

    def vectors(self, hits: Hits) -> list[Vectors]:
        return vectors_of(self.scope.snapshot, self.field.name, hits)

    def best(self, query: Fusion | Vectors, k: int) -> Hits:
        selection = self.select({}, query)
        assert selection.scorer
        return selection.best(selection.scorer, self.scope.first(k).top_k).hits

    def select(self, stems: Weights, query: Fusion | Vectors) -> Selection:
        snapshot, wall = self.scope.snapshot, self.scope.wall
        scorer: Any
        if not isinstance(query, Fusion) and not len(query):
            query = Fusion(Weighting({}), self.field.name, query, 0.0, 0.0, 0.0, (), 0.0)
        if isinstance(query, Fusion):
            scorer = FusedScorer(snapshot, stems, None, query, self._halves_for(query.vector))
            return Fused(snapshot, stems, None, None, wall, scorer)
        vectors = FieldVectors.of(snapshot, self.field.name)
        scorer = VectorScorer(snapshot, stems, None, vectors, query)
        return Nearest(snapshot, stems, None, None, wall, scorer)


def select_by_meaning(searcher: Searcher, request: Request) -> Selection | None:
    schema = searcher.snapshot.schema
    if (model := model_of(request, schema)) is None:
        return None
    if isinstance(model, Settled):
        field = schema.fields[model.field]
        meanings = OwnMeanings(searcher, request, field, model.where, model.statistics)
        return meanings.select(model.stems, model.query)
    field, made = field_of(request, schema), []

    def within(where: Where) -> Meanings:
        made.append(OwnMeanings(searcher, request, field, where))
        return made[-1]

    found = settle(request, model, lambda asked: searcher.stems(asked, asked.query), within)
    return made[-1].select(found.stems, found.query)
