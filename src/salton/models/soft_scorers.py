"""Selecting and scoring the hits of a Boolean query under a soft model."""

from heapq import nlargest
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from salton.models.soft import Clause, Evaluation, SoftModel, Stem, Summed, read_clause
from salton.query.filters import Where
from salton.query.tree import And, Or, Query
from salton.search.boolean.plan import AllOf, AnyOf, Found, Node, Plan
from salton.search.collect.sorting import Ordering
from salton.search.planner import Planner, as_tree
from salton.search.ranked.ranking import NO_RANKING, Ranking
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import AnyStem, Selection
from salton.search.spellings import Spellings
from salton.search.wall import passing
from salton.search.weighting.candidates import LEAST, Candidates, Degrees
from salton.search.weighting.patterns import Patterns, Term
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import OwnStatistics
from salton.segment.reader import Bitmap, Snapshot, bitmap_of, count_of

# Bounds pay if they can rule out a term that so many documents have, and more for each hit wanted.
_FREQUENT, _FREQUENT_PER_HIT = 3000, 20
_MOST_BOUNDED_TERMS = 6
# No degree exceeds its bound by this much.
_ROUNDING = 1e-9


class SoftScorer(Scorer):
    """A Boolean query under a soft model: a score is the degree to which the query is true."""

    model: SoftModel
    clause: Clause

    @property
    def gives_scores(self) -> bool:
        return True


class _SummedScorer(SoftScorer):
    """The degree rises with a sum over stems, so the ranked loop can prune."""

    summed: Summed

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        sums, hits, counters = Scope(self.snapshot, top_k, only).top(self.summed.weighting)
        return Ranking(self.summed.finish(sums), hits, counters)


class _Asked(NamedTuple):
    """A term that the query asks for."""

    node: Node
    documents: int


class _EvaluatedScorer(SoftScorer):
    """Works out the degrees of documents that are `possible` hits."""

    possible: Found
    strict: Plan | None  # The documents that are hits at degree 0. None stands for all.
    planner: Planner
    terms: dict[Term, _Asked]
    everything: tuple[Candidates, Degrees] | None = None

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        if not top_k.k:
            return NO_RANKING
        members, many = np.asarray(only.allowed), _FREQUENT + _FREQUENT_PER_HIT * top_k.k
        if self.everything is None:
            frequent = [term for term, asked in self.terms.items() if asked.documents > many]
            if top_k.prune and self.model.is_monotone and frequent and only.size > many:
                return self._pruned(top_k, members, frequent)
            if only.size < self.possible.total:
                return self._best(top_k, members)
        candidates, degrees = self._of_everything()
        if only.size < self.possible.total:
            degrees = degrees * candidates.within(members)
        return candidates.best(degrees, top_k)

    def _pruned(self, top_k: TopK, members: Bitmap, frequent: list[Term]) -> Ranking:
        """Most documents have one frequent term and no other. They wait for a threshold."""
        terms, planner = self.terms, self.planner
        bounded = nlargest(_MOST_BOUNDED_TERMS, terms, key=lambda term: terms[term].documents)
        others = [asked.node for term, asked in terms.items() if term not in bounded]
        bounds = self._evaluated(patterns := Patterns(bounded)) + _ROUNDING

        def best_of(chosen: NDArray[np.bool_]) -> Ranking:
            if chosen[0]:
                return self._best(top_k, members)
            sets = [AllOf([terms[term].node for term in each]) for each in patterns.fewest(chosen)]
            return self._best(top_k, members & planner.plan(AnyOf(sets + others)).find().bitmap)

        cutoff = max(bounds[1 << place] for place, term in enumerate(bounded) if term in frequent)
        ranking = best_of(bounds > cutoff + _ROUNDING)
        threshold = ranking.scores[-1] if len(ranking.hits) == top_k.k else 0.0
        return ranking if threshold > cutoff + _ROUNDING else best_of(bounds >= threshold)

    def _evaluated(self, rows: Candidates | Patterns) -> Degrees:
        return Evaluation(self.model, rows, OwnStatistics(self.snapshot)).degrees(self.clause)

    def _degrees(self, members: Bitmap) -> tuple[Candidates, Degrees]:
        """Only hits have a degree above 0."""
        candidates = Candidates(self.snapshot, members, count_of(members))
        degrees = self._evaluated(candidates)
        if candidates.size and degrees.min() <= 0:
            are_hits = 1 if self.strict is None else candidates.within(self.strict.find().bitmap)
            np.maximum(degrees, LEAST * are_hits, out=degrees)
        return candidates, degrees

    def _best(self, top_k: TopK, members: Bitmap) -> Ranking:
        candidates, degrees = self._degrees(members)
        return candidates.best(degrees, top_k)

    def _of_everything(self) -> tuple[Candidates, Degrees]:
        if self.everything is None:
            self.everything = self._degrees(self.possible.bitmap)
        return self.everything

    def hits(self) -> Found:
        if self.strict is None:
            return self.possible
        candidates, degrees = self._of_everything()
        kept = candidates.documents[degrees > 0].astype(np.int64)
        bitmap = bitmap_of(kept, len(self.possible.bitmap))
        return self.possible._replace(bitmap=bitmap, total=len(kept))


class _Graded(Selection):
    """The best hits can be found without telling all of them."""

    def _find(self, scorer: Scorer) -> Found:
        return cast(_EvaluatedScorer, self.scorer).hits()

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking | Ordering:
        among = self.known or cast(_EvaluatedScorer, self.scorer).possible
        return Selection(self.snapshot, self.stems, known=among).best(scorer, top_k)


def select_softly(
    snapshot: Snapshot, model: SoftModel, query: str | Query, where: Where, prune: bool
) -> Selection:
    """A hit satisfies the query strictly, or has a term that it asks for and a degree above 0."""
    planner, tree, statistics = Planner(snapshot), as_tree(query), OwnStatistics(snapshot)
    strict = planner.node(tree, query, scored=False)
    clause = read_clause(Spellings(snapshot, where), tree)
    operator, stems = clause.operator or Or, dict.fromkeys(clause.plain_stems(), 1.0)
    if stems and (summed := model.summed(operator, list(stems), statistics)):
        scorer: Scorer = _SummedScorer(snapshot, stems, None, model, clause, summed)
        return AnyStem(snapshot, stems, tree, scorer=scorer, only=passing(snapshot, where, prune))
    terms: dict[Term, _Asked] = {}
    for term in clause.terms():
        if isinstance(term, Stem):
            terms[term.stem] = _Asked(
                planner.any_stem([term.stem]), *statistics.holders([term.stem])
            )
        else:
            bitmap = term.found.bitmap
            terms[id(bitmap)] = _Asked(planner.leaves.bitmap(bitmap), term.found.total)
    nodes = [asked.node for asked in terms.values()]
    needs_all = stems and operator is And and model.needs_all
    found = planner.plan(AllOf(nodes) if needs_all else AnyOf([*nodes, strict]), where).find(prune)
    all_are_hits = model.is_monotone and not (model.needs_all or clause.has_condition())
    sure = None if all_are_hits else planner.plan(strict)
    scorer = _EvaluatedScorer(snapshot, stems, None, model, clause, found, sure, planner, terms)
    return _Graded(snapshot, stems, tree, scorer=scorer)
