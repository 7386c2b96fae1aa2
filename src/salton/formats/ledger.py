"""What an index remembers of the files that it was made from. It is committed with them."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

import msgspec
import xxhash

from salton.formats.files import PART_BYTES

_ATTACHMENT = "files"
# A file written this recently could change again within one tick of the file system's clock.
_COARSEST_TICK_NS = 2 * 10**9


class Attachments(Protocol):
    def attachment(self, name: str) -> bytes | None: ...
    def attach(self, name: str, data: bytes | None) -> None: ...


class Entry(msgspec.Struct, array_like=True):
    """`digest` covers the content and how it was read, and `stamp` saves working it out."""

    stamp: str
    digest: str
    ids: list[Any]


Ledger = dict[bytes, Entry]  # By absolute path.


def load(transaction: Attachments) -> Ledger:
    data = transaction.attachment(_ATTACHMENT)
    if not data:
        return {}
    pairs = msgspec.json.decode(data, type=list[tuple[bytes, Entry]])
    return dict(pairs)


def save(transaction: Attachments, ledger: Ledger) -> None:
    data = msgspec.json.encode(sorted(ledger.items())) if ledger else None
    if data != transaction.attachment(_ATTACHMENT):
        transaction.attach(_ATTACHMENT, data)


def redirect(transaction: Attachments, successors: Mapping[Any, Any]) -> None:
    """Records that were merged into others live on in those, so their files are still indexed."""
    ledger = load(transaction)
    for entry in ledger.values():
        entry.ids = unique(successors.get(id, id) for id in entry.ids)
    save(transaction, ledger)


def unique(ids: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(ids))


def fingerprint(path: Path, settings: str, earlier: Entry | None) -> Entry:
    """An entry without ids. A file that cannot be opened has no digest."""
    try:
        status = path.stat()
        facts = settings, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        stamp = xxhash.xxh3_64_hexdigest(ascii(facts).encode())
        if earlier and earlier.digest and earlier.stamp == stamp:
            return Entry(stamp, earlier.digest, [])
        is_settled = abs(time.time_ns() - status.st_mtime_ns) > _COARSEST_TICK_NS
        content = xxhash.xxh3_128(ascii(settings).encode())
        with path.open("rb") as stream:
            while block := stream.read(PART_BYTES):
                content.update(block)
    except OSError:
        return Entry("", "", [])
    return Entry(stamp if is_settled else "", content.hexdigest(), [])
