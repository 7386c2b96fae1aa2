"""Files and folders as one stream of documents."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Unpack

from salton.errors import InputError
from salton.formats.catalog import Format, format_of
from salton.formats.files import InputFile
from salton.formats.options import ReadOptions
from salton.sources import BATCH_BYTES, Batch, Source

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))


def files_at(path: Path, options: ReadOptions) -> Iterator[tuple[InputFile, Format]]:
    if not path.exists():
        raise InputError("no such file or folder", path)
    root = path.resolve()
    for found in sorted(root.rglob("*")) if path.is_dir() else [root]:
        inside = found.relative_to(root)
        if found.is_file() and not any(part.startswith(".") for part in inside.parts):
            file = InputFile(found, str(path / inside), str(root.name / inside), options)
            if format := format_of(file):
                yield file, format
            elif not path.is_dir():
                raise file.error("unknown kind of file; name its format with --input-format")


def _joined(parts: list[Batch]) -> Batch:
    documents = list(chain.from_iterable(part.documents for part in parts))
    places = list(chain.from_iterable(part.places for part in parts))
    names = chain.from_iterable([str(part.file)] * len(part.documents) for part in parts)
    return Batch(documents, places, list(names))


class Files(Source):
    def __init__(self, files: list[tuple[InputFile, Format]]) -> None:
        self._files = files
        self.fields = self._fields = dict(files[0][1].read(files[0][0]).fields) if files else {}

    def parts(self) -> Iterator[Batch]:
        for file, format in self._files:
            yield from format.read(file).batches

    def batches(self) -> Iterator[Batch]:
        parts: list[Batch] = []
        size = 0
        for part in self.parts():
            parts.append(part)
            size += 2**19 if len(part.documents) != 1 else len(part.documents[0].get("text", ""))
            if size >= BATCH_BYTES:
                yield _joined(parts)
                parts, size = [], 0
        if parts:
            yield _joined(parts)


def read(paths: Paths, **options: Unpack[ReadOptions]) -> Files:
    """The documents of files and folders, for `Index.add`."""
    return Files([found for path in as_paths(paths) for found in files_at(path, options)])
