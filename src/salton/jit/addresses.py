"""Whatever hands an address to a kernel owns the memory behind it.

A buffer that is passed as an argument lives as long as the call. An address inside a record or a
program would not keep its buffer alive, so every such address is an `Address`, which does.
"""

from array import array
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Address(int):
    """Where a buffer starts."""

    owned: tuple[Any, ...]


def address(buffer: Any, *held: Address) -> Address:
    """`held` are the addresses that were written into the buffer, and must live as long."""
    quick = buffer.buffer_info()[0] if isinstance(buffer, array) else 0  # Also 0 if it is empty.
    start = Address(quick or np.asarray(buffer).ctypes.data)
    start.owned = buffer, *held
    return start


class Packed(array):  # type: ignore[type-arg]
    """Whole numbers as a kernel reads them. It keeps the addresses among them alive."""

    __slots__ = ("numbers",)
    numbers: list[Any]


def packed(numbers: list[int]) -> Packed:
    buffer = Packed("q", numbers)
    buffer.numbers = numbers
    return buffer


def records(dtype: np.dtype[Any], rows: list[Mapping[str, float]]) -> NDArray[Any]:
    """An array of records that keeps the addresses in it alive. A field that is not given is 0."""
    numbers = [tuple(row.get(name, 0) for name in dtype.names or ()) for row in rows]
    buffer = Packed("B", np.array(numbers, dtype).tobytes())
    buffer.numbers = numbers
    return np.frombuffer(buffer, dtype)


def plain_buffer(rows: NDArray[Any]) -> Any:
    """A kernel takes this view several times quicker than the array of records itself."""
    return rows.view(f"V{rows.itemsize}").data
