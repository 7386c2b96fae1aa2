"""One input file as its reader sees it, and what the reader makes of it."""

import gzip
import io
import json
import logging
import os
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from salton import limits
from salton.errors import InputError
from salton.indexing.sources import Document
from salton.ingest.options import ReadOptions
from salton.schema.fields import Field, Schema
from salton.schema.kinds import Kind

_GZIP = b"\x1f\x8b"
# Decoding holds the GIL, so it goes a millisecond or two at a time.
PART_BYTES = 2**19
TOO_LARGE = f"a document or record takes at most {limits.DOCUMENT_BYTES >> 20} MB; split it"
TOO_DENSE = f"a record holds at most {limits.RECORD_VALUES:,} values or separators; split it"
_TOO_LONG = f"a record takes at most {limits.RECORD_LINES:,} lines; is its end missing?"


class Part(NamedTuple):
    """Some documents of a file, their lines, and about how many bytes they take."""

    documents: list[Document]
    places: Sequence[int | None]
    size: int
    name: str | None = None  # If messages should name more than the file.


def in_parts(found: Iterable[tuple[Document, int | None]]) -> Iterator[Part]:
    documents, places, size = [], [], 0
    try:
        for document, place in found:
            documents.append(document)
            places.append(place)
            size += sum(len(str(value)) + 64 for value in document.values())
            if size >= PART_BYTES:
                yield Part(documents, places, size)
                documents, places, size = [], [], 0
    except InputError:  # What comes before a file's damage is kept if bad records are skipped.
        yield Part(documents, places, size)
        raise
    yield Part(documents, places, size)


def rows_to_read(rows: int, size: int, most: int) -> int:
    """How many rows to ask for next, after `rows` of them took `size` bytes."""
    return max(1, min(2 * rows, rows * PART_BYTES // max(size, 1), most))


@contextmanager
def unlogged(library: str) -> Iterator[None]:
    """Keeps a library from printing the faults that its reader reports."""
    logger, handler = logging.getLogger(library), logging.NullHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@dataclass
class Run:
    """What the files of one command share. A file read twice adds no message twice."""

    options: ReadOptions
    schema: Schema | None = None  # Of the index that the documents are for.
    kinds: dict[str, set[Kind]] = field(default_factory=dict)  # What tables hold under a name.
    skipped: dict[str, InputError] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)

    def known_kind(self, name: str) -> Kind | None:
        known = self.schema.fields.get(name) if self.schema else None
        return known.kind if known else None

    def agreed_kind(self, name: str) -> Kind:
        kinds = self.kinds.get(name, set())
        return self.known_kind(name) or (next(iter(kinds)) if len(kinds) == 1 else "text")


@dataclass(eq=False)
class InputFile:
    location: str | Path  # Making a Path takes longer than finding that a file is unchanged.
    name: str  # As messages show it.
    label: str  # As documents show it: from the name of the folder that was given.
    run: Run
    is_stream: bool = False  # `path` is a temporary copy.
    fields: dict[str, Field] = field(default_factory=dict)  # The kinds that its reader suggests.
    survey: Any = None  # What the reader learnt in a first pass.
    ids: list[Any] | None = None  # Collects the ids of its documents, if a list.
    sources: Counter[str] = field(default_factory=Counter)  # Of its library records, if any.
    withdrawn: dict[str, None] = field(default_factory=dict)  # The ids that it says to delete.
    has_skips: bool = False
    holds_records: bool = False  # Library records, of which one may come in several versions.
    home: Path | None = None  # Where it was first indexed, if its folder has moved since.

    def __post_init__(self) -> None:
        self.key = os.fsencode(self.location)  # What the ledger knows it by.

    @property
    def path(self) -> Path:
        return Path(self.location)

    @property
    def options(self) -> ReadOptions:
        return self.run.options

    @property
    def plain_name(self) -> Path:
        """The file's name without `.gz`."""
        name = Path(Path(self.label).name)
        return Path(name.stem) if name.suffix.lower() == ".gz" else name

    def error(self, reason: str, line: int | None = None, field: str | None = None) -> InputError:
        return InputError(reason, self.name, line, field)

    def reject(self, reason: str, line: int | None = None, field: str | None = None) -> None:
        self.skip(self.error(reason, line, field))

    def skip(self, error: InputError) -> None:
        """Stops at a bad record, or notes it if bad records are to be skipped."""
        if not self.options.get("skip_bad"):
            raise error from None
        self.has_skips = True
        self.run.skipped[str(error)] = error.with_traceback(None)

    def check_record(self, first_line: int, lines: int, size: int) -> None:
        """Refuses a record that has grown past the limits while its end was looked for."""
        if size > limits.DOCUMENT_BYTES:
            raise self.error(TOO_LARGE, first_line)
        if lines > limits.RECORD_LINES:
            raise self.error(_TOO_LONG, first_line)

    def note(self, message: str, name: str | None = None) -> None:
        self.run.notes[f"{name or self.name}: {message}"] = None

    @contextmanager
    def binary(self) -> Iterator[io.BufferedReader]:
        try:
            with self.path.open("rb") as stream:
                packed = stream.peek(2).startswith(_GZIP)
                yield io.BufferedReader(gzip.GzipFile(fileobj=stream)) if packed else stream
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise self.error(f"the gzip data is damaged or cut short ({error})") from None
        except OSError as error:
            raise self.error(error.strerror or str(error)) from None

    @contextmanager
    def unpacked(self) -> Iterator[Path]:
        """A path for libraries that jump about in a file, which gzip does not allow."""
        with self.binary() as stream:
            if not isinstance(stream.raw, gzip.GzipFile):
                yield self.path
                return
            with tempfile.TemporaryDirectory(prefix="salton-") as folder:
                with (path := Path(folder, "unpacked")).open("wb") as copy:
                    while piece := stream.read(PART_BYTES):
                        copy.write(piece)
                        if copy.tell() > limits.UNPACKED_BYTES:
                            most = limits.UNPACKED_BYTES >> 20
                            raise self.error(f"it unpacks to more than {most} MB; gunzip it first")
                yield path

    def head(self, size: int) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        """The bytes of a file that is one document."""
        content = bytearray()
        for piece in self._pieces():
            content += piece
            if len(content) > limits.DOCUMENT_BYTES:
                raise self.error(TOO_LARGE)
        return bytes(content)

    @cached_property
    def encoding(self) -> str:
        """No code page is guessed, and the one that the user names is not for Unicode files."""
        found, named = json.detect_encoding(self.head(4)), self.options.get("encoding")
        return named if named and found == "utf-8" and self.may_have_code_page else found

    @property
    def may_have_code_page(self) -> bool:
        # The last character may have been cut in two.
        start = self.head(PART_BYTES).decode(errors="replace").removesuffix("\ufffd")
        return start.isascii() or "\ufffd" in start

    @property
    def undecodable(self) -> str:
        return (
            f"the text is not {self.encoding.upper().removesuffix('-SIG')}: name its code page "
            "with --encoding (cp1252 is that of Windows in Western Europe and the Americas)"
        )

    @contextmanager
    def text(self, errors: str = "strict") -> Iterator[TextIO]:
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, self.encoding, errors)
        except UnicodeError:
            raise self.error(self.undecodable) from None

    def decoded(self) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(self.whole()), self.encoding).read()
        except UnicodeError:
            raise self.error(self.undecodable) from None

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, and without the byte-order marks that joining files leaves."""
        number = 0
        # Small pieces, so that little is lost in front of a file's damage.
        for block in self._whole_lines(partial(self._transcoded, io.DEFAULT_BUFFER_SIZE)):
            for line in block.decode().removesuffix("\n").split("\n"):
                number += 1
                yield number, line.rstrip().lstrip("\ufeff")

    def blocks(self, is_dense_record: Callable[[bytearray], bool] | None = None) -> Iterator[bytes]:
        """Whole lines in UTF-8. A file that is in UTF-8 already is not validated here.

        Formats with one record a line pass a test for a record with too many values. In those,
        a line past a limit is one bad record; in others it ends the reading.
        """
        is_ready = self.encoding == "utf-8" and b"\n" in self.head(PART_BYTES)
        pieces = self._pieces if is_ready else partial(self._transcoded, PART_BYTES)
        return self._whole_lines(pieces, is_dense_record)

    def first_lines(self) -> str:
        """Enough whole lines to judge a layout by. What cannot be decoded is replaced."""
        start = b""
        for block in self._whole_lines(partial(self._transcoded, PART_BYTES // 8, "replace")):
            if len(start := start + block) >= PART_BYTES:
                break
        return start.decode()

    def _pieces(self) -> Iterator[bytes]:
        with self.binary() as stream:
            while piece := stream.read(PART_BYTES):
                yield piece

    def _transcoded(self, size: int, errors: str = "strict") -> Iterator[bytes]:
        with self.text(errors) as stream:
            while piece := stream.read(size):
                yield piece.encode()

    def _has_too_many_separators(self, line: bytearray) -> bool:
        separators = {",", ";", "\t", "|", self.options.get("delimiter") or ","}
        return any(line.count(each.encode()) > limits.RECORD_VALUES for each in separators)

    def _whole_lines(
        self,
        pieces: Callable[[], Iterator[bytes]],
        is_dense_record: Callable[[bytearray], bool] | None = None,
    ) -> Iterator[bytes]:
        """An unfinished line is held as UTF-8, since a string may take four times as much."""
        is_dense = is_dense_record or self._has_too_many_separators
        block, line, is_skipped = b"", bytearray(), False
        try:
            for count, piece in enumerate(chain(pieces(), [b""])):
                first_end, last_end = piece.find(b"\n"), piece.rfind(b"\n") + 1
                if not is_skipped:
                    line += memoryview(piece)[: first_end if last_end else None]
                is_whole = last_end or not piece
                is_large = len(line) > limits.DOCUMENT_BYTES
                if is_large or (is_whole and len(line) > limits.RECORD_VALUES and is_dense(line)):
                    line, is_skipped = bytearray(), True
                    number = 1 + sum(each.count(b"\n") for each in islice(pieces(), count))
                    error = self.error(TOO_LARGE if is_large else TOO_DENSE, number)
                    if not is_dense_record:
                        raise error
                    self.skip(error)
                if last_end:
                    if block:
                        yield block
                    block = b"".join([line, memoryview(piece)[first_end:last_end]])
                    line, is_skipped = bytearray(memoryview(piece)[last_end:]), False
        except InputError:  # The lines in front of the damage are still good.
            if block:
                yield block
            raise
        # A last line without its newline stays with the others, as it would with one.
        if block or line:
            yield block + line
