"""Phrases and NEAR: which candidates have their words in the right places. See program.py.

An interval is one int64. From the high bits down, it holds the candidate's index, the position of
its first word, and the distance to its last. So intervals sort by candidate and then by position.
"""

import numpy as np

from salton.jit.arena import ArenaFullError, spend, take, unused
from salton.jit.arrays import fill, sort
from salton.jit.bits import LINE_WORDS, fill_line, line_within, lowest_bit
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.search.boolean.program import (
    JOIN,
    NARROW,
    OCCUR,
    STEP_SIZE,
    UNION,
    VERIFY,
    Join,
    Program,
    step_at,
    terms_of,
)
from salton.segment.handle import Handle
from salton.segment.intersection import find_pairs, new_pairs
from salton.segment.positions import read_positions
from salton.segment.postings import locate_term

_POSITION_BITS, _LENGTH_BITS = 31, 22
_CANDIDATE_SHIFT = _POSITION_BITS + _LENGTH_BITS
_LENGTH_MASK = (1 << _LENGTH_BITS) - 1
_INTERVAL_WORK = 4
_BEYOND = 2**63 - 1
CANDIDATES = 1 << 63 - _CANDIDATE_SHIFT


@inline
def _candidate(interval: int) -> int:
    return interval >> _CANDIDATE_SHIFT


@inline
def _first(interval: int) -> int:
    """The position includes the candidate's index, so those of two candidates are never near."""
    return interval >> _LENGTH_BITS


@inline
def _last(interval: int) -> int:
    return _first(interval) + (interval & _LENGTH_MASK)


@kernel
def _sorted_distinct(count: int, arena: I64) -> I64:
    """Take the `count` intervals in the arena's unused space, sorted and without repeats."""
    intervals, disorder = take(arena, count, np.int64), False
    for index in range(1, count):
        disorder |= intervals[index - 1] >= intervals[index]
    if not disorder:
        return intervals
    sort(intervals, arena)
    kept = 1
    for index in range(1, count):
        intervals[kept] = intervals[index]
        kept += intervals[kept] != intervals[kept - 1]
    return intervals[:kept]


@inline
def _as_intervals(positions: I64) -> int:
    """One term's, in place. A position that comes n times is n words wide. Returns how many."""
    has_repeats = False
    for index in range(1, len(positions)):
        has_repeats |= positions[index] == positions[index - 1]
    for index in range(len(positions)):
        positions[index] <<= _LENGTH_BITS
    if not has_repeats:
        return len(positions)
    count = 1
    for index in range(1, len(positions)):
        if _first(positions[index]) == _first(positions[count - 1]):
            positions[count - 1] += 1
        else:
            positions[count] = positions[index]
            count += 1
    return count


@kernel
def _occurrences(segment: Handle, terms: U32, candidates: U32, places: I64, arena: I64) -> I64:
    """The sorted intervals of `terms`, in at least the candidates at `places`."""
    documents, bases = take(arena, len(places), np.uint32), take(arena, len(places), np.int64)
    pairs, count = new_pairs(len(places), arena), 0
    for at in range(len(places)):
        documents[at] = candidates[places[at]]
    found, mark = unused(arena), arena[0]
    for index in range(len(terms) if len(places) else 0):
        arena[0] = mark + (8 * count + 63 & -64)
        record = locate_term(segment, terms[index])
        matched = find_pairs(segment, record, documents, pairs, arena)
        for at in range(matched):
            bases[at] = places[pairs.places[at]] << _POSITION_BITS
        added = read_positions(segment, record, pairs.postings[:matched], bases, found[count:])
        count += _as_intervals(found[count : count + added])
        spend(arena, _INTERVAL_WORK * (len(places) + added))
    arena[0] = mark
    return _sorted_distinct(count, arena)


@inline
def _spanning(first: int, other: int) -> int:
    return first << _LENGTH_BITS | _last(other) - first


@inline
def _find_starts(intervals: I64, starts: U32) -> None:
    """Where each candidate's intervals start, or 0 if it has none."""
    fill(starts, 0)
    for index in range(len(intervals) - 1, -1, -1):
        starts[_candidate(intervals[index])] = index


@kernel
def _join(left: I64, right: I64, join: Join, starts: U32, count: int, arena: I64) -> int:
    """Append to the `count` intervals in unused space those from `left` to a later `right`.

    Each of `left` meets eight of `right` at once, from where its candidate `starts` among them.
    """
    joined, passed = unused(arena), 0
    padded = span_at(address_of(right), len(right) + LINE_WORDS, np.int64)
    spend(arena, _INTERVAL_WORK * (len(left) + len(right)))
    _find_starts(right, starts)
    for index in range(len(left)):
        first, last = _first(left[index]), _last(left[index])
        low, high = last + 1 << _LENGTH_BITS, last + 2 + join.distance << _LENGTH_BITS
        passed = max(passed, starts[_candidate(left[index])])
        while passed + LINE_WORDS < len(right) and right[passed + LINE_WORDS - 1] < left[index]:
            passed += LINE_WORDS
        other = passed
        while True:
            if count + LINE_WORDS > len(joined):
                raise ArenaFullError()
            near = line_within(padded, other, low, high)
            near &= (1 << min(len(right) - other, LINE_WORDS)) - 1
            # The first is written whether or not there is one, which no processor could predict.
            joined[count] = _spanning(first, padded[other + (lowest_bit(near) & LINE_WORDS - 1)])
            count, near = count + (near != 0), near & near - 1
            while near:
                joined[count] = _spanning(first, right[other + lowest_bit(near)])
                count, near = count + 1, near & near - 1
            other += LINE_WORDS
            if other >= len(right) or right[other - 1] >= high:
                break
            spend(arena, _INTERVAL_WORK * LINE_WORDS)
    return count


@kernel
def _flag_near(
    left: I64, right: I64, reach: tuple[int, int], starts: U32, flags: U8, arena: I64
) -> None:
    """Flag candidates where one of `right` starts within `reach` before or after one of `left`."""
    padded, passed = take(arena, len(right) + LINE_WORDS, np.int64), 0
    spend(arena, _INTERVAL_WORK * (len(left) + len(right)))
    for index in range(len(right)):
        padded[index] = right[index]
    fill_line(padded, len(right), _BEYOND)
    _find_starts(right, starts)
    for index in range(len(left)):
        first, end = _first(left[index]) << _LENGTH_BITS, _last(left[index]) + 1 << _LENGTH_BITS
        low, high = first - (reach[0] << _LENGTH_BITS), end + (reach[1] << _LENGTH_BITS)
        other = max(passed, starts[_candidate(left[index])])
        near = line_within(padded, other, low, high) ^ line_within(padded, other, first, end)
        while padded[other + LINE_WORDS - 1] < high and not near:
            spend(arena, _INTERVAL_WORK * LINE_WORDS)
            other += LINE_WORDS
            passed = other if padded[other - 1] < low else passed
            near = line_within(padded, other, low, high) ^ line_within(padded, other, first, end)
        flags[_candidate(left[index])] |= near != 0


@inline
def _has_wide(intervals: I64) -> bool:
    lengths = 0
    for index in range(len(intervals)):
        lengths |= intervals[index]
    return lengths & _LENGTH_MASK != 0


@kernel
def _one_each(left: I64, right: I64, join: Join, starts: U32, arena: I64) -> I64:
    """One interval for each candidate in which `_join` would find any."""
    flags, reach = take(arena, len(starts), np.uint8), join.distance + 1
    fill(flags, 0)
    # A single word ends where it starts, so one pass finds those on either side.
    needs_two = not join.is_ordered and _has_wide(right)
    back = 0 if join.is_ordered or needs_two else reach
    _flag_near(left, right, (back, reach), starts, flags, arena)
    if needs_two:
        _flag_near(right, left, (0, reach), starts, flags, arena)
    intervals, kept = take(arena, len(flags) + 1, np.int64), 0
    for place in range(len(flags)):
        intervals[kept] = place << _CANDIDATE_SHIFT
        kept += flags[place]
    return intervals[:kept]


@kernel
def _candidates_in(intervals: I64, arena: I64) -> I64:
    """The indexes of the candidates that have any of the sorted intervals."""
    places, count, previous = take(arena, CANDIDATES + 1, np.int64), 0, -1
    for index in range(len(intervals)):
        place = _candidate(intervals[index])
        places[count] = place
        count += place != previous
        previous = place
    arena[0] -= 8 * (CANDIDATES + 1 - count) & -64
    return places[:count]


@kernel
def _intervals(segment: Handle, program: Program, candidates: U32, arena: I64) -> I64:
    """The sorted intervals that the block of one VERIFY finds in the candidates."""
    # An entry is the address and length of some intervals, or of the places that a NARROW saved.
    stack, top = take(arena, 2 * (len(program.steps) // STEP_SIZE), np.int64), 0
    assert len(candidates) <= CANDIDATES
    places, starts = take(arena, len(candidates), np.int64), take(arena, len(candidates), np.uint32)
    for place in range(len(places)):
        places[place] = place
    result = places
    for at in range(0, len(program.steps), STEP_SIZE):
        step, _ = step_at(program, at)
        if step.action == OCCUR:
            terms = terms_of(segment, step, program.keys, arena)
            result = _occurrences(segment, terms, candidates, places, arena)
        elif step.action == NARROW:
            result, places = places, _candidates_in(result, arena)
        elif step.action == JOIN:
            top -= 6
            left = span_at(stack[top], stack[top + 1], np.int64)
            places = span_at(stack[top + 2], stack[top + 3], np.int64)
            join = Join(step.start, step.middle, step.end)
            if join.needs_one:
                result = _one_each(left, result, join, starts, arena)
            else:
                count = _join(left, result, join, starts, 0, arena)
                if not join.is_ordered:
                    count = _join(result, left, join, starts, count, arena)
                result = _sorted_distinct(count, arena)
        else:
            assert step.action == UNION
            united, count = unused(arena), 0
            for _ in range(step.start):
                top -= 2
                part = span_at(stack[top], stack[top + 1], np.int64)
                if count + len(part) > len(united):
                    raise ArenaFullError()
                for index in range(len(part)):
                    united[count + index] = part[index]
                count += len(part)
            result = _sorted_distinct(count, arena)
        stack[top], stack[top + 1] = address_of(result), len(result)
        top += 2
    return result


@kernel
def count_matches(
    segment: Handle, program: Program, candidates: U32, counts: I64, arena: I64
) -> None:
    """For each of at most CANDIDATES documents, count the positions where a match starts."""
    intervals, previous = _intervals(segment, program, candidates, arena), -1
    fill(counts, 0)
    for index in range(len(intervals)):
        counts[_candidate(intervals[index])] += _first(intervals[index]) != previous
        previous = _first(intervals[index])


@kernel
def verified(segment: Handle, checks: Program, documents: U32, arena: I64) -> int:
    """Move the ascending documents that pass every VERIFY of `checks` to the front; count them."""
    mark, at, count = arena[0], 0, len(documents)
    while at < len(checks.steps):
        step, end = step_at(checks, at)
        assert step.action == VERIFY
        program, kept = Program(checks.steps[at + STEP_SIZE : end], checks.keys), 0
        for first in range(0, count, CANDIDATES):
            candidates = documents[first : min(first + CANDIDATES, count)]
            places = _candidates_in(_intervals(segment, program, candidates, arena), arena)
            for index in range(len(places)):
                documents[kept] = candidates[places[index]]
                kept += 1
            arena[0] = mark
        at, count = end, kept
    return count
