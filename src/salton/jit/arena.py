"""Scratch space for kernels: each thread has an arena, which grows when a kernel finds it full.

An arena is a span of words. Its first word says how many bytes are in use, so a kernel frees what
it took by restoring that word.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from salton import limits
from salton.errors import QueryError
from salton.jit.compiler import inline
from salton.jit.spans import I64, Span, address_of, item_size, span_at

# Pages that no kernel touches cost nothing.
_USUAL_WORDS = 2**21


class ArenaFullError(Exception):
    """The kernel is run again with a larger arena."""


@inline
def reset(arena: I64) -> None:
    arena[0] = 64 - (address_of(arena) & 63)


@inline
def reserve(arena: I64, size: int) -> int:
    """The address of `size` unused bytes, on a cache line."""
    start = arena[0]
    end = start + ((size + 63) & -64)
    if end > len(arena) * 8:
        raise ArenaFullError()
    arena[0] = end
    return address_of(arena) + start


@inline
def take(arena: I64, count: int, dtype: Any) -> Span[Any]:
    return span_at(reserve(arena, count * item_size(dtype)), count, dtype)


@inline
def unused(arena: I64) -> I64:
    """All free words, for output of unknown size. `take` then claims the first of them."""
    return span_at(address_of(arena) + arena[0], len(arena) - ((arena[0] + 7) >> 3), np.int64)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.arena = np.empty(_USUAL_WORDS, np.int64).data


per_thread = _PerThread()


def with_arena(kernel: Callable[..., int], *args: Any) -> int:
    """Call a kernel that needs no snapshot, and whose first parameter is an arena."""
    try:
        return kernel(per_thread.arena, *args)
    except ArenaFullError:
        return with_larger_arena(kernel, *args)


def with_larger_arena(kernel: Callable[..., int], *args: Any) -> int:
    """Call again a kernel that found the thread's arena full. It must be safe to run twice."""
    size = len(per_thread.arena)
    while 8 * size < limits.QUERY_MEMORY:
        size *= 4
        with suppress(ArenaFullError):
            return kernel(np.empty(size, np.int64).data, *args)
    raise QueryError(
        f"the query needs over {limits.QUERY_MEMORY >> 30} GB of working memory; "
        "narrow its wildcards or distances"
    )
