"""Whether a shard fits its place."""

from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from salton.distributed.layout import LABEL, ROUTED, ShardManifest, shard_of, shard_path
from salton.errors import ClusterError, CorruptIndexError
from salton.schema.fields import Schema
from salton.search.wall import locate
from salton.segment.lexicon import MISSING
from salton.segment.lookup import ids_of
from salton.segment.numbering import reference
from salton.segment.reader import Snapshot
from salton.storage.manifest import Manifest

_FRESHLY_BUILT = 1
_IDS_AT_ONCE = 2**16


def schema_digest(schema: Schema) -> int:
    """Of all that bears on answers."""
    return xxh3_64_intdigest(replace(schema, cluster_size=None).encode())


def _strays(snapshot: Snapshot, number: int, shards: int) -> list[Any]:
    """The live ids that belong to another shard."""
    ids = []
    for place, segment in enumerate(snapshot.segments):
        if _strays not in segment.cache:
            hits = reference(place, np.arange(segment.entry.documents))
            segment.cache[_strays] = [
                id
                for start in range(0, len(hits), _IDS_AT_ONCE)
                for id in ids_of(snapshot, hits[start : start + _IDS_AT_ONCE])
                if shard_of(id, shards) != number
            ]
        ids += segment.cache[_strays]
    return [id for id, hit in zip(ids, locate(snapshot, ids)[:, 0], strict=True) if hit != MISSING]


def require_own(
    snapshot: Snapshot, manifest: Manifest, folder: Path, layout: ShardManifest, number: int
) -> None:
    """Reading every id is slow, so it is done only if the shard was last written by itself."""
    path = shard_path(folder, number)
    if snapshot.attachment(LABEL) != layout.label(number):
        reason = f"it is not shard {number} of the {layout.shards} that were opened"
        raise CorruptIndexError(reason, path)
    is_routed = manifest.generation == int(snapshot.attachment(ROUTED) or _FRESHLY_BUILT)
    if not is_routed and (strays := _strays(snapshot, number, layout.shards)):
        raise ClusterError(
            f"{path} holds the id {strays[0]!r} of another shard; open that folder and delete it"
        )
