"""Spreadsheets. Every visible sheet is a table, whose cells are judged like those of a CSV file."""

import io
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from salton.errors import require
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.tables import binary_sheets, conversion, ods_strips, xlsx_strips
from salton.ingest.formats.tables.layout import HEAD_ROWS, Block, Row, Table, blocks_of, find_header
from salton.ingest.formats.tables.spellings import day_or_moment, is_value
from salton.ingest.options import ReadOptions

_NEAR = 702  # Up to column ZZ.
_UNREADABLE = "not a workbook that can be read"
_ABOUT_THE_BOOK = re.compile(
    r"(?i)[\W\d_]*(read[ _-]?me.*|notes?|about.*|info(rmation)?|instructions?"
    r"|cover( ?(sheet|page))?|contents"
    r"|legend|help|disclaimer|metadata|hinweise|lisez-?moi|l[eé]ame|notas)\W*"
)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)


def _spelled(decimal_mark: str, value: Any) -> str:
    """A number gets the mark that its column will be read with."""
    if type(value) is str:
        return value.replace("\r\n", "\n")
    if type(value) is not float:
        return str(day_or_moment(value) if hasattr(value, "date") else value)
    if value.is_integer() and abs(value) < 1e18:
        return str(int(value))
    # Spreadsheets show 15 digits; the rest is noise from arithmetic.
    return f"{value:.15g}".replace(".", decimal_mark)


class _Sheet:
    """The rows of a sheet, which is held a strip at a time.

    Beyond the columns that the first rows fill, only those that hold something are kept.
    """

    def __init__(self, book: Any, strips: list[str], options: ReadOptions) -> None:
        self._load = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))
        self._spelled = partial(_spelled, "," if options.get("decimal") == "comma" else ".")
        corners = {
            name: (strip.start, strip.end) for name in strips for strip in [self._load(name)]
        }
        self._strips = [name for name in strips if corners[name][0]]
        self._left = min((corners[name][0][1] for name in self._strips), default=0)
        head_rows = HEAD_ROWS + (options.get("header") or 0)
        head = list(islice(self._filled_rows(self._strips), head_rows))
        widths = [len(row.cells) for row in head if len(row.cells) <= _NEAR]
        self._width = max([*widths, len(options.get("columns") or ())])
        wide = [name for name in self._strips if corners[name][1][1] - self._left >= self._width]
        far = {at for row in self._filled_rows(wide) for at in self._far_cells(row)}
        self._far = sorted(far)
        self.head = [self._narrowed(row) for row in head]

    def _filled_rows(self, strips: list[str]) -> Iterator[Row]:
        """The rows that hold something, without the empty cells at their ends."""
        for strip in map(self._load, strips):
            top, left = strip.start
            margin = [""] * (left - self._left)
            for line, values in enumerate(strip.to_python(), top + 1):
                if values.count("") < len(values):
                    while values[-1] == "":
                        values.pop()
                    cells = list(map(self._spelled, values))
                    if any(map(str.strip, cells)):
                        yield Row(line, margin + cells)

    def _far_cells(self, row: Row) -> Iterator[int]:
        return (at for at in range(self._width, len(row.cells)) if row.cells[at].strip())

    def _narrowed(self, row: Row) -> Row:
        cells = row.cells
        if len(cells) == self._width and not self._far:
            return row
        near = cells[: self._width] + [""] * (self._width - len(cells))
        return Row(row.line, near + [cells[at] if at < len(cells) else "" for at in self._far])

    def headings(self, header: Row) -> list[str]:
        """A far column is named by its place in the sheet, like any other without a heading."""
        if not header.line:
            return header.cells
        far = zip(header.cells[self._width :], self._far, strict=True)
        return header.cells[: self._width] + [cell or f"column_{at + 1}" for cell, at in far]

    def rows_below(self, line: int) -> Iterator[Row]:
        return (self._narrowed(row) for row in self._filled_rows(self._strips) if row.line > line)


def _is_notes(title: str, sheet: _Sheet) -> bool:
    """Whether it is lines of prose or of labelled facts, with no row that names columns."""
    rows = [[cell.strip() for cell in row.cells if cell.strip()] for row in sheet.head]
    if not rows or len(rows) >= HEAD_ROWS:
        return False
    top, is_narrow = rows[0], 2 * sum(len(row) == 1 for row in rows) > len(rows)
    opens_with_prose = len(top[0].split()) > 3 or top[0].endswith((".", ":", "!"))
    if not _ABOUT_THE_BOOK.fullmatch(title):
        return opens_with_prose and max(map(len, rows)) == 1
    has_facts = len(top) == 1 or opens_with_prose or is_value(top[-1]) or len(top[-1].split()) > 2
    return is_narrow or (max(map(len, rows)) == 2 and has_facts)


def _blocks(
    file: InputFile, name: str, sheet: _Sheet, header: Row, wanted: list[int]
) -> Iterator[Block]:
    return blocks_of(file, name, sheet.rows_below(header.line), len(header.cells), wanted)


@contextmanager
def _opened(file: InputFile) -> Iterator[tuple[Any, dict[str, list[str]]]]:
    """The workbook, and the strips of its sheets if they were cut."""
    calamine = require("python_calamine", "formats")
    with ExitStack() as stack:
        path, strips = stack.enter_context(file.unpacked()), {}
        try:
            if zipfile.is_zipfile(path) and file.head(2) == b"PK":
                folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="salton-"))
                with zipfile.ZipFile(path) as archive:
                    is_ods = ods_strips.CONTENT in archive.namelist()
                    copy = Path(folder, "strips.ods" if is_ods else "strips.xlsx")
                    cut = ods_strips.in_strips if is_ods else xlsx_strips.in_strips
                    strips = cut(file, archive, copy)
                    binary_sheets.check_xlsb(file, archive)
            elif file.head(4) == binary_sheets.XLS_MAGIC:
                binary_sheets.check_xls(file, path)
            if strips:
                book = calamine.CalamineWorkbook.from_path(copy)
            else:  # Without a name, calamine goes by the content: the extension may be wrong.
                book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes()))
        except (*_DAMAGE, calamine.CalamineError) as error:
            raise file.error(f"{_UNREADABLE}: {error}") from None
        with book:
            yield book, strips


def _tables(file: InputFile) -> Iterator[Table]:
    calamine = require("python_calamine", "formats")
    with _opened(file) as (book, strips):
        added = {name for names in strips.values() for name in names} - strips.keys()
        sheets = [sheet for sheet in book.sheets_metadata if sheet.name not in added]
        every = [sheet.name for sheet in sheets]
        shown = calamine.SheetVisibleEnum.Visible
        titles = [sheet.name for sheet in sheets if sheet.visible == shown]
        if wanted := file.options.get("sheet"):
            titles = [title for title in every if title.casefold() == wanted.casefold()]
            if not titles:
                raise file.error(f"no sheet {wanted!r}; there are {', '.join(every)}")
        elif hidden := [title for title in every if title not in titles]:
            file.note(f"left out hidden sheets, which --sheet can name: {', '.join(hidden)}")

        def load(title: str) -> _Sheet:
            try:
                return _Sheet(book, strips.get(title, [title]), file.options)
            except calamine.CalamineError as error:
                raise file.error(f"{_UNREADABLE}: {error}") from None

        @cache
        def has_table() -> bool:
            sheets = ((title, load(title)) for title in titles)
            return any(sheet.head and not _is_notes(title, sheet) for title, sheet in sheets)

        for title in titles:
            name = f"{file.name}, sheet {title!r}" if len(every) > 1 else file.name
            if _is_notes(title, sheet := load(title)) and has_table():
                file.note("left out, as it holds notes and no table; --sheet can name it", name)
                continue
            if sheet.head and (header := find_header(file, name, sheet.head)):
                blocks = partial(_blocks, file, name, sheet, header)
                yield Table(name, sheet.headings(header), blocks, ".")


def survey(file: InputFile) -> None:
    conversion.survey(file, _tables(file))


def read(file: InputFile) -> Iterator[Part]:
    return conversion.read(file, _tables(file))
