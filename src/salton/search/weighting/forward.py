"""The stems of given documents, as the rows of a sparse table.

Reading and analysing a stored document is slow. So once a process has spent about as long on that
as it takes to transpose a segment's postings, it does so, and keeps each document's stems in
memory. Both ways give the same table.
"""

from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.jit.addresses import address, packed
from salton.jit.arena import reset, take
from salton.jit.arrays import fill
from salton.jit.bits import prefetch, shift_right
from salton.jit.compiler import entry, kernel
from salton.jit.spans import I64, U8, U32, Records, address_of, span_at
from salton.schema.fields import STEMS
from salton.search.boolean.program import key_from
from salton.search.ranked.postings import STEM, postings_of
from salton.search.ranked.stems import document_frequency, joined, open_stem
from salton.search.weighting.frequencies import all_frequencies, all_lengths, frequencies_in
from salton.search.weighting.statistics import OwnStatistics, Statistics, stem_count
from salton.segment.counts import stem_counts
from salton.segment.handle import Handle, read_number
from salton.segment.lexicon import MISSING, find_term, key_of
from salton.segment.lookup import documents_of, keys_at
from salton.segment.numbering import Hits, key_score, local_of, reference, score_key, segment_of
from salton.segment.reader import Numbers, Snapshot

# An entry is a stem's number << _FREQUENCY_BITS | its frequency, which stops at the highest.
_FREQUENCY_BITS = 4
HIGHEST_FREQUENCY = (1 << _FREQUENCY_BITS) - 1
# Transposing this many words takes as long as analysing one.
_TRANSPOSED_PER_READ = 200
# Past this, the memory (under 4 bytes a word) is not worth it, and stems' numbers might not fit.
_MOST_WORDS = 2**32 >> _FREQUENCY_BITS
_AHEAD = 32
_MIXER = 0x2545F4914F6CDD1D

Integers = NDArray[np.int64]


class Table(NamedTuple):
    """A row for each document, with its stems in the order of their keys, stop words left out.

    Stems are numbered as they first appear, so the table is the same in every layout.
    """

    starts: I64
    stems: I64
    frequencies: I64
    lengths: I64  # By row.
    dfs: I64  # By stem: its document frequency in the collection.


# A table, and the way from its numbers back to stems.
Named = tuple[Table, Callable[[Integers], list[str]]]


def table_of(
    counted: Iterable[tuple[Mapping[str, int], int]],
    dropped: frozenset[str],
    statistics: Statistics,
    exact: bool,
) -> Named:
    """From what `stem_counts` gives for each document."""
    numbers: dict[str, int] = {}
    stems: list[int] = []
    frequencies: list[int] = []
    starts, lengths = [0], []
    for counts, length in counted:
        own = sorted(counts.keys() - dropped)
        stems += [numbers.setdefault(stem, len(numbers)) for stem in own]
        frequencies += map(counts.__getitem__, own)
        starts.append(len(stems))
        lengths.append(length)
    names = list(numbers)
    kept = frequencies if exact else np.minimum(frequencies, HIGHEST_FREQUENCY)
    columns = starts, stems, kept, lengths, statistics.holders(numbers)
    table = Table._make(np.array(column, np.int64) for column in columns)
    return table, lambda wanted: [names[number] for number in wanted]


@kernel
def _append(term: int, postings: U32, frequencies: U32, ends: U32, out: U32) -> None:
    """Add a stem to its documents' entries. It overwrites `postings` with their places."""
    for posting in range(len(postings)):
        document = postings[posting]
        postings[posting] = ends[document]
        ends[document] += 1
    for posting in range(len(postings)):
        prefetch(address_of(out) + 4 * postings[min(posting + _AHEAD, len(postings) - 1)])
        frequency = min(frequencies[posting], HIGHEST_FREQUENCY)
        out[postings[posting]] = term << _FREQUENCY_BITS | frequency


@entry
def _transpose(
    arena: I64, segments: Records[Handle], number: int, kept: U8, starts: U32, out: U32
) -> int:
    """Write each document's entries from its start. With an empty `out`, find the starts."""
    reset(arena)
    segment, lengths = segments[number], all_lengths(segments[number])
    ends, mark = take(arena, segment.documents, np.uint32), arena[0]
    for document in range(len(ends)):
        ends[document] = starts[document] if len(out) else 0
    for term in range(len(kept)):
        if kept[term]:
            arena[0] = mark
            stem = take(arena, 1, STEM)[0]
            open_stem(segment, key_of(segment, term), stem, arena)
            postings = postings_of(segment, stem, arena)
            if len(out):
                frequencies = all_frequencies(segment, stem, postings, lengths, arena)
                _append(term, postings, frequencies, ends, out)
            else:
                for posting in range(len(postings)):
                    ends[postings[posting]] += 1
    for document in range(0 if len(out) else len(ends)):
        starts[document + 1] = starts[document] + ends[document]
    return starts[len(ends)]


@entry
def _drop(arena: I64, segments: Records[Handle], number: int, keys: U8, kept: U8) -> int:
    start = 0
    while len(key_from(keys, start)):
        term = find_term(segments[number], STEMS, key_from(keys, start))
        start += len(key_from(keys, start)) + 1
        if term != MISSING:
            kept[term] = 0
    return 0


def _transposed(snapshot: Snapshot, number: int, dropped: frozenset[str]) -> list[Numbers]:
    """Where each document's entries start, and the entries."""
    segment = snapshot.segments[number]
    kept = np.ones(stem_count(segment), np.uint8)
    snapshot.run(_drop, number, joined(dropped), kept)
    starts = np.zeros(segment.entry.documents + 1, np.uint32)
    entries = np.empty(snapshot.run(_transpose, number, kept, starts, starts[:0]), np.uint32)
    snapshot.run(_transpose, number, kept, starts, entries)
    return [starts, entries]


class _Forward(NamedTuple):
    parts: I64  # For each segment: the addresses of its starts and entries, and its first stem.
    # By stem of all segments: what `_identify` gave, or 0 until it is asked.
    known: I64


@kernel
def _identify(segments: Records[Handle], parts: I64, key: U8, arena: I64) -> int:
    """A number that is the same for a stem in all segments, and holds its document frequency."""
    df, first = 0, MISSING
    for number in range(len(segments)):
        term = find_term(segments[number], STEMS, key)
        df += document_frequency(segments[number], term, arena)
        if term != MISSING and first == MISSING:
            first = parts[3 * number + 2] + term
    return score_key(df, first)


@entry
def _measure_rows(parts: I64, documents: I64, starts: I64) -> int:
    starts[0] = 0
    for row in range(len(documents)):
        number, document = segment_of(documents[row]), local_of(documents[row])
        own = span_at(parts[3 * number] + 4 * document, 2, np.uint32)
        starts[row + 1] = starts[row] + own[1] - own[0]
    return starts[len(documents)]


@entry
def _gather(
    arena: I64,
    segments: Records[Handle],
    forward: _Forward,
    documents: I64,
    table: Table,
    terms: I64,
) -> int:
    """Fill the table, and `terms` with where each of its stems is. Returns how many there are."""
    reset(arena)
    parts, known, stems = forward.parts, forward.known, table.stems
    found = take(arena, len(stems), np.int64)
    # Three loops, so that the loads from memory of each overlap.
    for row in range(len(documents)):
        number, document = segment_of(documents[row]), local_of(documents[row])
        table.lengths[row] = read_number(segments[number], segments[number].lengths, document)
        start, first = table.starts[row], span_at(parts[3 * number] + 4 * document, 1, np.uint32)[0]
        own = span_at(parts[3 * number + 1] + 4 * first, table.starts[row + 1] - start, np.uint32)
        for index in range(len(own)):
            stems[start + index] = reference(number, own[index] >> _FREQUENCY_BITS)
            table.frequencies[start + index] = own[index] & HIGHEST_FREQUENCY
    for index in range(len(stems)):
        found[index] = known[parts[3 * segment_of(stems[index]) + 2] + local_of(stems[index])]
    bits, count = 1, 0
    while 1 << bits < 2 * len(stems):
        bits += 1
    slots, identities = take(arena, 1 << bits, np.uint32), take(arena, len(stems), np.int64)
    fill(slots, 0)
    for index in range(len(stems)):
        number, term, identity = segment_of(stems[index]), local_of(stems[index]), found[index]
        if not identity:
            at, key = parts[3 * number + 2] + term, key_of(segments[number], term)
            identity = known[at] = known[at] or _identify(segments, parts, key, arena)
        slot = shift_right(identity * _MIXER, 64 - bits)
        while slots[slot] and identities[slots[slot] - 1] != identity:
            slot = slot + 1 & (1 << bits) - 1
        if not slots[slot]:
            identities[count], table.dfs[count] = identity, key_score(identity)
            terms[count], slots[slot], count = stems[index], count + 1, count + 1
        stems[index] = slots[slot] - 1
    return count


def _forward(snapshot: Snapshot, dropped: frozenset[str]) -> _Forward | None:
    """None while reading stored documents has cost less, or another thread is at work on it."""
    if _Forward in snapshot.cache:
        made: _Forward | None = snapshot.cache[_Forward]
        return made
    segments, key = snapshot.segments, (_transposed, dropped)
    waiting = sum(each.entry.live_words for each in segments if key not in each.cache)
    read = sum(each.cache.get(stem_counts, 0) for each in segments)
    if snapshot.words > _MOST_WORDS or waiting > _TRANSPOSED_PER_READ * read:
        return None
    snapshot.cache[_Forward] = None
    firsts, parts = list(accumulate(map(stem_count, segments), initial=0)), []
    for number, segment in enumerate(segments):
        if key not in segment.cache:
            segment.cache.setdefault(key, _transposed(snapshot, number, dropped))
        parts += [*map(address, segment.cache[key]), firsts[number]]
    forward = _Forward._make((packed(parts), np.zeros(firsts[-1], np.int64)))
    snapshot.cache[_Forward] = forward
    return forward


def stem_table(
    snapshot: Snapshot, hits: Hits, statistics: Statistics, exact: bool = False
) -> Named:
    dropped = snapshot.schema.analyzer.stop_stems
    is_own = isinstance(statistics, OwnStatistics)
    forward = _forward(snapshot, dropped) if is_own and len(hits) else None
    if forward is None:
        counted = [stem_counts(snapshot.schema, snapshot.document(hit)) for hit in hits.tolist()]
        for hit, (_, length) in zip(hits.tolist(), counted, strict=True):
            cache = snapshot.segments[segment_of(hit)].cache
            cache[stem_counts] = cache.get(stem_counts, 0) + length
        return table_of(counted, dropped, statistics, exact)
    documents, starts = documents_of(snapshot, hits), np.empty(len(hits) + 1, np.int64)
    size = _measure_rows(forward.parts, documents, starts)
    stems, frequencies, dfs, terms = np.empty((4, size), np.int64)
    table = Table._make((starts, stems, frequencies, np.empty(len(hits), np.int64), dfs))
    count = snapshot.run(_gather, forward, documents, table, terms)

    def named(wanted: Integers) -> list[str]:
        return keys_at(snapshot, STEMS, terms[wanted], as_text=True)

    if exact and len(cut := np.flatnonzero(frequencies == HIGHEST_FREQUENCY)):
        wanted, inverse = np.unique(stems[cut], return_inverse=True)
        rows = starts.searchsorted(cut, "right") - 1
        frequencies[cut] = frequencies_in(snapshot, named(wanted), hits)[inverse, rows]
    return Table._make((*table[:-1], dfs[:count])), named
