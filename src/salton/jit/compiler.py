"""How kernels are compiled and cached."""

import hashlib
import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast, get_args, get_origin

import numba
from numba import config, njit, types
from numba.core import caching
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from salton.jit.spans import Span, record_dtype, span_type

Function = TypeVar("Function", bound=Callable[..., Any])

# No fastmath, so scores are reproducible; no runtime, so nothing is allocated or counted.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_PACKAGE_PARENT = Path(__file__).parents[2]
_IMPORT = re.compile(r"\nfrom (salton[\w.]*) import ([\w, ]*)")


def _helper(function: Function, force_inline: bool) -> Function:
    dispatcher = njit(no_cpython_wrapper=True, forceinline=force_inline, **_OPTIONS)(function)
    template = dispatcher.get_call_template
    # Numba would compile the helper again for each constant that it is called with.
    dispatcher.get_call_template = lambda args, keywords: template(
        tuple(map(types.unliteral, args)), keywords
    )
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _helper(function, force_inline=False)


def inline(function: Function) -> Function:
    """A `kernel` that belongs inside its callers' loops."""
    return _helper(function, force_inline=True)


def apart(function: Function) -> Function:
    """A `kernel` that is called seldom and from many places, and so is never copied into them."""
    dispatcher: Any = kernel(function)
    add_overload = dispatcher.add_overload

    def add_without_inlining(compiled: Any) -> None:
        shared = compiled.library._get_module_for_linking()
        shared.get_function(compiled.fndesc.llvm_func_name).add_function_attribute("noinline")
        add_overload(compiled)

    dispatcher.add_overload = add_without_inlining
    return cast(Function, dispatcher)


def _numba_type(annotation: Any) -> Any:
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    if get_origin(annotation) is Span:
        return span_type(record_dtype(get_args(annotation)[0]))
    if hasattr(annotation, "_fields"):
        members = [_numba_type(member) for member in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(members, annotation)
    return span_type(annotation.__metadata__[0])


def _path(module: str) -> Path:
    path = _PACKAGE_PARENT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _source(module: str) -> bytes:
    return _path(module).read_bytes()


@cache
def _imports(module: str) -> list[str]:
    modules = []
    for origin, names in _IMPORT.findall(_source(module).decode()):
        inner = names.replace(",", "").split() if _path(origin).stem == "__init__" else ()
        modules += [origin, *(f"{origin}.{n}" for n in inner if _path(f"{origin}.{n}").is_file())]
    return [name for name in modules if name != "salton"]  # That only lists the public names.


@cache
def _dependencies(module: str) -> list[str]:
    """A module and all of Salton that it imports. Numba looks at one file only."""
    modules = [module]
    for name in modules:
        modules += [new for new in dict.fromkeys(_imports(name)) if new not in modules]
    return modules


@cache
def _stamp(module: str) -> str:
    """A digest of all that decides a module's machine code."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    digest = hashlib.sha256(repr((numba.__version__, processor)).encode())
    digest.update(b"".join(map(_source, _dependencies(module))))
    return digest.hexdigest()[:16] + ("-checked" if config.BOUNDSCHECK else "")


class _StampedFiles(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Names files by content, so writers without a lock can only ever race to the same bytes."""

    def __init__(self, function: Any) -> None:
        self._stamp = _stamp(function.__module__)
        super().__init__(function)

    def get_filename_base(self, name: str, flags: str) -> Any:
        return super().get_filename_base(f"{name}-{self._stamp}", flags)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _StampedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba first imports its whole compiler, which takes longer than a search process runs.
        with suppress(Exception):  # An unreadable entry is compiled and written again.
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        _announce_compilation()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # A full disk costs a later compilation, not this answer.
            super().save_overload(signature, compiled)


@cache
def _announce_compilation() -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print("salton: compiling for this machine; this happens once.", file=sys.stderr)


class Entry:
    """A kernel that Python calls. It has one signature, so a call needs no dispatch."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._call: Callable[..., Any] | None = None
        # One frame fewer than calling the entry, for the kernels of each query.
        self.call: Callable[..., Any] = self
        ENTRIES.append(self)
        # Read now: after an upgrade, a running process would file its old code under a new stamp.
        with suppress(OSError):
            _dependencies(function.__module__)

    def __call__(self, *args: Any) -> Any:
        return (self._call or self.compile())(*args)

    @global_compiler_lock  # type: ignore[untyped-decorator]
    def compile(self) -> Callable[..., Any]:
        """Load or compile the kernel. The result can be called directly."""
        if self._call is None:
            dispatcher = njit(nogil=True, **_OPTIONS)(self._function)
            # With no writable folder, or no source files, each process compiles.
            with suppress(RuntimeError, OSError):
                dispatcher._cache = _Cache(self._function)
            parameters = inspect.signature(self._function).parameters.values()
            self._call = dispatcher.compile(tuple(_numba_type(p.annotation) for p in parameters))
            self.call = self._call
            self._dispatcher = dispatcher  # It owns the machine code.
        return self._call


ENTRIES: list[Entry] = []
entry = Entry
