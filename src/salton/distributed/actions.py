"""What a worker is asked of one shard. Each function takes the shard's searcher last."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salton.api.answers import steering_of
from salton.api.request import Request
from salton.api.results import local_answer
from salton.api.searcher import Searcher
from salton.errors import QueryError
from salton.models import Model
from salton.schema.fields import KnownField, Schema
from salton.search.collect.buckets import Bucket
from salton.search.collect.groups import Groups, Values
from salton.search.collect.orders import Key, read_keys, values_of
from salton.search.collect.sorting import Ordering
from salton.search.ranked.ranking import Ranking
from salton.search.scorer import Scorer
from salton.search.steering import Steering
from salton.search.weighting.scope import Scope
from salton.search.weighting.statistics import OwnStatistics, Statistics
from salton.search.weighting.weights import Weighting, Weights
from salton.segment.lookup import global_documents
from salton.segment.numbering import Hits
from salton.segment.reader import Bitmap, Snapshot, set_bits


class NotSharedError(QueryError):
    """The shards cannot answer this one by one."""

    def __init__(self, *_: object) -> None:
        super().__init__("this cannot be shared out among shards")


class GlobalStatistics(Statistics):
    """The collection's counts for a query's stems. Any other stem is unknown, not absent."""

    def holders(self, stems: Collection[str]) -> list[int]:
        if not all(stem in self._counts for stem in stems):
            raise NotSharedError  # The model weighs a document by the rarity of all its words.
        return super().holders(stems)


@dataclass(frozen=True)
class _Settled(Model):
    weighting: Weighting
    statistics: Statistics

    def weigh(self, query: Weights, statistics: Statistics) -> Weighting:
        return self.weighting

    def rank(self, query: Weights, scope: Scope) -> tuple[Weighting, Ranking]:
        scope = Scope(scope.snapshot, scope.top_k, scope.only, self.statistics)
        return self.weighting, scope.top(self.weighting)


class Weightings(list[Weighting]):
    """These pickle by column, which is several times as quick as one named tuple at a time."""

    def __reduce__(self) -> tuple[Any, ...]:
        weights, curves, *rest = zip(*self, strict=True)
        same = {(type(curve), curve): curve for curve in curves}
        return _weightings, (weights, [same[type(curve), curve] for curve in curves], *rest)


def _weightings(*columns: Any) -> list[Weighting]:
    return list(map(Weighting, *columns))


class Best(NamedTuple):
    """A shard's first hits for some queries, one query after another."""

    sizes: NDArray[np.int64]
    scores: NDArray[np.float64]
    hits: Hits
    progress: NDArray[np.int64]  # For each query, the clusters opened and the documents scanned.
    clusters: int
    # A query that is narrowed, sorted or collapsed comes alone.
    sort_values: Sequence[Sequence[Any]] = ()  # For each key of the order.
    groups: Sequence[Any] = ()  # The key of each hit's group, or None.


# How many hits are this shard's alone, and the keys of the groups that other shards may share.
Tally = tuple[int, list[bytes]]


def statistics(stems: list[str], searcher: Searcher) -> Statistics:
    return OwnStatistics(searcher.snapshot).copied(stems)


def best(
    request: Request, weightings: list[Weighting], statistics: GlobalStatistics, searcher: Searcher
) -> Best:
    snapshot = searcher.snapshot
    rankings: Sequence[Ranking | Ordering]
    if request.verb == "search" and not (request.is_steered or request.query):
        only = searcher.filter(request)  # Worked out once for all.
        rankings = Scope(snapshot, searcher.top_k(request), only, statistics).top_many(weightings)
    else:
        settled = (
            replace(request, model=_Settled(weighting, statistics)) for weighting in weightings
        )
        rankings = [local_answer(searcher.answer(each)).ranking for each in settled]
    return _best_of(request, rankings, snapshot, snapshot.clusters)


def answer(request: Request, searcher: Searcher) -> Best:
    own = local_answer(searcher.answer(request))
    return _best_of(request, [own.ranking], searcher.snapshot, own.scorer.clusters)


def _best_of(
    request: Request, rankings: Sequence[Ranking | Ordering], snapshot: Snapshot, clusters: int
) -> Best:
    hits = np.concatenate([ranking.hits for ranking in rankings])
    found = Best(
        np.array([len(ranking.hits) for ranking in rankings], np.int64),
        np.concatenate([ranking.scores for ranking in rankings]),
        hits,
        np.array([ranking.progress[:2] for ranking in rankings], np.int64),
        clusters,
    )
    if not request.is_steered:
        return found
    values = values_of(snapshot, rankings[0], order_of(request, snapshot.schema))
    if request.collapse is None:
        return found._replace(sort_values=values)
    groups = Groups.of(snapshot, request.collapse)
    numbers = groups.by_document[global_documents(snapshot, hits)].astype(np.int64)
    return found._replace(sort_values=values, groups=groups.values.keys(snapshot, numbers))


def order_of(request: Request, schema: Schema) -> list[Key]:
    return [None] if request.sort is None else read_keys(schema, request.sort)


def _steering(request: Request, stems: list[str], searcher: Searcher) -> Steering:
    """The hits, as the searcher selects them. A hit of free text has one of the stems."""
    selection = searcher.select(request)
    scorer = selection.scorer or Scorer(searcher.snapshot, dict.fromkeys(stems, 1.0), None)
    return steering_of(request, selection, scorer)


def _tally(steering: Steering, members: Bitmap) -> Tally:
    if (groups := steering.groups) is None:
        return steering.count(members), []
    numbers = np.asarray(set_bits(groups.present(members)), np.int64)
    shared = numbers[numbers < groups.values.end]
    return len(numbers) - len(shared), groups.values.keys(steering.selection.snapshot, shared)


def total(request: Request, stems: list[str], searcher: Searcher) -> Tally:
    steering = _steering(request, stems, searcher)
    return _tally(steering, steering.hits().found(steering.scorer).bitmap)


def facet(
    request: Request, stems: list[str], field: KnownField, searcher: Searcher
) -> tuple[Counter[bytes], list[tuple[bytes, bytes]]]:
    """Every value: one that is rare in each shard may still be among the commonest.

    A group that other shards may have a part in is not counted here, but named beside each value.
    """
    steering, snapshot = _steering(request, stems, searcher), searcher.snapshot
    if (groups := steering.groups) is None:
        return steering.key_counts(field, None), []
    values = Values.of(snapshot, field)
    numbers, own = groups.with_values(snapshot, steering.facet_hits(field.name), values)
    pairs = list(
        zip(values.keys(snapshot, numbers), groups.values.keys(snapshot, own), strict=True)
    )
    lone = Counter(key for key, group in pairs if group is None)
    return lone, [pair for pair in pairs if pair[1] is not None]


def ranges(
    request: Request, stems: list[str], field: KnownField, buckets: list[Bucket], searcher: Searcher
) -> list[Tally]:
    steering = _steering(request, stems, searcher)
    return [_tally(steering, members) for members in steering.in_buckets(field, buckets)]


def count(request: Request, searcher: Searcher) -> int:
    return searcher.count(request)
