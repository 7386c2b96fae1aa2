"""Adding the levels of frequent stems to a batch's sums, a whole slot at once.

Where few slots are active, loops that read the file are kept short and apart, so that their cache
misses overlap. Where many are, one loop streams through it.
"""

import numpy as np

from salton.jit.bits import LANES, prefetch
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.lanes import FULL, add_alike, add_spread
from salton.jit.spans import U32, Records, Span, address_of, span_at
from salton.search.ranked.batch import (
    Batch,
    masks_of,
    scratch_of,
    sums_of,
    windows_of,
    words_of,
)
from salton.search.ranked.lineup import LARGEST_GROUP
from salton.search.ranked.postings import Stem, rank_of_word, ranks_of
from salton.segment.frequencies import WINDOW_BITS, WINDOW_WORDS
from salton.segment.handle import LINE_BITS, Handle, clusters_of
from salton.segment.postings import bitmap_at


@inline
def highest_in(by_cluster: Span[int], word: int, cluster_bits: int) -> int:
    if cluster_bits >= 6:
        return by_cluster[word >> cluster_bits - 6]
    highest, cluster = 0, word << 6 - cluster_bits
    while cluster < min(word + 1 << 6 - cluster_bits, len(by_cluster)) and highest < FULL:
        highest, cluster = max(highest, by_cluster[cluster]), cluster + 1
    return highest


@noinline
def expect_words(stems: Records[Stem], batch: Batch, active: U32) -> None:
    """Start loading what `_list_slots` reads."""
    for number in range(len(stems)):
        bitmap = stems[number].bitmap
        for index in range(len(active)):
            prefetch(bitmap + 8 * words_of(batch)[active[index]])


@noinline
def _list_slots(segment: Handle, stem: Stem, batch: Batch, active: U32, slots: U32) -> int:
    """Those where a document that is still in the running has the stem. Returns how many."""
    bitmap, ranks, count = bitmap_at(stem.bitmap, segment.documents), stem.word_ranks, 0
    for index in range(batch.windows):
        prefetch(stem.line_ranks + 4 * (windows_of(batch)[index] << WINDOW_BITS - LINE_BITS))
    for index in range(len(active)):
        slot = slots[count] = active[index]
        word = words_of(batch)[slot]
        prefetch(ranks + 2 * word)
        count += bitmap[word] & masks_of(batch)[slot] != 0
    return count


@noinline
def _find_postings(segment: Handle, stem: Stem, batch: Batch, slots: U32, postings: U32) -> None:
    ranks, ceilings = ranks_of(segment, stem), stem.ceilings
    for index in range(len(slots) if ceilings else 0):
        postings[index] = posting = rank_of_word(ranks, words_of(batch)[slots[index]])
        prefetch(ceilings + posting)
        prefetch(ceilings + posting + LANES - 1)


@noinline
def _add_to_slots(segment: Handle, stem: Stem, batch: Batch, slots: U32, postings: U32) -> None:
    bitmap, factor, lift = bitmap_at(stem.bitmap, segment.documents), stem.factor, stem.lift
    words, sums = words_of(batch), sums_of(batch)
    if not stem.ceilings:
        row = span_at(stem.row, clusters_of(segment.documents, segment.cluster_bits), np.uint8)
        for index in range(len(slots)):
            word = words[slots[index]]
            level = (highest_in(row, word, segment.cluster_bits) * factor >> 8) + lift
            add_alike(sums, slots[index] << 6, bitmap[word], level)
        return
    ceilings = span_at(stem.ceilings, stem.size + LANES, np.uint8)
    for index in range(len(slots)):
        slot = slots[index]
        add_spread(sums, slot << 6, ceilings, postings[index], factor, lift, bitmap[words[slot]])


@kernel
def add_sparsely(segment: Handle, stems: Records[Stem], batch: Batch, active: U32) -> None:
    """Each step waits for memory, so all stems of the group take it together."""
    starts, slots = scratch_of(batch), scratch_of(batch)[LARGEST_GROUP + 1 :]
    starts[0] = end = 0
    for index in range(len(stems)):
        end += _list_slots(segment, stems[index], batch, active, slots[end:])
        starts[index + 1] = end
    postings = slots[end:]
    for index in range(len(stems)):
        own = slots[starts[index] : starts[index + 1]]
        _find_postings(segment, stems[index], batch, own, postings[starts[index] :])
    for index in range(len(stems)):
        own = slots[starts[index] : starts[index + 1]]
        _add_to_slots(segment, stems[index], batch, own, postings[starts[index] :])


@noinline
def add_densely(segment: Handle, stem: Stem, batch: Batch, active: U32) -> None:
    """The next window is likely to be as dense, so the same places in it start loading."""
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
