"""Thousands of documents tie with the k-th, and the lowest ids still win."""

import random

import pytest

import salton


@pytest.mark.parametrize("segments", [1, 3])
def test_ties_go_by_id(segments):
    generator = random.Random(segments)
    ids = generator.sample(range(10**6), 30_000)
    rare = set(ids[::3000])
    with salton.Index.temporary() as index:
        for part in range(segments):
            texts = ((id, "fox owl" if id in rare else "fox hen") for id in ids[part::segments])
            index.add([{"id": id, "text": text} for id, text in texts])
        index.delete(sorted(set(ids) - rare)[:5])
        expected = sorted(rare) + sorted(set(ids) - rare)[5:]
        for model in ("bm25", "likelihood", "probabilistic:rounds=0"):
            for k in (1, 12, 1000):
                assert list(index.search("fox owl", k, model=model).ids) == expected[:k], model
