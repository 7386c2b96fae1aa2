"""The inference network of Turtle and Croft, with the beliefs of InQuery."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from salton.models.model import known
from salton.models.soft import SoftModel, Summed, opposite
from salton.query.checks import real_number
from salton.query.tree import And
from salton.search.weighting.candidates import Degrees
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Belief, Saturated, Weighting, Weights


@dataclass(frozen=True)
class Inference(SoftModel):
    """The probability that a document meets the need. `default` is the belief in an absent term.

    AND multiplies beliefs, NOT is 1 - p, and OR is NOT of the AND of the NOTs. A boost counts a
    clause that many times. Free text is the mean belief in its stems.
    """

    curve = Saturated(k1=2.0, b=0.75)  # tf / (tf + 0.5 + 1.5 * length / mean length)
    is_monotone = True

    default: float = 0.4

    def __post_init__(self) -> None:
        real_number("default", self.default, 0.0, 0.99)

    def _rise(self, df: int, statistics: Statistics) -> float:
        """How far above the default a term's belief can get."""
        documents = statistics.documents
        return (1 - self.default) * math.log((documents + 0.5) / df) / math.log(documents + 1)

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        words = sum(query.values())
        weights = {
            stem: boost / words * self._rise(df, statistics)
            for stem, boost, df in known(query, statistics)
        }
        return Weighting(weights, self.curve, self.default)

    @property
    def needs_all(self) -> bool:
        return self.default == 0

    def degrees(self, saturations: Degrees, holders: int, statistics: Statistics) -> Degrees:
        saturations *= self._rise(holders, statistics) if holders else 0.0
        saturations += self.default
        return saturations

    def all_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        factors = map(lambda each, boost: each if boost == 1 else each**boost, clauses, boosts)
        return reduce(lambda so_far, each: np.multiply(so_far, each, out=so_far), factors)

    def any_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        return opposite(self.all_of(map(opposite, clauses), boosts))

    def summed(self, operator: type, stems: list[str], statistics: Statistics) -> Summed | None:
        """The logarithm of a product is a sum."""
        if not 0.01 <= self.default <= 0.5:  # Beyond, different sums could give one belief.
            return None
        absent, sign = (self.default, 1) if operator is And else (1 - self.default, -1)
        rows = known(dict.fromkeys(stems, 1.0), statistics)
        strengths = {stem: sign * self._rise(df, statistics) / absent for stem, _, df in rows}

        def finish(sums: Degrees) -> Degrees:
            products: Degrees = absent ** len(stems) * np.exp(sign * sums)
            return products if operator is And else opposite(products)

        return Summed(
            Weighting(dict.fromkeys(strengths, sign), Belief(self.curve, strengths)), finish
        )
