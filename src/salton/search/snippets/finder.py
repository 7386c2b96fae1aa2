"""Finds a query's words in a text without analysing all of it.

The text's outline falls into pieces at its spaces. A piece with no unusual character is one word,
and can only match if it holds one of a few byte strings, the needles. Just those pieces, and the
unusual ones, are analysed, each once.
"""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from salton.query.tree import Fuzzy, Wildcard, Words
from salton.schema.analysis.analyzer import NO_LANGUAGE, Analyzer
from salton.schema.analysis.extras import Extra, extra_words
from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.pieces import lower_initials
from salton.schema.analysis.words import Token, is_unspaced, tokens
from salton.search.snippets.outline import UNUSUAL, outline_of
from salton.search.snippets.spelling import fits_wildcard, is_within

# What one word of a query asks of one word of a text.
Slot = Words | Wildcard | Fuzzy
# Start and end in characters, the stem or slot that matched, and the word's number.
Occurrence = tuple[int, int, str | Slot, int]

_PIECE = re.compile(rb"[^ ]+")
# With more needles than this, it is quicker to look up every piece.
_MOST_NEEDLES = 64
_LONGEST_REMEMBERED = 64


class Finder:
    """Finds the words that have one of `stems` or fill one of `slots`."""

    def __init__(self, analyzer: Analyzer, stems: Collection[str], slots: Collection[Slot]) -> None:
        self._analyzer = analyzer
        self._stems = stems
        self._words = {slot.text: slot for slot in slots if isinstance(slot, Words)}
        self._patterns = [slot for slot in slots if not isinstance(slot, Words)]
        self._needles = _needles(
            [
                *(stem_needle(stem.lower(), analyzer.language) for stem in stems),
                *map(_slot_needle, slots),
            ]
        )
        self._characters = None if self._patterns else "".join([*stems, *self._words])
        self._wants_capitals = not analyzer.capitals.isdisjoint(stems)
        self._analysed: dict[str, tuple[int, list[Occurrence]]] = {}

    def find(self, text: str, numbered: bool) -> list[Occurrence]:
        """The occurrences in order. Their word numbers mean something only if `numbered`."""
        if self._wants_capitals:
            text = lower_initials(text)
        # One byte a character, so that offsets carry over; the first space shifts them by one.
        outline = outline_of(f" {text} ", None if numbered else self._characters)
        found = []
        number = done = 0
        for start in self._candidates(outline):
            if numbered:
                number += len(outline[done : start + 1].split())
            done = outline.find(b" ", start + 1)
            piece = text[start : done - 1]
            words, inside = self._analysed.get(piece) or self._analyse(piece)
            for first, last, key, place in inside:
                found.append((start + first, start + last, key, number + place))
            number += words
        return found

    def _candidates(self, outline: bytes) -> list[int]:
        """Where in the text the pieces start that may hold a match."""
        if self._needles is None:
            return [piece.start() - 1 for piece in _PIECE.finditer(outline)]
        starts = set()
        for needle in self._needles:
            place = outline.find(needle)
            while place >= 0:
                starts.add(outline.rfind(b" ", 0, place + 1))
                place = outline.find(needle, outline.find(b" ", place + 1))
        return sorted(starts)

    def _analyse(self, piece: str) -> tuple[int, list[Occurrence]]:
        """The number of words in a piece, and the occurrences among them."""
        words = list(tokens(piece, written=True))
        extras, inside = extra_words(piece, words), []
        if self._stems:
            found = stems_in(self._analyzer, piece, words, extras)
            inside += [occurrence for occurrence in found if occurrence[2] in self._stems]
        if self._words or self._patterns:
            for start, end, word, place in words_in(words, extras):
                inside += [(start, end, slot, place) for slot in self._filled_by(str(word))]
        if len(piece) <= _LONGEST_REMEMBERED:
            self._analysed[piece] = len(words), inside
        return len(words), inside

    def _filled_by(self, word: str) -> list[Slot]:
        slots: list[Slot] = [slot for slot in self._patterns if fills(slot, word)]
        return [self._words[word], *slots] if word in self._words else slots


def _placed(words: list[Token], extra: Extra, key: str | Slot) -> Occurrence:
    return words[extra.first].start, words[extra.first + extra.width - 1].end, key, extra.first


def words_in(words: list[Token], extras: list[Extra]) -> list[Occurrence]:
    """Every folded word of a piece: its own, and then its extras."""
    own = [Extra(token.word, place, 1) for place, token in enumerate(words)]
    return [_placed(words, each, unmarked(each.word)) for each in own + extras]


def stems_in(
    analyzer: Analyzer, piece: str, words: list[Token], extras: list[Extra]
) -> list[Occurrence]:
    """Every stem of a piece: those of its words, of their extras, and its pairs of characters."""
    stems = analyzer.stems([token.word for token in words])
    found: list[Occurrence] = [
        (start, end, stems[at], at) for at, (_, start, end) in enumerate(words)
    ]
    found += [
        _placed(words, stem, stem.word) for stem in analyzer.further_stems(piece, words, extras)
    ]
    for place, (first, second) in enumerate(pairwise(words)):
        if second.start <= first.end and is_unspaced(first.word) and is_unspaced(second.word):
            found.append((first.start, second.end, first.word + second.word, place))
    return found


def fills(slot: Slot, word: str) -> bool:
    if isinstance(slot, Words):
        return slot.text == word
    if isinstance(slot, Fuzzy):
        return is_within(slot.distance, slot.text, word)
    return fits_wildcard(slot.text, word)


def _needles(parts: Iterable[str]) -> set[bytes] | None:
    """None where every piece has to be looked at."""
    needles = {UNUSUAL, *(part for part in map(outline_of, parts) if UNUSUAL not in part)}
    return None if len(needles) > _MOST_NEEDLES or b"" in needles else needles


def stem_needle(stem: str, language: str) -> str:
    """What every word with this stem holds, with a space for a word's edge."""
    if language == NO_LANGUAGE:
        return f" {stem} "
    if language != "english":
        return ""
    # The English stemmer rewrites one letter at most (happy: happi), but for dying: die.
    if len(stem) == 3 and stem.endswith("ie"):
        return f" {stem[0]}"
    return f" {stem[:-1]}" if len(stem) > 1 and stem[-1] in "eily" else f" {stem}"


def _slot_needle(slot: Slot) -> str:
    if isinstance(slot, Fuzzy):
        return ""
    longest = max(re.split(r"[*?]", f" {slot.text} "), key=len)
    return longest if longest.strip() else ""
