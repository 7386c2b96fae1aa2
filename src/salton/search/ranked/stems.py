"""The stems of a ranked query: where each is in each segment, and what it weighs."""

import math
import re
from collections.abc import Collection

import numpy as np

from salton.errors import QueryError
from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LANES, prefetch
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import F64, I64, U8, U32, Records, address_of, span_at
from salton.schema.fields import STEMS
from salton.search.boolean.program import key_from
from salton.search.ranked.postings import (
    STEM,
    STEM_WORDS,
    Stem,
    copy_stem,
    find_posting,
)
from salton.segment.frequencies import (
    WINDOW_BITS,
    WINDOW_WORDS,
    word_ranks_size,
)
from salton.segment.handle import Handle, checked, clusters_of
from salton.segment.lexicon import KEY_PADDING, LOOKUP_STAGES, MISSING, expect_term, find_term
from salton.segment.postings import (
    TermRecord,
    bitmap_at,
    count_within,
    locate_term,
    open_term,
    verify_documents,
)
from salton.segment.reader import Snapshot

# Scores are summed as whole numbers, so the order of addition cannot matter.
FULL_SCORE = 2**30
# Prefetching pays for this many stems, and only in a segment too large to stay in the cache.
_EXPECTED_STEMS, _CACHED_DOCUMENTS = 64, 2**14
# Bytes of a row, and postings of a list that has a row or has none.
_ROW_AHEAD, _LISTED_AHEAD, _RARE_AHEAD = 4096, 256, 1024
_ends_key = re.compile(r"[\0- ]").search


@kernel
def document_frequency(segment: Handle, term: int, arena: I64) -> int:
    """Of a stem, among live documents. Without deletions, none of its postings is read."""
    if term == MISSING:
        return 0
    if not segment.live:
        return locate_term(segment, term).size
    known = span_at(segment.live_counts + 4 * term, 1, np.uint32)
    if not known[0]:
        live = bitmap_at(segment.live, segment.documents)
        known[0] = 1 + count_within(segment, term, live, arena)
    count: int = known[0] - 1
    return count


@inline
def _split_into_windows(segment: Handle, record: TermRecord, stem: Stem, arena: I64) -> None:
    """The shortest lists are stored as whole numbers."""
    numbers = span_at(segment.address + record.numbers, record.size, np.uint32)
    ends = take(arena, clusters_of(segment.documents, WINDOW_BITS), np.uint32)
    halves = take(arena, record.size + LANES, np.uint16)
    fill(ends, 0)
    for posting in range(record.size):
        halves[posting], ends[numbers[posting] >> WINDOW_BITS] = numbers[posting], posting + 1
    for window in range(1, len(ends)):
        ends[window] = max(ends[window], ends[window - 1])
    stem.ends, stem.halves = address_of(ends), address_of(halves)


@inline
def _expect(address: int, size: int) -> None:
    for line in range(address & -64, address + size, 64):
        prefetch(line)


@inline
def _expect_bytes(stem: Stem, clusters: int) -> None:
    """Start loading what is read first."""
    if stem.row:
        _expect(stem.row, min(clusters, _ROW_AHEAD))
    if not stem.bitmap:
        postings = min(stem.size, _LISTED_AHEAD if stem.row else _RARE_AHEAD)
        _expect(stem.halves, 2 * postings)
        _expect(stem.impacts, postings)


@kernel
def _locate_stem(segment: Handle, key: U8, stem: Stem, is_whole: bool, arena: I64) -> int:
    """Unless `is_whole`, only a list's documents are verified, and the rest by `verify_for`."""
    term, stem.size, stem.bitmap = find_term(segment, STEMS, key), 0, 0
    if term == MISSING:
        return 0
    is_whole |= segment.live != 0
    record = open_term(segment, term) if is_whole else locate_term(segment, term)
    base, ranks_size = segment.address, 0
    if not (is_whole or record.bitmap):
        verify_documents(segment, record)
    stem.size, stem.exact = record.size, 0
    spend(arena, LANES + record.size)
    if record.bitmap:
        stem.bitmap, stem.line_ranks = base + record.bitmap, base + record.line_ranks
        stem.word_ranks, ranks_size = base + record.payload, word_ranks_size(segment.documents)
    elif record.window_ends:
        stem.ends, stem.halves = base + record.window_ends, base + record.numbers
    else:
        _split_into_windows(segment, record, stem, arena)
    stem.row = base + record.row if record.row else 0
    stem.impacts = base + record.payload + ranks_size
    if is_whole:
        checked(segment, record.payload, ranks_size + record.size)
        _expect_bytes(stem, clusters_of(segment.documents, segment.cluster_bits))
    return document_frequency(segment, term, arena) if segment.live else record.size


@inline
def open_stem(segment: Handle, key: U8, stem: Stem, arena: I64) -> int:
    """Fill in where the stem's parts are. Returns the number of its live documents."""
    return _locate_stem(segment, key, stem, True, arena)


@kernel
def verify_for(segment: Handle, stem: Stem, documents: U32) -> None:
    """Verify what scoring some documents reads of a stem that was not opened whole."""
    base = segment.address
    for index in range(len(documents) if stem.bitmap else 0):
        word = documents[index] >> 6
        prefetch(checked(segment, stem.bitmap - base + 8 * word, 1))
        prefetch(checked(segment, stem.word_ranks - base + 2 * word, 1))
        checked(segment, stem.line_ranks - base + 4 * ((word & -WINDOW_WORDS) >> 3), 1)
    for index in range(len(documents) if stem.size else 0):
        posting = find_posting(segment, stem, documents[index])
        if posting >= 0:
            prefetch(checked(segment, stem.impacts - base + posting, 1))


@inline
def bm25_idf(documents: int, df: int) -> float:
    return math.log(1 + (documents - df + 0.5) / (df + 0.5))


@kernel
def _expect_stems(segments: Records[Handle], keys: U8, count: int) -> None:
    for stage in range(LOOKUP_STAGES):
        start = 0
        for _ in range(count):
            key = key_from(keys, start)
            start += len(key) + 1
            for number in range(len(segments)):
                if segments[number].documents > _CACHED_DOCUMENTS:
                    expect_term(segments[number], STEMS, key, stage)


@kernel
def open_stems(
    segments: Records[Handle],
    keys: U8,
    boosts: F64,
    documents: int,
    lists: int,
    is_whole: bool,
    arena: I64,
) -> tuple[Records[Stem], float]:
    """A run of stems for each segment, and the unit of their weights.

    A weight is a boost times BM25's idf among `documents`, or the boost alone if that is 0. If
    there are `lists` (see `Formula`), they take the place of the keys.
    """
    count, start, total = len(boosts), 0, 0.0
    _expect_stems(segments, keys, 0 if lists else min(count, _EXPECTED_STEMS))
    stems, weights = take(arena, count * len(segments), STEM), take(arena, count, np.float64)
    for index in range(count):
        key, df = key_from(keys, start), 0
        start += len(key) + 1
        for number in range(len(segments)):
            place = number * count + index
            if lists:
                source = span_at(lists, count, np.int64)[index] + 8 * STEM_WORDS * number
                copy_stem(source, address_of(stems) + 8 * STEM_WORDS * place)
            else:
                df += _locate_stem(segments[number], key, stems[place], is_whole, arena)
        weight = boosts[index]
        if documents:
            weight *= bm25_idf(documents, df) if df else 0.0
        weights[index] = weight
        total += abs(weight)
    scale = FULL_SCORE / 16
    while total * scale >= FULL_SCORE:
        scale /= 2
    while 0 < total * scale < FULL_SCORE / 2:
        scale *= 2
    for number in range(len(segments)):
        for index in range(count):
            stems[number * count + index].weight = weights[index] * scale
    return stems, scale


@entry
def _count_documents(arena: I64, segments: Records[Handle], keys: U8, counts: I64) -> int:
    reset(arena)
    start = 0
    for index in range(len(counts)):
        key, counts[index] = key_from(keys, start), 0
        start += len(key) + 1
        for number in range(len(segments)):
            term = find_term(segments[number], STEMS, key)
            counts[index] += document_frequency(segments[number], term, arena)
    return 0


def check_stems(stems: Collection[str]) -> None:
    """A model may give any text. Kernels would read one with a space as two stems."""
    if _ends_key("".join(stems)):
        raise QueryError(f"a stem is one word, and {next(filter(_ends_key, stems))!r:.60} is not")


def joined(stems: Collection[str]) -> bytes:
    check_stems(stems)
    return " ".join(stems).encode() + KEY_PADDING


def document_frequencies(snapshot: Snapshot, stems: list[str]) -> list[int]:
    """How many live documents have each stem."""
    counts = np.empty(len(stems), np.int64)
    snapshot.run(_count_documents, joined(stems), counts)
    return list(counts.tolist())
