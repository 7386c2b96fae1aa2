"""The formats that can be read, and how a file's format is told."""

from importlib import import_module
from typing import NamedTuple

from salton.errors import InputError
from salton.formats.files import Contents, InputFile


class Format(NamedTuple):
    reader: str
    extensions: str
    is_document: bool = False  # The file is one document, and its path is the id.

    def read(self, file: InputFile) -> Contents:
        contents: Contents = import_module(f"salton.formats.readers.{self.reader}").read(file)
        return contents


FORMATS = {
    "jsonl": Format("json_lines", ".jsonl .ndjson"),
    "text": Format("text", ".txt .text .rst", True),
    "markdown": Format("markdown", ".md .markdown", True),
}
_BY_EXTENSION = {end: format for format in FORMATS.values() for end in format.extensions.split()}


def format_of(file: InputFile) -> Format | None:
    if name := file.options.get("format"):
        if name not in FORMATS:
            raise InputError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
        return FORMATS[name]
    return _BY_EXTENSION.get(file.plain_name.suffix.lower())
