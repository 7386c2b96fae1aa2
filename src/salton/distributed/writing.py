"""Changes to a sharded index, made by this process.

Every shard's part is written before any is committed, so a refusal changes nothing. Then the shards
commit from the last to the first. If that is cut short, the last has the newest schema, and the
first still has the old ledger of files, so the same call made again completes the change.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, cast

from msgspec.structs import replace
from numpy.typing import NDArray

from salton.api.commits import Commits
from salton.api.transaction import Transaction
from salton.distributed.fitting import require_own, schema_digest
from salton.distributed.joining import Shards, joined
from salton.distributed.layout import ROUTED, ShardManifest, shard_of, shard_path
from salton.distributed.recording import gather_shares
from salton.errors import ClusterError
from salton.indexing.ids import Numbering, check_types, listed_ids
from salton.indexing.sources import Batch, Document, Progress, Source
from salton.indexing.writer import Added, Writer
from salton.ingest import ledger
from salton.ingest.finding import Paths
from salton.ingest.imports import label
from salton.ingest.options import ReadOptions
from salton.ingest.syncing import Report, sync
from salton.query.tree import In, Or, Prefix
from salton.schema.fields import ID, Schema, decode_schema
from salton.segment.reader import Snapshot
from salton.storage.folder import Folder
from salton.storage.lock import writer_lock
from salton.storage.writing import writing

_PREFIXES_AT_ONCE = 500


class _Rows(Source):
    """Some rows of a batch."""

    def __init__(self, batch: Batch, rows: list[int]) -> None:
        def chosen(values: Sequence[Any]) -> list[Any]:
            return [values[row] for row in rows]

        documents, places, file, vectors = batch
        file = file if file is None or isinstance(file, str) else chosen(file)
        vectors = {name: chosen(own) for name, own in vectors.items()}
        self._batch = Batch(chosen(documents), chosen(places), file, vectors)

    def batches(self) -> Iterator[Batch]:
        yield self._batch


def _extends(new: Schema, old: Schema) -> bool:
    """Whether adding documents could have led from `old` to `new`."""
    settings = {schema_digest(replace(each, fields={})) for each in (old, new)}
    return len(settings) == 1 and list(new.fields)[: len(old.fields)] == list(old.fields)


class _ShardWriter(Writer):
    def share(self, schema: Schema, keys_seen: set[str]) -> None:
        """From now on, it has the one schema of all shards."""
        if not _extends(schema, own := self.schema):
            raise ClusterError(f"{self.path} has other fields or settings than the last shard")
        self._has_widened = any(f.kind != schema.fields[f.name].kind for f in own.fields.values())
        self.schema, self._keys_seen, self._cluster_size = schema, keys_seen, own.cluster_size

    def learn(self, batch: Batch, source: Source, others: Iterable["_ShardWriter"]) -> None:
        """Give the schema the fields that one index would get from the whole batch."""
        if self._columns(batch, source).has_widened:
            for writer in others:
                writer._has_widened = True

    def prepare(self, memory: int) -> None:
        """Do all that a commit could refuse."""
        self.memory, self.schema = memory, replace(self.schema, cluster_size=self._cluster_size)
        self._settle()
        if self._has_new_schema():
            self._check_names()
        if self.manifest() != self._base:
            self.attach(ROUTED, b"%d" % (self._base.generation + 1))


class _Router:
    """Stands in for a `Writer`. It opens a shard's when that is first needed."""

    def __init__(
        self, folder: Path, layout: ShardManifest, held: ExitStack, timeout: float, memory: int
    ) -> None:
        self.path, self._layout, self._held = folder, layout, held
        self._timeout, self._memory = timeout, memory
        self.folders = [Folder(shard_path(folder, number)) for number in range(layout.shards)]
        self._manifests = [each.read() for each in self.folders]
        self.schema = decode_schema(self._manifests[-1].schema)
        self._next_id = max(each.next_id for each in self._manifests)
        self._writers: dict[int, _ShardWriter] = {}
        self._keys_seen: set[str] = set()
        self.progress: Progress | None = None

    def writer(self, number: int) -> _ShardWriter:
        if number not in self._writers:
            turn = self._held.enter_context(writing(self.folders[number], self._timeout))
            manifest, searcher = Commits(self.folders[number]).latest()
            require_own(searcher.snapshot, manifest, self.path, self._layout, number)
            share = self._memory // self._layout.shards
            writer = _ShardWriter(turn, manifest, searcher.snapshot.segments, share)
            self._held.push(lambda failure, *_: writer.abort() if failure else None)
            writer.share(self.schema, self._keys_seen)
            self._writers[number] = writer
        return self._writers[number]

    def _routed(self, ids: Iterable[Any]) -> list[tuple[_ShardWriter, list[int]]]:
        """Each shard that has a part in the ids, with their places."""
        rows = defaultdict(list)
        for row, id in enumerate(ids):
            rows[shard_of(id, self._layout.shards)].append(row)
        return [(self.writer(number), own) for number, own in rows.items()]

    def add(self, source: Source) -> Added:
        numbering, added, replaced = Numbering(self.schema, self._next_id), 0, 0
        for batch in source.batches_for(self.schema):
            if batch.documents:
                numbering.complete(batch)
                self._next_id = numbering.next_id
                parts = self._routed(document[ID] for document in batch.documents)
                parts[0][0].learn(batch, source, self._writers.values())
                for writer, rows in parts:
                    own = writer.add(_Rows(batch, rows))
                    added, replaced = added + own.added, replaced + own.replaced
                if self.progress:
                    self.progress("indexing", added + replaced, None)
        return Added(added, replaced)

    def delete(self, ids: Iterable[Any]) -> int:
        check_types(given := listed_ids(ids), self.schema)
        return sum(own.delete([given[row] for row in rows]) for own, rows in self._routed(given))

    def all_writers(self) -> list[_ShardWriter]:
        return list(map(self.writer, range(self._layout.shards)))

    def snapshot(self) -> Snapshot:
        own = [writer.snapshot() for writer in self.all_writers()]
        return joined(self.schema, own, own[0])

    def delete_places(self, places: NDArray[Any]) -> int:
        """Global documents of the `snapshot`."""
        deleted = first = 0
        for writer in self.all_writers():
            end = first + 64 * sum(segment.bitmap_words for segment in writer.segments)
            deleted += writer.delete_places(places[(first <= places) & (places < end)] - first)
            first = end
        return deleted

    def contains(self, ids: Iterable[Any]) -> list[bool]:
        given, held = listed_ids(ids), dict[int, bool]()
        for writer, rows in self._routed(given):
            held.update(zip(rows, writer.contains([given[row] for row in rows]), strict=True))
        return [held[row] for row in range(len(given))]

    def attachment(self, name: str) -> bytes | None:
        return self.writer(0).attachment(name)

    def attach(self, name: str, data: bytes | None) -> None:
        self.writer(0).attach(name, data)

    def commit(self) -> None:
        digest = schema_digest(self.schema)
        for number, manifest in enumerate(self._manifests):
            if schema_digest(decode_schema(manifest.schema)) != digest:
                self.writer(number)
        writers = [self._writers[number] for number in sorted(self._writers, reverse=True)]
        for writer in writers:
            writer.prepare(self._memory)
        for writer in writers:
            writer.commit()


class _Committed:
    """It reads one shard at a time, as after a change that was cut short they may not join."""

    def __init__(self, shards: Shards) -> None:
        self._commits = shards.commits

    def get(self, id: Any) -> Document | None:
        return self._commits[shard_of(id, len(self._commits))].searcher().get(id)


class ShardedChanges(Transaction):
    def sync(self, paths: Paths, options: ReadOptions, shards: Shards, allow_empty: bool) -> Report:
        gather_shares(cast(_Router, self._writer).all_writers())
        earlier = ledger.load(self).withdrawn
        report = sync(self, paths, options, _Committed(shards), allow_empty, label(None, None))
        # Nothing lists the further versions that a build kept of a named file's records.
        new = [id for id in ledger.load(self).withdrawn if type(id) is str and id not in earlier]
        for start in range(0, len(new), _PREFIXES_AT_ONCE):
            prefixes = (Prefix(f"{id}~") for id in new[start : start + _PREFIXES_AT_ONCE])
            report.removed += self.delete(where=In((ID,), Or(tuple(prefixes))))
        return report


@contextmanager
def changing(
    folder: Path, layout: ShardManifest, timeout: float, memory: int, progress: Progress | None
) -> Iterator[ShardedChanges]:
    """The folder's own lock makes writers take turns, in whatever order they reach the shards."""
    with writer_lock(folder, timeout), ExitStack() as held:
        router = _Router(folder, layout, held, timeout, memory)
        router.progress = progress
        yield (changes := ShardedChanges(cast(Writer, router)))
        changes._commit()
