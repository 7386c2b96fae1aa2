"""Changes that are committed together."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from salton.commits import Commits
from salton.errors import InputError, SaltonError
from salton.formats.frames import as_documents
from salton.indexing.writer import Added, Writer
from salton.query.filters import Where
from salton.search.plan import AllOf
from salton.search.planner import Planner
from salton.segment.reader import set_bits
from salton.sources import Progress, as_source


class Transaction:
    """Nobody sees its changes until the `with` block ends. An error rolls all of them back."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._unusable: str | None = None

    @contextmanager
    def changing(self) -> Iterator[Writer]:
        """A change that fails half done must not be committed, even if its error is caught."""
        self._check()
        try:
            yield self._writer
        except BaseException as error:
            self._unusable = f"an earlier change in this transaction failed: {error}"
            raise

    def _check(self) -> None:
        if self._unusable:
            raise SaltonError(self._unusable)

    def add(self, documents: Iterable[Any]) -> Added:
        source = as_source(as_documents(documents))
        with self.changing() as writer:
            return writer.add(source)

    def delete(self, ids: Iterable[Any] | None = None, *, where: Where = None) -> int:
        if (ids is None) == (where is None):
            raise InputError("delete takes either a list of ids or where=")
        with self.changing() as writer:
            if ids is not None:
                return writer.delete(ids)
            found = Planner(writer.snapshot()).plan(AllOf(), where).find()
            return writer.delete_places(np.asarray(set_bits(found.bitmap)))

    def contains(self, ids: Iterable[Any]) -> list[bool]:
        self._check()
        return self._writer.contains(ids)

    def attachment(self, name: str) -> bytes | None:
        self._check()
        return self._writer.attachment(name)

    def attach(self, name: str, data: bytes | None) -> None:
        with self.changing() as writer:
            writer.attach(name, data)


@contextmanager
def transaction(
    commits: Commits, timeout: float, memory: int, progress: Progress | None
) -> Iterator[Transaction]:
    with commits.folder.locked(timeout):
        manifest, searcher = commits.latest()
        writer = Writer(commits.folder, manifest, searcher.snapshot.segments, memory, progress)
        changes = Transaction(writer)
        try:
            yield changes
            changes._check()
            writer.commit()
        except BaseException:
            writer.abort()
            raise
        finally:
            changes._unusable = "this transaction has ended"
