"""The second level of a Boolean query: running the program on the covering clusters' documents.

A program that requires a rare word starts from that word's documents instead (sifting.py).
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, LINE_WORDS, fill_line
from salton.jit.compiler import entry, kernel
from salton.jit.interpreter import made, new_int, new_tuple, release_gil, set_tuple_item, take_gil
from salton.jit.lanes import list_lanes
from salton.jit.spans import I64, U8, U32, Object, Records, address_of, span_at
from salton.search.boolean.covering import count_covered, covered_lines, covering_clusters
from salton.search.boolean.program import (
    BITMAP,
    KEEP,
    PUSH,
    STEP_SIZE,
    SUBTRACT,
    VERIFY,
    Program,
    Step,
    alternatives,
    looked_up,
    step_at,
    terms_of,
)
from salton.search.boolean.proximity import CANDIDATES, verified
from salton.search.boolean.sets import (
    Set,
    add_terms,
    copy_of,
    drop_terms,
    fill_set,
    live_part,
    narrow,
    set_of,
    size_of,
)
from salton.search.boolean.sifting import leading_documents, sieves_of, sifted
from salton.segment.handle import LINE_BITS, Handle, lines_for
from salton.segment.numbering import document_base
from salton.segment.postings import bitmap_at, open_term, set_bit


class Counts(NamedTuple):
    total: int
    opened: int  # Clusters.
    scanned: int  # The documents that were looked at.


@kernel
def _apply_leaf(segment: Handle, current: Set, step: Step, keys: U8, arena: I64) -> Set:
    flip = 0 if step.action == KEEP else -1
    if step.leaf == BITMAP:
        given = bitmap_at(step.start + 8 * segment.first_word, segment.documents)
        return narrow(current, current, given, flip)
    terms = terms_of(segment, step, keys, arena)
    if flip:
        return drop_terms(segment, current, terms, arena)
    offset = open_term(segment, terms[0]).bitmap if len(terms) == 1 else 0
    if offset:
        return narrow(current, current, bitmap_at(segment.address + offset, segment.documents), 0)
    lacking = drop_terms(segment, copy_of(current, arena), terms, arena)
    return narrow(current, current, lacking.bits, -1)


@kernel
def _verify(segment: Handle, current: Set, program: Program, arena: I64) -> None:
    """Keep the documents that pass one VERIFY. Lines that become empty stay listed."""
    candidates, count = take(arena, CANDIDATES + LANES, np.uint32), 0
    for index in range(len(current.lines)):
        first = current.lines[index] * LINE_WORDS
        for word in range(first, first + LINE_WORDS):
            count = list_lanes(candidates, count, current.bits[word], word << 6)
        fill_line(current.bits, first, 0)
        if count > CANDIDATES - (1 << LINE_BITS) or index == len(current.lines) - 1:
            for place in range(verified(segment, program, candidates[:count], arena)):
                set_bit(current.bits, candidates[place])
            count = 0


@kernel
def _run(segment: Handle, program: Program, current: Set, arena: I64) -> Set:
    at = outer = 0
    while at < len(program.steps):
        (step, end), mark = step_at(program, at), arena[0]
        spend(arena, LINE_WORDS * len(current.lines))
        if step.action == PUSH:
            saved = take(arena, 5, np.int64)  # A stack frame, which SUBTRACT restores.
            saved[0], saved[1], saved[2] = outer, mark, address_of(current.bits)
            saved[3], saved[4] = address_of(current.lines), len(current.lines)
            current, outer = copy_of(current, arena), address_of(saved)
            mark = arena[0]
        elif step.action == SUBTRACT:
            saved = span_at(outer, 5, np.int64)
            bits = span_at(saved[2], len(current.bits), np.int64)
            before = Set(bits, span_at(saved[3], saved[4], np.uint32))
            current, outer, mark = narrow(before, before, current.bits, -1), saved[0], saved[1]
        elif step.action == VERIFY:
            _verify(segment, current, Program(program.steps[at:end], program.keys), arena)
        elif len(current.lines):
            current = _apply_leaf(segment, current, step, program.keys, arena)
        at, arena[0] = end, mark
    assert outer == 0  # Every PUSH had its SUBTRACT.
    return current


@kernel
def _unite(segment: Handle, leaves: Program, current: Set, arena: I64) -> None:
    """Adding to an empty set takes fewer passes than a PUSH and a SUBTRACT."""
    mark = arena[0]
    for at in range(0, len(leaves.steps), STEP_SIZE):
        terms = terms_of(segment, step_at(leaves, at)[0], leaves.keys, arena)
        add_terms(segment, current, terms, arena)
        arena[0] = mark


@kernel
def _count_clusters(segment: Handle, documents: U32) -> int:
    count, cluster_bits = min(len(documents), 1), segment.cluster_bits
    for index in range(1, len(documents)):
        count += documents[index - 1] ^ documents[index] >= 1 << cluster_bits
    return count


@kernel
def _match(
    segment: Handle, given: Program, prune: bool, own: I64, arena: I64
) -> tuple[Counts, U32]:
    """The hits are returned as a list, or else fill the bitmap `own` if that is not empty."""
    program, words = looked_up(segment, given, arena), LINE_WORDS * lines_for(segment.documents)
    bits, documents = own if len(own) else take(arena, words, np.int64), take(arena, 0, np.uint32)
    pruning = Program(program.steps if prune else program.steps[:0], program.keys)
    sieves, others = sieves_of(segment, pruning, arena)
    if len(sieves):
        documents = leading_documents(segment, program, sieves, arena)
        opened, scanned = _count_clusters(segment, documents), len(documents)
        documents = sifted(segment, program, sieves, documents, arena)
        if not len(others.steps) or step_at(others, 0)[0].action == VERIFY:
            total = verified(segment, others, documents, arena)
            return Counts(total, opened, scanned), documents[:total]
        fill(own, 0)
        current = _run(segment, others, set_of(segment, documents, bits, arena), arena)
    else:
        covering, leaves = covering_clusters(segment, pruning, arena), alternatives(pruning)
        opened, scanned = count_covered(segment, covering)
        current = Set(bits, covered_lines(segment, covering, arena))
        fill(own, 0)
        fill_set(segment, current, 0 if len(leaves.steps) else -1)
        _unite(segment, leaves, current, arena)
        current = live_part(segment, current)
        current = current if len(leaves.steps) else _run(segment, program, current, arena)
    return Counts(size_of(current), opened, scanned), documents[:0]


@kernel
def _fill_with(bits: I64, documents: U32) -> None:
    fill(bits, 0)
    for index in range(len(documents)):
        set_bit(bits, documents[index])


@kernel
def mark_hits(
    segments: Records[Handle], program: Program, prune: bool, hits: I64, few: U32, arena: I64
) -> tuple[Counts, U32]:
    """Fill the bitmap `hits`, unless that is empty or the hits are returned as global documents.

    They are if there is room in `few`, and they were all found as lists.
    """
    mark, total, opened, scanned, is_listed = arena[0], 0, 0, 0, len(hits) > 0
    for place in range(len(segments)):
        segment = segments[place]
        words = LINE_WORDS * lines_for(segment.documents)
        own = hits[segment.first_word :][:words] if len(hits) else hits
        counts, documents = _match(segment, program, prune, own, arena)
        is_list = len(documents) == counts.total
        if is_listed and not (is_list and total + counts.total <= len(few)):
            _fill_with(hits[: segment.first_word], few[:total])
            is_listed = False
        for index in range(len(documents) if is_listed else 0):
            few[total + index] = document_base(segment) + documents[index]
        if is_list and len(own) and not is_listed:
            _fill_with(own, documents)
        total, opened = total + counts.total, opened + counts.opened
        scanned, arena[0] = scanned + counts.scanned, mark
    return Counts(total, opened, scanned), few[: total if is_listed else 0]


@entry
def find_hits(
    arena: I64, segments: Records[Handle], program: Program, prune: bool, hits: I64
) -> Object:
    """The fields of `Counts`. Unless it is empty, the bitmap `hits` is filled."""
    reset(arena)
    thread = release_gil()
    counts, _ = mark_hits(segments, program, prune, hits, take(arena, 0, np.uint32), arena)
    if not counts.total:
        fill(hits, 0)
    take_gil(thread)
    fields = made(new_tuple(3))
    set_tuple_item(fields, 0, made(new_int(counts.total)))
    set_tuple_item(fields, 1, made(new_int(counts.opened)))
    set_tuple_item(fields, 2, made(new_int(counts.scanned)))
    return fields
