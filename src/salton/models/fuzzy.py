"""Fuzzy sets, and the extended Boolean model of Salton, Fox and Wu that reaches them as a limit."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from salton.models.soft import Evaluation, SoftModel, Summed, any_stem, opposite
from salton.query.checks import real_number
from salton.query.tree import And
from salton.search.ranked.ranking import Ranking
from salton.search.weighting.candidates import LEAST, Candidates, Degrees
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Saturated, Shortfall, Weighting, Weights

# Higher powers of small degrees would vanish in the whole numbers that the ranked loop sums.
_HIGHEST_SUMMED_POWER = 2
_HIGHEST_POWER = 20.0


@dataclass(frozen=True)
class Fuzzy(SoftModel):
    """A document belongs to a term to the degree of BM25's factor for its frequency.

    OR is (sum (a d)^p / sum a^p)^(1/p), for degrees d and boosts a. NOT is 1 - d, and AND is NOT of
    the OR of the NOTs. At p = 1 both are a mean; at p = inf they are max and min. Free text is
    an OR.
    """

    is_monotone = True

    p: float = 2.0

    def __post_init__(self) -> None:
        if self.p != math.inf:
            real_number("p, unless it is inf,", self.p, 1.0, _HIGHEST_POWER)

    def _shares(self, boosts: list[float]) -> list[float]:
        highest = max(boosts, default=1.0)
        if self.p == math.inf:
            return [boost / highest for boost in boosts]
        powers = [(boost / highest) ** self.p for boost in boosts]
        total = sum(powers)
        return [power / total for power in powers]

    def any_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        def part(degrees: Degrees, share: float) -> Degrees:
            if self.p != math.inf:
                degrees **= self.p
            return degrees if share == 1 else np.multiply(degrees, share, out=degrees)

        join = np.maximum if self.p == math.inf else np.add
        parts = map(part, clauses, self._shares(boosts))
        joined: Degrees = reduce(lambda so_far, each: join(so_far, each, out=so_far), parts)
        if self.p != math.inf:
            np.minimum(joined, 1.0, out=joined)  # The shares may add up to a little over 1.
            joined **= 1 / self.p
        return joined

    def all_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        return opposite(self.any_of(map(opposite, clauses), boosts))

    @property
    def needs_all(self) -> bool:
        return self.p == math.inf

    @property
    def _suits_ranked_loop(self) -> bool:
        return self.p <= _HIGHEST_SUMMED_POWER or self.p == math.inf

    def summed(self, operator: type, stems: list[str], statistics: Statistics) -> Summed | None:
        if operator is not And and self._suits_ranked_loop:
            return Summed(self.weigh(dict.fromkeys(stems, 1.0), statistics))
        if self.p > _HIGHEST_SUMMED_POWER:
            return None
        weighting = Weighting(dict.fromkeys(stems, 1 / len(stems)), Shortfall(self.curve, self.p))
        return Summed(weighting, lambda sums: opposite(np.abs(1 - sums) ** (1 / self.p)))

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        """The p-th power of an OR is a sum over the stems."""
        weights = dict(zip(query, self._shares(list(query.values())), strict=True))
        return Weighting(
            weights, Saturated(power=1.0 if self.p == math.inf else self.p), root=self.p
        )

    def rank(self, query: Weights, scope: Scope) -> tuple[Weighting, Ranking]:
        weighting = self.weigh(query, scope.statistics)
        if self._suits_ranked_loop:
            return weighting, scope.top(weighting)
        found = scope.holding(query)
        candidates = Candidates(scope.snapshot, found.bitmap, found.total)
        degrees = Evaluation(self, candidates, scope.statistics).degrees(any_stem(query.items()))
        return weighting, candidates.best(np.maximum(degrees, LEAST, out=degrees), scope.top_k)
