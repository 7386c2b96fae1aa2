"""The inference network of Turtle and Croft, with the beliefs of InQuery."""

import math
from dataclasses import dataclass

from salton.models.model import Model, check_number, known
from salton.search.statistics import Statistics
from salton.search.weighting import Saturated, Weighting, Weights

# tf / (tf + 0.5 + 1.5 * length / mean length)
_CURVE = Saturated(k1=2.0, b=0.75)


@dataclass(frozen=True)
class Inference(Model):
    """Free text is the mean belief in its stems. `default` is the belief in an absent one."""

    default: float = 0.4

    def __post_init__(self) -> None:
        check_number("default", self.default, 0.0, 0.99)

    def _rise(self, holders: int, statistics: Statistics) -> float:
        """How far above the default a term's belief can get."""
        documents = statistics.documents
        return (1 - self.default) * math.log((documents + 0.5) / holders) / math.log(documents + 1)

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        words = sum(query.values())
        weights = {
            stem: boost / words * self._rise(holders, statistics)
            for stem, boost, holders in known(query, statistics)
        }
        return Weighting(weights, _CURVE, self.default)
