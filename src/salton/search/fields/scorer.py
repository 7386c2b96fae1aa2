"""BM25F: a term's frequency and a document's length are sums over fields, each times its weight."""

from collections.abc import Mapping
from typing import Any

from salton import limits
from salton.errors import QueryError
from salton.jit.addresses import packed
from salton.query.weights import NamedWeights
from salton.search.boolean.plan import new_tuple
from salton.search.fields.lists import Lists, lists_of
from salton.search.fields.terms import Term, WithTerms
from salton.search.phrases import Phrased, PhraseScorer
from salton.search.ranked.formula import Formula
from salton.search.ranked.ranking import Ranking, Weights, rank
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.segment.reader import Snapshot

_DOCUMENTS, _FORMULA = map(TopK._fields.index, ("documents", "formula"))


def terms_of(stems: Weights) -> Mapping[Any, float]:
    return stems.terms if type(stems) is WithTerms else stems


def _check_size(snapshot: Snapshot, size: int) -> None:
    if size > max(limits.LIST_BYTES, limits.LIST_BYTES_PER_DOCUMENT * snapshot.documents):
        raise QueryError(
            "the query has too many wide wildcards or boosted words to rank its hits; "
            "give some of them as where, which is not ranked"
        )


def rank_terms(
    snapshot: Snapshot,
    lists: Lists,
    terms: Mapping[Any, float],
    top_k: TopK,
    only: Filter,
    expanded: Mapping[Any, Any] | None = None,
) -> Ranking:
    """The best hits for terms and their boosts."""
    known, addresses, weights = lists.known, list[int](), {}
    found, before = dict(expanded) if expanded else {}, lists.size
    for term, boost in terms.items() if top_k.k else ():
        if (listed := known.get(term)) is None:
            _check_size(snapshot, lists.size - before)
            listed = lists.add(snapshot, term, found)
        stems, _, idf = listed
        weights[str(len(addresses))] = boost * idf
        addresses.append(stems)
    table, changed = packed(addresses), list(top_k)
    base, slope = top_k.formula[:2]
    changed[_FORMULA] = new_tuple(Formula, (base, slope, 0, table.buffer_info()[0]))
    changed[_DOCUMENTS] = 0
    return rank(snapshot, weights, new_tuple(TopK, changed), only)


class FieldScorer(Scorer):
    lists: Lists

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        snapshot, query = self.snapshot, self.query
        if type(query) is WithTerms:
            return rank_terms(snapshot, self.lists, query.terms, top_k, only, query.expanded)
        return rank_terms(snapshot, self.lists, query, top_k, only)

    def terms_within(self, document: int) -> Mapping[Term, float]:
        """Those that can count in one global document."""
        return terms_of(self.query.within(document) if type(self.query) is Phrased else self.query)

    @property
    def gives_scores(self) -> bool:
        return bool(terms_of(self.query))


class _FieldPhraseScorer(FieldScorer):
    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        def rank_group(snapshot: Snapshot, stems: Weights, top_k: TopK, only: Filter) -> Ranking:
            return rank_terms(snapshot, self.lists, stems, top_k, only)

        assert type(self.query) is Phrased
        return PhraseScorer(self.snapshot, self.query, None).by_groups(rank_group, top_k, only)


def field_scorer(
    snapshot: Snapshot, stems: Weights, weights: NamedWeights, k1: float, b: float
) -> FieldScorer:
    return scorer_over(snapshot, stems, lists_of(snapshot, weights, k1, b))


def scorer_over(snapshot: Snapshot, stems: Weights, lists: Lists) -> FieldScorer:
    kind = _FieldPhraseScorer if type(stems) is Phrased else FieldScorer
    return kind(snapshot, stems, None, lists)
