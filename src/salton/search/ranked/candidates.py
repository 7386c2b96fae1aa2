"""The global documents whose bounds reach the threshold, waiting for exact scores.

Under BM25 a bound is also close to its score from below. So k candidates with high bounds assure a
threshold before any of them is scored, and most of the others never are.
"""

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, at_least
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import list_lanes
from salton.jit.spans import I64, U16, U32, address_of, record_dtype, span_at
from salton.search.ranked.bounds import count_reaching, highest_bound
from salton.search.ranked.lineup import padded

# Candidates are scored once they are this many, and one batch adds at most twice as many.
MOST_WAITING = 2**16
_ROOM = 3 * MOST_WAITING + 2 * LANES


class Candidates:
    count: int
    thinned_count: int  # How many the last thinning left.
    documents: int  # They ascend within each tier.
    bounds: int
    picked: int  # Scratch.


CANDIDATES = record_dtype(Candidates)


@inline
def new_candidates(arena: I64) -> Candidates:
    candidates: Candidates = take(arena, 1, CANDIDATES)[0]
    candidates.count = candidates.thinned_count = 0
    candidates.documents = address_of(take(arena, _ROOM, np.uint32))
    candidates.bounds = address_of(take(arena, _ROOM, np.uint16))
    candidates.picked = address_of(take(arena, _ROOM, np.uint32))
    return candidates


@inline
def room_of(candidates: Candidates) -> tuple[U32, U16]:
    """The documents and their bounds, with room for more."""
    documents = span_at(candidates.documents, _ROOM, np.uint32)
    return documents, span_at(candidates.bounds, _ROOM, np.uint16)


@inline
def bounds_of(candidates: Candidates) -> U16:
    """In whole vectors."""
    bounds = room_of(candidates)[1][: padded(candidates.count)]
    fill(bounds[candidates.count :], 0)
    return bounds


@inline
def _reaching(candidates: Candidates, bounds: U16, level: int) -> U32:
    places, count = span_at(candidates.picked, _ROOM, np.uint32), 0
    for start in range(0, len(bounds), LANES):
        count = list_lanes(places, count, at_least(bounds, start, level), start)
    return places[:count]


@kernel
def take_reaching(candidates: Candidates, bounds: U16, level: int) -> U32:
    """The documents whose `bounds` reach a level. Those bounds are zeroed."""
    picked, documents = _reaching(candidates, bounds, level), room_of(candidates)[0]
    for index in range(len(picked)):
        bounds[picked[index]], picked[index] = 0, documents[picked[index]]
    return picked


@kernel
def kth_bound(candidates: Candidates, k: int, lowest: int) -> int:
    """A level that k candidates reach, and not many more. 0 if fewer reach `lowest`."""
    bounds = bounds_of(candidates)
    if count_reaching(bounds, lowest) < k:
        return 0
    low, high = lowest, highest_bound(bounds) + 1
    while high - low > (high >> 8) + 1:
        middle = (low + high) >> 1
        count = count_reaching(bounds, middle)
        if count < k:
            high = middle
        elif count > k + (k >> 4):
            low = middle
        else:
            return middle
    return low


@kernel
def thin_out(candidates: Candidates, level: int) -> None:
    """Drop the candidates below a level."""
    kept = _reaching(candidates, bounds_of(candidates), level)
    documents, bounds = room_of(candidates)
    for index in range(len(kept)):
        documents[index], bounds[index] = documents[kept[index]], bounds[kept[index]]
    candidates.count = candidates.thinned_count = len(kept)
