"""The public face of a sharded index."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from salton.api.index import Index
from salton.api.queries import Queries
from salton.api.searcher import Searcher
from salton.api.updating import Changes
from salton.api.verbs import Answering
from salton.distributed.building import build
from salton.distributed.cluster import Cluster, connect
from salton.distributed.joining import Shards
from salton.distributed.layout import read_layout, shard_of
from salton.distributed.searching import ClusterSearcher
from salton.distributed.shard import forget, require_fingerprint
from salton.distributed.upgrading import upgrade_shards
from salton.distributed.view import View
from salton.distributed.writing import ShardedChanges, changing
from salton.errors import InputError
from salton.indexing.fingerprint import fingerprint
from salton.indexing.sources import Progress
from salton.indexing.writer import Added
from salton.ingest.duplicates.matching import Duplicates, find_duplicates
from salton.ingest.finding import Paths
from salton.ingest.formats.thesauri import as_thesaurus
from salton.ingest.options import ReadOptions, checked
from salton.ingest.syncing import Report
from salton.query.filters import Where
from salton.query.thesaurus import THESAURUS
from salton.query.thesaurus.stored import encoded
from salton.schema.embedding.record import Embed
from salton.schema.fields import Schema, decode_schema, new_schema
from salton.schema.settings import Settings, agreeing_schema, lasting
from salton.storage.folder import SHARD_LIST

_TIMEOUT = 60.0
_MEMORY = 2**30
_SHARED = "format_version", "language", "stopwords", "fields", "embedding", "thesaurus"
_REVIEW = "decide", "unmerge", "imports", "new_since", "prisma"
_FOR_A_REVIEW = "export the hits, and review them in an index of their own"


class _NotAcrossShardsError(InputError, AttributeError):
    pass


def _identity(file: str) -> object:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _opened(path: Path, cluster: Cluster, progress: Progress | None = None) -> Shards:
    """Links are followed now, so that results stay with their build."""
    folder = path.resolve()
    shards = Shards(folder, read_layout(folder))
    upgrade_shards(shards.paths, cluster, progress)
    shards.commits[0].manifest()
    return shards


def _check(path: Path, language: str, clients_fingerprint: str) -> None:
    require_fingerprint(language, clients_fingerprint)
    Index(path).check()


class ShardedIndex(Queries):
    """Shards that answer as one index would: the same ids, scores and order.

    Its methods are those of `Index`, which documents them.
    One object can be shared by threads.
    """

    def __init__(
        self,
        path: Path,
        cluster: Cluster,
        timeout: float,
        memory: int,
        progress: Progress | None = None,
    ) -> None:
        """Use `build` or `open`."""
        self.path, self._cluster, self._timeout, self._memory = path, cluster, timeout, memory
        self.report = Report()  # What `build` added and skipped.
        self._listing = str(path / SHARD_LIST)
        self._build, self._opened = _identity(self._listing), _opened(path, cluster, progress)
        self._shared: ClusterSearcher | None = None
        super().__init__(self._sharing if cluster.has_workers else self._whole)

    def _current(self) -> Shards:
        """The shards that the path leads to now, as a link may have been pointed elsewhere."""
        if (build := _identity(self._listing)) != self._build:
            forget(self._opened.paths)
            self._opened, self._build = _opened(self.path, self._cluster), build
        return self._opened

    def _whole(self) -> Searcher:
        return self._current().whole().searcher

    def _sharing(self) -> Answering:
        whole, shared = self._current().whole(), self._shared
        if shared is None or shared.whole is not whole.searcher:
            self._shared = shared = ClusterSearcher(View(self._cluster, whole))
        return shared

    @property
    def shards(self) -> list[Path]:
        """The folder of each shard."""
        return self._current().paths

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        scheduler: Any = None,
        *,
        timeout: float = _TIMEOUT,
        memory: int = _MEMORY,
        progress: Progress | None = None,
        embed: Embed = None,
    ) -> Self:
        """`scheduler` is a Dask scheduler's address, client or cluster. None works in this process.

        `timeout` is how many seconds to wait for the scheduler, while it has no worker, or for
        another writer. Adding documents takes about `memory` bytes.
        `progress` counts the shards that are indexed again, if any are outdated.
        `embed` gives the function again, if the index was built with one.
        """
        read_layout(folder := Index(path, memory=memory).path)  # Before waiting for a scheduler.
        cluster = connect(scheduler, timeout)
        try:
            index = cls(folder, cluster, timeout, memory, progress)
            if embed is not None:
                agreeing_schema(index._schema(), Settings(embed=embed))
            return index
        except BaseException:
            cluster.close()
            raise

    @classmethod
    def build(
        cls,
        path: str | PathLike[str],
        sources: Paths,
        scheduler: Any = None,
        *,
        shards: int | None = None,
        timeout: float = _TIMEOUT,
        memory: int = _MEMORY,
        progress: Progress | None = None,
        **options: Any,
    ) -> Self:
        """Index files and folders into a new or empty folder, which all workers must reach.

        `options` are the settings of `Index.create` and the options of `salton.read`. By default
        there is a shard for each of the workers' threads. Each is built in about `memory` bytes.
        """
        settings: Any = {key: options.pop(key) for key in Settings.__annotations__ & options.keys()}
        reading = checked(cast(ReadOptions, options))
        folder, schema = Index(path, memory=memory).path, new_schema(**lasting(settings))
        cluster = connect(scheduler, timeout)
        try:
            report = build(folder, sources, shards, cluster, schema, reading, memory, progress)
            index = cls(folder, cluster, timeout, memory)
        except BaseException:
            cluster.close()
            raise
        index.report = report
        return index

    def close(self) -> None:
        """Let go of the files, and of the scheduler unless the client was the caller's own."""
        forget(self._opened.paths)
        self._opened.close()
        self._shared = None
        self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"ShardedIndex({str(self.path)!r})"

    def _schema(self) -> Schema:
        return decode_schema(self._current().commits[0].manifest().schema)

    def __len__(self) -> int:
        return sum(len(Index(path)) for path in self.shards)

    @property
    def id_type(self) -> type | None:
        """The type of the ids, `str` or `int`, or None if no document has decided it."""
        return Index(self.shards[0]).id_type

    # Writing. Bad input changes no shard. Each shard then commits by itself, so if a call is cut
    # short, make it again.

    def _changing(self, progress: Progress | None = None) -> AbstractContextManager[ShardedChanges]:
        opened = self._current()
        return changing(opened.folder, opened.layout, self._timeout, self._memory, progress)

    def add(
        self, documents: Iterable[Any], progress: Progress | None = None, *, skip_bad: bool = False
    ) -> Added:
        """Add or replace documents, each in the shard of its id. Each shard commits by itself."""
        with self._changing(progress) as changes:
            return changes.add(documents, skip_bad=skip_bad)

    def delete(self, ids: Iterable[Any] | None = None, *, where: Where = None) -> int:
        """Delete by ids or by a filter. Each shard commits by itself."""
        with self._changing() as changes:
            return changes.delete(ids, where=where)

    def update(self, changes: Changes | Iterable[Changes], *, where: Where = None) -> int:
        """Change some keys of documents. Each shard commits by itself."""
        with self._changing() as transaction:
            return transaction.update(changes, where=where)

    def sync(
        self,
        paths: Paths,
        *,
        allow_empty: bool = False,
        progress: Progress | None = None,
        **options: Unpack[ReadOptions],
    ) -> Report:
        """Bring the shards in line with files and folders. Each shard commits by itself."""
        with self._changing(progress) as changes:
            return changes.sync(paths, options, self._opened, allow_empty)

    def set_thesaurus(self, source: str | PathLike[str] | Iterable[Any] | None) -> None:
        """Replace the thesaurus, in one commit. The first shard holds it for all."""
        data = None if source is None else encoded(as_thesaurus(source))
        with self._changing() as changes:
            changes.attach(THESAURUS, data)

    def dedupe(self, *, merge: bool = False, where: Where = None) -> Duplicates:
        """Find the records that describe one work. They cannot be merged across shards."""
        if merge:
            raise InputError(
                f"records cannot be merged across shards; {_FOR_A_REVIEW}. To keep only the "
                "latest version of each record, index with --replace"
            )
        return find_duplicates(self.stream(where=where), {})

    def shard_of(self, id: Any) -> Path:
        """The folder of the one shard that may hold an id."""
        shards = self.shards
        return shards[shard_of(id, len(shards))]

    def info(self) -> dict[str, Any]:
        """The settings and fields, and counts and sizes for the whole index and each shard."""
        each = {path.name: Index(path).info() for path in self.shards}
        first, summed = next(iter(each.values())), ("documents", "deleted", "clusters", "bytes")
        return {
            **{key: sum(shard[key] for shard in each.values()) for key in summed},
            **{key: first[key] for key in _SHARED},
            "shards": {name: {key: shard[key] for key in summed} for name, shard in each.items()},
        }

    def check(self) -> None:
        """Verify every byte of every shard, and that the shards belong together."""
        language = self._schema().language
        analysis = language, fingerprint(language)
        self._cluster.run([partial(_check, path, *analysis) for path in self.shards])
        self._whole()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or not hasattr(Index, name):
                raise AttributeError(f"'ShardedIndex' object has no attribute {name!r}")
            advice = _FOR_A_REVIEW if name in _REVIEW else "each shard is an index of its own"
            raise _NotAcrossShardsError(f"{name} does not work across shards; {advice}")
