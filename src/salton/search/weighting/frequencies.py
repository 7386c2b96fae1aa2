"""How often stems occur: in each of their documents, or in a few given ones."""

from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U32, Records
from salton.search.boolean.program import key_from
from salton.search.ranked.postings import (
    STEM,
    Stem,
    find_posting,
    frequency_in,
    length_of,
    postings_of,
)
from salton.search.ranked.stems import joined, open_stem
from salton.segment.handle import Handle, read
from salton.segment.lookup import documents_of
from salton.segment.numbering import Hits, local_of, segment_of
from salton.segment.postings import is_live
from salton.segment.reader import Snapshot


@inline
def _frequency_at(segment: Handle, stem: Stem, posting: int, document: int) -> int:
    return frequency_in(segment, stem, posting, length_of(segment, document))


@inline
def all_lengths(segment: Handle) -> U32:
    return read(segment, segment.lengths, segment.documents, np.uint32)


@kernel
def all_frequencies(segment: Handle, stem: Stem, postings: U32, lengths: U32, arena: I64) -> U32:
    """By posting. The lengths are fetched first, so that their loads from memory overlap."""
    frequencies = take(arena, len(postings), np.uint32)
    for posting in range(len(postings)):
        frequencies[posting] = lengths[postings[posting]]
    for posting in range(len(postings)):
        frequencies[posting] = frequency_in(segment, stem, posting, frequencies[posting])
    return frequencies


@entry
def _total_frequencies(arena: I64, segments: Records[Handle], keys: U8, totals: I64) -> int:
    start = 0
    for index in range(len(totals) >> 1):
        key, total, highest = key_from(keys, start), 0, 0
        start += len(key) + 1
        for number in range(len(segments)):
            reset(arena)
            segment, stem = segments[number], take(arena, 1, STEM)[0]
            if open_stem(segment, key, stem, arena):
                postings = postings_of(segment, stem, arena)
                for posting in range(len(postings)):
                    if is_live(segment, postings[posting]):
                        frequency = _frequency_at(segment, stem, posting, postings[posting])
                        total, highest = total + frequency, max(highest, frequency)
        totals[2 * index], totals[2 * index + 1] = total, highest
    return 0


def total_frequencies(snapshot: Snapshot, stems: Collection[str]) -> NDArray[np.int64]:
    """A row for each stem: the sum of its frequencies in live documents, and the highest."""
    totals = np.empty((len(stems), 2), np.int64)
    snapshot.run(_total_frequencies, joined(stems), totals)
    return totals


@entry
def _look_up(arena: I64, segments: Records[Handle], keys: U8, documents: I64, table: I64) -> int:
    start = 0
    for row in range(0, len(table), len(documents)):
        key = key_from(keys, start)
        start += len(key) + 1
        for number in range(len(segments)):
            reset(arena)
            segment, stem = segments[number], take(arena, 1, STEM)[0]
            for column in range(len(documents) if open_stem(segment, key, stem, arena) else 0):
                if segment_of(documents[column]) == number:
                    document = local_of(documents[column])
                    posting = find_posting(segment, stem, document)
                    if posting >= 0:
                        table[row + column] = _frequency_at(segment, stem, posting, document)
    return 0


def frequencies_in(snapshot: Snapshot, stems: Collection[str], hits: Hits) -> NDArray[np.int64]:
    """A row for each stem, and a column for each hit."""
    table = np.zeros((len(stems), len(hits)), np.int64)
    if table.size:
        snapshot.run(_look_up, joined(stems), documents_of(snapshot, hits), table)
    return table
