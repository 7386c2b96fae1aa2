"""One input file as its reader sees it, and what the reader makes of it."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from salton import limits
from salton.errors import InputError
from salton.fields.schema import Field, Kind, Schema
from salton.formats.options import ReadOptions
from salton.sources import Document

_GZIP = b"\x1f\x8b"
# Decoding holds the GIL, so it goes a millisecond or two at a time.
PART_BYTES = 2**19
TOO_LARGE = f"a document or record takes at most {limits.DOCUMENT_BYTES >> 20} MB; split it"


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


@dataclass
class Run:
    """What the files of one command share. Messages are keys, as a file may be read twice."""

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
    path: Path
    name: str  # As messages show it.
    label: str  # As documents show it: from the name of the folder that was given.
    run: Run
    is_stream: bool = False  # `path` is a temporary copy.
    fields: dict[str, Field] = field(default_factory=dict)  # The reader's advice.
    survey: Any = None  # What the reader learnt in a first pass.
    ids: list[Any] | None = None  # Collects the ids of its documents, if a list.
    has_skips: bool = False
    holds_records: bool = False  # Library records, of which one may come in several versions.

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

    def head(self, size: int) -> bytes:
        with self.binary() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        """The bytes of a file that is one document."""
        with self.binary() as stream:
            return self.bounded(stream)

    def bounded(self, stream: Any) -> bytes:
        content = bytearray()
        while piece := stream.read(PART_BYTES):
            content += piece
            if len(content) > limits.DOCUMENT_BYTES:
                raise self.error(TOO_LARGE)
        return bytes(content)

    @cached_property
    def encoding(self) -> str:
        """Code pages cannot be told apart for sure, so none is guessed."""
        found, named = json.detect_encoding(self.head(4)), self.options.get("encoding")
        if not named or found != "utf-8":
            return found
        start = self.head(PART_BYTES).decode(errors="replace")
        return named if start.isascii() or "\ufffd" in start else found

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
        with self.text() as stream:
            for number, line in enumerate(stream, 1):
                yield number, line.rstrip().lstrip("\ufeff")

    def blocks(self) -> Iterator[bytes]:
        """Whole lines in UTF-8, which most files are already. Those are not checked here."""
        if self.encoding == "utf-8" and b"\n" in self.head(PART_BYTES):
            with self.binary() as stream:
                while block := stream.read(PART_BYTES):
                    yield block + stream.readline()
        else:
            with self.text() as text:
                while lines := text.read(PART_BYTES):
                    yield (lines + text.readline()).encode()
