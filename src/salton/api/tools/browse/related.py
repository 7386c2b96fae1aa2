"""The terms that share most of their documents with a given one, by Jaccard's coefficient."""

from collections import Counter
from collections.abc import Callable, Iterable
from heapq import nsmallest
from typing import NamedTuple

import numpy as np

from salton.api.tools.browse.numbering import Integers
from salton.api.tools.browse.reading import drawn, fields_and_texts, hits_of, spelled
from salton.jit.arena import reset, take
from salton.jit.arrays import fill
from salton.jit.compiler import entry, inline
from salton.jit.spans import I64, Records
from salton.query.checks import free_text, whole_number
from salton.query.filters import Where
from salton.schema.analysis.words import is_unspaced, ranked_words
from salton.schema.fields import STEMS
from salton.search.boolean import wordlists
from salton.search.boolean.plan import NOTHING, AllOf
from salton.search.planner import Planner
from salton.search.snippets import Highlighter
from salton.search.spellings import Spellings, stems_by_word
from salton.search.wall import inside, wall_of
from salton.search.weighting.statistics import stem_count
from salton.segment.counts import stem_counts
from salton.segment.handle import Handle
from salton.segment.lexicon import MISSING, find_term, key_of
from salton.segment.lookup import keys_at
from salton.segment.numbering import reference
from salton.segment.postings import (
    allowed_part,
    count_within,
)
from salton.segment.reader import Bitmap, Snapshot, count_of

# Reading a word of a stored document takes about as long as passing over this many in postings.
_COST_OF_READING = 5000
_CANDIDATES_GROWTH = 4
_READ_FOR_A_NAME, _CHARACTERS_FOR_A_NAME = 5, 50_000


class Related(NamedTuple):
    """`documents` have both terms, and `score` is their share of those that have either."""

    term: str
    score: float
    documents: int


class _Counted(NamedTuple):
    """For each stem that some member has: how many do, and how many allowed documents."""

    shared: Integers
    totals: Integers
    named: Callable[[Integers], list[str]]


@inline
def _count_among(segment: Handle, term: int, among: I64, arena: I64) -> int:
    return count_within(segment, term, allowed_part(segment, among), arena)


@entry
def _count_shared(
    arena: I64, segments: Records[Handle], firsts: I64, members: I64, allowed: I64, rows: I64
) -> int:
    """Write a row of three for each stem of the members: a reference to it, and its two counts.

    `firsts` numbers the stems of all segments, which are the first terms of each.
    """
    reset(arena)
    is_counted, end = take(arena, firsts[len(segments)], np.uint8), 0
    fill(is_counted, 0)
    for number in range(len(segments)):
        segment = segments[number]
        for term in range(firsts[number + 1] - firsts[number]):
            if is_counted[firsts[number] + term]:
                continue
            shared = _count_among(segment, term, members, arena)
            if not shared:
                continue
            total = _count_among(segment, term, allowed, arena)
            for other in range(len(segments)):
                same = MISSING
                if other != number:
                    same = find_term(segments[other], STEMS, key_of(segment, term))
                if same != MISSING:
                    is_counted[firsts[other] + same] = 1
                    shared += _count_among(segments[other], same, members, arena)
                    total += _count_among(segments[other], same, allowed, arena)
            rows[end], rows[end + 1], rows[end + 2] = reference(number, term), shared, total
            end += 3
    return end


def _in_postings(snapshot: Snapshot, members: Bitmap, allowed: Bitmap | None) -> _Counted:
    firsts = np.cumsum([0, *map(stem_count, snapshot.segments)])
    rows, wall = np.empty(3 * firsts[-1], np.int64), NOTHING if allowed is None else allowed
    end = snapshot.run(_count_shared, firsts, members, wall, rows)
    terms, shared, totals = rows[:end].reshape(-1, 3).T
    return _Counted(
        shared, totals, lambda some: keys_at(snapshot, STEMS, terms[some], as_text=True)
    )


def _in_documents(snapshot: Snapshot, members: Bitmap, allowed: Bitmap | None) -> _Counted:
    shared = Counter[str]()
    for hit in hits_of(snapshot, members).tolist():
        shared.update(stem_counts(snapshot.schema, snapshot.document(hit))[0].keys())
    stems = list(shared)
    totals = wordlists.document_counts(snapshot, [STEMS], stems, allowed)
    counts = (np.fromiter(each.values(), np.int64) for each in (shared, totals))
    return _Counted(next(counts), next(counts), lambda some: [stems[row] for row in some])


def _documents_with(snapshot: Snapshot, words: Iterable[Iterable[str]]) -> Bitmap:
    """Those with a stem of each word."""
    planner = Planner(snapshot)
    return planner.plan(AllOf([planner.any_stem(stems) for stems in words])).find().bitmap


def _best(counted: _Counted, size: int, k: int, left_out: set[str]) -> list[Related]:
    """Only the stems with the highest scores are read."""
    scores, wanted = counted.shared / (size + counted.totals - counted.shared), k
    while True:
        wanted *= _CANDIDATES_GROWTH
        least = np.partition(scores, -wanted)[-wanted] if wanted < len(scores) else 0.0
        rows = np.flatnonzero(scores >= least)
        found = zip(
            counted.named(rows), scores[rows].tolist(), counted.shared[rows].tolist(), strict=True
        )
        # Unspaced text is indexed by its characters too, but only their pairs are like words.
        words = (
            (-score, stem, both)
            for stem, score, both in found
            if stem not in left_out and not (len(stem) == 1 and is_unspaced(stem))
        )
        if len(best := nsmallest(k, words)) == k or not least:
            return [Related(stem, -score, both) for score, stem, both in best]


def _readable(snapshot: Snapshot, stem: str, members: Bitmap) -> str:
    """The stem's commonest word in a few of the documents that have both terms."""
    schema, hits = snapshot.schema, hits_of(snapshot, members & _documents_with(snapshot, [[stem]]))
    highlighter, written, characters = Highlighter(snapshot, [stem]), list[str](), 0
    for hit in drawn(snapshot, hits, _READ_FOR_A_NAME).tolist():
        if written and characters > _CHARACTERS_FOR_A_NAME:
            break
        for field, text in fields_and_texts(schema, snapshot.document(hit)):
            written += highlighter.first_matches(text, field)
            characters += len(text)
    counts = Counter(ranked_words(" ".join(written)))
    pairs = zip(counts, schema.analyzer.stems(list(counts)), strict=True)
    forms = [word for word, own in pairs if own == stem]
    if not forms:  # The stem of an extra word.
        return Counter(map(str.lower, written)).most_common(1)[0][0]
    return spelled([max(forms, key=counts.__getitem__)], written)[0]


def related(snapshot: Snapshot, term: str, k: int, where: Where) -> list[Related]:
    free_text("related", term)
    analyzer, k = snapshot.schema.analyzer, whole_number("k", k)
    allowed = inside(wall_of(snapshot, where))
    by_word = stems_by_word(analyzer, analyzer.query_words(term), Spellings(snapshot, where))
    if not (stems := set[str]().union(*by_word.values())) or not k:
        return []
    members = _documents_with(snapshot, by_word.values())
    if allowed is not None:
        members &= allowed
    size = count_of(members)
    is_rare = size * _COST_OF_READING < snapshot.documents
    counted = (_in_documents if is_rare else _in_postings)(snapshot, members, allowed)
    best = _best(counted, size, k, stems | analyzer.stop_stems)
    return [each._replace(term=_readable(snapshot, each.term, members)) for each in best]
