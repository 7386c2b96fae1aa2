"""The keys of pieces that are ASCII letters and digits with a capital, such as PDF or getUserById.

Technical text has so many of these that the analyser would take longer than all the tokenising.
They are the word in lower case, and the `part_keys` of `schema/analysis/identifiers.py`.
"""

from typing import NamedTuple

from salton.indexing.vocabulary import SCRATCH_TAG
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U16
from salton.schema.analysis.identifiers import END_OFFSET, LONGEST_IDENTIFIER, MOST_PARTS, PART_MARK
from salton.schema.fields import SPELLINGS

STEP_BACK_KEY = "<"
# A word, its key as an identifier, and a step back.
MOST_KEYS = 3
_STEP_BACK, _PART_MARK, _SPACE, _PLURAL = map(ord, STEP_BACK_KEY + PART_MARK + " s")


class Keys(NamedTuple):
    """As `Values` has them."""

    text: U8
    starts: I64
    tags: U16


@inline
def _is_in(word: U8, place: int, lowest: int, count: int) -> bool:
    return place < len(word) and lowest <= word[place] < lowest + count


@inline
def _is_small(word: U8, place: int) -> bool:
    return _is_in(word, place, 97, 26)


@inline
def _is_capital(word: U8, place: int) -> bool:
    return _is_in(word, place, 65, 26)


@kernel
def _has_hump(word: U8) -> bool:
    for place in range(1, len(word)):
        starts_word = _is_small(word, place + 1) and _is_small(word, place + 2)
        if _is_capital(word, place) and (starts_word or _is_small(word, place - 1)):
            return True
    return False


@kernel
def _part_end(word: U8, start: int) -> int:
    end = start + 1
    if _is_capital(word, start) and not _is_small(word, end):
        while _is_capital(word, end):
            end += 1
        if not _is_small(word, end):
            return end
        return end + 1 if word[end] == _PLURAL and not _is_small(word, end + 1) else end - 1
    while _is_in(word, end, 48, 10) if word[start] < 65 else _is_small(word, end):
        end += 1
    return end


@inline
def _put(text: U8, size: int, word: U8) -> int:
    for place in range(len(word)):
        text[size + place] = word[place] | 32
    return size + len(word)


@inline
def _close(keys: Keys, count: int, end: int, tag: int) -> int:
    keys.text[end], keys.starts[count + 1], keys.tags[count] = 0, end + 1, tag
    return count + 1


@entry
def list_keys(pieces: Keys, weights: U8, ends: I64, firsts: I64, keys: Keys) -> int:
    """Count the keys, and put each piece's first in `firsts`. `ends` is scratch for the parts."""
    count = keys.starts[0] = ends[0] = 0
    for index in range(len(pieces.tags)):
        word, tag = pieces.text[pieces.starts[index] : pieces.starts[index + 1]], pieces.tags[index]
        firsts[index], parts = count, 0
        count = _close(keys, count, _put(keys.text, keys.starts[count], word), tag)
        if weights[tag] and 2 < len(word) <= LONGEST_IDENTIFIER and _has_hump(word):
            while ends[parts] < len(word):
                ends[parts + 1], parts = _part_end(word, ends[parts]), parts + 1
        if 0 < parts <= MOST_PARTS:
            start = keys.starts[count]
            keys.text[start], keys.text[start + parts + 1] = _PART_MARK, _SPACE
            for part in range(1, parts + 1):
                keys.text[start + part] = END_OFFSET + ends[part]
            count = _close(keys, count, _put(keys.text, start + parts + 2, word), SPELLINGS)
            keys.text[keys.starts[count]] = _STEP_BACK
            count = _close(keys, count, keys.starts[count] + 1, SCRATCH_TAG)
    return count
