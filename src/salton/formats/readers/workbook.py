"""Spreadsheets. Every visible sheet is a table, whose cells are judged like those of a CSV file."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from salton.extras import require
from salton.formats.files import InputFile, Part
from salton.formats.tables import conversion
from salton.formats.tables.layout import HEAD_ROWS, Block, Row, Table, blocks_of, find_header
from salton.formats.tables.spellings import day_or_moment


def _spelled(value: Any) -> str:
    if isinstance(value, float):  # Spreadsheets show 15 digits; the rest is noise from arithmetic.
        return str(int(value)) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}"
    if isinstance(value, str):
        return value.replace("\r\n", "\n")
    return str(day_or_moment(value) if hasattr(value, "date") else value)


def _rows(sheet: Any) -> Iterator[Row]:
    for line, values in enumerate(sheet.iter_rows(), 1):
        yield Row(line, list(map(_spelled, values)))


def _blocks(
    file: InputFile, name: str, sheet: Any, header: Row, wanted: list[int]
) -> Iterator[Block]:
    rows = islice(_rows(sheet), header.line, None)
    return blocks_of(file, name, rows, len(header.cells), wanted)


def _tables(file: InputFile) -> Iterator[Table]:
    calamine = require("python_calamine", "formats")
    try:
        with file.binary() as stream:
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(stream.read()))
        shown = calamine.SheetVisibleEnum.Visible
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == shown]
        if wanted := file.options.get("sheet"):
            titles = [title for title in book.sheet_names if title.casefold() == wanted.casefold()]
            if not titles:
                raise file.error(f"no sheet {wanted!r}; there are {', '.join(book.sheet_names)}")
        elif hidden := [title for title in book.sheet_names if title not in titles]:
            file.note(f"left out hidden sheets, which --sheet can name: {', '.join(hidden)}")
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            name = f"{file.name}, sheet {title!r}" if len(book.sheet_names) > 1 else file.name
            filled = (row for row in _rows(sheet) if any(row.cells)) if sheet.start else iter(())
            head = list(islice(filled, HEAD_ROWS + (file.options.get("header") or 0)))
            if head and (header := find_header(file, name, head)):
                yield Table(name, header.cells, partial(_blocks, file, name, sheet, header), ".")
    except calamine.CalamineError as error:
        raise file.error(f"not a workbook that can be read: {error}") from None


def survey(file: InputFile) -> None:
    conversion.survey(file, _tables(file))


def read(file: InputFile) -> Iterator[Part]:
    return conversion.read(file, _tables(file))
