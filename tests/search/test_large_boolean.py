"""Boolean queries on a segment of several windows, where words take every form of postings."""

import shutil
from random import Random

import numpy as np
import pytest

import salton
from salton.storage.manifest import PAGE

DOCUMENTS = 140_000
# From a few whole numbers, through lists of several vectors in each window, to bitmaps.
SIZES = [1, 3, 6, 7, 40, 64, 65, 200, 700, 1500, 2100, 2300, 9000, 60_000]
WORDS = [f"w{size}{twin}" for size in SIZES for twin in "ab"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The index, each word's live documents, and the path of a copy from before the deletions.

    Words favour the same documents, so that they meet.
    """
    random, having = Random(0), {}
    favoured = random.sample(range(DOCUMENTS), DOCUMENTS)
    documents = [{"id": id, "title": "", "text": "", "part": id % 7} for id in range(DOCUMENTS)]
    for word in WORDS:
        size = int(word[1:-1])
        having[word] = set(random.sample(favoured[: 2 * size + 4], size))
        for id in having[word]:
            for field in random.choice([["text"], ["title"], ["text", "title"]][: 1 + size % 3]):
                documents[id][field] += f" {word}"
    index = salton.Index.temporary()
    index.add(documents)
    index.backup(whole := tmp_path_factory.mktemp("large") / "index")
    index.delete(deleted := favoured[2:3000:9])
    return index, {word: ids.difference(deleted) for word, ids in having.items()}, whole


SHAPES = {
    "{}": lambda a, b, c: a,
    "{} AND {}": lambda a, b, c: a & b,
    "{} AND {} AND {}": lambda a, b, c: a & b & c,
    "{} OR {} OR {}": lambda a, b, c: a | b | c,
    "{} AND NOT {} AND NOT {}": lambda a, b, c: a - b - c,
    "{} AND ({} OR {})": lambda a, b, c: a & (b | c),
    "({} AND {}) OR {}": lambda a, b, c: a & b | c,
    "{} AND NOT ({} AND {})": lambda a, b, c: a - (b & c),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_hits_are_those_of_plain_sets(built, shape):
    (index, having, _), random = built, Random(shape)
    for _ in range(60):
        words = random.choices(WORDS, k=3)
        query, expected = shape.format(*words), SHAPES[shape](*map(having.get, words))
        assert index.count(query) == len(expected), query
        assert index.count(query, where={"part": {"gte": 2}}) == sum(id % 7 >= 2 for id in expected)
        assert index.match(query, k=10).ids == index.match(query, k=10, prune=False).ids, query
        if len(expected) < 3000:
            assert set(index.match(query).ids) == expected, query


@pytest.mark.parametrize("shape", ["{} AND {} AND NOT {}", "{} NEAR/9 {}", "{} OR {}"])
def test_no_answer_depends_on_a_page_that_was_not_verified(built, tmp_path, shape):
    """A few documents verify only parts of a long record. Here all other pages are overwritten."""
    path = shutil.copytree(built[2], tmp_path / "index")
    random, (file,) = Random(shape), path.glob("*.segment")
    whole = np.fromfile(file, np.uint8)
    stored = np.memmap(file, np.uint8)
    for _ in range(25):
        query = shape.format(random.choice(WORDS[:14]), *random.choices(WORDS[14:], k=2))
        with salton.Index.open(path) as index:
            results = index.match(query, k=5)
            right = results.ids, list(results.scores), index.count(query)
            paged = index._searcher().snapshot.segments[0].file
            flags = np.unpackbits(np.frombuffer(paged.verified, np.uint8), bitorder="little")
            pages = stored[: paged.pages * PAGE].reshape(-1, PAGE)
            pages[flags[: paged.pages] == 0] ^= 0xFF
            results = index.match(query, k=5)
            assert (results.ids, list(results.scores), index.count(query)) == right, query
        stored[:] = whole
