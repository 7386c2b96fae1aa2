"""Inverts each document's tokens into each term's occurrences, and writes their records."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import NO_STEM, Contents
from salton.indexing.field_stems import FieldRuns
from salton.indexing.occurrences import UNPLACED_BIT, Occurrences, count_tokens, scatter, widen
from salton.indexing.vocabulary import MARKERS
from salton.jit.compiler import entry
from salton.jit.spans import I64, U8, U16, U32
from salton.schema.fields import ID, STEMS, TAGS_PER_FIELD, UNPLACED, VALUES, WORDS, Schema
from salton.segment.records import (
    NO_ROOM,
    Shape,
    Sources,
    Written,
    new_scratch,
    write_records,
)
from salton.storage.paged import PagedWriter

_OCCURRENCES_AT_ONCE = 2**18
_JOBS_AHEAD = 4
_ROOM_PER_OCCURRENCE = 20  # In bytes. Only the rows of tiny clusters need more.
_UNLISTED = _TERM_MASK = 0xFFFFFFFF
_TERM_BITS = 32


class _Terms(NamedTuple):
    """By the vocabulary's numbers."""

    sizes: U32  # Of the occurrences. Those of a stand-in follow its word's, and count here.
    counted: U32  # Without stand-ins.
    weights: U8
    tags: U16
    cursors: U32  # Where its occurrences start, or _UNLISTED.


@entry
def _list_sources(given: I64, terms: _Terms, sources: Sources, listed: U32, count: int) -> int:
    """Append those of `given` that occur and are not yet listed. Returns the new count."""
    for index in range(len(given)):
        term = given[index] & _TERM_MASK
        if terms.sizes[term] and terms.cursors[term] == _UNLISTED:
            tag = sources.tags[count] = terms.tags[term]
            # Spellings have a tag below the fields', and take positions as words do.
            is_unplaced = tag >= TAGS_PER_FIELD and tag & TAGS_PER_FIELD - 1 != WORDS
            terms.cursors[term] = sources.starts[count] | is_unplaced << UNPLACED_BIT
            sources.starts[count + 1] = sources.starts[count] + terms.sizes[term]
            sources.counted[count], listed[count] = terms.counted[term], term
            sources.weights[count], count = terms.weights[term], count + 1
    return count


class _Job(NamedTuple):
    span: slice  # Of the sources.
    out: NDArray[np.uint8]
    size: int
    own: NDArray[np.int64]
    of_stems: NDArray[np.int64]
    field_runs: Any


class _Buffers:
    """A job's memory, which is used again: the system is slow to supply fresh pages."""

    def __init__(self, documents: int) -> None:
        self.scratch = new_scratch(documents)
        self.wide, self.spare = np.empty((2, 0), np.int64)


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
        self._forward, self._weights = contents.forward, contents.weights
        self._order, self._tags = order, tags
        self._stand_ins, self._stood_for = stand_ins
        self._workers: Executor = contents.workers
        self._parts = np.array_split(order, parts)
        self._counts = list(self._workers.map(partial(count_tokens, self._forward), self._parts))
        # No cursor follows the last part, so its counts can hold the sums.
        self._counted = self._counts.pop()
        for counts in self._counts:
            self._counted += counts
        self._counted[:MARKERS] = 0
        self._sizes = self._counted.copy()
        self._sizes[self._stood_for] += self._sizes[self._stand_ins]
        self._sizes[self._stand_ins] = 0
        stems = np.asarray(self._forward.stems)
        self._ranked = np.flatnonzero((stems != NO_STEM) & (self._counted > 0))
        self._stems = stems[self._ranked]
        self._buffers: list[_Buffers] = []
        self._outs: list[NDArray[np.uint8]] = []

    def occurring(self, terms: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of `terms` that belong in the lexicon. UNPLACED ones only count for their stems."""
        kept = (self._sizes > 0) & (self._tags & TAGS_PER_FIELD - 1 != UNPLACED)
        kept[self._stems] = True
        return np.compress(kept[terms], terms)

    def _sources(
        self, lexicon: NDArray[np.int64], ids: slice
    ) -> tuple[Sources, NDArray[np.uint32], NDArray[np.uint32]]:
        """The sources of records, the term of each, and all terms' cursors.

        `starts` goes on with the terms that get no record: the ids, and then any others.
        """
        stem_count = bisect_right(lexicon, STEMS, key=self._tags.__getitem__)
        cursors = np.empty(len(self._tags), np.uint32)
        cursors[lexicon[:stem_count]] = np.arange(stem_count, dtype=np.uint32)
        by_stem = cursors[self._stems].astype(np.int64) << _TERM_BITS | self._ranked
        by_stem.sort()
        cursors.fill(_UNLISTED)
        room = np.count_nonzero(self._sizes)
        columns = (np.empty(room, dtype) for dtype in (np.uint32, np.uint32, np.uint8, np.uint16))
        sources = Sources(np.zeros(room + 1, np.int64), *columns)
        terms = _Terms(self._sizes, self._counted, self._weights, self._tags, cursors)
        listed, count = np.empty(room, np.uint32), 0
        for given in by_stem, lexicon[stem_count : ids.start], lexicon[ids.stop :]:
            count = _list_sources(given, terms, sources, listed, count)
        after_ids = _list_sources(lexicon[ids], terms, sources, listed, count)
        left = np.flatnonzero((cursors == _UNLISTED) & (self._sizes > 0))
        _list_sources(left, terms, sources, listed, after_ids)
        cursors[self._stand_ins] = cursors[self._stood_for] + self._counted[self._stood_for]
        stems = np.asarray(sources.stems)
        stems[: len(by_stem)], stems[len(by_stem) : count] = by_stem >> _TERM_BITS, NO_STEM
        own = Sources(sources.starts, *(column[:count] for column in sources[1:]))
        return own, listed[:count], cursors

    def _occurrences(self, size: int, first_cursors: NDArray[np.uint32]) -> Occurrences:
        """A term's occurrences in one part of the documents follow those in the part before."""
        cursors = [first_cursors, *self._counts]
        for earlier, later in pairwise(cursors):
            later += earlier
        return scatter(self._forward, self._parts, cursors, size, self._workers)

    def write(
        self, file: PagedWriter, schema: Schema, lexicon: NDArray[np.int64], shape: Shape
    ) -> tuple[dict[str, Any], int]:
        """Returns the sections that follow from the postings, and the first id's term."""
        first_id = bisect_left(lexicon, schema.fields[ID].tag(VALUES), key=self._tags.__getitem__)
        ids = slice(first_id, first_id + len(self._order))
        sources, listed, by_term = self._sources(lexicon, ids)
        fields = FieldRuns(schema, sources)
        lengths = self._workers.submit(fields.lengths, self._forward, self._order, self._tags)
        occurrences = self._occurrences(sources.starts[len(sources.starts) - 1], by_term)
        del self._forward, self._counts, self._sizes, self._counted  # To lower the peak.
        file.append("postings", b"")
        records, runs = np.empty(len(lexicon), np.uint32), []
        encode = partial(self._encode, occurrences, sources, shape, fields)
        for job in _few_ahead(self._workers, encode, pairwise(_cuts(sources))):
            base = file.append("postings", job.out[: job.size])
            self._outs.append(job.out)
            by_term[listed[job.span]] = job.own + base >> 2
            stems = np.asarray(sources.stems)[job.span]
            records[stems[stems != NO_STEM]] = job.of_stems[stems != NO_STEM] + base >> 2
            runs.append(job.field_runs)
        self._buffers, self._outs = [], []
        start = sources.starts[len(listed)]
        by_id = np.asarray(occurrences.packed)[start : start + len(self._order)]
        records[ids] = by_id = by_id >> occurrences.position_bits
        stem_count = bisect_right(lexicon, STEMS, key=self._tags.__getitem__)
        for others in slice(stem_count, ids.start), slice(ids.stop, None):
            records[others] = by_term[lexicon[others]]
        ranks = np.empty(len(by_id), np.uint32)
        ranks[by_id] = np.arange(len(by_id), dtype=np.uint32)
        rows = self._order[by_id].astype(np.uint32)
        sections = {"records": records, "ranks": ranks, "rows": rows}
        return sections | fields.sections([*runs, lengths.result()]), first_id

    def _encode(
        self,
        occurrences: Occurrences,
        every: Sources,
        shape: Shape,
        fields: FieldRuns,
        span: tuple[int, int],
    ) -> _Job:
        first, end = span
        starts = np.asarray(every.starts[first : end + 1]) - every.starts[first]
        sources = Sources(starts, *(each[first:end] for each in every[1:]))
        buffers = _spare(self._buffers) or _Buffers(len(shape.lengths))
        if len(buffers.wide) < starts[-1]:
            buffers.wide, buffers.spare = np.empty((2, _ample(starts[-1])), np.int64)
        widen(occurrences, every.starts[first], wide := buffers.wide[: starts[-1]])
        out, (own, of_stems) = _spare(self._outs), np.zeros((2, end - first), np.int64)
        size, room = NO_ROOM, _ROOM_PER_OCCURRENCE * len(wide) + 4096
        while size == NO_ROOM:
            if out is None or len(out) < room:
                out = np.empty(_ample(room, _ROOM_PER_OCCURRENCE), np.uint8)
            written, room = Written(out, own, of_stems), 4 * len(out)
            size = write_records(wide, buffers.spare, sources, shape, buffers.scratch, written)
        runs = fields.stems(wide, sources, buffers.spare)
        self._buffers.append(buffers)
        return _Job(slice(first, end), out, size, own, of_stems, runs)


def _ample(size: int, per_occurrence: int = 1) -> int:
    """Somewhat more than `size`, so that the next job fits as well."""
    return size + min(size, per_occurrence * _OCCURRENCES_AT_ONCE)


def _spare(pool: list[Any]) -> Any:
    """One of the pool's, or None. Other threads may take from it too."""
    with suppress(IndexError):
        return pool.pop()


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
