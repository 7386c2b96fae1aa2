"""Each term's documents and its row of the characteristic vectors.

The section `records` gives, as a uint32 in units of four bytes, where the count of each term's
record lies in `postings`. An id has no record: `records` holds its one document instead. The count
decides the rest of the layout:

    payload     a stem: see frequencies.py
    row         a stem: a byte for each cluster, its highest impact in 255ths, rounded up
    count       uint32, of the documents
    documents   a few:     uint32 each
                more:      uint32 count up to the end of each window of 65,536; uint16 low halves
                frequent:  from a multiple of 64, a bitmap in lines of 512 bits; uint32 count
                           before each line
    row         others: a bitmap of the clusters where some document has the term; if the term is
                frequent, another of those where every document has it
    payload     a word: see positions.py

A term has a row only if it is in enough clusters; a rarer term's list serves as its row. A stem's
own parts lie before the count and a word's after the documents, so a stem and a word with the same
documents share one record.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.bits import LANES, LINE_WORDS, at_least, count_bits, count_line, lowest_bit
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U32, address_of, span_at
from salton.segment.frequencies import WINDOW_BITS, word_ranks_size
from salton.segment.handle import (
    LINE_BITS,
    Handle,
    checked,
    clusters_of,
    lines_for,
    read,
    read_number,
)

_FREQUENT_SHARE = 64
_CLUSTERS_PER_DOCUMENT_FOR_BYTE_ROW = 4
_CLUSTERS_PER_DOCUMENT_FOR_BIT_ROW = 16
_FEW = 8
LISTING_SLACK = 4
NO_DOCUMENT = 0xFFFFFFFF


class TermRecord(NamedTuple):
    """The offsets of a record's parts. A part that is absent has offset 0."""

    size: int  # The number of documents.
    numbers: int
    window_ends: int
    bitmap: int
    line_ranks: int
    row: int
    every_row: int
    payload: int
    end: int  # Of the documents, and of any rows after them.


@inline
def _windows(documents: int) -> int:
    return clusters_of(documents, WINDOW_BITS)


@kernel
def record_at(
    start: int, size: int, documents: int, cluster_bits: int, is_stem: bool
) -> TermRecord:
    numbers = window_ends = bitmap = line_ranks = row = every_row = 0
    offset = start + 4
    if size > _FEW and size * _FREQUENT_SHARE > documents:
        bitmap = (offset + 63) & -64
        line_ranks = bitmap + 64 * lines_for(documents)
        offset = line_ranks + 4 * lines_for(documents)
    elif size > 2 * _windows(documents):
        window_ends, numbers = offset, offset + 4 * _windows(documents)
        offset = (numbers + 2 * size + 3) & -4
    else:
        numbers = offset
        offset += 4 * size
    clusters = clusters_of(documents, cluster_bits)
    share = _CLUSTERS_PER_DOCUMENT_FOR_BYTE_ROW if is_stem else _CLUSTERS_PER_DOCUMENT_FOR_BIT_ROW
    has_row = bitmap != 0 or (size > _FEW and size * share > clusters)
    if is_stem:
        row = start - clusters if has_row else 0
        payload = start - clusters * has_row - size
        payload = payload - word_ranks_size(documents) & -2 if bitmap else payload
    else:
        if has_row:
            row, offset = offset, offset + 64 * lines_for(clusters)
        if bitmap:
            every_row, offset = offset, offset + 64 * lines_for(clusters)
        payload = offset
    return TermRecord(
        size, numbers, window_ends, bitmap, line_ranks, row, every_row, payload, offset
    )


@inline
def stem_bytes(size: int, documents: int, cluster_bits: int) -> int:
    """How far before the count a stem's payload starts."""
    return -record_at(0, size, documents, cluster_bits, True).payload


@inline
def set_bit(bits: I64, bit: int) -> None:
    bits[bit >> 6] |= 1 << (bit & 63)


@inline
def bit_at(bits: I64, bit: int) -> int:
    return bits[bit >> 6] >> (bit & 63) & 1


@inline
def bitmap_at(address: int, bits: int) -> I64:
    return span_at(address, LINE_WORDS * lines_for(bits), np.int64)


@inline
def is_live(segment: Handle, document: int) -> bool:
    return not segment.live or bit_at(bitmap_at(segment.live, segment.documents), document) != 0


@kernel
def write_documents(base: int, record: TermRecord, postings: U32, documents: int) -> None:
    """Write ascending document numbers into zeroed memory."""
    if record.bitmap:
        bitmap = bitmap_at(base + record.bitmap, documents)
        for index in range(len(postings)):
            set_bit(bitmap, postings[index])
        line_ranks = span_at(base + record.line_ranks, lines_for(documents), np.uint32)
        for line in range(1, len(line_ranks)):
            before = count_line(bitmap, LINE_WORDS * (line - 1), LINE_WORDS)
            line_ranks[line] = line_ranks[line - 1] + before
    elif record.window_ends:
        ends = span_at(base + record.window_ends, _windows(documents), np.uint32)
        halves = span_at(base + record.numbers, len(postings), np.uint16)
        for index in range(len(postings)):
            halves[index] = postings[index]
            ends[postings[index] >> WINDOW_BITS] = index + 1
        for window in range(1, len(ends)):
            ends[window] = max(ends[window], ends[window - 1])
    else:
        numbers = span_at(base + record.numbers, len(postings), np.uint32)
        for index in range(len(postings)):
            numbers[index] = postings[index]


@kernel
def write_bit_rows(
    base: int, record: TermRecord, postings: U32, documents: int, cluster_bits: int
) -> None:
    clusters = clusters_of(documents, cluster_bits)
    some = bitmap_at(base + record.row, clusters)
    every = bitmap_at(base + record.every_row, clusters)
    for index in range(len(postings)):
        cluster = postings[index] >> cluster_bits
        set_bit(some, cluster)
        first = cluster << cluster_bits
        last = min(first + (1 << cluster_bits), documents) - 1
        if postings[index] == last and record.every_row and index >= last - first:
            every[cluster >> 6] |= (postings[index - (last - first)] == first) << (cluster & 63)


@kernel
def locate_term(segment: Handle, term: int) -> TermRecord:
    """Where a term's parts are. The caller verifies what it reads of them."""
    entry = read_number(segment, segment.records, term)
    if 0 <= term - segment.first_id < segment.documents:
        return TermRecord(1, segment.records + 4 * term, 0, 0, 0, 0, 0, 0, 0)
    start = segment.postings + 4 * entry
    is_stem = term < read(segment, segment.tag_starts, 2, np.uint32)[1]
    size = read_number(segment, start, 0)
    return record_at(start, size, segment.documents, segment.cluster_bits, is_stem)


@inline
def verify_documents(segment: Handle, record: TermRecord) -> None:
    """And any rows after them."""
    first = record.bitmap or record.window_ends or record.numbers
    checked(segment, first, max(record.end - first, 1))


@kernel
def open_term(segment: Handle, term: int) -> TermRecord:
    """Where a term's parts are. All but the payload is verified."""
    record = locate_term(segment, term)
    verify_documents(segment, record)
    if 0 < record.row < (record.bitmap or record.numbers):
        checked(segment, record.row, clusters_of(segment.documents, segment.cluster_bits))
    return record


@kernel
def listed_documents(segment: Handle, record: TermRecord, arena: I64) -> U32:
    """A term's ascending documents, in the arena. NO_DOCUMENT follows them, for `seek`."""
    spend(arena, LANES + 4 * record.size)  # With what the caller does for each document.
    listed = take(arena, record.size + LANES + 1, np.uint32)
    if record.bitmap:
        bitmap, count = bitmap_at(segment.address + record.bitmap, segment.documents), 0
        for word in range(len(bitmap)):
            count = list_bits(bitmap[word], word << 6, listed, count)
        assert count == record.size
    elif record.window_ends:
        ends = span_at(segment.address + record.window_ends, _windows(segment.documents), np.uint32)
        halves = span_at(segment.address + record.numbers, record.size, np.uint16)
        start = 0
        for window in range(len(ends)):
            for index in range(start, ends[window]):
                listed[index] = window << WINDOW_BITS | halves[index]
            start = ends[window]
    else:
        numbers = span_at(segment.address + record.numbers, record.size, np.uint32)
        for index in range(record.size):
            listed[index] = numbers[index]
    for lane in range(LANES + 1):
        listed[record.size + lane] = NO_DOCUMENT
    return listed[: record.size]


@kernel
def count_within(segment: Handle, term: int, within: I64, arena: I64) -> int:
    """An empty `within` stands for all documents."""
    mark, record, count = arena[0], open_term(segment, term), 0
    if not len(within):
        return record.size
    if record.bitmap:
        bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
        spend(arena, len(bitmap))
        for word in range(len(bitmap)):
            count += count_bits(bitmap[word] & within[word])
    else:
        listed = listed_documents(segment, record, arena)
        for index in range(len(listed)):
            count += bit_at(within, listed[index])
    arena[0] = mark
    return count


@inline
def allowed_part(segment: Handle, members: I64) -> I64:
    """A segment's part of a set, or without one its live documents. Empty stands for all."""
    address = address_of(members) + 8 * segment.first_word if len(members) else segment.live
    return bitmap_at(address, segment.documents if address else 0)


@inline
def seek(listed: U32, start: int, document: int) -> int:
    """The first posting from `start` on whose document is not before `document`."""
    padded = span_at(address_of(listed), len(listed) + LANES + 1, np.uint32)
    assert start <= len(listed)
    while padded[start + LANES] < document:
        start += LANES
    return start + lowest_bit(at_least(padded, start, document))


@inline
def list_bits(word: int, first: int, listed: U32, count: int) -> int:
    """Append `first` + the index of each set bit. Returns the new count.

    Writes up to LISTING_SLACK items more, so that the number of bits is seldom branched on.
    """
    end = count + count_bits(word)
    while True:
        for _ in range(LISTING_SLACK):
            listed[count] = first + lowest_bit(word)
            count += 1
            word &= word - 1
        if not word:
            return end


@inline
def postings_before(bitmap: I64, line_ranks: U32, document: int) -> int:
    """How many of a frequent term's documents come before `document`."""
    word, line = document >> 6, document >> LINE_BITS
    in_line = count_line(bitmap, line * LINE_WORDS, word & (LINE_WORDS - 1))
    return line_ranks[line] + in_line + count_bits(bitmap[word] & (1 << (document & 63)) - 1)
