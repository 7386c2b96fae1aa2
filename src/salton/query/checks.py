"""Checks on single values that come with a query. Each returns the value as a plain Python one."""

from numbers import Integral, Real
from typing import Any

from salton.errors import QueryError


def whole_number(name: str, value: Any, lowest: int = 0, highest: int | None = None) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or int(value) < lowest or (highest is not None and int(value) > highest):
        end = "up" if highest is None else f"to {highest:,}"
        raise QueryError(f"{name} is a whole number from {lowest:,} {end}, not {value!r:.40}")
    return int(value)


def real_number(name: str, value: Any, lowest: float = 0.0, highest: float = 1.0) -> float:
    is_real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_real or not lowest <= value <= highest:
        raise QueryError(
            f"{name} is a number from {lowest:,.10g} to {highest:,.10g}, not {value!r:.40}"
        )
    return float(value)


def switch(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise QueryError(f"{name} is True or False, not {value!r:.40}")
    return bool(value)
