"""Fuzzy sets and the extended Boolean model of Salton, Fox and Wu."""

from dataclasses import dataclass

from salton.models.model import Model, check_number
from salton.search.statistics import Statistics
from salton.search.weighting import Saturated, Weighting, Weights


@dataclass(frozen=True)
class Fuzzy(Model):
    """Free text is the p-norm OR of its stems."""

    p: float = 2.0

    def __post_init__(self) -> None:
        check_number("p", self.p, 1.0, 4.0)

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        total = sum(boost**self.p for boost in query.values())
        weights = {stem: boost**self.p / total for stem, boost in query.items()}
        return Weighting(weights, Saturated(power=self.p), root=self.p)
