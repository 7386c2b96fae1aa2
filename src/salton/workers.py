"""Threads for kernels, which release the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Inline(Executor):
    """For jobs so small that starting a thread would take longer."""

    def submit(self, job: Callable[..., Result], /, *args: Any, **named: Any) -> Future[Result]:
        done: Future[Result] = Future()
        done.set_result(job(*args, **named))
        return done

    def map(self, job: Callable[..., Result], *items: Iterable[Any], **_: Any) -> Iterator[Result]:  # type: ignore[override]
        return iter(list(map(job, *items)))


def workers(threads: int) -> Executor:
    """Pools are never kept, so a forked child inherits none."""
    return ThreadPoolExecutor(threads, "salton") if threads > 1 else Inline()
