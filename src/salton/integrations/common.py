"""What the frameworks' adapters share."""

from os import PathLike
from typing import Any

from salton.errors import InputError
from salton.index import Index
from salton.query.filters import Where, filter_query
from salton.query.tree import And


def opened(index: Any) -> Any:
    """An index, sharded or not, or the one at a path."""
    if isinstance(index, str | PathLike):
        return Index.open(index)
    if not hasattr(index, "search_many"):
        raise InputError(f"give an index or its path, not a {type(index).__name__}")
    return index


def both(first: Where, second: Where) -> Where:
    """A filter that passes only what both pass."""
    if first is None or second is None:
        return second if first is None else first
    return And((filter_query(first), filter_query(second)))
