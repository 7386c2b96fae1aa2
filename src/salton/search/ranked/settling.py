"""From candidates to hits: as few as possible are scored exactly, best bounds first."""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill, lower_bound
from salton.jit.bits import LANES, LINE_WORDS, line_within, lowest_bit
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import list_lanes
from salton.jit.spans import I64, U32
from salton.search.boolean.proximity import verified
from salton.search.ranked.boosting import boost_totals
from salton.search.ranked.bounds import count_reaching, highest_bound, next_cutoff
from salton.search.ranked.candidates import (
    MOST_WAITING,
    Candidates,
    bounds_of,
    kth_bound,
    take_reaching,
    thin_out,
)
from salton.search.ranked.collector import limit_ties, more_keys, tidy, within_limit
from salton.search.ranked.formula import assured_score, penalise
from salton.search.ranked.scoring import score_documents
from salton.search.ranked.stems import verify_for
from salton.search.ranked.task import (
    OPENED,
    SCANNED,
    Task,
    Waiting,
    allowed_in,
    needed_level,
    stems_in,
)
from salton.segment.handle import Handle
from salton.segment.numbering import document_base, key_item, score_key

# Candidates are looked at again once this many more have come, and one for every other hit.
_WAITING = 48
_LISTED_AT_ONCE = 2048


@kernel
def _collect(task: Task, segment: Handle, documents: U32, arena: I64) -> None:
    """Score documents, and collect the hits among them that reach the threshold."""
    top_k, only, collector = task.top_k, task.only, task.collector
    keys, threshold = more_keys(collector, len(documents), arena), collector.threshold
    mark, totals = arena[0], take(arena, len(documents), np.uint32)
    fill(totals, task.base)
    score_documents(segment, top_k.formula, stems_in(task, segment), documents, totals, arena)
    if top_k.factors:
        boost_totals(segment, top_k.factors, int(not only.needs_stem), documents, totals)
    first, count = document_base(segment), 0
    for index in range(len(documents)):
        assert totals[index] < 2**31
        keys[count] = score_key(totals[index], first + documents[index])
        documents[count] = documents[index]
        count += totals[index] >= threshold
    if len(only.checks.steps):  # Then the documents are of one tier, and so ascend.
        count, place = verified(segment, only.checks, documents[:count], arena), 0
        for index in range(count):
            while key_item(keys[place]) != first + documents[index]:
                place += 1
            keys[index] = keys[place]
    if top_k.formula.curve:
        count = penalise(segment, top_k.formula, documents, keys[:count], threshold, arena)
    if collector.limits:
        count = within_limit(collector, segment, keys[:count])
    collector.count -= len(keys) - count
    arena[0] = mark


@kernel
def _collect_global(task: Task, documents: U32, arena: I64) -> None:
    """Take each run of documents that share a segment."""
    segments, start, number = task.segments, 0, 0
    while start < len(documents):
        segment, end = segments[number], start if len(segments) > 1 else len(documents)
        first = document_base(segment)
        while end < len(documents) and 0 <= documents[end] - first < segment.documents:
            documents[end] -= first
            end += 1
        if start < end:
            _collect(task, segment, documents[start:end], arena)
        start, number = end, number + 1 if number + 1 < len(segments) else 0


@kernel
def settle(task: Task, candidates: Candidates, arena: I64) -> None:
    """Score the candidates, best bounds first, until the rest fall short."""
    held, bounds, needed = candidates.count, bounds_of(candidates), needed_level(task)
    fewest, cutoff = task.top_k.k if task.top_k.prune else held, highest_bound(bounds) + 1
    while cutoff > needed:
        most = fewest + (fewest >> 2) + 8
        if held <= most or count_reaching(bounds, needed) <= most:
            cutoff = needed
        else:
            cutoff = next_cutoff(bounds, needed, cutoff, fewest, most)
        _collect_global(task, take_reaching(candidates, bounds, cutoff), arena)
        if cutoff > needed:
            tidy(task.collector)
        fewest, needed = 2 * fewest, needed_level(task)
    candidates.count = candidates.thinned_count = 0


@inline
def are_many(task: Task, waiting: Waiting) -> bool:
    """Whether enough candidates have come to raise the threshold again."""
    more = (_WAITING + (task.top_k.k >> 1)) * (1 if waiting.is_assured else 8)
    return waiting.candidates.count > min(waiting.candidates.thinned_count + more, MOST_WAITING)


@kernel
def raise_threshold(task: Task, waiting: Waiting, arena: I64) -> None:
    """By what the candidates assure. If that leaves too many of them, by their scores."""
    candidates, collector, k = waiting.candidates, task.collector, task.top_k.k
    if candidates.count == candidates.thinned_count:
        return
    if waiting.is_assured and candidates.count >= k:
        assured = assured_score(waiting.slack, kth_bound(candidates, k, needed_level(task)))
        collector.threshold = max(collector.threshold, assured)
        thin_out(candidates, needed_level(task))
    if not waiting.is_assured or candidates.count > min(_WAITING + 3 * k, MOST_WAITING):
        settle(task, candidates, arena)
        tidy(collector)
        limit_ties(collector, task.segments, arena)


@kernel
def _count_and_collect(
    task: Task, segment: Handle, documents: U32, previous: int, arena: I64
) -> int:
    """Count their clusters as opened. Takes and returns the last of those."""
    for index in range(len(documents)):
        cluster = documents[index] >> segment.cluster_bits
        task.progress[OPENED] += cluster != previous
        previous = cluster
    task.progress[SCANNED] += len(documents)
    if len(documents):
        _collect(task, segment, documents, arena)
    return previous


@kernel
def collect_listed(task: Task, segment: Handle, listed: U32, is_whole: bool, arena: I64) -> None:
    """Score the segment's part of some global documents. `is_whole` is as for `open_stems`."""
    documents, first, count = take(arena, len(listed), np.uint32), document_base(segment), 0
    for index in range(
        lower_bound(listed, 0, first), lower_bound(listed, 0, first + segment.documents)
    ):
        documents[count], count = listed[index] - first, count + 1
    stems = stems_in(task, segment)
    for number in range(0 if is_whole else len(stems)):
        verify_for(segment, stems[number], documents[:count])
    _count_and_collect(task, segment, documents[:count], -1, arena)


@kernel
def collect_allowed(task: Task, segment: Handle, arena: I64) -> None:
    """Score every document of the segment that the filter allows."""
    allowed, count, previous = allowed_in(task, segment), 0, -1
    documents = take(arena, _LISTED_AT_ONCE + LINE_WORDS * LANES, np.uint32)
    spend(arena, len(allowed))
    for line in range(0, len(allowed), LINE_WORDS):
        filled = line_within(allowed, line, 0, 1) ^ (1 << LINE_WORDS) - 1
        while filled:
            word, filled = line + lowest_bit(filled), filled & filled - 1
            count = list_lanes(documents, count, allowed[word], word << 6)
        if count > _LISTED_AT_ONCE:
            previous, count = (
                _count_and_collect(task, segment, documents[:count], previous, arena),
                0,
            )
    _count_and_collect(task, segment, documents[:count], previous, arena)
