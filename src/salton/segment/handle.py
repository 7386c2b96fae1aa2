"""A segment as kernels see it. Every read goes through `checked`, so none meets damaged bytes."""

from typing import Any

import numpy as np

from salton.jit.bits import eight_bytes, lowest_bit
from salton.jit.compiler import inline, noinline
from salton.jit.spans import U8, Span, item_size, record_dtype, span_at
from salton.segment.checksum import page_digest
from salton.storage.manifest import PAGE
from salton.storage.paged import PAGE_BITS

# Sets of documents are bitmaps, in cache lines of 512 bits.
LINE_BITS = 9
# Eight bytes from anywhere hold the flags of this many pages.
_FLAGS_AT_ONCE = 56


class DamagedPageError(Exception):
    """`damaged_page` of a handle says which."""


class Handle:
    address: int
    pages: int
    seed: int
    verified: int  # The address of the file's flags.
    damaged_page: int

    documents: int
    cluster_bits: int
    number: int  # Among the segments of the snapshot.
    first_word: int  # Where this segment starts in a bitmap over the whole snapshot.
    live: int  # The address of a verified bitmap, or 0 if nothing is deleted.
    live_counts: int  # The address of a cache: 1 + the live documents of each stem, or 0.
    default_tags: int  # The address of the tags of the default fields' words.
    default_count: int

    symbol_bytes: int
    tag_count: int
    term_bits: int
    slot_count: int
    first_id: int  # The term of the lowest id.
    run_count: int  # In `parts`.
    # The bounds in the characteristic vectors were computed with this length normalisation.
    norm_base: float
    norm_slope: float
    shortest: int
    longest: int

    # Offsets of sections.
    stored: int
    stored_rows: int
    symbols: int
    rows: int
    tag_starts: int
    key_starts: int
    keys: int
    slots: int
    parts: int
    records: int
    postings: int
    lengths: int
    ranks: int


HANDLE = record_dtype(Handle)


@inline
def _flags(segment: Handle) -> U8:
    return span_at(segment.verified, (segment.pages >> 3) + 8, np.uint8)


@inline
def _unverified(segment: Handle, first: int, count: int) -> int:
    """A bit for each of some pages."""
    return ~eight_bytes(_flags(segment), first >> 3) >> (first & 7) & (1 << count) - 1


@noinline
def _verify(segment: Handle, first: int, end: int) -> None:
    """If threads race, a flag may be lost, and its page is then verified again."""
    checksums = span_at(segment.address + segment.pages * PAGE, segment.pages, np.int64)
    for start in range(first, end, _FLAGS_AT_ONCE):
        pending = _unverified(segment, start, min(end - start, _FLAGS_AT_ONCE))
        while pending:
            page, pending = start + lowest_bit(pending), pending & pending - 1
            words = span_at(segment.address + page * PAGE, PAGE // 8, np.int64)
            if page_digest(words) ^ segment.seed != checksums[page]:
                segment.damaged_page = page
                raise DamagedPageError()
            _flags(segment)[page >> 3] |= 1 << (page & 7)


@inline
def checked(segment: Handle, offset: int, size: int) -> int:
    """The address of `size` verified bytes of the file."""
    first = offset >> PAGE_BITS
    count = ((offset + size - 1) >> PAGE_BITS) - first + 1
    if count > _FLAGS_AT_ONCE or _unverified(segment, first, count):
        _verify(segment, first, first + count)
    return segment.address + offset


@inline
def read(segment: Handle, offset: int, count: int, dtype: Any) -> Span[Any]:
    return span_at(checked(segment, offset, count * item_size(dtype)), count, dtype)


@inline
def read_number(segment: Handle, section: int, index: int) -> int:
    """One uint32 of a section."""
    number: int = span_at(checked(segment, section + 4 * index, 1), 1, np.uint32)[0]
    return number


@inline
def lines_for(bits: int) -> int:
    return (bits + (1 << LINE_BITS) - 1) >> LINE_BITS


@inline
def clusters_of(documents: int, cluster_bits: int) -> int:
    return ((documents - 1) >> cluster_bits) + 1
