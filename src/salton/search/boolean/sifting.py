"""A program that requires a rare word starts from that word's list, and never looks elsewhere.

The list is sifted through the other required leaves, rarest first, and then through those that are
dropped. Steps only remove documents, so their order cannot matter. What cannot be done on a list is
left to matching.py.
"""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill, sort
from salton.jit.bits import LANES, at_least, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import list_lanes
from salton.jit.spans import I64, U32, address_of, span_at
from salton.search.boolean.program import (
    BITMAP,
    DROP,
    FOUND,
    KEEP,
    PUSH,
    SUBTRACT,
    Program,
    Step,
    step_at,
)
from salton.segment.handle import Handle
from salton.segment.intersection import find_places, new_pairs, places_in_bitmap
from salton.segment.postings import bitmap_at, listed_documents, locate_term, open_term

# A sieve is its cost, above the place of its step. Only a rare word costs less than _FREQUENT.
_PLACE_BITS = 28
_FREQUENT, _GIVEN, _DROPPED = 1 << 32, 1 << 33, 1 << 34
# A word is a term in each default field. With more than this, a bitmap unites them quicker.
_MOST_TERMS = 16


@inline
def _found(step: Step) -> U32:
    return span_at(step.start, step.end, np.uint32)


@inline
def _is_sieve(step: Step) -> bool:
    is_word = step.leaf == FOUND and step.end <= _MOST_TERMS
    return step.action <= DROP and (is_word or step.leaf == BITMAP)


@inline
def _step_of(program: Program, sieve: int) -> Step:
    return step_at(program, sieve & (1 << _PLACE_BITS) - 1)[0]


@kernel
def _cost(segment: Handle, step: Step) -> int:
    if step.action == DROP or step.leaf == BITMAP:
        return _DROPPED if step.action == DROP else _GIVEN
    terms, size, is_frequent = _found(step), 0, False
    for index in range(len(terms)):
        record = locate_term(segment, terms[index])
        size, is_frequent = size + record.size, is_frequent | (record.bitmap != 0)
    return min(size, _FREQUENT - 1) + _FREQUENT * is_frequent


@kernel
def sieves_of(segment: Handle, program: Program, arena: I64) -> tuple[I64, Program]:
    """The sieves in their order, and the other steps. There are none without a rare word."""
    sieves = take(arena, len(program.steps), np.int64)
    others = take(arena, len(program.steps), np.int64)
    at = depth = count = size = 0
    while at < len(program.steps):
        step, end = step_at(program, at)
        if depth == 0 and _is_sieve(step):
            spend(arena, LANES)
            sieves[count], count = _cost(segment, step) << _PLACE_BITS | at, count + 1
        else:
            for place in range(at, end):
                others[size], size = program.steps[place], size + 1
        at, depth = end, depth + (step.action == PUSH) - (step.action == SUBTRACT)
    sort(sieves[:count], arena)
    if count and sieves[0] >> _PLACE_BITS < _FREQUENT:
        return sieves[:count], Program(others[:size], program.keys)
    return sieves[:0], program


@kernel
def _united(left: U32, right: U32, arena: I64) -> U32:
    """As with `listed_documents`, NO_DOCUMENT follows both lists and the result."""
    united = take(arena, len(left) + len(right) + 1, np.uint32)
    ours = span_at(address_of(left), len(left) + 1, np.uint32)
    theirs = span_at(address_of(right), len(right) + 1, np.uint32)
    here = there = count = 0
    while here + there < len(left) + len(right):
        one, other = ours[here], theirs[there]
        united[count] = min(one, other)
        here, there, count = here + (one <= other), there + (other <= one), count + 1
    united[count] = ours[here]
    return united[:count]


@kernel
def leading_documents(segment: Handle, program: Program, sieves: I64, arena: I64) -> U32:
    """Those of the first sieve, in the arena."""
    terms, documents = _found(_step_of(program, sieves[0])), take(arena, 0, np.uint32)
    for index in range(len(terms)):
        listed = listed_documents(segment, open_term(segment, terms[index]), arena)
        documents = _united(documents, listed, arena) if index else listed
    return documents


@inline
def _picked(documents: U32, places: U32) -> U32:
    for index in range(len(places)):
        documents[index] = documents[places[index]]
    return documents[: len(places)]


@kernel
def _through(segment: Handle, step: Step, documents: U32, arena: I64) -> U32:
    pairs, marks = new_pairs(len(documents), arena), take(arena, len(documents) + LANES, np.uint8)
    terms, count = _found(step), 0
    fill(marks, 0)
    for index in range(1 if step.leaf == BITMAP else len(terms)):
        if step.leaf == BITMAP:
            given = bitmap_at(step.start + 8 * segment.first_word, segment.documents)
            count = places_in_bitmap(given, documents, pairs.places)
        else:
            record = locate_term(segment, terms[index])
            count = find_places(segment, record, documents, pairs, arena)
        for pair in range(count):
            marks[pairs.places[pair]] = 1
    count, flip = 0, 0 if step.action == KEEP else -1
    for start in range(0, len(documents), LANES):
        kept = at_least(marks, start, 1) ^ flip
        kept &= shift_right(-1, max(start + LANES - len(documents), 0))
        count = list_lanes(pairs.places, count, kept, start)
    return _picked(documents, pairs.places[:count])


@kernel
def sifted(segment: Handle, program: Program, sieves: I64, documents: U32, arena: I64) -> U32:
    """Move the live documents that pass all sieves but the first to the front."""
    mark = arena[0]
    for index in range(1, len(sieves)):
        if len(documents):
            spend(arena, len(documents))
            documents = _through(segment, _step_of(program, sieves[index]), documents, arena)
            arena[0] = mark
    if segment.live:
        places = take(arena, len(documents) + 1, np.uint32)
        count = places_in_bitmap(bitmap_at(segment.live, segment.documents), documents, places)
        documents, arena[0] = _picked(documents, places[:count]), mark
    return documents
