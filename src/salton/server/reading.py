"""From a URL or a body to a verb's options. Workers do this, so a large body holds up no other."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, get_type_hints
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError

from salton.errors import InputError
from salton.query.decoding import decode_json

Kind = TypeVar("Kind", bound=BaseModel)
Given = tuple[bool, bytes]  # Whether the options are those of a URL, and their text.

_FAULTS_NAMED = 3


@cache
def kind_of(operation: Callable[..., Any]) -> Any:
    """The model of an operation's options, or None if it has none."""
    return get_type_hints(operation).get("asked")


@cache
def _repeatable(kind: type[BaseModel]) -> set[str]:
    return {name for name, field in kind.model_fields.items() if "list[" in str(field.annotation)}


def _in_url(text: bytes, repeatable: set[str]) -> dict[str, Any]:
    try:
        pairs = parse_qsl(text.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InputError("the URL is not in UTF-8") from None
    options: dict[str, Any] = {}
    for name, value in pairs:
        if name in repeatable:
            options.setdefault(name, []).append(value)
        elif name in options:
            times = sum(other == name for other, _ in pairs)
            raise InputError(f"{name!r:.100} is given {times} times, and takes one value")
        else:
            options[name] = value
    return options


def _in_body(text: bytes) -> Any:
    try:
        return decode_json(text.decode().removeprefix("\ufeff"))
    except UnicodeDecodeError:
        raise InputError("the body is not JSON in UTF-8") from None
    except ValueError as error:
        raise InputError(f"the body {error}") from None


def _described(fault: Any) -> str:
    place = ".".join(map(str, fault["loc"]))[:100] or "the body"
    if fault["type"] == "extra_forbidden":
        return f"unknown option {place!r}"
    if fault["type"] == "missing":
        return f"{place} is missing"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


def read(kind: type[Kind], given: Given) -> Kind:
    is_url, text = given
    options = _in_url(text, _repeatable(kind)) if is_url else _in_body(text)
    try:
        return kind.model_validate(options)
    except ValidationError as error:
        faults = error.errors(include_url=False)[:_FAULTS_NAMED]
        raise InputError("; ".join(map(_described, faults))) from None
