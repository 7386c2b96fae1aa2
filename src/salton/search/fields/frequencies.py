"""Frequencies and lengths under any weights of the fields.

Weights are whole numbers of steps, so sums are exact, whichever field is the largest.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill, lower_bound
from salton.jit.bits import LINE_WORDS
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U32, Records, record_dtype, span_at
from salton.schema.fields import STEMS
from salton.search.ranked.postings import Stem, frequency_in, postings_of
from salton.segment.field_stems import LENGTHS, read_varint
from salton.segment.handle import Handle, lines_for
from salton.segment.lexicon import find_term
from salton.segment.positions import count_positions
from salton.segment.postings import (
    LISTING_SLACK,
    bit_at,
    is_live,
    list_bits,
    listed_documents,
    open_term,
    set_bit,
)

_PAST_THE_END = 2**62


class Split:
    """The addresses and sizes of a segment's sections in `segment/field_stems.py`."""

    numbers: int
    fields: int
    bits: int
    starts: int
    stems: int
    count: int  # Of the runs.
    runs: int
    size: int
    stored: int  # Of the stored lengths, all verified.
    lengths: int  # Of a weighted length for each document, or 0 if the stored ones serve.


SPLIT = record_dtype(Split)


class FieldWeights(NamedTuple):
    """By field number."""

    stored: I64  # The schema's.
    wanted: I64  # In steps.


class Counted(NamedTuple):
    documents: U32  # Ascending, deleted ones included.
    frequencies: I64  # In steps.


@inline
def _run(split: Split, stem: int) -> U8:
    stems = span_at(split.stems, split.count, np.uint32)
    number = lower_bound(stems, 0, stem)
    if number == len(stems) or stems[number] != stem:
        return span_at(0, 0, np.uint8)
    starts = span_at(split.starts, split.count + 1, np.uint32)
    return span_at(split.runs, split.size, np.uint8)[starts[number] : starts[number + 1]]


@inline
def _next_entry(split: Split, run: U8, offset: int, document: int) -> tuple[int, int, int]:
    """Its document, its field's number, and the offset after it."""
    if offset == len(run):
        return _PAST_THE_END, 0, offset
    number, offset = read_varint(run, offset)
    numbers = span_at(split.numbers, split.fields, np.uint32)
    return document + (number >> split.bits), numbers[1 + (number & (1 << split.bits) - 1)], offset


@inline
def _largest(split: Split, weights: FieldWeights) -> tuple[int, int]:
    """The largest field's stored weight, and its wanted one."""
    field = span_at(split.numbers, 1, np.uint32)[0]
    return weights.stored[field], weights.wanted[field]


@inline
def _reweighted(rest: int, stored: int, wanted: int) -> int:
    return wanted * (rest if stored == 1 else rest // stored)


@inline
def stored_lengths(segment: Handle, split: Split) -> U32:
    return span_at(split.stored, segment.documents, np.uint32)


@entry
def weigh_lengths(
    arena: I64,
    segments: Records[Handle],
    splits: Records[Split],
    number: int,
    weights: FieldWeights,
    lengths: I64,
) -> int:
    segment, split = segments[number], splits[number]
    run, stored = _run(split, LENGTHS), stored_lengths(segment, split)
    upcoming, field, offset = _next_entry(split, run, 0, 0)
    old, new = _largest(split, weights)
    for document in range(segment.documents):
        rest, total = stored[document], 0
        while upcoming == document:
            words, offset = read_varint(run, offset)
            rest -= words * weights.stored[field]
            total += words * weights.wanted[field]
            upcoming, field, offset = _next_entry(split, run, offset, upcoming)
        assert rest >= 0
        lengths[document] = total + _reweighted(rest, old, new)
    return 0


@kernel
def count_stem(
    segment: Handle, split: Split, key: U8, stem: Stem, weights: FieldWeights, arena: I64
) -> Counted:
    """For an opened stem that the segment has."""
    documents, run = postings_of(segment, stem, arena), _run(split, find_term(segment, STEMS, key))
    frequencies, stored = take(arena, len(documents), np.int64), stored_lengths(segment, split)
    upcoming, field, offset = _next_entry(split, run, 0, 0)
    old, new = _largest(split, weights)
    for posting in range(len(documents)):
        document, total = documents[posting], 0
        rest = frequency_in(segment, stem, posting, stored[document])
        while upcoming == document:
            rest, total = rest - weights.stored[field], total + weights.wanted[field]
            upcoming, field, offset = _next_entry(split, run, offset, upcoming)
        assert rest >= 0 and upcoming > document
        frequencies[posting] = total + _reweighted(rest, old, new)
    return Counted(documents, frequencies)


@kernel
def listed(bitmap: I64, most: int, arena: I64) -> Counted:
    """The documents of a set, with room for their frequencies."""
    documents, count = take(arena, most + LISTING_SLACK, np.uint32), 0
    for word in range(len(bitmap)):
        if bitmap[word]:
            count = list_bits(bitmap[word], word << 6, documents, count)
    return Counted(documents[:count], take(arena, count, np.int64))


@inline
def terms_in(segment: Handle, tables: I64, place: int) -> U32:
    """`tables` has the address, the size and the weight of one TERMS table after another."""
    table = span_at(tables[place], tables[place + 1], np.uint32)
    return table[table[segment.number] : table[segment.number + 1]]


@kernel
def count_words(segment: Handle, tables: I64, most: int, arena: I64) -> tuple[Counted, int]:
    """All words of the tables as one. Also returns the number of live documents."""
    seen = take(arena, LINE_WORDS * lines_for(segment.documents), np.int64)
    sums = take(arena, segment.documents, np.int64)  # Set only where `seen`.
    fill(seen, 0)
    mark, live = arena[0], 0
    for place in range(0, len(tables), 3):
        terms = terms_in(segment, tables, place)
        for index in range(len(terms)):
            record = open_term(segment, terms[index])
            documents = listed_documents(segment, record, arena)
            counts = take(arena, len(documents) + 1, np.uint32)
            spend(arena, count_positions(segment, record, counts))
            for posting in range(len(documents)):
                document = documents[posting]
                so_far = sums[document] & -bit_at(seen, document)
                sums[document] = so_far + counts[posting] * tables[place + 2]
                set_bit(seen, document)
            arena[0] = mark
    counted = listed(seen, most, arena)
    for posting in range(len(counted.documents)):
        counted.frequencies[posting] = sums[counted.documents[posting]]
        live += is_live(segment, counted.documents[posting])
    return counted, live
