"""The last step of a ranked query: exact scores for a few documents of a segment."""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.bits import LANES, lowest_bit, prefetch
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.lanes import equal_to
from salton.jit.spans import I64, U16, U32, Records, span_at
from salton.schema.bm25 import saturated
from salton.search.ranked.formula import Formula, posting_score
from salton.search.ranked.postings import (
    Stem,
    block_for,
    ends_of,
    halves_of,
    posting_in_bitmap,
    ranks_of,
    with_slack,
)
from salton.segment.frequencies import WINDOW_BITS, frequency_of, is_coarse
from salton.segment.handle import Handle, checked
from salton.segment.postings import bit_at, bitmap_at

_MANY_PAIRS = 16


class _Chosen(NamedTuple):
    """The documents to score, in the form of a stem's list."""

    documents: U32
    halves: U16
    ends: U32  # Of each run of ascending documents that share a window.


class _Pairs(NamedTuple):
    """Where a stem meets the chosen documents."""

    places: U32
    postings: U32


@kernel
def expect_numbers(segment: Handle, section: int, documents: U32) -> U32:
    """A section's uint32 by document. Those of `documents` are verified, and on their way."""
    for place in range(len(documents)):
        prefetch(checked(segment, section + 4 * documents[place], 1))
    return span_at(segment.address + section, segment.documents, np.uint32)


@inline
def _intersect(few: U16, many: U16, in_few: U32, in_many: U32, starts: tuple[int, int]) -> int:
    """List where the common items are, counting from `starts`. Returns how many there are."""
    block = count = 0
    for index in range(len(few)):
        block = block_for(many, block, few[index])
        place = block + lowest_bit(equal_to(with_slack(many), block, few[index]))
        in_few[count], in_many[count] = starts[0] + index, starts[1] + place
        count += place < min(block + LANES, len(many))
    return count


@kernel
def _pair_list(segment: Handle, stem: Stem, chosen: _Chosen, pairs: _Pairs) -> int:
    ends, count, place = ends_of(segment, stem), 0, 0
    for run in range(len(chosen.ends)):
        window = chosen.documents[place] >> WINDOW_BITS
        posting = ends[window - 1] if window else 0
        ours, theirs = (
            chosen.halves[place : chosen.ends[run]],
            halves_of(stem)[posting : ends[window]],
        )
        places, postings = pairs.places[count:], pairs.postings[count:]
        if len(ours) <= len(theirs):
            count += _intersect(ours, theirs, places, postings, (place, posting))
        else:
            count += _intersect(theirs, ours, postings, places, (posting, place))
        place = chosen.ends[run]
    return count


@kernel
def _pair_bitmap(segment: Handle, stem: Stem, documents: U32, pairs: _Pairs) -> int:
    bitmap, count = bitmap_at(stem.bitmap, segment.documents), 0
    for place in range(len(documents)):
        pairs.places[count] = place
        count += bit_at(bitmap, documents[place])
    ranks = ranks_of(segment, stem)
    for index in range(count):
        pairs.postings[index] = posting_in_bitmap(bitmap, ranks, documents[pairs.places[index]])
    return count


@noinline
def _add_bm25(
    segment: Handle,
    formula: Formula,
    stem: Stem,
    pairs: _Pairs,
    lengths: U32,
    totals: U32,
    arena: I64,
) -> None:
    """Add each pair's `posting_score`. The middle loop divides in vectors."""
    count, stored = len(pairs.places), span_at(stem.impacts, stem.size, np.uint8)
    mark, impacts, scores = arena[0], take(arena, count, np.uint32), take(arena, count, np.uint32)
    for index in range(count):
        impacts[index], scores[index] = stored[pairs.postings[index]], lengths[pairs.places[index]]
    base, slope, weight = segment.norm_base, segment.norm_slope, stem.weight
    for index in range(count):
        impact, length = impacts[index], scores[index]
        frequency = frequency_of(impact, base + slope * length)
        score = int(saturated(weight, frequency, formula.norm_base + formula.norm_slope * length))
        scores[index], impacts[index] = score + 1, is_coarse(impact, base + slope * length)
    for index in range(count):
        place = pairs.places[index]
        if impacts[index]:
            scores[index] = posting_score(
                segment, formula, stem, pairs.postings[index], 0, lengths[place]
            )
        totals[place] += scores[index]
    arena[0] = mark


@kernel
def score_documents(
    segment: Handle, formula: Formula, stems: Records[Stem], documents: U32, totals: U32, arena: I64
) -> None:
    """Add the scores of some documents to their `totals`. They should mostly ascend."""
    mark, size, runs = arena[0], len(documents), 0
    lengths, halves = take(arena, size, np.uint32), take(arena, size + LANES, np.uint16)
    ends = take(arena, size + 1, np.uint32)
    pairs = _Pairs(take(arena, size + 1, np.uint32), take(arena, size + 1, np.uint32))
    stored = expect_numbers(segment, segment.lengths, documents)
    ranks = segment.address + segment.ranks
    for place in range(size):
        halves[place], ends[runs] = documents[place], place + 1
        document, following = documents[place], documents[min(place + 1, size - 1)]
        runs += (following <= document) | (following >> WINDOW_BITS != document >> WINDOW_BITS)
        prefetch(ranks + 4 * document)  # For the final order.
    for place in range(size):
        lengths[place] = stored[documents[place]]
    chosen = _Chosen(documents, halves[:size], ends[:runs])
    for number in range(len(stems)):
        stem = stems[number]
        if not stem.size:
            continue
        spend(arena, 4 * size)
        if stem.bitmap:
            count = _pair_bitmap(segment, stem, documents, pairs)
        else:
            count = _pair_list(segment, stem, chosen, pairs)
        if count >= _MANY_PAIRS and not (formula.curve or stem.exact):
            found = _Pairs(pairs.places[:count], pairs.postings[:count])
            _add_bm25(segment, formula, stem, found, lengths, totals, arena)
            continue
        for index in range(count):
            place, posting = pairs.places[index], pairs.postings[index]
            totals[place] += posting_score(
                segment, formula, stem, posting, documents[place], lengths[place]
            )
    arena[0] = mark
