"""Inverts each document's tokens into each term's occurrences, and writes their records."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import NO_STEM, Contents, Forward
from salton.indexing.field_stems import FieldRuns
from salton.indexing.vocabulary import FIELD_START, MARKERS, STEP_BACK
from salton.jit.arrays import lower_bound
from salton.jit.bits import prefetch
from salton.jit.compiler import entry, inline
from salton.jit.spans import I64, U32, address_of
from salton.schema.fields import ID, STEMS, TAGS_PER_FIELD, UNPLACED, VALUES, WORDS, Schema
from salton.segment.positions import DOCUMENT_SHIFT, POSITION_MASK, VALUE_GAP
from salton.segment.records import (
    NO_ROOM,
    Scratch,
    Shape,
    Sources,
    Written,
    new_scratch,
    write_records,
)
from salton.storage.paged import PagedWriter

_OCCURRENCES_AT_ONCE = 2**18
_JOBS_AHEAD = 4
_PACKED_BITS = 32
_TOKENS_PER_LINE = 16
# The top bit of a cursor says that its term's tokens take no position.
_UNPLACED_BIT = 31
_CURSOR_MASK = (1 << _UNPLACED_BIT) - 1


@entry
def _count_tokens(forward: Forward, rows: I64, counts: U32) -> None:
    for index in range(len(rows)):
        for place in range(forward.starts[rows[index]], forward.starts[rows[index] + 1]):
            counts[forward.tokens[place]] += 1


class _Occurrences(NamedTuple):
    """They are the largest thing in memory, so each is 32 bits: its document, then its position."""

    packed: U32
    position_bits: int
    far: I64  # For each position that does not fit: its index in `packed`, then itself.


@inline
def _tokens_of(forward: Forward, rows: I64, index: int) -> U32:
    row = rows[min(index, len(rows) - 1)]
    return forward.tokens[forward.starts[row] : forward.starts[row + 1]]


@entry
def _scatter(forward: Forward, rows: I64, first: int, cursors: U32, out: _Occurrences) -> int:
    """Append each token's occurrence to its term's, which so stay in ascending order.

    Returns how many are far.
    """
    far = 0
    for index in range(len(rows)):
        # Rows, cursors and occurrences are all scattered in memory, and each leads to the next.
        prefetch(address_of(forward.starts) + 4 * rows[min(index + 8, len(rows) - 1)])
        tokens = _tokens_of(forward, rows, index + 4)
        for place in range(0, len(tokens) + _TOKENS_PER_LINE, _TOKENS_PER_LINE):
            prefetch(address_of(tokens) + 4 * place)
        tokens = _tokens_of(forward, rows, index + 2)
        for place in range(len(tokens)):
            prefetch(address_of(cursors) + 4 * tokens[place])
        tokens = _tokens_of(forward, rows, index + 1)
        for place in range(len(tokens)):
            prefetch(address_of(out.packed) + 4 * (cursors[tokens[place]] & _CURSOR_MASK))
        tokens = _tokens_of(forward, rows, index)
        document, position = (first + index) << out.position_bits, 0
        for place in range(len(tokens)):
            token = tokens[place]
            if token >= MARKERS:
                assert position <= POSITION_MASK
                cursor, placed = (
                    cursors[token] & _CURSOR_MASK,
                    (cursors[token] >> _UNPLACED_BIT) - 1,
                )
                low = position & placed
                if low >> out.position_bits:
                    out.far[far], far, low = cursor << DOCUMENT_SHIFT | low, far + 1, 0
                cursors[token] += 1
                out.packed[cursor], position = document | low, position - placed
            elif token == STEP_BACK:
                position -= 1
            else:
                position = 0 if token == FIELD_START else position + VALUE_GAP
    return far


@entry
def _widen(occurrences: _Occurrences, start: int, out: I64) -> None:
    """Unpack those from `start` on, as records.py takes them. `far` must be in order."""
    bits, far = occurrences.position_bits, occurrences.far
    for index in range(len(out)):
        packed = occurrences.packed[start + index]
        out[index] = packed >> bits << DOCUMENT_SHIFT | packed & (1 << bits) - 1
    end = lower_bound(far, 0, start + len(out) << DOCUMENT_SHIFT)
    for index in range(lower_bound(far, 0, start << DOCUMENT_SHIFT), end):
        out[(far[index] >> DOCUMENT_SHIFT) - start] |= far[index] & POSITION_MASK


class Inversion:
    """Writes the `postings` section. Arrays go by the vocabulary's numbers of the terms."""

    def __init__(
        self,
        contents: Contents,
        stand_ins: NDArray[np.int64],
        order: NDArray[np.int64],
        tags: NDArray[np.uint16],
        parts: int,
    ) -> None:
        self._contents, self._order, self._tags = contents, order, tags
        self._stand_ins, self._stood_for = stand_ins
        self._workers: Executor = contents.workers
        # Each thread takes a run of documents, and its own slice of every term's occurrences.
        self._parts = np.array_split(order, parts)
        self._firsts = np.cumsum([0, *map(len, self._parts)]).tolist()
        self._counts = list(self._workers.map(self._count, self._parts))
        self._own_sizes: NDArray[np.uint32] = sum(self._counts[1:], self._counts[0].copy())
        self._own_sizes[:MARKERS] = 0
        # A stand-in's occurrences follow those of its word, and do not count for the word's stem.
        self._sizes = self._own_sizes.copy()
        self._sizes[self._stood_for] += self._sizes[self._stand_ins]
        self._sizes[self._stand_ins] = 0
        self._scratches: list[Scratch] = []

    def _count(self, rows: NDArray[np.int64]) -> NDArray[np.uint32]:
        counts = np.zeros(len(self._tags), np.uint32)
        _count_tokens(self._contents.forward, np.sort(rows), counts)
        return counts

    def _ranked(self) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
        """The terms that count for a stem, and those stems."""
        stems = np.asarray(self._contents.forward.stems)
        ranked = np.flatnonzero((stems != NO_STEM) & (self._own_sizes > 0))
        return ranked, stems[ranked]

    def occurring(self, terms: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of `terms` that belong in the lexicon. UNPLACED ones only count for their stems."""
        kept = (self._sizes > 0) & (self._tags & TAGS_PER_FIELD - 1 != UNPLACED)
        kept[self._ranked()[1]] = True
        return np.compress(kept[terms], terms)

    def _sources(self, terms: NDArray[np.int64], ids: slice) -> tuple[NDArray[np.int64], Sources]:
        """All terms that have occurrences: by stem, then those without one, then the ids."""
        stem_count = bisect_right(terms, STEMS, key=self._tags.__getitem__)
        places = np.empty(len(self._tags), np.int64)
        places[terms[:stem_count]] = np.arange(stem_count)
        ranked, stems = self._ranked()
        by_stem = np.sort(places[stems] << 32 | ranked)
        is_left = self._sizes > 0
        is_left[ranked] = False
        others = np.concatenate([terms[stem_count : ids.start], terms[ids.stop :]])
        members = np.concatenate([by_stem & 0xFFFFFFFF, others[is_left[others]], terms[ids]])
        starts, encoded = np.zeros(len(members) + 1, np.int64), members[: ids.start - ids.stop]
        np.cumsum(self._sizes[members], out=starts[1:])
        stem_places = np.full(len(encoded), NO_STEM, np.uint32)
        stem_places[: len(by_stem)] = by_stem >> 32
        by_term = self._own_sizes, self._contents.weights, self._tags
        counted, weights, tags = (each[encoded] for each in by_term)
        return members, Sources(starts, counted, stem_places, weights, tags)

    def _occurrences(self, members: NDArray[np.int64], starts: NDArray[np.int64]) -> _Occurrences:
        # What is left out, such as pairs of characters that no query ranks by, goes to the end.
        is_left = self._sizes > 0
        is_left[members] = False
        left = np.flatnonzero(is_left)
        ends = starts[-1] + np.append(0, self._sizes[left].cumsum(dtype=np.int64))
        # Cursors are indexed like the vocabulary, where frequent terms come early and close.
        places = np.zeros(len(self._tags), np.uint32)
        places[members], places[left] = starts[:-1], ends[:-1]
        places[self._stand_ins] = places[self._stood_for] + self._own_sizes[self._stood_for]
        # Stand-ins and spellings have tags below the fields', and take positions as words do.
        is_unplaced = (self._tags & TAGS_PER_FIELD - 1 != WORDS) & (self._tags >= TAGS_PER_FIELD)
        places |= is_unplaced.astype(np.uint32) << _UNPLACED_BIT
        cursors = [places]
        for counts in self._counts[:-1]:
            cursors.append(np.add(counts, cursors[-1], out=counts))
        self._counts = []
        packed = np.empty(ends[-1], np.uint32)
        bits = _PACKED_BITS - self._firsts[-1].bit_length()

        def scatter(part: int) -> NDArray[np.int64]:
            far = np.empty(len(packed), np.int64)  # Pages that are not written cost nothing.
            own = self._parts[part], self._firsts[part], cursors[part]
            return far[: _scatter(self._contents.forward, *own, _Occurrences(packed, bits, far))]

        far = np.concatenate(list(self._workers.map(scatter, range(len(self._parts)))))
        far.sort()
        return _Occurrences(packed, bits, far)

    def write(
        self, file: PagedWriter, schema: Schema, terms: NDArray[np.int64], shape: Shape
    ) -> tuple[dict[str, Any], int]:
        """Returns the sections that follow from the postings, and the first id's term."""
        id_tag = schema.fields[ID].tag(VALUES)
        first_id = bisect_left(terms, id_tag, key=self._tags.__getitem__)
        ids = slice(first_id, first_id + len(self._order))
        members, sources = self._sources(terms, ids)
        starts, stems = np.asarray(sources.starts), np.asarray(sources.stems)
        occurrences = self._occurrences(members, starts)
        fields = FieldRuns(schema, sources)
        lengths = self._workers.submit(
            fields.lengths, self._contents.forward, self._order, self._tags
        )
        own, of_stems, runs = np.empty(len(stems), np.uint32), np.empty(len(stems), np.uint32), []
        spans = list(pairwise(_cuts(sources)))
        encode = partial(self._encode, occurrences, sources, shape, fields)
        for (first, end), (written, field_runs) in zip(
            spans, _few_ahead(self._workers, encode, spans), strict=True
        ):
            base = file.append("postings", written.out)
            own[first:end] = np.asarray(written.own) + base >> 2
            of_stems[first:end] = np.asarray(written.stems) + base >> 2
            runs.append(field_runs)
        if not spans:
            file.append("postings", b"")
        by_term = np.empty(len(self._tags), np.uint32)
        by_term[members[: len(own)]] = own
        by_id = np.asarray(occurrences.packed)[starts[len(own)] : starts[-1]]
        by_id = by_term[terms[ids]] = by_id >> occurrences.position_bits
        records, ranked = by_term[terms], np.count_nonzero(stems != NO_STEM)
        records[stems[:ranked]] = of_stems[:ranked]
        ranks = np.empty(len(by_id), np.uint32)
        ranks[by_id] = np.arange(len(by_id), dtype=np.uint32)
        sections = {
            "records": records,
            "ranks": ranks,
            "rows": self._order[by_id].astype(np.uint32),
        }
        return sections | fields.sections([*runs, lengths.result()]), first_id

    def _encode(
        self,
        occurrences: _Occurrences,
        every: Sources,
        shape: Shape,
        fields: FieldRuns,
        span: tuple[int, int],
    ) -> tuple[Written, Any]:
        first, end = span
        starts = np.asarray(every.starts[first : end + 1]) - every.starts[first]
        sources = Sources(starts, *(each[first:end] for each in every[1:]))
        _widen(occurrences, every.starts[first], wide := np.empty(starts[-1], np.int64))
        try:
            scratch = self._scratches.pop()
        except IndexError:
            scratch = new_scratch(len(shape.lengths))
        offsets, spare = np.zeros((2, end - first), np.int64), np.empty_like(wide)
        size, room = NO_ROOM, 5 * len(wide) + 1024
        while size == NO_ROOM:
            out = np.empty(room := 4 * room, np.uint8)
            size = write_records(wide, spare, sources, shape, scratch, Written(out, *offsets))
        self._scratches.append(scratch)
        return Written(out[:size], *offsets), fields.stems(wide, sources, spare)


def _cuts(sources: Sources) -> list[int]:
    """Where jobs start and end. No stem is divided."""
    stems = np.asarray(sources.stems)
    starts = np.asarray(sources.starts)[: len(stems) + 1]
    cuts = np.searchsorted(starts, np.arange(0, starts[-1], _OCCURRENCES_AT_ONCE), "right") - 1
    cuts = np.where(stems[cuts] == NO_STEM, cuts, np.searchsorted(stems, stems[cuts]))
    return sorted({*cuts.tolist(), len(stems)})


def _few_ahead(workers: Executor, job: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    """Like `map`, but results do not pile up when the disk is slow."""
    running: deque[Future[Any]] = deque()
    for item in items:
        running.append(workers.submit(job, item))
        if len(running) > _JOBS_AHEAD:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
