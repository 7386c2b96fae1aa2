"""Finds the documents in a wide range of values from a column, instead of from postings."""

import numpy as np

from salton.jit.bits import at_least
from salton.jit.compiler import entry
from salton.jit.spans import I64, U8, U32, Records
from salton.schema.fields import VALUES, KnownField
from salton.schema.keys import AFTER_EVERYTHING
from salton.search.collect.columns import term_column
from salton.segment.handle import Handle
from salton.segment.lexicon import KEY_PADDING, first_term, first_term_from
from salton.segment.postings import set_bit
from salton.segment.reader import Bitmap, Snapshot

# Scanning a column costs about as much as reading the postings of this many values...
_FEW_VALUES = 32
# ...or of values that together have this share of the documents.
_SMALL_SHARE = 1 / 256
_PADDING = len(KEY_PADDING)


@entry
def _find_ends(
    arena: I64, segments: Records[Handle], tag: int, keys: U8, middle: int, ends: I64
) -> int:
    """Write each segment's range of ordinals to `ends`. Returns whether any range is wide."""
    is_wide = False
    for place in range(len(segments)):
        segment = segments[place]
        first = first_term(segment, tag)
        low = first_term_from(segment, tag, keys[:middle])
        high = first_term_from(segment, tag, keys[middle : len(keys) - _PADDING])
        ends[2 * place], ends[2 * place + 1] = low - first + 1, high - first + 1
        values = first_term(segment, tag + 1) - first
        is_wide |= high - low > max(_FEW_VALUES, values * _SMALL_SHARE)
    return int(is_wide)


@entry
def _mark_within(ordinals: U32, low: int, high: int, bits: I64) -> None:
    for word in range(len(bits)):
        bits[word] = at_least(ordinals, word << 6, low) & ~at_least(ordinals, word << 6, high)


def has_wide_ranges(snapshot: Snapshot, field: KnownField) -> bool:
    """If not, `wide_range` never gives a bitmap for this field."""
    ends, keys = np.empty((len(snapshot.segments), 2), np.int64), AFTER_EVERYTHING + KEY_PADDING
    return bool(snapshot.run(_find_ends, field.tag(VALUES), keys, 0, ends))


def wide_range(snapshot: Snapshot, field: KnownField, low: bytes, high: bytes) -> Bitmap | None:
    """The documents, live or not, with low <= value < high. None if postings would be quicker."""
    ends = np.empty((len(snapshot.segments), 2), np.int64)
    if not snapshot.run(_find_ends, field.tag(VALUES), low + high + KEY_PADDING, len(low), ends):
        return None
    bitmap = np.empty(snapshot.bitmap_words, np.int64)
    for place, (bits, own) in enumerate(zip(snapshot.parts(bitmap), ends.tolist(), strict=True)):
        column = term_column(snapshot, place, field)
        _mark_within(column.highest, *own, bits)
        if column.pairs is not None and own[1] <= column.values:
            start, end = column.pairs.ordinals.searchsorted(np.array(own, np.uint32))
            _mark_listed(column.pairs.documents[start:end], bits)
    return bitmap


@entry
def _mark_listed(documents: U32, bits: I64) -> None:
    for index in range(len(documents)):
        set_bit(bits, documents[index])
