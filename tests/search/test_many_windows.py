"""Ranking over several windows and segments, where batches are dense or sparse and ties abound."""

import numpy as np
import pytest

import salton

DOCUMENTS, WORDS, LONGEST = 150_000, 3000, 9
K1, B = 1.2, 0.75


@pytest.fixture(scope="module")
def words():
    """A row of Zipf's words for each document, and -1 past its end."""
    random = np.random.default_rng(0)
    drawn = (WORDS ** random.random((DOCUMENTS, LONGEST))).astype(int)
    return np.where(np.arange(LONGEST) < random.integers(1, LONGEST + 1, (DOCUMENTS, 1)), drawn, -1)


def text_of(row):
    return " ".join(f"w{word}x" for word in row if word >= 0)


def bm25(words, query):
    lengths, scores = (words >= 0).sum(axis=1), np.zeros(DOCUMENTS)
    norms = K1 * (1 - B + B * lengths / lengths.mean())
    for word in query:
        frequencies = (words == word).sum(axis=1)
        having = np.count_nonzero(frequencies)
        idf = np.log(1 + (DOCUMENTS - having + 0.5) / (having + 0.5))
        scores += idf * frequencies / (frequencies + norms)
    return scores


@pytest.mark.parametrize("cluster_size", [4, 64, 512])
def test_the_best_hits_are_those_of_the_formula(tmp_path, words, cluster_size):
    random = np.random.default_rng(cluster_size)
    documents = [{"id": id, "text": text_of(row)} for id, row in enumerate(words.tolist())]
    with salton.Index.create(tmp_path / "index", cluster_size=cluster_size) as index:
        index.add(documents[:140_000])
        index.add(documents[140_000:])
        for count in (1, 2, 3, 5, 12, 40):
            query = np.unique((WORDS ** random.random(count)).astype(int))
            text, expected = text_of(query), bm25(words, query)
            full = index.search(text, k=None, prune=False)
            ids, scores = np.array(full.ids), np.array(full.scores)
            assert len(ids) == np.count_nonzero(expected)
            np.testing.assert_allclose(scores, expected[ids], atol=1e-5)
            assert (np.lexsort((ids, -scores)) == np.arange(len(ids))).all()
            for k in (1, 10, 1000):
                best = index.search(text, k=k)
                assert (best.ids, list(best.scores)) == (full.ids[:k], scores[:k].tolist())
