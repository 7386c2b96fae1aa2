"""A stem's payload: how strongly it occurs in each of its documents.

    exceptions  only if some impacts are coarse: their uint32 postings, then their frequencies,
                then their count, which ends at the last multiple of 4 up to the payload's offset
    word_ranks  only for a bitmap: uint16 for each word, the postings before it in its window
    impacts     a byte for each document: tf / (tf + norm) in 255ths, rounded up

An impact bounds a document's score without any arithmetic on its length. Together with the length
it also gives the frequency back, unless it is coarse: so high that several frequencies share it.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arrays import lower_bound
from salton.jit.bits import LINE_WORDS, count_bits
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.spans import I64, U8, U16, U32, span_at
from salton.schema.bm25 import saturated
from salton.segment.handle import Handle, lines_for, read, read_number

HIGHEST_IMPACT = 255
WINDOW_BITS = 16
WINDOW_WORDS = 1 << WINDOW_BITS - 6
# An impact that is not coarse spans at most 0.8 frequencies, so the middle rounds to the right one.
_COARSE = HIGHEST_IMPACT / 0.8


class Impacts(NamedTuple):
    """A stem's payload before it is written."""

    frequencies: U32
    impacts: U8
    coarse: U32  # The postings whose impacts are.


@inline
def word_ranks_size(documents: int) -> int:
    return 2 * LINE_WORDS * lines_for(documents)


@inline
def impact_of(frequency: int, norm: float) -> int:
    return min(int(HIGHEST_IMPACT * saturated(1, frequency, norm)) + 1, HIGHEST_IMPACT)


@inline
def is_coarse(impact: int, norm: float) -> bool:
    return _COARSE * norm > (HIGHEST_IMPACT - impact) * (HIGHEST_IMPACT - impact)


@inline
def frequency_of(impact: int, norm: float) -> int:
    """For an impact that is not coarse."""
    return int(norm * (impact - 0.5) / (HIGHEST_IMPACT + 0.5 - impact) + 0.5)


@noinline
def listed_frequency(segment: Handle, payload: int, posting: int) -> int:
    """For a coarse impact. `payload` is an offset in the file."""
    end = (payload & -4) - 4
    count = read_number(segment, end, 0)
    exceptions = read(segment, end - 8 * count, 2 * count, np.uint32)
    frequency: int = exceptions[count + lower_bound(exceptions[:count], 0, posting)]
    return frequency


@kernel
def write_word_ranks(ranks: U16, bitmap: I64) -> None:
    before = 0
    for word in range(len(bitmap)):
        before = before if word & WINDOW_WORDS - 1 else 0
        ranks[word] = before
        before += count_bits(bitmap[word])


@kernel
def find_impacts(postings: U32, lengths: U32, norms: tuple[float, float], room: Impacts) -> Impacts:
    """`room` has the frequencies already."""
    frequencies, impacts, coarse = room
    (base, slope), count = norms, 0
    # Three loops, so that the misses of the first overlap and the second takes vectors.
    for posting in range(len(postings)):
        coarse[posting] = lengths[postings[posting]]
    for posting in range(len(postings)):
        norm = base + slope * coarse[posting]
        impact = impacts[posting] = impact_of(frequencies[posting], norm)
        coarse[posting] = is_coarse(impact, norm)
        assert coarse[posting] or frequency_of(impact, norm) == frequencies[posting]
    for posting in range(len(postings)):
        if coarse[posting]:
            coarse[count], count = posting, count + 1
    return Impacts(frequencies, impacts[: len(postings)], coarse[:count])


@inline
def room_for_exceptions(stem: Impacts) -> int:
    return 8 * len(stem.coarse) + 7 if len(stem.coarse) else 0


@kernel
def write_impacts(payload: int, address: int, stem: Impacts) -> None:
    """Write the impacts at `address`, and any exceptions before the address `payload`."""
    impacts, count = span_at(address, len(stem.impacts), np.uint8), len(stem.coarse)
    for posting in range(len(impacts)):
        impacts[posting] = stem.impacts[posting]
    exceptions = span_at((payload & -4) - 8 * count - 4, 2 * count + 1, np.uint32)
    for index in range(count):
        posting = exceptions[index] = stem.coarse[index]
        exceptions[count + index], exceptions[2 * count] = stem.frequencies[posting], count


@kernel
def write_byte_row(row: U8, postings: U32, impacts: U8, cluster_bits: int) -> None:
    """Raise each byte of a zeroed row to the highest impact in its cluster."""
    for posting in range(len(postings)):
        cluster = postings[posting] >> cluster_bits
        row[cluster] = max(row[cluster], impacts[posting])
