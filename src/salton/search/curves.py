"""Formulas other than BM25's: what a stem adds to a score, and the most it can add in a cluster.

Every curve lies between 0 and 1, and is multiplied by the stem's weight. `strength` is a number
for each stem, and `factor` and `peak` are numbers for each document.

    SHARE       tf / length
    POWER       (tf / (tf + norm_base + norm_slope * length)) ** parameter
    SMOOTHED    ln(1 + strength * tf) / ln(1 + strength * MOST_FREQUENT)
    NATURAL     strength * factor * tf
    LOGARITHM   strength * factor * (1 + ln tf)
    AUGMENTED   strength * factor * (0.5 + 0.5 * tf / peak)
    BINARY      strength * factor

A stored byte b says that tf / K0 < b / (255 - b) throughout a cluster, for the norm K0 that the
segment was built with. A cluster's `reach` is the highest K0 * factor in it, so the product of the
two bounds tf * factor. That gives each frequent stem a row of bytes for its curve.
"""

import math

import numpy as np

from salton.jit.arena import take
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, Records, address_of, record_dtype, span_at
from salton.search.stems import Stem
from salton.segment.frequencies import HIGHEST_IMPACT
from salton.segment.handle import Handle, clusters_of, read_number

SHARE, POWER, SMOOTHED, NATURAL, LOGARITHM, AUGMENTED, BINARY = range(7)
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
    arrays: int  # The address of three more for each segment: factors, peaks and reaches.
    scale: float  # Set by `prepare`: the unit of the summed scores.


CURVE = record_dtype(Curve)
FACTORS, PEAKS, REACHES = range(3)


@inline
def curve_at(address: int) -> Curve:
    curve: Curve = span_at(address, 1, CURVE)[0]
    return curve


@inline
def _number(segment: Handle, curve: Curve, array: int, place: int) -> float:
    address = span_at(curve.arrays + 24 * segment.place, 3, np.int64)[array]
    return float(span_at(address, segment.documents, np.float32)[place])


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
def _raised(value: float, power: float) -> float:
    return value * value if power == 2 else math.pow(value, power)


@inline
def curved_score(
    segment: Handle, curve: Curve, stem: Stem, document: int, frequency: int, divisor: float
) -> int:
    """`divisor` is the length for SHARE, and tf plus the norm for POWER."""
    if curve.kind == SHARE:
        return int(stem.weight * (frequency / divisor)) + 1
    if curve.kind == POWER:
        return int(stem.weight * _raised(frequency / divisor, curve.parameter)) + 1
    table = span_at(stem.table, _TABLE, np.float64)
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
def penalty_of(segment: Handle, curve: Curve, document: int) -> int:
    length = read_number(segment, segment.lengths, document)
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


@kernel
def _bound_row(segment: Handle, curve: Curve, stem: Stem, growth: float, arena: I64) -> None:
    clusters = clusters_of(segment.documents, segment.cluster_bits)
    stored, row = span_at(stem.row, clusters, np.uint8), take(arena, clusters, np.uint8)
    stem.row, strength = address_of(row), span_at(stem.table, 1, np.float64)[0]
    if curve.kind != POWER:
        reaches = span_at(curve.arrays + 24 * segment.place, 3, np.int64)[REACHES]
        _scale_row(stored, reaches, 1.0 if curve.kind == SMOOTHED else 255 * strength, row)
        stored = row
    if curve.kind == POWER or curve.kind == SMOOTHED:
        bytes_of = take(arena, HIGHEST_IMPACT + 1, np.uint8)
        bytes_of[0], bytes_of[HIGHEST_IMPACT] = 0, HIGHEST_IMPACT
        for byte in range(1, HIGHEST_IMPACT):
            if curve.kind == POWER:
                bound = _raised(min(byte * growth / HIGHEST_IMPACT, 1.0), curve.parameter)
            else:  # The byte is 1 + the highest frequency.
                bound = _by_frequency(SMOOTHED, strength, byte - 1)
            bytes_of[byte] = min(int(HIGHEST_IMPACT * bound * _MARGIN) + 1, HIGHEST_IMPACT)
        for cluster in range(clusters):
            row[cluster] = bytes_of[stored[cluster]]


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
            if stem.row:
                _bound_row(segment, curve, stem, growth, arena)
