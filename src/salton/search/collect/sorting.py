"""The first hits in the order of a field, and then of their ids.

Each document has a sort score, which is higher the earlier it comes. As in ranking, a block of 64
documents is skipped if its highest score is below that of the k-th hit so far.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take
from salton.jit.arrays import select_smallest, sort
from salton.jit.bits import LANES, at_least, lowest_bit
from salton.jit.compiler import entry
from salton.jit.spans import I64, U32, Records
from salton.schema.fields import ID, VALUES, KnownField, Schema
from salton.search.boolean.plan import Found
from salton.search.collect.collation import sort_column, sort_keys_of
from salton.search.collect.columns import Ordinals, field_with_values
from salton.search.ranked.ranking import NO_CHECKS, Progress, Ranking
from salton.search.ranked.task import Filter
from salton.segment.handle import Handle, read_number
from salton.segment.lookup import global_documents, keys_at
from salton.segment.numbering import (
    NO_HITS,
    GlobalDocuments,
    Hits,
    key_item,
    key_score,
    reference,
    score_key,
    segment_of,
)
from salton.segment.reader import Bitmap, Snapshot, bitmap_of

# Scores all the documents that a filter allows, given how many they are.
Ranker = Callable[[int, Filter], Ranking]


class Order(NamedTuple):
    field: KnownField
    descending: bool


def read_order(schema: Schema, sort: object) -> Order:
    """`year` or `-year`."""
    descending = isinstance(sort, str) and sort.startswith("-") and sort not in schema.fields
    name = str(sort)[1:] if descending else sort
    return Order(field_with_values(schema, name, "sort"), descending)


@entry
def _first_keys(
    arena: I64, segments: Records[Handle], place: int, hits: I64, scores: U32, tops: U32, best: I64
) -> int:
    """Fill `best` with the lowest `score_key(sort score, id rank)`, in order. Returns how many."""
    reset(arena)
    segment, k = segments[place], len(best)
    keys, count, threshold = take(arena, 2 * k + 2 * LANES, np.int64), 0, 0
    for start in range(0, len(hits), LANES):
        words = at_least(tops, start, threshold)
        while words and start + lowest_bit(words) < len(hits):
            word = start + lowest_bit(words)
            words &= words - 1
            bits = hits[word] & at_least(scores, word << 6, threshold) if hits[word] else 0
            while bits:
                document = word << 6 | lowest_bit(bits)
                bits &= bits - 1
                rank = read_number(segment, segment.ranks, document)
                keys[count] = score_key(scores[document], rank)
                count += 1
            if count > len(keys) - LANES:
                select_smallest(keys[:count], k)
                count, threshold = k, key_score(keys[k - 1])
    if count > k:
        select_smallest(keys[:count], k)
        count = k
    sort(keys[:count], arena)
    for index in range(count):
        best[index] = keys[index]
    return count


def sort_scores(snapshot: Snapshot, place: int, order: Order) -> tuple[Ordinals, Ordinals]:
    """Each document's sort score, and the maximum of each block of 64."""
    segment, name = snapshot.segments[place], ("sort", order.field.number, order.descending)
    known: tuple[Ordinals, Ordinals] | None = segment.cache.get(name)
    if known is None:
        if order.field.name == ID:
            ranks, scores = segment.numbers("ranks"), np.zeros(64 * segment.bitmap_words, np.uint32)
            scores[: len(ranks)] = ranks + 1 if order.descending else len(ranks) - ranks
        else:
            column = sort_column(snapshot, place, order.field)
            scores = column.highest if order.descending else column.reversed
        tops = np.pad(scores.reshape(-1, LANES).max(axis=1), (0, LANES))
        known = segment.cache[name] = scores, tops
    return known


def first_hits(snapshot: Snapshot, hits: Bitmap, order: Order, k: int) -> Hits:
    """Documents without a value come last, and one with several goes by its earliest."""
    return first_of_each_segment(snapshot, hits, order, k)[:k] if k else NO_HITS


def first_of_each_segment(snapshot: Snapshot, hits: Bitmap, order: Order, k: int) -> Hits:
    """The first `k` hits of each segment, in one order."""
    parts: list[NDArray[Any]] = []
    for place, own in enumerate(snapshot.parts(hits)):
        best = np.empty(min(k, 64 * len(own)), np.int64)
        count = snapshot.run(_first_keys, place, own, *sort_scores(snapshot, place, order), best)
        parts.append(best[:count])
    return key_item(parts[0]) if len(parts) == 1 else _merged(snapshot, parts, order)


def _merged(snapshot: Snapshot, parts: list[NDArray[Any]], order: Order) -> Hits:
    """Sort scores and ranks mean nothing outside their segment, so this compares keys."""
    hits = np.concatenate([reference(place, key_item(keys)) for place, keys in enumerate(parts)])
    ids = _id_keys(snapshot, hits)
    if order.field.name == ID:
        return hits[in_order(ids, ids, order.descending)]
    values: list[bytes | None] = []
    for place, keys in enumerate(parts):
        values += _values(snapshot, place, order, key_score(keys))
    return hits[in_order(ids, values, order.descending)]


def _values(snapshot: Snapshot, place: int, order: Order, scores: Hits) -> list[bytes | None]:
    """The keys that sort scores stand for. 0 stands for no value."""
    column, present = sort_column(snapshot, place, order.field), scores[scores > 0]
    ordinals = present if order.descending else column.values + 1 - present
    keys = iter(sort_keys_of(snapshot, place, order.field, ordinals))
    return [next(keys) if score else None for score in scores.tolist()]


def sort_keys(snapshot: Snapshot, hits: Hits, order: Order) -> Sequence[bytes | None]:
    """The key that each of `first_hits` is sorted by, which holds in any index."""
    if not len(hits):
        return []
    if order.field.name == ID:
        return _id_keys(snapshot, hits)
    documents, keys = global_documents(snapshot, hits), np.empty(len(hits), object)
    for place, first in enumerate(snapshot.first_words[:-1]):
        own = segment_of(hits) == place
        scores = sort_scores(snapshot, place, order)[0][documents[own] - 64 * first]
        keys[own] = np.array(_values(snapshot, place, order, scores.astype(np.int64)), object)
    return list(keys)


def in_order(ids: Sequence[Any], keys: Sequence[Any], descending: bool) -> list[int]:
    """The places of hits, by key and then by id. Those without a key come last."""
    places = sorted(range(len(ids)), key=ids.__getitem__)
    present = [place for place in places if keys[place] is not None]
    present.sort(key=keys.__getitem__, reverse=descending)
    return present + [place for place in places if keys[place] is None]


def _id_keys(snapshot: Snapshot, hits: Hits) -> list[bytes]:
    return keys_at(snapshot, snapshot.schema.fields[ID].tag(VALUES), hits, as_text=False)


def only_these(snapshot: Snapshot, documents: GlobalDocuments) -> Filter:
    """Makes hits of just these global documents."""
    return Filter(bitmap_of(documents, snapshot.bitmap_words), len(documents), NO_CHECKS, False)


class Ordering:
    """Takes the place of a `Ranking` for sorted hits. Scores are computed only if they are read."""

    def __init__(self, snapshot: Snapshot, hits: Hits, found: Found, ranker: Ranker | None) -> None:
        self._snapshot, self._found, self._ranker = snapshot, found, ranker
        self.hits, self.progress = hits, Progress(found.clusters_opened, found.documents_scanned)

    def of(self, hits: Hits) -> "Ordering":
        """Other hits of the same search."""
        return Ordering(self._snapshot, hits, self._found, self._ranker)

    def after(self, offset: int) -> "Ordering":
        return self.of(self.hits[offset:])

    @cached_property
    def scores(self) -> NDArray[np.float64]:
        snapshot, count = self._snapshot, len(self.hits)
        if not count or self._ranker is None:
            return np.zeros(count)
        documents = global_documents(snapshot, self.hits)
        ranking = self._ranker(count, only_these(snapshot, documents))
        scores = np.empty(count)
        scores[self.hits.argsort()] = ranking.scores[ranking.hits.argsort()]
        return scores
