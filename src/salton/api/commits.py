"""Following the latest commit of a folder. Only opening its segments imports the kernels."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from salton.errors import IndexLockedError, StorageError
from salton.indexing.fingerprint import is_current
from salton.indexing.optimize import log
from salton.schema.fields import decode_schema
from salton.storage.folder import Folder, Opened, Stamp
from salton.storage.manifest import Manifest, OutdatedError

if TYPE_CHECKING:
    from salton.api.searcher import Searcher
    from salton.indexing.sources import Progress

DEFAULT_MEMORY = 2**30


class Commits:
    """Takes no lock: if threads race, the loser's commit is replaced at the next call."""

    def __init__(self, folder: Folder, memory: int = DEFAULT_MEMORY) -> None:
        self.folder, self._memory = folder, memory
        self._latest: tuple[object, Manifest, Searcher] | None = None
        # A quick test of whether the searcher is still that of the latest commit.
        self._confirmed: tuple[Callable[[], bool], Searcher] | None = None

    def searcher(self) -> "Searcher":
        if (confirmed := self._confirmed) is not None and confirmed[0]():
            return confirmed[1]
        if (latest := self._latest) is None:
            return self.latest()[1]
        from salton.storage.status import watching  # A program that asks once never loads this.

        is_unchanged = watching(self.folder)
        searcher = latest[2] if latest[0] == self.folder.stamp() else self.latest()[1]
        self._confirmed = is_unchanged, searcher
        return searcher

    def latest(self) -> tuple[Manifest, "Searcher"]:
        """Read the manifest, and open every file that it names."""
        stamp, manifest, searcher = self.opened(self._open)
        self._latest, self._confirmed = (stamp, manifest, searcher), None
        return manifest, searcher

    def manifest(self) -> Manifest:
        return self.opened(lambda folder, manifest: None)[1]

    def opened(
        self, open_files: Callable[[Folder, Manifest], Opened]
    ) -> tuple[Stamp, Manifest, Opened]:
        """As `Folder.opened`. An outdated commit is opened through an up-to-date copy."""

        def if_current(manifest: Manifest) -> Opened:
            if not is_current(manifest):
                raise OutdatedError
            return open_files(self.folder, manifest)

        with suppress(OutdatedError):
            return self.folder.opened(if_current)
        from salton.api.upgrade.places import current_copy

        stamp, copy = self.folder.stamp(), current_copy(self.folder, self._memory, None)
        return stamp, *copy.opened(partial(open_files, copy))[1:]

    def upgrade(self, timeout: float, progress: "Progress | None" = None) -> None:
        """Index an outdated commit again: in its folder if that can be written, or in a copy."""
        if is_current(self.folder.read_any()):
            return
        from salton.api.upgrade.places import current_copy, upgrade_in_place
        from salton.storage.writing import writing

        with suppress(IndexLockedError, StorageError), writing(self.folder, timeout) as turn:
            return upgrade_in_place(turn, self._memory, progress)
        if not is_current(self.folder.read_any()):
            current_copy(self.folder, self._memory, progress)

    def _open(self, folder: Folder, manifest: Manifest) -> "Searcher":
        from salton.api.searcher import Searcher
        from salton.segment.reader import Snapshot, open_segment
        from salton.storage.paged import PagedFile

        path, before = folder.path, self._latest
        if before and before[1] == manifest:
            return before[2]
        known = {each.entry.file: each for each in before[2].snapshot.segments} if before else {}
        segments = [open_segment(path, entry, known.get(entry.file)) for entry in manifest.segments]
        if sum(entry.file.size for entry in manifest.segments) <= self._memory:
            for segment in segments:
                segment.file.prefer_huge_pages()
        kept = before[2].snapshot.attachments.values() if before else ()
        mapped = {file.path.name: file for file in kept}
        attachments = {
            name: mapped.get(file.name) or PagedFile(path, file)
            for name, file in manifest.attachments.items()
        }
        same_schema = before and before[1].schema == manifest.schema
        schema = (
            before[2].snapshot.schema if before and same_schema else decode_schema(manifest.schema)
        )
        snapshot = Snapshot(schema, segments, attachments)
        return Searcher(snapshot, log.recorder(self.folder, snapshot))

    def close(self) -> None:
        self._latest = self._confirmed = None
