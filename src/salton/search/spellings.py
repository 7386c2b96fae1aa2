"""The stems that typed words stand for, which the index's own words help to tell.

A stemmer needs accents, and people leave them out. So the index lists each folded word that it has
with another stem than the folded word's own, under the key "word stem". A stop word in capitals is
listed likewise. Only live documents that pass the filter count, so neither history nor what a
filter hides can change an answer.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate

import numpy as np
from msgspec import Struct

from salton.jit.compiler import entry
from salton.jit.spans import I64, U8, Records
from salton.query.filters import Where
from salton.schema.analysis.analyzer import Analyzer
from salton.schema.analysis.folding import fold
from salton.schema.analysis.queries import query_tokens
from salton.schema.fields import SPELLINGS
from salton.search.boolean.program import key_from
from salton.search.boolean.wordlists import document_counts
from salton.search.inflections import inflections
from salton.search.ranked.ranking import Weights
from salton.search.ranked.stems import bm25_idf, document_frequencies, joined
from salton.search.wall import inside, wall_of
from salton.segment.handle import Handle
from salton.segment.lexicon import compare_keys, first_term, first_term_from, key_of
from salton.segment.lookup import keys_at
from salton.segment.numbering import reference
from salton.segment.reader import Snapshot

_USUAL_SPELLINGS = 64


@entry
def _find_spellings(arena: I64, segments: Records[Handle], keys: U8, found: I64) -> int:
    """A space follows each key. Returns the number of terms, written as far as there is room."""
    start = count = 0
    while len(key_from(keys, start)):
        prefix = keys[start : start + len(key_from(keys, start)) + 1]
        start += len(prefix)
        for place in range(len(segments)):
            segment = segments[place]
            first, end = first_term(segment, SPELLINGS), first_term(segment, SPELLINGS + 1)
            for term in range(first_term_from(segment, SPELLINGS, prefix), end):
                key = key_of(segment, term)
                if len(key) < len(prefix) or compare_keys(key[: len(prefix)], prefix):
                    break
                if count < len(found):
                    found[count] = reference(place, term - first)
                count += 1
    return count


class Spellings(Struct):
    """What reading a query needs to know of a collection's words."""

    snapshot: Snapshot
    where: Where = None

    def listed(self, words: Collection[str]) -> list[str]:
        """The keys "word stem" of these folded words."""
        snapshot, keys, room = self.snapshot, joined([*words, ""]), _USUAL_SPELLINGS
        while (count := snapshot.run(_find_spellings, keys, found := np.empty(room, "i8"))) > room:
            room = count
        if not count:
            return []
        listed = set(keys_at(snapshot, SPELLINGS, found[:count], as_text=True))
        only = inside(wall_of(snapshot, self.where))
        counts = document_counts(snapshot, [SPELLINGS], listed, only)
        return [key for key in listed if counts[key]]

    def frequencies(self, stems: list[str]) -> tuple[int, list[int]]:
        """The number of documents, and of those with each stem."""
        return self.snapshot.documents, document_frequencies(self.snapshot, stems)

    def forms(self, words: Collection[str]) -> dict[str, set[str]]:
        """The inflections of each word."""
        return {word: inflections(self.snapshot, word, self.listed) for word in words}


def needs_spellings(analyzer: Analyzer, words: list[str]) -> bool:
    """If not, each of the `query_words` has just its own stem."""
    return analyzer.reads_accents or not analyzer.capitals.isdisjoint(words)


def stems_by_word(analyzer: Analyzer, words: list[str], spellings: Spellings) -> dict[str, Weights]:
    """For each of the `query_words`, its stems and the share of its boost that each gets.

    The shares make every spelling of a word weigh as much as its commonest.
    """
    words = list(dict.fromkeys(words))
    folded = list(map(fold, words))
    listed: dict[str, list[str]] = {}
    for key in sorted(spellings.listed(set(folded))) if words else ():
        word, stem = key.split(" ")
        listed.setdefault(word, []).append(stem)
    own, plain = analyzer.stems([word.lower() for word in words]), analyzer.stems(folded)
    stems: dict[str, dict[str, float]] = {}
    for place, word in enumerate(words):
        others = listed.get(folded[place], [])
        if word in others and word.isupper():
            found = [word]
        elif folded[place] in analyzer.stopwords and word.lower() not in analyzer.stopwords:
            found = [own[place]]  # Maïs is not mais.
        else:
            found = [own[place], plain[place], *(each for each in others if not each.isupper())]
        stems[word] = dict.fromkeys(found, 1.0)
    if several := [shares for shares in stems.values() if len(shares) > 1]:
        _even_out(several, spellings)
    return dict(stems)


def _even_out(several: list[dict[str, float]], spellings: Spellings) -> None:
    stems = list(set[str]().union(*several))
    documents, frequencies = spellings.frequencies(stems)
    rarity = bm25_idf.py_func  # type: ignore[attr-defined]
    idfs = {stem: rarity(documents, df) for stem, df in zip(stems, frequencies, strict=True)}
    for shares in several:
        lowest = min(map(idfs.__getitem__, shares))
        shares.update({stem: lowest / idfs[stem] for stem in shares})


def word_weights(
    analyzer: Analyzer,
    words: list[str],
    spellings: Spellings,
    boosts: Sequence[float] | None = None,
) -> dict[str, float]:
    """The stems of `query_words`, each with the sum of its boosts."""
    weights: dict[str, float] = {}
    boosts = boosts or [1.0] * len(words)
    if not needs_spellings(analyzer, words):
        for stem, boost in zip(analyzer.stems([*map(str.lower, words)]), boosts, strict=True):
            weights[stem] = weights.get(stem, 0.0) + boost
        return weights
    stems = stems_by_word(analyzer, words, spellings)
    for word, boost in zip(words, boosts, strict=True):
        for stem, share in stems[word].items():
            weights[stem] = weights.get(stem, 0.0) + boost * share
    return weights


def text_weights(
    analyzer: Analyzer, texts: Sequence[tuple[str, float]], spellings: Spellings
) -> dict[str, float]:
    """`word_weights` for the boosted words and phrases of a Boolean query, read as one text."""
    whole = " ".join(text for text, _ in texts)
    if all(boost == 1 for _, boost in texts):
        return word_weights(analyzer, analyzer.query_words(whole), spellings)
    ends = list(accumulate(len(text) + 1 for text, _ in texts))
    found = query_tokens(whole, analyzer.stopwords)
    boosts = [texts[bisect_right(ends, token.start)][1] for token in found]
    return word_weights(analyzer, [token.word for token in found], spellings, boosts)
