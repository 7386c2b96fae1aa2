"""Keeps a build from using more memory than its data take."""

import ctypes
import sys
from typing import Any

from numpy.typing import NDArray


def release_freed_memory() -> None:
    """glibc keeps freed blocks in a heap for each thread, where no other thread can use them."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def make_room(array: NDArray[Any], size: int) -> None:
    """Lengthen an array with zeros, in place: the system then moves its pages and copies nothing.

    No view of the array may exist, and no kernel may be using it.
    """
    if size > len(array):
        array.resize(max(size, len(array) + len(array) // 8), refcheck=False)
