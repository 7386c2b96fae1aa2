"""A file's status as raw bytes. Every query asks, and `os.stat` spends a third of its time on
building objects. The bytes are only compared, so their layout need not be known.
"""

import ctypes
import os
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir

from salton.jit.arrays import fill
from salton.jit.compiler import entry
from salton.jit.interpreter import stack_space
from salton.jit.operations import INT32, POINTER, Code, operation
from salton.jit.spans import I64, address_of, span_at
from salton.storage.folder import Folder

_ROOM = 32  # In words. No system's `struct stat` is larger.
# The words of a watched file: the address of `stat`, a flag, its status, and its path.
_STAT, _IS_KEPT, _STATUS, _PATH = 0, 1, 2, 2 + _ROOM


def _generate_call(code: Code) -> Any:
    builder, kind = code.builder, ir.FunctionType(INT32, [POINTER, POINTER])
    pointers = [builder.inttoptr(each, POINTER) for each in code.args[1:]]
    builder.call(builder.inttoptr(code.args[0], kind.as_pointer()), pointers)


@operation(_generate_call)
def _call_stat(stat: int, name: int, status: int) -> None:
    raise TypeError("only a compiled kernel can call an address")


@entry
def _is_unchanged(watched: I64) -> bool:
    """The first call keeps the status. It is all zeros if there is no such file."""
    status, kept = span_at(stack_space(), _ROOM, np.int64), watched[_STATUS:_PATH]
    fill(status, 0)
    _call_stat(watched[_STAT], address_of(watched[_PATH:]), address_of(status))
    differences = 0
    for index in range(_ROOM):
        if not watched[_IS_KEPT]:
            kept[index] = status[index]
        differences |= kept[index] ^ status[index]
    if not watched[_IS_KEPT]:
        watched[_IS_KEPT] = 1
    return differences == 0


def _address_of_stat() -> int | None:
    """Windows has no such function, and nor has glibc before 2.33."""
    stat = getattr(ctypes.CDLL(None), "stat", None) if os.name == "posix" else None
    return None if stat is None else ctypes.cast(stat, ctypes.c_void_p).value


def watching(folder: Folder) -> Callable[[], bool]:
    """A test of whether the folder's stamp is still what it is now. It may say no in error."""
    if (stat := _address_of_stat()) is None:
        stamp = folder.stamp()
        return lambda: folder.stamp() == stamp
    path = os.fsencode(folder.manifest_path)
    watched = array("q", [stat, 0, *[0] * _ROOM])
    watched.frombytes(path + bytes(8 - len(path) % 8))
    is_unchanged = partial(_is_unchanged.compile(), watched)
    is_unchanged()
    return is_unchanged
