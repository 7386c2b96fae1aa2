"""The best documents so far, and their final order.

Each is a `score_key` of its global document. Documents that tie with the k-th are kept, so ids are
only looked at in the end. Only when ties pile up do `limit_ties` and `within_limit` look sooner.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import fill, select_smallest
from salton.jit.bits import prefetch, swap_bytes
from salton.jit.compiler import inline, kernel, noinline
from salton.jit.spans import I64, Records, address_of, record_dtype, span_at
from salton.search.ranked.ordering import sort_first
from salton.search.ranked.scoring import expect_numbers
from salton.segment.handle import Handle, read_number
from salton.segment.lexicon import compare_keys, first_term, key_at, key_of, key_word
from salton.segment.numbering import (
    document_base,
    key_item,
    key_score,
    reference,
)

_FEW_HITS = 64
_MANY_TIES = 256
_NO_LIMIT = 2**63 - 1


class Collector:
    k: int
    keys: int
    room: int
    count: int
    tidy_count: int  # How many keys the last tidying left.
    threshold: int  # No lower score can be among the best.
    limits: int  # 0, or the address of a `_ranked` key for each segment, that k of its own reach.


COLLECTOR = record_dtype(Collector)


class _Merged(NamedTuple):
    hits: I64
    sums: I64
    heads: I64  # See `_head_of`. 0 until a tie needs it.


@inline
def keys_of(collector: Collector) -> I64:
    return span_at(collector.keys, collector.count, np.int64)


@inline
def new_collector(k: int, arena: I64) -> Collector:
    collector: Collector = take(arena, 1, COLLECTOR)[0]
    collector.k, collector.threshold = k, 1
    collector.keys = collector.room = collector.count = collector.tidy_count = collector.limits = 0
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


@inline
def _ranked(segment: Handle, key: int) -> int:
    """With its id rank in place of its global document. `_NO_LIMIT` if of another segment."""
    document = key_item(key) - document_base(segment)
    if not 0 <= document < segment.documents:
        return _NO_LIMIT
    return key - key_item(key) + read_number(segment, segment.ranks, document)


@noinline
def within_limit(collector: Collector, segment: Handle, keys: I64) -> int:
    """Drop the segment's keys that come after k others of it. Returns how many keys are left."""
    limit, kept = span_at(collector.limits + 8 * segment.number, 1, np.int64)[0], 0
    for index in range(len(keys)):
        ranked, keys[kept] = _ranked(segment, keys[index]), keys[index]
        kept += (ranked <= limit) | (ranked == _NO_LIMIT)
    return kept


@noinline
def limit_ties(collector: Collector, segments: Records[Handle], arena: I64) -> None:
    """If a tidy collector is full of ties, keep only each segment's best k, now and later."""
    if collector.count <= 2 * collector.k * len(segments) + _MANY_TIES:
        return
    if not collector.limits:
        collector.limits = address_of(take(arena, len(segments), np.int64))
    limits, mark = span_at(collector.limits, len(segments), np.int64), arena[0]
    fill(limits, _NO_LIMIT)
    own = take(arena, collector.count, np.int64)
    for number in range(len(segments)):
        keys, count = keys_of(collector), 0
        for index in range(len(keys)):
            own[count] = _ranked(segments[number], keys[index])
            count += own[count] != _NO_LIMIT
        if count >= collector.k:
            select_smallest(own[:count], collector.k)
            limits[number] = own[collector.k - 1]
            collector.count = within_limit(collector, segments[number], keys)
    arena[0], collector.tidy_count = mark, collector.count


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
def _expect_ids(segment: Handle, tag: int, best: I64, are_compared: bool) -> None:
    """Start loading where the ids lie, as callers read them next. For a merge, the ids too."""
    first = first_term(segment, tag)
    for index in range(len(best)):
        prefetch(segment.address + segment.key_starts + 4 * (first + key_item(best[index])))
    for index in range(len(best) if are_compared else 0):
        prefetch(address_of(key_of(segment, first + key_item(best[index]))))


@noinline
def _id_is_lower(segments: Records[Handle], tag: int, hit: int, other: int) -> bool:
    return compare_keys(key_at(segments, tag, hit), key_at(segments, tag, other)) < 0


@noinline
def _head_of(segments: Records[Handle], tag: int, hit: int) -> int:
    """A number that is not 0. Where those of two hits differ, they sort as the ids do."""
    return swap_bytes(key_word(key_at(segments, tag, hit), 0)) ^ (-1 << 63) | 1


@kernel
def _merge(
    segments: Records[Handle], tag: int, number: int, best: I64, held: int, merged: _Merged
) -> None:
    """Merge a segment's best keys with the `held` hits, from the worst end and so in place."""
    hits, sums, heads = merged
    old, new, head = held - 1, len(best) - 1, 0
    while new >= 0:
        hit, total = reference(number, key_item(best[new])), key_score(best[new])
        target, is_old = old + new + 1, old >= 0 and sums[old] <= total
        if is_old and sums[old] == total:
            head = head or _head_of(segments, tag, hit)
            heads[old] = heads[old] or _head_of(segments, tag, hits[old])
            is_old = head < heads[old] or (
                head == heads[old] and _id_is_lower(segments, tag, hit, hits[old])
            )
        own = head
        if is_old:
            hit, total, own, old = hits[old], sums[old], heads[old], old - 1
        else:
            new, head = new - 1, 0
        if target < len(hits):
            hits[target], sums[target], heads[target] = hit, total, own


@kernel
def in_order(
    segments: Records[Handle], keys: I64, id_tag: int, hits: I64, sums: I64, arena: I64
) -> int:
    """Fill `hits` and `sums` with the best keys, by score and then by id. Returns how many."""
    own, out = take(arena, len(keys), np.int64), take(arena, len(keys), np.int64)
    merged, held = _Merged(hits, sums, take(arena, min(len(keys), len(hits)), np.int64)), 0
    for number in range(len(segments)):
        mark = arena[0]
        best = _best_of(segments[number], keys, len(hits), own, out, arena)
        arena[0] = mark
        if len(segments) > 1 or len(best) <= _FEW_HITS:
            _expect_ids(segments[number], id_tag, best, len(keys) > _FEW_HITS and len(segments) > 1)
        if held:
            _merge(segments, id_tag, number, best, held, merged)
        for index in range(0 if held else len(best)):
            hits[index], sums[index] = (
                reference(number, key_item(best[index])),
                key_score(best[index]),
            )
            merged.heads[index] = 0
        held = min(held + len(best), len(hits))
    return held
