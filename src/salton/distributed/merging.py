"""The shards' first hits, merged into the order that one index would give."""

from collections.abc import Iterator
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.distributed.actions import Best
from salton.results import Work
from salton.search.sorting import in_order


class Merged(NamedTuple):
    scores: NDArray[np.float64]
    ids: list[Any]
    work: Work


def _work(parts: list[Best]) -> Iterator[Work]:
    opened = np.sum([part.opened for part in parts], axis=0).tolist()
    scanned = np.sum([part.scanned for part in parts], axis=0).tolist()
    clusters = sum(part.clusters for part in parts)
    return map(Work, opened, [clusters] * len(opened), scanned)


def by_score(parts: list[Best], start: int, stop: int | None) -> Iterator[Merged]:
    """For each query, its hits from `start` to `stop`."""
    scores = np.concatenate([part.scores for part in parts])
    ids = np.fromiter(chain.from_iterable(part.ids for part in parts), object, len(scores))
    sizes = np.array([part.sizes for part in parts])
    queries = np.repeat(np.tile(np.arange(sizes.shape[1]), len(parts)), sizes.ravel())
    # Complex numbers sort by their real part first, and a stable sort merges the shards' runs.
    keys = queries - 1j * scores
    order = keys.argsort(kind="stable")
    keys, scores, listed = keys[order], scores[order], ids[order].tolist()
    # A run of ties is in order already, unless it comes from more than one shard.
    homes = np.repeat(np.arange(len(parts)), sizes.sum(axis=1))[order]
    edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    firsts, ends = (edges[:-1], edges[1:]) if len(keys) else (edges[:0], edges[:0])
    is_mixed = homes[firsts] != homes[ends - 1]
    for first, end in zip(firsts[is_mixed].tolist(), ends[is_mixed].tolist(), strict=True):
        listed[first:end] = sorted(listed[first:end])
    bounds = list(accumulate(sizes.sum(axis=0).tolist(), initial=0))
    for first, end, work in zip(bounds, bounds[1:], _work(parts), strict=False):
        kept = slice(first + start, end if stop is None else min(end, first + stop))
        yield Merged(scores[kept].copy(), listed[kept], work)


def by_key(parts: list[Best], start: int, stop: int | None, descending: bool) -> Merged:
    """The hits of one query that is sorted by a field."""
    ids = [id for part in parts for id in part.ids]
    places = in_order(ids, [key for part in parts for key in part.sort_keys], descending)
    places, scores = places[start:stop], np.concatenate([part.scores for part in parts])
    return Merged(scores[places], [ids[place] for place in places], next(_work(parts)))
