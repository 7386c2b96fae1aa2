"""Plain text."""

from collections.abc import Iterator

from salton.formats.documents import document
from salton.formats.files import InputFile, Part


def read(file: InputFile) -> Iterator[Part]:
    return document(file, file.decoded())
