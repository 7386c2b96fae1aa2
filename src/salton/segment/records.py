"""Sorted occurrences to the records of the `postings` section.

A stem has no occurrences of its own: it sums those of its sources, which are its words and its
UNPLACED terms. If one of the words has all the stem's documents, the two share a record.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arrays import fill
from salton.jit.bits import LANES, LINE_WORDS, at_least, lowest_bit
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U16, U32, address_of, span_at
from salton.schema.fields import TAGS_PER_FIELD, UNPLACED, WORDS
from salton.segment.frequencies import (
    Impacts,
    find_impacts,
    room_for_exceptions,
    write_byte_row,
    write_impacts,
    write_word_ranks,
)
from salton.segment.handle import clusters_of, lines_for
from salton.segment.positions import DOCUMENT_SHIFT, write_positions
from salton.segment.postings import (
    LISTING_SLACK,
    TermRecord,
    bitmap_at,
    list_bits,
    record_at,
    stem_bytes,
    write_bit_rows,
    write_documents,
)

NO_ROOM = -1
NO_STEM = 0xFFFFFFFF
# No positions take more: six bytes of gap, and a block's end.
_BYTES_PER_OCCURRENCE = 10
_SLACK = 128


class Shape(NamedTuple):
    """What records need to know of their segment."""

    lengths: U32
    cluster_bits: int
    norm_base: float
    norm_slope: float


class Sources(NamedTuple):
    """Terms that have occurrences, in the order of their stems. Those without a stem come last."""

    starts: I64  # Of each one's occurrences, and of their end.
    counted: U32  # How many count for the stem. Any others follow those, and ascend likewise.
    stems: U32  # By their places in the lexicon.
    weights: U8
    tags: U16


class Scratch(NamedTuple):
    sums: U32  # By document. This and the next two are zero between uses.
    # Flags are bytes, because successive changes to one word would wait for each other.
    seen: U8  # By document.
    seen_blocks: U8  # By 64 documents.
    postings: U32
    frequencies: U32
    word_postings: U32
    impacts: U8
    coarse: U32


class Written(NamedTuple):
    """The records, and the offset of each source's own and of its stem's."""

    out: U8
    own: I64
    stems: I64


def new_scratch(documents: int) -> Scratch:
    blocks = (documents >> 6) + 1
    return Scratch(
        np.zeros(documents, np.uint32),
        np.zeros(LANES * blocks, np.uint8),
        np.zeros(blocks + LANES - 1 & -LANES, np.uint8),
        np.empty(documents + LISTING_SLACK, np.uint32),
        np.empty(documents, np.uint32),
        np.empty(documents + 1, np.uint32),
        np.empty(documents, np.uint8),
        np.empty(documents, np.uint32),
    )


@inline
def counted_in(occurrences: I64, sources: Sources, source: int) -> I64:
    return occurrences[sources.starts[source] : sources.starts[source] + sources.counted[source]]


@inline
def end_of_stem(sources: Sources, first: int) -> int:
    """The source after the last one with the stem of `first`. One without a stem stands alone."""
    end, stem = first + 1, sources.stems[first]
    while end < len(sources.stems) and stem != NO_STEM and sources.stems[end] == stem:
        end += 1
    return end


@kernel
def _distinct_documents(occurrences: I64, postings: U32) -> U32:
    count, previous = 0, -1
    for index in range(len(occurrences)):
        document = postings[count] = occurrences[index] >> DOCUMENT_SHIFT
        assert document >= previous
        count, previous = count + (document != previous), document
    return postings[:count]


@kernel
def _count_one(occurrences: I64, weight: int, scratch: Scratch) -> int:
    """List a stem's documents and frequencies, if it has one source. Returns their number."""
    count, previous, total = 0, -1, 0
    for index in range(len(occurrences)):
        document = occurrences[index] >> DOCUMENT_SHIFT
        is_new = int(document != previous)
        count, total, previous = count + is_new, (total & is_new - 1) + weight, document
        scratch.postings[count - 1], scratch.frequencies[count - 1] = document, total
    return count


@kernel
def _add_source(occurrences: I64, weight: int, scratch: Scratch) -> None:
    for index in range(len(occurrences)):
        document = occurrences[index] >> DOCUMENT_SHIFT
        scratch.sums[document] += weight
        scratch.seen[document] = scratch.seen_blocks[document >> 6] = 1


@kernel
def _take_sums(scratch: Scratch) -> int:
    """List the documents and frequencies that were added. Returns their number."""
    count = 0
    for first in range(0, len(scratch.seen_blocks), LANES):
        blocks = at_least(scratch.seen_blocks, first, 1)
        while blocks:
            block, blocks = first + lowest_bit(blocks), blocks & blocks - 1
            seen, scratch.seen_blocks[block] = at_least(scratch.seen, block << 6, 1), 0
            count = list_bits(seen, block << 6, scratch.postings, count)
    for posting in range(count):
        document = scratch.postings[posting]
        scratch.frequencies[posting], scratch.sums[document] = scratch.sums[document], 0
        scratch.seen[document] = 0
    return count


@kernel
def _all_occurrences(occurrences: I64, sources: Sources, source: int, spare: I64) -> I64:
    """A source's occurrences in order, whether or not they count for its stem."""
    both = occurrences[sources.starts[source] : sources.starts[source + 1]]
    left, right = 0, sources.counted[source]
    middle = right
    if middle == 0 or middle == len(both):
        return both
    for index in range(len(both)):
        from_left = right == len(both) or (left < middle and both[left] <= both[right])
        spare[index] = both[left if from_left else right]
        left, right = left + from_left, right + (not from_left)
    return spare[: len(both)]


@inline
def _are_equal(left: U32, right: U32) -> bool:
    difference = len(left) ^ len(right)
    for index in range(0 if difference else len(left)):
        difference |= left[index] ^ right[index]
    return not difference


@kernel
def _write_stem(base: int, record: TermRecord, postings: U32, stem: Impacts, shape: Shape) -> None:
    documents, address = len(shape.lengths), base + record.payload
    ranks = span_at(address, LINE_WORDS * lines_for(documents) if record.bitmap else 0, np.uint16)
    write_word_ranks(ranks, bitmap_at(base + record.bitmap, 64 * len(ranks)))
    write_impacts(address, address + 2 * len(ranks), stem)
    if record.row:
        row = span_at(base + record.row, clusters_of(documents, shape.cluster_bits), np.uint8)
        write_byte_row(row, postings, stem.impacts, shape.cluster_bits)


@kernel
def _write_record(
    out: U8, size: int, postings: U32, stem: Impacts, own: I64, tag: int, shape: Shape
) -> tuple[int, int]:
    """Append the record of a `stem`, of a term with its `own` occurrences, or of both.

    Returns its offset and the new size, or NO_ROOM twice.
    """
    base, documents, cluster_bits = address_of(out), len(shape.lengths), shape.cluster_bits
    start, is_stem = size, len(stem.impacts) > 0
    if is_stem:
        start += room_for_exceptions(stem) + stem_bytes(len(postings), documents, cluster_bits)
    start = start + 3 & -4
    record = record_at(start, len(postings), documents, cluster_bits, not len(own))
    if size == NO_ROOM or record.end + _BYTES_PER_OCCURRENCE * len(own) + _SLACK > len(out):
        return NO_ROOM, NO_ROOM
    fill(out[size : record.end], 0)
    span_at(base + start, 1, np.uint32)[0] = len(postings)
    write_documents(base, record, postings, documents)
    if is_stem:
        as_stem = record_at(start, len(postings), documents, cluster_bits, True)
        _write_stem(base, as_stem, postings, stem, shape)
    if len(own) and record.row:
        write_bit_rows(base, record, postings, documents, cluster_bits)
    if len(own) and tag & TAGS_PER_FIELD - 1 == WORDS:
        return start, write_positions(base + record.end, own, len(postings)) - base
    return start, record.end


@entry
def write_records(
    occurrences: I64, spare: I64, sources: Sources, shape: Shape, scratch: Scratch, written: Written
) -> int:
    """Returns the size, or NO_ROOM. `spare` has room for any source's occurrences."""
    size = first = 0
    norms = shape.norm_base, shape.norm_slope
    while first < len(sources.tags) and size != NO_ROOM:
        end, count = end_of_stem(sources, first), 0
        if end > first + 1:
            for source in range(first, end):
                counted = counted_in(occurrences, sources, source)
                _add_source(counted, sources.weights[source], scratch)
            count = _take_sums(scratch)
        elif sources.stems[first] != NO_STEM:
            counted = counted_in(occurrences, sources, first)
            count = _count_one(counted, sources.weights[first], scratch)
        postings = scratch.postings[:count]
        room = Impacts(scratch.frequencies, scratch.impacts, scratch.coarse)
        stem, offset = find_impacts(postings, shape.lengths, norms, room), NO_ROOM
        no_stem = Impacts(stem.frequencies, stem.impacts[:0], stem.coarse[:0])
        for source in range(first, end):
            tag = sources.tags[source]
            if tag & TAGS_PER_FIELD - 1 != UNPLACED:
                own = _all_occurrences(occurrences, sources, source, spare)
                documents = _distinct_documents(own, scratch.word_postings)
                shares = offset == NO_ROOM and _are_equal(documents, postings)
                start, size = _write_record(
                    written.out, size, documents, stem if shares else no_stem, own, tag, shape
                )
                written.own[source], offset = start, start if shares else offset
        if count and offset == NO_ROOM:
            offset, size = _write_record(written.out, size, postings, stem, spare[:0], 0, shape)
        fill(written.stems[first:end], offset)
        first = end
    if size == NO_ROOM:
        return NO_ROOM
    fill(written.out[size : size + 64], 0)
    return size + 63 & -64
