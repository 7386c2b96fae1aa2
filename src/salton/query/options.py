"""Checks on the options that come with a query."""

from numbers import Integral
from typing import Any

from salton.errors import QueryError


def whole_number(name: str, value: Any, lowest: int = 0) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or int(value) < lowest:
        raise QueryError(f"{name} is a whole number from {lowest} up, not {value!r:.40}")
    return int(value)
