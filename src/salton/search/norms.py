"""Numbers for each document that curves need, from one pass over a segment's stems."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take
from salton.jit.compiler import entry
from salton.jit.spans import F32, F64, I64, Records
from salton.search.curves import AUGMENTED, grown
from salton.search.frequencies import frequency_at, holders_of
from salton.search.statistics import Statistics, stem_count, stems_in
from salton.search.stems import STEM, open_stem
from salton.segment.handle import Handle
from salton.segment.lexicon import key_of
from salton.segment.reader import Segment, Snapshot, address

Floats = NDArray[np.float32]
_NO_PEAKS = np.empty(0, np.float32)


class Norms(NamedTuple):
    """A segment's factors, peaks and reaches, as curves.py describes them."""

    addresses: tuple[int, ...]
    arrays: tuple[Floats, ...]


def _norms(segment: Segment, factors: Floats, peaks: Floats = _NO_PEAKS) -> Norms:
    base, slope = (float(segment.handle[name][0]) for name in ("norm_base", "norm_slope"))
    reaches = (base + slope * segment.numbers("lengths")) * factors
    starts = np.arange(0, len(factors), segment.entry.cluster_size)
    arrays = factors, peaks, np.maximum.reduceat(reaches, starts).astype(np.float32)
    return Norms(tuple(map(address, arrays)), arrays)


def _inverse(values: NDArray[np.float64]) -> Floats:
    inverse: Floats = (1 / np.where(values > 0, values, np.inf)).astype(np.float32)
    return inverse


def length_norms(segment: Segment, power: int) -> Norms:
    """With the factor 1 / length ** power."""
    if (key := (length_norms, power)) not in segment.cache:
        factors = _inverse(segment.numbers("lengths").astype(np.float64) ** power)
        segment.cache[key] = _norms(segment, factors)
    norms: Norms = segment.cache[key]
    return norms


@entry
def _measure(
    arena: I64,
    segments: Records[Handle],
    place: int,
    kind: int,
    weights: F64,
    peaks: F32,
    squares: F64,
) -> int:
    """Sum the squares of each document's weights. With no `squares`, find its peak instead.

    Stems come in the order of their keys, so a sum is rounded alike in every layout.
    """
    segment = segments[place]
    for document in range(len(squares)):
        squares[document] = 0.0
    for term in range(len(weights)):
        reset(arena)
        stem = take(arena, 1, STEM)[0]
        open_stem(segment, key_of(segment, term), stem, arena)
        holders = holders_of(segment, stem, arena)
        for rank in range(len(holders)):
            document = holders[rank]
            frequency = float(frequency_at(segment, stem, rank, document))
            if not len(squares):
                peaks[document] = max(peaks[document], frequency)
            elif frequency == 1 and kind != AUGMENTED:
                squares[document] += weights[term] ** 2
            else:
                peak = peaks[document] if len(peaks) else 1.0
                squares[document] += (weights[term] * grown(kind, frequency, peak)) ** 2
    return 0


def smart_idf(statistics: Statistics, holders: int) -> float:
    return math.log10(statistics.documents / holders) if holders else 0.0


def smart_norms(
    snapshot: Snapshot, place: int, kind: int, cosine: bool, idf_from: Statistics | None
) -> Norms:
    """The factor is 1 over the length of the document's vector if `cosine`, and else 1."""
    segment = snapshot.segments[place]
    idf_from = idf_from if cosine else None
    cache = segment.cache if idf_from is None else idf_from.cache
    if (key := (smart_norms, segment.entry.file, kind, cosine)) not in cache:
        documents, peaks = segment.entry.documents, _NO_PEAKS
        if idf_from is None:
            weights = np.ones(stem_count(segment))
        else:
            holders = idf_from.holders(stems_in(snapshot, place))
            weights = np.array([smart_idf(idf_from, each) for each in holders])
        if kind == AUGMENTED:
            peaks = np.zeros(documents, np.float32)
            snapshot.run(_measure, place, kind, weights, peaks, np.empty(0))
        squares = np.ones(documents)
        if cosine:
            snapshot.run(_measure, place, kind, weights, peaks, squares)
        cache[key] = _norms(segment, _inverse(np.sqrt(squares)), peaks)
    norms: Norms = cache[key]
    return norms
