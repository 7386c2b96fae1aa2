"""The stems of most free text, in one call of a kernel.

Text is plain if the analyser would only cut it at ASCII separators, drop its stop words, and give
each other word one stem, or each run of Chinese characters its pairs. The kernel gives up at any
sign of more, and the analyser then reads the text. Tests hold the two to each other.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import (
    clear_dict,
    decref,
    dict_item,
    float_value,
    is_true,
    made,
    memoized,
    new_dict,
    new_float,
    new_text,
    set_dict_item,
    set_has,
    stack_space,
    utf8_or_nothing,
)
from salton.jit.spans import U8, Object, address_of, span_at
from salton.schema.analysis.extras import may_have_extras
from salton.schema.analysis.queries import MOST_NAMES
from salton.schema.analysis.stopwords import LETTERED
from salton.schema.analysis.words import ranked_words
from salton.search.spellings import Spellings, word_weights
from salton.segment.reader import Snapshot

_LONGEST_WORD = 96  # In bytes.
_LOWER_CASE = 0x20
_APOSTROPHE, _HYPHEN, _SLASH, _S, _Q = b"'-/sq"
# What a byte is. The first four are in words. The rest are signs that may mean more before a word,
# before a digit, or after a word.
_LOWER, _UPPER, _DIGIT, _WIDE, _LEADS, _LEADS_DIGIT, _TRAILS = (1 << n for n in range(7))
_IN_WORD = _LOWER | _UPPER | _DIGIT | _WIDE
# The first two of the three bytes of U+4E00 and of U+9FFF.
_FIRST_CHINESE, _LAST_CHINESE, _CHINESE_BYTES = 0xE4B8, 0xE9BF, 3


def _class_of(character: str) -> int:
    if not character.isascii():
        return _WIDE
    if character.isalnum():
        return _DIGIT if character.isdigit() else _UPPER if character.isupper() else _LOWER
    leads, trails = character in ".':_", character in "(+#_"
    return _LEADS * leads | _LEADS_DIGIT * (character == ",") | _TRAILS * trails


_CLASSES = bytes(map(_class_of, map(chr, range(256))))


@kernel
def _is_possessive(text: U8, classes: U8, at: int) -> bool:
    """Whether `at` is the s of 's, after a word of ASCII letters that nothing else joins."""
    if at < 3 or text[at - 1] != _APOSTROPHE or text[at] | _LOWER_CASE != _S:
        return False
    start = at - 1
    while start and classes[text[start - 1]] & (_LOWER | _UPPER):
        start -= 1
    is_french = at - start == 3 and text[start] | _LOWER_CASE == _Q
    is_alone = start == 0 or text[start - 1] != _APOSTROPHE
    is_alone &= start == 0 or classes[text[start - 1]] & _IN_WORD == 0
    is_alone &= at + 1 == len(text) or classes[text[at + 1]] & _IN_WORD == 0
    return at - start > 2 and is_alone and not is_french


@kernel
def _survey(text: U8, classes: U8) -> tuple[bool, bool]:
    """Whether the signs are plain, and whether capitals throughout are only a way of typing."""
    before = length = words = kinds = 0
    is_plain = True
    for index in range(len(text)):
        kind = classes[text[index]]
        length = (length + 1) * (kind & _IN_WORD != 0)
        is_plain &= length <= _LONGEST_WORD
        is_plain &= (before & _LEADS_DIGIT == 0) | (kind != _DIGIT)
        is_plain &= (kind & _TRAILS == 0) | (before & _IN_WORD == 0)
        if (before & _LEADS != 0) & (length == 1):
            is_plain &= _is_possessive(text, classes, index)
        before, words, kinds = kind, words + (length == 1), kinds | kind
    return is_plain, kinds & (_LOWER | _WIDE) == 0 and words > MOST_NAMES


@inline
def _is_chinese(word: U8) -> bool:
    is_chinese = len(word) % _CHINESE_BYTES == 0
    for at in range(0, len(word) if is_chinese else 0, _CHINESE_BYTES):
        is_chinese &= _FIRST_CHINESE <= word[at] << 8 | word[at + 1] <= _LAST_CHINESE
    return is_chinese


@kernel
def _add_one(weights: Object, stem: Object) -> None:
    known = dict_item(weights, stem)
    boost = made(new_float(float_value(known) + 1 if known else 1.0))
    set_dict_item(weights, stem, boost)
    decref(boost)


@kernel
def _add_pairs(weights: Object, run: U8, stopwords: Object) -> bool:
    """Returns False if a pair, or a character, is a stop word."""
    is_plain = True
    for size in (_CHINESE_BYTES, 2 * _CHINESE_BYTES):
        for at in range(0, len(run) - size + 1, _CHINESE_BYTES):
            part = made(new_text(address_of(run) + at, size))
            is_plain &= set_has(stopwords, part) == 0
            if size == min(len(run), 2 * _CHINESE_BYTES):
                _add_one(weights, part)
            decref(part)
    return is_plain


@entry
def _read(
    ascii_stems: Object,
    stem_ascii: Object,
    other_stems: Object,
    stem_other: Object,
    lettered: Object,
    classes: U8,
    stopwords: Object,
    given: Object,
) -> Object:
    """The boost of each stem, or an empty dict. The first four are dicts and what fills them."""
    weights, lowered = made(new_dict()), span_at(stack_space(), _LONGEST_WORD, np.uint8)
    text = utf8_or_nothing(given, span_at(address_of(lowered), 1, np.int64))
    at, last_word, may_be_letter = 0, 0, False  # `last_word` is 0 after a stop word.
    is_plain, is_all_capitals = _survey(text, classes)
    while is_plain and at < len(text):
        start, size, kinds = at, 0, 0
        while at < len(text) and classes[text[at]] & _IN_WORD:
            kinds |= classes[text[at]]
            lowered[size] = text[at] | _LOWER_CASE * (classes[text[at]] == _UPPER)
            size, at = size + 1, at + 1
        at += 1
        if not size:
            continue
        word = made(new_text(address_of(lowered), size))
        before, last_word, may_be_letter = last_word, word, False
        if kinds == _WIDE and _is_chinese(lowered[:size]):
            is_plain = _add_pairs(weights, lowered[:size], stopwords)
        elif set_has(stopwords, word) != 1:
            if kinds & _WIDE:
                stem = memoized(other_stems, stem_other, word)
            else:
                stem = memoized(ascii_stems, stem_ascii, word)
            is_plain = is_true(stem) == 1
            _add_one(weights, stem)
        else:
            decref(word)
            last_word = 0
            # A stop word may be a name or a letter: WHO guidelines, vitamin a, I/O.
            is_capital = kinds & (_UPPER | _LOWER) == _UPPER
            if size > 1:
                is_plain = is_all_capitals or not is_capital
            elif not (start and text[start - 1] == _APOSTROPHE):
                is_attached = at <= len(text) and text[at - 1] in (_HYPHEN, _SLASH)
                is_plain = not (is_capital and (is_attached or before != 0))
                is_plain &= before == 0 or set_has(lettered, before) == 0
                may_be_letter = before != 0
        decref(before)
    decref(last_word)
    if may_be_letter or not is_plain:
        clear_dict(weights)
    return weights


def _only_stem(snapshot: Snapshot, piece: str) -> str:
    """The stem that a piece of text stands for wherever it is, under any filter; or else ""."""
    analyzer = snapshot.schema.analyzer
    if not (piece.isascii() or piece.isalpha()) or may_have_extras(piece):
        return ""
    if len(words := ranked_words(piece)) != 1:
        return ""
    if words[0] != piece and (words[0] in analyzer.stopwords or words[0] in LETTERED):
        return ""
    first, *others = word_weights(analyzer, words, Spellings(snapshot))
    return "" if others else first


def plain_reader(snapshot: Snapshot) -> Callable[[frozenset[str], str], dict[str, float]]:
    """A function of the stop words and a text. An empty result leaves it to the analyser.

    Text beyond ASCII needs the index's own stop words.
    """
    analyzer = snapshot.schema.analyzer
    of_snapshot: tuple[dict[str, str], Callable[[str], str]] = {}, partial(_only_stem, snapshot)
    # Where stemming reads accents, the index's own words bear on every stem.
    of_ascii = (
        of_snapshot if analyzer.reads_accents else (analyzer.known_stems, analyzer.stem_ascii)
    )
    return partial(_read.compile(), *of_ascii, *of_snapshot, LETTERED, _CLASSES)
