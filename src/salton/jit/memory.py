"""Keeps a build from using more memory than its data take."""

import ctypes
import mmap
import sys
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_WORTH_MAPPING = 2**18


def release_freed_memory() -> None:
    """glibc keeps freed blocks in a heap for each thread, where no other thread can use them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def mapped_zeros(size: int, dtype: DTypeLike, is_scattered: bool = False) -> NDArray[Any]:
    """Only the pages in use take memory, and they go back to the system when it is freed. The heap
    of a thread would keep them. An array that is used all over at random gets huge pages."""
    if (size_in_bytes := size * np.dtype(dtype).itemsize) < _WORTH_MAPPING:
        return np.zeros(size, dtype)
    mapping = mmap.mmap(-1, size_in_bytes, access=mmap.ACCESS_COPY)
    if is_scattered and sys.platform == "linux":
        with suppress(OSError):  # Not every system has them.
            mapping.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(mapping, dtype)


def make_room(array: NDArray[Any], size: int) -> None:
    """Lengthen an array with zeros, in place: the system then moves its pages and copies nothing.

    No view of the array may exist, and no kernel may be using it.
    """
    if size > len(array):
        array.resize(max(size, len(array) + len(array) // 8), refcheck=False)
