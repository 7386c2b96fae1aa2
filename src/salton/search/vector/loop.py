"""The nearest documents to a vector.

Invariant of an exact search: a vector is passed over only if a certain bound on its merit is below
that of the k-th document so far, and every hit is scored from the vectors as they were given. So
the answer is that of a full scan, ties included, whatever the clusters and codes are.

An exact search first looks at a few clusters as one on a budget would. That gives it a high
threshold, with which it then scans the codes of all. Under a budget, bounds allow only for errors
that are likely: a code's error seldom points along the query.
"""

import math
from typing import NamedTuple

import numpy as np

from salton.jit.arena import reset, spend, take
from salton.jit.bits import prefetch
from salton.jit.compiler import entry, kernel
from salton.jit.products import ordered_float
from salton.jit.spans import F32, F64, I64, U32, Records, address_of, span_at
from salton.search.ranked.collector import in_order, keys_of, tidy
from salton.search.ranked.task import COMPLETE, COUNT, FIRST_SCORE, OPENED, SCANNED
from salton.search.vector.candidates import (
    BATCH,
    Candidates,
    collect,
    collector_of,
    new_candidates,
    propose,
    raise_threshold,
    settle,
    turn_to,
)
from salton.search.vector.clusters import (
    Clusters,
    cluster_count,
    first_level,
    is_allowed,
    open_best,
)
from salton.search.vector.probe import Part, Query, extent_of, new_query, row_of
from salton.search.vector.scan import open_all
from salton.segment.handle import Handle
from salton.segment.postings import LISTING_SLACK, list_bits

# How many standard deviations of error a search on a budget allows for.
_DEVIATIONS = 2.5
_FIRST_LOOK_SHARE = 64
# What it costs to look up a row, in vectors of a scan.
_ROW_COST = 12


class Space(NamedTuple):
    """A field's vectors in a snapshot."""

    metric: int
    vectors: int
    bitmap_words: int
    parts: Records[Part]
    clusters: Records[Clusters]
    requests: Records[Clusters]
    request_share: float  # Of a budget.


@kernel
def _score_all(query: Query, allowed: I64, candidates: Candidates, arena: I64) -> None:
    for number in range(len(query.parts)):
        part = query.parts[number]
        segment = query.segments[part.segment]
        for document in range(segment.documents):
            if extent_of(part, document)[1] and is_allowed(segment, allowed, document):
                collect(query, candidates, part, document, arena)
                candidates.scanned += extent_of(part, document)[1]
                raise_threshold(candidates, query.metric)


@kernel
def _propose_documents(
    query: Query, number: int, documents: U32, candidates: Candidates, arena: I64
) -> None:
    part = query.parts[number]
    turn_to(number, query, candidates, arena)
    for index in range(len(documents)):
        prefetch(part.vector_rows + 4 * extent_of(part, documents[index])[0])
    for index in range(len(documents)):
        extent = extent_of(part, documents[index])
        candidates.scanned += extent[1]
        for vector in range(extent[0], extent[0] + extent[1]):
            propose(candidates, part, row_of(part, vector), len(query.vector))
            if candidates.waiting >= BATCH:
                spend(arena, BATCH * len(query.vector))
                settle(query, candidates, arena)


@kernel
def _look_up_allowed(query: Query, allowed: I64, candidates: Candidates, arena: I64) -> None:
    """Go straight to the rows of a few documents."""
    documents = take(arena, BATCH + 64 + LISTING_SLACK, np.uint32)
    for number in range(len(query.parts)):
        part, count = query.parts[number], 0
        segment = query.segments[part.segment]
        for word in range((segment.documents + 63) >> 6):
            if allowed[segment.first_word + word]:
                count = list_bits(allowed[segment.first_word + word], word << 6, documents, count)
            if count >= BATCH:
                _propose_documents(query, number, documents[:count], candidates, arena)
                count = 0
        _propose_documents(query, number, documents[:count], candidates, arena)
    settle(query, candidates, arena)


@kernel
def _scan(
    query: Query, space: Space, budget: int, allowed: I64, candidates: Candidates, arena: I64
) -> None:
    level = first_level(query, space.clusters, arena)
    clusters = len(level.keys)
    is_exact = budget >= clusters
    first_look = clusters // _FIRST_LOOK_SHARE + 1 if is_exact else budget
    candidates.caution = min(_DEVIATIONS / math.sqrt(len(query.vector)), 1.0)
    of_requests = int(first_look * space.request_share)
    if of_requests > 0:
        requests = first_level(query, space.requests, arena)
        open_best(query, requests, of_requests, allowed, candidates, arena)
    open_best(query, level, first_look - candidates.opened, allowed, candidates, arena)
    if is_exact:
        candidates.caution, candidates.opened, candidates.scanned = 1.0, 0, 0
        open_all(query, level, allowed, candidates, arena)


@entry
def find_nearest(
    arena: I64,
    segments: Records[Handle],
    space: Space,
    vector: F32,
    id_tag: int,
    prune: bool,
    budget: int,
    allowed: I64,
    allowed_count: int,
    answer: F64,
) -> int:
    """Fill an answer of the ranked loop's form. Returns the number of hits."""
    reset(arena)
    k, clusters = (len(answer) - FIRST_SCORE) >> 1, cluster_count(space.clusters)
    numbers = span_at(address_of(answer), len(answer), np.int64)
    query = new_query(vector, space.metric, segments, space.parts, arena)
    candidates = new_candidates(k, space.bitmap_words, arena)
    affordable = min(space.vectors // _ROW_COST, space.vectors * min(budget, clusters) // clusters)
    numbers[COMPLETE] = 1
    if not prune or (budget >= clusters and k * _ROW_COST >= space.vectors):
        _score_all(query, allowed, candidates, arena)
        candidates.opened = clusters
    elif len(allowed) and allowed_count <= max(affordable, k):
        _look_up_allowed(query, allowed, candidates, arena)
    else:
        _scan(query, space, budget, allowed, candidates, arena)
        numbers[COMPLETE] = budget >= clusters
    tidy(collector_of(candidates))
    orders, keys = numbers[FIRST_SCORE : FIRST_SCORE + k], keys_of(collector_of(candidates))
    count = in_order(segments, keys, id_tag, numbers[FIRST_SCORE + k :], orders, arena)
    for index in range(count):
        answer[FIRST_SCORE + index] = ordered_float(orders[index])
    numbers[COUNT] = count
    numbers[OPENED], numbers[SCANNED] = candidates.opened, candidates.scanned
    return count
