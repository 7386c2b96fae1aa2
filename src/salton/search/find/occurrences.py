"""Where words stand in a few chosen documents, and which words in a row spell a typed one."""

import numpy as np

from salton.jit.arena import ArenaFullError, spend, take, unused
from salton.jit.arrays import fill
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.search.find.tries import Trie, terms_after, words_at_start
from salton.search.find.ways import (
    AFTER_ALL,
    IN_SEVERAL,
    IN_TWO,
    MOST_PARTS,
    UNFINISHED,
    is_digit,
)
from salton.segment.handle import Handle
from salton.segment.intersection import find_pairs, find_places, new_pairs
from salton.segment.lexicon import MISSING
from salton.segment.numbering import local_of, reference
from salton.segment.positions import DOCUMENT_SHIFT, read_positions
from salton.segment.postings import (
    LISTING_SLACK,
    TermRecord,
    bit_at,
    bitmap_at,
    list_bits,
    listed_documents,
    open_term,
)

_LOOKUP_WORK = 32


@noinline
def add_occurrences(segment: Handle, term: int, documents: U32, found: I64, arena: I64) -> I64:
    """Append index << DOCUMENT_SHIFT | position for the word in each of the ascending `documents`.

    `found` must be the last thing that was taken from the arena, and is so again afterwards.
    """
    mark, record, pairs = arena[0], open_term(segment, term), new_pairs(len(documents), arena)
    count = find_pairs(segment, record, documents, pairs, arena)
    spend(arena, _LOOKUP_WORK * (count + 1))
    if not count:
        arena[0] = mark
        return found
    marks = take(arena, count, np.int64)
    for index in range(count):
        marks[index] = pairs.places[index] << DOCUMENT_SHIFT
    count = read_positions(segment, record, pairs.postings[:count], marks, unused(arena))
    more = take(arena, count, np.int64)
    arena[0] = address_of(found) - address_of(arena)
    grown = take(arena, len(found) + count, np.int64)
    for index in range(count):
        grown[len(found) + index] = more[index]
    return grown


@kernel
def _all_splits(segment: Handle, trie: Trie, key: U8, flags: int, arena: I64) -> I64:
    """Rows of MOST_PARTS terms, or fewer and then MISSING, whose words together spell the key.

    A number is never cut.
    """
    most = MOST_PARTS if flags & IN_SEVERAL else 2
    # The words that start at a place are looked up once: `starts` says where they are in `words`.
    starts = take(arena, 2 * len(key), np.int64)
    words, filled = take(arena, len(key) * (len(key) + 1), np.int64), 0
    terms = take(arena, MOST_PARTS, np.int64)
    cuts, tried = take(arena, MOST_PARTS, np.int64), take(arena, MOST_PARTS, np.int64)
    fill(starts, MISSING)
    rows, size, part = unused(arena), 0, 0
    cuts[0] = tried[0] = 0
    while part >= 0:
        spend(arena, _LOOKUP_WORK)
        start, first, end = cuts[part], 0, 0
        if starts[2 * start] == MISSING:
            starts[2 * start] = filled
            filled += words_at_start(segment, trie, key[start:], words[filled:])
            starts[2 * start + 1] = filled
        own = words[starts[2 * start] : starts[2 * start + 1]]
        if part and not tried[part]:
            if flags & UNFINISHED:
                first, end = terms_after(segment, trie, key[start:], 0, AFTER_ALL)
            elif len(own) and start + own[len(own) - 2] == len(key):
                first, end = own[len(own) - 1], own[len(own) - 1] + 1
        if size + MOST_PARTS * (end - first) > len(rows):
            raise ArenaFullError()
        for last in range(first, end):
            for place in range(MOST_PARTS):
                rows[size + place] = terms[place] if place < part else MISSING
            rows[size + part] = last
            size += MOST_PARTS
        if part + 1 == most or tried[part] == len(own):
            part -= 1
            continue
        cut, terms[part] = start + own[tried[part]], own[tried[part] + 1]
        tried[part] += 2
        if cut < len(key) and not (is_digit(key[cut]) and is_digit(key[cut - 1])):
            part += 1
            cuts[part], tried[part] = cut, 0
    return take(arena, size, np.int64)


@kernel
def _having(segment: Handle, record: TermRecord, documents: U32, arena: I64) -> U32:
    """Keep those of the ascending documents that have the term."""
    mark, pairs = arena[0], new_pairs(len(documents), arena)
    count = find_places(segment, record, documents, pairs, arena)
    for index in range(count):
        documents[index] = documents[pairs.places[index]]
    arena[0] = mark
    return documents[:count]


@inline
def _within(bits: I64, documents: U32) -> U32:
    count = 0
    for index in range(len(documents)):
        document = documents[count] = documents[index]
        count += bit_at(bits, document)
    return documents[:count]


@kernel
def listed_bits(bits: I64, size: int, arena: I64) -> U32:
    listed, count = take(arena, size + LISTING_SLACK, np.uint32), 0
    spend(arena, size)
    for word in range(len(bits)):
        if bits[word]:
            count = list_bits(bits[word], word << 6, listed, count)
    return listed[:count]


@kernel
def _in_all_bitmaps(segment: Handle, terms: I64, most: int, within: I64, arena: I64) -> U32:
    bits = take(arena, len(within), np.int64)
    spend(arena, len(within) * len(terms))
    for place in range(len(terms)):
        bitmap = open_term(segment, terms[place]).bitmap
        own = bitmap_at(segment.address + bitmap, segment.documents)
        for word in range(len(bits)):
            bits[word] = own[word] & (bits[word] if place else within[word])
    return listed_bits(bits, most, arena)


@noinline
def with_all(segment: Handle, terms: I64, within: I64, arena: I64) -> U32:
    """The documents of `within` that have all the terms of a row."""
    while terms[len(terms) - 1] == MISSING:
        terms = terms[: len(terms) - 1]
    order = take(arena, len(terms), np.int64)  # Rarest first.
    for index in range(len(terms)):
        key, place = reference(open_term(segment, terms[index]).size, terms[index]), index
        while place and order[place - 1] > key:
            order[place] = order[place - 1]
            place -= 1
        order[place] = key
    rarest = open_term(segment, local_of(order[0]))
    if rarest.bitmap:
        return _in_all_bitmaps(segment, terms, rarest.size, within, arena)
    documents = _within(within, listed_documents(segment, rarest, arena))
    for place in range(1, len(order)):
        if len(documents):
            record = open_term(segment, local_of(order[place]))
            documents = _having(segment, record, documents, arena)
    return documents


@noinline
def in_a_row(segment: Handle, terms: I64, within: I64, arena: I64) -> U32:
    """The documents of `within` in which the words of a row of `splits` follow each other."""
    documents = with_all(segment, terms, within, arena)
    if not len(documents):
        return documents
    starts = add_occurrences(segment, terms[0], documents, take(arena, 0, np.int64), arena)
    for place in range(1, len(terms)):
        if terms[place] != MISSING and len(starts):
            own = add_occurrences(segment, terms[place], documents, take(arena, 0, np.int64), arena)
            kept = at = 0
            for index in range(len(starts)):
                start = starts[kept] = starts[index]
                while at < len(own) and own[at] < start + place:
                    at += 1
                kept += at < len(own) and own[at] == start + place
            starts = starts[:kept]
    count, previous = 0, -1
    for index in range(len(starts)):
        if starts[index] >> DOCUMENT_SHIFT != previous:
            previous = starts[index] >> DOCUMENT_SHIFT
            documents[count] = documents[previous]
            count += 1
    return documents[:count]


@inline
def _head_of(row: I64) -> I64:
    """All its terms but the last."""
    last = MOST_PARTS - 1
    while row[last] == MISSING:
        last -= 1
    return row[:last]


@inline
def _are_equal(left: I64, right: I64) -> bool:
    equal = len(left) == len(right)
    for place in range(len(left) if equal else 0):
        equal &= left[place] == right[place]
    return equal


@noinline
def splits(segment: Handle, trie: Trie, key: U8, flags: int, within: I64, arena: I64) -> I64:
    """The `_all_splits` that a document of `within` may have.

    An unfinished last word makes thousands of rows with one head, which seldom occurs at all.
    """
    if not flags & (IN_TWO | IN_SEVERAL):
        return span_at(0, 0, np.int64)
    rows = _all_splits(segment, trie, key, flags, arena)
    mark, size, start = arena[0], 0, 0
    while start < len(rows):
        head, end = _head_of(rows[start:]), start + MOST_PARTS
        while end < len(rows) and _are_equal(head, _head_of(rows[end:])):
            end += MOST_PARTS
        if (
            end == start + MOST_PARTS
            or len(head) == 1
            or len(in_a_row(segment, head, within, arena))
        ):
            for place in range(start, end):
                rows[size], size = rows[place], size + 1
        start, arena[0] = end, mark
    return rows[:size]
