"""Words to the stems that ranking uses."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import Stemmer

from salton.errors import InputError
from salton.schema.analysis.extras import Extra, extra_words, may_have_extras
from salton.schema.analysis.folding import as_written, unmarked
from salton.schema.analysis.queries import query_words
from salton.schema.analysis.stopwords import STOPWORDS
from salton.schema.analysis.words import (
    Token,
    is_plain_unspaced,
    is_unspaced,
    ranked_words,
    tokens,
    words_and_pairs,
)

NO_LANGUAGE = "none"
# These stemmers have no rule about a letter that folding changes.
_BLIND_TO_ACCENTS = (NO_LANGUAGE, "english", "porter", "indonesian", "hindi", "nepali", "tamil")
_QUOTES_AND_DASHES = "“”„‘’«»–—…\u00a0"
_is_lone = re.compile(r"[A-Za-z0-9]++(?:(?<=[0-9])\.[0-9]++(?:\.[0-9]{1,3})*+)?").fullmatch
# Latin and Cyrillic letters that fold to letters, or Greek ones, of which a single one has a name.
_is_spelled = re.compile(r"[A-Za-zÀ-ÖØ-öø-ľŁ-ňŊ-žƠơƯưȘ-țẠ-ỹЀ-џ]+|[ΆΈ-ΊΌΎ-ΡΣ-ώ]{2,}").fullmatch
_is_possessive = re.compile(r"[a-z]{5,}['’]s").fullmatch
_contraction_at = re.compile(r"['’][^\W_]").match
_capitals_in = re.compile(r"(?<![A-Za-z0-9])[A-Z]+(?![A-Za-z0-9])").findall


def stop_set(stopwords: Iterable[str]) -> frozenset[str]:
    """Each word as written, and as it is typed without accents."""
    if isinstance(stopwords, str):
        raise InputError("stopwords takes a list of words, not one string")
    entries = list(stopwords) if isinstance(stopwords, Iterable) else [stopwords]
    if not all(isinstance(entry, str) for entry in entries):
        raise InputError("stopwords takes a list of words")
    words = frozenset(word for entry in entries for word in ranked_words(entry))
    return words.union(map(unmarked, words))


def default_stopwords(language: str) -> list[str]:
    return STOPWORDS.get(language, [])


class Terms(NamedTuple):
    """What a text is indexed by. Words are folded."""

    words: list[str]
    extras: list[Extra]
    # The places of the words whose stem is not that of their folded form. It is in `stems`.
    respelled: Sequence[int]
    # Every stem but those of the other words: of extras, capitals and pairs of characters too.
    stems: list[str]
    # "word stem", for each stem that the folded word would not lead a query to.
    spellings: list[str]


class Analyzer:
    """The language settings of one index."""

    def __init__(self, language: str, stopwords: Iterable[str]) -> None:
        self.language = language
        listed = stop_set(stopwords)
        # A listed "etre" also stands for the language's "être", but "mais" not for "maïs".
        usual = default_stopwords(language)
        self.stopwords = listed.union(word for word in usual if unmarked(word) in listed)
        self.capitals = frozenset(word.upper() for word in listed if word.isascii())
        self.reads_accents = language not in _BLIND_TO_ACCENTS
        if language not in (known := [*Stemmer.algorithms(), NO_LANGUAGE]):
            raise InputError(f"unknown language {language!r}; choose from {', '.join(known)}")
        # Without its own cache, which is slower than stemming.
        self._stemmer = None if language == NO_LANGUAGE else Stemmer.Stemmer(language, 0)
        # For the kernel that reads plain queries: a word's stem or "", and those that it has met.
        self.stem_ascii = str if self._stemmer is None else self._stemmer.stemWord
        self.known_stems: dict[str, str] = {}

    def stems(self, words: list[str]) -> list[str]:
        """The folded stem of each word as written."""
        return self.folded_stems(words if self.reads_accents else _unmarked(words))

    def folded_stems(self, words: list[str]) -> list[str]:
        """`stems`, for words that need no folding first."""
        if self._stemmer is None:
            return words
        stems: list[str] = self._stemmer.stemWords(words)
        if "" in stems:
            stems = [stem or word for stem, word in zip(stems, words, strict=True)]
        return _unmarked(stems) if self.reads_accents else stems

    @cached_property
    def stop_stems(self) -> frozenset[str]:
        return frozenset(self.stems(list(self.stopwords))) | self.capitals

    def query_words(self, text: str, stopwords: frozenset[str] | None = None) -> list[str]:
        return query_words(text, self.stopwords if stopwords is None else stopwords)

    def query_stems(self, text: str, stopwords: frozenset[str] | None = None) -> list[str]:
        """The stems of free text, without those that only an index's own words can tell."""
        return self.stems([word.lower() for word in self.query_words(text, stopwords)])

    def lone_words(self, pieces: list[str]) -> list[str]:
        """For each piece, its word if that is plainly its only term, or else "".

        That covers most pieces: capitals, decimals, words beside a curly quote, words of European
        alphabets, and single characters of Chinese, Japanese and Korean.
        """
        bare = [piece.strip(_QUOTES_AND_DASHES).lstrip("#+") for piece in pieces]
        capitals = self.capitals
        words = [each.lower() if _is_lone(each) and each not in capitals else "" for each in bare]
        others = [place for place, each in enumerate(bare) if not each.isascii()]
        for place in others:
            if len(bare[place]) == 1 and is_plain_unspaced(bare[place]):
                words[place] = bare[place]
        if spelled := [place for place in others if _is_spelled(bare[place])]:
            written = as_written(" ".join([bare[place] for place in spelled]))
            for place, own, folded in zip(
                spelled, written.split(), unmarked(written).split(), strict=True
            ):
                if own == folded or not self.reads_accents:
                    words[place] = folded
        return words

    def terms(self, text: str) -> Terms:
        """The text must have been through `lower_initials`, as its pieces have."""
        if _is_possessive(text):  # The commonest of the pieces that are not `lone_words`.
            word = text[:-2]
            if len(set(self.folded_stems([word, f"{word}s"]))) == 1:
                return Terms([word, "s"], [Extra(f"{word}s", 0, 2)], (), [], [])
        written, stems = words_and_pairs(text)
        words, extras, spellings = _unmarked(written), [], []
        if may_have_extras(text) or not self.capitals.isdisjoint(_capitals_in(text)):
            placed = list(tokens(text, written=True))
            extras = extra_words(text, placed)
            for stem, first, _ in self.further_stems(text, placed, extras):
                stems.append(stem)
                if stem in self.capitals:
                    spellings.append(f"{words[first]} {stem}")
            extras = [Extra(unmarked(word), first, width) for word, first, width in extras]
        respelled = []
        if self.reads_accents and words != written:
            own, plain = self.stems(written), self.stems(words)
            respelled = [place for place, stem in enumerate(own) if stem != plain[place]]
            stems += [own[place] for place in respelled]
            spellings += [f"{words[place]} {own[place]}" for place in respelled]
        return Terms(words, extras, respelled, stems, spellings)

    def further_stems(self, text: str, words: Sequence[Token], extras: list[Extra]) -> list[Extra]:
        """The stems of extra words, and each stop word in capitals as a stem of its own."""
        found, joined = [], set[int]()
        for word, first, width in extras:
            joined.update(range(first, first + width))
            stem, part = self.stems([word, words[first].word])
            # A possessive is not its word twice, and Korean is ranked by its pairs.
            if stem != part and not is_unspaced(word):
                found.append(Extra(stem, first, width))
        for place, (_, start, end) in enumerate(words):
            if text[start:end] in self.capitals and place not in joined:
                is_contracted = end - start == 1 and _contraction_at(text, end)
                found += [] if is_contracted else [Extra(text[start:end], place, 1)]
        return found

    def all_stems(self, text: str) -> tuple[list[str], int]:
        """The stems of `terms`, and the number of words."""
        words, _, respelled, stems, _ = self.terms(text)
        skipped = set(respelled)
        others = [word for place, word in enumerate(words) if place not in skipped]
        return self.stems(others) + stems, len(words)


def _unmarked(words: list[str]) -> list[str]:
    if all(map(str.isascii, words)):
        return words
    return [word if word.isascii() else unmarked(word) for word in words]
