"""The ranked kernel, as Python calls it."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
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


class Rankings:
    """The answers to a batch, left in the kernel's rows until one is wanted."""

    __slots__ = ("_answers", "_counts", "_k")

    def __init__(self, answers: NDArray[np.float64], k: int) -> None:
        self._answers, self._k = answers, k
        self._counts: list[int] = answers.view(np.int64)[:, COUNT].tolist()

    def scores(self, row: int) -> NDArray[np.float64]:
        return self._answers[row, HEAD : HEAD + self._counts[row]]

    def __iter__(self) -> Iterator[Ranking]:
        return map(self.__getitem__, range(len(self._counts)))

    def __getitem__(self, row: int) -> Ranking:
        numbers = self._answers[row].view(np.int64)
        return Ranking(self.scores(row), numbers[HEAD + self._k :][: self._counts[row]], numbers)


def rank_many(
    snapshot: Snapshot, queries: Sequence[Mapping[str, float]], request: Request, only: Filter
) -> Rankings:
    """Like `rank`, in one call that does not hold the GIL."""
    answers = np.empty((len(queries), HEAD + 2 * request.k))
    if request.k:
        keys = "\n".join([*map(" ".join, queries), _PADDING]).encode()
        boosts = array("d", [boost for query in queries for boost in query.values()])
        snapshot.run(rank_queries, request, only, keys, boosts, answers)
    else:
        answers.view(np.int64)[:] = _NO_WORK
    return Rankings(answers, request.k)
