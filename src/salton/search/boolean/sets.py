"""Sets of a segment's documents, as Boolean programs work on them.

A set is a bitmap and a list of the lines (runs of 512 documents) that may have a member. Only
listed lines are ever read, so the others may hold anything.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.bits import LINE_WORDS, and_line, count_line, fill_line, or_line, prefetch
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.segment.handle import LINE_BITS, Handle, lines_for
from salton.segment.postings import bitmap_at, listed_documents, open_term, seek, set_bit

# Seeking a line in postings costs about as much as reading this many of their documents.
_SEEK_COST = 24
_AHEAD = 24
_TERM_WORK = 16


class Set(NamedTuple):
    bits: I64
    lines: U32


@inline
def _expect_line(bits: I64, lines: U32, index: int) -> None:
    prefetch(address_of(bits) + 8 * LINE_WORDS * lines[min(index + _AHEAD, len(lines) - 1)])


@inline
def _octets(bits: I64) -> U8:
    """Bits are changed byte by byte, because successive stores to one word wait for each other."""
    return span_at(address_of(bits), 8 * len(bits), np.uint8)


@kernel
def narrow(target: Set, source: Set, other: I64, flip: int) -> Set:
    """Fill `target` with the documents of `source` that are in `other`; if `flip`, that are not."""
    kept = 0
    for index in range(len(source.lines)):
        _expect_line(other, source.lines, index)
        line = target.lines[kept] = source.lines[index]
        kept += and_line(target.bits, source.bits, other, line * LINE_WORDS, flip)
    return Set(target.bits, target.lines[:kept])


@kernel
def copy_of(source: Set, arena: I64) -> Set:
    room = Set(take(arena, len(source.bits), np.int64), take(arena, len(source.lines), np.uint32))
    return narrow(room, source, source.bits, 0)


@kernel
def fill_set(segment: Handle, current: Set, word: int) -> None:
    """With all documents of its lines if `word` is -1, and with none if it is 0."""
    for index in range(len(current.lines)):
        fill_line(current.bits, current.lines[index] * LINE_WORDS, word)
    for last in range(segment.documents >> 6, len(current.bits)):
        current.bits[last] &= (1 << max(segment.documents - 64 * last, 0)) - 1


@kernel
def set_of(segment: Handle, documents: U32, bits: I64, arena: I64) -> Set:
    lines, count = take(arena, lines_for(segment.documents), np.uint32), 0
    for index in range(len(documents)):
        line = documents[index] >> LINE_BITS
        if not count or line != lines[count - 1]:
            lines[count], count = line, count + 1
            fill_line(bits, line * LINE_WORDS, 0)
        set_bit(bits, documents[index])
    return Set(bits, lines[:count])


@inline
def live_part(segment: Handle, every: Set) -> Set:
    live = bitmap_at(segment.live, segment.documents)
    return narrow(every, every, live, 0) if segment.live else every


@kernel
def size_of(current: Set) -> int:
    size = 0
    for index in range(len(current.lines)):
        size += count_line(current.bits, current.lines[index] * LINE_WORDS, LINE_WORDS)
    return size


@kernel
def add_terms(segment: Handle, current: Set, terms: U32, arena: I64) -> None:
    """The set's lines must include those of the terms."""
    mark, lines, octets = arena[0], current.lines, _octets(current.bits)
    for index in range(len(terms)):
        record = open_term(segment, terms[index])
        if record.bitmap:
            spend(arena, LINE_WORDS * len(lines))
            bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
            for place in range(len(lines)):
                _expect_line(bitmap, lines, place)
                or_line(current.bits, bitmap, lines[place] * LINE_WORDS)
        else:
            listed = listed_documents(segment, record, arena)
            for place in range(len(listed)):
                octets[listed[place] >> 3] |= 1 << (listed[place] & 7)
            arena[0] = mark


@inline
def _clear(octets: U8, documents: U32) -> None:
    for index in range(len(documents)):
        octets[documents[index] >> 3] &= ~(1 << (documents[index] & 7))


@kernel
def drop_terms(segment: Handle, current: Set, terms: U32, arena: I64) -> Set:
    mark, octets = arena[0], _octets(current.bits)
    for index in range(len(terms)):
        record = open_term(segment, terms[index])
        spend(arena, _TERM_WORK + LINE_WORDS * len(current.lines))
        if record.bitmap:
            bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
            current = narrow(current, current, bitmap, -1)
            continue
        listed = listed_documents(segment, record, arena)
        if len(current.lines) * _SEEK_COST < len(listed):
            end = 0
            for place in range(len(current.lines)):
                start = seek(listed, end, current.lines[place] << LINE_BITS)
                end = seek(listed, start, current.lines[place] + 1 << LINE_BITS)
                _clear(octets, listed[start:end])
        else:
            _clear(octets, listed)
        arena[0] = mark
    return current
