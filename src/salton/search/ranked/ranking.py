"""The ranked kernel, as Python calls it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from salton.jit.arena import per_thread, reset, take
from salton.jit.compiler import entry, kernel
from salton.jit.interpreter import (
    current_error,
    dict_size,
    float_value,
    incref,
    list_item,
    list_size,
    next_dict_item,
    release_gil,
    set_list_item,
    take_gil,
    utf8_of,
)
from salton.jit.ndarrays import FLOATS, INTEGERS, new_array
from salton.jit.spans import I64, Object, Records, address_of, span_at
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1, norms_for
from salton.search.boolean.plan import NOTHING, Found, Plan, new_tuple
from salton.search.boolean.program import Program
from salton.search.ranked.formula import Formula
from salton.search.ranked.loop import answer_query
from salton.search.ranked.task import COUNT, FIRST_SCORE, NO_BUDGET, Filter, TopK
from salton.segment.handle import Handle
from salton.segment.lexicon import KEY_PADDING
from salton.segment.lookup import ids_of
from salton.segment.numbering import NO_HITS, Hits
from salton.segment.reader import KERNEL_ERRORS, Numbers, Snapshot

# Stems, each with its boost or its weight.
Weights = Mapping[str, float]

NO_CHECKS = Program(NOTHING, b"")  # type: ignore[arg-type]
UNFILTERED = Filter(NOTHING, 0, NO_CHECKS, True)
_PADDING, _SPACE = len(KEY_PADDING), ord(" ")
_HITS_AT_ONCE = 2**14  # Their room in the arena stays in the processor's cache.


class Progress(NamedTuple):
    clusters_opened: int
    documents_scanned: int
    is_complete: int = True  # Unless the budget ran out.


class Ranking(Struct, gc=False):
    scores: NDArray[np.float64]
    hits: Hits
    counters: Any  # Starts like a `Progress`. Most callers never ask, so it is not unpacked.

    def __iter__(self) -> Iterator[Any]:
        return iter((self.scores, self.hits, self.counters))

    @property
    def progress(self) -> Progress:
        return Progress(*map(int, self.counters[:COUNT]))

    def after(self, offset: int) -> "Ranking":
        return Ranking(self.scores[offset:], self.hits[offset:], self.counters)


NO_RANKING = Ranking(np.empty(0), NO_HITS, Progress(0, 0))


def kth_score(scores: NDArray[np.float64], k: int) -> float:
    return float(np.partition(scores, -k)[-k]) if len(scores) >= k > 0 else -np.inf


def best_places(snapshot: Snapshot, scores: NDArray[np.float64], hits: Hits, k: int) -> Numbers:
    """Where the best `k` are, in order. Ties go by id, as hits do within one segment."""
    kept = np.flatnonzero(scores >= kth_score(scores, k))
    has_ties = len(snapshot.segments) > 1 and len(np.unique(scores[kept])) < len(kept)
    ids = np.array(ids_of(snapshot, hits[kept]), object) if has_ties else hits[kept]
    kept = kept[ids.argsort()]
    return kept[np.argsort(-scores[kept], kind="stable")[:k]]


def total_progress(snapshot: Snapshot, parts: Iterable[Progress]) -> Progress:
    opened, scanned, complete = zip(*parts, strict=True)
    work = min(sum(opened), snapshot.clusters), min(sum(scanned), snapshot.documents)
    return Progress(*work, all(complete))


def new_top_k(
    snapshot: Snapshot,
    k: int | None,
    *,
    k1: float = DEFAULT_K1,
    b: float = DEFAULT_B,
    prune: bool = True,
    budget: int | None = None,
) -> TopK:
    """For BM25, and the best `k` hits or all."""
    documents = snapshot.documents
    k = documents if k is None else min(k, documents)
    formula = Formula(*norms_for(snapshot.words, documents, k1, b))
    return TopK(k, formula, documents, snapshot.id_tag, prune, min(budget or NO_BUDGET, NO_BUDGET))


def filter_of(plan: Plan, found: Found, needs_stem: bool) -> Filter:
    """`found` may have left the plan's checks undone."""
    return new_tuple(Filter, (found.bitmap, found.total, (plan.checks, plan.keys), needs_stem))


@kernel
def copy_query(query: Object, place: I64, arena: I64) -> None:
    """Copy a dict of stems and boosts. `place` gets the address and size of each of the two."""
    count = dict_size(query)
    boosts, stems = take(arena, count, np.float64), take(arena, 2 * count, np.int64)
    cursor, size = take(arena, 4, np.int64), _PADDING
    cursor[0] = 0
    for index in range(count):
        next_dict_item(query, address_of(cursor), address_of(cursor[1:]), address_of(cursor[2:]))
        stem, boosts[index] = utf8_of(cursor[1], cursor[3:]), float_value(cursor[2])
        stems[2 * index], stems[2 * index + 1] = address_of(stem), len(stem)
        size += len(stem) + 1
    if current_error():
        raise TypeError()
    keys, end = take(arena, size, np.uint8), 0
    for index in range(count):
        stem = span_at(stems[2 * index], stems[2 * index + 1], np.uint8)
        for at in range(len(stem)):
            keys[end + at] = stem[at]
        keys[end + len(stem)] = _SPACE
        end += len(stem) + 1
    place[0], place[1], place[2], place[3] = address_of(keys), size, address_of(boosts), count


@kernel
def put_answer(answer: I64, k: int, parts: Object, first: int, arena: I64) -> None:
    """Put the three fields of a `Ranking` into a list, from place `first` on."""
    count, scratch = answer[COUNT], take(arena, 1, np.int64)
    scores, hits = answer[FIRST_SCORE:][:count], answer[FIRST_SCORE + k :][:count]
    set_list_item(parts, first, new_array(scores, FLOATS, scratch))
    set_list_item(parts, first + 1, new_array(hits, INTEGERS, scratch))
    set_list_item(parts, first + 2, new_array(answer[:COUNT], INTEGERS, scratch))


@entry
def _rank_queries(
    arena: I64, segments: Records[Handle], top_k: TopK, only: Filter, queries: Object, parts: Object
) -> Object:
    """Fill the list `parts` with the fields of a `Ranking` for each dict of a list."""
    reset(arena)
    count, width = list_size(queries), FIRST_SCORE + 2 * top_k.k
    places, answers = take(arena, 4 * count, np.int64), take(arena, count * width, np.int64)
    for index in range(count):
        copy_query(list_item(queries, index), places[4 * index :], arena)
    mark, thread = arena[0], release_gil()
    for index in range(count):
        keys = span_at(places[4 * index], places[4 * index + 1], np.uint8)
        boosts = span_at(places[4 * index + 2], places[4 * index + 3], np.float64)
        answer = span_at(address_of(answers[index * width :]), width, np.float64)
        answer_query(segments, top_k, only, take(arena, 0, np.uint32), keys, boosts, answer, arena)
        arena[0] = mark
    take_gil(thread)
    for index in range(count):
        put_answer(answers[index * width :], top_k.k, parts, 3 * index, arena)
    incref(parts)
    return parts


def rank(snapshot: Snapshot, boosts: Weights, top_k: TopK, only: Filter = UNFILTERED) -> Ranking:
    """The best hits for stems and their boosts."""
    if not top_k.k:
        return NO_RANKING
    queries, call = [boosts if type(boosts) is dict else dict(boosts)], _rank_queries.call
    parts: list[Any] = [None, None, None]
    try:
        call(per_thread.arena, snapshot.handles, top_k, only, queries, parts)
    except KERNEL_ERRORS as error:
        snapshot.recover(error, _rank_queries, top_k, only, queries, parts)
    scores, hits, counters = parts
    return Ranking(scores, hits, counters)


def rank_many(
    snapshot: Snapshot, queries: Sequence[Weights], top_k: TopK, only: Filter
) -> list[Ranking]:
    """Like `rank`, in a few calls that each release the GIL once."""
    if not top_k.k:
        return [NO_RANKING] * len(queries)
    step, rankings = _HITS_AT_ONCE // top_k.k + 1, list[Ranking]()
    for start in range(0, len(queries), step):
        some = [
            each if type(each) is dict else dict(each) for each in queries[start : start + step]
        ]
        parts = iter(snapshot.run(_rank_queries, top_k, only, some, [None] * 3 * len(some)))
        rankings += map(Ranking, parts, parts, parts)
    return rankings
