"""The `ranked_words` of many texts, as numbers.

The indexer's kernel cuts the texts into pieces, so Python reads each distinct piece only once.
"""

from collections import defaultdict
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from salton.indexing.values import flat_values
from salton.indexing.vocabulary import MARKERS, VALUE_START, Vocabulary
from salton.schema.analysis.folding import compiled
from salton.schema.analysis.pieces import is_one_word
from salton.schema.analysis.words import PLAIN_UNSPACED, ranked_words
from salton.schema.fields import TAGS_PER_FIELD, VALUES, WORDS

Integers = NDArray[np.int64]


def _tag(text: str) -> int:
    """The kernel would cut unspaced text into characters as well as pairs, so that stays whole."""
    stays_whole = not text.isascii() and compiled(f"[{PLAIN_UNSPACED}]").search(text)
    return TAGS_PER_FIELD + (VALUES if stays_whole else WORDS)


class WordNumbers:
    """Words are numbered as they first appear. Number 0, the empty word, follows each text."""

    def __init__(self) -> None:
        self._vocabulary = Vocabulary()
        self._numbers: dict[str, int] = defaultdict(count(1).__next__, {"": 0})
        # By piece: where its words end in `_of_pieces`, and how many it has.
        self._ends, self._sizes = np.arange(1, MARKERS + 1), np.ones(MARKERS, np.int64)
        self._of_pieces = np.zeros(MARKERS, np.int64)

    @property
    def words(self) -> list[str]:
        return list(self._numbers)

    def run(self, texts: list[str]) -> tuple[Integers, Integers]:
        """The number of each word, and where each text starts among them, and the last ends."""
        pieces, starts = self._vocabulary.tokenise(flat_values(texts, [*map(_tag, texts)]))
        self._read_new_pieces()
        starts = starts.astype(np.int64)
        pieces = np.insert(pieces, starts[1:], VALUE_START)
        sizes = self._sizes[pieces]
        ends = np.append(0, sizes.cumsum())
        places = (self._ends[pieces] - ends[1:]).repeat(sizes) + np.arange(ends[-1])
        return self._of_pieces[places], ends[starts + np.arange(len(starts))]

    def _read_new_pieces(self) -> None:
        new = self._vocabulary.words(np.arange(len(self._sizes), len(self._vocabulary)))
        words = [(piece,) if is_one_word(piece) else ranked_words(piece) for piece in new]
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        numbers = np.fromiter(map(self._numbers.__getitem__, chain.from_iterable(words)), np.int64)
        self._ends = np.append(self._ends, len(self._of_pieces) + sizes.cumsum())
        self._sizes = np.append(self._sizes, sizes)
        self._of_pieces = np.append(self._of_pieces, numbers)
