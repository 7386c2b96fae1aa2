"""Values as JSON, as text and as the cells of a spreadsheet."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import msgspec

from salton.snippets import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
# JSON escapes only the first 32 controls. These are the others that a terminal would obey.
_BEYOND_ASCII_TEXT = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def _plain(value: Any) -> Any:
    """What JSON lacks: arrays, the odd items in them, and None or a boolean as a key."""
    listed = value.tolist() if hasattr(value, "tolist") else value
    return str(value) if type(listed) is type(value) else listed


_encode = msgspec.json.Encoder(enc_hook=_plain).encode


def as_json(value: Any, indent: int = -1) -> str:
    encoded = _encode(value)
    text = (encoded if indent < 0 else msgspec.json.format(encoded, indent=indent)).decode()
    if text.isascii() and "\x7f" not in text:
        return text
    return _BEYOND_ASCII_TEXT.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def as_text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return "; ".join(map(as_text, value))
    if isinstance(value, dict | bool | bytes | set | frozenset) or hasattr(value, "tolist"):
        return as_json(value)
    return str(value)


def csv_cell(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads."""
    text = printable(as_text(value))
    is_number = isinstance(value, int | float | Decimal)
    return f"'{text}" if not is_number and text.lstrip().startswith(_FORMULA_STARTS) else text


def field_value(document: Any, name: str) -> Any:
    """The value of a field, whose dotted name may lead through nested keys and lists."""
    if isinstance(document, list | tuple):
        found = [value for item in document if (value := field_value(item, name)) is not None]
        return found or None
    if not isinstance(document, Mapping):
        return None
    if name in document:
        return document[name]
    for key, nested in document.items():
        if name == str(key):
            return nested
        rest = name.removeprefix(f"{key}.")
        if rest != name and (value := field_value(nested, rest)) is not None:
            return value
    return None
