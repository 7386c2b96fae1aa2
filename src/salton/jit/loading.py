"""From object code to a function that Python can call, with llvmlite alone."""

import builtins
import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from salton.errors import SaltonError
from salton.jit import store
from salton.jit.kernels import Kernel
from salton.jit.levels import chosen_level

_METH_FASTCALL = 0x80
# Places in the table of NumPy's C API, which are fixed within a major release.
_NUMPY_FUNCTIONS = {"PyArray_DescrFromType": 45, "PyArray_GetPtr": 160, "PyArray_Empty": 184}


class _MethodDef(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDef), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))
_table_in = ctypes.PYFUNCTYPE(ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _raise(entry: Kernel, known: dict[str, Any], pickled: bytes) -> NoReturn:
    """Raise what a kernel has raised. Its code holds only the name of the class."""
    import pickle

    from salton.jit.fingerprints import Fingerprint

    kind, args, _ = pickle.loads(pickled)
    if isinstance(kind, str):
        if kind not in known:
            known[kind] = Fingerprint(entry).exceptions.get(kind) or getattr(builtins, kind)
        kind = known[kind]
    raise kind(*args)


def link(entry: Kernel, code: bytes) -> Callable[..., Any]:
    from llvmlite import binding
    from numpy._core._multiarray_umath import _ARRAY_API  # type: ignore[import-not-found]

    for name, place in _NUMPY_FUNCTIONS.items():
        binding.add_symbol(name, _table_in(_ARRAY_API, None)[place])
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    target = binding.Target.from_triple(binding.get_process_triple())
    machine = target.create_target_machine(jit=True)
    # An engine must start with a module. Compiling that would take longer than all the rest.
    engine = binding.create_mcjit_compiler(empty := binding.parse_assembly(""), machine)
    engine.remove_module(empty)
    engine.add_object_file(binding.ObjectFileRef.from_data(code))
    engine.finalize_object()
    address = engine.get_function_address("salton_entry")
    engine.detach()  # Never freed: a daemon thread may be in the kernel while Python exits.
    definition = _MethodDef(entry.py_func.__name__.encode(), address, _METH_FASTCALL)
    # The function points to it, and the collector follows that pointer even after modules are gone.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    function: Callable[..., Any] = _new_function(definition, partial(_raise, entry, {}), None)
    return function


def load(entry: Kernel) -> Callable[..., Any]:
    # Threads share a stemmer, and kernels borrow objects from dicts that threads share.
    if not getattr(sys, "_is_gil_enabled", lambda: True)():
        raise SaltonError("Salton needs the GIL: start this Python with PYTHON_GIL=1")
    return link(entry, store.object_code(entry, chosen_level()))
