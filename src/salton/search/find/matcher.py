"""The hits of a reading in one snapshot, and the statistics that decide how far it is relaxed.

Each statistic is a dict of counts within the wall, so those of several shards simply add up.
"""

from array import array
from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple, Protocol

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from salton.jit.arena import reset
from salton.jit.compiler import entry
from salton.jit.spans import I64, Records
from salton.query.tree import Wildcard, Words
from salton.schema.analysis.words import split_words
from salton.search.boolean.plan import NOTHING, AllOf, Found, NoneOf, Plan
from salton.search.find import FindSwitches, counting, grading, ways
from salton.search.find.counting import VARIANT_ROW, filled
from salton.search.find.marking import copy_allowed, empty_set, mark_in_title, mark_word, part_of
from salton.search.find.reading import Phrase, Reading
from salton.search.find.titles import titles_of
from salton.search.find.tries import tries_of
from salton.search.find.typos import codes_around, similar_words
from salton.search.find.ways import FLAG_BITS, Asked, open_ways
from salton.search.planner import Planner
from salton.search.ranked.ranking import NO_CHECKS
from salton.search.ranked.task import Filter
from salton.segment.handle import Handle
from salton.segment.lexicon import KEY_PADDING, MISSING
from salton.segment.lookup import keys_at
from salton.segment.reader import Bitmap, Snapshot

_REMEMBERED_BYTES = 32 * 2**20
_PADDING = KEY_PADDING.decode()
_WORDS = np.dtype(np.int64)


class Statistics(Protocol):
    """One snapshot, or several shards."""

    def ask(self, question: Callable[..., dict[Any, int]], *args: Any) -> dict[Any, int]:
        """`question` is a method of `Matcher`."""


class Grades(NamedTuple):
    """What `grade_hits` gave."""

    k: int
    sets: Bitmap
    numbers: NDArray[np.int64]


def phrase_query(phrase: Phrase) -> Words | Wildcard:
    if phrase.is_unfinished:
        return Wildcard(" ".join(split_words(phrase.text)) + "*")
    return Words(phrase.text)


@entry
def _mark_prefixed(arena: I64, segments: Records[Handle], asked: Asked, prefixed: I64) -> int:
    for number in range(len(segments)):
        reset(arena)
        segment, own = segments[number], open_ways(asked, arena)
        live = empty_set(segment, arena)
        copy_allowed(segment, prefixed[:0], live)
        mark_word(segment, own, 0, ways.VARIANTS, live, part_of(segment, prefixed), arena)
        if asked.title_tag:
            in_title = part_of(segment, prefixed[len(prefixed) >> 1 :])
            mark_in_title(segment, own, 0, live, in_title, arena)
    return 0


def with_prefix(snapshot: Snapshot, prefix: str, flags: int, title_tag: int) -> Bitmap:
    """Two bitmaps: the documents with a word that has the prefix, and those with one in the title.

    One or two letters start a large share of all words, so these are kept with the snapshot.
    """
    known: dict[Any, Bitmap] = snapshot.cache.setdefault(with_prefix, {})
    if (prefixed := known.get(key := (prefix, flags, title_tag))) is None:
        prefixed = np.zeros(2 * snapshot.bitmap_words, np.int64)
        keys, codes = prefix.encode() + KEY_PADDING, array("q", [1 << FLAG_BITS | flags])
        titles = titles_of(snapshot, title_tag)
        snapshot.run(
            _mark_prefixed,
            (keys, codes, 1, 1, 0, 0, False, False, title_tag, titles, tries_of(snapshot), NOTHING),
            prefixed,
        )
        if len(known) * prefixed.nbytes > _REMEMBERED_BYTES:
            known.clear()
        known[key] = prefixed
    return prefixed


class Matcher(Struct):
    """It serves the readings of one text, which all have the same phrases and exclusions."""

    snapshot: Snapshot
    wall: Filter
    switches: FindSwitches
    title_tag: int
    k: int  # Whether there are hits is found out by grading them, for the best k.
    known_allowed: Filter | None = None
    known_hits: tuple[Reading, Found] | None = None
    latest: tuple[Reading, Grades] | None = None

    def ask(self, question: Callable[..., dict[Any, int]], *args: Any) -> dict[Any, int]:
        return question(self, *args)

    def allowed(self, reading: Reading) -> Filter:
        """The documents in the wall that have the phrases, and nothing that is excluded."""
        if not (reading.phrases or reading.excluded or reading.excluded_phrases):
            return self.wall
        if self.known_allowed is None:
            planner = Planner(self.snapshot)
            unwanted = [planner.node(Words(text)) for text in reading.excluded_phrases]
            clauses = AllOf(planner.node(phrase_query(phrase)) for phrase in reading.phrases)
            clauses.append(NoneOf([*unwanted, planner.any_stem(reading.excluded_stems)]))
            found = self._plan(planner, clauses).find()
            self.known_allowed = Filter(found.bitmap, found.total, NO_CHECKS, False)
        return self.known_allowed

    def _plan(self, planner: Planner, clauses: AllOf) -> Plan:
        if len(self.wall.allowed):
            clauses.append(planner.leaves.bitmap(np.asarray(self.wall.allowed)))
        return planner.plan(clauses)

    def _asked(self, reading: Reading) -> tuple[Any, ...]:
        """An `Asked`."""
        snapshot, tag = self.snapshot, self.title_tag
        prefixed: Any = NOTHING
        if reading.short_prefix:
            has_parts = self.switches["parts"] and not reading.unfinished & reading.quoted
            prefixed = with_prefix(
                snapshot, reading.short_prefix, ways.PREFIX | ways.PART * has_parts, tag
            )
        kept = (1 << len(reading.words)) - 1 & ~reading.dropped
        return (
            (" ".join(reading.keys) + _PADDING).encode(),
            array("q", reading.codes),
            kept,
            reading.required & kept,
            reading.quoted,
            reading.stopwords,
            reading.unfinished & kept != 0,
            self.switches["closeness"],
            tag,
            titles_of(snapshot, tag),
            tries_of(snapshot),
            prefixed,
        )

    def _graded(self, reading: Reading) -> Grades | None:
        return self.latest[1] if self.latest and self.latest[0] is reading else None

    def grades(self, reading: Reading, only: Filter, k: int) -> Grades:
        snapshot, is_plain = self.snapshot, only is self.allowed(reading)
        if is_plain and self.latest:
            if self.latest[0] is reading and self.latest[1].k == k:
                return self.latest[1]
            self.latest = None  # Its memory is then reused, which is faster than getting more.
        sets = np.empty(3 * snapshot.bitmap_words, _WORDS)
        numbers = np.empty(grading.HEAD + k + grading.SPARE_HITS, _WORDS)
        snapshot.run(grading.grade_hits, self._asked(reading), only.allowed, k, sets, numbers)
        grades = Grades(k, sets, numbers)
        if is_plain:
            self.latest = reading, grades
        return grades

    def hits(self, reading: Reading) -> Found:
        if self.known_hits and self.known_hits[0] is reading:
            return self.known_hits[1]
        snapshot, grades = self.snapshot, self._graded(reading)
        if grades and grades.numbers[grading.ARE_ALL]:
            bitmap = grades.sets[2 * snapshot.bitmap_words :]
            total = int(grades.numbers[grading.CANDIDATES])
        else:
            bitmap, allowed = np.empty(snapshot.bitmap_words, _WORDS), self.allowed(reading).allowed
            total = snapshot.run(grading.find_all, self._asked(reading), allowed, bitmap)
        self.known_hits = reading, Found(bitmap, total, snapshot.clusters, total)
        return self.known_hits[1]

    # The statistics.

    def presence(self, reading: Reading) -> dict[str, int]:
        """Whether there are any "hits", and any that have every word "as typed"."""
        grades = self.grades(reading, self.allowed(reading), self.k or 1)
        as_typed, hits = grades.numbers[: grading.ARE_ALL].tolist()
        return {"as typed": as_typed, "hits": hits}

    def rarity(self, reading: Reading, enough: int) -> dict[Any, int]:
        """Each word's documents by its number, or at least `enough`, and all "documents"."""
        snapshot, counts = self.snapshot, np.empty(len(reading.words), _WORDS)
        snapshot.run(counting.count_up_to, self._asked(reading), self.wall.allowed, enough, counts)
        return {"documents": snapshot.documents} | dict(enumerate(counts.tolist()))

    def survey(self, reading: Reading) -> dict[Any, int]:
        """Each word's documents, by its number. Also some sets of words that a document has,
        among them all the largest, each with whether a title has it."""
        counts, allowed = np.empty(len(reading.words), _WORDS), self.allowed(reading).allowed
        asked, wall = self._asked(reading), self.wall.allowed
        sets = filled(self.snapshot, counting.survey, asked, wall, allowed, counts).tolist()
        found: dict[Any, int] = dict.fromkeys(zip(sets[::2], sets[1::2], strict=True), 1)
        return found | dict(enumerate(counts.tolist()))

    def similar(self, word: str, edits: int, by_start: bool) -> dict[str, int]:
        return similar_words(self.snapshot, word, edits, by_start, np.asarray(self.wall.allowed))

    def around(self, code: str) -> dict[str, int]:
        return codes_around(self.snapshot, code, np.asarray(self.wall.allowed))

    def with_phrases(self, reading: Reading) -> dict[Phrase, int]:
        """How many documents in the wall have each phrase."""
        counts = {}
        for phrase in reading.phrases:
            planner = Planner(self.snapshot)
            counts[phrase] = self._plan(
                planner, AllOf([planner.node(phrase_query(phrase))])
            ).count()
        return counts

    def as_typed(self, reading: Reading) -> dict[int, int]:
        """For each word by its number, whether some hit has it by its own stem."""
        grades = self._graded(reading)
        if grades and grades.numbers[grading.AS_TYPED] and not reading.quoted:
            return dict.fromkeys(range(len(reading.words)), 1)
        hits, counts = self.hits(reading).bitmap, np.empty(len(reading.words), _WORDS)
        self.snapshot.run(counting.count_as_typed, self._asked(reading), hits, counts)
        return dict(enumerate(counts.tolist()))

    def variants(self, reading: Reading, completed: int) -> dict[tuple[int, str], int]:
        """What hits have in place of sets of typed words, and how many have it, in each field.

        Only the `completed` words have their completions listed.
        """
        wanted = array("q", [ways.VARIANTS] * len(reading.codes))
        for way, code in enumerate(reading.codes):
            if not code >> FLAG_BITS & completed:
                wanted[way] &= ~ways.PREFIX
        snapshot, asked, hits = self.snapshot, self._asked(reading), self.hits(reading).bitmap
        rows = filled(snapshot, counting.list_variants, asked, wanted, hits)
        if not len(rows):
            return {}
        rows = rows.reshape(-1, VARIANT_ROW)
        is_term = rows[:, 2:] != MISSING
        keys = iter(keys_at(snapshot, 0, rows[:, 2:][is_term], as_text=True))
        counts: dict[tuple[int, str], int] = {}
        for way, count, size in zip(*rows.T[:2].tolist(), is_term.sum(1).tolist(), strict=True):
            # The key of an identifier ends in its word.
            text = " ".join(islice(keys, size)) if size > 1 else next(keys).rpartition(" ")[2]
            code = reading.codes[way]
            key = code >> FLAG_BITS, reading.spelled[text] if code & ways.OTHER_STEM else text
            counts[key] = counts.get(key, 0) + count
        return counts
