"""What a user can say about the files being read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from salton.errors import InputError


class ReadOptions(TypedDict, total=False):
    format: str | None  # Overrides the extension.
    id: str | None  # The column that holds the ids.
    encoding: str | None  # Of the files that are not in a Unicode encoding.
    replace: bool  # Of two records with one id the later wins, instead of being an error.
    skip_bad: bool
    passages: int | None  # Split documents into passages of at most this many words.
    overlap: int | None  # The most words that a passage repeats from the one before.
    splitter: Callable[[str], Iterable[str]] | None  # Cuts each section, in place of `passages`.
    delimiter: str | None
    header: int | None  # The line that names the columns.
    columns: Sequence[str] | None  # Their names, for a table that has no such line.
    decimal: Literal["point", "comma"] | None
    dates: Literal["dmy", "mdy"] | None
    sheet: str | None
    include: str | Sequence[str] | None  # Patterns as in .gitignore, for the files of folders.
    exclude: str | Sequence[str] | None
    gitignore: bool  # False also reads what .gitignore names, and node_modules.
    metadata: Mapping[str, Any] | None  # Fields to give every document.


_CHOICES = {"decimal": ("point", "comma"), "dates": ("dmy", "mdy")}


def wants_passages(options: ReadOptions) -> bool:
    return bool(options.get("passages") or options.get("splitter"))


def _check_passages(options: ReadOptions) -> None:
    words, overlap, splitter = (options.get(name) for name in ("passages", "overlap", "splitter"))
    if splitter is not None and not callable(splitter):
        raise InputError("splitter is a function that takes a text and returns a list of texts")
    if splitter and (words or overlap):
        raise InputError("a splitter decides the passages, so it takes no passages or overlap")
    if overlap is not None and (type(overlap) is not int or overlap < 0):
        raise InputError(f"overlap is a whole number from 0 up, not {overlap!r}")
    if overlap and not (isinstance(words, int) and overlap < words):
        raise InputError("overlap goes with passages, and is fewer words than that")


def checked(options: ReadOptions) -> ReadOptions:
    for name, value in options.items():
        if name not in ReadOptions.__annotations__:
            known = ", ".join(ReadOptions.__annotations__)
            raise InputError(f"unknown option {name!r}; the options are {known}")
        if value is None:
            continue
        if name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(f"{name} is {' or '.join(_CHOICES[name])}, not {value!r}")
        if name in ("passages", "header") and (type(value) is not int or value < 1):
            raise InputError(f"{name} is a whole number from 1 up, not {value!r}")
        if name in ("include", "exclude") and not (
            isinstance(value, Sequence) and all(isinstance(each, str) for each in value)
        ):
            raise InputError(f'{name} takes patterns, such as ["*.md", "drafts/"]')
        if name == "metadata" and not (
            isinstance(value, Mapping) and all(type(key) is str and key != "id" for key in value)
        ):
            raise InputError('metadata takes fields other than id, such as {"tenant": "acme"}')
    _check_passages(options)
    if isinstance(options.get("columns"), str):
        raise InputError("columns takes a list of names, not one string")
    if options.get("columns") and options.get("header"):
        raise InputError("give either the header's line or the columns' names")
    delimiter = options.get("delimiter")
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n '):
        raise InputError(f"the delimiter is one character, such as ';', not {delimiter!r}")
    if encoding := options.get("encoding"):
        try:
            "".encode(encoding)
        except LookupError:
            raise InputError(f"unknown encoding {encoding!r}; try a name like cp1252") from None
    return options
