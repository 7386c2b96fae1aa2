"""Delimited text to cells. The standard library is the rule; Arrow speeds up regular stretches."""

import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton import limits
from salton.ingest.formats.files import PART_BYTES, TOO_DENSE, InputFile
from salton.ingest.formats.tables.layout import HEAD_ROWS, Block, Row, blocks_of
from salton.ingest.frames import arrow_values

_QUOTE, _NEWLINE, _RETURN = b'"\n\r'
_LONGEST_FAST_ROW = 16 * PART_BYTES
_BAD_QUOTE = 'a quote is not closed; inside a quoted value, write a quote as ""'
_ENDLESS_QUOTE = (
    f"a quote is not closed within {limits.RECORD_LINES:,} lines "
    f"or {limits.DOCUMENT_BYTES >> 20} MB, which is the most that a row takes"
)


def _private_csv() -> Any:
    """A second instance of the parser behind `csv`, whose limit on a cell is not the program's."""
    spec: Any = find_spec("_csv")
    parser = module_from_spec(spec)
    spec.loader.exec_module(parser)
    parser.field_size_limit(2**31 - 1)  # Rows are bounded before they reach it.
    return parser


csv = _private_csv()


def find_delimiter(start: str, usual: str) -> str:
    """The delimiter that cuts the most rows into the same number of cells."""

    def regularity(delimiter: str) -> tuple[int, int]:
        reader = csv.reader(io.StringIO(start), delimiter=delimiter, skipinitialspace=True)
        widths = [len(row) for row in islice(filter(None, reader), HEAD_ROWS)]
        counts = Counter(width for width in widths if width > 1)
        width, count = max(counts.items(), key=lambda item: item[::-1], default=(0, 0))
        cuts_first = max(widths[:1], default=0) > 1
        if delimiter != usual and 2 * count <= len(widths) and not cuts_first:
            return 0, 0  # A few stray ones in a table of one column.
        return count + cuts_first, width

    return max(dict.fromkeys([usual, ",", ";", "\t", "|"]), key=regularity)


def split_rows(
    file: InputFile, lines: Iterable[str], delimiter: str, first: int, quotes: bool = True
) -> Iterator[Row]:
    """A row with a stray quote costs only its own line: the lines after it are read again."""
    source, again, taken = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        size = given = delimiters = 0
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            if len(taken) == 1:
                size, given, delimiters = len(line), 1, 0
                yield line
                continue
            size += len(line)
            if size > limits.DOCUMENT_BYTES or len(taken) > limits.RECORD_LINES:
                if not file.options.get("skip_bad") and delimiter != "\t":
                    raise file.error(_ENDLESS_QUOTE, first)
                raise csv.Error
            # The parser takes four bytes a character, so lines wait for a closing quote.
            if '"' in line.replace('""', ""):
                delimiters += line.count(delimiter)
                if delimiters > limits.RECORD_VALUES:
                    raise file.error(TOO_DENSE, first)
                yield from taken[given:]
                given = len(taken)

    def reader(lines: Iterable[str], strict: bool) -> Iterator[list[str]]:
        quoting: Any = csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE
        rows: Iterator[list[str]] = csv.reader(
            lines, delimiter=delimiter, skipinitialspace=True, strict=strict, quoting=quoting
        )
        return rows

    while True:
        try:
            for cells in reader(feed(), strict=True):
                yield Row(first, cells)
                first += len(taken)
                taken.clear()
            return
        except csv.Error:
            if delimiter == "\t":  # Most programs that write tabs quote nothing.
                yield Row(first, taken[0].rstrip("\n").split("\t"))
            elif taken[0].count('"') % 2 == 0:
                yield Row(first, next(reader(taken[:1], strict=False)))
            else:
                file.reject(_BAD_QUOTE, first)
            again.extendleft(reversed(taken[1:]))
            first += 1
            taken.clear()


def _with_newlines(block: bytes) -> bytes:
    data = np.frombuffer(block, np.uint8)
    if (data.take(np.flatnonzero(data == _RETURN) + 1, mode="clip") == _NEWLINE).all():
        return block.replace(b"\r", b"")  # Many times as fast as looking for two bytes.
    return block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def _line_blocks(file: InputFile, skipped_lines: int, last_line: int | None) -> Iterator[bytes]:
    for block in file.blocks():
        if b"\r" in block:
            block = _with_newlines(block)
        if last_line is not None:
            lines = list(islice(io.BytesIO(block), last_line))
            block, last_line = b"".join(lines), last_line - len(lines)
        if skipped_lines:
            *dropped, block = block.split(b"\n", skipped_lines)
            skipped_lines -= len(dropped)
        if block and not skipped_lines:
            yield block


def _decoded(file: InputFile, blocks: Iterable[bytes], first: int) -> Iterator[str]:
    for block in blocks:
        try:
            yield from io.StringIO(block.decode())
        except UnicodeDecodeError as error:
            raise file.error(file.undecodable, first + block.count(b"\n", 0, error.start)) from None
        first += block.count(b"\n")


def _regular_rows(block: bytes, delimiter: str) -> tuple[int, NDArray[np.int64]]:
    """The size of the block's whole rows, and how many lines lie before each row and after all.

    The size is 0 unless every quote opens a cell, closes one or is doubled.
    """
    data = np.frombuffer(block, np.uint8)
    quotes, newlines = np.flatnonzero(data == _QUOTE), np.flatnonzero(data == _NEWLINE)
    ends = np.flatnonzero(quotes.searchsorted(newlines) % 2 == 0)
    size = int(newlines[ends[-1]]) + 1 if len(ends) else 0
    quotes = quotes[quotes < size]
    opening, closing = quotes[::2], quotes[1::2]
    beside = np.concatenate([data[opening[opening > 0] - 1], data[closing + 1]])
    is_regular = np.isin(beside, [ord(delimiter), _QUOTE, _NEWLINE]).all()
    return size if is_regular else 0, np.concatenate([[0], ends + 1])


def _arrow_columns(rows: bytes, delimiter: str, width: int, wanted: list[int]) -> list[list[str]]:
    import pyarrow
    from pyarrow import csv as arrow

    names = list(map(str, range(width)))
    table = arrow.read_csv(
        pyarrow.py_buffer(rows),
        arrow.ReadOptions(column_names=names, use_threads=False, block_size=len(rows) + 1),
        arrow.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
        arrow.ConvertOptions(
            column_types=dict.fromkeys(names, pyarrow.string()),
            include_columns=[names[at] for at in wanted],
        ),
    )
    return list(map(arrow_values, table.columns))


def split_blocks(
    file: InputFile,
    delimiter: str,
    quotes: bool,
    skipped_lines: int,
    last_line: int | None,
    width: int,
    wanted: list[int],
) -> Iterator[Block]:
    blocks, first, rest = _line_blocks(file, skipped_lines, last_line), skipped_lines + 1, b""
    is_worth_arrow = len(file.head(2 * PART_BYTES)) == 2 * PART_BYTES and find_spec("pyarrow")
    for block in blocks if quotes and is_worth_arrow else ():
        rest += block
        size, starts = _regular_rows(rest, delimiter)
        if len(starts) == 1 and len(rest) < _LONGEST_FAST_ROW:
            continue
        if not size:
            break
        rows, rest = rest[:size], rest[size:]
        columns = None
        with suppress(ValueError):  # Ragged rows and bytes that are no UTF-8 are judged below.
            if not rows.startswith(b"\xef\xbb\xbf"):
                columns = _arrow_columns(rows, delimiter, width, wanted)
        if columns and len(columns[0]) == len(starts) - 1:
            yield Block(list(columns), (starts[:-1] + first).tolist(), size)
        else:
            split = split_rows(file, _decoded(file, [rows], first), delimiter, first)
            yield from blocks_of(file, file.name, split, width, wanted)
        first += int(starts[-1])
    split = split_rows(file, _decoded(file, chain([rest], blocks), first), delimiter, first, quotes)
    yield from blocks_of(file, file.name, split, width, wanted)
