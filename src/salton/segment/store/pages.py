"""The MessagePack of several hits, in one call."""

import numpy as np

from salton.jit.arena import reset, take
from salton.jit.bits import prefetch
from salton.jit.compiler import entry, kernel
from salton.jit.interpreter import incref, set_list_item
from salton.jit.spans import I64, Object, Records
from salton.segment.handle import Handle, read_number
from salton.segment.numbering import local_of, segment_of
from salton.segment.store.reader import SCRATCH_BYTES, locate, unpacked
from salton.segment.store.writer import ROW_BYTES

PAGE_HITS = 16
_LINE = 64
_MOST_AHEAD = 8 * _LINE


@kernel
def _rows_of(segments: Records[Handle], hits: I64, rows: I64) -> None:
    """Each pass asks for all that the next one reads, so the waits for memory overlap."""
    for index in range(len(hits)):
        segment = segments[segment_of(hits[index])]
        prefetch(segment.address + segment.rows + 4 * local_of(hits[index]))
    for index in range(len(hits)):
        segment = segments[segment_of(hits[index])]
        rows[index] = read_number(segment, segment.rows, local_of(hits[index]))
        prefetch(segment.address + segment.stored_rows + ROW_BYTES * rows[index])
    for index in range(len(hits)):
        segment = segments[segment_of(hits[index])]
        offset, size, _ = locate(segment, rows[index])
        for line in range(offset & -_LINE, offset + min(size, _MOST_AHEAD), _LINE):
            prefetch(segment.address + line)


@entry
def read_page(arena: I64, segments: Records[Handle], hits: I64, first: int, page: Object) -> Object:
    """Put the short documents of the hits from `first` into the list `page`, and return it."""
    reset(arena)
    wanted = hits[first : min(first + PAGE_HITS, len(hits))]
    rows, scratch = take(arena, len(wanted), np.int64), take(arena, SCRATCH_BYTES, np.uint8)
    _rows_of(segments, wanted, rows)
    for index in range(len(wanted)):
        document = unpacked(segments[segment_of(wanted[index])], rows[index], scratch)
        if document:
            set_list_item(page, index, document)
    incref(page)
    return page
