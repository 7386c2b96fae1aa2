"""A set of documents as the rows of arrays, for scores that are not sums over stems."""

import math
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take
from salton.jit.arrays import fill, lower_bound
from salton.jit.bits import count_bits, lowest_bit
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import F64, I64, U8, U32, Records
from salton.schema.bm25 import saturated
from salton.search.boolean.program import Program, key_from
from salton.search.boolean.proximity import CANDIDATES, count_matches
from salton.search.ranked.collector import in_order
from salton.search.ranked.formula import Formula
from salton.search.ranked.postings import (
    STEM,
    Stem,
    find_posting,
    frequency_in,
    length_of,
    postings_of,
)
from salton.search.ranked.ranking import Progress, Ranking, Weights
from salton.search.ranked.stems import joined, open_stem
from salton.search.ranked.task import TopK
from salton.segment.handle import Handle, read_number
from salton.segment.numbering import Hits, document_base, score_key
from salton.segment.postings import LISTING_SLACK, bit_at, list_bits
from salton.segment.reader import Bitmap, Snapshot

Degrees = NDArray[np.float64]
Norms = tuple[float, float]  # See `norms_for`.
# Keeps a hit whose degree is too small for a float.
LEAST = 2.0**-1000
_RUN = 128
# Looking a document up in a list costs about as much as going through this many of its documents.
_LOOKUP_COST = 12


class _Rows(NamedTuple):
    members: I64  # A bitmap.
    before: U32  # By its words: how many members come earlier.
    documents: U32  # By row: its global document.


@entry
def _list_rows(rows: _Rows) -> None:
    count = 0
    for word in range(len(rows.members)):
        rows.before[word] = count
        count = list_bits(rows.members[word], word << 6, rows.documents, count)


@inline
def _row_of(rows: _Rows, member: int) -> int:
    word = member >> 6
    return rows.before[word] + count_bits(rows.members[word] & (1 << (member & 63)) - 1)


@inline
def _saturation(segment: Handle, stem: Stem, posting: int, document: int, norms: Formula) -> float:
    length = length_of(segment, document)
    frequency = frequency_in(segment, stem, posting, length)
    return float(saturated(stem.weight, frequency, norms.norm_base + norms.norm_slope * length))


@kernel
def _add_stem(
    segment: Handle, stem: Stem, rows: _Rows, norms: Formula, out: F64, arena: I64
) -> None:
    first, start = document_base(segment), rows.before[segment.first_word]
    end = lower_bound(rows.documents, 0, first + segment.documents)
    if (end - start) * (1 if stem.bitmap else _LOOKUP_COST) < stem.size:
        for row in range(start, end):
            document = rows.documents[row] - first
            posting = find_posting(segment, stem, document)
            if posting >= 0:
                out[row] += _saturation(segment, stem, posting, document, norms)
    else:
        postings = postings_of(segment, stem, arena)
        for posting in range(len(postings)):
            if bit_at(rows.members, first + postings[posting]):
                row = _row_of(rows, first + postings[posting])
                out[row] += _saturation(segment, stem, posting, postings[posting], norms)


@entry
def _add_stems(
    arena: I64,
    segments: Records[Handle],
    rows: _Rows,
    keys: U8,
    weights: F64,
    norms: Formula,
    out: F64,
) -> int:
    """A row's sum is made in the order of the keys, so no layout can change its rounding."""
    fill(out, 0.0)  # A run that found its arena full has left some sums.
    start = 0
    for index in range(len(weights)):
        key = key_from(keys, start)
        start += len(key) + 1
        for number in range(len(segments)):
            reset(arena)
            stem = take(arena, 1, STEM)[0]
            if open_stem(segments[number], key, stem, arena):
                stem.weight = weights[index]
                _add_stem(segments[number], stem, rows, norms, out, arena)
    return 0


@entry
def _count_in_field(
    arena: I64,
    segments: Records[Handle],
    program: Program,
    documents: U32,
    counts: I64,
    lengths: I64,
) -> int:
    done = 0
    for number in range(len(segments)):
        segment, first = segments[number], document_base(segments[number])
        while done < len(documents) and documents[done] - first < segment.documents:
            reset(arena)
            batch, size = take(arena, CANDIDATES, np.uint32), 0
            for index in range(done, min(done + CANDIDATES, len(documents))):
                document = documents[index] - first
                if document < segment.documents:
                    batch[size], size = document, size + 1
                    lengths[index] = read_number(segment, segment.lengths, document)
            count_matches(segment, program, batch[:size], counts[done : done + size], arena)
            done += size
    return 0


@entry
def _mark_rows(rows: _Rows, others: I64, out: F64) -> None:
    for word in range(len(others)):
        both = rows.members[word] & others[word]
        while both:
            out[_row_of(rows, word << 6 | lowest_bit(both))] = 1.0
            both &= both - 1


@entry
def _order(
    arena: I64, segments: Records[Handle], keys: I64, id_tag: int, hits: I64, levels: I64
) -> int:
    reset(arena)
    return in_order(segments, keys, id_tag, hits, levels, arena)


class Candidates:
    """Row r stands for the global document `documents[r]`."""

    def __init__(self, snapshot: Snapshot, members: Bitmap, count: int) -> None:
        before = np.empty(len(members), np.uint32)
        documents = np.empty(count + LISTING_SLACK, np.uint32)
        _list_rows((members, before, documents))
        self.snapshot, self.documents = snapshot, documents[:count]
        self._rows = members, before, self.documents
        self.size = count

    def negated(self) -> "Candidates":
        """What a NOT evaluates its clause on."""
        return self

    def within(self, documents: Bitmap) -> Degrees:
        """1 for each of the `documents`, and 0 for the others."""
        marks = np.zeros(self.size)
        _mark_rows(self._rows, documents, marks)
        return marks

    def of_stem(self, stem: str, norms: Norms) -> Degrees:
        """tf / (tf + norm)"""
        return self.of_stems({stem: 1.0}, norms)

    def of_stems(self, weights: Weights, norms: Norms) -> Degrees:
        """The sum of `of_stem` times each weight."""
        out, factors = np.empty(self.size), np.array([*weights.values()])
        self.snapshot.run(_add_stems, self._rows, joined(weights), factors, Formula(*norms), out)
        return out

    def of_matches(self, hits: Bitmap, fields: list[tuple[int, Program]], norms: Norms) -> Degrees:
        """Like `of_stem`, for a phrase or the like: its hits, and each field's weight and steps."""
        out = self.within(hits)
        documents = self.documents[rows := np.flatnonzero(out)]
        frequencies, counts, lengths = np.zeros((3, len(rows)), np.int64)
        for weight, program in fields:
            self.snapshot.run(_count_in_field, program, documents, counts, lengths)
            frequencies += weight * counts
        frequencies = np.maximum(frequencies, 1)  # A match of a whole value has no positions.
        out[rows] = saturated(1, frequencies, norms[0] + norms[1] * lengths)
        return out

    def best(self, degrees: Degrees, top_k: TopK) -> Ranking:
        """The first of those with a degree above 0. Ties go by id."""
        k = top_k.k
        peaks = degrees
        if len(degrees) > 4 * _RUN * k > 0:  # k degrees reach the k-th highest peak.
            peaks = np.maximum.reduceat(degrees, np.arange(0, len(degrees), _RUN))
        lowest = np.partition(peaks, -k)[-k] if 0 < k < len(peaks) else 0.0
        rows = np.flatnonzero(degrees[: len(degrees) * (k > 0)] >= max(lowest, math.ulp(0.0)))
        chosen, k = degrees[rows], min(k, len(rows))
        # The kernel orders whole numbers, so each degree is replaced by its index in `ascending`.
        ascending, (hits, levels) = np.sort(chosen), np.empty((2, k), np.int64)
        if k:
            keys = score_key(ascending.searchsorted(chosen), self.documents[rows])
            self.snapshot.run(_order, keys, top_k.id_tag, hits, levels)
        return Ranking(
            ascending[levels], cast(Hits, hits), Progress(self.snapshot.clusters, self.size)
        )
