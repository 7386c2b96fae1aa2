"""The public face of an index. Opening and describing one loads no kernel."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from salton.api.commits import DEFAULT_MEMORY, Commits
from salton.api.description import describe
from salton.api.reviewing import Reviewing
from salton.errors import IndexExistsError, IndexLockedError, IndexNotFoundError, InputError
from salton.indexing.fingerprint import fingerprint
from salton.indexing.optimize import log
from salton.ingest.options import ReadOptions
from salton.schema.fields import ID, Schema, decode_schema, new_schema
from salton.schema.settings import Settings, agreeing_schema, has_only_moved_model, lasting
from salton.storage.folder import Folder, absolute
from salton.storage.manifest import Manifest
from salton.storage.writing import creating

if TYPE_CHECKING:
    from salton.api.transaction import Transaction
    from salton.api.updating import Changes
    from salton.indexing.optimize.report import Optimization
    from salton.indexing.sources import Progress
    from salton.indexing.writer import Added
    from salton.ingest.finding import Paths
    from salton.ingest.syncing import Report
    from salton.query.filters import Where

_TIMEOUT = 60.0
_LEAST_MEMORY = 2**16


class Index(Reviewing):
    """A folder of documents. Each call sees the latest commit, from whichever process.

    One object can be shared by threads and across a fork, and it pickles as its path.
    """

    def __init__(
        self, path: str | PathLike[str], timeout: float = _TIMEOUT, memory: int = DEFAULT_MEMORY
    ) -> None:
        """Use `create`, `open` or `temporary`."""
        if not isinstance(timeout, int | float) or not timeout >= 0:
            raise InputError(f"timeout is a number of seconds, not {timeout!r}")
        if not isinstance(memory, int | float) or not memory >= _LEAST_MEMORY:
            raise InputError(f"memory is a number of bytes from {_LEAST_MEMORY:,} up")
        if not isinstance(path, str | PathLike) or path == "" or "\0" in str(path):
            raise InputError(f"an index is the path of a folder, not {path!r:.60}")
        self.path = absolute(Path(path))
        self._timeout, self._memory = timeout, memory
        self._folder = Folder(self.path)
        self._commits = Commits(self._folder, memory)
        super().__init__(self._commits.searcher)
        self._remove: weakref.finalize[Any, Any] | None = None

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        *,
        timeout: float = _TIMEOUT,
        memory: int = DEFAULT_MEMORY,
        **settings: Unpack[Settings],
    ) -> Self:
        """Make an index in a new or empty folder.

        The settings are `fields`, `language`, `stopwords`, `default_fields`, `cluster_size` and
        `embed`, which takes True, a model's name or folder, a function, or an `Embedding`.
        A writer waits `timeout` seconds for another, and builds in about `memory` bytes.
        """
        index, schema = cls(path, timeout, memory), new_schema(**settings)
        with creating(index._folder, timeout) as turn:
            turn.commit(Manifest(schema.encode(), fingerprint=fingerprint(schema.language)))
        return index

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        *,
        create: bool = False,
        timeout: float = _TIMEOUT,
        memory: int = DEFAULT_MEMORY,
        progress: "Progress | None" = None,
        **settings: Unpack[Settings],
    ) -> Self:
        """Open an index, or with `create`, make a missing one. Settings must agree with it.

        One that an older release or another stemmer wrote is indexed again, with `progress`.
        """
        index, settings = cls(path, timeout, memory), lasting(settings)
        try:
            index._commits.upgrade(timeout, progress)
            schema = index._schema()
        except IndexNotFoundError:
            if not create:
                raise
            try:
                return cls.create(path, timeout=timeout, memory=memory, **settings)
            except (IndexExistsError, IndexLockedError) as taken:
                try:  # Another process may have won the race, and gone on to write.
                    schema = index._schema()
                except IndexNotFoundError:
                    raise taken from None
        if settings and (wanted := agreeing_schema(schema, settings)) != schema:
            if has_only_moved_model(schema, wanted) and not os.access(index.path, os.W_OK):
                return index
            with index.transaction() as changes, changes.changing() as writer:
                writer.schema = agreeing_schema(writer.schema, settings)
        return index

    @classmethod
    def temporary(cls, *, memory: int = DEFAULT_MEMORY, **settings: Unpack[Settings]) -> Self:
        """An index that is removed when it is closed or forgotten."""
        folder = tempfile.mkdtemp(prefix="salton-")
        try:
            index = cls.create(folder, memory=memory, **settings)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        index._remove = weakref.finalize(index, _remove_if_owner, index.path, os.getpid())
        return index

    def close(self) -> None:
        """Let go of the files. Results that are still held stay readable."""
        self._commits.close()
        if self._remove:
            self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self.path), self._timeout, self._memory)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    def _schema(self) -> Schema:
        return decode_schema(self._commits.manifest().schema)

    def __len__(self) -> int:
        return self._folder.read_any().documents

    @property
    def id_type(self) -> type | None:
        """`str` or `int`, once there is a first document."""
        field = self._schema().fields.get(ID)
        return None if field is None else str if field.kind == "text" else int

    def info(self) -> dict[str, Any]:
        """The index's size, settings, fields and segments."""
        return self._commits.opened(lambda folder, manifest: describe(folder.path, manifest))[2]

    # Writing. Each call is one atomic, durable commit.

    def transaction(
        self, progress: "Progress | None" = None
    ) -> AbstractContextManager["Transaction"]:
        """Commit several changes at once, when the `with` block ends without an error."""
        from salton.api.transaction import transaction

        return transaction(self._commits, self._timeout, self._memory, progress)

    def add(
        self,
        documents: Iterable[Any],
        progress: "Progress | None" = None,
        *,
        skip_bad: bool = False,
    ) -> "Added":
        """Add dicts, strings or a data frame's rows. A document replaces the one with its id.

        With `skip_bad`, a document that does not fit is left out, and listed in `skipped`.
        """
        with self.transaction(progress) as changes:
            return changes.add(documents, skip_bad=skip_bad)

    def update(self, changes: "Changes | Iterable[Changes]", *, where: "Where" = None) -> int:
        """Change some keys of documents, and return how many documents that was.

        Give a list of dicts that each have an id, or one dict and a filter. None removes a key.
        """
        with self.transaction() as transaction:
            return transaction.update(changes, where=where)

    def sync(
        self,
        paths: "Paths",
        *,
        allow_empty: bool = False,
        source: str | None = None,
        searched: date | str | None = None,
        progress: "Progress | None" = None,
        **options: Unpack[ReadOptions],
    ) -> "Report":
        """Add files, and bring the index in line with folders, as `salton index` does.

        A folder that has become empty may only be unmounted, and is refused without `allow_empty`.
        For library records, `source` names the database and `searched` the day of the search.
        """
        from salton.ingest.imports import label
        from salton.ingest.syncing import sync

        with self.transaction(progress) as changes:
            return sync(changes, paths, options, self, allow_empty, label(source, searched))

    def watch(self, paths: "Paths", **options: Any) -> Iterator["Report"]:
        """`sync` now, and again whenever files change. It yields a report for each change."""
        from salton.ingest.finding import as_paths
        from salton.ingest.watching import watch

        listed = as_paths(paths)
        return watch(listed, self.path, lambda: self.sync(listed, **options))

    def delete(self, ids: Iterable[Any] | None = None, *, where: "Where" = None) -> int:
        """Delete by ids or by a filter. Returns how many documents there were."""
        with self.transaction() as changes:
            return changes.delete(ids, where=where)

    def optimize(
        self,
        queries: Iterable[Any] | None = None,
        *,
        field: str | None = None,
        plot: str | PathLike[str] | None = None,
        progress: "Progress | None" = None,
    ) -> "Optimization":
        """Merge, and cluster afresh for past `queries` (oldest first) or the request log.

        Queries are texts, or vectors for a `field`, which needs naming if there are several. No
        exact answer changes. `plot` names a picture of the cost of each cluster size.
        """
        from salton.indexing.optimize.chart import Chart
        from salton.indexing.optimize.measuring import try_sizes
        from salton.indexing.optimize.optimizer import optimize_for

        chart = None if plot is None else Chart(plot)
        with self.transaction(progress) as changes, changes.changing() as writer:
            report = optimize_for(writer, queries, field, self.request_log)
        if chart:
            trials = try_sizes(writer.snapshot(), report.sample, writer.memory, progress)
            chart.draw(trials, report.cluster_sizes)
        return report

    @property
    def request_log(self) -> log.RequestLog:
        """The texts searched for, which are kept only after `request_log.start()`."""
        return log.RequestLog(self._folder, self.transaction)

    def set_thesaurus(self, source: str | PathLike[str] | Iterable[Any] | None) -> None:
        """Replace the thesaurus by a file's or by a list of entries. None removes it.

        An entry is like {"term": "car", "synonyms": ["automobile"], "narrower": ["taxi"]}.
        """
        from salton.ingest.formats.thesauri import as_thesaurus
        from salton.query.thesaurus import THESAURUS
        from salton.query.thesaurus.stored import encoded

        data = None if source is None else encoded(as_thesaurus(source))
        with self.transaction() as changes:
            changes.attach(THESAURUS, data)

    def rebuild(self, *, progress: "Progress | None" = None, **settings: Unpack[Settings]) -> None:
        """Index the stored documents again. Settings stay unless given; kinds are inferred anew."""
        with self.transaction(progress) as changes, changes.changing() as writer:
            writer.rebuild(settings)

    # Upkeep. Neither call holds up a writer.

    def check(self) -> None:
        """Verify every byte of the latest commit. CorruptIndexError names each damaged file."""
        from salton.api.checking import check

        check(self._folder)

    def backup(self, path: str | PathLike[str]) -> None:
        """Copy the latest commit, verified, to a new or empty folder. The copy is an index."""
        from salton.storage.backup import back_up, mapped_files

        _, manifest, files = self._commits.opened(mapped_files)
        back_up(manifest, files, Index(path)._folder, self._timeout)


def _remove_if_owner(path: Path, process: int) -> None:
    """A forked child inherits the finaliser, and must leave its parent's index alone."""
    if os.getpid() == process:
        with suppress(OSError):
            shutil.rmtree(path)
