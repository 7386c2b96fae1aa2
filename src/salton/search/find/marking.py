"""The documents of a segment that have a typed word, as a bitmap."""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill, lower_bound
from salton.jit.bits import count_bits
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.spans import I64, U8, U32, address_of
from salton.schema.fields import STEMS
from salton.search.find.occurrences import in_a_row, splits, with_all
from salton.search.find.titles import titles_in
from salton.search.find.tries import Trie, trie_in
from salton.search.find.ways import (
    CACHED,
    FORM,
    MOST_PARTS,
    OTHER_STEM,
    OTHER_WORD,
    PART,
    STEM,
    VARIANTS,
    WORD,
    Ways,
    flags_for,
    key_of_way,
    part_runs,
    title_trie,
    word_terms,
)
from salton.segment.handle import Handle
from salton.segment.lexicon import MISSING, find_term, key_of
from salton.segment.numbering import local_of, reference
from salton.segment.parts import identifier_of, word_in
from salton.segment.postings import allowed_part, bitmap_at, listed_documents, open_term, set_bit

_STEMS = STEM | OTHER_STEM


@inline
def part_of(segment: Handle, bitmap: I64) -> I64:
    """The segment's part of a bitmap over the whole snapshot."""
    return bitmap_at(address_of(bitmap) + 8 * segment.first_word, segment.documents)


@inline
def empty_set(segment: Handle, arena: I64) -> I64:
    bits = take(arena, len(bitmap_at(0, segment.documents)), np.int64)
    fill(bits, 0)
    return bits


@kernel
def copy_allowed(segment: Handle, allowed: I64, bits: I64) -> None:
    """Fill `bits` with the segment's allowed documents. An empty `allowed` means all live ones."""
    own = allowed_part(segment, allowed)
    if len(own):
        for word in range(len(bits)):
            bits[word] = own[word]
    else:
        fill(bits, -1)
        for word in range(segment.documents >> 6, len(bits)):
            bits[word] = (1 << max(segment.documents - 64 * word, 0)) - 1


@kernel
def keep(bits: I64, other: I64) -> bool:
    """Keep the documents that are in `other` too. Returns whether any is left."""
    left = 0
    for word in range(len(bits)):
        bits[word] &= other[word]
        left |= bits[word]
    return left != 0


@kernel
def add(bits: I64, other: I64) -> None:
    for word in range(len(bits)):
        bits[word] |= other[word]


@kernel
def size_of(bits: I64) -> int:
    size = 0
    for word in range(len(bits)):
        size += count_bits(bits[word])
    return size


@inline
def _add_documents(bits: I64, documents: U32) -> None:
    for index in range(len(documents)):
        set_bit(bits, documents[index])


@noinline
def add_terms(segment: Handle, first: int, end: int, bits: I64, arena: I64) -> None:
    mark = arena[0]
    for term in range(first, end):
        record = open_term(segment, term)
        if record.bitmap:
            spend(arena, len(bits))
            add(bits, bitmap_at(segment.address + record.bitmap, segment.documents))
        else:
            _add_documents(bits, listed_documents(segment, record, arena))
            arena[0] = mark


@noinline
def _mark_in_field(
    segment: Handle, trie: Trie, key: U8, flags: int, within: I64, bits: I64, arena: I64
) -> None:
    mark = arena[0]
    for own in (flags & (WORD | OTHER_WORD), flags & ~(WORD | OTHER_WORD | FORM)):
        if own and not own & CACHED:
            first, end = word_terms(segment, trie, key, own)
            add_terms(segment, first, end, bits, arena)
    rows = splits(segment, trie, key, flags, within, arena)
    rows_end = arena[0]
    for start in range(0, len(rows), MOST_PARTS):
        _add_documents(bits, in_a_row(segment, rows[start : start + MOST_PARTS], within, arena))
        arena[0] = rows_end
    arena[0] = mark


@kernel
def _unmarked(within: I64, bits: I64, arena: I64) -> I64:
    """The documents of `within` that are not in `bits`. It is empty if there are none."""
    left, some = take(arena, len(bits), np.int64), 0
    for word in range(len(bits)):
        left[word] = within[word] & ~bits[word]
        some |= left[word]
    return left[: len(left) if some else 0]


@noinline
def mark_word(
    segment: Handle, ways: Ways, word: int, wanted: int, within: I64, bits: I64, arena: I64
) -> None:
    """Add the documents that have the word in any default field, in one of the `wanted` ways.

    Documents outside `within` may or may not be added.
    """
    mark = arena[0]
    for way in range(len(ways.asked.codes)):
        if flags_for(ways, way, 1 << word) & wanted & _STEMS:
            term = find_term(segment, STEMS, key_of_way(ways, way))
            add_terms(segment, term, term + (term != MISSING), bits, arena)
    left = _unmarked(within, bits, arena) if wanted & VARIANTS else within
    for way in range(len(ways.asked.codes) if len(left) else 0):
        flags, key = flags_for(ways, way, 1 << word) & wanted & ~_STEMS, key_of_way(ways, way)
        if flags & CACHED:
            add(bits, part_of(segment, ways.asked.prefixed))
        elif flags & PART:
            first, end = part_runs(segment, key, flags, arena)
            for run in range(first, end):
                term = identifier_of(segment, run)
                add_terms(segment, term, term + 1, bits, arena)
        for field in range(segment.default_count if flags & ~PART else 0):
            trie = trie_in(segment, ways.asked.tries, field)
            _mark_in_field(segment, trie, key, flags, left, bits, arena)
    arena[0] = mark


@kernel
def _mark_title_parts(
    segment: Handle, tag: int, key: U8, flags: int, within: I64, bits: I64, arena: I64
) -> None:
    """A part is in a title if the identifier that it comes from is."""
    first, end = part_runs(segment, key, flags, arena)
    pair = take(arena, 2, np.int64)
    mark = arena[0]
    for run in range(first, end):
        pair[0] = identifier_of(segment, run)
        pair[1] = find_term(segment, tag, word_in(key_of(segment, pair[0])))
        if pair[1] != MISSING:
            _add_documents(bits, with_all(segment, pair, within, arena))
            arena[0] = mark


@noinline
def mark_in_title(
    segment: Handle, ways: Ways, word: int, within: I64, bits: I64, arena: I64
) -> None:
    """Like `mark_word`, in any way, but in the title alone."""
    asked = ways.asked
    forms = titles_in(segment, asked).forms
    for way in range(len(asked.codes)):
        flags, key = flags_for(ways, way, 1 << word), key_of_way(ways, way)
        stem = find_term(segment, STEMS, key) if flags & _STEMS else MISSING
        if stem != MISSING:
            first = lower_bound(forms, 0, reference(stem, 0))
            for form in range(first, lower_bound(forms, first, reference(stem + 1, 0))):
                add_terms(segment, local_of(forms[form]), local_of(forms[form]) + 1, bits, arena)
    within = _unmarked(within, bits, arena)
    for way in range(len(asked.codes) if len(within) else 0):
        flags, key = flags_for(ways, way, 1 << word), key_of_way(ways, way)
        if flags & CACHED:
            add(bits, part_of(segment, asked.prefixed[len(asked.prefixed) >> 1 :]))
        elif flags & PART:
            _mark_title_parts(segment, asked.title_tag, key, flags, within, bits, arena)
        if flags & ~(_STEMS | FORM | PART):
            _mark_in_field(segment, title_trie(segment, asked), key, flags, within, bits, arena)
