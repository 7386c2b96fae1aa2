"""All shards as one index.

They have one schema, and no id is in two of them. So their segments together make a snapshot like
any other, and whatever reads one index can read that.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from salton import limits
from salton.api.commits import DEFAULT_MEMORY, Commits
from salton.api.searcher import Searcher
from salton.distributed.fitting import require_own, schema_digest
from salton.distributed.layout import ShardManifest, shard_path
from salton.errors import ClusterError
from salton.query.thesaurus import THESAURUS
from salton.schema.fields import Schema
from salton.segment.reader import Snapshot
from salton.storage.folder import Folder
from salton.storage.manifest import Manifest

_LEAST_MEMORY = 2**24
_FILES_OF_A_SHARD, _OTHER_FILES = 64, 256


def _allow_open_files(wanted: int) -> None:
    """Each mapped file stays open, and a process usually starts with a limit of 1,024."""
    with suppress(ImportError, OSError, ValueError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < wanted:
            most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def joined(schema: Schema, shards: Sequence[Snapshot], first: Snapshot) -> Snapshot:
    """The `first` shard holds the thesaurus for all."""
    segments = [segment for shard in shards for segment in shard.segments]
    if sum(segment.entry.documents for segment in segments) > limits.SHARDED_DOCUMENTS:
        raise ClusterError(f"shards hold at most {limits.SHARDED_DOCUMENTS:,} documents in all")
    thesaurus = first.attachments.get(THESAURUS)
    return Snapshot(schema, segments, {THESAURUS: thesaurus} if thesaurus else {})


class Whole(NamedTuple):
    """One commit of each shard, and a searcher of them all."""

    searcher: Searcher
    paths: list[Path]
    manifests: Sequence[Manifest]
    shards: Sequence[Searcher]

    def first_segments(self) -> list[int]:
        """The number that each shard's first segment has in the whole."""
        counts = (len(shard.snapshot.segments) for shard in self.shards[:-1])
        return list(accumulate(counts, initial=0))


class Shards:
    """Follows the latest commits of one build. Takes no lock, like `Commits`."""

    def __init__(self, folder: Path, layout: ShardManifest) -> None:
        self.folder, self.layout = folder, layout
        self.paths = [shard_path(folder, number) for number in range(layout.shards)]
        _allow_open_files(_FILES_OF_A_SHARD * layout.shards + _OTHER_FILES)
        share = max(DEFAULT_MEMORY // layout.shards, _LEAST_MEMORY)
        self.commits = [Commits(Folder(path), share) for path in self.paths]
        self._whole: Whole | None = None

    def whole(self) -> Whole:
        whole = self._whole
        if whole is None or whole.shards != tuple(map(Commits.searcher, self.commits)):
            self._whole = whole = self._join()
        return whole

    def _join(self) -> Whole:
        """A shard is an ordinary index, so someone may have written to it."""
        manifests, shards = zip(*(each.latest() for each in self.commits), strict=True)
        snapshots = [shard.snapshot for shard in shards]
        digest = schema_digest(schema := snapshots[0].schema)
        for number, (path, snapshot) in enumerate(zip(self.paths, snapshots, strict=True)):
            require_own(snapshot, manifests[number], self.folder, self.layout, number)
            if schema_digest(snapshot.schema) != digest:
                raise ClusterError(
                    f"{path} has other fields or settings than the first shard. If an `add` is "
                    "under way, search again; if one was cut short, repeat it; else give all "
                    "shards the same"
                )
            if number and THESAURUS in snapshot.attachments:
                raise ClusterError(
                    f"{path} has a thesaurus of its own; remove it, and set one on the sharded "
                    "index"
                )
        searcher = Searcher(joined(schema, snapshots, snapshots[0]))
        return Whole(searcher, self.paths, manifests, shards)

    def close(self) -> None:
        self._whole = None
        for each in self.commits:
            each.close()
