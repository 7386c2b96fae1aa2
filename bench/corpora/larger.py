"""A corpus several times the size of another, with new passages and new words.

The first copy is the corpus itself. In copy n, a passage is the first half of an original and the
second half of the nth original before it from the same source: topics, lengths and the common
words' frequencies stay, and passages do not repeat. Each copy also respells its own random
quarter of the rare words (those that occur at most ten times), so ten copies have about three
times the vocabulary, as Heaps' law predicts with an exponent of one half.
"""

import random
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from bench.corpus import Corpus
from bench.files import Document, cached, write_documents

RARE = 10
RESPELLED_SHARE = 0.25
_WORD = re.compile(r"([A-Za-z0-9]+)")


def _rare_spellings(base: Corpus) -> list[list[str]]:
    """For each rare word, the ways in which it is capitalised."""
    counts: Counter[str] = Counter()
    for document in base.documents():
        counts.update(_WORD.findall(document["text"]))
    spellings = defaultdict(list)
    for spelling in counts:
        spellings[spelling.lower()].append(spelling)
    return [group for group in spellings.values() if sum(map(counts.__getitem__, group)) <= RARE]


def _copy(base: Corpus, number: int, rare: list[list[str]]) -> Iterator[Document]:
    chosen = random.Random(number).sample(rare, int(len(rare) * RESPELLED_SHARE))
    respelled = {spelling: f"q{number}{spelling}" for group in chosen for spelling in group}
    endings: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=number + 1))
    for row, document in enumerate(base.documents()):
        pieces = _WORD.split(document["text"])
        pieces = list(map(respelled.get, pieces, pieces))
        middle = len(pieces) // 2
        earlier = endings[document.get("source", "")]
        earlier.append("".join(pieces[middle:]))
        text = f"{''.join(pieces[:middle])} {earlier[0]}"
        yield document | {"id": f"{number}-{row}", "text": text}


def _documents(base: Corpus, factor: int) -> Iterator[Document]:
    for row, document in enumerate(base.documents()):
        yield document | {"id": str(row)}
    rare = _rare_spellings(base)
    for number in range(1, factor):
        yield from _copy(base, number, rare)


def larger_corpus(base: Corpus, factor: int) -> Corpus:
    path = base.folder / f"times{factor}.jsonl"
    return Corpus(cached(path, lambda out: write_documents(out, _documents(base, factor))))
