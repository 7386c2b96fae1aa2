"""Formulas other than BM25's: what a stem adds to a score, and the most it can add in a cluster.

Every curve lies between 0 and 1, and is multiplied by the stem's weight. `strength` is a number
for each stem, and `factor` and `peak` are numbers for each document.

    POWER       s ** parameter, where s is tf / (tf + norm_base + norm_slope * length)
    SHORTFALL   1 - (1 - s) ** parameter
    BELIEF      ln(1 + strength * s) / ln(1 + strength)
    SHARE       tf / length
    SMOOTHED    ln(1 + strength * tf) / ln(1 + strength * MOST_FREQUENT)
    NATURAL     strength * factor * tf
    LOGARITHM   strength * factor * (1 + ln tf)
    AUGMENTED   strength * factor * (0.5 + 0.5 * tf / peak)
    BINARY      strength * factor

A stored byte b says that tf / K0 < b / (255 - b) throughout a cluster, for the norm K0 that the
segment was built with. A cluster's `reach` is the highest K0 * factor in it, so the product of the
two bounds tf * factor. That gives each frequent stem a row of bytes for its curve. Where the
factors took a pass over the segment, the same pass leaves exact rows, which are used instead.
"""

import math

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import lower_bound
from salton.jit.compiler import inline, kernel
from salton.jit.spans import F64, I64, U8, Records, address_of, record_dtype, span_at
from salton.search.ranked.postings import Stem
from salton.segment.frequencies import HIGHEST_IMPACT
from salton.segment.handle import Handle, clusters_of

POWER, SHORTFALL, BELIEF, SHARE, SMOOTHED, NATURAL, LOGARITHM, AUGMENTED, BINARY = range(9)
MOST_FREQUENT = 2.0**32
# A stem's table holds its strength, then its scores for the frequencies below this.
_TABLE = 10
# Covers the rounding of 32-bit floats.
_MARGIN = 1.001


class Curve:
    kind: int
    parameter: float  # The power, or the length at which the penalty is ln 2.
    penalty: float  # Each document loses penalty * ln(1 + length / parameter).
    strengths: int  # The address of a float64 for each stem.
    arrays: int  # The address of ARRAYS more for each segment, or 0 where there is none.
    scale: float  # Set by `prepare`: the unit of the summed scores.


CURVE = record_dtype(Curve)
# FACTORS and PEAKS have a float32 for each document, and REACHES one for each cluster. ROWS joins
# the exact rows. ROW_OFFSETS has, as int64, their count and the offsets of the rows they replace.
FACTORS, PEAKS, REACHES, ROWS, ROW_OFFSETS, ARRAYS = range(6)


@inline
def curve_at(address: int) -> Curve:
    curve: Curve = span_at(address, 1, CURVE)[0]
    return curve


@inline
def _array(segment: Handle, curve: Curve, array: int) -> int:
    address: int = span_at(curve.arrays + 8 * ARRAYS * segment.number, ARRAYS, np.int64)[array]
    return address


@inline
def _number(segment: Handle, curve: Curve, array: int, document: int) -> float:
    return float(span_at(_array(segment, curve, array), segment.documents, np.float32)[document])


@kernel
def grown(kind: int, frequency: float, peak: float) -> float:
    """The part of a SMART weight that grows with the frequency."""
    if kind == LOGARITHM:
        return 1 + math.log(frequency)
    if kind == AUGMENTED:
        return 0.5 + 0.5 * frequency / peak
    return frequency if kind == NATURAL else 1.0


@kernel
def _by_frequency(kind: int, strength: float, frequency: float) -> float:
    if kind == SMOOTHED:
        return math.log1p(strength * frequency) / math.log1p(strength * MOST_FREQUENT)
    return strength * grown(kind, frequency, 1.0)


@inline
def _by_saturation(curve: Curve, table: F64, saturation: float) -> float:
    if curve.kind == BELIEF:
        return math.log1p(table[0] * saturation) * table[1]
    value = saturation if curve.kind == POWER else 1 - saturation
    value = value * value if curve.parameter == 2 else math.pow(value, curve.parameter)
    return value if curve.kind == POWER else 1 - value


@inline
def curved_score(
    segment: Handle, curve: Curve, stem: Stem, document: int, frequency: int, divisor: float
) -> int:
    """`divisor` is the length for SHARE, and else tf plus the norm."""
    if curve.kind == SHARE:
        return int(stem.weight * (frequency / divisor)) + 1
    table = span_at(stem.table, _TABLE, np.float64)
    if curve.kind < SHARE:
        return int(stem.weight * _by_saturation(curve, table, frequency / divisor)) + 1
    if curve.kind == AUGMENTED:
        value = table[0] * grown(AUGMENTED, frequency, _number(segment, curve, PEAKS, document))
    elif frequency < _TABLE:
        value = table[frequency]
    else:
        value = _by_frequency(curve.kind, table[0], frequency)
    if curve.kind != SMOOTHED:
        value *= _number(segment, curve, FACTORS, document)
    return int(stem.weight * min(value, 1.0)) + 1


@inline
def penalty_of(curve: Curve, length: int) -> int:
    return int(curve.penalty * curve.scale * math.log1p(length / curve.parameter))


@kernel
def _scale_row(stored: U8, reaches: int, factor: float, row: U8) -> None:
    """Fill `row` with `factor` times the bound on tf * factor, rounded up, as far as it fits."""
    reach, scaled = span_at(reaches, len(row), np.float32), np.float32(factor * _MARGIN)
    highest, tiny = np.float32(HIGHEST_IMPACT), np.float32(1e-30)
    for cluster in range(len(row)):
        byte = np.float32(np.int32(stored[cluster]))
        bound = (byte * reach[cluster] * scaled + tiny) / (highest - byte)
        bound = bound if bound < highest - np.float32(1) else highest - np.float32(1)
        row[cluster] = int(np.int32(bound)) + (stored[cluster] != 0)


@inline
def byte_above(value: float) -> int:
    """In 255ths, with room for rounding."""
    return min(int(HIGHEST_IMPACT * _MARGIN * value) + 1, HIGHEST_IMPACT)


@kernel
def _bounding_row(segment: Handle, curve: Curve, stem: Stem, growth: float, arena: I64) -> int:
    clusters, kind = clusters_of(segment.documents, segment.cluster_bits), curve.kind
    if kind > SMOOTHED and _array(segment, curve, ROWS):
        first = _array(segment, curve, ROW_OFFSETS)
        offsets = span_at(first + 8, span_at(first, 1, np.int64)[0], np.int64)
        index = lower_bound(offsets, 0, stem.row - segment.address)
        return _array(segment, curve, ROWS) + clusters * index
    stored, row = span_at(stem.row, clusters, np.uint8), take(arena, clusters, np.uint8)
    table = span_at(stem.table, _TABLE, np.float64)
    if kind >= SHARE:
        factor = 1.0 if kind == SMOOTHED else HIGHEST_IMPACT * table[0]
        _scale_row(stored, _array(segment, curve, REACHES), factor, row)
        stored = row
    if kind < SHARE or kind == SMOOTHED:
        bytes_of = take(arena, HIGHEST_IMPACT + 1, np.uint8)
        bytes_of[0], bytes_of[HIGHEST_IMPACT] = 0, HIGHEST_IMPACT
        for byte in range(1, HIGHEST_IMPACT):
            if kind == SMOOTHED:  # The byte is 1 + the highest frequency.
                bound = _by_frequency(SMOOTHED, table[0], byte - 1)
            else:
                bound = _by_saturation(curve, table, min(byte * growth / HIGHEST_IMPACT, 1.0))
            bytes_of[byte] = byte_above(bound)
        for cluster in range(clusters):
            row[cluster] = bytes_of[stored[cluster]]
    return address_of(row)


@kernel
def prepare(segment: Handle, curve: Curve, stems: Records[Stem], growth: float, arena: I64) -> None:
    """Give a segment's stems their tables, and rows that bound the curve in 255ths."""
    strengths = span_at(curve.strengths, len(stems), np.float64)
    for index in range(len(stems)):
        stem = stems[index]
        if stem.size:
            table = take(arena, _TABLE, np.float64)
            stem.table, table[0] = address_of(table), strengths[index]
            for frequency in range(1, _TABLE):
                table[frequency] = _by_frequency(curve.kind, strengths[index], frequency)
            if curve.kind == BELIEF:
                table[1] = 1 / math.log1p(strengths[index])
            if stem.row:
                stem.row = _bounding_row(segment, curve, stem, growth, arena)
