"""The short cuts between documents and terms give what the plain ways give."""

from datetime import date
from random import Random

import numpy as np
import pytest

import salton
from salton.indexing.values import flat_values, number_keys
from salton.indexing.vocabulary import Vocabulary
from salton.ingest.identity import SeenHashes
from salton.schema.analysis.pieces import pieces_of
from salton.schema.fields import TAGS_PER_FIELD, VALUES, WORDS
from salton.schema.keys import number_key


@pytest.mark.parametrize("count", [0, 15, 16, 2**16 - 1, 2**16])
def test_values_of_every_size_keep_their_bytes(count):
    sizes = [0, 1, 31, 32, 255, 256, 2**16 - 1, 2**16]
    items = [*(letter * size for size in sizes for letter in ("a", b"\0")), *["é"] * count][:count]
    text, starts, *_ = flat_values(items, [0] * count)
    expected = [item.encode() if isinstance(item, str) else item for item in items]
    assert bytes(text[: starts[-1]]) == b"".join(item + b"\0" for item in expected)
    assert np.diff(starts).tolist() == [len(item) + 1 for item in expected]


def test_terms_are_numbered_as_they_come_and_sorted_by_tag_and_key():
    random, vocabulary, numbers = Random(0), Vocabulary(), {}
    parts = [b"\0", b"a", b"\xff", b"abcd", b"x" * 13]
    for _ in range(10):
        keys = [b"".join(random.choices(parts, k=random.randrange(7))) for _ in range(2000)]
        tags = [TAGS_PER_FIELD * random.randint(1, 3) + VALUES for _ in keys]
        pairs = list(zip(tags, keys, strict=True))
        assert vocabulary.find(keys, tags).tolist() == [numbers.get(pair, 0) for pair in pairs]
        first = len(vocabulary) - len(numbers)
        expected = [numbers.setdefault(pair, first + len(numbers)) for pair in pairs]
        assert vocabulary.number(keys, tags).tolist() == expected
    assert vocabulary.sorted_terms().tolist() == [numbers[pair] for pair in sorted(numbers)]


def test_keys_of_numbers():
    random = Random(0)
    numbers = [0, -0.0, 5e-324, 2**53 - 1, 1 - 2**53, *(random.uniform(-9, 9) for _ in range(99))]
    assert number_keys(numbers) == list(map(number_key, numbers))
    for other in 2**53 + 1, -(10**400), float("inf"), float("nan"):
        assert number_keys([1, other]) is None


def test_repeated_hashes():
    random, hashes, seen = Random(0), SeenHashes(), set()
    for size in 0, 1, 700, 5000, 3:
        batch = [random.randint(-3000, 3000) << random.choice([0, 40]) for _ in range(size)] + [0]
        expected = [place for place, each in enumerate(batch) if each in seen or seen.add(each)]
        assert hashes.add(np.array(batch, np.int64)).tolist() == expected


def test_dates_are_stored_as_dates_and_given_documents_stay_as_they_were():
    day = date(2024, 2, 29)
    documents = [{"id": 1, "on": day, "tags": ["a"]}, {"id": 2, "on": None}, {"id": 3}]
    with salton.Index.temporary() as index:
        index.add(documents)
        assert [index.get(id) for id in (1, 2, 3)] == documents
        assert documents[0]["on"] is day
        assert index.match(where={"on": day}).ids == [1]


def test_long_texts_are_cut_as_the_analyser_cuts_them():
    random, vocabulary = Random(0), Vocabulary()
    parts = [*"aaAIT  ..,,'-_)]+#0125é’", "abc", "2020"]
    texts = ["".join(random.choices(parts, k=random.randrange(300))) for _ in range(500)]
    terms, starts = vocabulary.tokenise(flat_values(texts, [TAGS_PER_FIELD + WORDS] * len(texts)))
    found = [vocabulary.words(own.astype(int)) for own in np.split(terms, starts[1:-1])]
    assert found == list(map(pieces_of, texts))
