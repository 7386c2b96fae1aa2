"""The first level of a Boolean query: which clusters can hold a hit.

The program runs on the characteristic vectors, with a bit for each cluster. At an even depth of
PUSHes a bit says that some document of the cluster may be in the set. At an odd depth, where the
set will be subtracted, it says that all of them surely are. So no cluster with a hit is skipped.
"""

import numpy as np

from salton.jit.arena import spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, LINE_WORDS, at_least, count_bits, lowest_bit, shift_right
from salton.jit.compiler import kernel
from salton.jit.lanes import list_lanes
from salton.jit.spans import I64, U8, U32, address_of, span_at
from salton.schema.fields import STEMS
from salton.search.boolean.program import (
    BITMAP,
    KEEP,
    PUSH,
    SUBTRACT,
    VERIFY,
    Program,
    Step,
    step_at,
    terms_of,
)
from salton.segment.handle import LINE_BITS, Handle, clusters_of, lines_for
from salton.segment.postings import bit_at, bitmap_at, listed_documents, open_term, set_bit

# For a leaf with more terms, finding its clusters costs as much as finding its documents.
_MOST_TERMS = 16
# Words with the first of each 1, 2, 4, ... 64 bits set.
_FIRST_OF_EACH = (-1, *((2**64 - 1) // (2**2**bits - 1) for bits in range(1, 7)))


@kernel
def _leaf_row(segment: Handle, step: Step, keys: U8, some: bool, row: I64, arena: I64) -> None:
    """Set the clusters where `some` document may have the leaf; else where all surely have it."""
    fill(row, -int(some))
    if step.leaf == BITMAP or step.tag == STEMS:
        return
    terms = terms_of(segment, step, keys, arena)
    if len(terms) > _MOST_TERMS:
        return
    fill(row, 0)
    for index in range(len(terms)):
        layout = open_term(segment, terms[index])
        offset = layout.row if some else layout.every_row
        if offset:
            stored = bitmap_at(segment.address + offset, 64 * len(row))
            for word in range(len(row)):
                row[word] |= stored[word]
        elif some:
            listed, cluster_bits = listed_documents(segment, layout, arena), segment.cluster_bits
            for place in range(len(listed)):
                set_bit(row, listed[place] >> cluster_bits)


@kernel
def covering_clusters(segment: Handle, program: Program, arena: I64) -> I64:
    """A bitmap, in the arena, that has every cluster with a hit. With no steps it has them all."""
    clusters = clusters_of(segment.documents, segment.cluster_bits)
    words = LINE_WORDS * lines_for(clusters)
    flags = take(arena, words, np.int64)
    for word in range(words):
        left = clusters - 64 * word
        flags[word] = -1 if left >= 64 else (1 << max(left, 0)) - 1
    at, is_even = 0, True
    while at < len(program.steps):
        (step, at), mark = step_at(program, at), arena[0]
        spend(arena, words)
        if step.action == VERIFY:
            if not is_even:
                fill(flags, 0)
            continue
        # The sets of all depths lie one after another in the arena.
        other, flip = take(arena, words, np.int64), -1
        if step.action == PUSH:
            flags, other, flip, mark, is_even = other, flags, 0, arena[0], not is_even
            fill(flags, -1)
        elif step.action == SUBTRACT:
            flags, other = span_at(address_of(flags) - 8 * words, words, np.int64), flags
            mark, is_even = mark - 8 * words, not is_even
        else:
            _leaf_row(segment, step, program.keys, (step.action == KEEP) == is_even, other, arena)
            flip = 0 if step.action == KEEP else -1
        for word in range(words):
            flags[word] &= other[word] ^ flip
        arena[0] = mark
    assert is_even
    return flags


@kernel
def covered_lines(segment: Handle, covering: I64, arena: I64) -> U32:
    """Those that hold a covering cluster."""
    per_line_bits = LINE_BITS - segment.cluster_bits
    lines, count, last = take(arena, lines_for(segment.documents) + LANES, np.uint32), 0, -1
    if per_line_bits == 3:  # The usual size of cluster gives each line a byte.
        octets = span_at(address_of(covering), 8 * len(covering), np.uint8)
        for start in range(0, len(octets), LANES):
            count = list_lanes(lines, count, at_least(octets, start, 1), start)
        return lines[:count]
    in_line = (1 << min(per_line_bits, 6)) - 1
    firsts = _FIRST_OF_EACH[min(per_line_bits, 6)]
    for word in range(len(covering)):
        # Gather the flags of each line's clusters in that of its first.
        flags, reach = covering[word], 1
        while flags and reach <= in_line:
            flags, reach = flags | shift_right(flags, reach), 2 * reach
        flags &= firsts
        while flags:
            line = (word << 6 | lowest_bit(flags)) >> per_line_bits
            lines[count], flags = line, flags & flags - 1
            count, last = count + (line != last), line
    return lines[:count]


@kernel
def count_covered(segment: Handle, covering: I64) -> tuple[int, int]:
    """The clusters, and their documents."""
    count, clusters = 0, clusters_of(segment.documents, segment.cluster_bits)
    for word in range(len(covering)):
        count += count_bits(covering[word])
    unfilled = (clusters << segment.cluster_bits) - segment.documents
    return count, (count << segment.cluster_bits) - unfilled * bit_at(covering, clusters - 1)
