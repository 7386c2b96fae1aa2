"""One writer at a time. The system frees the lock of a process that dies."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from salton.errors import IndexLockedError
from salton.storage.files import storage_errors

WRITE_LOCK = "write.lock"
QUEUE_LOCK = "queue.lock"
_POLL_SECONDS = 0.002

_writing: set[tuple[int, int, Path]] = set()


@contextmanager
def writer_lock(folder: Path, timeout: float) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Readers need not import it.

    holder = (os.getpid(), threading.get_ident(), folder)
    if holder in _writing:
        raise IndexLockedError(f"this thread has a transaction open on {folder}: use that")
    deadline = time.monotonic() + timeout

    def take(name: str, held: ExitStack) -> None:
        lock = FileLock(folder / name, thread_local=False)
        held.enter_context(lock.acquire(max(0.0, deadline - time.monotonic()), _POLL_SECONDS))

    with ExitStack() as writing:
        with storage_errors(folder), ExitStack() as waiting:
            try:
                # Whoever waits holds the queue, so a busy writer cannot cut in again and again.
                take(QUEUE_LOCK, waiting)
                take(WRITE_LOCK, writing)
            except Timeout:
                message = f"another writer has held {folder} for over {timeout:g} seconds"
                raise IndexLockedError(message) from None
        writing.callback(_writing.discard, holder)
        _writing.add(holder)
        yield
