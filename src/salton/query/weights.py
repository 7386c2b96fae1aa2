"""The weights that a query gives to fields."""

from collections.abc import Mapping
from typing import Any

from salton import limits
from salton.errors import QueryError
from salton.query.checks import real_number, shown
from salton.query.decoding import decode_json

NamedWeights = tuple[tuple[str, float], ...] | None
_EXAMPLE = '{"title": 3, "text": 0.5} or "title=3,text=0.5"'


def _from_text(name: str, text: str) -> Any:
    try:
        if text.lstrip().startswith("{"):
            return decode_json(text)
        parts = [part.rsplit("=", 1) for part in text.split(",") if part.strip()]
        weights = {field.strip(): float(weight) for field, weight in parts}
    except ValueError:
        raise QueryError(f"{name} are written as {_EXAMPLE}, not {text!r:.40}") from None
    if len(weights) < len(parts):
        raise QueryError(f"{name} name a field twice in {text!r:.60}")
    return weights


def read_weights(name: str, given: Any) -> NamedWeights:
    """From a mapping, or from text as the command line and URLs give it."""
    if type(given) is not dict:
        if isinstance(given, list | tuple) and all(isinstance(each, str) for each in given):
            given = ",".join(given)
        if isinstance(given, str):
            given = _from_text(name, given)
        if given is None:
            return None
        if not isinstance(given, Mapping):
            raise QueryError(f"{name} are written as {_EXAMPLE}, not {shown(given)}")
    highest = limits.QUERY_FIELD_WEIGHT
    for field, weight in given.items():
        if not isinstance(field, str):
            raise QueryError(f"{name} go by the names of fields, and {shown(field)} is none")
        if type(weight) not in (int, float) or not 0 <= weight <= highest:
            real_number(f"the weight of {shown(field)}", weight, 0.0, highest)
    return tuple(given.items()) or None
