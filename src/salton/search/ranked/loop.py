"""The one ranked loop: open clusters, best bounds first, until none can reach the k-th score.

The threshold is the k-th score so far, and never falls. A document is passed over only if its own
bound or its cluster's is below the threshold, and no bound is below a score that it covers. So the
answer is that of a full scan, ties included.

Clusters are opened in tiers of growing size. Within a tier they go in the order of the file, which
lets lists be read forwards. Their documents are bounded in turn, and those that remain are scored
exactly, again in tiers with the best bounds first. Until then, the threshold may be a score that k
of them are sure to reach (candidates.py).
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, at_least
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import FULL, list_lanes
from salton.jit.spans import F64, I64, U8, U16, U32, Records, address_of, span_at
from salton.search.boolean.program import Program
from salton.search.ranked.batch import (
    ENOUGH_SLOTS,
    MOST_SLOTS,
    MOST_WINDOWS,
    Batch,
    new_batch,
    open_window,
    start_sums,
)
from salton.search.ranked.boosting import boost_candidates, boost_clusters, factors_at
from salton.search.ranked.bounds import (
    bound_clusters,
    close_empty,
    count_reaching,
    highest_bound,
    next_cutoff,
)
from salton.search.ranked.candidates import new_candidates, room_of
from salton.search.ranked.collector import in_order, keys_of, new_collector, tidy
from salton.search.ranked.formula import Slack, is_close, level_of, set_bounds, widened
from salton.search.ranked.lineup import LINEUP, Lineup, line_up, padded_clusters
from salton.search.ranked.screening import screen
from salton.search.ranked.settling import (
    are_many,
    collect_allowed,
    collect_listed,
    raise_threshold,
    settle,
)
from salton.search.ranked.stems import open_stems
from salton.search.ranked.task import (
    COMPLETE,
    COUNT,
    FIRST_SCORE,
    NO_BUDGET,
    OPENED,
    SCANNED,
    Filter,
    Task,
    TopK,
    Waiting,
    allowed_in,
    needed_level,
    stems_in,
)
from salton.segment.frequencies import WINDOW_BITS
from salton.segment.handle import Handle, clusters_of

_FIRST_TIER = 28
# The first tier has no threshold to prune by. With fewer clusters than this, it is made smaller.
_MANY_CLUSTERS = 2048
_TIER_GROWTH = 10
# So few documents touch only a part of their stems, and only that part is verified.
_FEW_PROBED = 32
# With so few more documents allowed than wanted, scoring them all costs less than their bounds.
# Checking their positions costs more than scoring them.
_FEW_ALLOWED, _FEW_CHECKED = 200, 40


class _Scratch(NamedTuple):
    chosen: U32  # The clusters on their way into the batch.
    batch: Batch


@kernel
def _choose(bounds: U16, first: int, end: int, level: int, chosen: U32) -> int:
    count = 0
    for start in range(first, min(end, len(bounds)), LANES):
        count = list_lanes(chosen, count, at_least(bounds, start, level), start)
    return count


@inline
def _fill_batch(
    task: Task, segment: Handle, bounds: U16, level: int, window: int, scratch: _Scratch
) -> tuple[Batch, int]:
    """Open the clusters that reach `level`, from a window on. Also returns the next window."""
    chosen, batch = scratch
    size, spread = 1 << WINDOW_BITS - segment.cluster_bits, max(segment.cluster_bits - 6, 0)
    while (
        window * size < len(bounds) and batch.slots < ENOUGH_SLOTS and batch.windows < MOST_WINDOWS
    ):
        count = _choose(bounds, window * size, (window + 1) * size, level, chosen)
        count = min(count, task.top_k.budget - task.progress[OPENED])
        if batch.slots and batch.slots + (count << spread) > MOST_SLOTS:
            break
        if count:
            for index in range(count):
                bounds[chosen[index]] = 0
            task.progress[OPENED] += count
            allowed = allowed_in(task, segment)
            batch = open_window(segment, chosen[:count], allowed, batch)
        window += 1
    return batch, window


@kernel
def _open_tier(
    task: Task,
    segment: Handle,
    lineup: Lineup,
    bounds: U16,
    cutoff: int,
    waiting: Waiting,
    scratch: _Scratch,
    arena: I64,
) -> None:
    """Open the clusters whose bounds reach `cutoff`, and zero their bounds."""
    candidates, window = waiting.candidates, 0
    while True:
        needed, held = needed_level(task), candidates.count
        batch, window = _fill_batch(task, segment, bounds, max(cutoff, needed), window, scratch)
        if not batch.slots:
            return
        task.progress[SCANNED] += start_sums(batch, level_of(task.base))
        spend(arena, LANES * batch.slots * (lineup.count + 1))
        screen(segment, lineup, batch, needed, candidates)
        if task.top_k.factors:
            documents, own = room_of(candidates)
            added = documents[held : candidates.count]
            boost_candidates(segment, task.top_k.factors, added, own[held:])
        if are_many(task, waiting):
            raise_threshold(task, waiting, arena)


@kernel
def _bound_clusters(task: Task, lineups: Records[Lineup], arena: I64) -> U16:
    """The bounds of all segments, one after another. Without pruning they are just FULL or 0."""
    size = end = 0
    for number in range(len(task.segments)):
        size += padded_clusters(task.segments[number])
    bounds = take(arena, size, np.uint16)
    for number in range(len(task.segments)):
        segment, lineup, start = task.segments[number], lineups[number], end
        end += padded_clusters(segment)
        own, allowed = bounds[start:end], allowed_in(task, segment)
        line_up(segment, stems_in(task, segment), lineup, arena)
        if task.top_k.prune:
            bound_clusters(segment, lineup, level_of(task.base), own, arena)
        else:
            fill(own, FULL)
            fill(own[clusters_of(segment.documents, segment.cluster_bits) :], 0)
        if len(allowed):
            close_empty(segment, allowed, own)
    if task.top_k.factors and task.top_k.prune:
        boost_clusters(task.top_k.factors, bounds)
    return bounds


@inline
def _assurance(task: Task) -> tuple[bool, Slack]:
    top_k, slack = task.top_k, Slack(0, 1.0)
    for number in range(len(task.segments)):
        segment = task.segments[number]
        slack = widened(slack, segment, top_k.formula, stems_in(task, segment))
    is_plain = top_k.formula.curve == len(task.only.checks.steps) == top_k.factors == 0
    for index in range(task.stem_count):
        is_plain &= task.stems[index].weight >= 0
    return top_k.prune and is_plain and is_close(slack), slack


@kernel
def _rank(task: Task, arena: I64) -> None:
    top_k, segments, progress = task.top_k, task.segments, task.progress
    is_assured, slack = _assurance(task)
    waiting = Waiting(new_candidates(arena), is_assured, slack)
    scratch = _Scratch(take(arena, (1 << WINDOW_BITS) + LANES, np.uint32), new_batch(arena))
    lineups = take(arena, len(segments), LINEUP)
    bounds = _bound_clusters(task, lineups, arena)
    most = max((_FIRST_TIER + top_k.k) * min(len(bounds), _MANY_CLUSTERS) // _MANY_CLUSTERS, 1)
    most, cutoff = (most, highest_bound(bounds) + 1) if top_k.prune else (len(bounds), FULL)
    while cutoff > needed_level(task) and progress[OPENED] < top_k.budget:
        needed, left = needed_level(task), top_k.budget - progress[OPENED]
        enough = min(2 * most, left)
        if enough >= len(bounds) or count_reaching(bounds, needed) <= enough:
            cutoff = needed
        else:
            most = min(most, left)
            cutoff = next_cutoff(bounds, needed, cutoff, (most + 2) // 3, most)
        end = 0
        for number in range(len(segments)):
            segment, lineup = segments[number], lineups[number]
            start, end = end, end + padded_clusters(segment)
            _open_tier(task, segment, lineup, bounds[start:end], cutoff, waiting, scratch, arena)
        if cutoff > needed:
            raise_threshold(task, waiting, arena)
        most = min(most * _TIER_GROWTH, len(bounds))
    settle(task, waiting.candidates, arena)
    if progress[OPENED] >= top_k.budget:
        tidy(task.collector)
        progress[COMPLETE] = count_reaching(bounds, level_of(task.collector.threshold)) == 0
    assert not (progress[COMPLETE] and count_reaching(bounds, level_of(task.collector.threshold)))


@inline
def few_documents(top_k: TopK, checks: Program) -> int:
    """With at most this many allowed, all are scored, and nothing is bounded."""
    spare = _FEW_CHECKED if len(checks.steps) else _FEW_ALLOWED
    return top_k.k + spare if top_k.budget == NO_BUDGET else -1


@kernel
def answer_query(
    segments: Records[Handle],
    top_k: TopK,
    only: Filter,
    listed: U32,
    keys: U8,
    boosts: F64,
    answer: F64,
    arena: I64,
) -> None:
    """Up to `few_documents` may be `listed`, global and ascending, in place of `only.allowed`."""
    k, formula, numbers = top_k.k, top_k.formula, span_at(address_of(answer), len(answer), np.int64)
    numbers[OPENED], numbers[SCANNED], numbers[COMPLETE] = 0, 0, 1
    is_whole = not 0 < len(listed) <= _FEW_PROBED or formula.curve != 0 or formula.lists != 0
    stems, scale = open_stems(
        segments, keys, boosts, top_k.documents, formula.lists, is_whole, arena
    )
    base = int(not only.needs_stem)
    for index in range(len(boosts)):
        base += max(-int(stems[index].weight), 0)
    # Without stems, a boosted hit scores its factor.
    start = base + base * int(scale) if top_k.factors and not len(boosts) else base
    task = Task(segments, top_k, only, stems, len(boosts), start, new_collector(k, arena), numbers)
    has_few = len(only.allowed) > 0 and only.size <= few_documents(top_k, only.checks)
    for number in range(len(segments)):
        if formula.curve or not has_few:
            set_bounds(segments[number], formula, stems_in(task, segments[number]), scale, arena)
        if len(listed):
            collect_listed(task, segments[number], listed, is_whole, arena)
        elif has_few:
            collect_allowed(task, segments[number], arena)
    if not has_few:
        _rank(task, arena)
    if task.collector.count > 2 * k:
        tidy(task.collector)
    sums, hits = numbers[FIRST_SCORE : FIRST_SCORE + k], numbers[FIRST_SCORE + k :]
    numbers[COUNT] = in_order(segments, keys_of(task.collector), top_k.id_tag, hits, sums, arena)
    if top_k.factors:
        scale /= factors_at(top_k.factors).highest
    for index in range(numbers[COUNT]):
        answer[FIRST_SCORE + index] = (sums[index] - base) / scale
