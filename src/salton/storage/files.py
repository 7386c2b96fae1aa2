"""Durable writes. Every change to an index folder goes through here."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from salton.errors import SaltonError, StorageError

_RENAME_PATIENCE_SECONDS = 5.0


@contextmanager
def storage_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except SaltonError:
        raise
    except OSError as error:
        raise StorageError(error.errno, error.strerror, str(error.filename or path)) from error


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":
        import fcntl

        # On macOS, fsync stops at the drive's cache.
        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        os.fsync(descriptor)


class NewFile:
    """A file being written from start to end, without a buffer of its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with storage_errors(path):
            self._file = path.open("wb", buffering=0)

    def write(self, data: Any) -> None:
        rest = memoryview(data)
        with storage_errors(self.path):
            while rest:
                rest = rest[os.write(self._file.fileno(), rest) :]

    def sync(self) -> None:
        with storage_errors(self.path):
            _sync(self._file.fileno())

    def close(self) -> None:
        with storage_errors(self.path):
            self._file.close()


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":  # A folder cannot be opened there; NTFS journals its entries.
        return
    with storage_errors(folder):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)


def rename(source: Path, target: Path) -> None:
    deadline = time.monotonic() + _RENAME_PATIENCE_SECONDS
    with storage_errors(target):
        while True:
            try:
                source.replace(target)
                return
            except PermissionError:
                # Windows refuses for the moment in which a reader has the target open.
                if sys.platform != "win32" or time.monotonic() > deadline:
                    raise
                time.sleep(0.001)
