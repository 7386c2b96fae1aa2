"""The best hits of a Boolean plan, in one call of a kernel. Their set never leaves the arena."""

from typing import Any

import numpy as np

from salton.jit.arena import per_thread, reset, take
from salton.jit.compiler import entry
from salton.jit.interpreter import incref, made, new_int, release_gil, set_list_item, take_gil
from salton.jit.spans import I64, U8, Object, Records, address_of, span_at
from salton.search.boolean.matching import mark_hits
from salton.search.boolean.plan import Plan
from salton.search.boolean.program import Program
from salton.search.ranked.loop import answer_query, few_documents
from salton.search.ranked.ranking import Ranking, Weights, copy_query, put_answer
from salton.search.ranked.task import COMPLETE, COUNT, FIRST_SCORE, OPENED, SCANNED, Filter, TopK
from salton.segment.handle import Handle
from salton.segment.reader import KERNEL_ERRORS

_MOST_LISTED = 2048


@entry
def _rank_within(
    arena: I64,
    segments: Records[Handle],
    top_k: TopK,
    steps: I64,
    checks: I64,
    keys: U8,
    bitmap_words: int,
    is_filter: bool,
    query: Object,
    parts: Object,
) -> Object:
    """Fill the list `parts` with the fields of a `Ranking`, and the size of the set."""
    reset(arena)
    place, allowed = take(arena, 4, np.int64), take(arena, bitmap_words, np.int64)
    copy_query(query, place, arena)
    thread = release_gil()
    checking = Program(checks, keys)
    few = take(arena, min(max(few_documents(top_k, checking), 0), _MOST_LISTED), np.uint32)
    counts, listed = mark_hits(segments, Program(steps, keys), top_k.prune, allowed, few, arena)
    size, opened, scanned = counts
    k = top_k.k if is_filter else min(top_k.k, size)
    answer = take(arena, FIRST_SCORE + 2 * k, np.int64)
    answer[OPENED], answer[SCANNED], answer[COMPLETE], answer[COUNT] = 0, 0, 1, 0
    if size:
        _, formula, documents, id_tag, prune, budget, factors = top_k
        answer_query(
            segments,
            TopK(k, formula, documents, id_tag, prune, budget, factors),
            Filter(allowed, size, checking, is_filter),
            listed,
            span_at(place[0], place[1], np.uint8),
            span_at(place[2], place[3], np.float64),
            span_at(address_of(answer), len(answer), np.float64),
            arena,
        )
    if not is_filter:
        answer[OPENED], answer[SCANNED], answer[COMPLETE] = opened, scanned, 1
    take_gil(thread)
    put_answer(answer, k, parts, 0, arena)
    set_list_item(parts, 3, made(new_int(size)))
    incref(parts)
    return parts


def rank_within(plan: Plan, boosts: Weights, top_k: TopK, is_filter: bool) -> tuple[Ranking, int]:
    """The best hits, and how many documents pass the plan but for its checks. `k` is above 0.

    Behind a filter, a hit also needs a stem. Otherwise the work reported is that of the plan, which
    decided the clusters to open.
    """
    snapshot, call = plan.snapshot, _rank_within.call
    parts: list[Any] = [None, None, None, None]
    arguments = (
        per_thread.arena,
        snapshot.handles,
        top_k,
        plan.steps,
        plan.checks,
        plan.keys,
        snapshot.bitmap_words,
        is_filter,
        boosts if type(boosts) is dict else dict(boosts),
        parts,
    )
    try:
        call(*arguments)
    except KERNEL_ERRORS as error:
        snapshot.recover(error, _rank_within, *arguments[2:])
    scores, hits, counters, size = parts
    return Ranking(scores, hits, counters), size
