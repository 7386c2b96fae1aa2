"""Analyses each distinct piece of text, and stems each distinct word, once.

A token counts for a word, which takes a position, and for a stem. A word of the text is both. Extra
words, and words whose stem is not that of their folded form, are stand-ins that count for the word
alone; their stems follow as UNPLACED terms.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.capitals import MOST_KEYS, STEP_BACK_KEY, list_keys
from salton.indexing.clustering.contents import NO_STEM
from salton.indexing.values import TEXT_PADDING, Values
from salton.indexing.vocabulary import SCRATCH_TAG, STEP_BACK, Vocabulary
from salton.jit.memory import make_room
from salton.jit.spans import U32
from salton.schema.analysis.analyzer import Analyzer, Terms
from salton.schema.analysis.identifiers import LONGEST_IDENTIFIER, has_hump, part_keys
from salton.schema.fields import SPELLINGS, STEMS, TAGS_PER_FIELD, UNPLACED, WORDS, Schema

# Words become Python strings this many at a time, which bounds their memory.
_WORDS_AT_ONCE = 100_000
# One piece of unspaced text can be a whole paragraph of words.
_PIECE_BYTES_AT_ONCE = 2**17


class Analysed(NamedTuple):
    """What the analyser made of the pieces of text that the tokeniser left to it."""

    places: U32  # By term: 0, or where its entry starts in `entries`.
    entries: U32  # The number of terms; how many of them are words of the text; the terms.


def _add_tokens(terms: Terms, tag: int, is_ranked: bool, keys: list[str], tags: list[int]) -> None:
    """Append the key and the tag of each token of one piece."""
    if terms.extras or terms.respelled:
        before: dict[int, list[str]] = {}
        for word, first, width in terms.extras:  # See positions.py for why it is repeated.
            before.setdefault(first, []).extend([f"{tag} {word}", STEP_BACK_KEY] * width)
        respelled = set(terms.respelled)
        for place, word in enumerate(terms.words):
            extras = before.get(place, [])
            keys += [*extras, f"{tag} {word}" if place in respelled else word]
            tags += [*[SCRATCH_TAG] * len(extras), SCRATCH_TAG if place in respelled else tag]
    else:
        keys += terms.words
        tags += [tag] * len(terms.words)
    if is_ranked and terms.stems:
        keys += terms.stems
        tags += [tag - WORDS + UNPLACED] * len(terms.stems)
        for spelling in terms.spellings:
            keys += spelling, STEP_BACK_KEY
            tags += SPELLINGS, SCRATCH_TAG


def _entries(
    vocabulary: Vocabulary, pieces: NDArray[np.int64], analyzer: Analyzer, weights: list[int]
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The entries of some pieces, and where each starts among them."""
    keys: list[str] = []
    tags: list[int] = []
    firsts, lengths = [], []
    for piece, tag in zip(vocabulary.words(pieces), vocabulary.tags[pieces].tolist(), strict=True):
        terms = analyzer.terms(piece)
        firsts.append(len(keys))
        lengths.append(len(terms.words))
        _add_tokens(terms, tag, weights[tag] > 0, keys, tags)
        for part in part_keys(piece) if weights[tag] and has_hump(piece) else ():
            keys += part, STEP_BACK_KEY
            tags += SPELLINGS, SCRATCH_TAG
    return _with_heads(vocabulary, vocabulary.number(keys, tags), firsts, lengths)


def _capital_entries(
    vocabulary: Vocabulary, pieces: NDArray[np.int64], weights: NDArray[np.uint8]
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    text, starts = (
        vocabulary.keys(pieces),
        np.append(0, vocabulary.key_sizes(pieces).cumsum(dtype=np.int64)),
    )
    most = MOST_KEYS * len(pieces)
    room = MOST_KEYS * len(text) + 3 * most + len(TEXT_PADDING)
    keys = np.empty(room, np.uint8), np.empty(most + 1, np.int64), np.empty(most, np.uint16)
    ends, firsts = np.empty(LONGEST_IDENTIFIER + 1, np.int64), np.empty(len(pieces), np.int64)
    count = list_keys((text, starts, vocabulary.tags[pieces]), weights, ends, firsts, keys)
    listed = keys[0][: keys[1][count]].tobytes() + TEXT_PADDING
    numbers, _ = vocabulary.tokenise(
        Values(listed, keys[1], keys[2][:count], np.empty(0, np.uint32))
    )
    return _with_heads(vocabulary, numbers, firsts, np.ones(len(pieces), np.int64))


def _with_heads(
    vocabulary: Vocabulary, numbers: NDArray[np.uint32], firsts: Any, lengths: Any
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    [step_back] = vocabulary.number([STEP_BACK_KEY], [SCRATCH_TAG])
    numbers[numbers == step_back] = STEP_BACK
    heads = np.column_stack([np.diff(firsts, append=len(numbers)), lengths]).ravel()
    return np.insert(numbers, np.repeat(firsts, 2), heads), firsts + 2 * np.arange(len(firsts))


def _single_entries(terms: Any, words: int) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    entries = np.empty((len(terms), 3), np.uint32)
    entries[:, 0], entries[:, 1], entries[:, 2] = 1, words, terms
    return entries.ravel(), 3 * np.arange(len(terms))


def _chunks(vocabulary: Vocabulary, pieces: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    chunks = vocabulary.key_sizes(pieces).cumsum() // _PIECE_BYTES_AT_ONCE
    return np.split(pieces, np.flatnonzero(np.diff(chunks)) + 1) if len(pieces) else []


def _all_entries(
    vocabulary: Vocabulary, schema: Schema, first: int
) -> Iterator[tuple[Any, Any, Any]]:
    """The pieces from a term on, their entries, and where each starts among those."""
    analyzer, weights, tags = schema.analyzer, tag_weights(schema), vocabulary.tags
    are_pairs = (tags[first:] >= TAGS_PER_FIELD) & (tags[first:] % TAGS_PER_FIELD == UNPLACED)
    pairs = first + np.flatnonzero(are_pairs)
    yield pairs, *_single_entries(pairs, 0)
    unusual, capital = vocabulary.unanalysed(first)
    word_tags = np.flatnonzero(np.bincount(tags[capital])).tolist()
    names = [*analyzer.capitals] * len(word_tags)
    stop_words = vocabulary.find(names, np.repeat(word_tags, len(analyzer.capitals)))
    are_stop_words = np.zeros(len(tags) - first, bool)
    are_stop_words[stop_words[stop_words >= first] - first] = True
    are_stop_words = are_stop_words[capital - first]
    for terms in _chunks(vocabulary, capital[~are_stop_words]):
        yield terms, *_capital_entries(vocabulary, terms, weights)
    for terms in _chunks(vocabulary, np.concatenate([unusual, capital[are_stop_words]])):
        texts = vocabulary.words(terms)
        words = [
            "" if has_hump(text) else word
            for text, word in zip(texts, analyzer.lone_words(texts), strict=True)
        ]
        are_lone = np.fromiter(map(bool, words), bool, len(words))
        lone, others = terms[are_lone], terms[~are_lone]
        numbers = vocabulary.number(list(filter(None, words)), vocabulary.tags[lone])
        yield lone, *_single_entries(numbers, 1)
        if len(others):
            yield others, *_entries(vocabulary, others, analyzer, weights.tolist())


def _number_stand_ins(vocabulary: Vocabulary) -> NDArray[np.int64]:
    """Two rows: each stand-in, and the word that it counts for."""
    terms = np.flatnonzero(vocabulary.tags == SCRATCH_TAG)
    terms = terms[vocabulary.key_sizes(terms) > len(STEP_BACK_KEY)]
    parts = " ".join(vocabulary.words(terms)).split(" ") if len(terms) else []
    words = vocabulary.number(parts[1::2], list(map(int, parts[::2])))
    return np.array([terms, words], np.int64)


def tag_weights(schema: Schema) -> NDArray[np.uint8]:
    """What a token adds to the frequency of its stem, by tag."""
    weights = np.zeros(schema.tag_count, np.uint8)
    for field in schema.searched:
        weights[[field.tag(WORDS), field.tag(UNPLACED)]] = field.weight
    return weights


class Analysis:
    """It catches up with a vocabulary in rounds. The terms that one round adds may later come as
    pieces, so the next round analyses them too."""

    def __init__(self, vocabulary: Vocabulary, schema: Schema) -> None:
        self._vocabulary, self._schema = vocabulary, schema
        self._places, self._entries = np.zeros(0, np.uint32), np.zeros(1, np.uint32)
        self._stems = np.zeros(0, np.uint32)  # By term, or 0.
        self._analysed_terms, self._entries_used = 0, 1

    @property
    def analysed(self) -> Analysed:
        """It holds until the next round."""
        return Analysed(self._places, self._entries)

    def catch_up(self) -> None:
        vocabulary, first = self._vocabulary, self._analysed_terms
        self._analysed_terms = len(vocabulary)
        make_room(self._places, len(vocabulary))
        words = []
        for pieces, entries, starts in _all_entries(vocabulary, self._schema, first):
            used, self._entries_used = self._entries_used, self._entries_used + len(entries)
            make_room(self._entries, self._entries_used)
            self._entries[used : self._entries_used], self._places[pieces] = entries, used + starts
            words.append(np.delete(entries, [starts, starts + 1]))
        plain = first + np.flatnonzero(self._places[first : self._analysed_terms] == 0)
        self._stem(np.concatenate([plain, *words]))

    def _stem(self, terms: NDArray[np.int64]) -> None:
        """Give a stem to those of the default fields that have none yet."""
        vocabulary = self._vocabulary
        make_room(self._stems, len(vocabulary))
        is_ranked = tag_weights(self._schema)[vocabulary.tags[terms]] > 0
        terms = np.sort(terms[is_ranked & (self._stems[terms] == 0)])
        terms = terms[np.diff(terms, prepend=-1) > 0]
        are_stems = vocabulary.tags[terms] % TAGS_PER_FIELD == UNPLACED
        for group, stem in (
            (terms[are_stems], list),
            (terms[~are_stems], self._schema.analyzer.folded_stems),
        ):
            for start in range(0, len(group), _WORDS_AT_ONCE):
                words = group[start : start + _WORDS_AT_ONCE]
                stems = stem(vocabulary.words(words))
                self._stems[words] = vocabulary.number(stems, np.full(len(stems), STEMS))

    def finish(self) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The stem of every term, and the stand-ins with their words."""
        stand_ins = _number_stand_ins(self._vocabulary)
        self._stem(stand_ins[1])
        make_room(self._stems, len(self._vocabulary))
        stems = self._stems[: len(self._vocabulary)]
        stems[stems == 0] = NO_STEM
        return stems, stand_ins
