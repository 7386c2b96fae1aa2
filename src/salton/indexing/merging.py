"""Which segments to merge.

A merge indexes the live stored documents again, so they are clustered afresh, and no segment is
ever larger than one that the memory budget can build.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from salton.segment.reader import Segment
from salton.segment.stored import decode
from salton.sources import BATCH_BYTES, KEY_BYTES, Batch, Source

_SEGMENTS_PER_TIER = 4
_LOWEST_TIER_FOOTPRINT = 2**15
_MOST_DELETED_SHARE = 1 / 3


def _live_footprint(segment: Segment) -> float:
    return segment.entry.footprint * segment.entry.live_documents / segment.entry.documents


def next_merge(segments: Sequence[Segment], memory: int) -> list[Segment]:
    """Segments of like size, or one that is largely deleted, or nothing."""
    # Merging larger ones would fill the budget, and give as many segments as it took.
    largest = max(memory, BATCH_BYTES) / _SEGMENTS_PER_TIER
    tiers = defaultdict(list)
    for segment in segments:
        if segment.entry.live_documents < (1 - _MOST_DELETED_SHARE) * segment.entry.documents:
            return [segment]
        if (footprint := _live_footprint(segment)) < largest:
            size = max(footprint / _LOWEST_TIER_FOOTPRINT, 1)
            tiers[int(math.log(size, _SEGMENTS_PER_TIER))].append(segment)
    full = (tiers[tier] for tier in sorted(tiers) if len(tiers[tier]) >= _SEGMENTS_PER_TIER)
    return next(full, [])


class Stored(Source):
    """The live documents of segments."""

    def __init__(self, segments: Iterable[Segment]) -> None:
        self._segments = segments

    def batches(self) -> Iterator[Batch]:
        documents, size = [], 0
        for segment in self._segments:
            for encoded in segment.encoded(segment.live_documents()):
                documents.append(decode(encoded))
                size += len(encoded) + KEY_BYTES * len(documents[-1])
                if size >= BATCH_BYTES:
                    yield Batch(documents, range(1, len(documents) + 1))
                    documents, size = [], 0
        if documents:
            yield Batch(documents, range(1, len(documents) + 1))
