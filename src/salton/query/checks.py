"""Checks on single values that come with a query. Each returns the value as a plain Python one."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from salton import limits
from salton.errors import QueryError


def shown(value: Any) -> str:
    """The start of a value, for a message. Python refuses to print a huge integer."""
    try:
        return repr(value)[:80]
    except ValueError:
        return "a huge number"


def is_iterable(value: Any) -> bool:
    """A NumPy array without dimensions only claims to be."""
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) != 0


def free_text(verb: str, value: Any) -> str:
    if not isinstance(value, str):
        raise QueryError(f"{verb} takes a string, not {type(value).__name__}")
    if len(value) > limits.QUERY_CHARACTERS:
        raise QueryError(f"the query is longer than {limits.QUERY_CHARACTERS:,} characters")
    return value


def whole_number(name: str, value: Any, lowest: int = 0, highest: int | None = None) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or int(value) < lowest or (highest is not None and int(value) > highest):
        end = "up" if highest is None else f"to {highest:,}"
        raise QueryError(f"{name} is a whole number from {lowest:,} {end}, not {shown(value)}")
    return int(value)


def real_number(name: str, value: Any, lowest: float = 0.0, highest: float = 1.0) -> float:
    is_real = type(value) is float or (isinstance(value, Real) and not isinstance(value, bool))
    if not is_real or not lowest <= value <= highest:
        raise QueryError(
            f"{name} is a number from {lowest:,.10g} to {highest:,.10g}, not {shown(value)}"
        )
    return float(value)


def switch(name: str, value: Any) -> bool:
    try:
        is_switch = value in (True, False)
    except (ValueError, ArithmeticError):  # An array, or a signalling NaN.
        is_switch = False
    if not is_switch:
        raise QueryError(f"{name} is True or False, not {shown(value)}")
    return bool(value)
