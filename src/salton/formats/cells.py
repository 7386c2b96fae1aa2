"""Values as JSON, as text and as the cells of a spreadsheet."""

import re
from decimal import Decimal
from typing import Any

import msgspec

from salton.snippets import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
# JSON escapes only the first 32 controls. These are the others that a terminal would obey.
_BEYOND_ASCII_TEXT = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode


def as_json(value: Any, indent: int = -1) -> str:
    encoded = _encode(value)
    text = (encoded if indent < 0 else msgspec.json.format(encoded, indent=indent)).decode()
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
