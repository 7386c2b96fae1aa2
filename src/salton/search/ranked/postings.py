"""Reading the postings of a stem that `stems.py` has opened."""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import lower_bound
from salton.jit.bits import LANES, LINE_WORDS, count_bits
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U16, U32, address_of, record_dtype, span_at
from salton.segment.frequencies import (
    WINDOW_BITS,
    WINDOW_WORDS,
    frequency_of,
    is_coarse,
    listed_frequency,
)
from salton.segment.handle import Handle, clusters_of, lines_for, read_number
from salton.segment.postings import (
    LISTING_SLACK,
    bit_at,
    bitmap_at,
    list_bits,
)


class Stem:
    """A stem in one segment. An address is 0 if there is no such part."""

    size: int  # Its documents, deleted ones included. If 0, so is `bitmap`, and no more is set.
    weight: float  # In units of the summed scores.
    # Its documents are a list, in windows, or else a bitmap: see segment/postings.py.
    ends: int
    halves: int
    bitmap: int
    line_ranks: int
    word_ranks: int
    row: int
    impacts: int
    # A byte b of `row` or `ceilings` bounds a score by the level (b * factor >> 8) + lift.
    ceilings: int  # By posting. Under BM25 these are the impacts. If 0, the row serves.
    factor: int
    lift: int
    looks_to_skip: int  # See screening.py.
    table: int  # See curves.py.
    exact: int  # See laid_out.py. Where it is set, impacts are only bounds.


STEM = record_dtype(Stem)
STEM_WORDS = STEM.itemsize // 8


@inline
def ends_of(segment: Handle, stem: Stem) -> U32:
    return span_at(stem.ends, clusters_of(segment.documents, WINDOW_BITS), np.uint32)


@inline
def halves_of(stem: Stem) -> U16:
    return span_at(stem.halves, stem.size, np.uint16)


@inline
def with_slack(halves: U16) -> U16:
    """A vector may reach past a list. What it reads there is in the file or arena, and unused."""
    return span_at(address_of(halves), len(halves) + LANES, np.uint16)


@inline
def block_for(halves: U16, block: int, half: int) -> int:
    """Skip whole vectors of ascending halves that are below `half`, but never the last."""
    while block + LANES < len(halves) and halves[block + LANES - 1] < half:
        block += LANES
    return block


class Ranks(NamedTuple):
    by_line: U32
    by_word: U16


@inline
def ranks_of(segment: Handle, stem: Stem) -> Ranks:
    lines = lines_for(segment.documents)
    by_line = span_at(stem.line_ranks, lines, np.uint32)
    return Ranks(by_line, span_at(stem.word_ranks, LINE_WORDS * lines, np.uint16))


@inline
def rank_of_word(ranks: Ranks, word: int) -> int:
    """How many of a frequent stem's documents come before a word of its bitmap."""
    return ranks.by_line[(word & -WINDOW_WORDS) >> 3] + ranks.by_word[word]


@inline
def posting_in_bitmap(bitmap: I64, ranks: Ranks, document: int) -> int:
    earlier = bitmap[document >> 6] & (1 << (document & 63)) - 1
    return rank_of_word(ranks, document >> 6) + count_bits(earlier)


@kernel
def find_posting(segment: Handle, stem: Stem, document: int) -> int:
    """A document's index in an opened stem's postings, or -1."""
    if stem.bitmap:
        bitmap, ranks = bitmap_at(stem.bitmap, segment.documents), ranks_of(segment, stem)
        return posting_in_bitmap(bitmap, ranks, document) if bit_at(bitmap, document) else -1
    ends, window = ends_of(segment, stem), document >> WINDOW_BITS
    halves, half = halves_of(stem)[: ends[window]], document - (window << WINDOW_BITS)
    posting = lower_bound(halves, ends[window - 1] if window else 0, half)
    return posting if posting < len(halves) and halves[posting] == half else -1


@kernel
def postings_of(segment: Handle, stem: Stem, arena: I64) -> U32:
    """An opened stem's documents, ascending, deleted ones included."""
    spend(arena, 4 * stem.size)
    listed, count = take(arena, stem.size + LISTING_SLACK, np.uint32), 0
    if stem.bitmap:
        bitmap = bitmap_at(stem.bitmap, segment.documents)
        for word in range(len(bitmap)):
            count = list_bits(bitmap[word], word << 6, listed, count)
    else:
        ends, halves = ends_of(segment, stem), halves_of(stem)
        for window in range(len(ends)):
            for posting in range(count, ends[window]):
                listed[posting] = window << WINDOW_BITS | halves[posting]
            count = ends[window]
    return listed[:count]


@inline
def frequency_in(segment: Handle, stem: Stem, posting: int, length: int) -> int:
    """The stem's frequency at a posting, whose document has that length."""
    impact = span_at(stem.impacts, stem.size, np.uint8)[posting]
    norm = segment.norm_base + segment.norm_slope * length
    if is_coarse(impact, norm):
        payload = stem.word_ranks if stem.bitmap else stem.impacts
        return listed_frequency(segment, payload - segment.address, posting)
    return frequency_of(impact, norm)


@inline
def length_of(segment: Handle, document: int) -> int:
    return read_number(segment, segment.lengths, document)


@inline
def copy_stem(source: int, target: int) -> None:
    for word in range(STEM_WORDS):
        span_at(target, STEM_WORDS, np.int64)[word] = span_at(source, STEM_WORDS, np.int64)[word]
