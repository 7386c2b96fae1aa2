"""Delimited text to cells. The standard library is the rule; a kernel does regular stretches."""

import io
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from importlib.util import find_spec, module_from_spec
from itertools import chain, islice
from typing import Any

import numpy as np

from salton import limits
from salton.ingest.formats.files import PART_BYTES, TOO_DENSE, InputFile
from salton.ingest.formats.tables.layout import HEAD_ROWS, Block, Row, blocks_of
from salton.ingest.formats.tables.quick_rows import whole_rows

_NEWLINE, _RETURN = b"\n\r"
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


def _is_worth_a_kernel(file: InputFile) -> bool:
    return len(file.head(PART_BYTES)) == PART_BYTES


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
    is_usual = quotes and delimiter.isascii() and delimiter not in ' "\r\n'
    for block in blocks if is_usual and _is_worth_a_kernel(file) else ():
        rest += block
        rows = whole_rows(rest, delimiter, width, wanted)
        if rows and not rows.size and len(rest) < _LONGEST_FAST_ROW:
            continue
        if not rows or not rows.size:
            break
        if rows.columns:
            yield Block(list(rows.columns), [first + line for line in rows.starts[:-1]], rows.size)
        else:
            split = split_rows(file, _decoded(file, [rest[: rows.size]], first), delimiter, first)
            yield from blocks_of(file, file.name, split, width, wanted)
        first, rest = first + rows.starts[-1], rest[rows.size :]
    split = split_rows(file, _decoded(file, chain([rest], blocks), first), delimiter, first, quotes)
    yield from blocks_of(file, file.name, split, width, wanted)
