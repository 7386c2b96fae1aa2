"""Documents to a file or stream. A file appears whole or not at all."""

import gzip
import io
import os
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from salton.errors import InputError
from salton.formats.catalog import WRITTEN
from salton.sources import Document
from salton.storage.files import storage_errors

Target = str | os.PathLike[str] | IO[bytes]


def _format_of(name: str) -> str:
    extension = Path(name.lower().removesuffix(".gz")).suffix
    for format, extensions in WRITTEN.items():
        if extension in extensions.split():
            return format
    raise InputError(f"name a format with the extension or --format: {', '.join(WRITTEN)}", name)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        with path.open("wb") as stream:
            yield stream
        return
    if not path.parent.is_dir():
        raise InputError("no such folder", path.parent)
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def written(name: str | os.PathLike[str]) -> Iterator[Any]:
    """A binary stream, which is compressed if the name ends in .gz."""
    path = Path(name).expanduser()
    with storage_errors(path), _replacing(path) as file:
        is_packed = path.suffix.lower() == ".gz"
        with gzip.GzipFile("", "wb", 6, file) if is_packed else nullcontext(file) as stream:
            yield stream


def export(documents: Iterable[Any], target: Target, format: str | None = None) -> int:
    """Write documents or hits to a path or a binary stream. Returns how many there were."""
    is_path = isinstance(target, str | os.PathLike)
    if not is_path and (isinstance(target, io.TextIOBase) or not hasattr(target, "write")):
        raise InputError("export writes to a path, or to a stream opened for bytes")
    name = os.fspath(target) if isinstance(target, str | os.PathLike) else None
    format = format or ("jsonl" if name is None else _format_of(name))
    if format not in WRITTEN:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(WRITTEN)}")
    write = import_module(f"salton.formats.writers.{format}").write
    count = 0

    def counted() -> Iterator[Document]:
        nonlocal count
        for count, given in enumerate(documents, 1):
            if not isinstance(document := getattr(given, "doc", given), Mapping):
                raise InputError("export takes dicts or hits", record=count)
            yield dict(document)

    if name is None:
        write(counted(), target)
        return count
    with written(name) as stream:
        write(counted(), stream)
    return count
