"""Parts a Boolean query into its shape and its words. See shapes.py.

The shape keeps spaces, parentheses, quotes, operators and the names of fields, and has WORD in
place of each word. A query with any other sign, or with a word that the parser might take for
more than a word, has no shape.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import (
    STACK_BYTES,
    decref,
    is_true,
    made,
    memoized,
    new_bytes,
    new_text,
    new_tuple,
    set_tuple_item,
    stack_space,
    utf8_of,
    utf8_or_nothing,
)
from salton.jit.spans import U8, Object, address_of, span_at
from salton.query.foreign import is_reserved
from salton.schema.analysis.extras import may_have_extras, readings
from salton.segment.lexicon import KEY_PADDING, key_word

WORD = 0
_LONGEST_WORD = 64
_PADDING = len(KEY_PADDING)
_PART = STACK_BYTES // 4
_LONGEST_QUERY = _PART - 1 - _PADDING
_SPACE, _QUOTE, _OPEN, _CLOSE, _COLON, _SLASH, _ZERO, _NINE, _A, _Z = b' "():/09az'
_LOWER_CASE, _BEYOND_ASCII = 0x20, 0x80
_AND, _OR, _NOT, _NEAR, _PRE = (
    int.from_bytes(name, "little") for name in (b"AND", b"OR", b"NOT", b"NEAR", b"PRE")
)
# What is known of ASCII words, and of others. The kernel bounds their number.
_RESERVED: dict[str, object] = {}
_KEYS: dict[str, str] = {}


@inline
def _is_letter(byte: int) -> bool:
    return _A <= byte | _LOWER_CASE <= _Z


@inline
def _end_of_word(text: U8, at: int) -> tuple[int, bool]:
    """Also whether it is ASCII."""
    is_ascii = True
    while at < len(text) and (
        _is_letter(text[at]) or _ZERO <= text[at] <= _NINE or text[at] >= _BEYOND_ASCII
    ):
        is_ascii, at = is_ascii & (text[at] < _BEYOND_ASCII), at + 1
    return at, is_ascii


@kernel
def _end_of_syntax(text: U8, start: int, end: int) -> int:
    """Where the operator or field's name that starts with a word ends, or 0 if it is neither."""
    name, after = key_word(text[start:end], 0), text[end] if end < len(text) else 0
    if after == _SLASH and name in (_NEAR, _PRE):
        return _end_of_word(text, end + 1)[0]
    if after == _COLON and _is_letter(text[start]):
        return end + 1
    return end if name in (_AND, _OR, _NOT) else 0


@kernel
def _asked(word: U8, known: Object, ask: Object) -> Object:
    text = made(new_text(address_of(word), len(word)))
    answer = memoized(known, ask, text)
    decref(text)
    return answer


@inline
def _copy(source: U8, target: U8, start: int, flag: int) -> int:
    for index in range(len(source)):
        target[start + index] = source[index] | flag
    return start + len(source)


@entry
def _split(
    reserved: Object, ask_reserved: Object, known_keys: Object, ask_key: Object, given: Object
) -> Object:
    """The shape, the words as NUMBERED keys, and the words as typed; or an empty tuple."""
    room = span_at(stack_space(), STACK_BYTES, np.uint8)
    scratch = span_at(address_of(room[_PART - 8 :]), 1, np.int64)
    typed = utf8_or_nothing(given, scratch)
    if not 0 < len(typed) <= _LONGEST_QUERY:
        return made(new_tuple(0))
    text = room[: _copy(typed, room, 0, 0)]  # So that eight bytes can be read at its end.
    shape, keys, words = room[_PART:], room[2 * _PART :], room[3 * _PART :]
    at = shape_size = keys_size = words_size = 0
    is_quoted = False
    while at < len(text):
        end, is_ascii = _end_of_word(text, at)
        if end == at:
            is_quoted ^= text[at] == _QUOTE
            syntax_end = at + 1 if text[at] in (_SPACE, _QUOTE, _OPEN, _CLOSE) else 0
        else:
            syntax_end = 0 if is_quoted else _end_of_syntax(text, at, end)
        if syntax_end:
            shape_size, at = _copy(text[at:syntax_end], shape, shape_size, 0), syntax_end
            continue
        key = word = text[at:end] if end - at <= _LONGEST_WORD else text[:0]
        if not is_ascii:
            key = utf8_of(_asked(word, known_keys, ask_key), scratch)
        elif not is_quoted and is_true(_asked(word, reserved, ask_reserved)):
            key = text[:0]
        if not 0 < len(key) <= len(word):
            return made(new_tuple(0))
        shape[shape_size], keys[keys_size], words[words_size] = WORD, len(key), _SPACE
        keys_size = _copy(key, keys, keys_size + 1, _LOWER_CASE * is_ascii)
        shape_size, words_size, at = shape_size + 1, _copy(word, words, words_size + 1, 0), end
    parts = made(new_tuple(3))
    set_tuple_item(parts, 0, made(new_bytes(address_of(shape), shape_size)))
    set_tuple_item(parts, 1, made(new_bytes(address_of(keys), keys_size)))
    set_tuple_item(parts, 2, made(new_text(address_of(words), words_size)))
    return parts


def _only_key(word: str) -> str:
    """The one word that some letters stand for wherever they are, or else ""."""
    if not word.isalpha() or may_have_extras(word) or is_reserved(word):
        return ""
    (row, *others) = readings(word)
    return row[0] if len(row) == 1 and not others else ""


def splitter() -> Callable[[str], tuple[bytes, bytes, str] | tuple[()]]:
    return partial(_split.compile(), _RESERVED, is_reserved, _KEYS, _only_key)
