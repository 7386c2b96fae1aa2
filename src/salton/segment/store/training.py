"""Learns a table of symbols from a sample.

Each round encodes some of the sample. The next table holds the symbols and the pairs of neighbours
that were used most, so symbols can double in size each time.
"""

import numpy as np
from numpy.typing import NDArray

from salton.jit.bits import eight_bytes
from salton.jit.compiler import entry, inline
from salton.jit.interpreter import stack_space
from salton.jit.memory import mapped_zeros
from salton.jit.spans import I64, U8, U16, U32, span_at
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
# A candidate is, from the top: how far its uses fall short of 65,535, whether it is a pair, and its
# second and first code.
_CODE_BITS = 16
_LAST_CODE, _IS_PAIR = MOST_SYMBOLS - 1, 1 << 2 * _CODE_BITS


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
def _fill(encoder: Encoder, earlier: U8, candidates: I64, joined: U8) -> int:
    """Add symbols of an earlier table, or pairs of them, while there is room. Returns the count."""
    count = SINGLE_BYTES
    for index in range(len(candidates)):
        first, second = candidates[index] & _LAST_CODE, candidates[index] >> _CODE_BITS & _LAST_CODE
        copy_symbol(joined, 0, earlier, SYMBOL_BYTES * first)
        size = joined[LONGEST_SYMBOL]
        if candidates[index] & _IS_PAIR:
            copy_symbol(joined, size, earlier, SYMBOL_BYTES * second)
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


@inline
def _candidate(uses: int, codes: int) -> int:
    return max(_LAST_CODE - uses, 0) * 2 * _IS_PAIR | codes


@entry
def _list_candidates(pairs: U32, fewest: int, out: I64) -> int:
    """`pairs` is sorted, so each code's uses are together too. Returns the count."""
    count = pair_start = code_start = 0
    for end in range(1, len(pairs) + 1):
        pair = pairs[end - 1]
        change = pair ^ pairs[end] if end < len(pairs) else _IS_PAIR
        out[count] = _candidate(end - pair_start, _IS_PAIR | pair)
        count += (change != 0) & (end - pair_start >= fewest)
        pair_start = end if change else pair_start
        if change >> _CODE_BITS:
            out[count] = _candidate(end - code_start, pair >> _CODE_BITS)
            count, code_start = count + (end - code_start >= fewest), end
    return count


def _candidates(codes: NDArray[np.uint16], fewest: int) -> NDArray[np.int64]:
    """For the next table's symbols, the most useful first."""
    pairs = mapped_zeros(max(len(codes) - 1, 0), np.uint32)
    pairs[:] = np.ndarray(len(pairs), np.uint32, codes, strides=2)
    pairs.sort()
    out = mapped_zeros(len(pairs) // fewest + MOST_SYMBOLS + 1, np.int64)
    out = out[: _list_candidates(pairs, fewest, out)]
    out.sort()
    return out


def train(sample: bytes | NDArray[np.uint8], fewest: int) -> Encoder:
    """`fewest` is how often a pair must occur to be worth a symbol."""
    encoder, count = _single_bytes(), SINGLE_BYTES
    codes, joined = mapped_zeros(len(sample), np.uint16), bytearray(2 * SYMBOL_BYTES)
    for number, stride in enumerate(_STRIDES):
        stride = max(min(stride, len(sample) // _SMALLEST_ROUND), 1)
        used = codes[: _encode_stretches(encoder, sample, number % stride, stride, codes)]
        earlier, encoder = np.asarray(encoder.symbols).view(np.uint8), _single_bytes()
        count = _fill(encoder, earlier, _candidates(used, max(fewest // stride, 3)), joined)
    return encoder._replace(symbols=encoder.symbols[: 2 * count])
