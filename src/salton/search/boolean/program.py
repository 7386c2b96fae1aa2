"""A Boolean query as kernels run it: steps that only ever remove documents from a set.

    KEEP, DROP  keep, or drop, the documents that have any term of a leaf
    PUSH        go on with a copy of the set
    SUBTRACT    remove what is left of the copy from the set that it was made of
    VERIFY      keep the documents in which a block of positional steps finds an interval

So `a OR b` is PUSH, DROP a, DROP b, SUBTRACT, and no clause looks at a document that an earlier one
has decided. The block of a VERIFY works on a stack of sorted lists of intervals (proximity.py):

    OCCUR       push every occurrence of a leaf
    NARROW      up to the matching JOIN, look only at the documents in the top list
    JOIN        replace two lists by the intervals that start in one and end in the other
    UNION       replace `start` lists by all their intervals
"""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.segment.handle import Handle
from salton.segment.lexicon import LOOKUP_STAGES, MISSING, expect_term, find_term, first_term_from

KEEP, DROP, PUSH, SUBTRACT, VERIFY, OCCUR, NARROW, JOIN, UNION = range(9)

# A leaf is one KEY; the key NUMBERED `start` among keys that each follow a byte with their size; a
# range of KEYS; a table of TERMS at an address (uint32: where each segment's terms start, then the
# terms); a BITMAP; or the `end` terms that were FOUND in one segment, at an address.
KEY, NUMBERED, KEYS, TERMS, BITMAP, FOUND = range(6)
# A key with this tag is looked up in every default field.
DEFAULT_FIELDS = -1
_SPACE = ord(" ")
_LOOKUP_WORK = 32
_MOST_HINTED_STEPS, _CACHED_DOCUMENTS = 64, 2**14


class Step(NamedTuple):
    action: int
    leaf: int
    tag: int
    # Offsets into the program's keys: one key is start:end, and two meet at `middle`.
    start: int
    middle: int
    end: int


class Join(NamedTuple):
    """What the `start`, `middle` and `end` of a JOIN mean."""

    distance: int  # The most words between the two sides.
    is_ordered: int
    needs_one: int  # Only whether a document has a match matters, and not where.


STEP_SIZE = len(Step._fields)
_LEAF, _TAG, _START, _END = map(Step._fields.index, ("leaf", "tag", "start", "end"))
# A step without its action, and steps laid end to end. They are plain because planning is timed.
Leaf = tuple[int, int, int, int, int]
Steps = list[int]
PUSH_STEP, SUBTRACT_STEP, _NARROW_STEP = (Step(a, 0, 0, 0, 0, 0) for a in (PUSH, SUBTRACT, NARROW))


class Program(NamedTuple):
    steps: I64
    keys: U8


def join_steps(right: Sequence[int], distance: int, is_ordered: bool) -> Steps:
    """The steps that follow those of a left side to join it with `right`."""
    return [*_NARROW_STEP, *right, JOIN, 0, 0, distance, is_ordered, False]


def union_steps(choices: list[Steps]) -> Steps:
    return choices[0] if len(choices) == 1 else [*chain(*choices), UNION, 0, 0, len(choices), 0, 0]


def verify_steps(choices: list[Steps]) -> Steps:
    """A VERIFY that passes if any choice matches. Each ends in a JOIN, which gets `needs_one`."""
    for steps in choices:
        steps[-1] = True
    block = union_steps(choices)
    return [VERIFY, 0, 0, len(block) // STEP_SIZE, 0, 0, *block]


@inline
def step_at(program: Program, at: int) -> tuple[Step, int]:
    """A step, and where the next one starts. A VERIFY includes its block of `start` steps."""
    row = program.steps[at : at + STEP_SIZE]
    step = Step(row[0], row[1], row[2], row[3], row[4], row[5])
    return step, at + STEP_SIZE * (1 + step.start * (step.action == VERIFY))


@kernel
def alternatives(program: Program) -> Program:
    """The steps with the terms of `a` or `a OR b OR ...`, if a program is only that. Else none."""
    steps, last = program.steps, len(program.steps) - STEP_SIZE
    is_or = last > 0 and steps[0] == PUSH and steps[last] == SUBTRACT
    leaves = steps[STEP_SIZE:last] if is_or else steps[: STEP_SIZE * (last == 0)]
    for at in range(0, len(leaves), STEP_SIZE):
        if leaves[at] != (DROP if is_or else KEEP) or leaves[at + _LEAF] == BITMAP:
            return Program(steps[:0], program.keys)
    return Program(leaves, program.keys)


@inline
def key_from(keys: U8, start: int) -> U8:
    """The key that runs from `start` to the next space, line break or padding."""
    end = start
    while keys[end] > _SPACE:
        end += 1
    return keys[start:end]


@inline
def _key_of(step: Step, keys: U8) -> U8:
    if step.leaf == KEY:
        return keys[step.start : step.end]
    start = 0
    for _ in range(step.start):
        start += keys[start] + 1
    return keys[start + 1 : start + 1 + keys[start]]


@inline
def _tags_of(segment: Handle, program: Program, at: int) -> I64:
    if program.steps[at + _TAG] == DEFAULT_FIELDS:
        return span_at(segment.default_tags, segment.default_count, np.int64)
    return program.steps[at + _TAG : at + _TAG + 1]


@kernel
def terms_of(segment: Handle, step: Step, keys: U8, arena: I64) -> U32:
    """The segment's terms that a leaf stands for."""
    assert step.leaf != BITMAP
    if step.leaf == FOUND:
        return span_at(step.start, step.end, np.uint32)
    if step.leaf == TERMS:
        table = span_at(step.start, step.end, np.uint32)
        return table[table[segment.number] : table[segment.number + 1]]
    if step.leaf == KEYS:
        first = first_term_from(segment, step.tag, keys[step.start : step.middle])
        end = first_term_from(segment, step.tag, keys[step.middle : step.end])
        terms = take(arena, max(end - first, 0), np.uint32)
        for index in range(len(terms)):
            terms[index] = first + index
        return terms
    key = _key_of(step, keys)
    defaults = span_at(segment.default_tags, segment.default_count, np.int64)
    terms, count = take(arena, len(defaults) + 1, np.uint32), 0
    spend(arena, _LOOKUP_WORK * len(terms))
    for index in range(len(defaults) if step.tag == DEFAULT_FIELDS else 1):
        term = find_term(segment, defaults[index] if step.tag == DEFAULT_FIELDS else step.tag, key)
        terms[count] = term
        count += term != MISSING
    arena[0] -= 4 * (len(terms) - count) & -64
    return terms[:count]


@kernel
def looked_up(segment: Handle, program: Program, arena: I64) -> Program:
    """The program for one segment, in which the keys of KEEP and DROP are FOUND once for all."""
    steps = take(arena, len(program.steps), np.int64)
    for at in range(len(steps)):
        steps[at] = program.steps[at]
    is_hinted = STEP_SIZE < len(steps) <= _MOST_HINTED_STEPS * STEP_SIZE
    is_hinted &= segment.documents > _CACHED_DOCUMENTS
    for stage in range(0 if is_hinted else LOOKUP_STAGES, LOOKUP_STAGES + 1):
        at = 0
        while at < len(steps):
            step, end = step_at(program, at)
            if step.action <= DROP and step.leaf <= NUMBERED and stage < LOOKUP_STAGES:
                key, tags = _key_of(step, program.keys), _tags_of(segment, program, at)
                for index in range(len(tags)):
                    expect_term(segment, tags[index], key, stage)
            elif step.action <= DROP and step.leaf <= NUMBERED:
                terms = terms_of(segment, step, program.keys, arena)
                steps[at + _LEAF], steps[at + _START] = FOUND, address_of(terms)
                steps[at + _END] = len(terms)
            at = end
    return Program(steps, program.keys)
