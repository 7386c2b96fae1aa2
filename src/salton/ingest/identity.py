"""Giving every document of a file an id that reading the file again would give it too."""

import unicodedata
from collections import Counter
from operator import methodcaller
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from salton.indexing.sources import Document
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.tables.names import field_name
from salton.jit.bits import prefetch, shift_right
from salton.jit.compiler import entry, inline
from salton.jit.spans import I64, address_of
from salton.schema.fields import ID

DISPLACED_ID = "original_id"
_encode = msgspec.json.Encoder(order="sorted", enc_hook=str).encode
_spelled = "{:016x}".format
_LONGEST_ROW = 2**16  # Normalising a whole book would take longer than reading it.
_MIXER = 0x2545F4914F6CDD1D
id_of = methodcaller("get", ID)


def digest(document: Document) -> int:
    """The same for rows that differ only in how accents and spaces are encoded."""
    try:
        if len(encoded := _encode(document)) < _LONGEST_ROW and not encoded.isascii():
            encoded = unicodedata.normalize("NFC", encoded.decode()).replace("\xa0", " ").encode()
        return xxh3_64_intdigest(encoded)
    except (TypeError, ValueError, RecursionError):  # The index will say what is wrong with it.
        return xxh3_64_intdigest(ascii(list(document)).encode())


def content_id(document: Document) -> str:
    return _spelled(digest(document))


@entry
def _add_hashes(slots: I64, hashes: I64, repeats: I64) -> int:
    """List the places of the hashes that are there already, and count them. 0 is no hash."""
    count, mask = 0, len(slots) - 1
    for place in range(len(hashes)):
        prefetch(address_of(slots) + 8 * _home(hashes[min(place + 16, len(hashes) - 1)], slots))
        slot = _home(hashes[place], slots)
        while hashes[place] and slots[slot] and slots[slot] != hashes[place]:
            slot = slot + 1 & mask
        if hashes[place] and slots[slot]:
            repeats[count], count = place, count + 1
        elif hashes[place]:
            slots[slot] = hashes[place]
    return count


@inline
def _home(hashed: int, slots: I64) -> int:
    """Python's hash of an integer is the integer, so it is mixed first."""
    return shift_right(hashed * _MIXER, 33) * len(slots) >> 31


class SeenHashes:
    """A set of hashes, in less than a quarter of the memory that Python's would take."""

    def __init__(self) -> None:
        self._slots, self._count = np.zeros(2**10, np.int64), 0

    def add(self, hashes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns the places of those that were there already, or come earlier in `hashes`."""
        self._count += len(hashes)
        if 4 * self._count > 3 * len(self._slots):
            old, self._slots = (
                self._slots,
                np.zeros(1 << (self._count * 4 // 3).bit_length(), np.int64),
            )
            _add_hashes(self._slots, old, old[:0])
        repeats = np.empty(len(hashes), np.int64)
        return repeats[: _add_hashes(self._slots, np.where(hashes, hashes, _MIXER), repeats)]


def is_blank(id: Any) -> bool:
    return id is None or id == "" or id != id


def _plain(id: Any) -> Any:
    if type(id) is dict and len(id) == 1:  # MongoDB's {"$oid": "..."}.
        (id,) = id.values()
    if type(id) is float and id.is_integer():
        return int(id)
    return id if isinstance(id, str | int | float | dict | list | None) else str(id)


def take_ids(file: InputFile, part: Part, column: str | None) -> Part:
    """Moves the ids from their column to `id`. Where the user named it, no row may lack one."""
    kept = []
    for row, document in enumerate(part.documents):
        key = _key_of(document, column)
        if column and (key is None or is_blank(document[key])):
            shown = ", ".join(map(str, list(document)[:20]))
            reason = f"the id is missing; this record has {shown}"
            file.skip(file.error(reason, part.places[row], column))
            continue
        kept.append(row)
        if key is not None:
            id = _plain(document[key] if column or key == ID else document.pop(key))
            if key != ID and not is_blank(displaced := document.pop(ID, None)):
                document[DISPLACED_ID] = displaced
            part.documents[row] = {ID: id} | document | {ID: id}
    return with_rows(part, kept)


def _key_of(document: Document, column: str | None) -> str | None:
    for name in (column,) if column else (ID, "_id", "ID", "Id"):
        if name in document:
            return name
    wanted = column and field_name(column)
    return next((key for key in document if field_name(key) == wanted), None) if wanted else None


def unnumber_repeats(part: Part, seen: set[str]) -> None:
    """A library record that one file has twice counts twice, as it does in that database."""
    for document in part.documents:
        if (id := str(document.get(ID))) in seen:
            document.pop(ID, None)
        seen.add(id)


def with_rows(part: Part, rows: list[int]) -> Part:
    if len(rows) == len(part.documents):
        return part
    documents, places = [part.documents[row] for row in rows], [part.places[row] for row in rows]
    return part._replace(documents=documents, places=places)


class StableIds:
    """Ids from content, for one file. Equal rows are told apart by counting them."""

    def __init__(self, as_integers: bool) -> None:
        self._as_integers = as_integers
        self._seen = SeenHashes()
        self._repeats: Counter[int] = Counter()

    def complete(self, documents: list[Document]) -> None:
        rows = [row for row, id in enumerate(map(id_of, documents)) if is_blank(id)]
        for row in rows:
            documents[row].pop(ID, None)
        hashes = [digest(documents[row]) for row in rows]
        for at in self._seen.add(np.array(hashes, np.uint64).view(np.int64)).tolist():
            self._repeats[hashes[at]] += 1
            hashes[at] = xxh3_64_intdigest(b"%d %d" % (hashes[at], self._repeats[hashes[at]]))
        for row, number in zip(rows, hashes, strict=True):
            id = number >> 2 if self._as_integers else _spelled(number)
            documents[row] = {ID: id} | documents[row]
