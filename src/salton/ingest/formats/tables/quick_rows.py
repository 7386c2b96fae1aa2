"""A kernel that splits delimited text as the standard library does, several times as fast."""

from typing import NamedTuple

import numpy as np
from msgspec import msgpack

from salton.jit.bits import LANES, lowest_bit
from salton.jit.compiler import entry, inline
from salton.jit.lanes import equal_to
from salton.jit.spans import I64, U8
from salton.segment.lexicon import AS_LIST, AS_TEXT, copy_key, pack_head

_QUOTE, _NEWLINE, _SPACE = b'"\n '
_HEAD = 5
_EMPTY_TEXT = 0xA0
# It ends an open cell and its row, so that no loop has to look out for the end of the text.
_END = b'\n"\n'
_SIZE, _WRITTEN, _IS_ODD = range(3)
_STRAY_QUOTE = -1


class Rows(NamedTuple):
    """The whole rows at the start of a text."""

    size: int
    starts: list[int]  # How many lines lie before each row, and after all.
    columns: list[list[str]] | None  # None if they are too ragged, or not UTF-8.


class _Output(NamedTuple):
    cells: U8  # A MessagePack list of the wanted ones, row by row.
    starts: I64
    facts: I64


@inline
def _next_of(text: U8, place: int, byte: int) -> int:
    """Or of a newline."""
    while True:
        found = equal_to(text, place, byte) | equal_to(text, place, _NEWLINE)
        if found:
            return place + lowest_bit(found)
        place += LANES


@inline
def _read_cell(text: U8, place: int, delimiter: int, out: U8, end: int) -> tuple[int, int, int]:
    """Copy it to `out` from `end` on. Returns where it ends in both, and its newlines."""
    while text[place] == _SPACE:
        place += 1
    if text[place] != _QUOTE:
        stop = _next_of(text, place, delimiter)
        return stop, copy_key(out, end, text[place:stop]), 0
    newlines, place = 0, place + 1
    while True:
        stop = _next_of(text, place, _QUOTE) + 1
        place, end = stop, copy_key(out, end, text[place:stop])
        if text[stop - 1] == _NEWLINE:
            newlines += 1
        elif text[stop] == _QUOTE:
            place += 1
        else:
            return place, end - 1, newlines


@entry
def _split(text: U8, size: int, delimiter: int, are_wanted: U8, out: _Output) -> int:
    """Returns the number of whole rows in the first `size` bytes, or _STRAY_QUOTE."""
    place = rows = line = column = 0
    written, most_filled = _HEAD, size
    while place < size:
        place, end, newlines = _read_cell(text, place, delimiter, out.cells, written + _HEAD)
        if place >= size:
            break
        if text[place] != delimiter and text[place] != _NEWLINE:
            return _STRAY_QUOTE
        if column >= len(are_wanted):
            out.facts[_IS_ODD] |= end > written + _HEAD
        elif are_wanted[column]:
            pack_head(out.cells, written, AS_TEXT, end - written - _HEAD)
            written = end
        place, line, column = place + 1, line + newlines, column + 1
        if text[place - 1] == _NEWLINE:
            most_filled -= max(len(are_wanted) - column, 0)
            out.facts[_IS_ODD] |= most_filled < 0
            for missing in range(column, len(are_wanted) * (most_filled >= 0)):
                out.cells[written], written = _EMPTY_TEXT, written + are_wanted[missing]
            rows, line, column = rows + 1, line + 1, 0
            out.starts[rows], out.facts[_SIZE], out.facts[_WRITTEN] = line, place, written
    return rows


def whole_rows(text: bytes, delimiter: str, width: int, wanted: list[int]) -> Rows | None:
    """None if text follows a closing quote. The delimiter is one byte, and `wanted` ascends."""
    are_wanted = np.zeros(width, np.uint8)
    are_wanted[wanted] = 1
    cells = np.empty((_HEAD + 2) * len(text) + LANES, np.uint8)
    starts, facts = np.empty(len(text) + 1, np.int64), np.zeros(3, np.int64)
    starts[0] = 0
    padded, out = b"".join([text, _END, bytes(LANES)]), _Output(cells, starts, facts)
    if (count := _split(padded, len(text), ord(delimiter), are_wanted, out)) == _STRAY_QUOTE:
        return None
    rows = Rows(int(facts[_SIZE]), starts[: count + 1].tolist(), None)
    if facts[_IS_ODD] or not count:
        return rows
    cells.data[:_HEAD] = bytes([AS_LIST]) + (count * len(wanted)).to_bytes(4)
    try:
        flat = msgpack.decode(cells.data[: facts[_WRITTEN]])
    except ValueError:
        return rows
    return rows._replace(columns=[flat[place :: len(wanted)] for place in range(len(wanted))])
