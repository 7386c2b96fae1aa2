"""What the frameworks' adapters share."""

import re
from collections.abc import Iterable
from os import PathLike
from typing import Any

from salton.api.index import Index
from salton.errors import InputError

_INTEGER = re.compile(r"-?[0-9]{1,100}")


def opened(index: Any) -> Any:
    """An index, sharded or not, or the one at a path."""
    if isinstance(index, str | PathLike):
        return Index.open(index)
    if not hasattr(index, "search_many"):
        raise InputError(f"give an index or its path, not a {type(index).__name__}")
    return index


def typed_ids(index: Any, given: Iterable[Any]) -> list[Any]:
    """Ids of the index's type, with None for any that cannot be one."""
    spelled = list(map(str, given))
    if index.id_type is not int:
        return spelled
    return [int(each) if _INTEGER.fullmatch(each) else None for each in spelled]
