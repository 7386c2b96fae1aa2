"""Cuts the large sheets of an xlsx file into strips of rows, each a sheet of a temporary workbook.

Calamine holds a sheet as one rectangle, so a stray cell in a far corner would cost gigabytes, and a
long sheet would ignore the memory budget. Cells keep their addresses, and calamine reads them.
"""

import posixpath
import re
import shutil
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from salton import limits
from salton.errors import require
from salton.ingest.formats.files import PART_BYTES, TOO_LARGE, InputFile
from salton.ingest.formats.markup import elements

STRIP_BYTES = 16 * 2**20
STRIP_CELLS = 2**21
_ROW = re.compile(rb"""<(?:\w+:)?row(?=[\s/>])(?:[^<>]*?\sr\s*=\s*["'](\d{1,9}))?""")
_END = re.compile(rb"</(?:\w+:)?sheetData\s*>")
_STRING_END = re.compile(rb"</(?:\w+:)?si>")
# What calamine needs beside the sheets, and holds whole.
_HELD = re.compile(r"(?i)(sharedStrings|styles|Content_Types\])\.xml$|^_rels/\.rels$")
# A cell in a column of three letters, or of two, and how wide a sheet with such cells can be.
_WIDTHS = (
    (re.compile(rb"""r=["'][A-Za-z]{3}"""), 16384),
    (re.compile(rb"""r=["'][A-Za-z]{2}"""), 702),
)


def _width(text: bytes) -> int:
    return next((width for cell, width in _WIDTHS if cell.search(text)), 26)


def _copies(text: bytes, longest: int) -> int:
    """A cell that names a shared string gets a copy of it, of at most `longest` bytes."""
    return (text.count(b'"s"') + text.count(b"'s'")) * longest // 4


def _rows(file: InputFile, archive: ZipFile, member: str) -> Iterator[tuple[int, int, bytes]]:
    """Each row's number, a bound on its width, and its XML, which then states the number."""
    number, rest = 0, b""
    with archive.open(member) as stream:
        while True:
            piece = stream.read(max(PART_BYTES, min(len(rest), limits.DOCUMENT_BYTES // 4)))
            text = rest + piece
            if len(text) > limits.DOCUMENT_BYTES:
                raise file.error(TOO_LARGE, number + 1)
            end = _END.search(text) if b"sheetData" in text else None
            starts = list(_ROW.finditer(text, 0, end.start() if end else len(text)))
            if not piece and starts:
                raise file.error("not a workbook that can be read: a sheet is cut short")
            stops = [start.start() for start in starts[1:]] + ([end.start()] if end else [])
            width = _width(text)
            for start, stop in zip(starts, stops, strict=False):
                number = int(start[1]) if start[1] else number + 1
                stated = b"" if start[1] else b' r="%d"' % number
                yield number, width, start[0] + stated + text[start.end() : stop]
            if end or not piece:
                return
            rest = text[starts[-1].start() :] if starts else text


def _longest_shared_string(archive: ZipFile, names: list[str]) -> int:
    longest = 0
    for name in (name for name in names if "sharedstrings" in name.lower()):
        with archive.open(name) as stream:
            open_size = 0
            while piece := stream.read(PART_BYTES):
                sizes = list(map(len, _STRING_END.split(piece)))
                sizes[0] += open_size
                longest, open_size = max(longest, max(sizes)), sizes[-1]
    return longest


def _strips(file: InputFile, archive: ZipFile, member: str, longest: int) -> Iterator[list[bytes]]:
    rows: list[bytes] = []
    first = widest = size = 0
    for number, width, row in _rows(file, archive, member):
        widest = max(widest, width)
        if rows and (size > STRIP_BYTES or abs(number - first) * widest > STRIP_CELLS):
            yield rows
            rows, widest, size = [], width, 0
        first = first if rows else number
        rows.append(row)
        size += max(len(row) + 64, _copies(row, longest))
    yield rows


def _is_one_strip(archive: ZipFile, member: str, longest: int) -> bool:
    """Whether a sheet is surely small and complete. It is much quicker than cutting it."""
    if archive.getinfo(member).file_size > STRIP_BYTES:
        return False
    if not (numbers := _ROW.findall(text := archive.read(member))):
        return True
    rows = max(map(int, filter(None, numbers)), default=0) + numbers.count(b"")
    is_small = rows * _width(text) <= STRIP_CELLS and _copies(text, longest) <= STRIP_BYTES
    return is_small and _END.search(text, max(text.rfind(b"sheetData") - 64, 0)) is not None


def check_held(file: InputFile, archive: ZipFile, names: list[str]) -> None:
    if sum(archive.getinfo(name).file_size for name in names) > limits.UNPACKED_BYTES:
        most = limits.UNPACKED_BYTES >> 20
        raise file.error(f"a workbook unpacks to at most {most} MB; save its sheets as CSV")


def in_strips(file: InputFile, archive: ZipFile, copy: Path) -> dict[str, list[str]]:
    """The names of each sheet's strips in `copy`. If no sheet needs cutting, nothing is written."""
    names = [name for name in archive.namelist() if name.endswith((".xml", ".rels", ".bin"))]
    book_name = next((name for name in names if posixpath.basename(name) == "workbook.xml"), "")
    folder = posixpath.dirname(book_name)
    links_name = posixpath.join(folder, "_rels/workbook.xml.rels")
    if links_name not in names:
        check_held(file, archive, names)
        return {}
    book, links = (_parsed(file, archive, name) for name in (book_name, links_name))
    by_id = {link.get("Id"): link for link in links}
    by_lower_case = {name.lower(): name for name in names}
    sheets = []
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        id_key = next((key for key in sheet.attrib if key.endswith("}id")), "id")
        if (link := by_id.get(sheet.get(id_key))) is not None:
            target = posixpath.normpath(posixpath.join("/", folder, link.get("Target", "")))
            if member := by_lower_case.get(target.lstrip("/").lower()):
                sheets.append((sheet, id_key, link, member))
    held = [name for name in names if _HELD.search(name)]
    check_held(file, archive, held)
    longest = _longest_shared_string(archive, held)
    if all(_is_one_strip(archive, member, longest) for *_, member in sheets):
        return {}
    strips: dict[str, list[str]] = {}
    with ZipFile(copy, "w") as out:
        for sheet, id_key, link, member in sheets:
            for rows in _strips(file, archive, member, longest):
                name = f"strip[{len(links)}]"  # No sheet's name may have brackets.
                target = f"worksheets/strip{len(links)}.xml"
                content = b"".join([b"<worksheet><sheetData>", *rows, b"</sheetData></worksheet>"])
                out.writestr(posixpath.join(folder, target), content)
                _add_like(sheet, {"name": name, id_key: name})
                _add_like(link, {"Id": name, "Target": target})
                strips.setdefault(sheet.get("name"), []).append(name)
        for name, root in (book_name, book), (links_name, links):
            out.writestr(name, require("lxml.etree", "formats").tostring(root, encoding="utf-8"))
        for name in held:
            with archive.open(name) as source, out.open(name, "w") as target_stream:
                shutil.copyfileobj(source, target_stream)
    return strips


def _parsed(file: InputFile, archive: ZipFile, name: str) -> Any:
    with archive.open(name) as stream:
        for root in elements(file, "workbook", "Relationships", stream=stream):
            return deepcopy(root)
    raise file.error(f"not a workbook that can be read: {name} is damaged")


def _add_like(element: Any, attributes: dict[str, str]) -> None:
    element.getparent().append(element.makeelement(element.tag, dict(element.attrib) | attributes))
