"""Sorting the keys of hits, by buckets.

Keys are spread over buckets of equal width. A key's place in a small bucket is the number of lower
keys, which a vector counts without a branch. A large bucket, mostly of ties, is spread again.
"""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import KEYS_COMPARED, count_below
from salton.jit.spans import I64, U32

_HIGHEST_KEY = 2**63 - 1
_MOST_BUCKETS = 2**12


@inline
def _number_buckets(keys: I64, count: int, buckets: U32) -> None:
    lowest = highest = keys[0]
    for index in range(len(keys)):
        lowest, highest = min(lowest, keys[index]), max(highest, keys[index])
    # Halved, as the keys of positive and negative scores can lie over 2**63 apart.
    scale = (count - 1) / float((highest >> 1) - (lowest >> 1))
    for index in range(len(keys)):
        buckets[index] = int(np.int32(((keys[index] >> 1) - (lowest >> 1)) * scale))


@kernel
def _spread(keys: I64, starts: U32, spread: I64, homes: U32, buckets: U32) -> None:
    """Fill `spread` bucket by bucket, `starts` with their places, and `homes` with each key's."""
    _number_buckets(keys, len(starts) - 1, buckets)
    fill(starts, 0)
    for index in range(len(keys)):
        starts[buckets[index]] += 1
    end = 0
    for bucket in range(len(starts)):
        starts[bucket] = end = end + starts[bucket]
    for index in range(len(keys)):
        bucket = buckets[index]
        starts[bucket] = place = starts[bucket] - 1
        spread[place], homes[place] = keys[index], bucket


@kernel
def sort_first(keys: I64, wanted: int, out: I64, arena: I64) -> None:
    """Put at least the `wanted` lowest of some distinct `score_key`s into `out` in order.

    Counting may read into later buckets, or the padding: none of that is lower.
    """
    size = len(keys)
    spread = take(arena, size + KEYS_COMPARED, np.int64)
    if size <= KEYS_COMPARED:
        fill(spread[:KEYS_COMPARED], _HIGHEST_KEY)
        for index in range(size):
            spread[index] = keys[index]
        for index in range(size):
            out[count_below(spread, 0, keys[index])] = keys[index]
        return
    homes, buckets = take(arena, size, np.uint32), take(arena, size, np.uint32)
    room = take(arena, min(size >> 1, _MOST_BUCKETS) + 1, np.uint32)
    runs, depth = take(arena, 2 * (size // KEYS_COMPARED), np.uint32), 2
    runs[0], runs[1] = 0, size
    while depth:
        low, size, depth = runs[depth - 2], runs[depth - 1], depth - 2
        spend(arena, 8 * size)
        starts = room[: min(size >> 1, _MOST_BUCKETS) + 1]
        _spread(keys[low : low + size], starts, spread, homes, buckets)
        fill(spread[size : size + KEYS_COMPARED], _HIGHEST_KEY)
        for index in range(min(size, wanted - low + KEYS_COMPARED)):
            start = starts[homes[index]]
            out[low + start + count_below(spread, start, spread[index])] = spread[index]
        index = 0
        # A large bucket holds one of every KEYS_COMPARED keys.
        while index < size and low + starts[homes[index]] < wanted:
            start, end = starts[homes[index]], starts[homes[index] + 1]
            if end - start > KEYS_COMPARED:
                runs[depth], runs[depth + 1], depth = low + start, end - start, depth + 2
                for place in range(start, end):
                    keys[low + place] = spread[place]
            index = max(index + KEYS_COMPARED, end)
