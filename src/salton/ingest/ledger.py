"""What an index remembers of the files that it was made from. It is committed with them."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import msgspec
import xxhash

from salton.ingest.formats.files import PART_BYTES

ATTACHMENT = "files"
# Raise this when a release makes other documents of the same file. Each is then read once more.
READERS = "2"
# A file written this recently could change again within one tick of the file system's clock.
_COARSEST_TICK_NS = 2 * 10**9


class Attached(Protocol):
    def attachment(self, name: str) -> bytes | None: ...


class Attachments(Attached, Protocol):
    def attach(self, name: str, data: bytes | None) -> None: ...


class Entry(msgspec.Struct, array_like=True):
    """`digest` hashes the content and the options. While `stamp` is the same, so is `digest`."""

    stamp: str
    digest: str
    ids: list[Any]
    reading: str = ""  # The value of READERS when it was read; empty if a splitter was used.


class Root(msgspec.Struct, array_like=True):
    """A folder or file that the user named, as it was last seen."""

    typed: bytes  # Its absolute path, with links not followed.
    index: bytes  # Where the index lay.
    home: bytes  # What the ids of its documents start with.
    options: bytes = b""  # What it was last read with; see remembering.py.


Entries = dict[bytes, Entry]  # By absolute path.


@dataclass
class Ledger:
    files: Entries = field(default_factory=dict)
    holders: dict[Any, Any] = field(default_factory=dict)  # By record, the id of its merged record.
    roots: dict[bytes, Root] = field(default_factory=dict)  # By absolute path.
    withdrawn: dict[Any, bytes] = field(default_factory=dict)  # An id to the file that withdrew it.


class _Stored(msgspec.Struct):
    files: list[tuple[bytes, Entry]]
    holders: list[tuple[Any, Any]]
    roots: list[tuple[bytes, Root]] = []
    withdrawn: list[tuple[Any, bytes]] = []


def load(commit: Attached) -> Ledger:
    data = commit.attachment(ATTACHMENT)
    if not data:
        return Ledger()
    stored = msgspec.json.decode(data, type=_Stored)
    return Ledger(
        dict(stored.files), dict(stored.holders), dict(stored.roots), dict(stored.withdrawn)
    )


def save(transaction: Attachments, ledger: Ledger) -> None:
    stored = _Stored(
        sorted(ledger.files.items()),
        sorted(ledger.holders.items()),
        sorted(ledger.roots.items()),
        sorted(ledger.withdrawn.items()),
    )
    data = msgspec.json.encode(stored) if ledger.files or ledger.holders or ledger.roots else None
    if data != transaction.attachment(ATTACHMENT):
        transaction.attach(ATTACHMENT, data)


def unique(ids: Iterable[Any]) -> list[Any]:
    return list(dict.fromkeys(ids))


def settings_of(options: Mapping[str, Any]) -> str:
    """The options that decide what documents a file gives."""
    others = "skip_bad", "include", "exclude", "gitignore", "splitter"
    return repr(sorted(each for each in options.items() if each[1] and each[0] not in others))


def reading_of(options: Mapping[str, Any]) -> str:
    """Nothing tells whether a function still does what it did, so its files are always read."""
    return "" if options.get("splitter") else READERS


def fingerprint(path: bytes, settings: str, earlier: Entry | None) -> Entry:
    """An entry without ids. A file that cannot be opened has no digest."""
    try:
        status = os.stat(path)  # noqa: PTH116
        facts = settings, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        stamp = xxhash.xxh3_64_hexdigest(ascii(facts).encode())
        if earlier and earlier.digest and earlier.stamp == stamp:
            return Entry(stamp, earlier.digest, [])
        is_settled = abs(time.time_ns() - status.st_mtime_ns) > _COARSEST_TICK_NS
        content = xxhash.xxh3_128(ascii(settings).encode())
        with open(path, "rb") as stream:  # noqa: PTH123
            while block := stream.read(PART_BYTES):
                content.update(block)
    except OSError:
        return Entry("", "", [])
    return Entry(stamp if is_settled else "", content.hexdigest(), [])
