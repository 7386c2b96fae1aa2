"""The last step of a ranked query: exact scores for a few documents of a segment."""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.bits import LANES, lowest_bit, prefetch
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import equal_to
from salton.jit.spans import I64, U16, U32, Records, span_at
from salton.search.ranked.formula import Formula, posting_score
from salton.search.ranked.stems import (
    Stem,
    block_for,
    ends_of,
    halves_of,
    posting_in_bitmap,
    ranks_of,
    with_slack,
)
from salton.segment.frequencies import WINDOW_BITS
from salton.segment.handle import Handle, checked
from salton.segment.postings import bit_at, bitmap_at


class _Chosen(NamedTuple):
    """The documents to score, in the form of a stem's list."""

    documents: U32
    halves: U16
    ends: U32  # Of each run of ascending documents that share a window.


class _Pairs(NamedTuple):
    """Where a stem meets the chosen documents."""

    places: U32
    postings: U32


@kernel
def gather_numbers(segment: Handle, section: int, documents: U32, numbers: U32) -> None:
    """Read a section's uint32 for each document. Checks come first, so cache misses overlap."""
    for place in range(len(documents)):
        checked(segment, section + 4 * documents[place], 1)
    stored = span_at(segment.address + section, segment.documents, np.uint32)
    for place in range(len(documents)):
        numbers[place] = stored[documents[place]]


@inline
def _intersect(few: U16, many: U16, in_few: U32, in_many: U32, starts: tuple[int, int]) -> int:
    """List where the common items are, counting from `starts`. Returns how many there are."""
    block = count = 0
    for index in range(len(few)):
        block = block_for(many, block, few[index])
        place = block + lowest_bit(equal_to(with_slack(many), block, few[index]))
        in_few[count], in_many[count] = starts[0] + index, starts[1] + place
        count += place < min(block + LANES, len(many))
    return count


@kernel
def _pair_list(segment: Handle, stem: Stem, chosen: _Chosen, pairs: _Pairs) -> int:
    ends, count, place = ends_of(segment, stem), 0, 0
    for run in range(len(chosen.ends)):
        window = chosen.documents[place] >> WINDOW_BITS
        posting = ends[window - 1] if window else 0
        ours, theirs = (
            chosen.halves[place : chosen.ends[run]],
            halves_of(stem)[posting : ends[window]],
        )
        places, postings = pairs.places[count:], pairs.postings[count:]
        if len(ours) <= len(theirs):
            count += _intersect(ours, theirs, places, postings, (place, posting))
        else:
            count += _intersect(theirs, ours, postings, places, (posting, place))
        place = chosen.ends[run]
    return count


@kernel
def _pair_bitmap(segment: Handle, stem: Stem, documents: U32, pairs: _Pairs) -> int:
    bitmap, count = bitmap_at(stem.bitmap, segment.documents), 0
    for place in range(len(documents)):
        pairs.places[count] = place
        count += bit_at(bitmap, documents[place])
    ranks = ranks_of(segment, stem)
    for index in range(count):
        pairs.postings[index] = posting_in_bitmap(bitmap, ranks, documents[pairs.places[index]])
    return count


@kernel
def score_documents(
    segment: Handle, formula: Formula, stems: Records[Stem], documents: U32, totals: U32, arena: I64
) -> None:
    """Add the scores of some documents to their `totals`. They should mostly ascend."""
    mark, size, runs = arena[0], len(documents), 0
    lengths, halves = take(arena, size, np.uint32), take(arena, size + LANES, np.uint16)
    ends = take(arena, size + 1, np.uint32)
    pairs = _Pairs(take(arena, size + 1, np.uint32), take(arena, size + 1, np.uint32))
    gather_numbers(segment, segment.lengths, documents, lengths)
    for place in range(size):
        halves[place], ends[runs] = documents[place], place + 1
        document, following = documents[place], documents[min(place + 1, size - 1)]
        runs += (following <= document) | (following >> WINDOW_BITS != document >> WINDOW_BITS)
    chosen = _Chosen(documents, halves[:size], ends[:runs])
    for number in range(len(stems)):
        stem = stems[number]
        if not stem.size:
            continue
        spend(arena, 4 * size)
        if stem.bitmap:
            count = _pair_bitmap(segment, stem, documents, pairs)
        else:
            count = _pair_list(segment, stem, chosen, pairs)
        for index in range(count):
            prefetch(stem.impacts + pairs.postings[index])
        for index in range(count):
            place, posting = pairs.places[index], pairs.postings[index]
            prefetch(segment.address + segment.ranks + 4 * documents[place])  # For the final order.
            totals[place] += posting_score(
                segment, formula, stem, posting, documents[place], lengths[place]
            )
    arena[0] = mark
