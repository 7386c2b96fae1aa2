"""The opened clusters whose documents are bounded together.

A batch has a slot for each opened word of 64 documents, and a slot has a cell for each document.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import take
from salton.jit.bits import LANES, count_bits, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import fill_lanes
from salton.jit.spans import I64, U16, U32, address_of, span_at
from salton.segment.frequencies import WINDOW_BITS, WINDOW_WORDS
from salton.segment.handle import Handle

# A batch ends with the window that gives it this many slots, which fit the fastest cache.
ENOUGH_SLOTS = 192
MOST_SLOTS = WINDOW_WORDS  # So a cell takes 16 bits.
MOST_WINDOWS = 16
ENOUGH_PICKS = 2048
_TABLE = 2 * LANES
_STAGGER = 1024  # Arrays that lie whole pages apart would compete for the same sets of the cache.

# The parts of a batch lie at fixed offsets from one address, which saves kernels their registers.
_TABLES = 4 * MOST_WINDOWS
_WORDS = _TABLES + 2 * _TABLE * MOST_WINDOWS
_ACTIVE = _WORDS + 4 * MOST_SLOTS + _STAGGER
_MASKS = _ACTIVE + 4 * MOST_SLOTS + _STAGGER
_SUMS = _MASKS + 8 * MOST_SLOTS
_SCRATCH = _SUMS + 2 * LANES * MOST_SLOTS
_PICKS = (MOST_SLOTS + 1) * LANES + ENOUGH_PICKS + _STAGGER // 2


class Batch(NamedTuple):
    address: int
    windows: int
    slots: int


@inline
def new_batch(arena: I64) -> Batch:
    return Batch(address_of(take(arena, _SCRATCH + 4 * _PICKS, np.uint8)), 0, 0)


@inline
def windows_of(batch: Batch) -> U32:
    """Ascending. Each has an open word."""
    return span_at(batch.address, batch.windows, np.uint32)


@inline
def table_of(batch: Batch, index: int) -> U16:
    """The slots of one of the batch's windows, as `pick_open` takes them."""
    return span_at(batch.address + _TABLES + 2 * _TABLE * index, _TABLE, np.uint16)


@inline
def words_of(batch: Batch) -> U32:
    """By slot, ascending."""
    return span_at(batch.address + _WORDS, batch.slots, np.uint32)


@inline
def active_of(batch: Batch) -> U32:
    """The slots that are not given up come first."""
    return span_at(batch.address + _ACTIVE, batch.slots, np.uint32)


@inline
def masks_of(batch: Batch) -> I64:
    """By slot: the documents that are still in the running."""
    return span_at(batch.address + _MASKS, batch.slots, np.int64)


@inline
def sums_of(batch: Batch) -> U16:
    """By cell."""
    return span_at(batch.address + _SUMS, LANES * batch.slots, np.uint16)


@inline
def scratch_of(batch: Batch) -> U32:
    """Room for a number for each cell, and ENOUGH_PICKS more."""
    return span_at(batch.address + _SCRATCH, _PICKS, np.uint32)


@inline
def scratch_halves(batch: Batch) -> tuple[U16, U16]:
    """The same room, as two arrays."""
    both = span_at(batch.address + _SCRATCH, 2 * _PICKS, np.uint16)
    return both[:_PICKS], both[_PICKS:]


@inline
def _give_slots(
    documents: int, cluster_bits: int, clusters: U32, allowed: I64, batch: Batch
) -> int:
    """Returns the new number of slots."""
    room, count, previous = Batch(batch.address, 0, MOST_SLOTS), batch.slots, -1
    words, masks = words_of(room), masks_of(room)
    spread = max(cluster_bits - 6, 0)
    members = shift_right(-1, LANES - (1 << cluster_bits - spread))
    for piece in range(len(clusters) << spread):
        cluster = clusters[piece >> spread]
        first = cluster << cluster_bits | (piece & (1 << spread) - 1) << 6
        word, mask = first >> 6, members
        if documents - first < LANES:
            if documents <= first:
                break
            mask &= (1 << documents - first) - 1
        mask = mask << (first & 63) & (allowed[word] if len(allowed) else -1)
        if cluster_bits < 6 and word == previous:
            masks[count - 1] |= mask
        else:
            words[count], masks[count] = word, mask
            count, previous = count + 1, word
    return count


@kernel
def open_window(segment: Handle, clusters: U32, allowed: I64, batch: Batch) -> Batch:
    """Give slots to ascending clusters of one window."""
    documents, cluster_bits = segment.documents, segment.cluster_bits
    if cluster_bits == 6:  # The usual size gets a simpler loop.
        slots = _give_slots(documents, 6, clusters, allowed, batch)
    else:
        slots = _give_slots(documents, cluster_bits, clusters, allowed, batch)
    grown, table = Batch(batch.address, batch.windows + 1, slots), table_of(batch, batch.windows)
    windows_of(grown)[batch.windows] = clusters[0] >> WINDOW_BITS - cluster_bits
    fill_lanes(table, 0, 0)
    flags = previous = 0
    for slot in range(batch.slots, slots):
        word = words_of(grown)[slot]
        group = word >> 4 & LANES - 1
        flags = flags & -int(group == previous) | 1 << (word & 15)
        table[group], table[LANES + group], previous = flags, slot + 1, group
    return grown


@kernel
def start_sums(batch: Batch, base: int) -> int:
    """Returns the number of the batch's documents."""
    count = 0
    for slot in range(batch.slots):
        active_of(batch)[slot], count = slot, count + count_bits(masks_of(batch)[slot])
        fill_lanes(sums_of(batch), slot << 6, base)
    return count
