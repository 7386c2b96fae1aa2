"""Writes a segment's documents, so that each can be read without any other.

    stored          each document's MessagePack map, in order of arrival, in one of three codings
    stored_rows     six bytes for each row, and for the end: five of its offset, one of its coding
    symbols         the tables of symbols.py; all but the last are padded to the largest size

A coding is PLAIN, ZSTANDARD (one frame), or FIRST_TABLE plus the number of a table.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import zstandard
from msgspec import Raw, msgpack
from numpy.typing import NDArray

from salton.jit.compiler import entry, kernel
from salton.jit.memory import mapped_zeros
from salton.jit.spans import I64, U8, address_of, span_at
from salton.segment.lexicon import copy_key
from salton.segment.store.symbols import (
    GROUP_BYTES,
    LONGEST_SHORT,
    SYMBOL_BYTES,
    TABLE_BYTES,
    Encoder,
    encode,
    measure,
    new_encoder,
)
from salton.segment.store.training import train
from salton.segment.stored import encode_plain
from salton.storage.paged import PagedWriter

PLAIN, ZSTANDARD, FIRST_TABLE = range(3)
ROW_BYTES, OFFSET_BITS = 6, 40
_MOST_TABLES = 256 - FIRST_TABLE
_SAMPLE_BYTES = 8 * 2**20
# A table takes room and time too.
_WORTH_A_TABLE, _WORTH_ANOTHER = 2**17, 2**21
# How often a pair must occur in a sample if more text will follow, and if none will.
_FEWEST_USES, _FEWEST_LAST_USES = 3, 8
# A table is replaced once it leaves text so much larger than it left its own sample, or saves half
# as much.
_WORN_OUT = 1.7
# One that saves less than this is replaced too, but only each time that the store has doubled.
_POOR_SHARE = 0.75
_PADDING = bytes(SYMBOL_BYTES)
_undecoded_items = msgpack.Decoder(list[Raw]).decode
_NO_TABLE = new_encoder(np.zeros(0, np.int64), 0)


class Encoded(NamedTuple):
    """The MessagePack of some documents, one after another, and then padding."""

    data: memoryview
    sizes: NDArray[np.int64]

    def parted(self) -> list[bytes]:
        ends = pairwise([0, *self.sizes.cumsum().tolist()])
        return [self.data[start:end].tobytes() for start, end in ends]


def encode_all(documents: Iterable[Any]) -> Encoded:
    """As `encode_plain` would each. One list, parted afterwards, is twice as fast."""
    data = encode_plain([*documents, _PADDING])
    sizes = np.fromiter(map(len, _undecoded_items(data)), np.int64)
    return Encoded(memoryview(data)[len(data) - sizes.sum() :], sizes[:-1])


class _Output(NamedTuple):
    data: U8
    sizes: I64  # Given for the long documents, whose frames are ready.
    codings: U8


@kernel
def _next_group(text: U8, sizes: I64, codings: U8) -> tuple[U8, I64]:
    """As many of the first documents as can be encoded together, and their sizes."""
    count = size = 0
    while (
        count < len(sizes) and codings[count] >= FIRST_TABLE and size + sizes[count] <= GROUP_BYTES
    ):
        count, size = count + 1, size + sizes[count]
    return text[:size], sizes[:count]


@entry
def _encode_all(encoder: Encoder, text: U8, sizes: I64, frames: U8, out: _Output) -> int:
    """Returns the size of the data. What its symbols would not shorten becomes PLAIN."""
    start = framed = written = place = 0
    group = text[:0]
    for row in range(len(sizes)):
        if out.codings[row] >= FIRST_TABLE and place == len(group):
            group, own_sizes = _next_group(text[start:], sizes[row:], out.codings[row:])
            measure(encoder, group, own_sizes)
            place = 0
        document, start = text[start : start + sizes[row]], start + sizes[row]
        if out.codings[row] == ZSTANDARD:
            document, framed = frames[framed : framed + out.sizes[row]], framed + out.sizes[row]
        size = len(document)
        if out.codings[row] >= FIRST_TABLE:
            codes = span_at(address_of(out.data) + written, size, np.uint16)
            size, place = 2 * encode(encoder, group, place, place + size, codes), place + size
            out.codings[row] *= size < len(document)
        if out.codings[row] < FIRST_TABLE:
            size = copy_key(out.data, written, document) - written
        out.sizes[row], written = size, written + size
    return written


class _Coded:
    """Documents as they are written."""

    def __init__(self, documents: Encoded, encoder: Encoder, coding: int) -> None:
        text, sizes = documents
        is_short = sizes <= LONGEST_SHORT
        self.codings = np.where(is_short, coding, ZSTANDARD).astype(np.uint8)
        self.short_bytes, self.sizes = int(sizes[is_short].sum()), sizes.copy()
        ends, compress = sizes.cumsum(), zstandard.ZstdCompressor().compress
        frames = [
            compress(text[ends[row] - sizes[row] : ends[row]])
            for row in np.flatnonzero(~is_short).tolist()
        ]
        self.sizes[~is_short] = list(map(len, frames))
        data = np.empty(self.sizes.sum() + 2 * LONGEST_SHORT, np.uint8)
        out = _Output(data, self.sizes, self.codings)
        self.data = data[: _encode_all(encoder, text, sizes, b"".join([*frames, _PADDING]), out)]
        self.share = int(self.sizes[is_short].sum()) / max(self.short_bytes, 1)


class StoreWriter:
    """Documents wait until there are enough to learn a table from."""

    def __init__(self, file: PagedWriter) -> None:
        self._file = file
        self._encoder, self._coding = _NO_TABLE, PLAIN
        self._tables: list[bytes] = []
        self._worn_out_share, self._size_when_learned = 0.0, 0
        self._waiting: list[Encoded] = []
        self._waiting_bytes = 0
        self._rows: list[NDArray[np.int64]] = []
        self._size = 0

    def add(self, documents: Encoded) -> None:
        if self._tables and not self._waiting:
            coded = _Coded(documents, self._encoder, self._coding)
            if not self._needs_new_table(coded):
                self._write(coded)
                return
        self._waiting.append(documents)
        self._waiting_bytes += len(documents.data)
        if self._waiting_bytes >= _SAMPLE_BYTES:
            self._write_waiting(_FEWEST_USES)

    def _needs_new_table(self, coded: _Coded) -> bool:
        is_poor = coded.share > _POOR_SHARE and self._size > 2 * self._size_when_learned
        return coded.short_bytes >= _WORTH_A_TABLE and (
            is_poor or coded.share > self._worn_out_share
        )

    def _write_waiting(self, fewest_uses: int) -> None:
        parts = [np.frombuffer(data, np.uint8, sizes.sum()) for data, sizes in self._waiting]
        text = mapped_zeros(sum(map(len, parts)) + len(_PADDING), np.uint8)
        sample = np.concatenate(parts, out=text[: -len(_PADDING)])
        documents = Encoded(text.data, np.concatenate([each.sizes for each in self._waiting]))
        self._waiting, self._waiting_bytes, parts = [], 0, []
        if documents.sizes.max() > LONGEST_SHORT:
            sample = sample[np.repeat(documents.sizes <= LONGEST_SHORT, documents.sizes)]
        is_worth_it = len(sample) >= (_WORTH_ANOTHER if self._tables else _WORTH_A_TABLE)
        if is_learning := is_worth_it and len(self._tables) < _MOST_TABLES:
            self._encoder, self._coding = (
                train(sample, fewest_uses),
                FIRST_TABLE + len(self._tables),
            )
            self._tables.append(np.asarray(self._encoder.symbols).tobytes())
        self._write(coded := _Coded(documents, self._encoder, self._coding))
        if is_learning:
            self._worn_out_share = min(_WORN_OUT * coded.share, (1 + coded.share) / 2)
            self._size_when_learned = self._size

    def _write(self, coded: _Coded) -> None:
        self._file.append("stored", coded.data)
        starts = self._size + coded.sizes.cumsum() - coded.sizes
        self._rows.append(starts | coded.codings.astype(np.int64) << OFFSET_BITS)
        self._size += len(coded.data)

    def finish(self) -> dict[str, int]:
        """Returns facts for the file."""
        if self._waiting:
            self._write_waiting(_FEWEST_LAST_USES)
        rows = np.concatenate([*self._rows, [self._size]]).view(np.uint8).reshape(-1, 8)
        self._file.append("stored_rows", rows[:, :ROW_BYTES].tobytes())
        padded = [table.ljust(TABLE_BYTES, b"\0") for table in self._tables[:-1]]
        self._file.append("symbols", symbols := b"".join(padded + self._tables[-1:]))
        self._encoder, self._tables, self._rows = _NO_TABLE, [], []
        return {"symbol_bytes": len(symbols)}
