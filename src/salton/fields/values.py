"""A document's values: which are absent, what kind they suggest, and the key that each one gets."""

from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np

from salton.fields.keys import as_boolean, as_number, number_key, period
from salton.fields.schema import Kind, KnownField

LISTS = (list, tuple, set, frozenset, np.ndarray)


def native(value: Any) -> Any:
    """NumPy's scalars and the subclasses of built-in types, as plain Python values."""
    if isinstance(value, np.datetime64):
        is_day = np.datetime_data(value.dtype)[0] in ("Y", "M", "W", "D")
        return (value if is_day else value.astype("datetime64[us]")).item()
    if isinstance(value, np.timedelta64):
        return value.astype("timedelta64[us]").item()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, date) and value != value:  # The NaT of pandas.
        return None
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return int(value) if isinstance(value, int) else float(value)
    return value


def present_items(value: Any) -> list[Any]:
    """The items of a list, or the value itself, without None and NaN."""
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.dtype.kind != "M" else list(value.ravel())
    items = map(native, value) if isinstance(value, LISTS) else [native(value)]
    return [
        item
        for item in items
        if item is not None and not (isinstance(item, float | Decimal) and item != item)
    ]


def _scalar_kind(item: Any) -> Kind:
    if isinstance(item, str | UUID):
        return "text"
    if isinstance(item, bool):
        return "boolean"
    if isinstance(item, int | float | Decimal):
        return "number"
    return "date" if isinstance(item, date) else "stored"


def suggested_kind(value: Any) -> Kind:
    """The kind that a field gets from its first value."""
    items = present_items(value)
    kinds = set(map(_scalar_kind, items))
    kind = kinds.pop() if len(kinds) == 1 else "stored"
    if not isinstance(value, LISTS):
        return kind
    if any(isinstance(item, float) for item in items):
        return "stored"
    return "descriptor" if kind == "text" else kind


def as_text(item: Any, declared: bool) -> str:
    """A declared field also takes what has one plain spelling. Raises ValueError for the rest."""
    if isinstance(item, str | UUID):
        return str(item)
    if not declared or _scalar_kind(item) == "stored":
        raise ValueError(item)
    if isinstance(item, float) and item.is_integer() and abs(item) < 2**53:
        return str(int(item))  # A column of integers with gaps arrives as floats.
    return item.isoformat() if isinstance(item, date) else str(item).lower()


def value_key(kind: Kind, item: Any, parse: bool) -> bytes:
    """The key of a whole value. With `parse`, text may spell it. Raises ValueError."""
    if kind == "number":
        return number_key(as_number(item, parse))
    if kind == "boolean":
        return number_key(int(as_boolean(item, parse)))
    if kind == "date":
        return number_key(period(item)[0])
    return as_text(item, parse).encode()


def _walk(mapping: dict[Any, Any], name: str) -> Iterator[Any]:
    for key, value in mapping.items():
        if (key := str(key)) == name:
            yield from (item for item in present_items(value) if not isinstance(item, dict))
        elif name.startswith(f"{key}."):
            for item in present_items(value):
                if isinstance(item, dict):
                    yield from _walk(item, name[len(key) + 1 :])


def texts_of(document: dict[str, Any], field: KnownField) -> list[str]:
    """The values of a text or descriptor field in a stored document."""
    if type(value := document.get(field.name)) is str and "." not in field.name:
        return [value]
    if type(value) is list and "." not in field.name and set(map(type, value)) == {str}:
        return value.copy()
    return [as_text(item, declared=True) for item in _walk(document, field.name)]


def texts_in(
    document: dict[str, Any], fields: Iterable[KnownField]
) -> list[tuple[KnownField, str]]:
    """`texts_of` each field in turn, without a search for each that the document lacks."""
    keys = set(map(str, document))
    present = (field for field in fields if field.name in keys or "." in field.name)
    return [(field, text) for field in present for text in texts_of(document, field)]
