"""What was asked, kept so that more can be worked out later: the total, facets and snippets."""

from collections.abc import Mapping
from copy import copy

from salton.query.parser import parse
from salton.query.tree import Query
from salton.search.formula import Formula
from salton.search.needed import Flags, covering, holding, reaching
from salton.search.plan import AllOf, Found, Plan
from salton.search.planner import Planner
from salton.search.ranked import Filter, Request
from salton.search.ranking import Ranking, rank
from salton.segment.reader import Snapshot


class Question:
    """Free text has `stems` and perhaps the `plan` of a filter. A Boolean `query` has its plan."""

    __slots__ = ("_found", "formula", "plan", "query", "snapshot", "stems")

    def __init__(
        self,
        snapshot: Snapshot,
        stems: Mapping[str, float],
        plan: Plan | None = None,
        query: str | Query | None = None,
        found: Found | None = None,
        formula: Formula | None = None,
    ) -> None:
        self.snapshot, self.stems, self.plan, self.query = snapshot, stems, plan, query
        self._found, self.formula = found, formula  # The formula is known only for BM25.

    def tree(self) -> Query | None:
        return parse(self.query) if isinstance(self.query, str) else self.query

    def found(self) -> Found:
        """Every hit."""
        if self._found is None:
            plan = self.plan
            if self.query is None or plan is None:
                planner = Planner(self.snapshot)
                clauses = AllOf([planner.any_stem(self.stems)])
                if plan:
                    clauses.append(planner.leaves.bitmap(plan.find().bitmap))
                plan = planner.plan(clauses)
            self._found = plan.find()
        return self._found

    def rank(self, request: Request, only: Filter) -> Ranking:
        return rank(self.snapshot, self.stems, request, only)

    def needed(self, lowest: float) -> Flags:
        """The clusters that must be opened to find the hits that score `lowest` or more."""
        if self.query is not None and self.plan:
            return covering(self.plan)
        if self.formula is None or lowest <= 0:
            return holding(self.snapshot, self.found().bitmap)
        allowed = holding(self.snapshot, (self.plan.find() if self.plan else self.found()).bitmap)
        return allowed & reaching(self.snapshot, self.boosts, self.formula, lowest)

    @property
    def boosts(self) -> Mapping[str, float]:
        """The stems as they were given to the ranking, before any idf."""
        return self.stems

    @property
    def is_scored(self) -> bool:
        """If not, every score is 0."""
        return bool(self.stems)

    @property
    def shown(self) -> Mapping[str, float]:
        """The stems to highlight."""
        return self.stems

    def narrowed(self, found: Found) -> "Question":
        """The same question, with only some of its hits."""
        question = copy(self)
        question._found = found
        return question
