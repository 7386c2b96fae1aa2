"""The second level of a Boolean query: running the program on the covering clusters' documents.

A program that requires a rare word starts from its list instead (sifting.py).

A set is a bitmap and a list of the lines (runs of 512 documents) that may have a member. Only
listed lines are ever read, so the others may hold anything.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import reset, spend, take
from salton.jit.bits import (
    LINE_WORDS,
    and_line,
    count_bits,
    count_line,
    fill_line,
    lowest_bit,
    prefetch,
    shift_right,
)
from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import made, new_int, new_tuple, release_gil, set_tuple_item, take_gil
from salton.jit.spans import I64, U8, U32, Object, Records, address_of, span_at
from salton.search.boolean.covering import covering_clusters
from salton.search.boolean.program import (
    BITMAP,
    KEEP,
    PUSH,
    SUBTRACT,
    VERIFY,
    Program,
    Step,
    looked_up,
    step_at,
    terms_of,
)
from salton.search.boolean.proximity import CANDIDATES, verified
from salton.search.boolean.sifting import leading_documents, sieves_of, sifted
from salton.segment.handle import LINE_BITS, Handle, clusters_of, lines_for
from salton.segment.postings import (
    LISTING_SLACK,
    bit_at,
    bitmap_at,
    list_bits,
    listed_documents,
    open_term,
    seek,
    set_bit,
)

# Seeking a line in postings costs about as much as reading this many of their documents.
_SEEK_COST = 24
_AHEAD = 24
_TERM_WORK = 16
# Words with the first of each 1, 2, 4, ... 64 bits set.
_FIRST_OF_EACH = (-1, *((2**64 - 1) // (2**2**bits - 1) for bits in range(1, 7)))


class _Set(NamedTuple):
    bits: I64
    lines: U32


@kernel
def _narrow(target: _Set, source: _Set, other: I64, flip: int) -> _Set:
    """Fill `target` with the documents of `source` that are in `other`; if `flip`, that are not."""
    kept = 0
    for index in range(len(source.lines)):
        line, later = source.lines[index], source.lines[min(index + _AHEAD, len(source.lines) - 1)]
        prefetch(address_of(other) + 8 * LINE_WORDS * later)
        target.lines[kept] = line
        kept += and_line(target.bits, source.bits, other, line * LINE_WORDS, flip)
    return _Set(target.bits, target.lines[:kept])


@kernel
def _copy(source: _Set, arena: I64) -> _Set:
    room = _Set(take(arena, len(source.bits), np.int64), take(arena, len(source.lines), np.uint32))
    return _narrow(room, source, source.bits, 0)


@inline
def _clear(bits: I64, documents: U32) -> None:
    # Byte by byte, because successive stores to one word would wait for each other.
    octets = span_at(address_of(bits), 8 * len(bits), np.uint8)
    for index in range(len(documents)):
        octets[documents[index] >> 3] &= ~(1 << (documents[index] & 7))


@kernel
def _drop_terms(segment: Handle, current: _Set, terms: U32, arena: I64) -> _Set:
    mark = arena[0]
    for index in range(len(terms)):
        layout = open_term(segment, terms[index])
        spend(arena, _TERM_WORK + LINE_WORDS * len(current.lines))
        if layout.bitmap:
            bitmap = bitmap_at(segment.address + layout.bitmap, segment.documents)
            current = _narrow(current, current, bitmap, -1)
            continue
        listed = listed_documents(segment, layout, arena)
        if len(current.lines) * _SEEK_COST < len(listed):
            end = 0
            for place in range(len(current.lines)):
                start = seek(listed, end, current.lines[place] << LINE_BITS)
                end = seek(listed, start, current.lines[place] + 1 << LINE_BITS)
                _clear(current.bits, listed[start:end])
        else:
            _clear(current.bits, listed)
        arena[0] = mark
    return current


@kernel
def _apply_leaf(segment: Handle, current: _Set, step: Step, keys: U8, arena: I64) -> _Set:
    flip = 0 if step.action == KEEP else -1
    if step.leaf == BITMAP:
        given = bitmap_at(step.start + 8 * segment.first_word, segment.documents)
        return _narrow(current, current, given, flip)
    terms = terms_of(segment, step, keys, arena)
    if flip:
        return _drop_terms(segment, current, terms, arena)
    offset = open_term(segment, terms[0]).bitmap if len(terms) == 1 else 0
    if offset:
        return _narrow(current, current, bitmap_at(segment.address + offset, segment.documents), 0)
    lacking = _drop_terms(segment, _copy(current, arena), terms, arena)
    return _narrow(current, current, lacking.bits, -1)


@kernel
def _verify(segment: Handle, current: _Set, program: Program, arena: I64) -> None:
    """Keep the documents that pass one VERIFY. Lines that become empty stay listed."""
    candidates, count = take(arena, CANDIDATES + LISTING_SLACK, np.uint32), 0
    for index in range(len(current.lines)):
        first = current.lines[index] * LINE_WORDS
        for word in range(first, first + LINE_WORDS):
            if current.bits[word]:
                count = list_bits(current.bits[word], word << 6, candidates, count)
        fill_line(current.bits, first, 0)
        if count > CANDIDATES - (1 << LINE_BITS) or index == len(current.lines) - 1:
            for place in range(verified(segment, program, candidates[:count], arena)):
                set_bit(current.bits, candidates[place])
            count = 0


@kernel
def _opened(segment: Handle, covering: I64, bits: I64, arena: I64) -> _Set:
    """The live documents of each line that holds a covering cluster."""
    documents, per_line_bits = segment.documents, LINE_BITS - segment.cluster_bits
    lines, count, last = take(arena, lines_for(documents) + 1, np.uint32), 0, -1
    in_line = (1 << min(per_line_bits, 6)) - 1
    firsts = _FIRST_OF_EACH[min(per_line_bits, 6)]
    for word in range(len(covering)):
        # Gather the flags of each line's clusters in that of its first.
        flags, reach = covering[word], 1
        while flags and reach <= in_line:
            flags, reach = flags | shift_right(flags, reach), 2 * reach
        flags &= firsts
        while flags:
            line = (word << 6 | lowest_bit(flags)) >> per_line_bits
            lines[count], flags = line, flags & flags - 1
            count, last = count + (line != last), line
    for index in range(count):
        fill_line(bits, lines[index] * LINE_WORDS, -1)
    for word in range(documents >> 6, len(bits)):
        bits[word] &= (1 << max(documents - 64 * word, 0)) - 1
    every = _Set(bits, lines[:count])
    return _narrow(every, every, bitmap_at(segment.live, documents), 0) if segment.live else every


@kernel
def _run(segment: Handle, program: Program, current: _Set, arena: I64) -> _Set:
    at = outer = 0
    while at < len(program.steps):
        (step, end), mark = step_at(program, at), arena[0]
        spend(arena, LINE_WORDS * len(current.lines))
        if step.action == PUSH:
            saved = take(arena, 5, np.int64)  # A stack frame, which SUBTRACT restores.
            saved[0], saved[1], saved[2] = outer, mark, address_of(current.bits)
            saved[3], saved[4] = address_of(current.lines), len(current.lines)
            current, outer = _copy(current, arena), address_of(saved)
            mark = arena[0]
        elif step.action == SUBTRACT:
            saved = span_at(outer, 5, np.int64)
            bits = span_at(saved[2], len(current.bits), np.int64)
            before = _Set(bits, span_at(saved[3], saved[4], np.uint32))
            current, outer, mark = _narrow(before, before, current.bits, -1), saved[0], saved[1]
        elif step.action == VERIFY:
            _verify(segment, current, Program(program.steps[at:end], program.keys), arena)
        elif len(current.lines):
            current = _apply_leaf(segment, current, step, program.keys, arena)
        at, arena[0] = end, mark
    assert outer == 0  # Every PUSH had its SUBTRACT.
    return current


@kernel
def _as_set(segment: Handle, documents: U32, bits: I64, arena: I64) -> _Set:
    lines, count = take(arena, lines_for(segment.documents), np.uint32), 0
    for index in range(len(documents)):
        line = documents[index] >> LINE_BITS
        if not count or line != lines[count - 1]:
            lines[count], count = line, count + 1
            fill_line(bits, line * LINE_WORDS, 0)
        set_bit(bits, documents[index])
    return _Set(bits, lines[:count])


@kernel
def _count_clusters(segment: Handle, documents: U32) -> int:
    count, cluster_bits = min(len(documents), 1), segment.cluster_bits
    for index in range(1, len(documents)):
        count += documents[index - 1] ^ documents[index] >= 1 << cluster_bits
    return count


@kernel
def _count_covered(segment: Handle, covering: I64) -> tuple[int, int]:
    """The clusters, and their documents."""
    count, clusters = 0, clusters_of(segment.documents, segment.cluster_bits)
    for word in range(len(covering)):
        count += count_bits(covering[word])
    unfilled = (clusters << segment.cluster_bits) - segment.documents
    return count, (count << segment.cluster_bits) - unfilled * bit_at(covering, clusters - 1)


@kernel
def _match(
    segment: Handle, given: Program, prune: bool, hits: I64, arena: I64
) -> tuple[int, int, int]:
    program, words = looked_up(segment, given, arena), LINE_WORDS * lines_for(segment.documents)
    bits = hits[segment.first_word :][:words] if len(hits) else take(arena, words, np.int64)
    pruning = Program(program.steps if prune else program.steps[:0], program.keys)
    sieves, others = sieves_of(segment, pruning, arena)
    if len(sieves):
        documents = leading_documents(segment, program, sieves, arena)
        opened, scanned = _count_clusters(segment, documents), len(documents)
        documents = sifted(segment, program, sieves, documents, arena)
        if not len(others.steps) or step_at(others, 0)[0].action == VERIFY:
            total = verified(segment, others, documents, arena)
            for index in range(total if len(hits) else 0):
                set_bit(bits, documents[index])
            return total, opened, scanned
        program, current = others, _as_set(segment, documents, bits, arena)
    else:
        covering = covering_clusters(segment, pruning, arena)
        opened, scanned = _count_covered(segment, covering)
        current = _opened(segment, covering, bits, arena)
    total, lines = 0, _run(segment, program, current, arena).lines
    for index in range(len(lines)):
        total += count_line(bits, lines[index] * LINE_WORDS, LINE_WORDS)
    return total, opened, scanned


@kernel
def mark_hits(
    segments: Records[Handle], program: Program, prune: bool, hits: I64, arena: I64
) -> tuple[int, int, int]:
    """The numbers of hits, of opened clusters and of the documents that were looked at.

    Unless it is empty, the zeroed bitmap `hits` gets the hits.
    """
    mark, total, opened, scanned = arena[0], 0, 0, 0
    for place in range(len(segments)):
        own = _match(segments[place], program, prune, hits, arena)
        total, opened, scanned, arena[0] = total + own[0], opened + own[1], scanned + own[2], mark
    return total, opened, scanned


@entry
def find_hits(
    arena: I64, segments: Records[Handle], program: Program, prune: bool, hits: I64
) -> Object:
    reset(arena)
    thread = release_gil()
    total, opened, scanned = mark_hits(segments, program, prune, hits, arena)
    take_gil(thread)
    counts = made(new_tuple(3))
    set_tuple_item(counts, 0, made(new_int(total)))
    set_tuple_item(counts, 1, made(new_int(opened)))
    set_tuple_item(counts, 2, made(new_int(scanned)))
    return counts
