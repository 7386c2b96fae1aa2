"""Requests on one snapshot. Each goes through the same three steps: select, score, collect."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from salton.api.answers import SnapshotAnswer, SteeredAnswer
from salton.api.request import Request
from salton.api.results import Results, local_answer
from salton.errors import QueryError
from salton.jit.threads import cores, workers
from salton.limits import QUERY_CHARACTERS
from salton.query.checks import free_text
from salton.query.filters import Where, both
from salton.query.thesaurus import THESAURUS
from salton.query.tree import Equals, In, Query
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1
from salton.schema.fields import ID
from salton.search.boolean.plan import Plan
from salton.search.boolean.shapes import Shapes
from salton.search.boosts import factors_for
from salton.search.collect.streaming import stream_documents
from salton.search.fields.terms import WithTerms, ranked_by
from salton.search.phrases import Phrased, PhraseScorer
from salton.search.plain_text import plain_reader
from salton.search.planner import Planner, as_tree
from salton.search.ranked.ranking import (
    UNFILTERED,
    Ranking,
    Weights,
    filter_of,
    new_top_k,
    rank_many,
)
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import AnyStem, Matching, Selection
from salton.search.spellings import Spellings, needs_spellings, word_weights
from salton.search.synonyms import expanded_boosts
from salton.search.wall import inside, locate, passing, wall_of
from salton.segment.lexicon import MISSING
from salton.segment.reader import Snapshot

if TYPE_CHECKING:
    from salton.api.finding import Findings
    from salton.api.tools.lines import Lines
    from salton.api.tools.wordlists import Wordlist
    from salton.query.strategy import StrategyLine
    from salton.search.find.selection import Finding

_QUERIES_AT_ONCE = 128
_HITS_AT_ONCE = 2**20
_REMEMBERED_TOP_KS = 64


def _lazy(module: str) -> Callable[[], Any]:
    """For a module that a plain search does not need. An import statement in a function is slow."""
    return cache(partial(import_module, f"salton.{module}"))


_finding, _meaning, _modelling = map(_lazy, ("api.finding", "api.meaning", "api.modelling"))
_fields, _nearest = map(_lazy, ("search.fields.scorer", "search.vector.nearest"))


class Searcher:
    """`log` takes the texts that were searched for, if the index keeps them."""

    def __init__(
        self, snapshot: Snapshot, log: Callable[[Sequence[str]], None] | None = None
    ) -> None:
        self.snapshot, self.log = snapshot, log
        self.has_thesaurus = THESAURUS in snapshot.attachments
        self._has_vectors = bool(snapshot.schema.vector_fields)
        self._analyzer = snapshot.schema.analyzer
        self._stopwords, self._read_plain = self._analyzer.stopwords, plain_reader(snapshot)
        self._top_ks: dict[object, TopK] = {}
        self._shapes = Shapes(snapshot)

    def answer(self, request: Request, selection: Selection | None = None) -> Results:
        """A caller that knows the hits already gives their `selection`."""
        top_k = self.top_k(request)
        selection = selection or self.select(request)
        scorer = selection.scorer or self._score(request, selection, top_k)
        if request.is_steered:
            return Results(SteeredAnswer.of(request, selection, scorer, top_k))
        ranking = selection.best(scorer, top_k)
        if request.offset:
            ranking = ranking.after(request.offset)
        return Results(SnapshotAnswer(selection, scorer, ranking))

    def find(self, request: Request) -> "Findings":
        findings: Findings = _finding().findings_of(self.answer(request))
        return findings

    def answer_many(
        self, request: Request, texts: Sequence[str], threads: int | None
    ) -> list[Results]:
        """`answer` for each of the free texts. They share the filter, and calls of the kernel."""
        snapshot, top_k, only = self.snapshot, self.top_k(request), self.filter(request)
        check_batch(request)
        threads = threads or cores()
        starts = _even_parts(len(texts), threads, _HITS_AT_ONCE // (top_k.k + 1))

        def ranked(selection: Selection, ranking: Ranking) -> Results:
            scorer = self._score(request, selection, top_k)
            return Results(SnapshotAnswer(selection, scorer, ranking))

        def answer_from(start: int) -> list[Results]:
            part = texts[start : start + starts.step]
            if self._has_vectors and _meaning().model_of(request, snapshot.schema):
                return [self.answer(replace(request, query=text)) for text in part]
            queries = [self.stems(request, text) for text in part]
            if Phrased in map(type, queries):
                return [self.answer(replace(request, query=text)) for text in part]
            selections = [AnyStem(snapshot, stems, wall=only, only=only) for stems in queries]
            if not request.is_plain or request.is_steered or request.offset or request.weights:
                return [self.answer(request, selection) for selection in selections]
            return list(map(ranked, selections, rank_many(snapshot, queries, top_k, only)))

        with workers(min(threads, len(starts))) as pool:
            return [results for part in pool.map(answer_from, starts) for results in part]

    def count(self, request: Request) -> int:
        return self.plan(request).count(request.prune)

    def stream(self, request: Request) -> Iterator[dict[str, Any]]:
        return stream_documents(self.snapshot, self.plan(request).find(request.prune).bitmap)

    def get(self, id: Any) -> dict[str, Any] | None:
        hit = int(locate(self.snapshot, [id])[0, 0])
        return None if hit == MISSING else self.snapshot.document(hit)

    @property
    def whole(self) -> "Searcher":
        return self

    def lines(self, lines: "list[StrategyLine]", where: Where) -> "Lines":
        from salton.api.tools.lines import OwnLines, find_lines

        return OwnLines(self, lines, where, find_lines(self.snapshot, lines, where))

    def wordlist(self, where: Where, among: Results | None = None) -> "Wordlist":
        """The words of the documents that pass the filter, or else of all hits of some results."""
        from salton.api.tools.wordlists import Wordlist

        if among is not None:
            return Wordlist(self.snapshot, local_answer(among).found().bitmap)
        return Wordlist(self.snapshot, inside(wall_of(self.snapshot, where)))

    # Select.

    def select(self, request: Request, spellings: Spellings | None = None) -> Selection:
        """To weigh a Boolean query for shards, `spellings` are those of the whole collection."""
        if self._has_vectors and (by_meaning := _meaning().select_by_meaning(self, request)):
            return by_meaning  # type: ignore[no-any-return]
        if request.verb == "search":
            stems = self.stems(request, request.query)
            if request.where is None and type(stems) is not Phrased:
                return AnyStem(self.snapshot, stems, wall=UNFILTERED)
            return self._select_filtered(request, stems)
        if request.verb == "find":
            finding: Finding = _finding().select_found(self, request, spellings)
            return finding.graded_by(self._score(request, finding, self.top_k(request)))
        if request.verb == "nearest":
            wall = wall_of(self.snapshot, request.where, request.prune)
            nearest: Selection = _nearest().Nearest.to(
                request.query, self.snapshot, request.field, wall
            )
            return nearest
        if request.verb == "similar":
            return self._select_similar(request)
        snapshot, query, where = self.snapshot, request.query, request.where
        if request.model is not None:
            soft: Selection | None = _modelling().soft_selection(snapshot, request)
            if soft is not None:
                return soft
        if known := self._shapes.plan(query, where):
            plan, words = known
            stems = self._typed(request, words, spellings)
            return Matching(snapshot, stems, query, plan=plan, prune=request.prune, is_quick=True)
        planner, text, query = Planner(snapshot), query, as_tree(query)
        plan = planner.plan(planner.node(query, text), where)
        stems = ranked_by(planner, spellings or Spellings(snapshot, where))
        return Matching(snapshot, stems, query, plan=plan, prune=request.prune)

    def plan(self, request: Request) -> Plan:
        """For a Boolean query whose hits are not ranked."""
        query, where = request.query, request.where
        if known := self._shapes.plan(query, where):
            return known[0]
        planner = Planner(self.snapshot)
        return planner.plan(planner.node(as_tree(query), query, scored=False), where)

    def stems(self, request: Request, text: str) -> Weights:
        """The stems of free text, and how much each is asked for."""
        if type(text) is not str or len(text) > QUERY_CHARACTERS:  # Saves a call.
            free_text("search", text)
        typed = self._typed(request, text, None)
        if self.has_thesaurus and request.thesaurus:
            spellings = Spellings(self.snapshot, request.where)
            typed = expanded_boosts(spellings, text, request.stopwords, typed)
            return typed.found_in(self.snapshot) if type(typed) is Phrased else typed
        return typed

    def _typed(self, request: Request, text: str, spellings: Spellings | None) -> Weights:
        """A kernel reads plain text. It knows only this snapshot's spellings."""
        stopwords, plain, read_plain = request.stopwords, None, self._read_plain
        if spellings is None and (stopwords is None or text.isascii()):
            plain = read_plain(self._stopwords if stopwords is None else stopwords, text)
        return plain or self._read(request, text, spellings)

    def _read(self, request: Request, text: str, spellings: Spellings | None) -> Weights:
        analyzer = self._analyzer
        words = analyzer.query_words(text, request.stopwords)
        if request.stopwords or needs_spellings(analyzer, words):
            spellings = spellings or Spellings(self.snapshot, request.where)
            return word_weights(analyzer, words, spellings)
        return _counted(analyzer.stems(words))

    def filter(self, request: Request) -> Filter:
        """A model reads the filter several times, so for it nothing is left unchecked."""
        where = request.where
        if where is not None and (known := self._shapes.plan("*", where)):
            return filter_of(known[0], known[0].find(request.prune), True)
        return (passing if request.is_plain else wall_of)(self.snapshot, where, request.prune)

    def _select_filtered(self, request: Request, stems: Weights) -> Selection:
        """Plain BM25 runs a filter's plan in the same call as the ranked loop."""
        where, snapshot, shapes = request.where, self.snapshot, self._shapes
        if type(stems) is not Phrased and request.is_plain:
            known = shapes.plan(where) if type(where) is str else shapes.plan("*", where)
            if known:
                return AnyStem(snapshot, stems, only=known[0])
        only = self.filter(request)
        allowed = stems.narrowed(snapshot, only) if type(stems) is Phrased else only
        return AnyStem(snapshot, stems, wall=only, only=allowed)

    def _select_similar(self, request: Request) -> Selection:
        snapshot, id = self.snapshot, request.query
        wall = wall_of(snapshot, request.where, request.prune)
        stems = _modelling().stems_like(id, snapshot, self.top_k(request), wall)
        only = passing(snapshot, both(other_than(id), request.where), request.prune)
        return AnyStem(snapshot, stems, wall=wall, only=only)

    # Score.

    def _score(self, request: Request, selection: Selection, top_k: TopK) -> Scorer:
        snapshot = self.snapshot
        if request.is_plain:
            if request.weights or type(selection.stems) is WithTerms:
                stems, weights = selection.stems, request.weights
                return _fields().field_scorer(snapshot, stems, weights, request.k1, request.b)  # type: ignore[no-any-return]
            bm25 = None if top_k.factors else top_k.formula
            if type(selection.stems) is Phrased:
                return PhraseScorer(snapshot, selection.stems, bm25)
            return Scorer(snapshot, selection.stems, bm25)
        wall = selection.wall or wall_of(snapshot, request.where, request.prune)
        scorer: Scorer = _modelling().scorer_for(request, selection.stems, snapshot, top_k, wall)
        return scorer

    # Collect.

    def top_k(self, request: Request) -> TopK:
        """What the ranked loop needs of a request. Most requests share one of a few."""
        key: object = request.k
        is_usual = request.k1 is DEFAULT_K1 and request.b is DEFAULT_B and request.budget is None
        if request.offset or not (is_usual and request.prune):
            key = key, request.offset, request.k1, request.b, request.prune, request.budget
        if (top_k := self._top_ks.get(key)) is None:
            if len(self._top_ks) >= _REMEMBERED_TOP_KS:
                self._top_ks = {}
            k = None if request.k is None else request.k + request.offset
            top_k = self._top_ks[key] = new_top_k(
                self.snapshot,
                k,
                k1=request.k1,
                b=request.b,
                prune=request.prune,
                budget=request.budget,
            )
        if request.boost:
            return top_k._replace(factors=factors_for(self.snapshot, request.boost))
        return top_k


def check_batch(request: Request) -> None:
    if request.vector is not None:
        raise QueryError("a vector belongs to one text, so call search for each")


def other_than(id: Any) -> Query:
    return ~In((ID,), Equals(id))


def _counted(stems: list[str]) -> Weights:
    boosts = dict.fromkeys(stems, 1.0)
    return boosts if len(boosts) == len(stems) else Counter(stems)


def _even_parts(count: int, threads: int, most: int) -> range:
    """Where the parts of a batch start, so that each thread gets as many."""
    rounds = math.ceil(count / (threads * max(min(most, _QUERIES_AT_ONCE), 1)))
    return range(0, count, math.ceil(count / (rounds * threads)) if count else 1)
