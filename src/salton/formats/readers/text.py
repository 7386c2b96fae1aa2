"""Plain text."""

from salton.formats.documents import document
from salton.formats.files import Contents, InputFile


def read(file: InputFile) -> Contents:
    with file.text() as stream:
        return document(file, stream.read())
