"""The values of a batch as flat arrays, which is how kernels take them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton import limits
from salton.jit.compiler import entry
from salton.jit.spans import I64, U8
from salton.schema.keys import LONG_TEXT
from salton.segment.stored import encode_plain

# Kernels read 64 bytes at a time.
TEXT_PADDING = bytes(128)
ANY_SIZE = 4 * limits.DOCUMENT_BYTES
_LONG_TEXT = ord(LONG_TEXT)
# MessagePack's markers. Each of the last two is followed by those for sizes of two and four bytes.
_LAST_SHORT_TEXT, _BYTES, _TEXT = 0xBF, 0xC4, 0xD9


class Values(NamedTuple):
    """Values, each followed by one byte of `text`. A tag says whether to cut one into words."""

    text: bytes | NDArray[np.uint8]
    starts: NDArray[np.int64]
    tags: NDArray[np.uint16]
    rows: NDArray[np.uint32]


class Column(NamedTuple):
    """Strings or bytes as a MessagePack list, the fastest way from many objects to one buffer."""

    packed: bytes
    size: int
    longest: int = ANY_SIZE  # A longer one becomes LONG_TEXT.


def column_of(items: Sequence[str | bytes]) -> Column:
    """Raises UnicodeError for half of a surrogate pair."""
    return Column(encode_plain(items), len(items))


@entry
def _unpack(column: U8, longest: int, text: U8, starts: I64) -> None:
    """Append a value for each of `starts` but the first, which is where to begin."""
    place = 1 if len(starts) <= 2**4 else 3 if len(starts) <= 2**16 else 5
    for value in range(len(starts) - 1):
        marker, place = column[place], place + 1
        size = marker & 31
        if marker > _LAST_SHORT_TEXT:
            size = 0
            for _ in range(1 << marker - (_TEXT if marker >= _TEXT else _BYTES)):
                size, place = size << 8 | column[place], place + 1
        if size <= longest:
            end = starts[value] + size
            source, target = column[place : place + size], text[starts[value] : end]
            for index in range(size):
                target[index] = source[index]
        else:
            text[starts[value]], end = _LONG_TEXT, starts[value] + 1
        text[end], starts[value + 1], place = 0, end + 1, place + size


def joined_values(columns: Sequence[Column], tags: Any, rows: Any = ()) -> Values:
    room = sum(min(len(packed), size * (longest + 1)) for packed, size, longest in columns)
    text = np.empty(room + len(TEXT_PADDING), np.uint8)
    starts, first = np.zeros(len(tags) + 1, np.int64), 0
    for packed, size, longest in columns:
        _unpack(packed, longest, text, starts[first : first + size + 1])
        first += size
    text = text[: starts[-1] + len(TEXT_PADDING)]
    text[starts[-1] :] = 0
    return Values(text, starts, np.asarray(tags, np.uint16), np.asarray(rows, np.uint32))


def flat_values(items: Sequence[str | bytes], tags: Any) -> Values:
    return joined_values([column_of(items)], tags)


def number_keys(numbers: list[int] | list[float]) -> list[bytes] | None:
    """The `number_key` of each, or None unless a float holds every one exactly."""
    try:
        floats = np.array(numbers, np.float64) + 0.0  # No negative zero.
    except OverflowError:
        return None
    if not np.abs(floats).max() < 2**53:
        return None
    bits = floats.view(np.int64)
    keys: list[bytes] = (bits ^ (bits >> 63 | -(2**63))).astype(">i8").view("V8").tolist()
    return keys
