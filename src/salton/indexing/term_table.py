"""The hash table that numbers terms.

A look-up waits for three places in memory in turn: its slot, its key's start and its key. So tokens
queue, and each of those steps is taken for the whole queue at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.jit.bits import eight_bytes, prefetch, shift_right
from salton.jit.compiler import entry, inline, kernel, noinline
from salton.jit.spans import I64, U8, U16, U32, address_of, span_at
from salton.segment.lexicon import copy_key, key_word

_QUEUED = 128
_LOW_HALF = 2**32 - 1
_MIXER, _SECOND_MIXER, _TAG_MIXER = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x9E3779B1


class Table(NamedTuple):
    keys: U8
    starts: U32
    tags: U16
    slots: I64  # 0, or a term under its hash.
    used: I64


class Queue(NamedTuple):
    tokens: U32  # The terms of all tokens.
    waiting: I64  # Three words each: the key's address, its size, and its hash over its tag.


def new_queue(tokens: NDArray[np.uint32]) -> Queue:
    return Queue(tokens, np.empty(3 * _QUEUED, np.int64))


@inline
def key_of(table: Table, term: int) -> U8:
    return table.keys[table.starts[term] : table.starts[term + 1]]


@inline
def is_full(table: Table) -> bool:
    return table.used[0] == len(table.tags)


@inline
def _lead(key: U8) -> U8:
    """Sixteen bytes, whatever the key's size: most keys fit, and no size is branched on."""
    return span_at(address_of(key), 16, np.uint8)


@inline
def _mask(size: int) -> int:
    """For the first `size` bytes of a word."""
    return shift_right(-1, 64 - 8 * min(size, 8) & 63) & -size >> 63


@inline
def _hash(tag: int, key: U8) -> int:
    """32 bits. One key has another hash under each tag, so tags are never compared."""
    mixed, start = (eight_bytes(_lead(key), 0) & _mask(len(key))) * _MIXER, 16
    mixed ^= ((eight_bytes(_lead(key), 8) & _mask(len(key) - 8)) + len(key)) * _SECOND_MIXER
    while start < len(key):
        mixed, start = (mixed ^ shift_right(mixed, 32) ^ key_word(key, start)) * _MIXER, start + 8
    return shift_right((mixed ^ shift_right(mixed, 32)) * _MIXER, 32) + tag * _TAG_MIXER & _LOW_HALF


@inline
def _home(slots: I64, hashed: int) -> int:
    return hashed * len(slots) >> 32


@inline
def _are_equal(left: U8, right: U8) -> bool:
    first, second = _lead(left), _lead(right)
    different = (eight_bytes(first, 0) ^ eight_bytes(second, 0)) & _mask(len(right))
    different |= (eight_bytes(first, 8) ^ eight_bytes(second, 8)) & _mask(len(right) - 8)
    different, start = different | len(left) ^ len(right), 16
    while start < len(right) and not different:
        different, start = key_word(left, start) ^ key_word(right, start), start + 8
    return not different


@inline
def _next_match(slots: I64, slot: int, hashed: int) -> int:
    """The first slot from this one on that is empty or has the hash."""
    while (shift_right(slots[slot], 32) != hashed) & (slots[slot] != 0):
        slot = slot + 1 & len(slots) - 1
    return slot


@inline
def _find_slot(table: Table, hashed: int, key: U8) -> int:
    """The key's slot, or the empty one where it belongs."""
    slots = table.slots
    slot = _next_match(slots, _home(slots, hashed), hashed)
    while slots[slot] and not _are_equal(key_of(table, slots[slot] & _LOW_HALF), key):
        slot = _next_match(slots, slot + 1 & len(slots) - 1, hashed)
    return slot


@inline
def _number(table: Table, tag: int, hashed: int, key: U8) -> int:
    """0 if the key is new and the table is full."""
    slot = _find_slot(table, hashed, key)
    if not table.slots[slot] and not is_full(table):
        term = table.used[0]
        table.starts[term + 1] = copy_key(table.keys, table.starts[term], key)
        table.tags[term], table.slots[slot], table.used[0] = tag, hashed << 32 | term, term + 1
    return table.slots[slot] & _LOW_HALF


@noinline
def _number_waiting(table: Table, waiting: I64, terms: U32) -> None:
    slots = table.slots
    for index in range(len(terms)):
        hashed = waiting[3 * index + 2] >> 16
        terms[index] = slots[_next_match(slots, _home(slots, hashed), hashed)] & _LOW_HALF
        prefetch(address_of(table.starts) + 4 * terms[index])
    for index in range(len(terms)):
        prefetch(address_of(table.keys) + table.starts[terms[index]])
    for index in range(len(terms)):
        key = span_at(waiting[3 * index], waiting[3 * index + 1], np.uint8)
        if not (terms[index] and _are_equal(key_of(table, terms[index]), key)):
            label = waiting[3 * index + 2]
            terms[index] = _number(table, label & 0xFFFF, label >> 16, key)


@inline
def add_token(table: Table, queue: Queue, count: int, tag: int, key: U8) -> int:
    """Returns the new count. The key is read later, and so are the 16 bytes after it."""
    hashed, place = _hash(tag, key), 3 * (count & _QUEUED - 1)
    prefetch(address_of(table.slots) + 8 * _home(table.slots, hashed))
    queue.waiting[place], queue.waiting[place + 1] = address_of(key), len(key)
    queue.waiting[place + 2] = hashed << 16 | tag
    if place == 3 * (_QUEUED - 1):
        _number_waiting(table, queue.waiting, queue.tokens[count + 1 - _QUEUED : count + 1])
    return count + 1


@kernel
def finish_tokens(table: Table, queue: Queue, count: int) -> None:
    _number_waiting(table, queue.waiting, queue.tokens[count & -_QUEUED : count])


@entry
def find_terms(table: Table, text: U8, starts: I64, tags: U16, terms: I64) -> None:
    for value in range(len(tags)):
        key = text[starts[value] : starts[value + 1] - 1]
        terms[value] = table.slots[_find_slot(table, _hash(tags[value], key), key)] & _LOW_HALF


@entry
def move_slots(old: I64, slots: I64) -> None:
    """Of two terms that want one slot the earlier gets it, since it is likely the more frequent."""
    for place in range(len(old)):
        moving, slot = old[place], _home(slots, shift_right(old[place], 32))
        while moving:
            if slots[slot] - 1 & _LOW_HALF >= moving & _LOW_HALF:
                slots[slot], moving = moving, slots[slot]
            slot = slot + 1 & len(slots) - 1
