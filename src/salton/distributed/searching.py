"""Queries on a cluster. This process reads and weighs a query, and the workers run it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain

from msgspec.structs import replace

from salton.api.finding import Findings, relaxed_reading
from salton.api.meaning import field_of, model_of, settle
from salton.api.options import PLAIN_BM25
from salton.api.request import DEFAULTS, Request
from salton.api.results import Results
from salton.api.searcher import Searcher, check_batch, other_than
from salton.distributed import actions
from salton.distributed.actions import NotSharedError
from salton.distributed.answers import ShardedAnswer
from salton.distributed.fields import with_terms
from salton.distributed.finding import GlobalStatistics
from salton.distributed.joining import joined
from salton.distributed.lines import SharedLines
from salton.distributed.meaning import AnswerByMeaning, SharedMeanings
from salton.distributed.merging import by_keys, by_score
from salton.distributed.scope import ShardedScope
from salton.distributed.statistics import SharedStatistics
from salton.distributed.view import View
from salton.models import SoftModel
from salton.models.feedback import likeness
from salton.models.meaning import ByMeaning
from salton.query.filters import Where, both
from salton.query.strategy import StrategyLine
from salton.search.fields.terms import WithTerms
from salton.search.phrases import Phrased
from salton.search.ranked.ranking import Ranking, Weights
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.spellings import Spellings
from salton.search.synonyms import expanded_boosts
from salton.search.vector.space import query_vector, vector_field

_QUERIES_AT_ONCE = 2**14
_HITS_AT_ONCE = 2**21
_SETTLED_HERE = {
    name: getattr(DEFAULTS, name)
    for name in ("offset", "feedback", "relevant", "not_relevant", "stopwords", "vector")
}


class ClusterSearcher:
    """Models and feedback run here. A shard gets only what to select, and the settled weights.

    What the shards cannot answer one by one is answered here, by the searcher of the whole.
    """

    log: Callable[[Sequence[str]], None] | None = None

    def __init__(self, view: View) -> None:
        self._view, self.whole, self.snapshot = view, view.whole, view.snapshot
        self._schema = view.snapshot.schema
        # An index without documents reads a query, and spends no time on its hits.
        self._blank = Searcher(joined(self._schema, [], view.snapshot))
        self.get, self.stream = view.whole.get, view.whole.stream

    def answer(self, request: Request) -> Results:
        with suppress(NotSharedError):
            return self._shared(request, self._for_shards(request))
        return self.whole.answer(request)

    def find(self, request: Request) -> Findings:
        with suppress(NotSharedError):
            statistics = GlobalStatistics(self._view, sent := self._for_shards(request))
            reading = relaxed_reading(request, self._schema, statistics, self._words(request.where))
            [results] = self._ranked(request, replace(sent, query=reading), [reading.stems])
            return Findings(results._answer, self.snapshot, reading, statistics)
        return self.whole.find(request)

    def answer_many(
        self, request: Request, texts: Sequence[str], threads: int | None
    ) -> list[Results]:
        check_batch(request)
        searcher = self if threads is None else ClusterSearcher(self._view.using(threads))
        with suppress(NotSharedError):
            return searcher._batch(request, self._for_shards(request), texts)
        return self.whole.answer_many(request, texts, threads)

    def count(self, request: Request) -> int:
        return sum(self._view.ask(actions.count, request))

    def lines(self, lines: list[StrategyLine], where: Where) -> SharedLines:
        return SharedLines(self._view, lines, where)

    def _for_shards(self, request: Request) -> Request:
        is_soft = request.verb == "match" and isinstance(request.model, SoftModel)
        if is_soft or request.budget is not None:
            raise NotSharedError
        k, query, verb = request.k, request.query, request.verb
        if verb == "nearest":
            query = query_vector(vector_field(self._schema, request.field), query)
        elif verb not in ("match", "find"):
            verb, query = "search", ""
        k = None if k is None else k + request.offset
        return replace(request, verb=verb, query=query, k=k, model=PLAIN_BM25, **_SETTLED_HERE)

    def _words(self, where: Where) -> Spellings:
        return Spellings(self.snapshot, where)

    def _stems(self, request: Request, text: str) -> Weights:
        """A thesaurus's phrases are left for each shard to find."""
        if not (self.whole.has_thesaurus and request.thesaurus):
            return self.whole.stems(request, text)
        typed = self.whole.stems(replace(request, thesaurus=False), text)
        return expanded_boosts(self._words(request.where), text, request.stopwords, typed)

    def _shared(self, request: Request, sent: Request) -> Results:
        if model := model_of(request, self._schema):
            return self._by_meaning(request, model, sent)
        if request.verb == "nearest":
            return self._as_sent(request, sent, {}, {})
        if request.verb == "similar":
            scope = ShardedScope(self._view, sent, SharedStatistics(self._view, ()), request.where)
            stems = likeness(scope.find([request.query]), scope)
            sent = replace(sent, where=both(other_than(request.query), request.where))
        elif request.verb == "search":
            stems = self._stems(request, request.query)
        else:
            stems = self._blank.select(request, self._words(request.where)).stems
        return self._ranked(request, sent, [stems])[0]

    def _batch(self, request: Request, sent: Request, texts: Sequence[str]) -> list[Results]:
        """Many texts share each round trip, unless hits are narrowed, sorted or collapsed."""
        if model_of(request, self._schema):
            return [self.answer(replace(request, query=text)) for text in texts]
        queries, size = [self._stems(request, text) for text in texts], 1
        if not (sent.k is None or sent.is_steered or sent.weights or Phrased in map(type, queries)):
            size = min(max(_HITS_AT_ONCE // (self._view.shards * sent.k + 1), 1), _QUERIES_AT_ONCE)
        found = []
        for start in range(0, len(texts), size):
            asked = [replace(request, query=text) for text in texts[start : start + size]]
            found += self._ranked(request, sent, queries[start : start + size], asked)
        return found

    def _ranked(
        self,
        request: Request,
        sent: Request,
        queries: Sequence[Weights],
        asked: Sequence[Request] = (),
    ) -> list[Results]:
        """In a batch, `asked` has the request for each query."""
        view, first, asked = self._view, queries[0], asked or [request]
        if type(first) is Phrased:  # It comes alone. Each shard looks for its phrases.
            sent = replace(sent, query=first)
        if request.weights or (request.is_plain and type(first) in (WithTerms, Phrased)):
            return [self._as_sent(asked[0], with_terms(sent, first, view), first, first)]
        statistics = SharedStatistics(view, chain.from_iterable(queries))
        scope = ShardedScope(view, sent, statistics, request.where)
        stems, weighed = zip(*(scope.settle(request, query) for query in queries), strict=True)
        weightings = actions.Weightings(weighed)
        parts = view.ask(actions.best, sent, weightings, statistics.for_shards(weightings))
        rankings = self._merged(parts, sent, request.offset)
        counted = (weighting.weights for weighting in weightings)
        return list(map(partial(self._results, sent), asked, stems, counted, rankings))

    def _by_meaning(self, request: Request, model: ByMeaning, sent: Request) -> Results:
        view, field = self._view, field_of(request, self._schema)
        statistics = SharedStatistics(view, ())
        found = settle(
            request,
            model,
            lambda asked: self._stems(asked, asked.query),
            partial(SharedMeanings, view, sent, statistics, field),
        )
        sent = replace(sent, model=found.with_statistics(statistics.for_shards([])))
        return self._as_sent(request, sent, found.stems, {}, AnswerByMeaning)

    def _as_sent(
        self,
        asked: Request,
        sent: Request,
        stems: Weights,
        counted: Weights,
        kind: type[ShardedAnswer] = ShardedAnswer,
    ) -> Results:
        """For a request that leaves nothing to weigh."""
        [ranking] = self._merged(self._view.ask(actions.answer, sent), sent, asked.offset)
        return self._results(sent, asked, stems, counted, ranking, kind)

    def _merged(self, parts: list[actions.Best], sent: Request, offset: int) -> Iterable[Ranking]:
        if not sent.is_steered:
            return by_score(self._view, parts, offset, sent.k)
        return [by_keys(self._view, parts, offset, sent.k, actions.order_of(sent, self._schema))]

    def _results(
        self,
        sent: Request,
        asked: Request,
        stems: Weights,
        counted: Weights,
        ranking: Ranking,
        kind: type[ShardedAnswer] = ShardedAnswer,
    ) -> Results:
        snapshot, query = self.snapshot, sent.query
        typed = query if type(query) is Phrased else stems
        selection = Selection(snapshot, typed, query if sent.verb == "match" else None)
        scorer = Scorer(snapshot, stems, None)
        return Results(kind(selection, scorer, ranking, self._view, asked, sent, counted))
