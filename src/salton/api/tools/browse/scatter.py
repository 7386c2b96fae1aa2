"""One set of documents into groups: learn centres from a sample, then place every document.

Nothing here depends on segments, clusters or the order of arrival, so the same documents always
give the same groups.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from salton.api.tools.browse.grouping import grouped, sums_of
from salton.api.tools.browse.labels import Label, label_of
from salton.api.tools.browse.numbering import Integers
from salton.api.tools.browse.reading import hits_of
from salton.api.tools.browse.sample import Sample, length_norms
from salton.search.weighting.candidates import Candidates
from salton.search.weighting.weights import Weights
from salton.segment.lookup import global_documents
from salton.segment.numbering import Hits
from salton.segment.reader import Bitmap, Snapshot, bitmap_of, count_of, set_bits

_STEMS_OF_A_CENTRE = 250
_TYPICAL = 3
_CACHED = 16


class GroupData(NamedTuple):
    """A group, and its most typical hits with their cosines."""

    size: int
    members: Bitmap
    label: Label
    typical: Hits
    cosines: NDArray[np.float64]


def _centres(sample: Sample, groups: int) -> list[dict[str, float]]:
    stems, centres = len(sample.document_frequencies), []
    for summed in sums_of(sample.vectors, grouped(sample.vectors, groups, stems), groups, stems):
        kept = np.argsort(-summed, kind="stable")[:_STEMS_OF_A_CENTRE]
        if len(kept := kept[summed[kept] > 0]):
            weights = sample.idfs[kept] * summed[kept] / np.sqrt((summed[kept] ** 2).sum())
            names = [sample.stems[stem] for stem in kept]
            centres.append(dict(zip(names, weights.tolist(), strict=True)))
    return centres


def nearest(snapshot: Snapshot, members: Bitmap, centres: Sequence[Weights]) -> NDArray[np.uint8]:
    """Each member's centre, in order of place. One that meets none gets the number after them."""
    candidates = Candidates(snapshot, members, count_of(members))
    highest = np.zeros(candidates.size)
    chosen = np.full(candidates.size, len(centres), np.uint8)
    for number, centre in enumerate(centres):
        scores = candidates.of_stems(centre, length_norms(snapshot))
        chosen[scores > highest] = number
        np.maximum(highest, scores, out=highest)
    return chosen


def _cosines(sample: Sample, group_of: Integers, groups: int) -> NDArray[np.float64]:
    """The cosine of each row with its own group."""
    vectors = sample.vectors
    sums = sums_of(vectors, group_of, groups, len(sample.document_frequencies))
    products = vectors.weights * sums[group_of[sample.rows], vectors.stems]
    lengths = np.maximum(np.sqrt((sums**2).sum(axis=1)), 1.0)
    return np.bincount(sample.rows, products, len(group_of)) / lengths[group_of]  # type: ignore[no-any-return]


def _scattered(snapshot: Snapshot, members: Bitmap, groups: int) -> list[GroupData]:
    places, sample = set_bits(members), Sample(snapshot, hits_of(snapshot, members))
    centres = _centres(sample, groups)
    chosen = nearest(snapshot, members, centres)
    group_of = chosen[places.searchsorted(global_documents(snapshot, sample.hits))].astype(np.int64)
    # A centre that has lost its whole sample cannot be described, so it counts as none.
    rest = len(centres)
    chosen[~np.isin(chosen, group_of)] = rest
    cosines, found = _cosines(sample, group_of, rest + 1), []
    for number in np.unique(chosen).tolist():
        own, rows = places[chosen == number], np.flatnonzero(group_of == number)
        best = rows[np.argsort(-cosines[rows].round(9), kind="stable")[:_TYPICAL]]
        label = Label((), ()) if number == rest else label_of(sample, group_of == number)
        bitmap = bitmap_of(own, len(members))
        found.append(GroupData(len(own), bitmap, label, sample.hits[best], cosines[best]))
    return sorted(found, key=lambda group: (not group.label.terms, -group.size, group.label.terms))


def scatter(snapshot: Snapshot, members: Bitmap, groups: int) -> list[GroupData]:
    """Largest first. The last few are remembered, since a path retraces its earlier steps."""
    if not members.any():
        return []
    key = xxh3_128_digest(members.data), groups
    recent: dict[object, list[GroupData]] = snapshot.cache.get(scatter, {})
    found = recent.get(key) or _scattered(snapshot, members, groups)
    # Replaced and never changed, so threads need no lock.
    others = [entry for entry in recent.items() if entry[0] != key]
    snapshot.cache[scatter] = dict([*others[1 - _CACHED :], (key, found)])
    return found
