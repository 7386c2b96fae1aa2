"""What is there when no document has every word, and which variants of a word the hits have."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill, sort
from salton.jit.bits import count_bits, lowest_bit
from salton.jit.compiler import Entry, entry, inline, kernel
from salton.jit.spans import I64, U8, Records
from salton.schema.fields import STEMS
from salton.search.find.grading import keep_titled
from salton.search.find.marking import (
    add,
    add_terms,
    copy_allowed,
    empty_set,
    keep,
    mark_word,
    part_of,
    size_of,
)
from salton.search.find.occurrences import in_a_row, splits
from salton.search.find.tries import trie_in
from salton.search.find.ways import (
    MOST_PARTS,
    OTHER_STEM,
    PREFIX,
    STEM,
    VARIANTS,
    Asked,
    Ways,
    flags_for,
    key_of_way,
    open_ways,
    part_runs,
    word_terms,
)
from salton.segment.handle import Handle
from salton.segment.lexicon import MISSING, compare_keys, find_term, key_hash, key_of
from salton.segment.numbering import local_of, reference
from salton.segment.parts import identifier_of, word_in
from salton.segment.postings import allowed_part, bit_at, count_within
from salton.segment.reader import Snapshot

# A row of `list_variants`: a way, a number of documents, and the terms that it led to.
VARIANT_ROW = 2 + MOST_PARTS
_USUAL_NUMBERS = 4096


def filled(snapshot: Snapshot, lister: Entry, *args: Any) -> NDArray[np.int64]:
    """The numbers of a kernel that writes as many as fit, and returns how many there are."""
    room = _USUAL_NUMBERS
    while (size := snapshot.run(lister, *args, numbers := np.empty(room, np.int64))) > room:
        room = size
    return numbers[:size]


@kernel
def _with_most(sets: I64, count: int, fullest: I64, arena: I64) -> int:
    """Narrow `fullest` to the documents that are in most of `count` bitmaps, and say how many.

    Each document's number is added up in binary, with a bitmap for each digit.
    """
    mark, size, places, most = arena[0], len(fullest), 1, 0
    while count >> places:
        places += 1
    digits, carry = take(arena, places * size, np.int64), take(arena, size, np.int64)
    fill(digits, 0)
    spend(arena, count * places * size)
    for number in range(count):
        own = sets[number * size : (number + 1) * size]
        for word in range(size):
            carry[word] = own[word]  # If `own` could be `carry`, the next loop would not vectorise.
        for place in range(places):
            digit = digits[place * size : (place + 1) * size]
            for word in range(size if number + 1 >> place else 0):
                carry[word], digit[word] = digit[word] & carry[word], digit[word] ^ carry[word]
    for place in range(places - 1, -1, -1):
        digit = digits[place * size : (place + 1) * size]
        if keep(digit, fullest):
            keep(fullest, digit)
            most += 1 << place
    arena[0] = mark
    return most


@kernel
def _survey(
    segment: Handle, ways: Ways, wall: I64, allowed: I64, counts: I64, out: I64, arena: I64
) -> int:
    asked, fullest, having = ways.asked, empty_set(segment, arena), empty_set(segment, arena)
    size, count = len(fullest), count_bits(asked.required)
    sets, numbers = take(arena, count * size, np.int64), take(arena, count, np.int64)
    fill(sets, 0)
    copy_allowed(segment, wall, having)
    copy_allowed(segment, allowed, fullest)
    left = asked.required
    for place in range(count):
        word = numbers[place] = lowest_bit(left)
        own, left = sets[place * size : (place + 1) * size], left & left - 1
        if asked.quoted >> word & 1:
            add(own, fullest)
        else:
            mark_word(segment, ways, word, STEM | VARIANTS, having, own, arena)
        keep(own, having)
        counts[word] += size_of(own)
    if not _with_most(sets, count, fullest, arena):
        return 0
    found = 0
    for start in range(size):
        while fullest[start]:
            spend(arena, count * size)
            document, words = start << 6 | lowest_bit(fullest[start]), 0
            fill(having, 0)
            add(having, fullest)
            for place in range(count):
                if bit_at(sets[place * size :], document):
                    words |= 1 << numbers[place]
                    keep(having, sets[place * size : (place + 1) * size])
            for word in range(size):
                fullest[word] &= ~having[word]
            if found + 2 <= len(out):
                out[found] = words
                out[found + 1] = asked.title_tag > 0 and keep_titled(
                    segment, ways, words, having, arena
                )
            found += 2
    return found


@entry
def survey(
    arena: I64,
    segments: Records[Handle],
    asked: Asked,
    wall: I64,
    allowed: I64,
    counts: I64,
    out: I64,
) -> int:
    """Count each word's documents within the wall. Then list each segment's largest sets of words
    that an allowed document has, each with whether a title has it.

    Returns how many numbers that takes, and writes as many as fit.
    """
    fill(counts, 0)
    size = 0
    for number in range(len(segments)):
        reset(arena)
        ways, room = open_ways(asked, arena), out[min(size, len(out)) :]
        size += _survey(segments[number], ways, wall, allowed, counts, room, arena)
    return size


@kernel
def _count_word(segment: Handle, ways: Ways, word: int, wall: I64, enough: int, arena: I64) -> int:
    for way in range(len(ways.asked.codes)):
        if flags_for(ways, way, 1 << word) & STEM:
            term = find_term(segment, STEMS, key_of_way(ways, way))
            within = allowed_part(segment, wall)
            if term != MISSING and count_within(segment, term, within, arena) >= enough:
                return enough
    mark, within, bits = arena[0], empty_set(segment, arena), empty_set(segment, arena)
    copy_allowed(segment, wall, within)
    mark_word(segment, ways, word, STEM | VARIANTS, within, bits, arena)
    keep(bits, within)
    arena[0] = mark
    return size_of(bits)


@entry
def count_up_to(
    arena: I64, segments: Records[Handle], asked: Asked, wall: I64, enough: int, counts: I64
) -> int:
    """Count the documents in the wall of each required word outside quotes, or `enough` of them."""
    fill(counts, 0)
    for number in range(len(segments)):
        reset(arena)
        segment, ways = segments[number], open_ways(asked, arena)
        for word in range(len(counts)):
            if (asked.required & ~asked.quoted) >> word & 1 and counts[word] < enough:
                counts[word] += _count_word(segment, ways, word, wall, enough, arena)
    return 0


@inline
def _add_row(segment: Handle, way: int, count: int, terms: I64, size: int, out: I64) -> int:
    if count and size + VARIANT_ROW <= len(out):
        out[size], out[size + 1] = way, count
        for place in range(MOST_PARTS):
            is_term = terms[place] != MISSING
            out[size + 2 + place] = reference(segment.number, terms[place]) if is_term else MISSING
    return size + VARIANT_ROW * (count > 0)


@kernel
def _add_terms(
    segment: Handle, way: int, ends: tuple[int, int], within: I64, size: int, out: I64, arena: I64
) -> int:
    terms = take(arena, MOST_PARTS, np.int64)
    fill(terms, MISSING)
    for term in range(ends[0], ends[1]):
        terms[0] = term
        size = _add_row(segment, way, count_within(segment, term, within, arena), terms, size, out)
    return size


@inline
def _word_of(segment: Handle, identifier: int) -> U8:
    return word_in(key_of(segment, local_of(identifier)))


@kernel
def _add_identifiers(
    segment: Handle, way: int, key: U8, flags: int, within: I64, size: int, out: I64, arena: I64
) -> int:
    """A document counts once for a word, in however many ways it is parted or its parts fit."""
    first, last = part_runs(segment, key, flags, arena)
    found, terms = take(arena, last - first, np.int64), take(arena, MOST_PARTS, np.int64)
    for run in range(first, last):
        term = identifier_of(segment, run)
        found[run - first] = key_hash(0, _word_of(segment, term)) >> 32 << 32 | term
    sort(found, arena)  # The terms of one word are now neighbours.
    fill(terms, MISSING)
    mark, end = arena[0], 0
    while end < len(found):
        start, word, terms[0] = end, _word_of(segment, found[end]), local_of(found[end])
        while end < len(found) and not compare_keys(word, _word_of(segment, found[end])):
            end += 1
        if flags & PREFIX and not compare_keys(word[: min(len(key), len(word))], key):
            continue  # It is listed as a completion.
        count = count_within(segment, terms[0], within, arena)
        if found[end - 1] != found[start]:
            bits = empty_set(segment, arena)
            for index in range(start, end):
                add_terms(segment, local_of(found[index]), local_of(found[index]) + 1, bits, arena)
            count, arena[0] = size_of(bits) if keep(bits, within) else 0, mark
        size = _add_row(segment, way, count, terms, size, out)
    return size


@entry
def list_variants(
    arena: I64, segments: Records[Handle], asked: Asked, wanted: I64, members: I64, out: I64
) -> int:
    """A row for each variant that some of `members` have. `wanted` has flags for each way.

    Returns how many numbers that takes, and writes as many as fit.
    """
    size = 0
    for number in range(len(segments)):
        reset(arena)
        segment, ways = segments[number], open_ways(asked, arena)
        within = empty_set(segment, arena)
        copy_allowed(segment, members, within)
        for way in range(len(wanted)):
            flags, key = flags_for(ways, way, asked.kept) & wanted[way], key_of_way(ways, way)
            term = find_term(segment, STEMS, key) if flags & OTHER_STEM else MISSING
            if term != MISSING:
                size = _add_terms(segment, way, (term, term + 1), within, size, out, arena)
            size = _add_identifiers(segment, way, key, flags, within, size, out, arena)
            for field in range(segment.default_count if flags & ~OTHER_STEM else 0):
                trie = trie_in(segment, asked.tries, field)
                ends = word_terms(segment, trie, key, flags & VARIANTS)
                size = _add_terms(segment, way, ends, within, size, out, arena)
                rows = splits(segment, trie, key, flags, within, arena)
                mark = arena[0]
                for start in range(0, len(rows), MOST_PARTS):
                    terms = rows[start : start + MOST_PARTS]
                    count = len(in_a_row(segment, terms, within, arena))
                    size, arena[0] = _add_row(segment, way, count, terms, size, out), mark
    return size


@entry
def count_as_typed(arena: I64, segments: Records[Handle], asked: Asked, hits: I64, out: I64) -> int:
    """For each word, how many of the hits have its own stem."""
    fill(out, 0)
    for number in range(len(segments)):
        for word in range(len(out)):
            reset(arena)
            segment, own = segments[number], part_of(segments[number], hits)
            bits = empty_set(segment, arena)
            mark_word(segment, open_ways(asked, arena), word, STEM, own, bits, arena)
            keep(bits, own)
            out[word] += size_of(bits)
    return 0
