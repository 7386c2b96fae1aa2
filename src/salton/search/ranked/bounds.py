"""The first level of a ranked query: the highest score that each cluster can hold.

Bounds count in levels (see formula.py), and come in arrays of whole vectors, padded with zeros.
"""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, at_least, count_bits, prefetch, shift_right
from salton.jit.compiler import kernel, noinline
from salton.jit.halves import RUN_LANES, run_peaks
from salton.jit.lanes import FULL, add_at, add_row, list_lanes
from salton.jit.spans import I64, U16, U32, address_of, span_at
from salton.search.ranked.lineup import Lineup, group_of, listed_of, pending_of
from salton.search.ranked.postings import Stem, ends_of, halves_of, with_slack
from salton.segment.frequencies import WINDOW_BITS
from salton.segment.handle import Handle, clusters_of

_BYTES_AHEAD = 4096
_WINDOWS_IN_KEY = 256  # So their clusters take at most 24 bits.


@kernel
def _add_row(stem: Stem, bounds: U16) -> None:
    row, factor, lift = span_at(stem.row, len(bounds), np.uint8), stem.factor, stem.lift
    for start in range(0, len(bounds), LANES):
        prefetch(address_of(row) + min(start + _BYTES_AHEAD, len(row)))
        add_row(bounds, start, row, start, factor, lift)


@noinline
def _add_peaks(stem: Stem, peaks: U32, lasts: U32, bounds: U16) -> None:
    factor, lift = stem.factor, stem.lift
    for index in range(len(lasts)):
        peak = peaks[lasts[index]]
        add_at(bounds, peak >> 8, ((peak & 0xFF) * factor >> 8) + lift)


@kernel
def _add_rare(segment: Handle, stem: Stem, bounds: U16, arena: I64) -> None:
    """Clusters ascend, so the highest key of cluster and byte so far is that of the current one."""
    mark, size, bits = arena[0], stem.size + LANES, segment.cluster_bits
    peaks, lasts = take(arena, size, np.uint32), take(arena, size, np.uint32)
    ends, halves = ends_of(segment, stem), with_slack(halves_of(stem))
    ceilings = span_at(stem.ceilings, size, np.uint8)
    for first in range(0, len(ends), _WINDOWS_IN_KEY):
        own, count = bounds[first << WINDOW_BITS - bits :], 0
        for window in range(first, min(first + _WINDOWS_IN_KEY, len(ends))):
            cluster, end, peak = window - first << WINDOW_BITS - bits, ends[window], 0
            for block in range(ends[window - 1] if window else 0, end, RUN_LANES):
                mask = run_peaks(peaks, ceilings, halves, block, bits, cluster, peak)
                last, peak = 1 << min(end - block - 1, RUN_LANES), peaks[block + RUN_LANES - 1]
                mask = (mask & last - 1 | last) & (1 << RUN_LANES) - 1
                count = list_lanes(lasts, count, mask, block)
        _add_peaks(stem, peaks, lasts[:count], own)
    arena[0] = mark


@kernel
def _start_from(others: U16, base: int, bounds: U16) -> None:
    """Fill `bounds` with `base`, plus the other bounds if there are any."""
    highest = np.uint16(FULL - base)
    for cluster in range(len(others)):
        bounds[cluster] = int(np.int64(min(np.uint16(others[cluster]), highest))) + base
    fill(bounds[len(others) :], base)


@kernel
def bound_clusters(segment: Handle, lineup: Lineup, base: int, bounds: U16, arena: I64) -> None:
    """Fill `bounds`, from level `base`, and what the lineup has pending."""
    later = bounds[:0]
    for group in range(lineup.groups - 1, -1, -1):
        pending, stems = pending_of(segment, lineup, group), group_of(lineup, group)
        _start_from(later, 0, pending)
        for index in range(len(stems)):
            spend(arena, len(bounds))
            _add_row(stems[index], pending)
        later = pending
    _start_from(later, base, bounds)
    stems = listed_of(lineup)
    for index in range(len(stems)):
        spend(arena, stems[index].size)
        if stems[index].row:
            _add_row(stems[index], bounds)
        else:
            _add_rare(segment, stems[index], bounds, arena)
    fill(bounds[clusters_of(segment.documents, segment.cluster_bits) :], 0)


@kernel
def close_empty(segment: Handle, allowed: I64, bounds: U16) -> None:
    """Zero the bound of every cluster without an allowed document."""
    cluster_bits = segment.cluster_bits
    clusters = clusters_of(segment.documents, cluster_bits)
    if cluster_bits == 6:  # The usual size gets a loop of vectors.
        for cluster in range(clusters):
            bounds[cluster] &= -int(allowed[cluster] != 0)
        return
    members = shift_right(-1, LANES - min(1 << cluster_bits, LANES))
    for cluster in range(clusters):
        first, found = cluster << cluster_bits, 0
        for word in range(first >> 6, (first + (1 << cluster_bits) - 1 >> 6) + 1):
            found |= allowed[word]
        bounds[cluster] &= -int(found & members << (first & 63) != 0)


@kernel
def count_reaching(bounds: U16, level: int) -> int:
    count = 0
    for start in range(0, len(bounds), LANES):
        count += count_bits(at_least(bounds, start, level))
    return count


@kernel
def highest_bound(bounds: U16) -> int:
    highest = np.uint16(0)
    for index in range(len(bounds)):
        highest = max(highest, np.uint16(bounds[index]))
    return int(np.int64(highest))


@kernel
def next_cutoff(bounds: U16, low: int, high: int, fewest: int, most: int) -> int:
    """Bisect for a level of at least `low` that between `fewest` and `most` bounds reach.

    More reach it only if they are nearly equal, and fewer if those below them are. No bound may
    reach `high`.
    """
    reaching = 0
    while reaching < fewest and high - low > (high >> 8) + 1:
        middle = (low + high) >> 1
        count = count_reaching(bounds, middle)
        if count > most:
            low = middle
        else:
            high, reaching = middle, count
    return high if reaching else low
