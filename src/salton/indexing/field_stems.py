"""Writes the sections that `segment/field_stems.py` describes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import NO_STEM, Forward
from salton.indexing.vocabulary import FIELD_START, MARKERS, STEP_BACK
from salton.jit.bits import prefetch
from salton.jit.compiler import entry
from salton.jit.spans import I64, U8, U16, U32, address_of
from salton.schema.fields import TAGS_PER_FIELD, UNPLACED, WORDS, Schema
from salton.segment.field_stems import (
    LENGTHS,
    NUMBERS,
    RUN_STEMS,
    RUNS,
    STARTS,
    slot_bits,
    write_varint,
)
from salton.segment.positions import DOCUMENT_SHIFT
from salton.segment.records import Sources, counted_in

# A tag's role is whether its tokens take a position, plus twice its field's slot.
_LARGEST, _NO_FIELD = 0x7FFE, 0x7FFF
# An entry is its stem, counted from the first of some sources, then its document and its slot.
_STEM_SHIFT = 43
_LONGEST_ENTRY = 7
_LONGEST_COUNT = 5


class _Fields(NamedTuple):
    tags: U16  # By term.
    roles: U16  # By tag.
    others: int
    bits: int


class _Runs(NamedTuple):
    stems: U32
    sizes: U32
    out: U8


@entry
def _list_entries(occurrences: I64, sources: Sources, roles: U16, bits: int, entries: I64) -> int:
    """An entry for each counted occurrence outside the largest field. Returns their number."""
    count = 0
    for source in range(len(sources.tags)):
        slot, stem = roles[sources.tags[source]] >> 1, sources.stems[source]
        if slot < _LARGEST and stem != NO_STEM:
            own, rest = counted_in(occurrences, sources, source), stem - sources.stems[0]
            for index in range(len(own)):
                document = own[index] >> DOCUMENT_SHIFT
                entries[count + index] = rest << _STEM_SHIFT | document << bits | slot
            count += len(own)
    return count


@entry
def _write_stems(entries: I64, first_stem: int, bits: int, runs: _Runs) -> int:
    """Write sorted entries. Returns the number of runs."""
    count, size, start, stem, latest = 0, 0, 0, -1, 0
    for index in range(len(entries)):
        if entries[index] >> _STEM_SHIFT != stem:
            stem, start, latest = entries[index] >> _STEM_SHIFT, size, 0
            runs.stems[count], count = first_stem + stem, count + 1
        number = entries[index] & (1 << _STEM_SHIFT) - 1
        size = write_varint(runs.out, size, number - latest)
        runs.sizes[count - 1], latest = size - start, number >> bits << bits
    return count


@entry
def _write_lengths(forward: Forward, rows: I64, fields: _Fields, out: U8) -> int:
    (tags, roles, others, bits), size, latest = fields, 0, 0
    for document in range(len(rows)):
        prefetch(address_of(forward.starts) + 4 * rows[min(document + 32, len(rows) - 1)])
        later = forward.starts[rows[min(document + 16, len(rows) - 1)]]
        prefetch(address_of(forward.tokens) + 4 * later)
        prefetch(address_of(forward.tokens) + 4 * later + 64)
        place, end = forward.starts[rows[document]], forward.starts[rows[document] + 1]
        missing = others  # The largest field often comes last, and is then not read.
        while missing and place < end:
            slot, words, place = _NO_FIELD, 0, place + (forward.tokens[place] == FIELD_START)
            while slot != _LARGEST and place < end and forward.tokens[place] != FIELD_START:
                token, place = forward.tokens[place], place + 1
                if token < MARKERS:
                    words -= token == STEP_BACK
                else:
                    words += roles[tags[token]] & 1
                    slot = roles[tags[token]] >> 1 if forward.stems[token] != NO_STEM else slot
            while place < end and forward.tokens[place] != FIELD_START:
                place += 1
            if slot < _LARGEST:
                size = write_varint(out, size, document - latest << bits | slot)
                size, latest = write_varint(out, size, words), document
                missing -= 1
    return size


class FieldRuns:
    """With one default field there are no runs, and each method gives nothing."""

    def __init__(self, schema: Schema, sources: Sources) -> None:
        every_tag = np.arange(schema.tag_count)
        sizes = np.bincount(np.asarray(sources.tags), np.asarray(sources.counted), len(every_tag))
        self._fields = sorted(schema.searched, key=lambda field: -sizes[field.tag(WORDS)])
        self._others = max(len(self._fields) - 1, 0)
        slots = np.full(len(every_tag), _NO_FIELD)
        for place, field in enumerate(self._fields):
            slots[[field.tag(WORDS), field.tag(UNPLACED)]] = place - 1 if place else _LARGEST
        # Stand-ins and spellings have tags below the fields', and take positions as words do.
        is_placed = (every_tag % TAGS_PER_FIELD == WORDS) | (every_tag < TAGS_PER_FIELD)
        self._roles, self._bits = (2 * slots + is_placed).astype(np.uint16), slot_bits(self._others)

    def stems(
        self, occurrences: NDArray[np.int64], sources: Sources, spare: NDArray[np.int64]
    ) -> _Runs | None:
        """The runs of some sources' stems. `spare` is as long as `occurrences`."""
        if not self._others:
            return None
        entries = spare[: _list_entries(occurrences, sources, self._roles, self._bits, spare)]
        entries.sort()
        stems, sizes = np.empty((2, min(len(entries), len(sources.tags))), np.uint32)
        out = np.empty(_LONGEST_ENTRY * len(entries), np.uint8)
        count = _write_stems(entries, sources.stems[0], self._bits, _Runs(stems, sizes, out))
        return _Runs(stems[:count].copy(), sizes[:count].copy(), out[: sizes[:count].sum()].copy())

    def lengths(
        self, forward: Forward, order: NDArray[np.int64], tags: NDArray[np.uint16]
    ) -> _Runs | None:
        if not self._others:
            return None
        most = min(len(order) * self._others, len(forward.tokens) // 2)
        out = np.empty((_LONGEST_ENTRY + _LONGEST_COUNT) * most, np.uint8)
        size = _write_lengths(
            forward, order, _Fields(tags, self._roles, self._others, self._bits), out
        )
        return _Runs(np.array([LENGTHS], np.uint32), np.array([size], np.uint32), out[:size])

    def sections(self, runs: list[Any]) -> dict[str, Any]:
        """`runs` are what `stems` gave, in order, and then what `lengths` gave."""
        if not self._others:
            return {}
        stems, sizes, out = map(np.concatenate, zip(*runs, strict=True))
        return {
            NUMBERS: np.array([field.number for field in self._fields], np.uint32),
            RUN_STEMS: stems,
            STARTS: np.append(0, sizes).cumsum().astype(np.uint32),
            RUNS: out,
        }
