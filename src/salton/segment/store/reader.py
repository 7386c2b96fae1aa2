"""Reads the documents that writer.py wrote."""

from array import array
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import zstandard

from salton.jit.addresses import records
from salton.jit.arena import per_thread, reset, take
from salton.jit.bits import eight_bytes
from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import incref, made, new_bytes, set_list_item
from salton.jit.spans import I64, U8, Object, Records, address_of
from salton.segment.handle import HANDLE, DamagedPageError, Handle, read
from salton.segment.store.symbols import LONGEST_SHORT, SYMBOL_BYTES, TABLE_BYTES, decode
from salton.segment.store.writer import (
    FIRST_TABLE,
    OFFSET_BITS,
    PLAIN,
    ROW_BYTES,
    ZSTANDARD,
)
from salton.segment.stored import decoder
from salton.storage.paged import PagedFile

_OFFSET_MASK = (1 << OFFSET_BITS) - 1
_ROWS_AT_ONCE = 256
SCRATCH_BYTES = LONGEST_SHORT + SYMBOL_BYTES


@inline
def locate(segment: Handle, row: int) -> tuple[int, int, int]:
    """A document's offset in the file, its size there, and its coding."""
    entries = read(segment, segment.stored_rows + ROW_BYTES * row, ROW_BYTES + 8, np.uint8)
    start, end = eight_bytes(entries, 0) & _OFFSET_MASK, eight_bytes(entries, ROW_BYTES)
    return segment.stored + start, (end & _OFFSET_MASK) - start, entries[ROW_BYTES - 1]


@kernel
def unpacked(segment: Handle, row: int, scratch: U8) -> Object:
    """A short document's MessagePack as `bytes`, or 0 for a long one. No Python code runs."""
    offset, size, coding = locate(segment, row)
    if coding == ZSTANDARD:
        return 0
    if coding == PLAIN:
        return made(new_bytes(address_of(read(segment, offset, size, np.uint8)), size))
    start = TABLE_BYTES * (coding - FIRST_TABLE)
    table_size = min(segment.symbol_bytes - start, TABLE_BYTES)
    table = read(segment, segment.symbols + start, table_size, np.uint8)
    size = decode(table, read(segment, offset, size >> 1, np.uint16), scratch)
    return made(new_bytes(address_of(scratch), size))


@entry
def _unpack_rows(arena: I64, segments: Records[Handle], rows: I64, documents: Object) -> Object:
    """Put the short documents into the list `documents`, and return it."""
    reset(arena)
    scratch = take(arena, SCRATCH_BYTES, np.uint8)
    for index in range(len(rows)):
        document = unpacked(segments[0], rows[index], scratch)
        if document:
            set_list_item(documents, index, document)
    incref(documents)
    return documents


class Store:
    def __init__(self, file: PagedFile, handle: dict[str, float]) -> None:
        self._file, self._handle = file, handle
        self.decode = decoder(file)

    @property
    def rows(self) -> int:
        """More than the segment's documents, if some were replaced while it was built."""
        return self._file.sections["stored_rows"][1] // ROW_BYTES - 1

    @cached_property
    def _handles(self) -> Any:
        return records(HANDLE, [self._handle])

    def _short(self, rows: list[int]) -> list[bytes | None]:
        documents: list[bytes | None] = [None] * len(rows)
        try:
            _unpack_rows(per_thread.arena, self._handles, array("q", rows), documents)
        except DamagedPageError:
            raise self._file.damage(int(self._handles["damaged_page"][0])) from None
        return documents

    def _long(self, row: int) -> bytes:
        entries = self._file.read("stored_rows", ROW_BYTES * row, 2 * ROW_BYTES)
        start = int.from_bytes(entries, "little") & _OFFSET_MASK
        end = int.from_bytes(entries[ROW_BYTES:], "little") & _OFFSET_MASK
        return zstandard.decompress(self._file.read("stored", start, end - start))

    def document(self, row: int) -> dict[str, Any]:
        document: dict[str, Any] = self.decode(self._short([row])[0] or self._long(row))
        return document

    def encoded(self, wanted: Iterable[int]) -> Iterator[bytes]:
        """The MessagePack of some rows."""
        remaining = iter(wanted)
        while rows := list(islice(remaining, _ROWS_AT_ONCE)):
            for row, document in zip(rows, self._short(rows), strict=True):
                yield document or self._long(row)
