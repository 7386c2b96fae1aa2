"""The vector space model: the inner product of the query's and the document's SMART weights."""

import math
import re
from dataclasses import dataclass

from salton.errors import QueryError
from salton.models.model import Model, known
from salton.query.checks import shown
from salton.search.weighting.norms import smart_idf
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import SMART_TRIPLE, Smart, Weighting, Weights, grown

_TRIPLES = re.compile(rf"{SMART_TRIPLE}\.{SMART_TRIPLE}")


@dataclass(frozen=True)
class Vector(Model):
    """`weighting` is three letters for documents and three for the query.

    Frequency: n is tf, l is 1 + ln tf, a is 0.5 + 0.5 tf / highest tf, b is 1. Rarity: n is 1, t is
    log10(N / df). Length: n leaves it, c makes it 1. Lashkari, Mahdavi and Ghomi use ntc.ntc.
    """

    weighting: str = "lnc.ltc"

    def __post_init__(self) -> None:
        if not isinstance(self.weighting, str) or not _TRIPLES.fullmatch(self.weighting):
            raise QueryError(
                f"weighting is two SMART triples such as lnc.ltc, not {shown(self.weighting)}; "
                "a triple is one of n, l, a, b, then n or t, then n or c"
            )

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        frequency, rarity, norm = tuple(self.weighting[4:])
        rows = known(query, statistics)
        peak = max((boost for _, boost, _ in rows), default=1.0)
        weights = {
            # Feedback and ^ ask for less than a whole occurrence, which counts as that part of one.
            stem: min(boost, 1.0)
            * grown(frequency, max(boost, 1.0), max(peak, 1.0))
            * (smart_idf(statistics, df) if rarity == "t" else 1.0)
            for stem, boost, df in rows
        }
        if norm == "c" and (length := math.hypot(*weights.values())):
            weights = {stem: weight / length for stem, weight in weights.items()}
        return Weighting(weights, Smart(self.weighting[:3]))
