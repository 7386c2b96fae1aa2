"""What a stem adds to a document's score, and the most that it can add, given a stored byte.

Scores are whole numbers below 2 ** 31. Bounds are coarser, so that a vector holds many: they count
in levels of 2 ** LEVEL_BITS, and are always rounded up.
"""

import math
from typing import NamedTuple

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import fill
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.lanes import FULL
from salton.jit.spans import I64, U32, Records, address_of, span_at
from salton.schema.bm25 import saturated
from salton.search.ranked.curves import SHARE, curve_at, curved_score, penalty_of, prepare
from salton.search.ranked.laid_out import exact_at, exact_score
from salton.search.ranked.postings import Stem, frequency_in, length_of, postings_of
from salton.segment.frequencies import HIGHEST_IMPACT
from salton.segment.handle import Handle, clusters_of
from salton.segment.numbering import key_score, score_key

LEVEL_BITS = 15
# Under other norms than the stored ones, bounds are tightest for this impact.
_USUAL_IMPACT = 0.6
_USUAL_LENGTHS = 512
_USUAL_LEVEL = 2**13  # Of a threshold.


class Formula(NamedTuple):
    """weight * tf / (tf + norm_base + norm_slope * length), or else weight * a curve."""

    norm_base: float
    norm_slope: float
    curve: int = 0  # The address of a Curve.
    lists: int = 0  # Of an address for each stem, where its Stem for each segment is ready.


class Slack(NamedTuple):
    """How far a document's bound can be above its score, under BM25."""

    levels: int
    ratio: float


@inline
def level_of(score: int) -> int:
    """The lowest bound that does not rule out `score`."""
    return score + (1 << LEVEL_BITS) - 1 >> LEVEL_BITS


@inline
def posting_score(
    segment: Handle, formula: Formula, stem: Stem, posting: int, document: int, length: int
) -> int:
    """Rounded up, so that a document with a stem of positive weight never scores 0."""
    if stem.exact:
        return int(exact_score(exact_at(stem.exact), stem.weight, posting, document, length)) + 1
    frequency = frequency_in(segment, stem, posting, length)
    norm = formula.norm_base + formula.norm_slope * length
    if formula.curve:
        curve = curve_at(formula.curve)
        divisor = length if curve.kind == SHARE else frequency + norm
        return curved_score(segment, curve, stem, document, frequency, divisor)
    return int(saturated(stem.weight, frequency, norm)) + 1


@inline
def _growth(segment: Handle, formula: Formula) -> float:
    """Stored bytes bound tf / (tf + K0), for the norm K0 that the segment was built with.

    Under another norm K, that grows by at most (1 + K0) / (1 + K), which is largest at one end of
    the lengths.
    """
    growth = 1.0
    for length in (segment.shortest, segment.longest):
        stored = 1 + segment.norm_base + segment.norm_slope * length
        growth = max(growth, stored / (1 + formula.norm_base + formula.norm_slope * length))
    return min(growth, HIGHEST_IMPACT)


@inline
def _norm_ratio(segment: Handle, formula: Formula, length: int) -> float:
    stored = segment.norm_base + segment.norm_slope * length
    return (formula.norm_base + formula.norm_slope * length) / stored


@inline
def _tangent(segment: Handle, formula: Formula) -> tuple[float, float]:
    """The slope and the intercept of a line that bounds tf / (tf + K), given s = tf / (tf + K0).

    K / K0 is least, say r, at one end of the lengths. If r is below 1, the factor is at most
    s / (s + r * (1 - s)), which is concave and so lies below its tangents.
    """
    ratio = 1.0
    for length in (segment.shortest, segment.longest):
        ratio = min(ratio, _norm_ratio(segment, formula, length))
    divisor = _USUAL_IMPACT + ratio * (1 - _USUAL_IMPACT)
    slope = ratio / (divisor * divisor)
    return slope, max(_USUAL_IMPACT / divisor - slope * _USUAL_IMPACT, 0.0)


@noinline
def _curved_ceilings(segment: Handle, formula: Formula, stem: Stem, arena: I64) -> int:
    """Impacts do not bound a curve. A cluster's byte does, and else the exact score serves."""
    if stem.bitmap:
        return 0
    ceilings = take(arena, stem.size, np.uint8)
    mark, documents = arena[0], postings_of(segment, stem, arena)
    row = span_at(stem.row, clusters_of(segment.documents, segment.cluster_bits), np.uint8)
    per_score = HIGHEST_IMPACT / max(stem.weight, 1.0)
    for posting in range(stem.size):
        document = documents[posting]
        if stem.row:
            ceilings[posting] = row[document >> segment.cluster_bits]
        else:
            length = length_of(segment, document)
            score = posting_score(segment, formula, stem, posting, document, length)
            ceilings[posting] = min(int(max(score, 0) * per_score) + 1, HIGHEST_IMPACT)
    arena[0] = mark
    return address_of(ceilings)


@kernel
def set_bounds(
    segment: Handle, formula: Formula, stems: Records[Stem], scale: float, arena: I64
) -> None:
    """Give a segment's stems bytes that bound their scores, and the levels of those bytes."""
    slope, intercept = (1.0, 0.0) if formula.curve else _tangent(segment, formula)
    if formula.curve:
        curve = curve_at(formula.curve)
        curve.scale = scale
        prepare(segment, curve, stems, _growth(segment, formula), arena)
    for index in range(len(stems)):
        stem = stems[index]
        if stem.size:
            levels = max(stem.weight, 0.0) / (1 << LEVEL_BITS)
            stem.factor = int(levels * slope * (256 / HIGHEST_IMPACT)) + 2
            stem.lift = math.ceil(levels * intercept) + 1
            assert stem.factor + stem.lift <= FULL
            stem.ceilings, stem.looks_to_skip = stem.impacts, 0
            if formula.curve:
                stem.ceilings = _curved_ceilings(segment, formula, stem, arena)


@kernel
def widened(slack: Slack, segment: Handle, formula: Formula, stems: Records[Stem]) -> Slack:
    """A slack that also holds for this segment, where sums start from level 0 or 1.

    Each stem's level is too high by at most one step of its byte, its lift and some rounding. A
    norm that is r times the stored one lowers the score by at most that factor.
    """
    levels, ratio = 1, slack.ratio
    for length in (segment.shortest, segment.longest):
        ratio = max(ratio, _norm_ratio(segment, formula, length))
    for index in range(len(stems)):
        if stems[index].size:
            levels += (stems[index].factor >> 8) + stems[index].lift + 4
    return Slack(max(levels, slack.levels), ratio)


@inline
def assured_score(slack: Slack, level: int) -> int:
    """The least that a document scores under BM25 if its own bound is `level`."""
    return int((level - slack.levels << LEVEL_BITS) / slack.ratio)


@inline
def is_close(slack: Slack) -> bool:
    """Whether `assured_score` is near the bound. Other norms, or many stems, prevent it."""
    return assured_score(slack, _USUAL_LEVEL) > 0.9 * (_USUAL_LEVEL << LEVEL_BITS)


@noinline
def penalise(
    segment: Handle, formula: Formula, documents: U32, keys: I64, threshold: int, arena: I64
) -> int:
    """Lower the scores in the collector's keys, and keep those that still reach the threshold.

    Bounds leave this out, and so still hold. Returns how many keys are left.
    """
    curve, kept = curve_at(formula.curve), 0
    if not curve.penalty:
        return len(keys)
    lowest = threshold if threshold > 1 else -(2**31)  # Until then, a hit may fall below 0.
    by_length = take(arena, _USUAL_LENGTHS, np.uint32)  # 0 until it is needed.
    fill(by_length, 0)
    for index in range(len(keys)):
        length = length_of(segment, documents[index])
        slot = min(length, _USUAL_LENGTHS - 1)
        if slot == _USUAL_LENGTHS - 1 or not by_length[slot]:
            by_length[slot] = penalty_of(curve, length)
        keys[kept] = keys[index] + score_key(-by_length[slot], 0)
        kept += key_score(keys[kept]) >= lowest
    return kept
