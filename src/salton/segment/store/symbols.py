"""A code for short texts, each of which can be read alone: a table of common strings of bytes.

A text is a row of uint16 codes. A code is the number of a symbol, which takes 16 bytes of the
table: up to 15 bytes of text, zeros, and their count in the last byte. Reading copies one symbol a
code, and none of those copies waits for another. The idea is that of FSST (Boncz, Neumann and Leis,
2020), with wider codes.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir

from salton.jit.arrays import fill
from salton.jit.bits import eight_bytes, lowest_bit, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.operations import INT32, WORD, Code, operation
from salton.jit.spans import I64, U8, U16, address_of, span_at

SYMBOL_BYTES = 16
LONGEST_SYMBOL = SYMBOL_BYTES - 1
MOST_SYMBOLS = 2**16
TABLE_BYTES = MOST_SYMBOLS * SYMBOL_BYTES
# The first symbols are the single bytes, so any text can be written.
SINGLE_BYTES = 256
SLOT_BITS = 18
# A longer text repeats itself enough for Zstandard to win.
LONGEST_SHORT = 8192
# Texts are encoded together, up to so many bytes at a time.
GROUP_BYTES = 2**17
_CHAINS = 8
_MIXER, _SECOND_MIXER = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D


class Encoder(NamedTuple):
    """A table, as two words a symbol, and a hash table over it with one symbol a slot at most."""

    symbols: I64
    fingerprints: U8  # 0 where a slot is empty.
    codes: U16
    sizes: U8  # Scratch: for each byte of a group, a size that no symbol from there exceeds.
    places: I64  # Scratch: where each chain has got to.


@inline
def _low_bytes(word: int, count: int) -> int:
    spare_bits = 32 - 4 * max(min(count, 8), 0)
    return word & shift_right(shift_right(-1, spare_bits), spare_bits)


@inline
def symbol_of(low: int, high: int, size: int) -> tuple[int, int]:
    """The first `size` bytes of two words, as the table holds them."""
    return _low_bytes(low, size), _low_bytes(high, size - 8) | size << 56


@inline
def slot_of(low: int, high: int) -> tuple[int, int]:
    """A symbol's slot and fingerprint."""
    mixed = low * _MIXER ^ high * _SECOND_MIXER
    return shift_right(mixed, 64 - SLOT_BITS), max(shift_right(mixed, 56 - SLOT_BITS) & 0xFF, 1)


def _generate_fitting(code: Code) -> Any:
    builder, sizes = code.builder, range(LONGEST_SYMBOL, -1, -1)
    words, flags = (ir.VectorType(ir.IntType(bits), len(sizes)) for bits in (64, 1))
    small = ir.VectorType(ir.IntType(8), len(sizes))

    def each(number: int) -> Any:
        return words([number] * len(sizes))

    masks = [[256 ** min(max(size - start, 0), 8) - 1 for size in sizes] for start in (0, 8)]
    low = builder.and_(code.splat(1, each(0)), words(masks[0]))
    high = builder.and_(code.splat(2, each(0)), words(masks[1]))
    high = builder.or_(high, words([size << 56 for size in sizes]))
    mixed = builder.xor(builder.mul(low, each(_MIXER)), builder.mul(high, each(_SECOND_MIXER)))
    slots, found = builder.lshr(mixed, each(64 - SLOT_BITS)), small(None)
    for lane in map(INT32, range(len(sizes) - 2)):
        held = code.load(code.vector(0, builder.extract_element(slots, lane), 1))
        found = builder.insert_element(found, builder.extract_element(held, INT32(0)), lane)
    wanted, ones = (
        builder.trunc(builder.lshr(mixed, each(56 - SLOT_BITS)), small),
        small([1] * len(sizes)),
    )
    wanted = builder.select(builder.icmp_unsigned(">", wanted, ones), wanted, ones)
    fits = builder.icmp_unsigned("==", found, wanted)
    return builder.zext(builder.bitcast(fits, ir.IntType(flags.count)), WORD)


@operation(_generate_fitting)
def fitting_sizes(fingerprints: U8, low: int, high: int) -> int:
    """A bit for each size at which the fingerprint fits, from the longest down to 2."""
    places = (slot_of(*symbol_of(low, high, size)) for size in range(LONGEST_SYMBOL, 1, -1))
    return sum(int(fingerprints[slot] == own) << bit for bit, (slot, own) in enumerate(places))


def new_encoder(symbols: Any, slots: int) -> Encoder:
    scratch = np.empty(GROUP_BYTES + 1, np.uint8), np.empty(_CHAINS, np.int64)
    return Encoder(symbols, np.zeros(slots, np.uint8), np.zeros(slots, np.uint16), *scratch)


@inline
def _likely_size(encoder: Encoder, text: U8, place: int, most: int) -> int:
    """Of the longest symbol at a place. If it is wrong, it is too long."""
    fitting = fitting_sizes(
        encoder.fingerprints, eight_bytes(text, place), eight_bytes(text, place + 8)
    )
    return LONGEST_SYMBOL - lowest_bit(
        fitting & -1 << LONGEST_SYMBOL - most | 1 << LONGEST_SYMBOL - 1
    )


@inline
def _code_of(encoder: Encoder, text: U8, place: int, size: int) -> int:
    """The code of some bytes, or -1."""
    low, high = symbol_of(eight_bytes(text, place), eight_bytes(text, place + 8), size)
    is_single = (size - 2) >> 63
    code = encoder.codes[slot_of(low, high)[0]] & ~is_single | low & 0xFF & is_single
    return (
        -1 if (encoder.symbols[2 * code] ^ low) | (encoder.symbols[2 * code + 1] ^ high) else code
    )


@inline
def _padded(group: U8) -> U8:
    return span_at(address_of(group), len(group) + SYMBOL_BYTES, np.uint8)


@kernel
def measure(encoder: Encoder, group: U8, text_sizes: I64) -> None:
    """Prepare to `encode` texts that follow each other. It reads 16 bytes past them.

    Each symbol's place waits for the size of the one before, so chains from several places take
    turns. A chain that starts inside a symbol soon falls into step.
    """
    sizes, places, end = encoder.sizes[: len(group) + 1], encoder.places, 0
    fill(sizes, LONGEST_SYMBOL)
    for text in range(len(text_sizes)):
        end += text_sizes[text]
        for left in range(1, min(text_sizes[text] + 1, LONGEST_SYMBOL)):
            sizes[end - left] = left
    share, behind = len(group) // _CHAINS + 1, -1
    for chain in range(_CHAINS):
        places[chain] = min(chain * share, len(group))
    while behind < 0:
        behind = 0
        for chain in range(_CHAINS):
            place, end = places[chain], min((chain + 1) * share, len(group))
            sizes[place] = size = _likely_size(encoder, _padded(group), place, sizes[place])
            places[chain] = min(place + size, end)
            behind |= place + size - end


@kernel
def encode(encoder: Encoder, group: U8, place: int, end: int, codes: U16) -> int:
    """Take the longest symbol each time from one text of the group. Returns the number of codes."""
    count = 0
    while place < end:
        size = encoder.sizes[place]
        code = _code_of(encoder, _padded(group), place, size)
        while code < 0:
            size = _likely_size(encoder, _padded(group), place, size - 1)
            code = _code_of(encoder, _padded(group), place, size)
        codes[count], count, place = code, count + 1, place + size
    return count


def _generate_copy(code: Code) -> None:
    symbol = code.load(code.vector(2, 3, SYMBOL_BYTES))
    code.builder.store(symbol, code.vector(0, 1, SYMBOL_BYTES), 1)


@operation(_generate_copy)
def copy_symbol(text: U8, place: int, table: U8, start: int) -> None:
    for offset in range(SYMBOL_BYTES):
        text[place + offset] = table[start + offset]


@kernel
def decode(table: U8, codes: U16, text: U8) -> int:
    """Returns the text's size. It may write up to 16 bytes past that."""
    size = 0
    for place in range(len(codes)):
        start = SYMBOL_BYTES * codes[place]
        copy_symbol(text, size, table, start)
        size += table[start + LONGEST_SYMBOL]
    return size
