"""An open segment, and a snapshot: the segments of one commit, ready for the kernels.

Besides its lexicon, postings and stored documents, a segment file has a uint32 for each document in

    lengths     its weighted count of words in the default fields
    ranks       its id rank
    rows        by id rank: its stored row

numbering.py explains these numbers. A `.live` file has one section, `live`: a bitmap of the
documents that are not deleted.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salton.jit.addresses import address, plain_buffer, records
from salton.jit.arena import ArenaFullError, per_thread, with_larger_arena
from salton.jit.bits import LINE_WORDS
from salton.jit.compiler import Entry
from salton.schema.fields import ID, VALUES, WORDS, Schema
from salton.segment.handle import HANDLE, DamagedPageError, lines_for
from salton.segment.numbering import local_of, segment_of
from salton.segment.store.reader import Store
from salton.storage.manifest import SegmentEntry
from salton.storage.paged import PagedFile

Bitmap = NDArray[np.int64]
Numbers = NDArray[np.integer[Any]]
# `Snapshot.run` costs a fifth of a microsecond. So the kernels of every query are called directly,
# and after one of these their callers ask the snapshot to `recover`.
KERNEL_ERRORS = ArenaFullError, DamagedPageError


def set_bits(bitmap: Bitmap) -> Numbers:
    return np.flatnonzero(np.unpackbits(bitmap.view(np.uint8), bitorder="little").view(bool))


def bitmap_of(bits: Numbers, words: int) -> Bitmap:
    bitmap = np.zeros(words, np.int64)
    np.bitwise_or.at(bitmap, bits >> 6, np.int64(1) << (bits & 63))
    return bitmap


def has_bit(bitmap: Bitmap, bits: Any) -> Any:
    """1 or 0, for one bit or for each of an array."""
    return bitmap[bits >> 6] >> (bits & 63) & 1


def count_of(members: Bitmap) -> int:
    return int(np.bitwise_count(members.view(np.uint64)).sum())


class Segment:
    """Immutable: deleting gives another Segment over the same file."""

    def __init__(self, folder: Path, entry: SegmentEntry) -> None:
        self.entry = entry
        self.file = file = PagedFile(folder, entry.file)
        self.live: Bitmap | None = None
        self.bitmap_words = LINE_WORDS * lines_for(entry.documents)
        self.clusters = -(-entry.documents // entry.cluster_size)
        # For what is derived from the file alone, and so stays true after deletions.
        self.cache: dict[Any, Any] = {}
        # The fields of its `Handle`, but for those that a snapshot adds.
        self.handle: dict[str, float] = {
            **file.facts,
            **{name: offset for name, (offset, _) in file.sections.items()},
            "address": file.address,
            "pages": file.pages,
            "seed": file.seed,
            "verified": address(np.frombuffer(file.verified, np.uint8)),
            "damaged_page": -1,
        }
        self.store = Store(file, self.handle)

    def with_live(self, entry: SegmentEntry, live: Bitmap) -> "Segment":
        changed = copy(self)
        changed.entry, changed.live = entry, live
        stems = int(self.file.read("tag_starts", 4, 4).cast("I")[0])
        counts = np.zeros(stems, np.uint32)
        changed.handle = self.handle | {"live": address(live), "live_counts": address(counts)}
        return changed

    def without(self, documents: Numbers) -> "Segment":
        """Delete distinct live documents. The entry names no `.live` file until one is written."""
        live = self.live
        if live is None:
            everything = np.arange(self.bitmap_words * 64, dtype=np.int32) < self.entry.documents
            live = np.packbits(everything, bitorder="little").view(np.int64)
        entry = replace(
            self.entry,
            live=None,
            live_documents=self.entry.live_documents - len(documents),
            live_words=self.entry.live_words - int(self.numbers("lengths")[documents].sum()),
        )
        return self.with_live(entry, live & ~bitmap_of(documents, self.bitmap_words))

    def numbers(self, section: str) -> NDArray[np.uint32]:
        if section not in self.cache:
            self.cache[section] = self.file.array(section, np.uint32)
        return self.cache[section]  # type: ignore[no-any-return]

    def live_documents(self) -> Numbers:
        return np.arange(self.entry.documents) if self.live is None else set_bits(self.live)

    def document(self, id_rank: int) -> dict[str, Any]:
        return self.store.document(self.file.read("rows", 4 * id_rank, 4).cast("I")[0])

    def stored_rows(self, documents: Numbers) -> NDArray[np.uint32]:
        return self.numbers("rows")[self.numbers("ranks")[documents]]

    def encoded(self, documents: Numbers) -> Iterator[bytes]:
        """The stored form of some documents, in order of arrival."""
        return self.store.encoded(np.sort(self.stored_rows(documents)).data)


def open_segment(folder: Path, entry: SegmentEntry, known: Segment | None = None) -> Segment:
    """`known` is the same file under an earlier commit, whose mapping and caches are kept."""
    if known and known.entry == entry:
        return known
    if entry.live is None:  # Not `known`, which has deletions if a backup has been restored.
        return Segment(folder, entry)
    segment = known or Segment(folder, entry)
    return segment.with_live(entry, PagedFile(folder, entry.live).array("live", np.int64))


class Snapshot:
    def __init__(
        self,
        schema: Schema,
        segments: Sequence[Segment],
        attachments: Mapping[str, PagedFile] | None = None,
    ) -> None:
        self.schema = schema
        self.attachments = attachments or {}
        ids = schema.fields.get(ID)  # The first document adds it.
        self.id_tag = ids.tag(VALUES) if ids else 0
        self.has_integer_ids = ids is not None and ids.kind != "text"
        # For what is derived from this commit.
        self.cache: dict[Any, Any] = {}
        self.segments = tuple(segments)
        self.documents = sum(segment.entry.live_documents for segment in segments)
        self.words = sum(segment.entry.live_words for segment in segments)
        self.clusters = sum(segment.clusters for segment in segments)
        # A set of documents is one bitmap, with each segment's part starting on a line.
        self.first_words = list(accumulate((each.bitmap_words for each in segments), initial=0))
        self.bitmap_words = self.first_words[-1]
        tags = np.array([field.tag(WORDS) for field in schema.searched], np.int64)
        shared = {"default_tags": address(tags), "default_count": len(tags)}
        self._handles = records(HANDLE, [segment.handle | shared for segment in segments])
        self._handles["number"] = np.arange(len(segments))
        self._handles["first_word"] = self.first_words[:-1]
        self.handles = plain_buffer(self._handles)

    def run(self, kernel: Entry, *args: Any) -> Any:
        """Call a kernel whose first parameters are an arena and the segments' handles."""
        try:
            return kernel.call(per_thread.arena, self.handles, *args)
        except KERNEL_ERRORS as error:
            return self.recover(error, kernel, *args)

    def recover(self, error: Exception, kernel: Entry, *args: Any) -> Any:
        """Run a kernel again that has found its arena full, or say which file is damaged."""
        if isinstance(error, ArenaFullError):
            with suppress(DamagedPageError):
                return with_larger_arena(kernel, self.handles, *args)
        pages = self._handles["damaged_page"]
        number = int(pages.argmax())
        raise self.segments[number].file.damage(int(pages[number])) from None

    def attachment(self, name: str) -> bytes | None:
        file = self.attachments.get(name)
        return None if file is None else bytes(file.read("data"))

    def parts(self, bitmap: Bitmap) -> list[Bitmap]:
        """Each segment's part of a set, as a view."""
        return [bitmap[first:end] for first, end in pairwise(self.first_words)]

    def split(self, bitmap: Bitmap) -> Iterator[tuple[Segment, Numbers]]:
        """Each segment, with its documents that are in the set."""
        return zip(self.segments, map(set_bits, self.parts(bitmap)), strict=True)

    def document(self, hit: int) -> dict[str, Any]:
        return self.segments[segment_of(hit)].document(local_of(hit))
