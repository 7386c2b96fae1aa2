"""JSON: an array of objects, or objects one after another. It is decoded an item at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TextIO

from salton import limits
from salton.errors import Ordinal
from salton.indexing.sources import TOO_DEEP, Document
from salton.ingest.formats.files import PART_BYTES, TOO_DENSE, InputFile, Part, in_parts
from salton.ingest.formats.json_nesting import Nesting
from salton.ingest.formats.tables import typed
from salton.schema.fields import ID

_SPACE = re.compile(r"\s*")
_ARRAY_START = re.compile(r"\[\s*(\S?)")
_decode = json.JSONDecoder().raw_decode
_OWN_KEYS = {"id", "_id", "title", "text"}  # An object with one of these is no mere wrapper.
_USUAL_WRAPPERS = {
    "data", "docs", "documents", "hits", "items", "records", "results", "rows", "value",
}  # fmt: skip
# Apart from strings. An error this near the buffer's end may be a token that was cut in two.
_LONGEST_TOKEN = 64
_LARGE_VALUE = 4 * 2**20


class _Scanner:
    def __init__(self, file: InputFile, stream: TextIO) -> None:
        self._file, self._stream = file, stream
        self._buffer, self._at = "", 0
        self.line = 1

    def _fill(self) -> bool:
        self._buffer, self._at = self._buffer[self._at :], 0
        if len(self._buffer) > _LARGE_VALUE and self._buffer[0] in '"[{':
            more = self._rest_of_value()
        else:
            self._file.check_record(self.line, 1, len(self._buffer))
            more = self._stream.read(max(PART_BYTES, len(self._buffer)))
        self._buffer += more
        return bool(more)

    def _rest_of_value(self) -> str:
        """Reads on to the end of a large value, or refuses it before it is decoded."""
        nesting, rest = Nesting(), bytearray()
        for start in range(0, len(self._buffer), PART_BYTES):
            nesting.feed(self._buffer[start : start + PART_BYTES].encode())
        while piece := self._stream.read(PART_BYTES).encode():
            rest += piece
            nesting.feed(piece)
            if nesting.is_closed:
                break
            self._file.check_record(self.line, 1, len(self._buffer) + len(rest))
            if nesting.values > limits.RECORD_VALUES:
                raise self._file.error(TOO_DENSE, self.line)
        return rest.decode()

    def _advance(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at = to

    def peek(self) -> str:
        """The next character that is not white space, or none at the end of the file."""
        if (mark := self._buffer[self._at : self._at + 1]) > " " and mark.isascii():
            return mark
        while True:
            self._advance(_SPACE.match(self._buffer, self._at).end())  # type: ignore[union-attr]
            if self._at < len(self._buffer) or not self._fill():
                return self._buffer[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        if found := self.peek() == mark:
            self._at += 1
        return found

    def take_array_of_objects(self) -> bool:
        """Opens an array only if its first item is an object."""
        while (start := _ARRAY_START.match(self._buffer, self._at)) and not start[1]:
            if not self._fill():
                break
        return bool(start and start[1] == "{") and self.take("[")

    def value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
                length = end - self._at
                may_go_on = type(value) in (int, float) and len(self._buffer) - end < _LONGEST_TOKEN
                if not (may_go_on and self._fill()):
                    self._advance(self._at + length)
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

    def entries(self, closer: str) -> Iterator[int]:
        """The line of each entry of an array or object that was opened. The caller reads it."""
        while (mark := self.peek()) != closer:
            if not mark:
                what = "array" if closer == "]" else "object"
                raise self._file.error(f"the file ends before its {what} does", self.line)
            yield self.line
            if not self.take(",") and self.peek() not in closer:
                raise self._file.error("not valid JSON: a comma is missing", self.line)
        self._at += 1

    def names(self) -> Iterator[str]:
        """The keys of an object that was opened. The caller reads each one's value."""
        for line in self.entries("}"):
            key = self.value()
            if type(key) is not str or not self.take(":"):
                raise self._file.error("not valid JSON: expecting a key in double quotes", line)
            self.peek()
            yield key


_Unwrap = Callable[[_Scanner], Iterator[Document]] | None


def _items(file: InputFile, unwrap: _Unwrap) -> Iterator[tuple[Any, int]]:
    with file.text() as stream:
        scanner, is_first = _Scanner(file, stream), True
        if unwrap and scanner.take("{"):
            yield from _numbered(unwrap(scanner))
        while scanner.peek():
            if scanner.take("["):
                for line in scanner.entries("]"):
                    yield scanner.value(), line
            else:
                line, value = scanner.line, scanner.value()
                is_alone = is_first and not scanner.peek()
                rows = _by_column(value) if is_alone and isinstance(value, dict) else None
                yield from _numbered(rows) if rows else [(value, 1 if is_alone else line)]
            is_first = False


def _numbered(records: Iterable[Document]) -> Iterator[tuple[Document, int]]:
    return ((record, Ordinal(number)) for number, record in enumerate(records, 1))


def _wrapper(file: InputFile) -> _Unwrap:
    """How to read a file that is one object around its records, or None if it is not."""
    lists: list[str] = []  # The keys of arrays of objects.
    members, has_text, is_by_column = 0, False, True
    first_keys: list[str] = []
    common_keys: set[str] = set()
    with file.text() as stream:
        scanner = _Scanner(file, stream)
        if not scanner.take("{"):
            return None
        for members, key in enumerate(scanner.names(), 1):
            if key in _OWN_KEYS:
                return None
            value = None
            if not scanner.take_array_of_objects():
                value = scanner.value()
            elif {type(scanner.value()) for _ in scanner.entries("]")} == {dict}:
                lists.append(key)
            has_text |= type(value) is str
            keys = list(value) if type(value) is dict else []
            if members == 1:
                first_keys, common_keys = keys, set(keys)
            common_keys.intersection_update(keys)
            is_by_column &= keys == first_keys
        if scanner.peek():
            return None
    if len(lists) == 1 and (not has_text or lists[0] in _USUAL_WRAPPERS):
        if members > 1:
            file.note(f"read the records under {lists[0]!r}, and left out the other keys")
        return partial(_listed, lists[0])
    is_by_column &= all(map(str.isdigit, first_keys))
    return _keyed if members > 1 and common_keys and not is_by_column else None


def _listed(wanted: str, scanner: _Scanner) -> Iterator[Document]:
    """Services answer with their records inside an object: {"count": 2, "results": [...]}."""
    for key in scanner.names():
        if not scanner.take_array_of_objects():
            scanner.value()
            continue
        for _ in scanner.entries("]"):
            record = scanner.value()
            if key == wanted:
                yield record


def _keyed(scanner: _Scanner) -> Iterator[Document]:
    """{"a1": {"text": ...}, "a2": {"text": ...}}: objects under their ids, with a key in common."""
    for id in scanner.names():
        yield {ID: id} | scanner.value()


def _by_column(whole: Document) -> list[Document] | None:
    """What pandas writes unless told otherwise: {"text": {"0": ..., "1": ...}}."""
    if set(map(type, whole.values())) != {dict}:
        return None
    rows, *others = map(list, whole.values())
    if not all(map(str.isdigit, rows)) or any(each != rows for each in others):
        return None
    return [{name: column[row] for name, column in whole.items()} for row in rows]


def _documents(file: InputFile, unwrap: _Unwrap) -> Iterator[tuple[Document, int]]:
    for item, line in _items(file, unwrap):
        if isinstance(item, dict | str):
            yield item if isinstance(item, dict) else {"text": item}, line
        else:
            file.reject('each item must be an object, such as {"text": "..."}, or a string', line)


def survey(file: InputFile) -> None:
    unwrap = _wrapper(file)
    file.survey = unwrap, typed.survey(file, in_parts(_documents(file, unwrap)))


def read(file: InputFile) -> Iterator[Part]:
    unwrap, keys = file.survey
    typed.advise(file, keys)
    return in_parts(_documents(file, unwrap))
