"""Sorts the tokens of documents by term: one pass counts them, and another scatters them."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import Forward
from salton.indexing.vocabulary import FIELD_START, MARKERS, STEP_BACK
from salton.jit.arrays import lower_bound
from salton.jit.bits import prefetch
from salton.jit.compiler import entry, inline
from salton.jit.spans import I64, U32, address_of
from salton.segment.positions import DOCUMENT_SHIFT, POSITION_MASK, VALUE_GAP

_PACKED_BITS = 32
_TOKENS_PER_LINE = 16
# A cursor is where a term's next occurrence goes. Its top bit says that it takes no position.
UNPLACED_BIT = 31
_CURSOR_MASK = (1 << UNPLACED_BIT) - 1


@entry
def _count_tokens(forward: Forward, rows: I64, counts: U32) -> None:
    for index in range(len(rows)):
        for place in range(forward.starts[rows[index]], forward.starts[rows[index] + 1]):
            counts[forward.tokens[place]] += 1


class Occurrences(NamedTuple):
    """They are the largest thing in memory, so each is 32 bits: its document, then its position."""

    packed: U32
    position_bits: int
    far: I64  # For each position that does not fit: its index in `packed`, then itself.


@inline
def _tokens_of(forward: Forward, rows: I64, index: int) -> U32:
    row = rows[min(index, len(rows) - 1)]
    return forward.tokens[forward.starts[row] : forward.starts[row + 1]]


@entry
def _scatter(forward: Forward, rows: I64, first: int, cursors: U32, out: Occurrences) -> int:
    """Append each token's occurrence to its term's, which so stay in ascending order.

    Returns how many are far.
    """
    far = 0
    for index in range(len(rows)):
        # Rows, cursors and occurrences are all scattered in memory, and each leads to the next.
        prefetch(address_of(forward.starts) + 4 * rows[min(index + 8, len(rows) - 1)])
        tokens = _tokens_of(forward, rows, index + 4)
        for place in range(0, len(tokens) + _TOKENS_PER_LINE, _TOKENS_PER_LINE):
            prefetch(address_of(tokens) + 4 * place)
        tokens = _tokens_of(forward, rows, index + 2)
        for place in range(len(tokens)):
            prefetch(address_of(cursors) + 4 * tokens[place])
        tokens = _tokens_of(forward, rows, index + 1)
        for place in range(len(tokens)):
            prefetch(address_of(out.packed) + 4 * (cursors[tokens[place]] & _CURSOR_MASK))
        tokens = _tokens_of(forward, rows, index)
        document, position = (first + index) << out.position_bits, 0
        for place in range(len(tokens)):
            token = tokens[place]
            if token >= MARKERS:
                assert position <= POSITION_MASK
                cursor, placed = (
                    cursors[token] & _CURSOR_MASK,
                    (cursors[token] >> UNPLACED_BIT) - 1,
                )
                low = position & placed
                if low >> out.position_bits:
                    out.far[far], far, low = cursor << DOCUMENT_SHIFT | low, far + 1, 0
                cursors[token] += 1
                out.packed[cursor], position = document | low, position - placed
            elif token == STEP_BACK:
                position -= 1
            else:
                position = 0 if token == FIELD_START else position + VALUE_GAP
    return far


@entry
def widen(occurrences: Occurrences, start: int, out: I64) -> None:
    """Unpack those from `start` on, as records.py takes them. `far` must be in order."""
    bits, far = occurrences.position_bits, occurrences.far
    for index in range(len(out)):
        packed = occurrences.packed[start + index]
        out[index] = packed >> bits << DOCUMENT_SHIFT | packed & (1 << bits) - 1
    end = lower_bound(far, 0, start + len(out) << DOCUMENT_SHIFT)
    for index in range(lower_bound(far, 0, start << DOCUMENT_SHIFT), end):
        out[(far[index] >> DOCUMENT_SHIFT) - start] |= far[index] & POSITION_MASK


def count_tokens(forward: Forward, rows: NDArray[np.int64]) -> NDArray[np.uint32]:
    counts = np.zeros(len(forward.stems), np.uint32)
    _count_tokens(forward, np.sort(rows), counts)
    return counts


def scatter(
    forward: Forward,
    parts: list[NDArray[np.int64]],
    cursors: list[NDArray[np.uint32]],
    size: int,
    workers: Executor,
) -> Occurrences:
    """Each thread takes a part of the rows, and has its own cursor for every term."""
    firsts = np.cumsum([0, *map(len, parts)]).tolist()
    packed, bits = np.empty(size, np.uint32), _PACKED_BITS - firsts[-1].bit_length()

    def scatter_part(part: int) -> NDArray[np.int64]:
        far = np.empty(size, np.int64)  # Pages that are not written cost nothing.
        out = Occurrences(packed, bits, far)
        return far[: _scatter(forward, parts[part], firsts[part], cursors[part], out)]

    far = np.concatenate(list(workers.map(scatter_part, range(len(parts)))))
    far.sort()
    return Occurrences(packed, bits, far)
