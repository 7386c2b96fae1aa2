"""Weighted fields, wildcards and boosted clauses across shards, with the collection's counts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, cast

from msgspec.structs import replace

from salton.api.request import Request
from salton.api.searcher import Searcher
from salton.distributed.selecting import SettledScoring
from salton.distributed.view import View
from salton.query.weights import NamedWeights
from salton.search.fields.lists import Listed, Lists, Totals, lists_of, rarity
from salton.search.fields.scorer import scorer_over, terms_of
from salton.search.fields.terms import Term, WithTerms
from salton.search.phrases import Phrased
from salton.search.ranked.ranking import Weights
from salton.search.ranked.task import TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.segment.reader import Snapshot


class _SharedLists:
    """A shard's lists, with the collection's document frequencies."""

    def __init__(self, own: Lists, frequencies: Mapping[Term, int]) -> None:
        self._own, self._frequencies, self.known = own, frequencies, dict[Term, Listed]()

    @property
    def size(self) -> int:
        return self._own.size

    def add(self, snapshot: Snapshot, term: Term, found: dict[Any, Any]) -> Listed:
        own = self._own.known.get(term) or self._own.add(snapshot, term, found)
        df = self._frequencies[term]
        self.known[term] = Listed(own.stems, df, rarity(term, self._own.totals.documents, df))
        return self.known[term]

    def frequencies(self, snapshot: Snapshot, terms: Collection[Term]) -> list[int]:
        return [self._frequencies[term] for term in terms]


@dataclass(frozen=True)
class _SettledTerms(SettledScoring):
    stems: Weights  # A hit of free text has one of them.
    terms: Mapping[Term, float]
    frequencies: Mapping[Term, int]
    choice: tuple[NamedWeights, float, float, Totals]

    def scorer(self, selection: Selection, top_k: TopK) -> Scorer:
        snapshot, stems = selection.snapshot, selection.stems
        if type(stems) is not Phrased:
            stems = WithTerms(self.stems, self.terms, {})
        lists = _SharedLists(lists_of(snapshot, *self.choice), self.frequencies)
        return scorer_over(snapshot, stems, cast(Lists, lists))


def _counts(request: Request, terms: list[Term], searcher: Searcher) -> tuple[int, ...]:
    lists = lists_of(searcher.snapshot, request.weights, request.k1, request.b)
    return *lists.totals, *lists.frequencies(searcher.snapshot, terms)


def with_terms(sent: Request, stems: Weights, view: View) -> Request:
    """A request that every shard scores as the whole collection would."""
    boosts = terms_of(stems)
    parts = view.ask(_counts, sent, list(boosts))
    documents, words, *counts = map(sum, zip(*parts, strict=True))
    frequencies = dict(zip(boosts, counts, strict=True))
    choice = sent.weights, sent.k1, sent.b, Totals(documents, words)
    return replace(sent, model=_SettledTerms(dict(stems), dict(boosts), frequencies, choice))
