"""Python's objects, from within a kernel. Only the stable ABI of Python 3.11 is used.

An entry that returns an `Object` starts with the GIL, and must hold it whenever it calls any of
these and when it returns. It borrows its arguments, and hands its result's reference to the
caller. A function that fails sets Python's exception, which the caller gets once the kernel raises.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from salton.jit.compiler import inline, kernel
from salton.jit.operations import INT32, POINTER, WORD, Code, Operation, operation
from salton.jit.spans import I64, U8, Object, address_of, span_at

_TYPES = {"pointer": POINTER, "word": WORD, "status": INT32, "float": ir.DoubleType()}
STACK_BYTES = 4096
_MOST_MEMOIZED = 2**15


def c_function(name: str, result: str | None, *parameters: str) -> Callable[..., Any]:
    """To a kernel, a pointer and a status are whole numbers."""

    def generate(code: Code) -> Any:
        builder = code.builder
        args = [
            builder.inttoptr(value, POINTER) if kind == "pointer" else value
            for kind, value in zip(parameters, code.args, strict=True)
        ]
        value = code.call(name, _TYPES[result] if result else ir.VoidType(), *args)
        if result == "pointer":
            return builder.ptrtoint(value, WORD)
        return builder.sext(value, WORD) if result == "status" else value

    def plain(*_: Any) -> Any:
        raise TypeError(f"only a compiled kernel can call {name}")

    plain.__annotations__["return"] = result and (float if result == "float" else int)
    return Operation(plain, generate)


release_gil = c_function("PyEval_SaveThread", "pointer")
take_gil = c_function("PyEval_RestoreThread", None, "pointer")
incref = c_function("Py_IncRef", None, "pointer")
decref = c_function("Py_DecRef", None, "pointer")
current_error = c_function("PyErr_Occurred", "pointer")
clear_error = c_function("PyErr_Clear", None)
is_true = c_function("PyObject_IsTrue", "status", "pointer")
call_with = c_function("PyObject_CallObject", "pointer", "pointer", "pointer")

new_int = c_function("PyLong_FromLongLong", "pointer", "word")
new_float = c_function("PyFloat_FromDouble", "pointer", "float")
float_value = c_function("PyFloat_AsDouble", "float", "pointer")

new_bytes = c_function("PyBytes_FromStringAndSize", "pointer", "pointer", "word")
bytes_address = c_function("PyBytes_AsString", "pointer", "pointer")
new_text = c_function("PyUnicode_FromStringAndSize", "pointer", "pointer", "word")
text_as_utf8 = c_function("PyUnicode_AsUTF8AndSize", "pointer", "pointer", "pointer")

list_size = c_function("PyList_Size", "word", "pointer")
list_item = c_function("PyList_GetItem", "pointer", "pointer", "word")
# It takes over the item's reference, and so does `set_tuple_item`.
set_list_item = c_function("PyList_SetItem", "status", "pointer", "word", "pointer")

new_tuple = c_function("PyTuple_New", "pointer", "word")
set_tuple_item = c_function("PyTuple_SetItem", "status", "pointer", "word", "pointer")
set_has = c_function("PySet_Contains", "status", "pointer", "pointer")

new_dict = c_function("PyDict_New", "pointer")
dict_size = c_function("PyDict_Size", "word", "pointer")
next_dict_item = c_function("PyDict_Next", "status", "pointer", "pointer", "pointer", "pointer")
# It returns a borrowed reference, or 0.
dict_item = c_function("PyDict_GetItem", "pointer", "pointer", "pointer")
set_dict_item = c_function("PyDict_SetItem", "status", "pointer", "pointer", "pointer")
clear_dict = c_function("PyDict_Clear", None, "pointer")


@inline
def made(result: Object) -> Object:
    """A result of the C API. It raises if that is NULL."""
    if not result:
        raise MemoryError()  # The caller gets the exception that the call has set.
    return result


def _generate_stack(code: Code) -> Any:
    with code.builder.goto_entry_block():
        space = code.builder.alloca(ir.ArrayType(WORD, STACK_BYTES // 8))
    return code.builder.ptrtoint(space, WORD)


@operation(_generate_stack)
def stack_space() -> int:
    """The address of STACK_BYTES bytes that last until the calling kernel returns.

    Making an object can run any Python code, which may use the arena. It cannot reach these.
    """
    raise TypeError("only a compiled kernel has a stack")


@kernel
def memoized(known: Object, function: Object, key: Object) -> Object:
    """A borrowed `function(key)`, from the dict `known` if it is there. A full dict is emptied."""
    value: int = dict_item(known, key)
    if not value:
        arguments = made(new_tuple(1))
        incref(key)
        set_tuple_item(arguments, 0, key)
        value = call_with(function, arguments)
        decref(arguments)
        if dict_size(known) >= _MOST_MEMOIZED:
            clear_dict(known)
        if set_dict_item(known, key, made(value)):
            raise MemoryError()
        decref(value)
    return value


@inline
def utf8_of(text: Object, scratch: I64) -> U8:
    """The bytes of a `str`, which last as long as it does. It overwrites `scratch[0]`."""
    start = made(text_as_utf8(text, address_of(scratch)))
    return span_at(start, scratch[0], np.uint8)


@inline
def utf8_or_nothing(text: Object, scratch: I64) -> U8:
    """As `utf8_of`, but empty for text with a lone surrogate."""
    start = text_as_utf8(text, address_of(scratch))
    if not start:
        clear_error()
    return span_at(start, scratch[0] if start else 0, np.uint8)
