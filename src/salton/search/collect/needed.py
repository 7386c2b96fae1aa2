"""Which clusters a query had to open. This is computed after the search, and only on request."""

from array import array
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take
from salton.jit.compiler import entry
from salton.jit.spans import F64, I64, U8, Records
from salton.search.boolean.covering import covering_clusters
from salton.search.boolean.plan import Plan
from salton.search.boolean.program import Program
from salton.search.ranked.bounds import bound_clusters
from salton.search.ranked.formula import Formula, level_of, set_bounds
from salton.search.ranked.lineup import LINEUP, line_up, padded_clusters
from salton.search.ranked.stems import joined, open_stems
from salton.segment.handle import Handle, clusters_of
from salton.segment.postings import bit_at
from salton.segment.reader import Bitmap, Snapshot

# One for each cluster of a snapshot, segment after segment.
Flags = NDArray[np.bool_]


@entry
def _flag_covering(arena: I64, segments: Records[Handle], program: Program, flags: U8) -> int:
    first = 0
    for place in range(len(segments)):
        reset(arena)
        segment = segments[place]
        covering = covering_clusters(segment, program, arena)
        clusters = clusters_of(segment.documents, segment.cluster_bits)
        for cluster in range(clusters):
            flags[first + cluster] = bit_at(covering, cluster)
        first += clusters
    return 0


@entry
def _flag_reaching(
    arena: I64,
    segments: Records[Handle],
    formula: Formula,
    documents: int,
    keys: U8,
    boosts: F64,
    score: float,
    flags: U8,
) -> int:
    reset(arena)
    stems, scale = open_stems(segments, keys, boosts, documents, formula.lists, True, arena)
    first, needed = 0, level_of(max(int(score * scale), 1))
    for place in range(len(segments)):
        segment, mark = segments[place], arena[0]
        own, size = stems[place * len(boosts) : (place + 1) * len(boosts)], padded_clusters(segment)
        bounds = take(arena, size, np.uint16)
        set_bounds(segment, formula, own, scale, arena)
        lineup = take(arena, 1, LINEUP)[0]
        line_up(segment, own, lineup, arena)
        bound_clusters(segment, lineup, 0, bounds, arena)
        clusters = clusters_of(segment.documents, segment.cluster_bits)
        for cluster in range(clusters):
            flags[first + cluster] = bounds[cluster] >= needed
        first, arena[0] = first + clusters, mark
    return 0


def covering(plan: Plan) -> Flags:
    """The clusters whose characteristic vectors can satisfy a Boolean query."""
    flags = np.zeros(plan.snapshot.clusters, np.uint8)
    plan.snapshot.run(_flag_covering, (plan.steps, plan.keys), flags)
    return flags.view(bool)


def reaching(
    snapshot: Snapshot, boosts: Mapping[str, float], formula: Formula, score: float
) -> Flags:
    """The clusters whose bound under BM25 is at least `score`."""
    flags, keys = np.zeros(snapshot.clusters, np.uint8), joined(boosts)
    weights = array("d", boosts.values())
    snapshot.run(_flag_reaching, formula, snapshot.documents, keys, weights, score, flags)
    return flags.view(bool)


def holding(snapshot: Snapshot, members: Bitmap) -> Flags:
    """The clusters with a document of the set."""
    flags, first = np.zeros(snapshot.clusters, bool), 0
    for segment, documents in snapshot.split(members):
        flags[first + documents // segment.entry.cluster_size] = True
        first += segment.clusters
    return flags
