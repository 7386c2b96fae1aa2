"""Query relaxation: typos only where a word is in doubt, and dropping only at the last.

Every choice rests on counts within the wall, so neither segments, shards nor history can show.
"""

import math
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from salton.schema.analysis.analyzer import Analyzer
from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.words import is_unspaced
from salton.search.find import FindSwitches, ways
from salton.search.find.matcher import Matcher, Statistics
from salton.search.find.reading import LONGEST_VARIED, Reading

# The fewest letters of a word that may have one typo, one typo and no end yet, and two typos.
ONE_TYPO, ONE_TYPO_UNFINISHED, TWO_TYPOS = 4, 5, 8
# Documents have typos too, so a word that only one in so many has is also in doubt. The
# number of documents that makes it rare is kept within two ends.
RARE_SHARE, RARE_ENDS = 5000, (2, 20)
SHORTEST_INNER_CODE = 3


def _members(words: int) -> Iterator[int]:
    return (number for number in range(words.bit_length()) if words >> number & 1)


class _Relaxer:
    def __init__(self, analyzer: Analyzer, switches: FindSwitches, statistics: Statistics) -> None:
        self._analyzer, self._switches, self._ask = analyzer, switches, statistics.ask

    def of(self, reading: Reading, words: int, is_far: bool = False) -> Reading:
        """The reading with more ways for some words, or the same one if there are none."""
        if not words:
            return reading
        looser = replace(
            reading,
            keys=reading.keys.copy(),
            codes=reading.codes.copy(),
            stems=reading.stems.copy(),
            spelled=reading.spelled.copy(),
        )
        for number in _members(words):
            word = unmarked(reading.words[number])
            if len(word) <= LONGEST_VARIED and not is_unspaced(word):
                (self._add_far if is_far else self._add_near)(looser, word, 1 << number)
        return looser if len(looser.keys) > len(reading.keys) else reading

    def with_versions(self, reading: Reading, words: int) -> Reading:
        """Let 3 stand for 3.11."""
        numbers = [number for number in _members(words) if reading.words[number].isdigit()]
        if not (numbers and self._switches["parts"]):
            return reading
        looser = replace(reading, keys=reading.keys.copy(), codes=reading.codes.copy())
        for number in numbers:
            looser.add(unmarked(reading.words[number]), 1 << number, ways.VERSION)
        return looser

    def _has_spelling(self, word: str, shortest: int) -> bool:
        return self._switches["typos"] and len(word) >= shortest and not any(map(str.isdigit, word))

    def _add_near(self, reading: Reading, word: str, own: int) -> None:
        if self._has_spelling(word, ONE_TYPO):
            self._add_words(reading, word, own, self._ask(Matcher.similar, word, 1, False))
        elif self._switches["parts"] and len(word) >= SHORTEST_INNER_CODE and not word.isalpha():
            self._add_words(reading, word, own, self._ask(Matcher.around, word))
        if self._switches["spacing"] and word.isalpha() and len(word) > 2:
            reading.add(word, own, ways.IN_SEVERAL)

    def _add_far(self, reading: Reading, word: str, own: int) -> None:
        if self._has_spelling(word, TWO_TYPOS):
            self._add_words(reading, word, own, self._ask(Matcher.similar, word, 2, False))
        if own & reading.unfinished and self._has_spelling(word, ONE_TYPO_UNFINISHED):
            for start in sorted(self._ask(Matcher.similar, word, 1, True)):
                reading.add(start, own, ways.PREFIX)
        if own & reading.unfinished and self._switches["spacing"]:
            parted = ways.IN_TWO if word.isalpha() else ways.IN_SEVERAL
            reading.add(word, own, parted | ways.UNFINISHED)

    def _add_words(self, reading: Reading, word: str, own: int, counts: dict[str, int]) -> None:
        """The commoner a correction is, the more it weighs."""
        known = {
            key
            for key, code in zip(reading.keys, reading.codes, strict=True)
            if code == own << ways.FLAG_BITS | ways.FORM | ways.OTHER_WORD
        }
        others = sorted(
            sorted(counts.keys() - known - {word}), key=counts.__getitem__, reverse=True
        )
        most = max(counts.values(), default=0)
        for other, stem in zip(others, self._analyzer.stems(others), strict=True):
            reading.add_other(other, stem, own, counts[other] / most)
            reading.add(other, own, ways.FORM | ways.OTHER_WORD)


def _fullest(survey: dict[Any, int]) -> int:
    """The set of words to keep: the most, then one in a title, the rarest, and the first."""

    def merit(choice: tuple[int, int]) -> tuple[Any, ...]:
        words, is_in_title = choice
        numbers = list(_members(words))
        commonness = math.prod(survey[number] for number in numbers)
        return -len(numbers), -is_in_title, commonness, numbers

    choices: list[tuple[int, int]] = [key for key in survey if type(key) is tuple]
    return min(choices, key=merit, default=(0, 0))[0]


def _kept(reading: Reading, survey: dict[Any, int], statistics: Statistics) -> int:
    """A number such as an ISBN stays whole or goes whole: its last digit alone finds anything."""
    kept = _fullest(survey)
    while cut := sum(
        own for own in reading.numbers if own & kept and own & reading.required & ~kept
    ):
        reading = replace(reading, dropped=reading.dropped | cut)
        if not reading.required & ~reading.dropped:
            return 0
        kept = _fullest(statistics.ask(Matcher.survey, reading))
    return kept


def _in_at_most(survey: dict[Any, int], words: int, documents: int) -> int:
    return sum(1 << number for number in _members(words) if survey[number] <= documents)


def _forgiven(
    reading: Reading, analyzer: Analyzer, switches: FindSwitches, statistics: Statistics
) -> Reading:
    """For a reading without hits."""
    ask, relaxer = statistics.ask, _Relaxer(analyzer, switches, statistics)
    free = reading.required & ~reading.quoted
    counts = ask(Matcher.rarity, reading, RARE_ENDS[1] + 1)
    unknown = _in_at_most(counts, free, 0)
    near = relaxer.of(reading, unknown)
    if near is not reading and ask(Matcher.presence, near)["hits"]:
        return near
    far = relaxer.of(near, unknown, is_far=True)
    if far is not near and ask(Matcher.presence, far)["hits"]:
        return far
    few = min(max(counts["documents"] // RARE_SHARE, RARE_ENDS[0]), RARE_ENDS[1])
    rare = _in_at_most(counts, free, few) & ~unknown
    doubting = relaxer.with_versions(relaxer.of(far, rare), free)
    if doubting is not far and ask(Matcher.presence, doubting)["hits"]:
        return doubting
    if far is not near:
        counts = counts if near is reading else ask(Matcher.rarity, near, 1)
        left = _in_at_most(counts, unknown, 0)
        near = far if left == unknown else relaxer.of(near, left, is_far=True)
    survey = ask(Matcher.survey, near)
    kept = _kept(near, survey, statistics) if switches["drop"] else 0
    dropped = reading.required & ~kept if kept else 0
    return replace(near, dropped=dropped, unmatched=_in_at_most(survey, free, 0))


def relax(
    reading: Reading, analyzer: Analyzer, switches: FindSwitches, statistics: Statistics
) -> Reading:
    """The strictest reading that has hits, if any has."""
    if not reading.required:
        return reading
    presence = statistics.ask(Matcher.presence, reading)
    if presence["as typed"]:
        return reading
    if not presence["hits"]:
        reading = _forgiven(reading, analyzer, switches, statistics)
    if len(reading.words) == 1 and len(reading.stems) == 1:
        # Nothing else could rank the hits of a lone word, so its commonest variant does.
        counts = statistics.ask(Matcher.variants, reading, reading.required)
        most = max(counts.values(), default=0)
        best = min((text for (_, text), count in counts.items() if count == most), default="")
        reading.stems |= dict.fromkeys(analyzer.stems(best.split()), 1.0)
    return reading
