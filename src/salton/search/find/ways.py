"""A search box's text as kernels see it: for each typed word, the ways for a document to have it.

A way is a key, the typed words that it stands for, and flags that say how the key is looked up.
Typed words are numbered from 0, and a set of them is a mask with a bit for each.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import take
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.spans import I64, U8
from salton.search.boolean.program import key_from
from salton.search.find.tries import Trie, default_tags, terms_after, trie_in
from salton.segment.handle import Handle
from salton.segment.lexicon import (
    MISSING,
    compare_keys,
    find_term,
)
from salton.segment.parts import first_run_from, letters_of

STEM = 1  # The word's own stem.
WORD = 2  # The word, letter for letter.
FORM = 4  # A word that probably has the same stem. It only serves to measure closeness.
OTHER_STEM = 8  # The stem of a correction, or of joined words.
OTHER_WORD = 16  # A correction, or joined words.
PREFIX = 32  # The start of a word, or of a part of an identifier.
CACHED = 64  # With PREFIX: its documents are in `Asked.prefixed`.
LEADING = 128  # The letters before a word's first digits, or the reverse: python in python3.
PART = 256  # Parts of an identifier: user in getUserById.
IN_TWO = 512  # Two words in a row.
IN_SEVERAL = 1024  # Up to MOST_PARTS words in a row.
UNFINISHED = 2048  # With one of those two: the last of them may go on.
VERSION = 4096  # The start of a word that goes on with a dot: python3 in python3.11.
VARIANTS = OTHER_STEM | OTHER_WORD | PREFIX | CACHED | LEADING | PART | IN_TWO | IN_SEVERAL
VARIANTS |= UNFINISHED | VERSION
# A way's code is its words << FLAG_BITS | its flags.
FLAG_BITS = 16
MOST_PARTS = 4
AFTER_ALL = 0xFF
_DOT, _ZERO, _NINE, _A, _Z = b".09az"


class Asked(NamedTuple):
    keys: U8  # Joined by spaces.
    codes: I64
    kept: int  # The words that have not been dropped, stop words included.
    required: int
    quoted: int  # Required words that the allowed documents are known to have.
    stopwords: int  # Whether they are required or not.
    is_unfinished: bool
    measures_closeness: bool
    title_tag: int  # Of the title's words, or 0.
    titles: I64  # See titles.py.
    tries: I64  # See tries.py.
    prefixed: I64  # See `with_prefix` in matcher.py.


class Ways(NamedTuple):
    asked: Asked
    starts: I64  # Of each key, and of one more.


@kernel
def open_ways(asked: Asked, arena: I64) -> Ways:
    starts = take(arena, len(asked.codes) + 1, np.int64)
    starts[0] = 0
    for way in range(len(asked.codes)):
        starts[way + 1] = starts[way] + len(key_from(asked.keys, starts[way])) + 1
    return Ways(asked, starts)


@inline
def key_of_way(ways: Ways, way: int) -> U8:
    return ways.asked.keys[ways.starts[way] : ways.starts[way + 1] - 1]


@inline
def words_of_way(ways: Ways, way: int) -> int:
    return ways.asked.codes[way] >> FLAG_BITS


@inline
def flags_for(ways: Ways, way: int, words: int) -> int:
    """The way's flags, or 0 if it stands for none of `words`, or for a dropped one."""
    own = words_of_way(ways, way)
    is_for = own & words != 0 and own & ~ways.asked.kept == 0
    return ways.asked.codes[way] & (1 << FLAG_BITS) - 1 if is_for else 0


@inline
def title_trie(segment: Handle, asked: Asked) -> Trie:
    field = 0
    while default_tags(segment)[field] != asked.title_tag:
        field += 1
    return trie_in(segment, asked.tries, field)


@inline
def is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@noinline
def word_terms(segment: Handle, trie: Trie, key: U8, flags: int) -> tuple[int, int]:
    """The run of one field's words that a way leads to. A prefix takes in the other kinds."""
    if flags & PREFIX:
        return terms_after(segment, trie, key, 0, AFTER_ALL)
    if flags & VERSION:
        return terms_after(segment, trie, key, _DOT, _DOT + 1)
    if flags & LEADING:
        low, high = (_A, _Z) if is_digit(key[len(key) - 1]) else (_ZERO, _NINE)
        return terms_after(segment, trie, key, low, high + 1)
    term = find_term(segment, trie.tag, key) if flags & (WORD | FORM | OTHER_WORD) else MISSING
    return term, term + (term != MISSING)


@noinline
def part_runs(segment: Handle, key: U8, flags: int, arena: I64) -> tuple[int, int]:
    """The places in `parts` of the runs that a way leads to."""
    first = first_run_from(segment, key) if flags & PART else segment.run_count
    if first == segment.run_count:
        return 0, 0
    after = take(arena, len(key) + 9, np.uint8)[: len(key) + 1]
    for place in range(len(key)):
        after[place] = key[place]
    after[len(key)] = AFTER_ALL if flags & PREFIX else 0
    if compare_keys(letters_of(segment, first), after) >= 0:
        return 0, 0
    return first, first_run_from(segment, after)
