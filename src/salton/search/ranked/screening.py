"""The second level of a ranked query: a bound for each document of a batch.

A list adds the levels of its impacts one by one, and a bitmap adds them to a whole slot at once.
Bitmaps come last, heaviest first, and a slot is given up as soon as none of its documents can reach
the threshold. Documents whose sums do reach it become candidates.
"""

import numpy as np

from salton.jit.bits import LANES, at_least, prefetch, shift_right
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.halves import pick_open
from salton.jit.lanes import add_at, is_spreading_cheap, list_sums
from salton.jit.spans import U16, U32, Records, address_of, span_at
from salton.search.ranked.batch import (
    ENOUGH_PICKS,
    Batch,
    active_of,
    masks_of,
    scratch_halves,
    sums_of,
    table_of,
    windows_of,
    words_of,
)
from salton.search.ranked.bitmaps import add_densely, add_sparsely, expect_words, highest_in
from salton.search.ranked.candidates import Candidates, room_of
from salton.search.ranked.lineup import Lineup, group_of, listed_of, pending_of
from salton.search.ranked.postings import Stem, ends_of, halves_of, with_slack
from salton.segment.handle import Handle
from salton.segment.numbering import document_base

# After a look that gives up less than this share of many slots, its group skips some batches.
_FRUITFUL_SHARE, _LOOKS_SKIPPED = 4, 3
_POSTINGS_AHEAD = 512
# Streaming pays if one word in this many is active.
_DENSE_SHARE = 6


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
        add_at(sums, cells[index], levels[index])


@inline
def _add_lists(segment: Handle, stems: Records[Stem], batch: Batch) -> None:
    picks = 0
    for index in range(len(stems)):
        picks = _pick_list(segment, stems[index], batch, picks)
        if picks > ENOUGH_PICKS or index == len(stems) - 1:
            _add_picks(batch, picks)
            picks = 0


@noinline
def _give_up(batch: Batch, active: U32, pending: U16, cluster_bits: int, needed: int) -> U32:
    """Drop the documents that can no longer reach `needed`, and the slots that keep none."""
    kept, masks = 0, masks_of(batch)
    for index in range(len(active)):
        slot = active[kept] = active[index]
        level = needed - highest_in(pending, words_of(batch)[slot], cluster_bits)
        mask = masks[slot] = masks[slot] & at_least(sums_of(batch), slot << 6, max(level, 0))
        kept += mask != 0
    return active[:kept]


@inline
def _is_dense(batch: Batch, active: U32) -> bool:
    words = words_of(batch)
    return (
        is_spreading_cheap() * len(active) * _DENSE_SHARE
        > words[batch.slots - 1] - words[0] + LANES
    )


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
    (documents, bounds), sums, count = room_of(candidates), sums_of(batch), candidates.count
    for index in range(len(active)):
        slot = active[index]
        reaching = at_least(sums, slot << 6, needed) & masks_of(batch)[slot]
        document = first + (words_of(batch)[slot] << 6)
        count = list_sums(documents, count, reaching, document, bounds, sums, slot << 6)
    candidates.count = count


@kernel
def screen(
    segment: Handle, lineup: Lineup, batch: Batch, needed: int, candidates: Candidates
) -> None:
    """Add the batch's documents that reach `needed` to the candidates."""
    active, listed = active_of(batch), listed_of(lineup)
    if lineup.groups and not _is_dense(batch, active):
        expect_words(group_of(lineup, 0), batch, active)
    _add_lists(segment, listed, batch)
    for group in range(lineup.groups):
        stems = group_of(lineup, group)
        if needed > 1 and (group or len(listed)):
            active = _look(segment, lineup, group, batch, active, needed)
        if not len(active):
            return
        if stems[0].ceilings and _is_dense(batch, active):
            for index in range(len(stems)):
                add_densely(segment, stems[index], batch, active)
        else:
            add_sparsely(segment, stems, batch, active)
    _list_candidates(batch, active, needed, document_base(segment), candidates)
