"""The second level of a ranked query: a bound for each document of a batch.

A list adds the levels of its impacts one by one, and a bitmap adds them to a whole slot at once.
Bitmaps come last, heaviest first, and a slot is given up as soon as none of its documents can reach
the threshold. Documents whose sums do reach it become candidates.

Where few slots are left, loops that read the file are kept short and apart, so that their cache
misses overlap. Where many are, one loop streams through it.
"""

import numpy as np

from salton.jit.bits import LANES, at_least, prefetch, shift_right
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.lanes import FULL, add_alike, add_spread, list_lanes, pick_open
from salton.jit.spans import I64, U8, U32, Records, address_of, span_at
from salton.search.ranked.batch import (
    ENOUGH_PICKS,
    MOST_SLOTS,
    Batch,
    active_of,
    masks_of,
    pending_of,
    scratch_halves,
    scratch_of,
    sums_of,
    table_of,
    windows_of,
    words_of,
)
from salton.search.ranked.candidates import Candidates, room_of
from salton.search.ranked.stems import Stem, ends_of, halves_of, rank_of_word, ranks_of, with_slack
from salton.segment.frequencies import WINDOW_BITS, WINDOW_WORDS
from salton.segment.handle import Handle, clusters_of
from salton.segment.numbering import document_base
from salton.segment.postings import bitmap_at

# Looking for slots to give up costs about as much as adding a bitmap.
_STEMS_PER_LOOK = 2
# After a look that gives up less than this share of many slots, its stem skips some batches.
_FRUITFUL_SHARE, _LOOKS_SKIPPED = 4, 3
_POSTINGS_AHEAD = 512
# Streaming pays if one word in this many is active.
_DENSE_SHARE = 4


@noinline
def _pick_list(segment: Handle, stem: Stem, batch: Batch, count: int) -> int:
    """Append the cell and the level of each posting in an open word."""
    ends, (cells, levels) = ends_of(segment, stem), scratch_halves(batch)
    halves, factor, lift = with_slack(halves_of(stem)), stem.factor, stem.lift
    ceilings = span_at(stem.ceilings, len(halves), np.uint8)
    for index in range(batch.windows):
        window, table = windows_of(batch)[index], table_of(batch, index)
        end = ends[window]
        for block in range(ends[window - 1] if window else 0, end, LANES):
            ahead = min(block + _POSTINGS_AHEAD, len(halves) - 2 * LANES)
            prefetch(address_of(ceilings) + ahead)
            prefetch(address_of(halves) + 2 * ahead)
            prefetch(address_of(halves) + 2 * ahead + 64)
            mask = shift_right(-1, max(block + LANES - end, 0))
            count = pick_open(
                cells, count, halves, block, factor, lift, ceilings, table, levels, mask
            )
    return count


@noinline
def _add_picks(batch: Batch, count: int) -> None:
    sums, (cells, levels) = sums_of(batch), scratch_halves(batch)
    for index in range(count):
        sums[cells[index]] = min(sums[cells[index]] + levels[index], FULL)


@noinline
def _give_up(batch: Batch, active: U32, needed: int) -> U32:
    """Drop the documents that can no longer reach `needed`, and the slots that keep none."""
    kept, masks = 0, masks_of(batch)
    for index in range(len(active)):
        slot = active[kept] = active[index]
        reaching = at_least(sums_of(batch), slot << 6, max(needed - pending_of(batch)[slot], 0))
        mask = masks[slot] = masks[slot] & reaching
        kept += mask != 0
    return active[:kept]


@inline
def _highest_in(row: U8, word: int, cluster_bits: int) -> int:
    if cluster_bits >= 6:
        return row[word >> cluster_bits - 6]
    highest, cluster = 0, word << 6 - cluster_bits
    while cluster < min(word + 1 << 6 - cluster_bits, len(row)) and highest < 0xFF:
        highest, cluster = max(highest, row[cluster]), cluster + 1
    return highest


@inline
def _row_of(segment: Handle, stem: Stem) -> U8:
    return span_at(stem.row, clusters_of(segment.documents, segment.cluster_bits), np.uint8)


@noinline
def _add_sparsely(segment: Handle, stem: Stem, batch: Batch, active: U32, upcoming: int) -> None:
    """Add a bitmap's levels to the sums, and take its clusters' levels out of what is pending.

    `upcoming` is the next stem's bitmap.
    """
    bitmap, row = bitmap_at(stem.bitmap, segment.documents), _row_of(segment, stem)
    factor, lift, spread = stem.factor, stem.lift, segment.cluster_bits - 6
    words, sums, ranks = words_of(batch), sums_of(batch), ranks_of(segment, stem)
    slots, postings, count = scratch_of(batch), scratch_of(batch)[MOST_SLOTS + 512 :], 0
    for index in range(len(active)):
        slot = slots[count] = active[index]
        word = words[slot]
        prefetch(upcoming + 8 * word)
        count += bitmap[word] & masks_of(batch)[slot] != 0
        if spread >= 0:  # Smaller clusters share a slot.
            pending_of(batch)[slot] -= row[word >> spread] * factor >> 8
    if not stem.ceilings:
        for index in range(count):
            word = words[slots[index]]
            level = (_highest_in(row, word, spread + 6) * factor >> 8) + lift
            add_alike(sums, slots[index] << 6, bitmap[word], level)
        return
    ceilings = span_at(stem.ceilings, stem.size + LANES, np.uint8)
    for index in range(count):
        postings[index] = posting = rank_of_word(ranks, words[slots[index]])
        prefetch(address_of(ceilings) + posting)
    for index in range(count):
        slot = slots[index]
        add_spread(sums, slot << 6, ceilings, postings[index], factor, lift, bitmap[words[slot]])


@noinline
def _add_densely(segment: Handle, stem: Stem, batch: Batch, active: U32) -> None:
    """Like `_add_sparsely`. It starts loading the same places of the next window."""
    bitmap, row = bitmap_at(stem.bitmap, segment.documents), _row_of(segment, stem)
    factor, lift, spread = stem.factor, stem.lift, segment.cluster_bits - 6
    ranks, ceilings = ranks_of(segment, stem), span_at(stem.ceilings, stem.size + LANES, np.uint8)
    ahead = stem.ceilings + stem.size // clusters_of(segment.documents, WINDOW_BITS)
    for index in range(len(active)):
        slot = active[index]
        word = words_of(batch)[slot]
        posting = rank_of_word(ranks, word)
        prefetch(address_of(bitmap) + 8 * (word + WINDOW_WORDS))
        prefetch(address_of(ranks.by_word) + 2 * (word + WINDOW_WORDS))
        prefetch(ahead + posting)
        pending_of(batch)[slot] -= row[word >> spread] * factor >> 8
        add_spread(sums_of(batch), slot << 6, ceilings, posting, factor, lift, bitmap[word])


@inline
def _is_dense(batch: Batch, active: U32) -> bool:
    words = words_of(batch)
    return len(active) * _DENSE_SHARE > words[batch.slots - 1] - words[0] + LANES


@kernel
def _add_bitmaps(
    segment: Handle, stems: Records[Stem], order: U32, batch: Batch, needed: int, has_lists: bool
) -> U32:
    """Returns the slots that are left."""
    active, unchecked = active_of(batch), _STEMS_PER_LOOK * has_lists
    for index in range(len(order)):
        stem, before = stems[order[index]], len(active)
        if unchecked >= _STEMS_PER_LOOK and needed > 1:
            if stem.looks_to_skip and _is_dense(batch, active):
                stem.looks_to_skip -= 1
            else:
                active, unchecked = _give_up(batch, active, needed), 0
                is_fruitless = (before - len(active)) * _FRUITFUL_SHARE < before
                stem.looks_to_skip = _LOOKS_SKIPPED * (is_fruitless and _is_dense(batch, active))
        if stem.ceilings and segment.cluster_bits >= 6 and _is_dense(batch, active):
            _add_densely(segment, stem, batch, active)
        elif len(active):
            upcoming = stems[order[min(index + 1, len(order) - 1)]].bitmap
            _add_sparsely(segment, stem, batch, active, upcoming)
        unchecked += 1
    return active


@noinline
def _list_candidates(
    batch: Batch, active: U32, needed: int, first: int, candidates: Candidates
) -> None:
    cells, sums, count = scratch_of(batch), sums_of(batch), 0
    for index in range(len(active)):
        slot = active[index]
        reaching = at_least(sums, slot << 6, needed) & masks_of(batch)[slot]
        count = list_lanes(cells, count, reaching, slot << 6)
    (documents, bounds), held = room_of(candidates), candidates.count
    for index in range(count):
        cell = cells[index]
        documents[held + index] = first + (words_of(batch)[cell >> 6] << 6 | cell & 63)
        bounds[held + index] = sums[cell]
    candidates.count += count


@kernel
def screen(
    segment: Handle,
    stems: Records[Stem],
    order: I64,
    bitmaps: U32,
    batch: Batch,
    needed: int,
    candidates: Candidates,
) -> None:
    """Add the batch's documents that reach `needed` to the candidates. `bitmaps` is scratch."""
    count, picks, has_lists = 0, 0, False
    for index in range(len(order)):
        bitmaps[count] = order[index]
        count += stems[order[index]].bitmap != 0
    if count and not _is_dense(batch, active_of(batch)):
        bitmap = stems[bitmaps[0]].bitmap
        for slot in range(batch.slots):
            prefetch(bitmap + 8 * words_of(batch)[slot])
    for index in range(len(stems)):
        if stems[index].size and not stems[index].bitmap:
            picks, has_lists = _pick_list(segment, stems[index], batch, picks), True
            if picks > ENOUGH_PICKS:
                _add_picks(batch, picks)
                picks = 0
    _add_picks(batch, picks)
    active = _add_bitmaps(segment, stems, bitmaps[:count], batch, needed, has_lists)
    _list_candidates(batch, active, needed, document_base(segment), candidates)
