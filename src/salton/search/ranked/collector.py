"""The best documents so far, and their final order.

Each is a `score_key` of its global document. Every document that ties with the k-th is kept, so
ids are only looked at in the end.
"""

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import select_smallest
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, Records, address_of, record_dtype, span_at
from salton.search.ranked.ordering import sort_first
from salton.search.ranked.scoring import expect_numbers
from salton.segment.handle import Handle
from salton.segment.lexicon import compare_keys, key_at
from salton.segment.numbering import (
    document_base,
    key_item,
    key_score,
    reference,
)


class Collector:
    k: int
    keys: int
    room: int
    count: int
    tidy_count: int  # How many keys the last tidying left.
    threshold: int  # No lower score can be among the best.


COLLECTOR = record_dtype(Collector)


@inline
def keys_of(collector: Collector) -> I64:
    return span_at(collector.keys, collector.count, np.int64)


@inline
def new_collector(k: int, arena: I64) -> Collector:
    collector: Collector = take(arena, 1, COLLECTOR)[0]
    collector.k, collector.threshold = k, 1
    collector.keys = collector.room = collector.count = collector.tidy_count = 0
    return collector


@kernel
def more_keys(collector: Collector, count: int, arena: I64) -> I64:
    """Append `count` keys, for the caller to fill in."""
    if collector.count + count > collector.room:
        held, collector.room = keys_of(collector), 4 * (collector.count + count) + 4096
        grown = take(arena, collector.room, np.int64)
        for index in range(len(held)):
            grown[index] = held[index]
        collector.keys = address_of(grown)
    collector.count += count
    return keys_of(collector)[collector.count - count :]


@kernel
def tidy(collector: Collector) -> None:
    """Raise the threshold to the k-th score, and drop the keys below it. It never falls."""
    keys, kept = keys_of(collector), collector.k
    if len(keys) < kept or len(keys) == collector.tidy_count:
        return
    select_smallest(keys, kept)
    worst = key_score(keys[kept - 1])
    for index in range(kept, len(keys)):
        keys[kept] = keys[index]
        kept += key_score(keys[index]) == worst
    collector.count = collector.tidy_count = kept
    collector.threshold = max(worst, collector.threshold)


@kernel
def _best_of(segment: Handle, keys: I64, k: int, own: I64, out: I64, arena: I64) -> I64:
    """The segment's best keys in order, each with its id rank instead of its global document."""
    first, count = document_base(segment), 0
    for index in range(len(keys)):
        own[count] = keys[index] - first
        count += 0 <= key_item(keys[index]) - first < segment.documents
    documents = take(arena, count, np.uint32)
    for index in range(count):
        documents[index] = key_item(own[index])
    ranks = expect_numbers(segment, segment.ranks, documents)
    for index in range(count):
        own[index] += ranks[documents[index]] - documents[index]
    sort_first(own[:count], k, out, arena)
    return out[: min(count, k)]


@kernel
def _id_is_lower(segments: Records[Handle], tag: int, hit: int, other: int) -> bool:
    return compare_keys(key_at(segments, tag, hit), key_at(segments, tag, other)) < 0


@kernel
def in_order(
    segments: Records[Handle], keys: I64, id_tag: int, hits: I64, sums: I64, arena: I64
) -> int:
    """Fill `hits` and `sums` with the best keys, by score and then by id. Returns how many."""
    own, held = take(arena, len(keys), np.int64), 0
    out = take(arena, len(keys), np.int64)
    for number in range(len(segments)):
        mark = arena[0]
        best = _best_of(segments[number], keys, len(hits), own, out, arena)
        arena[0] = mark
        # Merge from the worst end, so that it can be done in place.
        old, new = held - 1, len(best) - 1
        while new >= 0:
            hit, total = reference(number, key_item(best[new])), key_score(best[new])
            target = old + new + 1
            if old >= 0 and (
                sums[old] < total
                or (sums[old] == total and _id_is_lower(segments, id_tag, hit, hits[old]))
            ):
                hit, total, old = hits[old], sums[old], old - 1
            else:
                new -= 1
            if target < len(hits):
                hits[target], sums[target] = hit, total
        held = min(held + len(best), len(hits))
    return held
