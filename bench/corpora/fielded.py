"""A corpus with a seeded date and number added to each passage, to filter and sort by.

Both are uniform, and independent of the text and of the order in the file, so no layout of
documents can profit from them.
"""

import random
from collections.abc import Iterator
from datetime import date, timedelta

from bench.corpus import Corpus
from bench.files import Document, cached, write_documents

FIRST_DAY = date(2000, 1, 1)
DAYS = 9_000
NUMBERS = 100_000


def day(offset: int) -> str:
    return (FIRST_DAY + timedelta(days=offset)).isoformat()


def _documents(base: Corpus) -> Iterator[Document]:
    generator = random.Random(0)
    for document in base.documents():
        added = {"date": day(generator.randrange(DAYS)), "number": generator.randrange(NUMBERS)}
        yield {"source": "none"} | document | added


def fielded_corpus(base: Corpus) -> Corpus:
    path = cached(base.folder / "fielded.jsonl", lambda out: write_documents(out, _documents(base)))
    return Corpus(path, fielded=True)
