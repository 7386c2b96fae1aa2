"""A shard as a worker holds it open."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from xxhash import xxh3_64_intdigest

from salton.api.commits import Commits
from salton.api.searcher import Searcher
from salton.distributed.joining import Whole, joined
from salton.distributed.selecting import ShardSearcher
from salton.errors import ClusterError
from salton.indexing.fingerprint import fingerprint
from salton.query.thesaurus import THESAURUS
from salton.segment.reader import Snapshot
from salton.storage.folder import Folder
from salton.storage.manifest import Manifest

Result = TypeVar("Result")


class Address(NamedTuple):
    """Where a shard is, and the commit of it that the client has open."""

    path: str
    first_path: str  # Of the shard that holds the thesaurus.
    commit: int
    language: str
    fingerprint: str  # Of the client's analysis.


_commits: dict[str, Commits] = {}
_open: dict[str, tuple[Address, Searcher]] = {}


def _commit(own: Manifest, first: Manifest) -> int:
    """A digest of all that a shard answers from."""
    parts = own.schema, own.segments, first.attachments.get(THESAURUS)
    return xxh3_64_intdigest(msgspec.msgpack.encode(parts))


def addresses_of(whole: Whole) -> list[Address]:
    first = whole.manifests[0]
    analysis = whole.searcher.snapshot.schema.language, first.fingerprint
    return [
        Address(str(path), str(whole.paths[0]), _commit(manifest, first), *analysis)
        for path, manifest in zip(whole.paths, whole.manifests, strict=True)
    ]


def require_fingerprint(language: str, clients: str) -> None:
    """The client stems a query and the workers look the stems up, so they must agree."""
    if fingerprint(language) != clients:
        raise ClusterError(
            "a worker analyses text differently from this process; give all of them the same "
            "versions of Salton, Python, PyStemmer and regex"
        )


def _latest(path: str) -> tuple[Manifest, Searcher]:
    if (commits := _commits.get(path)) is None:
        # Let the disk have back what has been removed.
        forget(known for known in list(_commits) if not Path(known).exists())
        commits = _commits[path] = Commits(Folder(Path(path)))
    return commits.latest()


def forget(paths: Iterable[str | Path]) -> None:
    for path in map(str, paths):
        _commits.pop(path, None)
        _open.pop(path, None)


def shard_searcher(own: Snapshot, first: Snapshot) -> Searcher:
    return ShardSearcher(joined(own.schema, [own], first))


def _opened(address: Address) -> Searcher | None:
    if (known := _open.get(address.path)) and known[0] == address:
        return known[1]
    require_fingerprint(address.language, address.fingerprint)
    manifest, own = _latest(address.path)
    first_manifest, first = _latest(address.first_path)
    if _commit(manifest, first_manifest) != address.commit:
        return None
    _open[address.path] = address, (searcher := shard_searcher(own.snapshot, first.snapshot))
    return searcher


def visit(addresses: list[Address], action: Callable[[Searcher], Result]) -> list[Result | None]:
    """What the action gives for each shard, or None if that commit can no longer be opened."""
    return [None if own is None else action(own) for own in map(_opened, addresses)]
