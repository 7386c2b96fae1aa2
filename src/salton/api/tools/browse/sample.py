"""The documents that a scatter learns its groups from, as weighted stems."""

from bisect import bisect_left
from collections import defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.api.tools.browse.numbering import Integers, WordNumbers
from salton.api.tools.browse.reading import drawn, searched_texts
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1, norms_for
from salton.search.weighting.candidates import Norms
from salton.segment.numbering import Hits
from salton.segment.reader import Snapshot

_MOST_DOCUMENTS = 2500
_MOST_WORDS = 250_000
_READ_AT_ONCE = 64
_CHARACTERS_OF_A_DOCUMENT = 6000
# In a larger sample, a stem that one document has says nothing about any group.
_FEW_DOCUMENTS = 50
NO_STEM = -1


class Vectors(NamedTuple):
    """A sparse row of length 1 for each document, or an empty one."""

    starts: Integers
    stems: Integers
    weights: NDArray[np.float64]


def length_norms(snapshot: Snapshot) -> Norms:
    return norms_for(snapshot.words, snapshot.documents, DEFAULT_K1, DEFAULT_B)


def _beginning(texts: list[str]) -> list[str]:
    """An even share of each value, so that a long text does not crowd out the title."""
    if sum(map(len, texts)) <= _CHARACTERS_OF_A_DOCUMENT:
        return texts
    kept, room = [], _CHARACTERS_OF_A_DOCUMENT
    for left, text in zip(range(len(texts), 0, -1), sorted(texts, key=len), strict=True):
        share = room // left
        kept.append(text if len(text) <= share else text[:share].rsplit(" ", 1)[0])
        room -= len(kept[-1])
    return kept


class Sample:
    """`run` holds the number of each word of each document, and `run_rows` says whose it is.

    An empty word follows each value, so that no phrase spans two.
    """

    def __init__(self, snapshot: Snapshot, hits: Hits) -> None:
        self.texts: list[list[str]] = []
        numbers, runs, ends = WordNumbers(), [], [0]
        hits = drawn(snapshot, hits, _MOST_DOCUMENTS)
        while len(self.texts) < len(hits) and ends[-1] < _MOST_WORDS:
            documents = map(snapshot.document, hits[len(self.texts) :][:_READ_AT_ONCE].tolist())
            batch = [_beginning(searched_texts(snapshot.schema, each)) for each in documents]
            run, starts = numbers.run([text for texts in batch for text in texts])
            ends += (ends[-1] + starts[np.cumsum([*map(len, batch)])]).tolist()
            self.texts += batch
            runs.append(run)
        lengths = np.diff(ends[: bisect_left(ends, _MOST_WORDS) + 1])
        self.hits, self.run = hits[: len(lengths)], np.concatenate(runs)[: lengths.sum()]
        self.words = numbers.words[: self.run.max(initial=0) + 1]
        self.run_rows = np.arange(len(lengths)).repeat(lengths)
        self._stem(snapshot)
        self._weigh(length_norms(snapshot), lengths)

    def _stem(self, snapshot: Snapshot) -> None:
        analyzer = snapshot.schema.analyzer
        numbers: dict[str, int] = defaultdict(count().__next__)
        by_word = [
            NO_STEM if word in analyzer.stopwords or not _suits_a_label(word) else numbers[stem]
            for word, stem in zip(self.words, analyzer.stems(self.words), strict=True)
        ]
        self.stems, self.run_stems = list(numbers), np.array(by_word, np.int64)[self.run]

    def _weigh(self, norms: Norms, lengths: Integers) -> None:
        """BM25's weights, with idf from the sample alone: a stem that all of it has is no help."""
        documents, width = len(self.hits), max(len(self.stems), 1)
        cells = (self.run_rows * width + self.run_stems)[self.run_stems != NO_STEM]
        cells, counts = np.unique(cells, return_counts=True)
        rows, stems = np.divmod(cells, width)
        self.document_frequencies = np.bincount(stems, minlength=width)
        self.idfs = np.log((documents + 0.5) / np.maximum(self.document_frequencies, 1))
        kept = self.document_frequencies[stems] > (documents > _FEW_DOCUMENTS)
        self.rows, stems, counts = rows[kept], stems[kept], counts[kept]
        impacts = counts / (counts + norms[0] + norms[1] * lengths[self.rows])
        weights = impacts * self.idfs[stems]
        weights /= np.sqrt(np.bincount(self.rows, weights**2))[self.rows]
        self.vectors = Vectors(self.rows.searchsorted(np.arange(documents + 1)), stems, weights)


def _suits_a_label(word: str) -> bool:
    """Numbers and single letters make poor labels."""
    return not word.isdigit() and (len(word) > 1 or (not word.isascii() and bool(word)))
