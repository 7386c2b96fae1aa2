"""What finder.py does for the stems of free text, or for plain words, in a kernel.

It marks the same words. The kernel picks the pieces of the outline that may hold a match, and only
those go to the analyser, whose answers are remembered.
"""

from array import array
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from salton.jit.arrays import fill
from salton.jit.bits import LANES, at_least, eight_bytes, lowest_bit, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.interpreter import (
    bytes_address,
    call_with,
    decref,
    dict_item,
    dict_size,
    made,
    next_dict_item,
)
from salton.jit.spans import I64, U8, U32, Object, address_of, span_at
from salton.jit.texts import (
    int_value,
    looked_up,
    read_codes,
    scratch_words,
    substring,
    tuple_item,
    tuple_size,
)
from salton.schema.analysis.analyzer import NO_LANGUAGE, Analyzer
from salton.schema.analysis.caching import ShortTexts
from salton.schema.analysis.extras import extra_words
from salton.schema.analysis.words import tokens
from salton.search.snippets.finder import stem_needle, stems_in, words_in
from salton.search.snippets.outline import UNUSUAL, outline_of, outline_table
from salton.search.snippets.window import MARK_WORDS

# What an outline's bytes become here. A letter or digit stays as it is, which is higher.
_SPACE, _DOT, _SIGN, UNSPACED, FOREIGN = range(5)
_LETTER = ord("0")
_FILTER_WORDS = 16
# A needle is a word, a mask for it, whether signs matter, and a filter of the stem's characters.
_NEEDLE_WORDS = 3 + _FILTER_WORDS


class Analysis(NamedTuple):
    """What is remembered about one analyser's words, whatever the query."""

    needles: Object
    pieces: Object
    ascii_classes: Object
    all_classes: Object


class Sought(NamedTuple):
    """The needles of one query."""

    words: I64
    masks: I64
    characters: I64
    initials: int  # A filter of the needles' first bytes.
    signs_matter: int


def _classes(table: bytes) -> bytes:
    kinds = bytes([_SPACE, _DOT, UNSPACED, FOREIGN])
    classes = bytearray(table.translate(bytes.maketrans(b" .*" + UNUSUAL, kinds)))
    classes[ord("+")] = classes[ord("#")] = _SIGN
    return bytes(classes)


_ascii_classes = cache(lambda: _classes(outline_table(is_ascii=True)))
_all_classes = cache(lambda: _classes(outline_table(is_ascii=False)))


def _needle(language: str, stem: str) -> bytes:
    start = outline_of(stem_needle(stem, language))
    if UNUSUAL in start:  # Only a piece with an unusual character can have this stem.
        word, mask = 1, 0
    else:
        start = start.strip(b" ")[:7]
        word, mask = int.from_bytes(start, "little"), 256 ** len(start) - 1
    characters = sum({1 << ord(character) % (64 * _FILTER_WORDS) for character in stem})
    head = array("q", [word, mask, not stem.isalnum()])
    return head.tobytes() + (characters * (not stem.isascii())).to_bytes(
        8 * _FILTER_WORDS, "little"
    )


def _marks_in(analyzer: Analyzer, piece: str) -> tuple[Any, ...]:
    """The start, end and stem of each mark that some query could make, one after another."""
    if piece.isascii() and piece.isalnum():
        return 0, len(piece), analyzer.stems([piece.lower()])[0]
    words = list(tokens(piece, written=True))
    found = sorted(stems_in(analyzer, piece, words, extra_words(piece, words)), key=itemgetter(0))
    return tuple(part for occurrence in found for part in occurrence[:MARK_WORDS])


def _words_in(piece: str) -> tuple[Any, ...]:
    """Like `_marks_in`, with folded words in place of stems."""
    if piece.isascii() and piece.isalnum():
        return 0, len(piece), piece.lower()
    words = list(tokens(piece, written=True))
    found = sorted(words_in(words, extra_words(piece, words)), key=itemgetter(0))
    return tuple(part for occurrence in found for part in occurrence[:MARK_WORDS])


@cache
def analysis_of_words() -> tuple[Any, ...]:
    needles = ShortTexts(partial(_needle, NO_LANGUAGE))
    return needles, ShortTexts(_words_in), _ascii_classes, _all_classes


def analysis_of(analyzer: Analyzer) -> tuple[Any, ...]:
    needles = ShortTexts(partial(_needle, analyzer.language))
    return needles, ShortTexts(partial(_marks_in, analyzer)), _ascii_classes, _all_classes


@kernel
def sought_for(analysis: Analysis, stems: Object, owner: Object) -> Sought:
    count = dict_size(stems)
    space = scratch_words(owner, 2 * count + _FILTER_WORDS + 3)
    fill(space, 0)
    words, masks = space[:count], space[count : 2 * count]
    characters, cursor = space[2 * count : len(space) - 3], space[len(space) - 3 :]
    initials = signs_matter = 0
    for index in range(count):
        next_dict_item(stems, address_of(cursor), address_of(cursor) + 8, address_of(cursor) + 16)
        known = made(looked_up(analysis.needles, cursor[1]))
        needle = span_at(bytes_address(known), _NEEDLE_WORDS, np.int64)
        words[index], masks[index], signs_matter = needle[0], needle[1], signs_matter | needle[2]
        initials |= 1 << (needle[0] & 63) if needle[0] else -1
        for place in range(_FILTER_WORDS):
            characters[place] |= needle[3 + place]
        decref(known)
    return Sought(words, masks, characters, initials, signs_matter)


@kernel
def classes_for(analysis: Analysis, codes: U32) -> U8:
    """By code point. The last entry also stands for all that follow."""
    highest = 0
    for place in range(len(codes)):
        highest |= codes[place]
    table = made(call_with(analysis.ascii_classes if highest < 128 else analysis.all_classes, 0))
    classes = span_at(bytes_address(table), 128 if highest < 128 else 2**16, np.uint8)
    decref(table)  # Its function keeps it.
    return classes


@kernel
def _outline(analysis: Analysis, sought: Sought, codes: U32, outline: U8) -> None:
    """Characters of unspaced scripts become spaces, unless they may be wanted: see `outline_of`."""
    classes = classes_for(analysis, codes)
    for place in range(len(codes)):
        outline[place] = classes[min(codes[place], 2**16 - 1)]
    fill(outline[len(codes) : len(codes) + 2 * LANES], _SPACE)
    for place in range(len(codes) if len(classes) > 128 else 0):
        if outline[place] == UNSPACED:
            code, after = codes[place], outline[place + 1]
            is_wanted = sought.characters[code >> 6 & _FILTER_WORDS - 1] >> (code & 63) & 1
            is_joined = (after == _DOT) | (after == _SIGN) | (after == FOREIGN)
            outline[place] = FOREIGN * (is_wanted | is_joined)


@inline
def _may_match(sought: Sought, outline: U8, start: int) -> bool:
    """Whether the word from `start` begins like a needle. After a dot, it may go on in any way."""
    if not sought.initials >> (outline[start] & 63) & 1:
        return False
    size = min(lowest_bit(~at_least(outline, start, _LETTER)), 7)
    is_joined = (outline[start + size] == _DOT) & (outline[start + size + 1] != _SPACE)
    word, known = eight_bytes(outline, start), (1 << 8 * size) - 1 | int(is_joined) - 1
    matches = 0
    for index in range(len(sought.words)):
        matches += (word & sought.masks[index] ^ sought.words[index]) & known == 0
    return matches > 0


@kernel
def _add_marks(found: Object, offset: int, stems: Object, marks: I64, count: int) -> int:
    for place in range(0, tuple_size(found), MARK_WORDS):
        term = dict_item(stems, tuple_item(found, place + 2))
        if term and count < len(marks):
            marks[count] = offset + int_value(tuple_item(found, place))
            marks[count + 1] = offset + int_value(tuple_item(found, place + 1))
            marks[count + 2] = int_value(term)
            count += MARK_WORDS
    return count


@kernel
def scan(
    analysis: Analysis,
    stems: Object,
    sought: Sought,
    text: Object,
    codes: U32,
    outline: U8,
    marks: I64,
) -> int:
    """Fill `marks`, as far as they reach, and return the words used. `stems` gives term numbers."""
    read_codes(text, codes)
    _outline(analysis, sought, codes, outline)
    count = done = carry = 0
    for block in range(0, len(codes), LANES):
        letters = at_least(outline, block, _LETTER)
        unusual = at_least(outline, block, _DOT if sought.signs_matter else FOREIGN) & ~letters
        pending = letters & ~(letters << 1 | carry) | unusual
        carry = shift_right(letters, 63)
        while pending:
            place, pending = block + lowest_bit(pending), pending & pending - 1
            if place >= done and (outline[place] < _LETTER or _may_match(sought, outline, place)):
                start = done = place
                while start and outline[start - 1]:
                    start -= 1
                while outline[done]:
                    done += 1
                end = done - (outline[done - 1] == _DOT)
                end -= start < end < done and outline[end - 1] == _DOT
                piece = made(substring(text, start, end))
                found = looked_up(analysis.pieces, piece)
                decref(piece)
                count = _add_marks(made(found), start, stems, marks, count)
                decref(found)
    return count
