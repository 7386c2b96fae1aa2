"""Documents on their way from the worker that read them to the one that builds their shard.

A spill is a folder with a file for each shard. That holds Zstandard frames, each after its size
in 8 bytes, and a frame holds a MessagePack list of `_Parcel`.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import zstandard

from salton.distributed.layout import shard_of
from salton.errors import CorruptIndexError, Ordinal
from salton.ingest.formats.files import InputFile, Part, Run
from salton.schema.fields import ID
from salton.segment.stored import decode
from salton.storage.files import storage_errors

_BUFFER_BYTES = 16 * 2**20


class _Parcel(msgspec.Struct, array_like=True):
    """What one shard gets of one part of a file."""

    key: bytes
    name: bytes
    is_tracked: bool
    holds_records: bool
    has_lines: bool
    places: list[int | None]
    documents: list[bytes]
    withdrawn: list[str] = []


_unpack = msgspec.msgpack.Decoder(list[_Parcel]).decode


class SpillWriter:
    def __init__(self, folder: Path, shards: int) -> None:
        self._folder, self._shards = folder, shards
        self._counts = Counter[int]()
        self._waiting: dict[int, list[_Parcel]] = defaultdict(list)
        self._size = 0
        with storage_errors(folder):
            folder.mkdir()

    def add(self, file: InputFile, part: Part, encoded: list[bytes]) -> None:
        name = (part.name or file.name).encode(errors="surrogatepass")
        is_tracked, has_lines = file.ids is not None, not isinstance(part.places[0], Ordinal)
        parcels: dict[int, _Parcel] = defaultdict(
            lambda: _Parcel(file.key, name, is_tracked, file.holds_records, has_lines, [], [])
        )
        for document, place, stored in zip(part.documents, part.places, encoded, strict=True):
            parcel = parcels[shard_of(document[ID], self._shards)]
            parcel.places.append(place and int(place))
            parcel.documents.append(stored)
        for shard, parcel in parcels.items():
            self._waiting[shard].append(parcel)
            self._counts[shard] += len(parcel.documents)
        self._size += sum(map(len, encoded))
        if self._size >= _BUFFER_BYTES:
            self._flush()

    def withdraw(self, file: InputFile) -> None:
        """They keep their place among the documents, as a later file can bring a record back."""
        by_shard = defaultdict(list)
        for id in file.withdrawn:
            by_shard[shard_of(id, self._shards)].append(id)
        for shard, own in by_shard.items():
            self._waiting[shard].append(_Parcel(file.key, b"", False, True, False, [], [], own))
            self._counts[shard] += len(own)

    def finish(self) -> dict[int, "Spill"]:
        self._flush()
        return {shard: Spill(self._folder / str(shard), n) for shard, n in self._counts.items()}

    def _flush(self) -> None:
        compress = zstandard.ZstdCompressor(level=-1, write_checksum=True).compress
        for shard, parcels in self._waiting.items():
            frame = compress(msgspec.msgpack.encode(parcels))
            with storage_errors(self._folder), (self._folder / str(shard)).open("ab") as file:
                file.write(len(frame).to_bytes(8) + frame)
        self._waiting.clear()
        self._size = 0


class Spill(NamedTuple):
    """One shard's file, and how many documents and withdrawals were written to it."""

    path: Path
    entries: int

    def parts(self, run: Run) -> Iterator[tuple[InputFile, Part]]:
        count = 0
        for parcel in self._parcels():
            name = parcel.name.decode(errors="surrogatepass")
            file = InputFile(os.fsdecode(parcel.key), name, name, run)
            file.holds_records, file.ids = parcel.holds_records, [] if parcel.is_tracked else None
            places = [at if parcel.has_lines else Ordinal(at or 0) for at in parcel.places]
            documents = list(map(decode, parcel.documents))
            file.withdrawn = dict.fromkeys(parcel.withdrawn)
            count += len(documents) + len(parcel.withdrawn)
            yield file, Part(documents, places, sum(map(len, parcel.documents)))
        if count != self.entries:
            raise CorruptIndexError(f"it has {count} of {self.entries} entries", self.path)

    def _parcels(self) -> Iterator[_Parcel]:
        with storage_errors(self.path), self.path.open("rb") as file:
            while size := file.read(8):
                try:
                    parcels = _unpack(zstandard.decompress(file.read(int.from_bytes(size))))
                except zstandard.ZstdError as error:
                    raise CorruptIndexError(str(error), self.path) from None
                yield from parcels
