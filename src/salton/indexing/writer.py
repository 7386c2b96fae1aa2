"""Changes to an index, from the first file written to the commit."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salton.errors import InputError, SaltonError
from salton.indexing.builder import SegmentBuilder
from salton.indexing.clustering.algorithm_s import algorithm_s
from salton.indexing.clustering.contents import Arrange
from salton.indexing.clustering.layout import Clusterer
from salton.indexing.clustering.requests import ATTACHMENT, RequestClusters, decode_request_clusters
from salton.indexing.columns import Columns
from salton.indexing.fingerprint import fingerprint
from salton.indexing.ids import Numbering, check_types, listed_ids
from salton.indexing.merging import Stored, next_merge
from salton.indexing.sources import Batch, Progress, Source
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.fields import ID, FieldSettings, Schema, check_default_kinds, decode_schema
from salton.schema.naming import check_default_fields, warn_of_unused_declarations
from salton.schema.settings import Settings, rebuilding
from salton.segment.lexicon import MISSING
from salton.segment.lookup import find_ids, id_key
from salton.segment.reader import Segment, Snapshot
from salton.segment.vectors.requests import HISTORY
from salton.segment.vectors.requests import PREFIX as VECTOR_REQUESTS
from salton.storage.folder import EMBEDDING_JOURNAL, Folder
from salton.storage.manifest import Manifest, StoredFile
from salton.storage.paged import PagedFile
from salton.storage.writing import Turn

if TYPE_CHECKING:
    from salton.indexing.vectors.embedding import Embeddings

# Beyond this, the 32-bit offsets within one segment could overflow.
_LARGEST_FOOTPRINT = 6 * 2**30
# Of the memory budget, so much goes to Python, the batches on their way and the threads' heaps.
_OVERHEAD = 168 * 2**20


class _Counts(NamedTuple):
    added: int
    replaced: int


class Added(_Counts):
    """`(added, replaced)`: how many documents were new, and how many took another's place.

    `skipped` has an error for each document that `skip_bad` passed over.
    """

    skipped: Sequence[InputError] = ()


class Writer:
    """Collects the changes of one transaction. The caller ends it with `commit` or `abort`."""

    def __init__(
        self,
        turn: Turn,
        manifest: Manifest,
        segments: Sequence[Segment],
        memory: int,
        progress: Progress | None = None,
    ) -> None:
        self.schema = decode_schema(manifest.schema)  # A copy, which new fields may change.
        self.segments = list(segments)
        self.progress: Progress = progress or (lambda stage, done, total: None)
        self._turn, self._base, self.path = turn, manifest, turn.path
        self.memory = int(min(memory, _LARGEST_FOOTPRINT))
        self._next_id = manifest.next_id
        self._attachments = dict(manifest.attachments)
        self._builder: SegmentBuilder | None = None
        self._indexed = 0
        self._has_widened = False
        self._is_rebuilt = False
        self._keys_seen: set[str] = {EMBEDDINGS}
        self._before_rebuild: Schema | None = None
        self.journal_path = turn.path / EMBEDDING_JOURNAL

    @property
    def segment_budget(self) -> int:
        """The footprint at which a segment is written."""
        return max(self.memory - _OVERHEAD, self.memory // 3)

    @cached_property
    def _embeddings(self) -> "Embeddings":
        from salton.indexing.vectors.embedding import Embeddings

        return Embeddings(self.journal_path, self.progress)

    def _columns(self, batch: Batch, source: Source, mixed: Collection[str] = ()) -> Columns:
        """Without embeddings: their texts are known only once the new fields are."""
        if not self.schema.embedding:
            return Columns(batch, self.schema, source, mixed)
        others = {name: own for name, own in batch.vectors.items() if name != EMBEDDINGS}
        columns = Columns(batch._replace(vectors=others), self.schema, source, mixed)
        if EMBEDDINGS in columns.keys:
            row = next((at for at, own in enumerate(batch.documents) if EMBEDDINGS in own), 0)
            raise batch.error(row, "embeddings need this name for themselves", EMBEDDINGS)
        return columns

    def _keys(self, ids: Iterable[Any]) -> list[bytes]:
        field = self.schema.fields.get(ID)
        return [id_key(field, id) for id in listed_ids(ids)]

    def _places(self, keys: list[bytes]) -> NDArray[np.int64]:
        return find_ids(Snapshot(self.schema, self.segments), keys)[:, 1]

    def contains(self, ids: Iterable[Any]) -> list[bool]:
        keys = self._keys(ids)
        pending = self._builder.contains(keys) if self._builder else False
        held: list[bool] = ((self._places(keys) != MISSING) | pending).tolist()
        return held

    def add(self, source: Source) -> Added:
        numbering = Numbering(self.schema, self._next_id)
        added = replaced = 0
        for batch in source.batches_for(self.schema):
            if batch.documents:
                # The source may itself have added documents since its last batch.
                numbering.next_id = self._next_id
                numbering.complete(batch)
                self._next_id = numbering.next_id
                columns = self._columns(batch, source)
                older = self.delete_places(self._places(columns.id_keys)) if self.segments else 0
                if self.schema.embedding:
                    self._embeddings.supply(columns, batch, self.schema, None)
                new = self._take(columns, algorithm_s) - older
                added, replaced = added + new, replaced + len(batch.documents) - new
                self._indexed += len(batch.documents)
                self.progress("indexing", self._indexed, None)
        return Added(added, replaced)

    def _take(self, columns: Columns, arrange: Arrange) -> int:
        """Returns how many of the ids were not yet in the segment being built."""
        self._has_widened |= columns.has_widened
        self._keys_seen |= columns.keys
        if self._builder is None:
            self._builder = SegmentBuilder(self._turn.new_file("segment"), self.schema)
        before = len(self._builder)
        self._builder.add(columns)
        taken = len(self._builder) - before
        if self._builder.footprint >= self.segment_budget:
            self._flush(arrange)
        return taken

    def delete(self, ids: Iterable[Any]) -> int:
        given = listed_ids(ids)
        check_types(given, self.schema)
        keys = self._keys(given)
        pending = self._builder.delete(keys) if self._builder else 0
        return pending + self.delete_places(self._places(keys))

    def delete_places(self, places: NDArray[np.integer[Any]]) -> int:
        """Delete live documents by their places in the bitmaps of `snapshot()`."""
        places = np.unique(places[places != MISSING])
        first = 0
        for number, segment in enumerate(self.segments if len(places) else ()):
            end = first + 64 * segment.bitmap_words
            if len(own := places[(places >= first) & (places < end)]):
                self.segments[number] = segment.without(own - first)
                if self.schema.embedding:
                    self._embeddings.note_deleted(segment, own - first, self.schema)
            first = end
        return len(places)

    def snapshot(self) -> Snapshot:
        """The index with all changes so far."""
        # Each call would otherwise leave one more segment open.
        if self._builder is not None or self._has_widened:
            self._settle()
        path = self._turn.path
        attachments = {name: PagedFile(path, file) for name, file in self._attachments.items()}
        return Snapshot(self.schema, self.segments, attachments)

    def _flush(self, arrange: Arrange) -> None:
        if self._builder is None:
            return
        with closing(self._builder) as builder:
            self._builder = None
            if len(builder):
                self.progress("writing", self._indexed, None)
                others = Snapshot(self.schema, self.segments)
                entry = builder.finish(arrange, others.words, others.documents)
                self.segments.append(Segment(self._turn.path, entry))

    def merge(self, segments: Sequence[Segment], arrange: Arrange | None = None) -> None:
        """Replace segments by as few as the memory budget allows, without their deleted rows.

        What `optimize` has clustered stays clustered, by the requests that it learned.
        """
        self._reindex(segments, arrange)
        self._reindex_widened(arrange)

    def _reindex_widened(self, arrange: Arrange | None = None) -> None:
        """Once a field has changed its kind, what was indexed under the old one is out of date."""
        while self._has_widened:
            self._has_widened = False
            self._flush(algorithm_s)
            self._reindex(list(self.segments), arrange)

    def _reindex(
        self,
        segments: Sequence[Segment],
        arrange: Arrange | None,
        advice: FieldSettings | None = None,
        mixed: Collection[str] = (),
    ) -> None:
        if arrange is None:
            optimized = any(segment.entry.optimized for segment in segments)
            arrange = Clusterer(self.requests()) if optimized else algorithm_s
        self._flush(algorithm_s)
        place = min(map(self.segments.index, set(segments) & set(self.segments)), default=0)
        self.segments = [segment for segment in self.segments if segment not in segments]
        kept, source = len(self.segments), Stored(segments)
        source.fields = advice or {}
        source.was_accepted = advice is None  # A rebuild may have settings that they do not fit.
        done, total = 0, sum(segment.entry.live_documents for segment in segments)
        for count in self.index_stored(source, arrange, mixed):
            self.progress("merging", done := done + count, total)
        # Documents stay in order of arrival, from which a rebuild infers the kinds.
        self.segments[place:] = self.segments[kept:] + self.segments[place:kept]

    def index_stored(
        self, source: Source, arrange: Arrange, mixed: Collection[str] = ()
    ) -> Iterator[int]:
        """Make new segments of documents that no segment has. Yields the size of each batch."""
        for batch in source.batches():
            try:
                columns = self._columns(batch, source, mixed)
                if self.schema.embedding:
                    before = self._before_rebuild or self.schema
                    self._embeddings.supply(columns, batch, self.schema, before)
                self._take(columns, arrange)
            except InputError as error:
                id = batch.documents[(error.record or 1) - 1][ID]
                reason = f"in the document with the id {id!r:.60}, {error.reason}"
                raise InputError(reason, field=error.field) from None
            yield len(batch.documents)
        self._flush(arrange)

    def rebuild(self, settings: Settings) -> None:
        self._flush(algorithm_s)
        self._before_rebuild = self.schema
        self.schema, advice, mixed = rebuilding(self.schema, settings, self._has_documents())
        self._reindex(list(self.segments), None, advice, mixed)
        if self._before_rebuild.embedding != self.schema.embedding:
            self.attach(HISTORY + EMBEDDINGS, None)  # Past queries, as the old model saw them.
        self._before_rebuild = None
        self._reindex_widened()
        self._is_rebuilt = True
        if "default_fields" in settings and self._has_documents():
            check_default_fields(self.schema, strict=True)

    def _has_documents(self) -> bool:
        return any(segment.entry.live_documents for segment in self.segments)

    def _check_names(self) -> None:
        """Report misspelt field names in the settings, which would silently hide a field."""
        if not self._has_documents():
            check_default_kinds(self.schema)
            return
        check_default_fields(self.schema)
        if self._is_rebuilt or not self._base.documents:
            warn_of_unused_declarations(self.schema, self._keys_seen)

    def requests(self) -> RequestClusters:
        return decode_request_clusters(self.attachment(ATTACHMENT))

    def attachment(self, name: str) -> bytes | None:
        return read_attachment(self._turn.folder, self._attachments.get(name))

    def attach(self, name: str, data: bytes | None) -> None:
        """Commit named data with the documents. None removes it."""
        if data is None:
            self._attachments.pop(name, None)
        else:
            self._attachments[name] = self._write_file("data", data)

    def _write_file(self, kind: str, content: Any) -> StoredFile:
        with closing(self._turn.new_file(kind)) as file:
            file.append(kind, content)
            return file.finish()

    def _saved(self, segment: Segment) -> Segment:
        if segment.live is None or segment.entry.live is not None:
            return segment
        entry = replace(segment.entry, live=self._write_file("live", segment.live))
        return segment.with_live(entry, segment.live)

    def _settle(self) -> None:
        """Write what is pending, and make the merges that are due."""
        self._flush(algorithm_s)
        self._reindex_widened()
        self.segments = [segment for segment in self.segments if segment.entry.live_documents]
        while group := next_merge(self.segments, self.segment_budget):
            count = len(self.segments)
            self.merge(group)
            if len(group) > 1 and len(self.segments) >= count:
                break

    def refit_requests(self) -> None:
        """The request clusters of vector fields name documents, so they follow the segments."""
        if any(name.startswith(VECTOR_REQUESTS) for name in self._attachments):
            from salton.indexing.vectors.requests import refitted

            changes = refitted(self.schema, self.segments, self._attachments, self.attachment)
            for name, data in changes.items():
                self.attach(name, data)

    def _has_new_schema(self) -> bool:
        return self.schema != decode_schema(self._base.schema)

    def manifest(self) -> Manifest:
        """Of the segments that are written so far."""
        self.refit_requests()
        self.segments = list(map(self._saved, self.segments))
        return self._base.changed(
            schema=self.schema.encode() if self._has_new_schema() else self._base.schema,
            next_id=self._next_id,
            segments=tuple(segment.entry for segment in self.segments),
            attachments=self._attachments,
            fingerprint=fingerprint(self.schema.language),
        )

    def commit(self) -> None:
        self._settle()
        if self._has_new_schema() or not self._base.documents:
            self._check_names()
        if (manifest := self.manifest()) == self._base:
            self._turn.confirm()
            self.abort()
        else:
            self._turn.commit(manifest.changed(generation=manifest.generation + 1), self._base)
        if self.schema.embedding and self.journal_path.parent == self.path:
            self._embeddings.journal.finish()
        elif self.schema.embedding:  # Of a shard, whose build may yet fail.
            self._embeddings.journal.save()

    def abort(self) -> None:
        """Remove what was written, unless a failed commit has taken effect."""
        with suppress(SaltonError):
            if self._builder is not None:
                self._builder.close()
        self._turn.tidy()
        if self.schema.embedding:
            self._embeddings.journal.save()


def read_attachment(folder: Folder, file: StoredFile | None) -> bytes | None:
    return None if file is None else bytes(PagedFile(folder.path, file).read("data"))
