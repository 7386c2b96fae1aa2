"""Markdown, kept as written. The first heading is the title."""

import re

from salton.formats.documents import document
from salton.formats.files import Contents, InputFile

_HEADING = re.compile(r"^#{1,6}[ \t]+(.+)", re.MULTILINE)


def read(file: InputFile) -> Contents:
    with file.text() as stream:
        text = stream.read()
    heading = _HEADING.search(text)
    return document(file, text, heading[1].strip() if heading else None)
