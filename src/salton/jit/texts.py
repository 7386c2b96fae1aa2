"""The characters of a `str`, and the containers around it, for kernels that keep the GIL."""

import numpy as np

from salton.jit.compiler import inline, kernel
from salton.jit.interpreter import (
    bytes_address,
    c_function,
    decref,
    dict_item,
    incref,
    made,
    new_bytes,
)
from salton.jit.spans import I64, U32, Object, address_of, span_at

text_size = c_function("PyUnicode_GetLength", "word", "pointer")
character_at = c_function("PyUnicode_ReadChar", "status", "pointer", "word")
substring = c_function("PyUnicode_Substring", "pointer", "pointer", "word", "word")
int_value = c_function("PyLong_AsLongLong", "word", "pointer")
tuple_size = c_function("PyTuple_Size", "word", "pointer")
tuple_item = c_function("PyTuple_GetItem", "pointer", "pointer", "word")
_item_of = c_function("PyObject_GetItem", "pointer", "pointer", "pointer")
_append = c_function("PyList_Append", "status", "pointer", "pointer")
_type_of = c_function("PyObject_Type", "pointer", "pointer")
_as_codes = c_function("PyUnicode_AsUCS4", "pointer", "pointer", "pointer", "word", "word")
_from_codes = c_function("PyUnicode_DecodeUTF32", "pointer", "pointer", "word", "word", "pointer")


@inline
def type_of(value: Object) -> Object:
    """Borrowed from the value."""
    kind: int = _type_of(value)
    decref(kind)
    return kind


@inline
def looked_up(mapping: Object, key: Object) -> Object:
    """A new reference to `mapping[key]`, or 0 on an error. The dict may have a `__missing__`."""
    value: int = dict_item(mapping, key)
    incref(value)
    return value if value else _item_of(mapping, key)


@inline
def append(items: Object, item: Object) -> None:
    made(_append(items, item) + 1)


@kernel
def hand_over(items: Object, item: Object) -> Object:
    """Append a new object to a list, which then owns it whatever the kernel raises later."""
    status = _append(items, made(item))
    decref(item)
    made(status + 1)
    return item


@inline
def scratch_words(owner: Object, count: int) -> I64:
    """Memory that the list `owner` keeps. Unlike the arena, it is safe while Python code runs."""
    return span_at(bytes_address(hand_over(owner, new_bytes(0, 8 * count))), count, np.int64)


@inline
def read_codes(text: Object, codes: U32) -> None:
    made(_as_codes(text, address_of(codes), len(codes), 0))


@inline
def text_of_codes(codes: U32, scratch: I64) -> Object:
    """None may be a surrogate. It overwrites `scratch[0]`."""
    scratch[0] = -1  # Little-endian, and a byte order mark is kept.
    return made(_from_codes(address_of(codes), 4 * len(codes), 0, address_of(scratch)))
