"""Compiling ahead of the first call."""

import pkgutil
from importlib import import_module

from salton.jit.compiler import ENTRIES

_WITH_KERNELS = ("segment", "clustering", "indexing", "search", "models", "browsing")


def warmup() -> None:
    """Compile every kernel now, or load it from the cache: for servers and container images."""
    for name in _WITH_KERNELS:
        package = import_module(f"salton.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    for kernel in ENTRIES:
        kernel.compile()
