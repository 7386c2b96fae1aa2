"""Every way to have or lack a few terms, for bounds on scores that are not sums over stems.

Bit i of a pattern says whether a document has term i. No document has any other term.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.search.boolean.program import Program
from salton.search.weighting.candidates import Degrees, Norms
from salton.segment.reader import Bitmap

# A stem, or the `id` of the bitmap of a phrase or the like.
Term = str | int


class Patterns(NamedTuple):
    """Stands in for `Candidates`: a row for each pattern, with the most that a leaf can be.

    Negated, it gives the least.
    """

    terms: list[Term]
    is_negated: bool = False

    @property
    def size(self) -> int:
        return 1 << len(self.terms)

    def negated(self) -> "Patterns":
        return Patterns(self.terms, not self.is_negated)

    def within(self, documents: Bitmap) -> Degrees:
        return np.full(self.size, float(not self.is_negated))

    def of_stem(self, stem: Term, norms: Norms) -> Degrees:
        if self.is_negated or stem not in self.terms:
            return np.zeros(self.size)
        return (np.arange(self.size) >> self.terms.index(stem) & 1).astype(np.float64)

    def of_matches(self, hits: Bitmap, fields: list[tuple[int, Program]], norms: Norms) -> Degrees:
        return self.of_stem(id(hits), norms)

    def fewest(self, chosen: NDArray[np.bool_]) -> list[list[Term]]:
        """Sets of terms, such that each chosen pattern has all of one."""
        patterns = set(np.flatnonzero(chosen).tolist())
        bits = [1 << place for place in range(len(self.terms))]
        return [
            [term for term, bit in zip(self.terms, bits, strict=True) if pattern & bit]
            for pattern in sorted(patterns)
            if patterns.isdisjoint([pattern ^ bit for bit in bits if pattern & bit])
        ]
