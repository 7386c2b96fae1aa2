"""Time several engines on one cell, taking turns so that they meet the same machine.

1. A trial on held-back queries warms each engine up and picks its fastest way.
2. The first pass times queries that the opened index has not seen.
3. The repeat is the best of three more passes, taken chunk by chunk. An engine that works in
   batches also makes single calls, which give its p99, and its mean if they are quicker.
"""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from bench.engines import PEERS, WITH_IDS, Engine, Way
from bench.workload import Cell, Query

REPEATS = 3
CHUNK = 50
TRIAL_SECONDS = 0.25
# A peer this many times slower than the best peer gets only the queries that fit the budget.
HOPELESS = 5
PASS_SECONDS = 0.5
FEWEST_QUERIES = 3

Clock = Callable[[], float]


@dataclass(frozen=True)
class Timing:
    """Seconds for each query."""

    way: Way
    queries: int
    mean: float
    p99: float
    first_mean: float | None
    first_p99: float | None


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


def _trial_seconds(way: Way, queries: list[Query]) -> float:
    def run() -> object:
        return way.many(queries) if way.many else list(map(way.one, queries))

    # Processor time, because these runs are too short to average out other programs.
    return min(seconds(run, time.process_time) for _ in range(2))


def _fastest(ways: list[Way], queries: list[Query]) -> tuple[Way, float]:
    """Race on more and more queries, dropping ways that fall far behind. Gives seconds a query."""
    for size, margin in (1, np.inf), (4, 5), (12, 2), (len(queries), 1):
        times = {way: _trial_seconds(way, queries[:size]) for way in ways}
        best = min(ways, key=times.__getitem__)
        ways = [way for way in ways if way is best or times[way] < margin * times[best]]
        if times[best] > TRIAL_SECONDS and len(ways) == 1:
            break
    return best, times[best] / len(queries[:size])


@dataclass
class _Lane:
    """One engine's single calls or batches, and the times of each pass: `passes[pass][chunk]`."""

    call: Callable[..., object]
    batched: bool
    chunks: list[list[Query]]
    clock: Clock
    passes: list[list[list[float]]] = field(default_factory=list)

    def run(self, number: int) -> None:
        call, chunk, clock = self.call, self.chunks[number], self.clock
        times = self.passes[-1][number]
        for argument in [chunk] if self.batched else chunk:
            start = clock()
            call(argument)
            times.append(clock() - start)

    def total(self) -> float:
        return sum(min(map(sum, tries)) for tries in zip(*self.passes, strict=True))

    def p99(self) -> float:
        tries = zip(*(chain(*chunks) for chunks in self.passes), strict=True)
        return p99(list(map(min, tries)))


def _run_pass(lanes: list[_Lane]) -> None:
    """Each lane starts at another chunk, so that none warms the processor's caches for the next."""
    for lane in lanes:
        lane.passes.append([[] for _ in lane.chunks])
    for turn in range(max(len(lane.chunks) for lane in lanes)):
        for offset, lane in enumerate(lanes):
            if turn < len(lane.chunks):
                lane.run((turn + offset) % len(lane.chunks))


def _lane(way: Way, queries: list[Query], batched: bool, clock: Clock) -> _Lane:
    chunks = [queries[start : start + CHUNK] for start in range(0, len(queries), CHUNK)]
    return _Lane(way.many if batched else way.one, batched, chunks, clock)


def _entrants(cell: Cell, engines: dict[str, Engine]) -> dict[str, tuple[Way, list[Query]]]:
    offers = {name: engine(cell) for name, engine in engines.items()}
    trials = {name: _fastest(ways, cell.trial) for name, ways in offers.items() if ways}
    best_peer = min((each for name, (_, each) in trials.items() if name in PEERS), default=0)
    entrants = {}
    for name, (way, each) in trials.items():
        hopeless = name in PEERS and each > HOPELESS * best_peer
        count = max(FEWEST_QUERIES, int(PASS_SECONDS / each)) if hopeless else None
        entrants[name] = way, cell.queries[:count]
    return entrants


@no_collector()
def measure(
    cell: Cell, engines: dict[str, Engine], clock: Clock = time.perf_counter
) -> dict[str, Timing]:
    """Engines that cannot do the cell are left out."""
    if not (entrants := _entrants(cell, engines)):
        return {}
    # Salton's second column stays out of the first pass, where it would show Salton the queries.
    first = {
        name: _lane(way, queries, bool(way.many), clock)
        for name, (way, queries) in entrants.items()
        if name != WITH_IDS
    }
    repeats = {
        name: [_lane(way, queries, batched, clock) for batched in sorted({False, bool(way.many)})]
        for name, (way, queries) in entrants.items()
    }
    _run_pass(list(first.values()))
    for _ in range(REPEATS):
        _run_pass(list(chain(*repeats.values())))
    timings = {}
    for name, (way, queries) in entrants.items():
        unseen, count = first.get(name), len(queries)
        timings[name] = Timing(
            way,
            count,
            mean=min(lane.total() for lane in repeats[name]) / count,
            p99=repeats[name][0].p99(),
            first_mean=unseen and unseen.total() / count,
            first_p99=unseen.p99() if unseen and not unseen.batched else None,
        )
    return timings
