"""The second level of a ranked query: exact scores for a batch of opened clusters.

A batch has a slot for each word of 64 documents, and a cell for each document. Listed stems add
their exact scores. Frequent stems first add only their cluster's bound, 64 documents at a time, and
are then looked up for just the documents that can still reach the floor.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, add_where, at_least
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U8, U32, Records, span_at
from salton.search.formula import Formula, posting_score
from salton.search.stems import Stem, listed_of
from salton.segment.handle import Handle, clusters_of, lines_for
from salton.segment.postings import bit_at, bitmap_at, list_bits, rank_in_bitmap, seek

SLOTS = 128
CELLS = SLOTS * LANES
CLOSED = 0xFF
_CELL_BITS = 16
_CELL_MASK = (1 << _CELL_BITS) - 1
# Finding a slot in a list costs about as much as going through this many documents.
_SEEK_COST = 12


class Batch(NamedTuple):
    words: U32  # By slot, ascending.
    masks: I64  # By slot: the documents that count.
    slots: U8  # By word: its slot, or CLOSED.
    sums: U32  # By cell.
    cells: U32  # Those still in the running.
    picks: I64  # A document's rank in a stem << _CELL_BITS | its cell.


@inline
def new_batch(words: int, arena: I64) -> Batch:
    slots = take(arena, words, np.uint8)
    fill(slots, CLOSED)
    return Batch(
        take(arena, SLOTS + 1, np.uint32),
        take(arena, SLOTS + 1, np.int64),
        slots,
        take(arena, CELLS, np.uint32),
        take(arena, CELLS, np.uint32),
        take(arena, CELLS + 1, np.int64),
    )


@inline
def document_in(batch: Batch, cell: int) -> int:
    return batch.words[cell >> 6] << 6 | cell & 63


@inline
def _bound_in(stem: Stem, word: int, cluster_bits: int, clusters: int) -> int:
    row, cluster = span_at(stem.row, clusters, np.uint8), word << 6 >> cluster_bits
    byte = row[cluster]
    if cluster_bits < 6:
        byte = _highest(row[cluster : min(word + 1 << 6 - cluster_bits, clusters)])
    return min(byte, stem.highest_byte) * stem.per_byte


@inline
def _highest(row: U8) -> int:
    highest = place = 0
    while place < len(row) and highest < 0xFF:
        highest, place = max(highest, row[place]), place + 1
    return highest


@kernel
def _add_listed(segment: Handle, formula: Formula, stem: Stem, batch: Batch, used: int) -> None:
    listed, picks, count = listed_of(stem), batch.picks, 0
    start = seek(listed, stem.cursor, batch.words[0] << 6)
    end = stem.cursor = seek(listed, start, batch.words[used - 1] + 1 << 6)
    if used * _SEEK_COST < end - start:
        for slot in range(used):
            after = batch.words[slot] + 1 << 6
            start = seek(listed, start, after - LANES)
            while start < end and listed[start] < after:
                picks[count] = start << _CELL_BITS | slot << 6 | listed[start] & 63
                count, start = count + 1, start + 1
    else:
        for rank in range(start, end):
            slot = batch.slots[listed[rank] >> 6]
            picks[count] = rank << _CELL_BITS | slot << 6 | listed[rank] & 63
            count += slot != CLOSED
    for index in range(count):
        rank = picks[index] >> _CELL_BITS
        score = posting_score(segment, formula, stem, rank, listed[rank])
        batch.sums[picks[index] & _CELL_MASK] += score


@kernel
def _add_bound(segment: Handle, stem: Stem, batch: Batch, used: int) -> None:
    bitmap, cluster_bits = bitmap_at(stem.bitmap, segment.documents), segment.cluster_bits
    clusters = clusters_of(segment.documents, cluster_bits)
    for slot in range(used):
        word = batch.words[slot]
        bound = _bound_in(stem, word, cluster_bits, clusters)
        add_where(batch.sums, slot << 6, bitmap[word], bound)


@kernel
def _settle(segment: Handle, formula: Formula, stem: Stem, batch: Batch, running: int) -> None:
    """Replace a frequent stem's bound by its score."""
    bitmap, cluster_bits = bitmap_at(stem.bitmap, segment.documents), segment.cluster_bits
    line_ranks = span_at(stem.line_ranks, lines_for(segment.documents), np.uint32)
    clusters, picks, count = clusters_of(segment.documents, cluster_bits), batch.picks, 0
    for index in range(running):
        picks[count] = batch.cells[index]
        count += bit_at(bitmap, document_in(batch, batch.cells[index]))
    # Apart from the loop below, so that its loads from memory all overlap.
    for index in range(count):
        rank = rank_in_bitmap(bitmap, line_ranks, document_in(batch, picks[index]))
        picks[index] |= rank << _CELL_BITS
    for index in range(count):
        cell = picks[index] & _CELL_MASK
        document = document_in(batch, cell)
        score = posting_score(segment, formula, stem, picks[index] >> _CELL_BITS, document)
        batch.sums[cell] += score - _bound_in(stem, document >> 6, cluster_bits, clusters)


@kernel
def score_batch(
    segment: Handle,
    formula: Formula,
    stems: Records[Stem],
    order: I64,
    batch: Batch,
    used: int,
    base: int,
    floor: int,
) -> int:
    """List the cells whose exact sums, starting from `base`, reach `floor`. Returns how many."""
    fill(batch.sums[: used << 6], base)
    for index in range(len(stems)):
        if stems[index].size and stems[index].bitmap:
            _add_bound(segment, stems[index], batch, used)
        elif stems[index].size:
            _add_listed(segment, formula, stems[index], batch, used)
    running = 0
    for slot in range(used):
        reaching = at_least(batch.sums, slot << 6, floor) & batch.masks[slot]
        running = list_bits(reaching, slot << 6, batch.cells, running)
    for index in range(len(order)):
        stem = stems[order[index]]
        if running and stem.size and stem.bitmap:
            _settle(segment, formula, stem, batch, running)
            kept = 0
            for place in range(running):
                cell = batch.cells[kept] = batch.cells[place]
                kept += batch.sums[cell] >= floor
            running = kept
    return running
