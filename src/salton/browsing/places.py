"""Documents as hits, and as places in a snapshot's bitmaps."""

import numpy as np
from numpy.typing import NDArray

from salton.search.frequencies import documents_of
from salton.segment.reader import HIT_BITS, HIT_MASK, Bitmap, Snapshot


def hits_of(snapshot: Snapshot, members: Bitmap) -> NDArray[np.int64]:
    """The hit of each document in a set, in order of place."""
    parts = [
        segment.numbers("ranks")[documents].astype(np.int64) | number << HIT_BITS
        for number, (segment, documents) in enumerate(snapshot.split(members))
    ]
    return np.concatenate([np.empty(0, np.int64), *parts])


def places_of(snapshot: Snapshot, hits: NDArray[np.int64]) -> NDArray[np.int64]:
    documents, first_words = documents_of(snapshot, hits), np.array(snapshot.first_words, np.int64)
    return np.asarray(64 * first_words[documents >> HIT_BITS] + (documents & HIT_MASK))
