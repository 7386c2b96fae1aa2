"""Changes that are committed together."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import numpy as np

from salton.api.commits import Commits
from salton.errors import InputError, SaltonError
from salton.indexing.fingerprint import is_current
from salton.indexing.sources import Progress, Source, as_source
from salton.indexing.writer import Added, Writer
from salton.ingest.frames import as_documents
from salton.query.filters import Where
from salton.search.boolean.plan import AllOf
from salton.search.planner import Planner
from salton.segment.reader import set_bits
from salton.storage.writing import writing

if TYPE_CHECKING:
    from salton.api.updating import Changes

_ENDED = "this transaction has ended"


class Transaction:
    """Nobody sees its changes until the `with` block ends. An error rolls all of them back."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._unusable: str | None = None
        self._process, self._turn = os.getpid(), threading.RLock()

    @contextmanager
    def changing(self) -> Iterator[Writer]:
        """A change that fails half done must not be committed, even if its error is caught."""
        with self._using() as writer:
            try:
                yield writer
            except BaseException as error:
                self._unusable = f"an earlier change in this transaction failed: {error}"
                raise

    @contextmanager
    def _using(self) -> Iterator[Writer]:
        """Threads that share a transaction take turns."""
        if os.getpid() != self._process:
            raise SaltonError("a transaction belongs to the process that began it")
        with self._turn:
            if self._unusable:
                raise SaltonError(self._unusable)
            yield self._writer

    def _commit(self) -> None:
        with self._using() as writer:
            self._unusable = _ENDED
            writer.commit()

    def _abort(self) -> None:
        if os.getpid() == self._process:  # A forked child must leave its parent's files alone.
            with self._turn:
                self._unusable = _ENDED
                self._writer.abort()

    def add(self, documents: Iterable[Any], *, skip_bad: bool = False) -> Added:
        """Add documents, as `Index.add` does. A document replaces the one with its id."""
        if type(skip_bad) is not bool:
            raise InputError(f"skip_bad is True or False, not {skip_bad!r:.40}")
        documents = as_documents(documents)
        if not skip_bad:
            return self._add(as_source(documents))
        from salton.ingest.reading import Files
        from salton.ingest.validation import Validated

        source = documents if isinstance(documents, Files) else Validated(documents)
        with source.skipping() if isinstance(source, Files) else nullcontext():
            return self._add(source)

    def _add(self, source: Source) -> Added:
        with self.changing() as writer:
            added = writer.add(source)
        added.skipped = getattr(source, "skipped", [])
        return added

    def update(self, changes: "Changes | Iterable[Changes]", *, where: Where = None) -> int:
        """Change some keys of documents, as `Index.update` does."""
        from salton.api.updating import update

        with self.changing() as writer:
            return update(writer, changes, where)

    def delete(self, ids: Iterable[Any] | None = None, *, where: Where = None) -> int:
        """Delete documents by id or by a filter, and return how many were deleted."""
        if (ids is None) == (where is None):
            raise InputError("delete takes either a list of ids or where=")
        with self.changing() as writer:
            if ids is not None:
                return writer.delete(ids)
            found = Planner(writer.snapshot()).plan(AllOf(), where).find()
            return writer.delete_places(np.asarray(set_bits(found.bitmap)))

    def contains(self, ids: Iterable[Any]) -> list[bool]:
        """Whether each id is in the index, counting this transaction's changes."""
        with self._using() as writer:
            return writer.contains(ids)

    def attachment(self, name: str) -> bytes | None:
        """The data stored under that name, or None."""
        with self._using() as writer:
            return writer.attachment(name)

    def attach(self, name: str, data: bytes | None) -> None:
        """Store named data with this commit. None removes it."""
        with self.changing() as writer:
            writer.attach(name, data)


@contextmanager
def transaction(
    commits: Commits, timeout: float, memory: int, progress: Progress | None
) -> Iterator[Transaction]:
    with writing(commits.folder, timeout) as turn:
        if not is_current(turn.folder.read_any()):
            from salton.api.upgrade.places import upgrade_in_place

            upgrade_in_place(turn, memory, progress)
        manifest, searcher = commits.latest()
        writer = Writer(turn, manifest, searcher.snapshot.segments, memory, progress)
        changes = Transaction(writer)
        try:
            yield changes
            changes._commit()
        except BaseException:
            changes._abort()
            raise
