"""Documents and their values for the terminal."""

import sys
from collections.abc import Mapping
from typing import Any

from salton.formats.cells import as_json


def write_json(value: Any) -> None:
    """Indented on a terminal, and one line in a pipe."""
    print(as_json(value, indent=2 if sys.stdout.isatty() else -1))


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
        if name.startswith(prefix := f"{key}."):
            if (value := field_value(nested, name.removeprefix(prefix))) is not None:
                return value
    return None
