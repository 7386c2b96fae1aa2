"""Lays out a term's list in memory as a stored stem's is, so that the ranked loop can prune by it.

The first word of a layout is the term's document frequency. A `Stem` for each segment starts at
FIRST_STEM, and their parts follow.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill
from salton.jit.bits import count_bits
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U32, Records, address_of, span_at
from salton.search.boolean.program import key_from
from salton.search.fields.frequencies import (
    Counted,
    FieldWeights,
    Split,
    count_stem,
    count_words,
    listed,
    stored_lengths,
    terms_in,
)
from salton.search.ranked.laid_out import EXACT, exact_at, exact_score
from salton.search.ranked.postings import STEM, STEM_WORDS, Stem
from salton.search.ranked.stems import open_stem
from salton.segment.frequencies import (
    HIGHEST_IMPACT,
    WINDOW_BITS,
    word_ranks_size,
    write_byte_row,
    write_word_ranks,
)
from salton.segment.handle import Handle, clusters_of
from salton.segment.postings import (
    TermRecord,
    bit_at,
    bitmap_at,
    open_term,
    record_at,
    stem_bytes,
    write_documents,
)

OF_STEM, OF_WORDS, OF_SET = range(3)
FIRST_STEM = 8
TOO_NARROW = -1
_EXACT_BYTES = EXACT.itemsize
# For alignment, and for vectors that reach past a list.
_SLACK = 320


class Wanted(NamedTuple):
    kind: int
    key: U8  # Of a stem.
    tables: I64  # Of words: see `terms_in`.
    within: I64  # The documents where the term counts. Empty for all.
    keeps_zeros: bool  # A hit of free text stays one where only fields of weight 0 have the stem.
    weights: FieldWeights
    step: float
    is_wide: bool  # Whether a frequency may take more than 16 bits.
    norm_base: float
    norm_slope: float


@inline
def _within(segment: Handle, wanted: Wanted) -> I64:
    address = address_of(wanted.within) + 8 * segment.first_word
    return bitmap_at(address, segment.documents if len(wanted.within) else 0)


@inline
def _record(segment: Handle, start: int, size: int) -> TermRecord:
    """The ranked loop reads even the shortest lists in windows."""
    size = max(size, 2 * clusters_of(segment.documents, WINDOW_BITS) + 1)
    start += stem_bytes(size, segment.documents, segment.cluster_bits) + 3 & -4
    return record_at(start, size, segment.documents, segment.cluster_bits, True)


@inline
def _shared(wanted: Wanted, stored: Stem) -> bool:
    """Whether a frequent stem keeps all its documents, so that its stored bitmap serves."""
    return wanted.keeps_zeros and stored.bitmap != 0


@inline
def _room(segment: Handle, wanted: Wanted, stored: Stem, size: int) -> int:
    room = _record(segment, 0, size).end
    if _shared(wanted, stored):
        room = clusters_of(segment.documents, segment.cluster_bits) + size
    return room + _EXACT_BYTES + (8 if wanted.is_wide else 2) * size + _SLACK if size else 0


@kernel
def _size_within(segment: Handle, wanted: Wanted) -> int:
    within, size = _within(segment, wanted), 0
    for word in range(len(within)):
        size += count_bits(within[word])
    return size if len(within) else segment.documents


@kernel
def _most_with_words(segment: Handle, wanted: Wanted) -> int:
    most = 0
    for place in range(0, len(wanted.tables), 3):
        terms = terms_in(segment, wanted.tables, place)
        for index in range(len(terms)):
            most += open_term(segment, terms[index]).size
    return min(most, segment.documents)


@kernel
def _kept(segment: Handle, wanted: Wanted, counted: Counted) -> Counted:
    (documents, frequencies), within, count = counted, _within(segment, wanted), 0
    if wanted.keeps_zeros:
        return counted
    for posting in range(len(documents)):
        document = documents[count] = documents[posting]
        frequency = frequencies[count] = frequencies[posting]
        count += (frequency > 0) & (not len(within) or bit_at(within, document) != 0)
    return Counted(documents[:count], frequencies[:count])


@kernel
def _write_documents(segment: Handle, documents: U32, stem: Stem, start: int) -> None:
    """Into zeroed memory at the address `start`."""
    record = _record(segment, start, len(documents))
    write_documents(0, record, documents, segment.documents)
    stem.size, stem.row, stem.impacts = len(documents), record.row, record.payload
    stem.ends, stem.halves, stem.bitmap = record.window_ends, record.numbers, record.bitmap
    stem.exact = record.end + 7 & -8
    if record.bitmap:
        bitmap = bitmap_at(record.bitmap, segment.documents)
        write_word_ranks(span_at(record.payload, len(bitmap), np.uint16), bitmap)
        stem.line_ranks, stem.word_ranks = record.line_ranks, record.payload
        stem.impacts += word_ranks_size(segment.documents)


@inline
def _share_documents(segment: Handle, stored: Stem, stem: Stem, start: int) -> None:
    stem.size, stem.bitmap = stored.size, stored.bitmap
    stem.line_ranks, stem.word_ranks = stored.line_ranks, stored.word_ranks
    stem.row, stem.impacts = start, start + clusters_of(segment.documents, segment.cluster_bits)
    stem.exact = stem.impacts + stem.size + 7 & -8


@kernel
def _write_scores(
    segment: Handle, split: Split, wanted: Wanted, counted: Counted, stem: Stem
) -> bool:
    """The impacts, the row and what exact scores need. Returns whether the frequencies fit."""
    (documents, frequencies), size, seen = counted, stem.size, 0
    exact, stored = exact_at(stem.exact), stored_lengths(segment, split)
    exact.step, exact.frequencies = wanted.step, stem.exact + _EXACT_BYTES
    exact.is_wide, exact.lengths = wanted.is_wide, split.lengths
    exact.norm_base, exact.norm_slope = wanted.norm_base, wanted.norm_slope
    for posting in range(size if wanted.is_wide else 0):
        span_at(exact.frequencies, size, np.int64)[posting] = frequencies[posting]
    narrow = span_at(exact.frequencies, 0 if wanted.is_wide else size, np.uint16)
    for posting in range(len(narrow)):
        narrow[posting], seen = frequencies[posting] & 0xFFFF, seen | frequencies[posting]
    impacts = span_at(stem.impacts, size, np.uint8)
    for posting in range(size):
        document = documents[posting]
        impact = exact_score(exact, HIGHEST_IMPACT, posting, document, stored[document])
        impacts[posting] = min(int(impact) + 1, HIGHEST_IMPACT)
    if stem.row:
        row = span_at(stem.row, clusters_of(segment.documents, segment.cluster_bits), np.uint8)
        write_byte_row(row, documents, impacts, segment.cluster_bits)
    return not seen >> 16


@entry
def lay_out(
    arena: I64, segments: Records[Handle], splits: Records[Split], wanted: Wanted, out: I64
) -> int:
    """Returns TOO_NARROW, or the words that it takes. If `out` has fewer, nothing is written."""
    reset(arena)
    count, key, df = len(segments), key_from(wanted.key, 0), 0
    stored, sizes = take(arena, count, STEM), take(arena, count, np.int64)
    room = start = FIRST_STEM + 8 * STEM_WORDS * count
    for number in range(count):
        if wanted.kind == OF_STEM:
            df += open_stem(segments[number], key, stored[number], arena)
            most = stored[number].size
        elif wanted.kind == OF_WORDS:
            most = _most_with_words(segments[number], wanted)
        else:
            most = segments[number].documents
        sizes[number] = min(most, _size_within(segments[number], wanted))
        room += _room(segments[number], wanted, stored[number], sizes[number])
    words = room + 7 >> 3
    if words > len(out):
        return words
    fill(out[:words], 0)
    stems, mark = span_at(address_of(out) + FIRST_STEM, count, STEM), arena[0]
    for number in range(count):
        if not sizes[number] and wanted.kind != OF_WORDS:  # Words are counted all the same.
            continue
        segment, split = segments[number], splits[number]
        spend(arena, 32 * sizes[number])
        if wanted.kind == OF_STEM:
            counted = count_stem(segment, split, key, stored[number], wanted.weights, arena)
        elif wanted.kind == OF_WORDS:
            most = _most_with_words(segment, wanted)
            counted, live = count_words(segment, wanted.tables, most, arena)
            df += live
        else:
            counted = listed(_within(segment, wanted), sizes[number], arena)
            fill(counted.frequencies, 1)
        counted, stem = _kept(segment, wanted, counted), stems[number]
        aligned = address_of(out) + start + 63 & -64
        if _shared(wanted, stored[number]):
            _share_documents(segment, stored[number], stem, aligned)
        elif len(counted.documents):
            _write_documents(segment, counted.documents, stem, aligned)
        if stem.size and not _write_scores(segment, split, wanted, counted, stem):
            return TOO_NARROW
        start, arena[0] = start + _room(segment, wanted, stored[number], sizes[number]), mark
    out[0] = df
    return words
