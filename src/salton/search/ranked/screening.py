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
from salton.jit.spans import U16, U32, Records, Span, address_of, span_at
from salton.search.ranked.batch import (
    ENOUGH_PICKS,
    Batch,
    active_of,
    masks_of,
    scratch_halves,
    scratch_of,
    sums_of,
    table_of,
    windows_of,
    words_of,
)
from salton.search.ranked.candidates import Candidates, room_of
from salton.search.ranked.lineup import Lineup, group_of, listed_of, pending_of
from salton.search.ranked.stems import Stem, ends_of, halves_of, rank_of_word, ranks_of, with_slack
from salton.segment.frequencies import WINDOW_BITS, WINDOW_WORDS
from salton.segment.handle import Handle, clusters_of
from salton.segment.numbering import document_base
from salton.segment.postings import bitmap_at

# After a look that gives up less than this share of many slots, its group skips some batches.
_FRUITFUL_SHARE, _LOOKS_SKIPPED = 4, 3
_POSTINGS_AHEAD = 512
# Streaming pays if one word in this many is active.
_DENSE_SHARE = 4
_FEW_SLOTS = 64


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


@inline
def _add_lists(segment: Handle, stems: Records[Stem], batch: Batch) -> None:
    picks = 0
    for index in range(len(stems)):
        picks = _pick_list(segment, stems[index], batch, picks)
        if picks > ENOUGH_PICKS or index == len(stems) - 1:
            _add_picks(batch, picks)
            picks = 0


@inline
def _highest_in(by_cluster: Span[int], word: int, cluster_bits: int) -> int:
    if cluster_bits >= 6:
        return by_cluster[word >> cluster_bits - 6]
    highest, cluster = 0, word << 6 - cluster_bits
    while cluster < min(word + 1 << 6 - cluster_bits, len(by_cluster)) and highest < FULL:
        highest, cluster = max(highest, by_cluster[cluster]), cluster + 1
    return highest


@noinline
def _give_up(batch: Batch, active: U32, pending: U16, cluster_bits: int, needed: int) -> U32:
    """Drop the documents that can no longer reach `needed`, and the slots that keep none."""
    kept, masks = 0, masks_of(batch)
    for index in range(len(active)):
        slot = active[kept] = active[index]
        level = needed - _highest_in(pending, words_of(batch)[slot], cluster_bits)
        mask = masks[slot] = masks[slot] & at_least(sums_of(batch), slot << 6, max(level, 0))
        kept += mask != 0
    return active[:kept]


@inline
def _is_dense(batch: Batch, active: U32) -> bool:
    words = words_of(batch)
    return len(active) * _DENSE_SHARE > words[batch.slots - 1] - words[0] + LANES


@noinline
def _expect_words(stems: Records[Stem], batch: Batch, active: U32) -> None:
    """Start loading what `_add_sparsely` reads first."""
    for number in range(0 if _is_dense(batch, active) else len(stems)):
        bitmap, ranks = stems[number].bitmap, stems[number].word_ranks
        for index in range(batch.windows):
            prefetch(stems[number].line_ranks + (windows_of(batch)[index] << WINDOW_BITS - 7))
        for index in range(len(active)):
            prefetch(bitmap + 8 * words_of(batch)[active[index]])
        for index in range(len(active) if len(active) <= _FEW_SLOTS else 0):
            prefetch(ranks + 2 * words_of(batch)[active[index]])


@noinline
def _add_sparsely(segment: Handle, stem: Stem, batch: Batch, active: U32) -> None:
    bitmap, ranks = bitmap_at(stem.bitmap, segment.documents), ranks_of(segment, stem)
    factor, lift, words, sums = stem.factor, stem.lift, words_of(batch), sums_of(batch)
    slots, postings, count = scratch_of(batch), scratch_of(batch)[len(active) :], 0
    for index in range(len(active)):
        slot = slots[count] = active[index]
        count += bitmap[words[slot]] & masks_of(batch)[slot] != 0
    if not stem.ceilings:
        row = span_at(stem.row, clusters_of(segment.documents, segment.cluster_bits), np.uint8)
        for index in range(count):
            word = words[slots[index]]
            level = (_highest_in(row, word, segment.cluster_bits) * factor >> 8) + lift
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
    """It starts loading the same places of the next window."""
    bitmap, factor, lift = bitmap_at(stem.bitmap, segment.documents), stem.factor, stem.lift
    ranks, ceilings = ranks_of(segment, stem), span_at(stem.ceilings, stem.size + LANES, np.uint8)
    ahead = stem.ceilings + stem.size // clusters_of(segment.documents, WINDOW_BITS)
    for index in range(len(active)):
        slot = active[index]
        word = words_of(batch)[slot]
        posting = rank_of_word(ranks, word)
        prefetch(address_of(bitmap) + 8 * (word + WINDOW_WORDS))
        prefetch(address_of(ranks.by_word) + 2 * (word + WINDOW_WORDS))
        prefetch(ahead + posting)
        add_spread(sums_of(batch), slot << 6, ceilings, posting, factor, lift, bitmap[word])


@inline
def _look(
    segment: Handle, lineup: Lineup, group: int, batch: Batch, active: U32, needed: int
) -> U32:
    """Give up slots before a group, unless that has lately been in vain."""
    first, before = group_of(lineup, group)[0], len(active)
    if first.looks_to_skip and _is_dense(batch, active):
        first.looks_to_skip -= 1
        return active
    active = _give_up(
        batch, active, pending_of(segment, lineup, group), segment.cluster_bits, needed
    )
    is_in_vain = (before - len(active)) * _FRUITFUL_SHARE < before
    first.looks_to_skip = _LOOKS_SKIPPED * (is_in_vain and _is_dense(batch, active))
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
    segment: Handle, lineup: Lineup, batch: Batch, needed: int, candidates: Candidates
) -> None:
    """Add the batch's documents that reach `needed` to the candidates."""
    active, listed = active_of(batch), listed_of(lineup)
    if lineup.groups:
        _expect_words(group_of(lineup, 0), batch, active)
    _add_lists(segment, listed, batch)
    for group in range(lineup.groups):
        stems = group_of(lineup, group)
        if needed > 1 and (group or len(listed)):
            active = _look(segment, lineup, group, batch, active, needed)
        if not len(active):
            return
        if group:
            _expect_words(stems, batch, active)
        for index in range(len(stems)):
            if stems[index].ceilings and _is_dense(batch, active):
                _add_densely(segment, stems[index], batch, active)
            else:
                _add_sparsely(segment, stems[index], batch, active)
    _list_candidates(batch, active, needed, document_base(segment), candidates)
