"""Kernels: the Python functions that run as machine code.

Kernels work on spans (`U8`, `I64`, ...): an address and a length. Whatever their width, whole
numbers are read as signed 64-bit values, so a kernel has one kind of integer. Scratch space comes
from an arena. Only kernels that read or make Python objects hold the GIL (see `interpreter`).

Only `codegen` imports Numba. It runs when a wheel is built, and on demand in a checkout.
"""
