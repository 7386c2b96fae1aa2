"""Terms of several words in free text, whose stems count only where the words stand together.

Documents are grouped by the phrases that they have. The ranked loop scores each group with its own
stems, and the best of all groups are merged.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from salton.query.tree import Near, Or, Query, Words
from salton.schema.analysis.words import split_words
from salton.search.planner import Planner
from salton.search.ranked.ranking import (
    NO_CHECKS,
    UNFILTERED,
    Ranking,
    Weights,
    best_places,
    rank,
    total_progress,
)
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.spellings import Spellings
from salton.search.wall import checked, with_any_stem
from salton.segment.reader import Bitmap, Snapshot, bitmap_of, count_of, has_bit, set_bits

# Nesting is limited, so a longer term is found only as it is written.
_MOST_INFLECTED_WORDS = 16


class Phrase(NamedTuple):
    term: str
    query: Query
    weights: Weights
    documents: Bitmap = np.empty(0, np.int64)  # Until `found_in` has sought them.


class Phrased(dict[str, float]):
    """All stems of a query. Only those of `anywhere` count without one of the `phrases`."""

    def __init__(self, anywhere: Weights, phrases: Sequence[Phrase]) -> None:
        super().__init__(reduce(_highest, (phrase.weights for phrase in phrases), anywhere))
        self.anywhere, self.phrases = anywhere, phrases

    def found_in(self, snapshot: Snapshot) -> "Phrased":
        """With the documents of each phrase."""
        own = [each._replace(documents=_holding(snapshot, each.query)) for each in self.phrases]
        return Phrased(self.anywhere, own)

    def within(self, document: int) -> Weights:
        """Those that count in one global document."""
        own = (each.weights for each in self.phrases if has_bit(each.documents, document))
        return reduce(_highest, own, self.anywhere)

    def narrowed(self, snapshot: Snapshot, only: Filter) -> Filter:
        """`only`, without the documents that have nothing but scattered words of the phrases."""
        scattered = with_any_stem(snapshot, UNFILTERED, self).bitmap
        scattered &= ~with_any_stem(snapshot, UNFILTERED, self.anywhere).bitmap
        for phrase in self.phrases:
            scattered &= ~phrase.documents
        return _filter(_allowed(snapshot, only) & ~scattered, only.needs_stem)


def _highest(weights: Weights, more: Weights) -> Weights:
    return {**weights, **{stem: max(boost, weights.get(stem, 0)) for stem, boost in more.items()}}


def _filter(allowed: Bitmap, needs_stem: bool) -> Filter:
    return Filter(allowed, count_of(allowed), NO_CHECKS, needs_stem)


def _allowed(snapshot: Snapshot, only: Filter) -> Bitmap:
    return with_any_stem(snapshot, checked(snapshot, only)._replace(needs_stem=False), ()).bitmap


def _holding(snapshot: Snapshot, query: Query) -> Bitmap:
    planner = Planner(snapshot)
    return planner.plan(planner.node(query, scored=False)).find().bitmap


def phrases_of(spellings: Spellings, terms: Sequence[tuple[str, Weights]]) -> list[Phrase]:
    """Each term's words in a row, in any of their forms."""
    rows = {
        term: words
        for term, weights in terms
        if len(words := split_words(term, written=True)) <= _MOST_INFLECTED_WORDS
        and any(spellings.frequencies(list(weights))[1])
    }
    forms, phrases = spellings.forms(set[str]().union(*rows.values())), []
    for term, weights in terms:
        query: Query = Words(term)
        if term in rows:
            inflected: list[Query] = [Or(tuple(map(Words, sorted(forms[w])))) for w in rows[term]]
            query = Or((query, reduce(lambda left, right: Near(left, right, 0, True), inflected)))
        phrases.append(Phrase(term, query, weights))
    return phrases


class PhraseScorer(Scorer):
    """BM25 of the stems that count in each document."""

    query: Phrased

    def _groups(self, allowed: Bitmap) -> list[tuple[Weights, Bitmap]]:
        weights, labels = [self.query.anywhere], np.zeros(64 * len(allowed), np.int32)
        rest = allowed.copy()
        for phrase in self.query.phrases:
            documents = set_bits(phrase.documents & allowed)
            old, places = np.unique(labels[documents], return_inverse=True)
            labels[documents] = len(weights) + places
            weights += [_highest(weights[label], phrase.weights) for label in old]
            rest &= ~phrase.documents
        documents = set_bits(allowed & ~rest)
        own = labels[documents]
        groups = [
            (weights[at], bitmap_of(documents[own == at], len(rest))) for at in np.unique(own)
        ]
        return [(weights[0], rest), *groups]

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        return self.by_groups(rank, top_k, only)

    def by_groups(self, rank_group: Callable[..., Ranking], top_k: TopK, only: Filter) -> Ranking:
        snapshot = self.snapshot
        parts = [
            rank_group(snapshot, weights, top_k, _filter(members, only.needs_stem))
            for weights, members in self._groups(_allowed(snapshot, only))
        ]
        scores = np.concatenate([part.scores for part in parts])
        hits = np.concatenate([part.hits for part in parts])
        order = best_places(snapshot, scores, hits, top_k.k)
        progress = total_progress(snapshot, (part.progress for part in parts))
        return Ranking(scores[order], hits[order], progress)
