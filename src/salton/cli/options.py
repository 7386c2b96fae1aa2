"""Arguments and options that several commands share. They are named as in the library."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from msgspec.structs import astuple

from salton.api.options import Form
from salton.api.request import ALL_OPTIONS, DEFAULTS, OPTIONS

Command = TypeVar("Command", bound=Callable[..., Any])
Where = str | dict[str, Any] | None

NON_NEGATIVE = click.IntRange(min=0)
PATH = click.Path(path_type=Path, readable=False)


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def comma_list(text: str) -> list[str]:
    return [item for part in text.split(",") if (item := part.strip())]


def standard_input() -> str:
    import json

    content = sys.stdin.buffer.read()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise click.ClickException("standard input is not UTF-8 text") from None


def lines_of(file: Path) -> list[str] | Path:
    return standard_input().splitlines() if str(file) == "-" else file


def query_text(text: str) -> str:
    return standard_input().strip() if text == "-" else text


def _filter(text: str) -> Where:
    from salton.query.decoding import decode_filter

    try:
        return decode_filter(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _only_filter(_context: Any, _option: Any, filters: tuple[Where, ...]) -> Where:
    """Click would keep the last of several, and so find or delete more than was meant."""
    if len(filters) > 1:
        raise click.BadParameter("give it once, and join the conditions with AND")
    return filters[0] if filters else None


_FORMS: dict[Form, dict[str, Any]] = {
    Form.COUNT: {"type": NON_NEGATIVE, "metavar": "N"},
    Form.NUMBER: {"type": float},
    Form.SWITCH: {},
    Form.TEXT: {},
    Form.VECTOR: {"type": query_text},
    Form.WORDS: {"type": comma_list, "metavar": "WORD,..."},
    Form.IDS: {"multiple": True, "metavar": "ID"},
    Form.KEYS: {"multiple": True},
    Form.WEIGHTS: {"multiple": True},
    Form.FILTER: {"type": _filter, "multiple": True, "callback": _only_filter, "metavar": "FILTER"},
}
_HINTS = {Form.IDS: " Repeatable.", Form.WORDS: " '' gives none."}


def output_format(*formats: str) -> Callable[[Command], Command]:
    """`--format`, passed as `form`. The first is the default."""
    return click.option(
        "--format",
        "form",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
        help="How to write the answer.",
    )


def most(default: int | None, help: str) -> Callable[[Command], Command]:
    return click.option(
        "-k", "--k", type=NON_NEGATIVE, default=default, show_default=True, metavar="N", help=help
    )


index = click.argument("path", metavar="INDEX", type=PATH)
query = click.argument("query", type=query_text)
query_or_all = click.argument("query", type=query_text, default="*")
timeout = click.option(
    "--timeout",
    type=click.FloatRange(min=0),
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for another writer.",
)


def option(name: str) -> Callable[[Command], Command]:
    """The flag for an option of the request."""
    form, _, help, placeholder = astuple(ALL_OPTIONS[name])
    flag, settings = f"--{name.replace('_', '-')}", dict(_FORMS[form])
    if form is Form.SWITCH:
        flag += f"/--no-{flag[2:]}"
    if not settings.get("multiple"):
        settings |= {"default": getattr(DEFAULTS, name), "show_default": True}
    if placeholder:
        settings["metavar"] = placeholder
    return click.option(flag, help=help + _HINTS.get(form, ""), **settings)


def of(verb: str) -> Callable[[Command], Command]:
    """A flag for each option that the verb takes."""
    return together(*map(option, OPTIONS[verb]))


where = option("where")
dialect = option("dialect")
