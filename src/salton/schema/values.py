"""A document's values: which are absent, what kind they suggest, and the texts among them."""

import math
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import numpy as np

from salton.schema.fields import KnownField, Schema
from salton.schema.kinds import KINDS, Kind, as_text, kind_of

# Under this key, a merged record has further values for its fields, by which it is found too.
VARIANTS = "merged_variants"
LISTS = (list, tuple, set, frozenset, np.ndarray)
_WIDE_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us")


def native(value: Any) -> Any:
    """NumPy's scalars and the subclasses of built-in types, as plain Python values."""
    if type(value) is int or type(value) is str:
        return value
    if isinstance(value, np.datetime64):
        unit = np.datetime_data(value.dtype)[0]
        is_day = unit in ("Y", "M", "W", "D")
        if unit in _WIDE_UNITS and isinstance(value.astype("datetime64[D]").item(), int):
            return value  # Python has no such year, and NumPy would give a bare count for it.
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
        if item is not None
        and not (isinstance(item, float) and item != item)
        and not (isinstance(item, Decimal) and item.is_nan())
    ]


def _is_vector(value: Any) -> bool:
    """A list of numbers with a float among them, which is seldom meant for filters."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return True
    if not isinstance(value, LISTS):
        return False
    first = next(iter(value), None) if type(value) is list else None
    if type(first) is float and not math.isnan(first) and {int, float}.issuperset(map(type, value)):
        return True  # The usual embedding, without a look at each number.
    types = set(map(type, present_items(value)))
    return float in types and types <= {int, float, Decimal}


def suggested_kind(value: Any) -> Kind:
    """The kind that a field gets from its first value."""
    kinds = set() if _is_vector(value) else {kind_of(type(x)) for x in present_items(value)}
    kinds.discard("stored")
    if isinstance(value, LISTS) and (len(kinds) > 1 or "text" in kinds):
        return "descriptor"
    return kinds.pop() if kinds else "stored"


def widened(kind: Kind, mixed: bool, values: Iterable[Any]) -> tuple[Kind, bool]:
    """The kind that also takes these values, and whether the field is then mixed.

    A kind only ever goes from stored to another, and from there to one with words.
    """
    for value in values:
        has_words = KINDS[kind].has_words
        if mixed and has_words:
            break
        if kind == "stored":
            kind = suggested_kind(value)
            mixed = kind != "stored"
            continue
        items = present_items(value)
        others = {kind_of(type(item)) for item in items} - {"text" if has_words else kind}
        if others and not all(isinstance(item, dict) for item in items):
            mixed = True
            if not has_words and others != {"stored"} and not _is_vector(value):
                kind = "descriptor" if isinstance(value, LISTS) else "text"
    return kind, mixed


def searchable_items(field: KnownField, value: Any) -> list[Any]:
    """What a mixed field indexes of a value. The rest is stored only."""
    if field.kind != "number" and _is_vector(value):
        return []
    return [item for item in present_items(value) if kind_of(type(item)) != "stored"]


def _own_texts(field: KnownField, value: Any) -> list[str]:
    items = searchable_items(field, value) if field.mixed else present_items(value)
    return [as_text(item, parse=True) for item in items if not isinstance(item, dict)]


def _walk(mapping: dict[Any, Any], name: str, field: KnownField) -> Iterator[str]:
    for key, value in mapping.items():
        if (key := str(key)) == name:
            yield from _own_texts(field, value)
        elif name.startswith(f"{key}."):
            for item in present_items(value):
                if isinstance(item, dict):
                    yield from _walk(item, name[len(key) + 1 :], field)


def texts_of(document: dict[str, Any], field: KnownField) -> list[str]:
    """The values of a text or descriptor field in a stored document."""
    if type(document.get(VARIANTS)) is dict:
        return [*_walk(document, field.name, field), *_walk(document[VARIANTS], field.name, field)]
    if type(value := document.get(field.name)) is str and "." not in field.name:
        return [value]
    if type(value) is list and "." not in field.name and set(map(type, value)) == {str}:
        return value.copy()
    return list(_walk(document, field.name, field))


def _named_values(mapping: dict[Any, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """Each value of a stored document, at any depth, with its dotted name."""
    for key, value in mapping.items():
        name = f"{prefix}{key}"
        yield name, value
        if type(value) is dict:
            yield from _named_values(value, "" if name == VARIANTS else f"{name}.")
        elif type(value) in (list, tuple) and dict in map(type, value):
            for item in value:
                if type(item) is dict:
                    yield from _named_values(item, f"{name}.")


def texts_in(
    document: dict[str, Any], schema: Schema, default_only: bool = True
) -> list[tuple[KnownField, str]]:
    """`texts_of` each field with words in turn, in a time that depends on the document alone."""
    texts = []
    for name, value in _named_values(document, ""):
        field = schema.fields.get(name)
        if field and (field.default if default_only else field.has_words):
            if type(value) is str:
                texts.append((field, value))
            else:
                texts += [(field, text) for text in _own_texts(field, value)]
    return sorted(texts, key=lambda text: text[0].number) if len(texts) > 1 else texts
