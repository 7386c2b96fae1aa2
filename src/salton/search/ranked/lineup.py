"""The stems that a segment has, in the order in which their levels are added.

Those with a bitmap come first, heaviest first, and in a few groups. Before each group, screening
can give up the documents that even that group and the later ones cannot lift to the threshold.
"""

import numpy as np

from salton.jit.arena import take
from salton.jit.arrays import sort
from salton.jit.bits import LANES
from salton.jit.compiler import inline, kernel
from salton.jit.spans import I64, U16, Records, address_of, record_dtype, span_at
from salton.search.ranked.postings import STEM, STEM_WORDS, Stem, copy_stem
from salton.segment.handle import Handle, clusters_of
from salton.segment.numbering import key_item, score_key

# Looking for documents to give up costs about as much as adding a bitmap.
_SMALLEST_GROUP, LARGEST_GROUP, _USUAL_GROUPS = 2, 16, 5


class Lineup:
    stems: int
    count: int
    frequent: int  # How many have a bitmap.
    group_size: int
    groups: int
    pending: int


LINEUP = record_dtype(Lineup)


@inline
def padded(count: int) -> int:
    return count + LANES - 1 & -LANES


@inline
def padded_clusters(segment: Handle) -> int:
    """The room that a segment takes among the bounds of a snapshot."""
    return padded(clusters_of(segment.documents, segment.cluster_bits))


@inline
def group_of(lineup: Lineup, group: int) -> Records[Stem]:
    frequent, first = span_at(lineup.stems, lineup.frequent, STEM), group * lineup.group_size
    return frequent[first : min(first + lineup.group_size, len(frequent))]


@inline
def listed_of(lineup: Lineup) -> Records[Stem]:
    return span_at(lineup.stems, lineup.count, STEM)[lineup.frequent :]


@inline
def pending_of(segment: Handle, lineup: Lineup, group: int) -> U16:
    """By cluster: the most that a group and the later ones add. `bound_clusters` fills it in."""
    size = padded_clusters(segment)
    return span_at(lineup.pending, size * lineup.groups, np.uint16)[size * group :][:size]


@kernel
def line_up(segment: Handle, stems: Records[Stem], lineup: Lineup, arena: I64) -> None:
    order, frequent = take(arena, len(stems) + 1, np.int64), 0
    for index in range(len(stems)):
        order[frequent] = score_key(int(stems[index].weight), index)
        frequent += stems[index].bitmap != 0
    if frequent > 1:
        sort(order[:frequent], arena)
    count = frequent
    for index in range(len(stems)):
        order[count] = index
        count += (stems[index].size != 0) & (stems[index].bitmap == 0)
    lineup.stems, lineup.count = address_of(take(arena, count, STEM)), count
    for place in range(count):
        source = address_of(stems[key_item(order[place]) :])
        copy_stem(source, lineup.stems + 8 * STEM_WORDS * place)
    size = min(max((frequent - 1) // _USUAL_GROUPS + 1, _SMALLEST_GROUP), LARGEST_GROUP)
    lineup.frequent, lineup.group_size, lineup.groups = (
        frequent,
        size,
        (frequent + size - 1) // size,
    )
    lineup.pending = address_of(take(arena, lineup.groups * padded_clusters(segment), np.uint16))
