"""The ranked kernel, as Python calls it."""

from array import array
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.search.plan import NOTHING, Found, Plan
from salton.search.program import Program
from salton.search.ranked import COUNT, HEAD, Filter, Request, rank_queries
from salton.segment.lexicon import KEY_PADDING
from salton.segment.reader import Snapshot

UNFILTERED = Filter(NOTHING, 0, Program(NOTHING, b""), True)  # type: ignore[arg-type]
_PADDING = KEY_PADDING.decode()
_NO_WORK = (0, 0, 0, 1)


class Ranking(NamedTuple):
    scores: NDArray[np.float64]
    hits: NDArray[np.int64]
    head: Any  # See COUNT, OPENED, SCANNED and COMPLETE.


NO_RANKING = Ranking(np.empty(0), np.empty(0, np.int64), _NO_WORK)


def filter_of(plan: Plan, found: Found, needs_stem: bool) -> Filter:
    """`found` may have left the plan's checks undone."""
    return Filter(found.bitmap, found.total, (plan.checks, plan.keys), needs_stem)  # type: ignore[arg-type]


def rank(
    snapshot: Snapshot, boosts: Mapping[str, float], request: Request, only: Filter = UNFILTERED
) -> Ranking:
    """The best hits for stems and their boosts."""
    if not (k := request.k):
        return NO_RANKING
    keys, answer = f"{' '.join(boosts)}\n{_PADDING}".encode(), np.empty(HEAD + 2 * k)
    count = snapshot.run(rank_queries, request, only, keys, array("d", boosts.values()), answer)
    numbers = answer.view(np.int64)
    return Ranking(answer[HEAD : HEAD + count], numbers[HEAD + k : HEAD + k + count], numbers)


def rank_many(
    snapshot: Snapshot, queries: Sequence[Mapping[str, float]], request: Request, only: Filter
) -> list[Ranking]:
    """Like `rank`, in one call that does not hold the GIL."""
    if not (k := request.k):
        return [NO_RANKING] * len(queries)
    keys = "\n".join([*map(" ".join, queries), _PADDING]).encode()
    boosts = array("d", [boost for query in queries for boost in query.values()])
    answers = np.empty((len(queries), HEAD + 2 * k))
    snapshot.run(rank_queries, request, only, keys, boosts, answers)
    numbers = answers.view(np.int64)
    return [
        Ranking(answer[HEAD : HEAD + count], row[HEAD + k : HEAD + k + count], row)
        for answer, row, count in zip(answers, numbers, numbers[:, COUNT].tolist(), strict=True)
    ]
