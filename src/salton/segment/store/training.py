"""Learns a table of symbols from a sample.

Each round encodes some of the sample. The next table holds the symbols and the pairs of neighbours
that were used most, so symbols can double in size each time.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.jit.bits import eight_bytes
from salton.jit.compiler import entry
from salton.jit.interpreter import stack_space
from salton.jit.spans import I64, U8, U16, span_at
from salton.segment.store.symbols import (
    LONGEST_SYMBOL,
    MOST_SYMBOLS,
    SINGLE_BYTES,
    SLOT_BITS,
    SYMBOL_BYTES,
    Encoder,
    copy_symbol,
    encode,
    measure,
    new_encoder,
    slot_of,
    symbol_of,
)

# Each round reads one stretch of the sample in so many. Short symbols are learned from little.
_STRIDES = (128, 64, 32, 16, 8, 8, 4, 4, 2, 1)
_STRETCH = 2048
_SMALLEST_ROUND = 2**17
_NO_SECOND = MOST_SYMBOLS


@entry
def _encode_stretches(encoder: Encoder, sample: U8, first: int, stride: int, codes: U16) -> int:
    count, end, size = 0, len(sample) - SYMBOL_BYTES, span_at(stack_space(), 1, np.int64)
    for start in range(first * _STRETCH, end, stride * _STRETCH):
        stretch = sample[start : min(start + _STRETCH, end)]
        size[0] = len(stretch)
        measure(encoder, stretch, size)
        count += encode(encoder, stretch, 0, len(stretch), codes[count:])
    return count


@entry
def _fill(encoder: Encoder, earlier: U8, firsts: I64, seconds: I64, joined: U8) -> int:
    """Add symbols of an earlier table, or pairs of them, while there is room. Returns the count."""
    count = SINGLE_BYTES
    for index in range(len(firsts)):
        copy_symbol(joined, 0, earlier, SYMBOL_BYTES * firsts[index])
        size = joined[LONGEST_SYMBOL]
        if seconds[index] != _NO_SECOND:
            copy_symbol(joined, size, earlier, SYMBOL_BYTES * seconds[index])
            size += joined[size + LONGEST_SYMBOL]
        if 1 < size <= LONGEST_SYMBOL and count < MOST_SYMBOLS:
            low, high = symbol_of(eight_bytes(joined, 0), eight_bytes(joined, 8), size)
            slot, fingerprint = slot_of(low, high)
            if not encoder.fingerprints[slot]:
                encoder.fingerprints[slot], encoder.codes[slot] = fingerprint, count
                encoder.symbols[2 * count], encoder.symbols[2 * count + 1] = low, high
                count += 1
    return count


def _single_bytes() -> Encoder:
    symbols = np.zeros((MOST_SYMBOLS, 2), np.int64)
    symbols[:SINGLE_BYTES] = np.column_stack([range(SINGLE_BYTES), [1 << 56] * SINGLE_BYTES])
    return new_encoder(symbols.ravel(), 1 << SLOT_BITS)


def _candidates(codes: NDArray[np.uint16], fewest: int) -> tuple[Any, Any]:
    """The first and second parts of the next table's symbols, the most useful first."""
    uses = np.bincount(codes)
    kept = np.flatnonzero(uses >= fewest)
    pairs = codes[:-1].astype(np.uint32) << 16 | codes[1:]
    pairs.sort()
    pairs, repeats = np.unique(pairs[1:][pairs[1:] == pairs[:-1]], return_counts=True)
    is_common = repeats + 1 >= fewest
    pairs = pairs[is_common].astype(np.int64)
    worth = np.concatenate([uses[kept], repeats[is_common] + 1])
    order = np.argsort(~np.minimum(worth, 0xFFFF).astype(np.uint16), kind="stable")
    seconds = np.concatenate([np.full(len(kept), _NO_SECOND), pairs & 0xFFFF])
    return np.concatenate([kept, pairs >> 16])[order], seconds[order]


def train(sample: bytes | NDArray[np.uint8], fewest: int) -> Encoder:
    """`fewest` is how often a pair must occur to be worth a symbol."""
    encoder, count = _single_bytes(), SINGLE_BYTES
    codes, joined = np.empty(len(sample), np.uint16), bytearray(2 * SYMBOL_BYTES)
    for number, stride in enumerate(_STRIDES):
        stride = max(min(stride, len(sample) // _SMALLEST_ROUND), 1)
        used = codes[: _encode_stretches(encoder, sample, number % stride, stride, codes)]
        earlier, encoder = np.asarray(encoder.symbols).view(np.uint8), _single_bytes()
        count = _fill(encoder, earlier, *_candidates(used, max(fewest // stride, 3)), joined)
    return encoder._replace(symbols=encoder.symbols[: 2 * count])
