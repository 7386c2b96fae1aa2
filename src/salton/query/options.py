"""Checks on the options that come with a query."""

from numbers import Integral, Real
from typing import Any

from salton.errors import QueryError


def whole_number(name: str, value: Any, lowest: int = 0) -> int:
    is_whole = type(value) is int or (isinstance(value, Integral) and not isinstance(value, bool))
    if not is_whole or int(value) < lowest:
        raise QueryError(f"{name} is a whole number from {lowest} up, not {value!r:.40}")
    return int(value)


def check_number(name: str, value: Any, lowest: float, highest: float) -> None:
    """Whole limits ask for a whole number."""
    kind = Integral if isinstance(lowest, int) else Real
    if not isinstance(value, kind) or isinstance(value, bool) or not lowest <= value <= highest:  # type: ignore[operator]
        number = "a whole number" if kind is Integral else "a number"
        raise QueryError(
            f"{name} is {number} from {lowest:,.10g} to {highest:,.10g}, not {value!r:.40}"
        )
