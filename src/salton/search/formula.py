"""What a stem adds to a document's score, and the most that it can add within a cluster."""

from typing import NamedTuple

import numpy as np

from salton.jit.compiler import inline, kernel
from salton.jit.spans import span_at
from salton.search.stems import Stem
from salton.segment.frequencies import HIGHEST_IMPACT, unpack
from salton.segment.handle import Handle


class Formula(NamedTuple):
    """weight * tf / (tf + norm_base + norm_slope * length)"""

    norm_base: float
    norm_slope: float


@inline
def score_of(formula: Formula, weight: float, frequency: int, length: int) -> int:
    """Rounded up, so that a document with the stem never scores 0."""
    norm = formula.norm_base + formula.norm_slope * length
    return int(weight * frequency / (frequency + norm)) + 1


@inline
def posting_score(segment: Handle, formula: Formula, stem: Stem, rank: int, document: int) -> int:
    code = span_at(stem.codes, stem.size, np.uint16)[rank]
    frequency, length = unpack(segment, code, document, stem.exceptions)
    return score_of(formula, stem.weight, frequency, length)


@kernel
def set_bounds(segment: Handle, formula: Formula, stem: Stem) -> None:
    """Say what the bytes of the stem's row stand for.

    They bound tf / (tf + K0), for the norm K0 that the segment was built with. Under another norm
    K, that grows by at most (1 + K0) / (1 + K), which is largest at one end of the lengths.
    """
    growth = 1.0
    for length in (segment.shortest, segment.longest):
        stored = 1 + segment.norm_base + segment.norm_slope * length
        growth = max(growth, stored / (1 + formula.norm_base + formula.norm_slope * length))
    growth = min(growth, HIGHEST_IMPACT)
    stem.per_byte = int(max(stem.weight, 0.0) * growth / HIGHEST_IMPACT) + 2
    stem.highest_byte = min(int(HIGHEST_IMPACT / growth) + 1, HIGHEST_IMPACT)
