"""PDF, page by page."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from salton.extras import require
from salton.formats.documents import PAGE_BREAK, document
from salton.formats.files import InputFile, Part

_ONE_AT_A_TIME = threading.Lock()  # PDFium must not run in two threads.
_SOFT_HYPHEN = re.compile("[\x02\ufffe\xad](?:\r?\n)?")  # Where a line's end split a word.
_NO_TITLE = re.compile(r"(?i)untitled.*|microsoft word - .*|.*\.(docx?|dvi|tex|pdf|indd|qxd)")


def _text(page: Any) -> str:
    with closing(page), closing(page.get_textpage()) as characters:
        text = _SOFT_HYPHEN.sub("", characters.get_text_range())
    return text.replace("\r\n", "\n").replace(PAGE_BREAK, "\n")


def read(file: InputFile) -> Iterator[Part]:
    pdfium = require("pypdfium2", "formats")
    with file.binary() as stream, _ONE_AT_A_TIME:
        try:
            with closing(pdfium.PdfDocument(stream.read())) as pdf:
                text = "".join(_text(page) + PAGE_BREAK for page in pdf)
                title, keywords = map(pdf.get_metadata_value, ("Title", "Keywords"))
        except (pdfium.PdfiumError, UnicodeError) as error:
            raise file.error(f"not a PDF file that can be read: {error}") from None
    if not text.strip():
        file.note("it has no text; if it is a scan, run it through OCR first")
    title = None if _NO_TITLE.fullmatch(title) else title
    return document(file, text, title, re.split("[,;]", keywords))
