"""NumPy arrays, made from within a kernel that holds the GIL, in a third of the time.

`loading.py` finds these functions in the table of NumPy's C API.
"""

import numpy as np

from salton.jit.compiler import kernel
from salton.jit.interpreter import c_function, made
from salton.jit.spans import I64, Object, address_of, span_at

INTEGERS, FLOATS = np.dtype(np.int64).num, np.dtype(np.float64).num

_dtype_numbered = c_function("PyArray_DescrFromType", "pointer", "word")
# It takes over the dtype's reference.
_empty = c_function("PyArray_Empty", "pointer", "word", "pointer", "pointer", "word")
_item_address = c_function("PyArray_GetPtr", "pointer", "pointer", "pointer")


@kernel
def new_array(words: I64, kind: int, scratch: I64) -> Object:
    """A copy of `words`, read as INTEGERS or FLOATS. It overwrites `scratch[0]`.

    It starts no garbage collection, so no Python code runs, and `words` may be in the arena.
    """
    scratch[0] = len(words)
    array: int = made(_empty(1, address_of(scratch), _dtype_numbered(kind), 0))
    scratch[0] = 0
    items = span_at(_item_address(array, address_of(scratch)), len(words), np.int64)
    for index in range(len(words)):
        items[index] = words[index]
    return array
