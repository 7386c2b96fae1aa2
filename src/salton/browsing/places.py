"""Documents as hits, and as places in a snapshot's bitmaps."""

import numpy as np
from numpy.typing import NDArray

from salton.segment.reader import HIT_BITS, HIT_MASK, Bitmap, Segment, Snapshot


def hits_of(snapshot: Snapshot, members: Bitmap) -> NDArray[np.int64]:
    """The hit of each document in a set, in order of place."""
    parts = [
        segment.numbers("ranks")[documents].astype(np.int64) | number << HIT_BITS
        for number, (segment, documents) in enumerate(snapshot.split(members))
    ]
    return np.concatenate([np.empty(0, np.int64), *parts])


def _documents_by_rank(segment: Segment) -> NDArray[np.uint32]:
    if _documents_by_rank not in segment.cache:
        ranks = segment.numbers("ranks")
        documents = np.empty_like(ranks)
        documents[ranks] = np.arange(len(ranks))
        segment.cache[_documents_by_rank] = documents
    return segment.cache[_documents_by_rank]  # type: ignore[no-any-return]


def places_of(snapshot: Snapshot, hits: NDArray[np.int64]) -> NDArray[np.int64]:
    places, numbers = np.empty(len(hits), np.int64), hits >> HIT_BITS
    for number, segment in enumerate(snapshot.segments):
        own = numbers == number
        places[own] = _documents_by_rank(segment)[hits[own] & HIT_MASK]
        places[own] += 64 * snapshot.first_words[number]
    return places
