"""Kernels make the ids' Python objects themselves, and read a query's from a dict."""

import random
import sys
from types import MappingProxyType

import numpy as np
import pytest

import salton
from salton.search.ranked.ranking import new_top_k, rank

EDGES = [0, 1, -1, 2**31, 2**52, 2**53 - 1, 1 - 2**53]
_draw = random.Random(0)
SMALL = EDGES + [_draw.randrange(-(2**bits), 2**bits) for bits in range(1, 54)]
TEXTS = ["a", "é", "日本語", "😀", "a\0b", "12345678", "123456789", "x" * 128]
ASCII = [text for text in TEXTS if text.isascii()] + ["\x7f" * size for size in range(1, 20)]


@pytest.mark.parametrize(
    "ids", [SMALL, [*SMALL, 2**53, 2**53 + 1, -(2**70) - 1], TEXTS, ASCII, [*ASCII, "12345678é"]]
)
def test_ids_come_back_as_they_were_given(ids):
    ids = sorted(set(ids))
    with salton.Index.temporary() as index:
        for half in ids[::2], ids[1::2]:
            index.add({"id": id, "text": "lemon"} for id in half)
        found = index.search("lemon", k=None).ids
    assert found == ids
    assert set(map(type, found)) == {type(ids[0])}


def test_the_ids_belong_to_the_caller_alone():
    with salton.Index.temporary() as index:
        index.add([{"id": "first one", "text": "lemon"}])
        results = index.search("lemon")
        id, other = results.ids.pop(), " ".join(["first", "one"])
        assert results[0].id == id
        assert sys.getrefcount(id) == sys.getrefcount(other)


def test_scores_outlast_later_searches():
    with salton.Index.temporary() as index:
        index.add(["lemon cake", "lemon", "apple"])
        scores, other = index.search("lemon").scores, np.empty(2)
        before = scores.tolist()
        index.search("apple cake")
        assert scores.tolist() == before
        assert (scores.dtype, sys.getrefcount(scores)) == (other.dtype, sys.getrefcount(other))


def test_weights_may_be_any_mapping_of_texts_to_numbers():
    with salton.Index.temporary() as index:
        index.add(["lemon cake", "apple"])
        snapshot = index._searcher().snapshot
        top_k = new_top_k(snapshot, 5)
        expected = rank(snapshot, {"lemon": 2.0}, top_k).scores
        assert rank(snapshot, MappingProxyType({"lemon": 2}), top_k).scores == expected
        for weights in {"lemon": "2"}, {2: 1.0}:
            with pytest.raises(TypeError):
                rank(snapshot, weights, top_k)
