"""JSON: an array of objects, or objects one after another. It is decoded an item at a time."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from salton import limits
from salton.errors import Ordinal
from salton.fields.schema import ID
from salton.formats.files import PART_BYTES, TOO_LARGE, InputFile, Part, in_parts
from salton.formats.tables import typed
from salton.sources import TOO_DEEP, Document

_SPACE = re.compile(r"\s*")
_decode = json.JSONDecoder().raw_decode
_OWN_KEYS = {"id", "_id", "title", "text"}  # An object with one of these is no mere wrapper.
_USUAL_WRAPPERS = {
    "data",
    "docs",
    "documents",
    "hits",
    "items",
    "records",
    "results",
    "rows",
    "value",
}
_LONGEST_TOKEN = 64  # But for strings. A fault nearer to the buffer's end may be no fault.


class _Scanner:
    def __init__(self, file: InputFile, stream: TextIO) -> None:
        self._file, self._stream = file, stream
        self._buffer, self._at = "", 0
        self.line = 1

    def _fill(self) -> bool:
        if len(rest := self._buffer[self._at :]) > limits.DOCUMENT_BYTES:
            raise self._file.error(TOO_LARGE, self.line)
        more = self._stream.read(max(PART_BYTES, len(rest)))
        self._buffer, self._at = rest + more, 0
        return bool(more)

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def peek(self) -> str:
        while True:
            self._advance(_SPACE.match(self._buffer, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._at += 1
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
                self._advance(end)
                return value
            except json.JSONDecodeError as error:
                line = self.line + self._buffer.count("\n", self._at, error.pos)
                is_cut = len(self._buffer) - error.pos < _LONGEST_TOKEN or "Untermin" in error.msg
                if not (is_cut and self._fill()):
                    raise self._file.error(f"not valid JSON: {error.msg}", line) from None
            except RecursionError:
                raise self._file.error(TOO_DEEP, self.line) from None
            except ValueError:
                raise self._file.error("a number is too long", self.line) from None


def _items(file: InputFile) -> Iterator[tuple[Any, int]]:
    with file.text() as stream:
        scanner, is_first = _Scanner(file, stream), True
        while scanner.peek():
            if scanner.take("["):
                while not scanner.take("]"):
                    if not scanner.peek():
                        raise file.error("the file ends before its array does", scanner.line)
                    line = scanner.line
                    yield scanner.value(), line
                    if not scanner.take(",") and scanner.peek() not in "]":
                        raise file.error("not valid JSON: a comma is missing", scanner.line)
            else:
                line, value = scanner.line, scanner.value()
                is_alone = is_first and not scanner.peek()
                yield from _unwrapped(file, value) if is_alone else [(value, line)]
            is_first = False


def _unwrapped(file: InputFile, value: Any) -> list[tuple[Any, int]]:
    is_container = isinstance(value, dict) and _OWN_KEYS.isdisjoint(value)
    records = (_listed(file, value) or _keyed(value)) if is_container else None
    if not records and isinstance(value, dict):
        records = _by_column(value)
    return [(each, Ordinal(n)) for n, each in enumerate(records, 1)] if records else [(value, 1)]


def _listed(file: InputFile, whole: Document) -> list[Document] | None:
    """Services answer with their records inside an object: {"count": 2, "results": [...]}."""
    keys = [key for key, items in whole.items() if type(items) is list and _are_objects(items)]
    if len(keys) != 1 or (str in map(type, whole.values()) and keys[0] not in _USUAL_WRAPPERS):
        return None
    if len(whole) > 1:
        file.note(f"read the records under {keys[0]!r}, and left out the other keys")
    return list(whole[keys[0]])


def _keyed(whole: Document) -> list[Document] | None:
    """{"a1": {"text": ...}, "a2": {"text": ...}}: objects under their ids, with a key in common."""
    if len(whole) < 2 or not _are_objects(whole.values()) or _by_column(whole):
        return None
    if not set.intersection(*map(set, whole.values())):
        return None
    return [{ID: id} | record for id, record in whole.items()]


def _by_column(whole: Document) -> list[Document] | None:
    """What pandas writes unless told otherwise: {"text": {"0": ..., "1": ...}}."""
    rows = list(next(iter(whole.values()))) if _are_objects(whole.values()) else []
    if not all(map(str.isdigit, rows)) or any(
        list(each) != rows for each in whole.values() if rows
    ):
        return None
    return [{name: column[row] for name, column in whole.items()} for row in rows]


def _are_objects(items: Iterable[Any]) -> bool:
    return set(map(type, items)) == {dict}


def _documents(file: InputFile) -> Iterator[tuple[Document, int]]:
    for item, line in _items(file):
        if isinstance(item, dict | str):
            yield item if isinstance(item, dict) else {"text": item}, line
        else:
            file.reject('each item must be an object, such as {"text": "..."}, or a string', line)


def survey(file: InputFile) -> None:
    typed.survey(file, in_parts(_documents(file)))


def read(file: InputFile) -> Iterator[Part]:
    typed.advise(file)
    return in_parts(_documents(file))
