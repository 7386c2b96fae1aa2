"""One input file as its reader sees it, and what the reader makes of it."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from salton.errors import InputError
from salton.fields.schema import FieldSettings
from salton.formats.options import ReadOptions
from salton.sources import Batch

_GZIP = b"\x1f\x8b"


class Contents(NamedTuple):
    batches: Iterable[Batch]
    fields: FieldSettings = {}
    default_fields: Collection[str] | None = None


@dataclass
class InputFile:
    path: Path
    name: str  # As messages show it.
    label: str  # As documents show it: from the name of the folder that was given.
    options: ReadOptions
    skipped: list[InputError] = field(default_factory=list)

    @property
    def plain_name(self) -> Path:
        """The file's name without `.gz`."""
        name = Path(Path(self.label).name)
        return Path(name.stem) if name.suffix.lower() == ".gz" else name

    def error(self, reason: str, line: int | None = None, field: str | None = None) -> InputError:
        return InputError(reason, self.name, line, field)

    def reject(self, reason: str, line: int | None = None, field: str | None = None) -> None:
        """Stops at a bad record, or notes it if bad records are to be skipped."""
        if not self.options.get("skip_bad"):
            raise self.error(reason, line, field)
        self.skipped.append(self.error(reason, line, field))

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

    def encoding(self) -> str:
        with self.binary() as stream:
            return self.options.get("encoding") or json.detect_encoding(stream.peek(4))

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = self.encoding()
        try:
            with self.binary() as stream:
                yield io.TextIOWrapper(stream, encoding, newline=newline)
        except UnicodeError:
            raise self.error(
                f"the text is not {encoding}: name its encoding with --encoding"
            ) from None


Reader = Callable[[InputFile], Contents]
