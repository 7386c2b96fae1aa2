"""How close together the typed words stand in a document."""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill, sort
from salton.jit.bits import lowest_bit
from salton.jit.compiler import kernel
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.search.find.occurrences import add_occurrences
from salton.search.find.tries import Trie, trie_in
from salton.search.find.ways import (
    FORM,
    OTHER_WORD,
    PREFIX,
    WORD,
    Ways,
    flags_for,
    key_of_way,
    word_terms,
    words_of_way,
)
from salton.segment.handle import Handle
from salton.segment.positions import DOCUMENT_SHIFT

# A pair of words gets these points if it stands as typed, within _NEAR words, or within _FAR.
_AS_TYPED, _IS_NEAR, _IS_FAR = 3, 2, 1
_NEAR, _FAR = 4, 16
CLOSEST = 99
# Fewer bytes start too many words for their places to mean much.
SHORTEST_PLACED_PREFIX = 3
# The occurrences in so many documents fit the usual arena.
_DOCUMENTS_AT_ONCE = 2**15


@kernel
def _sort_around(found: I64, start: int, end: int, arena: I64) -> None:
    """Sort occurrences, of which those from `start` to `end` are in order already."""
    mark, left = arena[0], end - start
    others = take(arena, len(found) - left, np.int64)
    for index in range(len(others)):
        others[index] = found[index if index < start else index + left]
    sort(others, arena)
    for index in range(left if start else 0):
        found[index] = found[start + index]
    for index in range(len(others) - 1, -1, -1):
        while left and found[left - 1] > others[index]:
            found[left + index], left = found[left - 1], left - 1
        found[left + index] = others[index]
    arena[0] = mark


@kernel
def _occurrences(
    segment: Handle, ways: Ways, word: int, trie: Trie, documents: U32, arena: I64
) -> I64:
    found, longest = take(arena, 0, np.int64), (0, 0)
    for way in range(len(ways.asked.codes)):
        flags, key = flags_for(ways, way, 1 << word), key_of_way(ways, way)
        flags &= WORD | FORM | OTHER_WORD | PREFIX * (len(key) >= SHORTEST_PLACED_PREFIX)
        if flags and words_of_way(ways, way) == 1 << word:
            first, end = word_terms(segment, trie, key, flags)
            for term in range(first, end):
                before = len(found)
                found = add_occurrences(segment, term, documents, found, arena)
                if len(found) - before > longest[1] - longest[0]:
                    longest = before, len(found)
    _sort_around(found, longest[0], longest[1], arena)
    return found


@kernel
def _raise_points(left: I64, right: I64, typed_apart: int, only_as_typed: bool, points: U8) -> None:
    """Occurrences in different documents are further apart than any limit."""
    before = after = 0
    for index in range(len(right)):
        place = right[index]
        while before < len(left) and left[before] < place:
            before += 1
        while after < len(left) and left[after] <= place:
            after += 1
        gap = place - left[before - 1] if before else 2**31
        least = min(gap, left[after] - place) if after < len(left) else gap
        own = 0 if only_as_typed or least > _FAR else _IS_NEAR if least <= _NEAR else _IS_FAR
        own = _AS_TYPED if gap <= typed_apart else own
        points[place >> DOCUMENT_SHIFT] = max(points[place >> DOCUMENT_SHIFT], own)


@kernel
def _pairs(kept: int, required: int, arena: I64) -> I64:
    """Each word with the one before it, and a required one with the required one before it."""
    pairs, size, previous, previous_required = take(arena, 4 * 64, np.int64), 0, -1, -1
    while kept:
        word = lowest_bit(kept)
        kept &= kept - 1
        is_required = required >> word & 1
        if previous >= 0 and (is_required or previous == previous_required):
            pairs[size], pairs[size + 1], size = previous, word, size + 2
        if is_required and 0 <= previous_required < previous:
            pairs[size], pairs[size + 1], size = previous_required, word, size + 2
        previous, previous_required = word, word if is_required else previous_required
    return pairs[:size]


@kernel
def _add_to_some(segment: Handle, ways: Ways, documents: U32, grades: U32, arena: I64) -> None:
    mark, required = arena[0], ways.asked.required
    pairs, count = _pairs(ways.asked.kept, required, arena), len(documents)
    points, lists = take(arena, count * (len(pairs) >> 1), np.uint8), take(arena, 2 * 64, np.int64)
    fill(points, 0)
    field_mark = arena[0]
    for field in range(segment.default_count):
        arena[0], trie, read = field_mark, trie_in(segment, ways.asked.tries, field), 0
        for pair in range(len(pairs) >> 1):
            left, right = pairs[2 * pair], pairs[2 * pair + 1]
            for word in (left, right):
                if not read >> word & 1:
                    found = _occurrences(segment, ways, word, trie, documents, arena)
                    lists[2 * word], lists[2 * word + 1] = address_of(found), len(found)
                    read |= 1 << word
            spend(arena, lists[2 * left + 1] + lists[2 * right + 1])
            _raise_points(
                span_at(lists[2 * left], lists[2 * left + 1], np.int64),
                span_at(lists[2 * right], lists[2 * right + 1], np.int64),
                right - left,
                required >> left & required >> right & 1 == 0,
                points[pair * count : (pair + 1) * count],
            )
    for index in range(count if len(pairs) else 0):
        total = 0
        for pair in range(len(pairs) >> 1):
            total += points[pair * count + index]
        grades[index] += CLOSEST * total // (_AS_TYPED * (len(pairs) >> 1))
    arena[0] = mark


@kernel
def add_closeness(segment: Handle, ways: Ways, documents: U32, grades: U32, arena: I64) -> None:
    """Add up to CLOSEST: the share of the points that the pairs get, each in its best field."""
    for start in range(0, len(documents), _DOCUMENTS_AT_ONCE):
        end = min(start + _DOCUMENTS_AT_ONCE, len(documents))
        _add_to_some(segment, ways, documents[start:end], grades[start:end], arena)
