"""The one place that knows Numba. Importing any module here imports Numba, which takes a while.

Kernels work on spans (`U8`, `I64`, ...): an address and a length. Whatever their width, whole
numbers are read as signed 64-bit values, so a kernel has one kind of integer. Kernels neither
allocate nor hold the GIL; scratch space comes from an arena.
"""
