"""Where a term's postings meet some ascending documents. Postings are read where they lie.

A record need only be located. A few documents meet few of its pages, and just those are verified.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import lower_bound
from salton.jit.bits import LANES, lowest_bit, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import equal_to
from salton.jit.spans import I64, U32, span_at
from salton.segment.frequencies import WINDOW_BITS
from salton.segment.handle import Handle, checked, clusters_of, lines_for, read
from salton.segment.postings import (
    TermRecord,
    bit_at,
    bitmap_at,
    listed_documents,
    postings_before,
    verify_documents,
)

# A binary search costs about as much as comparing this many documents with a vector of postings.
_SEARCH_COST = 16
# With more than two documents for each of its pages, a bitmap is verified whole.
_DOCUMENTS_PER_CHECK = 4096


class Pairs(NamedTuple):
    """For each document that has the term: its index among the documents and the postings."""

    places: U32
    postings: U32


@inline
def new_pairs(documents: int, arena: I64) -> Pairs:
    return Pairs(take(arena, documents + LANES, np.uint32), take(arena, documents + 1, np.uint32))


@inline
def verify_bits(segment: Handle, bitmap: int, documents: U32) -> None:
    """Verify the lines of a bitmap in the file that hold some documents' bits."""
    if len(documents) * _DOCUMENTS_PER_CHECK > segment.documents:
        checked(segment, bitmap, 64 * lines_for(segment.documents))
        return
    for index in range(len(documents)):
        checked(segment, bitmap + (documents[index] >> 3), 1)


@kernel
def places_in_bitmap(bitmap: I64, documents: U32, places: U32) -> int:
    count = 0
    for place in range(len(documents)):
        places[count] = place
        count += bit_at(bitmap, documents[place])
    return count


@kernel
def _pair_windows(segment: Handle, record: TermRecord, documents: U32, pairs: Pairs) -> int:
    """Each document meets 64 postings at once. Lanes past a window's end are masked."""
    windows = clusters_of(segment.documents, WINDOW_BITS)
    ends = read(segment, record.window_ends, windows, np.uint32)
    halves = span_at(segment.address + record.numbers, record.size + LANES, np.uint16)
    place = count = 0
    while place < len(documents):
        window = documents[place] >> WINDOW_BITS
        first, start, end = window << WINDOW_BITS, ends[window - 1] if window else 0, ends[window]
        checked(segment, record.numbers + 2 * start, 2 * (end - start))
        for block in range(start, end, LANES):
            last = first | halves[min(block + LANES, end) - 1]
            filled = shift_right(-1, max(block + LANES - end, 0))
            while documents[place] <= last:
                found = equal_to(halves, block, documents[place]) & filled
                pairs.places[count], pairs.postings[count] = place, block + lowest_bit(found)
                count, place = count + (found != 0), place + 1
                if place == len(documents):
                    return count
        while place < len(documents) and documents[place] >> WINDOW_BITS == window:
            place += 1
    return count


@kernel
def _pair_short_list(listed: U32, documents: U32, pairs: Pairs) -> int:
    count = 0
    for posting in range(len(listed)):
        place = min(lower_bound(documents, 0, listed[posting]), len(documents) - 1)
        pairs.places[count], pairs.postings[count] = place, posting
        count += documents[place] == listed[posting]
    return count


@kernel
def find_places(
    segment: Handle, record: TermRecord, documents: U32, pairs: Pairs, arena: I64
) -> int:
    """Count the documents that have a term, and fill in at least their `places`."""
    if not len(documents):
        return 0
    if record.bitmap:
        spend(arena, len(documents))
        verify_bits(segment, record.bitmap, documents)
        bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
        return places_in_bitmap(bitmap, documents, pairs.places)
    if record.window_ends and record.size * _SEARCH_COST > len(documents):
        spend(arena, len(documents) + record.size // LANES)
        return _pair_windows(segment, record, documents, pairs)
    mark = arena[0]
    verify_documents(segment, record)
    count = _pair_short_list(listed_documents(segment, record, arena), documents, pairs)
    arena[0] = mark
    return count


@kernel
def find_pairs(
    segment: Handle, record: TermRecord, documents: U32, pairs: Pairs, arena: I64
) -> int:
    """Like `find_places`, with their `postings` too."""
    count = find_places(segment, record, documents, pairs, arena)
    if record.bitmap:
        lines = lines_for(segment.documents)
        bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
        line_ranks = read(segment, record.line_ranks, lines, np.uint32)
        for index in range(count):
            document = documents[pairs.places[index]]
            pairs.postings[index] = postings_before(bitmap, line_ranks, document)
    return count
