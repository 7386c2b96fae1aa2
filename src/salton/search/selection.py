"""The first step of a search: which documents are hits.

Finding every hit can cost more than finding the best, so it waits until a total, a facet or a sort
needs it.
"""

from msgspec import Struct

from salton.query.parser import parse
from salton.query.tree import Or, Query
from salton.schema.fields import ID
from salton.search.boolean.plan import Found, Plan
from salton.search.collect.needed import Flags, covering, holding, reaching
from salton.search.collect.sorting import Ordering, first_hits, read_order
from salton.search.fields.terms import ranked_by
from salton.search.planner import Planner
from salton.search.ranked.ranking import (
    NO_CHECKS,
    UNFILTERED,
    Ranking,
    Weights,
    filter_of,
)
from salton.search.ranked.task import Filter, TopK
from salton.search.ranked.within import rank_within
from salton.search.scorer import Scorer
from salton.search.spellings import Spellings
from salton.search.wall import checked, inside, with_any_stem
from salton.segment.reader import Snapshot

# Without scores, sorting by id beats ranking if at most one hit in so many is wanted.
_FEW_OF_ALL = 16
# Room for this many hits more than there are costs less than asking for fewer.
_SPARE_HITS = 32


class Selection(Struct):
    """Hits that are `known`. The subclasses find theirs when they are first needed."""

    snapshot: Snapshot
    stems: Weights  # What is asked for, with the boost of each.
    query: str | Query | None = None  # None for free text.
    known: Found | None = None
    wall: Filter | None = None  # What passes `where`, if that has been worked out.
    scorer: Scorer | None = None  # Set by a soft model, whose scores decide the hits.

    def tree(self) -> Query | None:
        return parse(self.query) if isinstance(self.query, str) else self.query

    def found(self, scorer: Scorer) -> Found:
        """Every hit."""
        if self.known is None:
            self.known = self._find(scorer)
        return self.known

    def total(self, scorer: Scorer) -> int:
        return self.found(scorer).total

    def _find(self, scorer: Scorer) -> Found:
        raise NotImplementedError

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking | Ordering:
        """The hits with the highest scores."""
        found = self.found(scorer)
        if not scorer.scores_under(top_k) and 0 < top_k.k * _FEW_OF_ALL < found.total:
            hits = first_hits(
                self.snapshot, found.bitmap, read_order(self.snapshot.schema, ID), top_k.k
            )
            return Ordering(self.snapshot, hits, found, None)
        return _ranked(scorer, top_k, found, Filter(found.bitmap, found.total, NO_CHECKS, False))

    def needed(self, scorer: Scorer, lowest: float) -> Flags:
        """The clusters that must be opened to find the hits that score `lowest` or more."""
        return holding(self.snapshot, self.found(scorer).bitmap)


def _ranked(scorer: Scorer, top_k: TopK, found: Found, only: Filter) -> Ranking:
    """The work reported is that of the Boolean query, which decided the clusters to open."""
    if found.total + _SPARE_HITS < top_k.k or not found.total:
        top_k = TopK(found.total, *top_k[1:])
    ranking = scorer.rank(top_k, only)
    return Ranking(ranking.scores, ranking.hits, (found.clusters_opened, found.documents_scanned))


class AnyStem(Selection, gc=False):
    """Free text: a hit passes the filter, and has one of the stems that its scorer counts."""

    only: Filter | Plan = UNFILTERED

    def _filter(self) -> Filter:
        if isinstance(plan := self.only, Plan):
            plan = self.only = filter_of(plan, plan.find(checked=False), needs_stem=True)
        return plan

    def _find(self, scorer: Scorer) -> Found:
        only = checked(self.snapshot, self._filter())
        return with_any_stem(self.snapshot, only, scorer.counted())

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking:
        if (only := self.only) is UNFILTERED:
            return scorer.rank(top_k, UNFILTERED)
        if type(only) is Plan and type(scorer) is Scorer and top_k.k:
            return rank_within(only, scorer.query, top_k, True)[0]
        return scorer.rank(top_k, self._filter())

    def needed(self, scorer: Scorer, lowest: float) -> Flags:
        if scorer.bm25 is None or lowest <= 0:
            return super().needed(scorer, lowest)
        allowed = inside(checked(self.snapshot, self._filter()))
        members = self.found(scorer).bitmap if allowed is None else allowed
        return holding(self.snapshot, members) & reaching(
            self.snapshot, scorer.query, scorer.bm25, lowest
        )


class Matching(Selection, kw_only=True, gc=False):
    """A Boolean query: the hits are those of its plan, which includes the filter."""

    plan: Plan
    prune: bool = True
    is_quick: bool = False  # Whether to run the plan again if need be, rather than keep its hits.
    counted: int | None = None  # The plan's hits, if ranking has counted them.

    @classmethod
    def of_hits(
        cls, snapshot: Snapshot, hits: Found, words: Or, spellings: Spellings
    ) -> "Matching":
        """Hits that were found elsewhere, to be ranked by the words of some clauses."""
        planner = Planner(snapshot)
        for clause in words.clauses:
            planner.score(clause)
        plan = planner.plan(planner.leaves.bitmap(hits.bitmap))
        return cls(
            snapshot,
            ranked_by(planner, spellings),
            words,
            hits,
            plan=plan,
        )

    def _find(self, scorer: Scorer) -> Found:
        return self.plan.find(self.prune)

    def total(self, scorer: Scorer) -> int:
        if self.known is None and self.counted is not None:  # `known` may be a part of them.
            return self.counted
        return self.found(scorer).total

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking | Ordering:
        if not (self.stems and top_k.k):
            return super().best(scorer, top_k)
        # The ranked loop reads positions only in documents that score well enough.
        plan = self.plan
        if self.is_quick and type(scorer) is Scorer and self.known is None:
            ranking, size = rank_within(plan, scorer.query, top_k, False)
            self.counted = None if plan.checks else size
            return ranking
        found = self.known or plan.find(self.prune, False)
        if not plan.checks:
            self.known = found
        return _ranked(scorer, top_k, found, filter_of(plan, found, False))

    def needed(self, scorer: Scorer, lowest: float) -> Flags:
        return covering(self.plan)
