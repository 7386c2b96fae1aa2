"""Word documents: body, tables, text boxes and notes, with tracked changes accepted."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from salton.formats.documents import document
from salton.formats.files import InputFile, Part
from salton.formats.markup import elements, local_name, text_of

_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TEXT_PARTS = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")
_PROPERTIES = "docProps/core.xml"


def _text(paragraph: Any) -> str:
    # A text box is written twice, for old and new readers, and so is text that was moved.
    if next(paragraph.iterancestors("{*}Fallback"), None) is not None:
        return ""
    runs = (run for run in paragraph.iter("{*}r") if local_name(run.getparent()) != "moveFrom")
    return "".join(
        piece.text or "" if local_name(piece) == "t" else _MARKS.get(local_name(piece), "")
        for run in runs
        for piece in run
    )


def _is_heading(paragraph: Any) -> bool:
    style = paragraph.find("{*}pPr/{*}pStyle")
    return style is not None and not {"Title", "Heading1"}.isdisjoint(style.values())


def read(file: InputFile) -> Iterator[Part]:
    paragraphs, heading, properties = [], None, {}
    try:
        with file.binary() as stream, zipfile.ZipFile(stream) as archive:

            def inside(name: str, *tags: str) -> Iterator[Any]:
                with archive.open(name) as member:
                    return elements(
                        file, *tags, stream=io.BytesIO(file.bounded(member)), nested=True
                    )

            names = sorted(filter(_TEXT_PARTS.fullmatch, archive.namelist()))
            if not names:
                raise zipfile.BadZipFile("it holds no Word document")
            for paragraph in (each for name in names for each in inside(name, "p")):
                if text := _text(paragraph).strip():
                    paragraphs.append(text)
                    heading = heading or (text if _is_heading(paragraph) else None)
            if _PROPERTIES in archive.namelist():
                found = inside(_PROPERTIES, "title", "keywords")
                properties = {local_name(each): text_of(each) for each in found}
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise file.error(
            f"not a docx file that can be read, or one with a password: {error}"
        ) from None
    keywords = re.split("[,;]", properties.get("keywords", ""))
    return document(file, "\n\n".join(paragraphs), properties.get("title") or heading, keywords)
