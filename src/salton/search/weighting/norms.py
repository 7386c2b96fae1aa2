"""Numbers for each document that curves need, from one pass over a segment's stems."""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.jit.addresses import address
from salton.jit.arena import reset, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import F32, F64, I64, U8, Records
from salton.search.ranked.curves import ARRAYS, AUGMENTED, byte_above, grown
from salton.search.ranked.postings import STEM, postings_of
from salton.search.ranked.stems import open_stem
from salton.search.weighting.frequencies import all_frequencies, all_lengths
from salton.search.weighting.statistics import Statistics, stem_count, stems_in
from salton.segment.handle import Handle, clusters_of
from salton.segment.lexicon import key_of
from salton.segment.postings import open_term
from salton.segment.reader import Segment, Snapshot

Floats = NDArray[np.float32]
_TABLE = 256
_NO_PEAKS = np.empty(0, np.float32)


# The addresses of a segment's arrays, as curves.py describes them.
Norms = tuple[int, ...]


def _norms(
    segment: Segment, factors: Floats, peaks: Floats = _NO_PEAKS, *rows: NDArray[Any]
) -> Norms:
    base, slope = segment.handle["norm_base"], segment.handle["norm_slope"]
    reaches = (base + slope * segment.numbers("lengths")) * factors
    starts = np.arange(0, len(factors), segment.entry.cluster_size)
    arrays = factors, peaks, np.maximum.reduceat(reaches, starts).astype(np.float32), *rows
    return (*map(address, arrays), 0, 0)[:ARRAYS]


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


@kernel
def _grown_table(kind: int, arena: I64) -> F64:
    table = take(arena, _TABLE, np.float64)
    for frequency in range(1, _TABLE):
        table[frequency] = grown(kind, frequency, 1.0)
    return table


@inline
def _grown_in(kind: int, table: F64, frequency: int, peaks: F32, document: int) -> float:
    if kind == AUGMENTED:
        return grown(kind, frequency, peaks[document])
    return table[frequency] if frequency < _TABLE else grown(kind, frequency, 1.0)


@entry
def _measure(
    arena: I64,
    segments: Records[Handle],
    number: int,
    kind: int,
    weights: F64,
    peaks: F32,
    squares: F64,
) -> int:
    """Sum the squares of each document's weights. With no `squares`, find its peak instead.

    Stems come in the order of their keys, so a sum is rounded alike in every layout.
    """
    reset(arena)
    segment, table = segments[number], _grown_table(kind, arena)
    lengths, stem = all_lengths(segment), take(arena, 1, STEM)[0]
    mark = arena[0]
    fill(squares, 0.0)
    for term in range(len(weights)):
        arena[0] = mark
        open_stem(segment, key_of(segment, term), stem, arena)
        postings, weight = postings_of(segment, stem, arena), weights[term]
        frequencies = all_frequencies(segment, stem, postings, lengths, arena)
        for posting in range(len(postings)):
            document, frequency = postings[posting], frequencies[posting]
            if not len(squares):
                peaks[document] = max(peaks[document], frequency)
            else:
                value = weight * _grown_in(kind, table, frequency, peaks, document)
                squares[document] += value * value
    return 0


@entry
def _write_rows(
    arena: I64,
    segments: Records[Handle],
    number: int,
    kind: int,
    weights: F64,
    peaks: F32,
    factors: F32,
    rows: U8,
    offsets: I64,
) -> int:
    """Write exact bounds for each stem that has a stored row. With no `offsets`, only count."""
    reset(arena)
    segment, table, count = segments[number], _grown_table(kind, arena), 0
    lengths, mark = all_lengths(segment), arena[0]
    clusters = clusters_of(segment.documents, segment.cluster_bits)
    for term in range(len(weights)):
        offset = open_term(segment, term).row
        if offset and len(offsets):
            arena[0] = mark
            stem, row = take(arena, 1, STEM)[0], rows[count * clusters : (count + 1) * clusters]
            open_stem(segment, key_of(segment, term), stem, arena)
            postings, offsets[count] = postings_of(segment, stem, arena), offset
            frequencies = all_frequencies(segment, stem, postings, lengths, arena)
            for posting in range(len(postings)):
                document = postings[posting]
                value = weights[term] * factors[document]
                value *= _grown_in(kind, table, frequencies[posting], peaks, document)
                cluster = document >> segment.cluster_bits
                row[cluster] = max(row[cluster], byte_above(value))
        count += offset != 0
    return count


def smart_idf(statistics: Statistics, df: int) -> float:
    return math.log10(statistics.documents / df) if df else 0.0


def _smart_norms(
    snapshot: Snapshot, number: int, kind: int, cosine: bool, idf_from: Statistics | None
) -> Norms:
    segment = snapshot.segments[number]
    documents, peaks = segment.entry.documents, _NO_PEAKS
    if idf_from is None:
        weights = np.ones(stem_count(segment))
    else:
        dfs = idf_from.holders(stems_in(snapshot, number))
        weights = np.array([smart_idf(idf_from, df) for df in dfs])
    if kind == AUGMENTED:
        peaks = np.zeros(documents, np.float32)
        snapshot.run(_measure, number, kind, weights, peaks, np.empty(0))
    if not cosine:
        return _norms(segment, np.ones(documents, np.float32), peaks)
    snapshot.run(_measure, number, kind, weights, peaks, squares := np.empty(documents))
    factors = _inverse(np.sqrt(squares))
    write = partial(snapshot.run, _write_rows, number, kind, weights, peaks, factors)
    count = write(b"", np.empty(0, np.int64))
    rows = np.zeros(count * segment.clusters + LANES, np.uint8)  # Read in whole vectors.
    offsets = np.full(1 + count, count)
    write(rows, offsets[1:])
    return _norms(segment, factors, peaks, rows, offsets)


def smart_norms(
    snapshot: Snapshot, number: int, kind: int, cosine: bool, idf_from: Statistics | None
) -> Norms:
    """The factor is 1 over the length of the document's vector if `cosine`, and else 1."""
    segment, idf_from = snapshot.segments[number], idf_from if cosine else None
    cache = segment.cache if idf_from is None else idf_from.cache
    if (key := (smart_norms, segment.entry.file, kind, cosine)) not in cache:
        cache[key] = _smart_norms(snapshot, number, kind, cosine, idf_from)
    norms: Norms = cache[key]
    return norms
