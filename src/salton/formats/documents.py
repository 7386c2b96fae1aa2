"""A file that is one document."""

import os
from pathlib import Path

from salton.fields.schema import ID, Field
from salton.formats.files import Contents, InputFile
from salton.sources import Batch

_FIELDS = {"title": Field(), "text": Field(), "path": Field(default=False)}


def printable(path: str | Path) -> str:
    """A file name need not be valid Unicode."""
    return os.fsencode(Path(path).as_posix()).decode(errors="backslashreplace")


def document(file: InputFile, text: str, title: str | None = None) -> Contents:
    """The id is the absolute path, so that no two folders share one."""
    found = {
        ID: printable(file.path),
        "title": title or printable(file.plain_name.stem),
        "path": printable(file.label),
        "text": text,
    }
    return Contents([Batch([found], [None], file.name)], _FIELDS)
