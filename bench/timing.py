"""Time several engines on one cell, so that they meet the same machine.

1. A trial on held-back queries warms each engine up and picks its fastest way.
2. The first pass times queries that the opened index has not seen. Every engine's files have just
   been read, so none waits for the disk.
3. Taking turns: the engines alternate, a chunk of queries at a time, so that each finds the
   processor's caches filled by the others. Each chunk's best time counts.
4. Warm: each engine runs all the queries several times in a row, and its best pass counts. An
   engine that works in batches gets them all as one.
"""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

import numpy as np

from bench.engines import BATCHES, PEERS, SALTON, Engine, Way
from bench.workload import Cell, Query

REPEATS = 3
CHUNK = 50
# A trial ends with a round this long; or with the longer one, if several ways are still level.
TRIAL_SECONDS, LONGEST_TRIAL_SECONDS = 0.1, 0.25
# So that one lopsided cell cannot carry the mean.
HIGHEST_LEAD = 8
# A peer this many times slower than the best peer gets only the queries that fit the budget.
HOPELESS = 2.5
PASS_SECONDS = 0.05
# Even the best peer has a budget, where it is that far behind the highest lead that counts.
BEST_PASS_SECONDS = 0.5
FEWEST_QUERIES = 3

Clock = Callable[[], float]


@dataclass(frozen=True)
class Timing:
    """Seconds for each query. `mean` and `p99` are from taking turns."""

    way: Way
    queries: int
    mean: float
    p99: float | None
    warm_mean: float
    first_mean: float | None


def seconds(call: Callable[[], object], clock: Clock = time.perf_counter) -> float:
    start = clock()
    call()
    return clock() - start


def p99(times: list[float]) -> float:
    return float(np.percentile(times, 99))


@contextmanager
def no_collector() -> Iterator[None]:
    """A collection would be charged to one engine for the objects of all."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _times(way: Way, queries: list[Query], clock: Clock) -> list[float]:
    """The seconds of each call, or of the one batch."""
    if way.self_timed:
        return way.self_timed(queries, clock is not time.perf_counter)
    call, times = way.many or way.one, []
    for argument in [queries] if way.many else queries:
        start = clock()
        call(argument)
        times.append(clock() - start)
    return times


def _trial_seconds(way: Way, queries: list[Query]) -> float:
    # Processor time, because these runs are too short to average out other programs.
    first = sum(_times(way, queries, time.process_time))
    # A long run needs no second try, unless it was the very first, which may have compiled.
    if first > TRIAL_SECONDS and len(queries) > 1:
        return first
    return min(first, sum(_times(way, queries, time.process_time)))


def _fastest(ways: list[Way], queries: list[Query]) -> tuple[Way, float]:
    """Race on more and more queries, dropping ways that fall far behind. Gives seconds a query."""
    for size, margin in (1, np.inf), (4, 5), (12, 2), (len(queries), 1):
        times = {way: _trial_seconds(way, queries[:size]) for way in ways}
        best = min(ways, key=times.__getitem__)
        ways = [way for way in ways if way is best or times[way] < margin * times[best]]
        if times[best] > (TRIAL_SECONDS if len(ways) == 1 else LONGEST_TRIAL_SECONDS):
            break
    return best, times[best] / len(queries[:size])


@dataclass(frozen=True)
class _Entrant:
    way: Way
    queries: list[Query]

    def chunks(self) -> list[list[Query]]:
        return [self.queries[start : start + CHUNK] for start in range(0, len(self.queries), CHUNK)]


def _entrants(cell: Cell, engines: dict[str, Engine]) -> dict[str, _Entrant]:
    offers = {name: engine(cell) for name, engine in engines.items()}
    trials = {name: _fastest(ways, cell.trial) for name, ways in offers.items() if ways}
    best_peer = min((each for name, (_, each) in trials.items() if name in PEERS), default=0)
    uncounted = HOPELESS * HIGHEST_LEAD * trials[SALTON][1] if SALTON in trials else np.inf
    entrants = {}
    for name, (way, each) in trials.items():
        count = None
        if name in PEERS and each > min(HOPELESS * best_peer, uncounted):
            budget = PASS_SECONDS if each > HOPELESS * best_peer else BEST_PASS_SECONDS
            count = max(FEWEST_QUERIES, int(budget / each))
        entrants[name] = _Entrant(way, cell.queries[:count])
    return entrants


def _take_turns(entrants: dict[str, _Entrant], clock: Clock) -> dict[str, list[list[float]]]:
    """The times in each chunk. Each engine starts at another, so that none warms the next one's."""
    chunks = {name: entrant.chunks() for name, entrant in entrants.items()}
    times: dict[str, list[list[float]]] = {name: [[] for _ in own] for name, own in chunks.items()}
    for turn in range(max(map(len, chunks.values()), default=0)):
        for offset, (name, own) in enumerate(chunks.items()):
            if turn < len(own):
                number = (turn + offset) % len(own)
                times[name][number] = _times(entrants[name].way, own[number], clock)
    return times


@no_collector()
def measure(
    cell: Cell, engines: dict[str, Engine], clock: Clock = time.perf_counter
) -> dict[str, Timing]:
    """Engines that cannot do the cell are left out."""
    entrants = _entrants(cell, engines)
    # Salton's batches stay out of the first pass, where they would show Salton the queries.
    first = _take_turns({name: each for name, each in entrants.items() if name != BATCHES}, clock)
    turns = [_take_turns(entrants, clock) for _ in range(REPEATS)]
    timings = {}
    for name, entrant in entrants.items():
        way, count = entrant.way, len(entrant.queries)
        passes = [each[name] for each in turns]
        by_call = zip(*(chain(*chunks) for chunks in passes), strict=True)
        timings[name] = Timing(
            way,
            count,
            mean=sum(min(map(sum, tries)) for tries in zip(*passes, strict=True)) / count,
            p99=None if way.many else p99(list(map(min, by_call))),
            warm_mean=min(sum(_times(way, entrant.queries, clock)) for _ in range(REPEATS)) / count,
            first_mean=sum(chain(*first[name])) / count if name in first else None,
        )
    return timings
