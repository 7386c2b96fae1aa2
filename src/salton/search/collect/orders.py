"""The first hits in the order of several keys, each a field or the score.

A key settles every hit that comes before the k-th. Only those that tie with the k-th go on to the
next key, so no more than about k hits are ever compared with each other.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from salton.errors import QueryError
from salton.jit.bits import at_least
from salton.jit.compiler import entry
from salton.jit.spans import I64, U32
from salton.schema.fields import ID, Schema
from salton.search.boolean.plan import Found
from salton.search.collect.sorting import (
    Order,
    Ordering,
    Ranker,
    first_hits,
    first_of_each_segment,
    in_order,
    read_order,
    sort_keys,
    sort_scores,
)
from salton.search.ranked.ranking import NO_CHECKS
from salton.search.ranked.task import Filter
from salton.segment.lookup import documents_of, global_documents, ids_of
from salton.segment.numbering import NO_HITS, Hits, local_of, segment_of
from salton.segment.reader import Bitmap, Snapshot, bitmap_of, count_of

# None stands for the score, highest first.
Key = Order | None
# The hits that a key puts among the first k for certain, and those that tie for the other places.
Cut = tuple[Hits, Bitmap | None]

_SCORE = ("_score", "-_score")
_GROWTH = 4


def read_keys(schema: Schema, sort: Sequence[str]) -> list[Key]:
    """Commas part keys too. A field's name is never read as anything else."""

    def is_field(name: str) -> bool:
        return name in schema.fields or name.removeprefix("-") in schema.fields

    keys: dict[str | None, Key] = {}
    for given in sort:
        for name in [given] if is_field(given) else map(str.strip, given.split(",")):
            key = None if name in _SCORE and not is_field(name) else read_order(schema, name)
            if keys.setdefault(key and key.field.name, key) is not key:
                raise QueryError(f"sort names {name.removeprefix('-')!r} twice")
    return list(keys.values())


def ordered(
    snapshot: Snapshot, found: Found, keys: list[Key], k: int, ranker: Ranker | None
) -> Ordering:
    """Without a `ranker`, every score is 0."""
    if ranker is None:
        keys = [key for key in keys if key] or [read_order(snapshot.schema, ID)]
    if not (k := min(k, found.total)):
        return Ordering(snapshot, NO_HITS, found, ranker)
    parts: list[Hits] = []
    tied: Bitmap | None = found.bitmap
    for number, key in enumerate(keys, 1):
        if tied is None:
            break
        if key is None:
            assert ranker
            hits, tied = _cut_by_score(snapshot, tied, ranker, k, number == len(keys))
        elif number == len(keys):
            hits = first_hits(snapshot, tied, key, k)
        else:
            hits, tied = _cut_by_field(snapshot, tied, key, k)
        parts.append(hits)
        k -= len(hits)
    if len(keys) > 1:
        chosen = Ordering(snapshot, np.concatenate(parts), found, ranker)
        hits = chosen.hits[_places(snapshot, chosen, keys)]
    return Ordering(snapshot, hits, found, ranker)


def _cut_by_score(
    snapshot: Snapshot, members: Bitmap, ranker: Ranker, k: int, is_last: bool
) -> Cut:
    only, wanted = Filter(members, count_of(members), NO_CHECKS, False), k + (not is_last)
    while True:
        ranking = ranker(min(wanted, only.size), only)
        scores, hits = ranking.scores, ranking.hits
        if len(hits) <= k or scores[k] != scores[k - 1]:
            return hits[:k], None
        if wanted >= only.size or scores[-1] != scores[k - 1]:
            tied = global_documents(snapshot, hits[scores == scores[k - 1]])
            return hits[scores > scores[k - 1]], bitmap_of(tied, len(members))
        wanted *= _GROWTH


@entry
def _keep_equal(members: I64, scores: U32, score: int, kept: I64) -> None:
    for word in range(len(members)):
        if members[word]:
            higher = at_least(scores, word << 6, score + 1)
            kept[word] = members[word] & at_least(scores, word << 6, score) & ~higher


def _cut_by_field(snapshot: Snapshot, members: Bitmap, order: Order, k: int) -> Cut:
    hits = first_of_each_segment(snapshot, members, order, k + 1)
    if len(hits) <= k:
        return hits, None
    is_whole = len(snapshot.segments) == 1
    values = _scores_of(snapshot, hits, order) if is_whole else sort_keys(snapshot, hits, order)
    if values[k] != values[k - 1]:
        return hits[:k], None
    # Fewer than k hits come before the tie, so each segment that has a part in it shows one here.
    places = [place for place, value in enumerate(values) if value == values[k]]
    tied = np.zeros(len(members), np.int64)
    own, kept = snapshot.parts(members), snapshot.parts(tied)
    documents = documents_of(snapshot, hits[places]).tolist()
    for place, document in {segment_of(each): local_of(each) for each in documents}.items():
        scores = sort_scores(snapshot, place, order)[0]
        _keep_equal(own[place], scores, int(scores[document]), kept[place])
    return hits[: places[0]], tied


def _scores_of(snapshot: Snapshot, hits: Hits, order: Order) -> Any:
    """Sort scores, in a snapshot of one segment."""
    return sort_scores(snapshot, 0, order)[0][documents_of(snapshot, hits)].astype(np.int64)


def _places(snapshot: Snapshot, chosen: Ordering, keys: list[Key]) -> Any:
    hits = chosen.hits
    if len(snapshot.segments) == 1:
        scores = [-(_scores_of(snapshot, hits, key) if key else chosen.scores) for key in keys]
        return np.lexsort([hits, *reversed(scores)])
    return in_order_of(ids_of(snapshot, hits), values_of(snapshot, chosen, keys), keys)


def values_of(snapshot: Snapshot, chosen: Any, keys: list[Key]) -> list[Sequence[Any]]:
    """For each key, what the hits of a ranking or an ordering are sorted by in any index."""
    return [
        sort_keys(snapshot, chosen.hits, key) if key else chosen.scores.tolist() for key in keys
    ]


def in_order_of(ids: Sequence[Any], values: list[Sequence[Any]], keys: list[Key]) -> list[int]:
    """The places of hits, by each key in turn and then by id."""
    for own, key in zip(reversed(values), reversed(keys), strict=True):
        places = in_order(ids, own, key is None or key.descending)
        ids = np.argsort(places).tolist()
    return places
