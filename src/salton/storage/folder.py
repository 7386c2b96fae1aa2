"""The index folder: who may write to it, and how a commit becomes the truth."""

import os
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from salton.errors import (
    CorruptIndexError,
    IndexExistsError,
    IndexLockedError,
    IndexNotFoundError,
)
from salton.storage import files
from salton.storage.manifest import Manifest, decode_manifest, encode_manifest, has_magic

MANIFEST = "manifest"
SHARD_LIST = "shards.json"
_NEXT_MANIFEST = "manifest.next"
_WRITE_LOCK = "write.lock"
_QUEUE_LOCK = "queue.lock"
_DATA_FILE = re.compile(r"[0-9a-f]{16}\.(segment|live|data)")
# What a killed `create` leaves, and what a file manager drops into any folder.
_HARMLESS = {_NEXT_MANIFEST, _WRITE_LOCK, _QUEUE_LOCK, ".DS_Store", "Thumbs.db", "desktop.ini"}
_POLL_SECONDS = 0.002

_writing: set[tuple[int, int, Path]] = set()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest_path = path / MANIFEST
        self._manifest_name = os.fsencode(self.manifest_path)

    def stamp(self) -> tuple[int, int] | None:
        """Changes with every commit, and costs one system call."""
        try:
            status = os.stat(self._manifest_name)  # noqa: PTH116 - every query pays for this
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ino

    def _names(self) -> list[str]:
        with files.storage_errors(self.path):
            return [file.name for file in self.path.iterdir()] if self.path.is_dir() else []

    def read(self) -> Manifest:
        with files.storage_errors(self.manifest_path):
            found = self.manifest_path.is_file()
            data = self.manifest_path.read_bytes() if found else b""
        if has_magic(data):
            return decode_manifest(data, self.manifest_path)
        names = self._names()
        if not found and self.manifest_path.is_file():  # It has just been created.
            return self.read()
        if any(map(_DATA_FILE.fullmatch, names)) or (found and _WRITE_LOCK in names):
            reason = "it is not a manifest" if found else "it is missing"
            raise CorruptIndexError(reason, self.manifest_path)
        if SHARD_LIST in names:
            raise IndexNotFoundError(
                f"{self.path} holds shards: search it through salton.distributed.ShardedIndex, "
                "or work on one of its shard folders"
            )
        raise IndexNotFoundError(f"there is no Salton index at {self.path}")

    def _refuse_if_taken(self) -> None:
        if self.path.is_file() or set(self._names()) - _HARMLESS:
            held = "an index" if self.manifest_path.is_file() else "other data"
            raise IndexExistsError(
                f"{self.path} already holds {held}; choose a new or empty folder"
            )

    @contextmanager
    def creating(self, timeout: float) -> Iterator[None]:
        """Hold the lock of a new or empty folder, for its first commit."""
        self._refuse_if_taken()
        missing = [folder for folder in self.path.parents if not folder.exists()]
        with files.storage_errors(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
        for folder in (self.path, *missing):
            files.sync_folder(folder.parent)
        with self.locked(timeout):
            self._refuse_if_taken()
            yield

    @contextmanager
    def locked(self, timeout: float) -> Iterator[None]:
        """Be the only writer. The system frees the lock of a process that dies."""
        from filelock import FileLock, Timeout  # Readers need not import it.

        holder = (os.getpid(), threading.get_ident(), self.path)
        if holder in _writing:
            raise IndexLockedError(f"this thread has a transaction open on {self.path}: use that")
        deadline = time.monotonic() + timeout

        def acquire(name: str) -> ExitStack:
            wait, held = max(0.0, deadline - time.monotonic()), ExitStack()
            lock = FileLock(self.path / name, thread_local=False)
            held.enter_context(lock.acquire(wait, _POLL_SECONDS))
            return held

        with files.storage_errors(self.path):
            try:
                # Whoever waits holds the queue, so a busy writer cannot cut in again and again.
                with acquire(_QUEUE_LOCK):
                    held = acquire(_WRITE_LOCK)
            except Timeout:
                message = f"another writer has held {self.path} for over {timeout:g} seconds"
                raise IndexLockedError(message) from None
        with held:
            _writing.add(holder)
            held.callback(_writing.discard, holder)
            yield

    def commit(self, manifest: Manifest) -> None:
        """Publish a manifest whose files are synced. A crash leaves the old one or the new."""
        upcoming = self.path / _NEXT_MANIFEST
        with closing(files.NewFile(upcoming)) as file:
            file.write(encode_manifest(manifest))
            self._make_newer(upcoming)
            file.sync()
        files.sync_folder(self.path)
        files.rename(upcoming, self.manifest_path)
        files.sync_folder(self.path)
        self.remove_all_but(manifest)

    def _make_newer(self, upcoming: Path) -> None:
        """File times are coarse and inode numbers are reused, but no two stamps may be equal."""
        previous, step = (self.stamp() or (0, 0))[0], 1000
        with files.storage_errors(upcoming):
            while upcoming.stat().st_mtime_ns <= previous and step <= 10**10:
                os.utime(upcoming, ns=(previous + step, previous + step))
                step *= 10

    def remove_all_but(self, *manifests: Manifest) -> None:
        """Remove data files that no given manifest names. What resists goes with a later commit."""
        kept = {file.name for manifest in manifests for file in manifest.files()}
        with suppress(OSError):
            for name in self._names():
                if name not in kept and _DATA_FILE.fullmatch(name):
                    with suppress(OSError):
                        (self.path / name).unlink()
