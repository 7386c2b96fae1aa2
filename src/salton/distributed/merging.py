"""The shards' first hits, merged into the order that one index would give."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any, cast

import numpy as np

from salton.distributed.actions import Best
from salton.distributed.view import View
from salton.jit.arena import spend
from salton.jit.compiler import entry
from salton.jit.spans import F64, I64, Records
from salton.search.collect.orders import Key, in_order_of
from salton.search.ranked.ranking import Ranking
from salton.segment.handle import Handle
from salton.segment.lexicon import compare_keys, key_at
from salton.segment.lookup import ids_of
from salton.segment.numbering import Hits


def _counters(parts: list[Best]) -> Iterator[tuple[int, ...]]:
    """For each query its `Progress`, and then the number of clusters."""
    opened, scanned = np.sum([part.progress for part in parts], axis=0).T.tolist()
    return zip(opened, scanned, repeat(True), repeat(sum(part.clusters for part in parts)))


@entry
def _merge_shard(
    arena: I64,
    segments: Records[Handle],
    id_tag: int,
    sizes: I64,
    scores: F64,
    hits: I64,
    held: I64,
    best_scores: F64,
    best_hits: I64,
) -> int:
    """Merge a shard's hits for each query into that query's row, of which `held` are in use.

    Both are in order, by score and then by id. Going from the worst end, it works in place.
    """
    width, first = len(best_hits) // len(sizes), 0
    for query in range(len(sizes)):
        spend(arena, width)
        row_scores, row_hits = best_scores[query * width :], best_hits[query * width :]
        old, new = held[query] - 1, sizes[query] - 1
        while new >= 0:
            score, hit, target = scores[first + new], hits[first + new], old + new + 1
            is_better = old >= 0 and score > row_scores[old]
            if old >= 0 and score == row_scores[old]:
                other = key_at(segments, id_tag, row_hits[old])
                is_better = compare_keys(key_at(segments, id_tag, hit), other) < 0
            if is_better:
                score, hit, old = row_scores[old], row_hits[old], old - 1
            else:
                new -= 1
            if target < width:
                row_scores[target], row_hits[target] = score, hit
        held[query] = min(held[query] + sizes[query], width)
        first += sizes[query]
    return 0


def by_score(view: View, parts: list[Best], start: int, stop: int | None) -> list[Ranking]:
    """For each query, its hits from `start` to `stop`."""
    most = int(np.sum([part.sizes for part in parts], axis=0).max())
    shape = len(parts[0].sizes), most if stop is None else min(most, stop)
    scores, hits = np.empty(shape), cast(Hits, np.empty(shape, np.int64))
    snapshot, held = view.snapshot, np.zeros(shape[0], np.int64)
    for part, base in zip(parts, view.bases, strict=True):
        own = part.sizes, part.scores, part.hits + base
        snapshot.run(_merge_shard, snapshot.id_tag, *own, held, scores.ravel(), hits.ravel())
    return [
        Ranking(scores[query, start:end], hits[query, start:end], counters)
        for query, (end, counters) in enumerate(zip(held.tolist(), _counters(parts), strict=True))
    ]


def by_keys(
    view: View, parts: list[Best], start: int, stop: int | None, keys: list[Key]
) -> Ranking:
    """The hits of one query that is sorted or collapsed.

    The first hit of one of the first groups is also among the first groups of its own shard.
    """
    hits = np.concatenate([part.hits + base for part, base in zip(parts, view.bases, strict=True)])
    by_key = zip(*(part.sort_values for part in parts), strict=True)
    values: list[Sequence[Any]] = [list(chain.from_iterable(own)) for own in by_key]
    places = in_order_of(ids_of(view.snapshot, hits), values, keys)
    if groups := [group for part in parts for group in part.groups]:
        firsts: dict[bytes | int, int] = {}
        for place in places:
            firsts.setdefault(place if groups[place] is None else groups[place], place)
        places = list(firsts.values())
    places, scores = places[start:stop], np.concatenate([part.scores for part in parts])
    return Ranking(scores[places], hits[places], next(_counters(parts)))
