"""The best passage among a document's texts, in one kernel call."""

from array import array
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

from salton.jit.bits import LANES
from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import (
    bytes_address,
    dict_item,
    dict_size,
    incref,
    list_item,
    list_size,
    made,
    new_bytes,
    next_dict_item,
)
from salton.jit.spans import I64, U32, Object, Span, address_of, item_size, span_at
from salton.jit.texts import (
    append,
    int_value,
    scratch_words,
    text_of_codes,
    text_size,
    tuple_item,
    tuple_size,
    type_of,
)
from salton.schema.fields import KnownField, Schema
from salton.search.snippets.rows import NO_ROWS, keep_rows
from salton.search.snippets.scanning import (
    Analysis,
    Sought,
    analysis_of,
    classes_for,
    scan,
    sought_for,
)
from salton.search.snippets.snippet import Mark
from salton.search.snippets.window import MARK_WORDS, best_window, cut

LONGEST_SCANNED = 2**16
_TEXT, _LIST, _SCALAR, _OTHER = range(4)
_SCALARS = int, float, bool, bytes, type(None), date, datetime
_KINDS = {list: _LIST} | dict.fromkeys(_SCALARS, _SCALAR)


class Setting(NamedTuple):
    """`ranks` has the `rank_of` each field with words, by name."""

    analysis: Analysis
    rows: I64  # As `keep_rows` takes them. Empty keeps every mark.
    ranks: Object
    text_type: Object
    kinds: Object


def rank_of(field: KnownField) -> int:
    """Among equal passages, the lowest wins."""
    return 2 * field.number + field.default


def setting_of(schema: Schema) -> tuple[Any, ...]:
    fields = (field for field in schema.fields.values() if field.has_words)
    ranks = {field.name: rank_of(field) for field in fields}
    return analysis_of(schema.analyzer), NO_ROWS, ranks, str, _KINDS


@kernel
def _kind(setting: Setting, value: Object) -> int:
    if type_of(value) == setting.text_type:
        return _TEXT
    kind = dict_item(setting.kinds, type_of(value))
    return int_value(kind) if kind else _OTHER


@kernel
def _gather(setting: Setting, document: Object, texts: Object, cursor: I64) -> bool:
    """What `texts_in` does, if the document has nothing but scalars and lists of strings."""
    cursor[0], start = 0, address_of(cursor)
    while next_dict_item(document, start, start + 8, start + 16):
        if _kind(setting, cursor[1]) != _TEXT:
            return False
        value, rank = cursor[2], dict_item(setting.ranks, cursor[1])
        kind = _kind(setting, value)
        for index in range(list_size(value) if kind == _LIST else 1):
            item = list_item(value, index) if kind == _LIST else value
            item_kind = _kind(setting, item)
            if item_kind != _TEXT and (rank or item_kind != _SCALAR):
                return False
            if rank:
                append(texts, item)
                append(texts, rank)
    return True


@kernel
def _marks_of(packed: Object) -> I64:
    start = bytes_address(packed)
    return span_at(start + 8, span_at(start, 1, np.int64)[0], np.int64)


def packed_marks(marks: Sequence[Mark], offset: int = 0) -> bytes:
    """Their count of words, and then those."""
    terms: dict[object, int] = {}
    words = array("q", [MARK_WORDS * len(marks)])
    for start, end, term, _ in marks:
        words.extend((offset + start, offset + end, terms.setdefault(term, len(terms))))
    return words.tobytes()


def unpacked_spans(packed: bytes) -> Iterator[tuple[int, int]]:
    words = array("q", packed)
    return zip(words[1::MARK_WORDS], words[2::MARK_WORDS], strict=True)


@inline
def _as(dtype: Any, words: I64) -> Span[Any]:
    return span_at(address_of(words), 8 * len(words) // item_size(dtype), dtype)


@kernel
def _mark(
    setting: Setting,
    stems: Object,
    sought: Sought,
    text: Object,
    codes: U32,
    spare: I64,
    marks: I64,
    owner: Object,
) -> int:
    """Fill `marks`, and return the words used: all of them, if it cannot be done here."""
    count = scan(setting.analysis, stems, sought, text, codes, _as(np.uint8, spare), marks)
    if count == len(marks) or not len(setting.rows):
        return count
    classes, found = classes_for(setting.analysis, codes), scratch_words(owner, count)
    for index in range(count):
        found[index] = marks[index]
    return keep_rows(setting.rows, classes, codes, found, marks)


@kernel
def _best_passage(
    setting: Setting,
    stems: Object,
    texts: Object,
    given: Object,
    length: int,
    spans: Object,
    owner: Object,
) -> Object:
    """Best is: the most different terms, then the most matches, a default field, the most text."""
    is_scanned, longest, most_terms = not tuple_size(given), 0, dict_size(stems) + len(setting.rows)
    for index in range(list_size(texts) >> 1):
        longest = max(longest, text_size(list_item(texts, 2 * index)))
        if not is_scanned:
            most_terms = max(most_terms, len(_marks_of(tuple_item(given, index))))
    if is_scanned and longest > LONGEST_SCANNED:
        return 0
    width = (longest if is_scanned else min(longest, length)) // 2 + LANES
    room = MARK_WORDS * (longest + LANES) if is_scanned else 0
    space = scratch_words(owner, 2 * (width + room) + most_terms)
    codes, spare = _as(np.uint32, space[:width]), space[width : 2 * width]
    scanned, counts = space[2 * width : 2 * (width + room)], space[2 * (width + room) :]
    sought = sought_for(setting.analysis, stems, owner)
    best, best_text, best_marks, best_part, side = (-1, 0, 0, 0, 0), 0, scanned, scanned, 0
    for index in range(list_size(texts) >> 1):
        text, rank = list_item(texts, 2 * index), int_value(list_item(texts, 2 * index + 1))
        size, marks = text_size(text), scanned[side : side + room]
        if not is_scanned:
            marks = _marks_of(tuple_item(given, index))
        elif rank & 1 and size:
            marks = marks[: _mark(setting, stems, sought, text, codes[:size], spare, marks, owner)]
            if len(marks) == room:
                return 0
        else:
            marks = marks[:0]
        terms, window = best_window(marks, length, counts)
        quality = terms, len(window), rank & 1, min(size, length), -rank
        if quality > best:
            best, best_text, best_marks, best_part, side = quality, text, marks, window, room - side
    line = _as(np.uint32, spare)
    size = (
        cut(best_text, best_marks, best_part, length, codes, line, spans, owner) if best_text else 0
    )
    return text_of_codes(line[:size], space)


@entry
def scanned_marks(
    setting: Setting, stems: Object, text: Object, offset: int, owner: Object
) -> Object:
    """The `packed_marks` of a section at `offset` in its text, or `stems` if there are too many."""
    size = text_size(text)
    width, room = size // 2 + LANES, MARK_WORDS * (size + LANES)
    space = scratch_words(owner, 2 * width + 1 + room)
    codes, spare = _as(np.uint32, space[:width]), space[width : 2 * width]
    packed, sought = space[2 * width :], sought_for(setting.analysis, stems, owner)
    count = _mark(setting, stems, sought, text, codes[:size], spare, packed[1:], owner)
    if count == room:
        incref(stems)
        return stems
    packed[0] = count
    for mark in range(1, count, MARK_WORDS):
        packed[mark] += offset
        packed[mark + 1] += offset
    return made(new_bytes(address_of(packed), 8 * (1 + count)))


@entry
def best_passage(
    setting: Setting,
    stems: Object,
    document: Object,
    texts: Object,
    given: Object,
    length: int,
    spans: Object,
    owner: Object,
) -> Object:
    """The passage as a `str`, with its highlights added to the list `spans`.

    The list `texts` has texts and their ranks by turns, and gets those of `document`. The tuple
    `given` has the `packed_marks` of each, or is empty if they are to be scanned for `stems`. If
    that cannot be done here, the result is `given`. The list `owner` keeps scratch memory.
    """
    passage = 0
    if _gather(setting, document, texts, scratch_words(owner, 3)):
        passage = _best_passage(setting, stems, texts, given, length, spans, owner)
    if not passage:
        incref(given)
    return passage if passage else given
