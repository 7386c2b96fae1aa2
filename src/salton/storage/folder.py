"""The index folder: who may write to it, and how a commit becomes the truth."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from salton.errors import CorruptIndexError, IndexExistsError, IndexNotFoundError, SaltonError
from salton.storage import files
from salton.storage.lock import QUEUE_LOCK, WRITE_LOCK, writer_lock
from salton.storage.manifest import Manifest, decode_manifest, encode_manifest, has_magic

Stamp = tuple[int, int] | None
Opened = TypeVar("Opened")

MANIFEST = "manifest"
SHARD_LIST = "shards.json"
_NEXT_MANIFEST = "manifest.next"
_DATA_FILE = re.compile(r"[0-9a-f]{16}\.(segment|live|data)")
_SCRATCH = (_NEXT_MANIFEST, QUEUE_LOCK, WRITE_LOCK)
# What a killed `create` leaves, and what other programs keep in a folder that is otherwise empty.
_HARMLESS = {*_SCRATCH, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", ".gitkeep"}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / MANIFEST
        self._manifest_name = os.fsencode(self.manifest_path)

    def stamp(self) -> Stamp:
        """Changes with every commit, and costs one system call."""
        try:
            status = os.stat(self._manifest_name)  # noqa: PTH116 - every query pays for this
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ino

    def _names(self) -> list[str]:
        with files.storage_errors(self.path):
            return os.listdir(self.path) if self.path.is_dir() else []  # noqa: PTH208

    def read(self) -> Manifest:
        with files.storage_errors(self.manifest_path):
            found = self.manifest_path.is_file()
        data = files.patiently(self.manifest_path, self.manifest_path.read_bytes) if found else b""
        if has_magic(data):
            return decode_manifest(data, self.manifest_path)
        names = self._names()
        if not found and self.manifest_path.is_file():  # It has just been created.
            return self.read()
        if any(map(_DATA_FILE.fullmatch, names)) or (found and WRITE_LOCK in names):
            reason = "it is not a manifest" if found else "it is missing"
            raise CorruptIndexError(reason, self.manifest_path)
        if SHARD_LIST in names:
            raise IndexNotFoundError(
                f"{self.path} holds shards: search it through salton.distributed.ShardedIndex, "
                "or work on one of its shard folders"
            )
        raise IndexNotFoundError(f"there is no Salton index at {self.path}")

    def opened(self, open_files: Callable[[Manifest], Opened]) -> tuple[Stamp, Manifest, Opened]:
        """Open the latest commit without a lock: if a merge takes a file away, try the next."""
        # The stamp comes first: if a commit lands in between, it is only found twice.
        stamp, manifest = self.stamp(), self.read()
        while True:
            try:
                return stamp, manifest, open_files(manifest)
            except CorruptIndexError as error:
                stamp, manifest = self.stamp(), self.read()
                if Path(error.file).name in (file.name for file in manifest.files()):
                    raise

    def _refuse_if_taken(self) -> None:
        if self.path.is_file() or set(self._names()) - _HARMLESS:
            held = "an index" if self.manifest_path.is_file() else "other data"
            held = "shards, which are built once" if SHARD_LIST in self._names() else held
            raise IndexExistsError(
                f"{self.path} already holds {held}; choose a new or empty folder"
            )

    @contextmanager
    def creating(self, timeout: float) -> Iterator[None]:
        """Hold the lock of a new or empty folder, for its first commit."""
        with files.storage_errors(self.path):
            self._refuse_if_taken()
            missing = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
            self.path.mkdir(parents=True, exist_ok=True)
        for folder in missing:
            files.sync_folder(folder.parent)
        with writer_lock(self.path, timeout):
            self._refuse_if_taken()
            yield

    def locked(self, timeout: float) -> AbstractContextManager[None]:
        """Be the only writer. Where there is no index, raise before a lock file is made."""
        if self.stamp() is None:
            self.read()
        return writer_lock(self.path, timeout)

    def commit(self, manifest: Manifest) -> None:
        """Publish a manifest whose files are synced. A crash leaves the old one or the new."""
        upcoming = self.path / _NEXT_MANIFEST
        with closing(files.NewFile(upcoming)) as file:
            file.write(encode_manifest(manifest))
            self._make_newer(upcoming)
            file.sync()
        files.sync_folder(self.path)
        files.patiently(self.manifest_path, lambda: upcoming.replace(self.manifest_path))
        files.sync_folder(self.path)
        self._remove(self._unused(manifest))

    def _make_newer(self, upcoming: Path) -> None:
        """File times are coarse and inode numbers are reused, but no two stamps may be equal."""
        previous = (self.stamp() or (0, 0))[0]
        earliest = max(previous, time.time_ns())
        # A drive that will not set times leaves its own clock and the inode number to go by.
        with files.storage_errors(upcoming), suppress(PermissionError):
            for step in (10**power for power in range(3, 11)):
                os.utime(upcoming, ns=(earliest + step, earliest + step))
                if upcoming.stat().st_mtime_ns > previous:
                    return

    def tidy(self) -> None:
        """Remove what the manifest does not name. The caller holds the lock."""
        with suppress(SaltonError):
            if unused := self._unused(self.read()):
                # A writer may have failed after its rename, which a power cut could yet undo.
                files.sync_folder(self.path)
                self._remove(unused)

    def discard(self) -> None:
        """Remove an index that never came to be used. The caller holds the lock."""
        self._remove([MANIFEST, *self._unused(), *_SCRATCH])

    def _unused(self, manifest: Manifest | None = None) -> list[str]:
        kept = {file.name for file in manifest.files()} if manifest else ()
        with suppress(OSError):
            return [
                name for name in self._names() if name not in kept and _DATA_FILE.fullmatch(name)
            ]
        return []

    def _remove(self, names: list[str]) -> None:
        """What resists, as a mapped file does on Windows, goes with a later commit."""
        for name in names:
            with suppress(OSError):
                (self.path / name).unlink()
