"""A word's payload: where it stands in each of its documents.

    block_ends  uint32 offset within `gaps` after each block of 32 documents
    gaps        for each position, its distance from the one before, in the low 7 bits of
                1 byte (below 112), 2 bytes (below 2,032) or 6 bytes (127, then the distance,
                highest bits first). The top bit marks a document's last byte, so one vector
                comparison finds where 64 bytes' documents end.

Positions count from 0 in each field, and skip VALUE_GAP between two values of a field. An extra
word shares the position of the first word that it stands over, and has it once for each of them.
"""

import numpy as np

from salton import limits
from salton.jit.arena import ArenaFullError
from salton.jit.bits import (
    LANES,
    at_least,
    count_bits,
    eight_bytes,
    nth_bit,
    prefetch,
    shift_right,
    sum_bytes,
)
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.segment.handle import Handle, checked, read
from salton.segment.postings import TermRecord

VALUE_GAP = limits.NEAR_DISTANCE + 1
LONGEST_GAP_BYTES = 6
_BLOCK_BITS = 5
_BLOCK = 1 << _BLOCK_BITS
_ONE_BYTE = 112
_SIX_BYTES = 127
_TWO_BYTES = _ONE_BYTE + ((_SIX_BYTES - _ONE_BYTE) << 7)
_LAST = 0x80
_LAST_BITS = int.from_bytes(bytes([_LAST] * 8), signed=True)
# Added to each byte, this sets its top bit unless it is a whole gap.
_TO_OVERFLOW = int.from_bytes(bytes([_LAST - _ONE_BYTE] * 8))
# An occurrence is document << DOCUMENT_SHIFT | position. A stem's has a weight for a position.
DOCUMENT_SHIFT, POSITION_MASK = 32, 0xFFFFFFFF


@kernel
def write_positions(address: int, occurrences: I64, documents: int) -> int:
    """Write ascending occurrences. Returns the address after the payload."""
    block_ends = span_at(address, (documents + _BLOCK - 1) >> _BLOCK_BITS, np.uint32)
    first_gap = address + 4 * len(block_ends)
    gaps = span_at(first_gap, LONGEST_GAP_BYTES * len(occurrences), np.uint8)
    size = posting = previous = 0
    for index in range(len(occurrences)):
        occurrence = occurrences[index]
        following = occurrences[index + 1] if index + 1 < len(occurrences) else -1
        is_last = int((occurrence ^ following) >> DOCUMENT_SHIFT != 0)
        gap = (occurrence & POSITION_MASK) - previous
        if gap >= _TWO_BYTES:
            gaps[size] = _SIX_BYTES
            for byte in range(1, 5):
                gaps[size + byte] = gap >> 7 * (5 - byte) & 0x7F
            size += 5
        elif gap >= _ONE_BYTE:
            gap -= _ONE_BYTE
            gaps[size] = _ONE_BYTE + (gap >> 7)
            size += 1
        gaps[size] = gap & 0x7F | is_last * _LAST
        size += 1
        block_ends[posting >> _BLOCK_BITS] = size
        posting += is_last
        previous = occurrence & POSITION_MASK & is_last - 1
    return first_gap + size


@inline
def _after_documents(gaps: U8, count: int) -> int:
    offset, ends = 0, at_least(gaps, 0, _LAST)
    starts = ends << 1 | 1
    while count_bits(starts) <= count:
        offset, count, carry = offset + LANES, count - count_bits(starts), shift_right(ends, 63)
        ends = at_least(gaps, offset, _LAST)
        starts = ends << 1 | carry
    return offset + nth_bit(starts, count)


@inline
def _long_gap(gaps: U8, offset: int) -> tuple[int, int]:
    """A gap of any size, and the offset of its last byte."""
    gap = gaps[offset] & 0x7F
    if gap == _SIX_BYTES:
        gap = 0
        for byte in range(1, LONGEST_GAP_BYTES):
            gap = gap << 7 | gaps[offset + byte] & 0x7F
        return gap, offset + LONGEST_GAP_BYTES - 1
    if gap >= _ONE_BYTE:
        return _ONE_BYTE + ((gap - _ONE_BYTE) << 7 | gaps[offset + 1] & 0x7F), offset + 1
    return gap, offset


@kernel
def _locate(segment: Handle, record: TermRecord, postings: U32, places: U8) -> U8:
    """Verify the postings' blocks, and replace each posting by its offset in the returned gaps.

    The loops are short and apart, so that their waits for memory overlap.
    """
    blocks = (record.size + _BLOCK - 1) >> _BLOCK_BITS
    first_gap, size = record.payload + 4 * blocks, 0
    for index in range(len(postings)):
        prefetch(segment.address + record.payload + 4 * (postings[index] >> _BLOCK_BITS))
    for index in range(len(postings)):
        block = postings[index] >> _BLOCK_BITS
        ends = read(segment, record.payload + 4 * (block - 1), 2, np.uint32)
        start = ends[0] * (block > 0)
        places[index], postings[index] = postings[index] & _BLOCK - 1, start
        address, size = checked(segment, first_gap + start, ends[1] - start), max(size, ends[1])
        prefetch(address)
        prefetch(address + LANES)
    gaps = span_at(segment.address + first_gap, size + LANES, np.uint8)
    for index in range(len(postings)):
        postings[index] += _after_documents(gaps[postings[index] :], places[index])
    return gaps


@kernel
def read_positions(
    segment: Handle, record: TermRecord, postings: U32, marks: I64, found: I64
) -> int:
    """Write mark | position for each of the term's `postings`, which are overwritten. Count them.

    No posting waits for the one before, and most take no branch that is hard to predict.
    """
    if len(postings) > len(found):
        raise ArenaFullError()
    scratch = span_at(address_of(found), len(postings), np.uint8)
    gaps, count = _locate(segment, record, postings, scratch), 0
    for index in range(len(postings)):
        offset, position = postings[index], marks[index]
        while True:
            if count + 8 > len(found):
                raise ArenaFullError()
            word = eight_bytes(gaps, offset)
            ends, short = word & _LAST_BITS, word & ~_LAST_BITS
            own = ends ^ ends - 1  # The bits up to the document's last.
            if (short + _TO_OVERFLOW) & _LAST_BITS & own:
                gap, offset = _long_gap(gaps, offset)
                found[count], ends = position + gap, gaps[offset] & _LAST
                count, offset = count + 1, offset + 1
            else:
                sum_bytes(found, count, position, short)
                count, offset = count + (count_bits(own) >> 3), offset + 8
            if ends:
                break
            position = found[count - 1]
    return count


@kernel
def count_positions(segment: Handle, record: TermRecord, counts: U32) -> int:
    """Write how many distinct positions each posting has. Returns the number of bytes read."""
    blocks = (record.size + _BLOCK - 1) >> _BLOCK_BITS
    size: int = read(segment, record.payload, blocks, np.uint32)[blocks - 1]
    gaps = read(segment, record.payload + 4 * blocks, size, np.uint8)
    offset = posting = count = 0
    while offset < size:
        gap, offset = _long_gap(gaps, offset)
        count += (gap != 0) | (count == 0)
        counts[posting], is_last = count, gaps[offset] >> 7
        offset, posting, count = offset + 1, posting + is_last, count & is_last - 1
    return size
