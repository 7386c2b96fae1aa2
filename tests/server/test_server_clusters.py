"""`Results.clusters_needed`, which the page draws."""

import random

import numpy as np
import pytest
from served import COMMON, TOPICS, records

import salton
from salton.segment.lookup import global_documents

WORDS = [*" ".join(TOPICS.values()).split(), *COMMON, "absent"]


@pytest.fixture(scope="module")
def index():
    documents = list(records(1500))
    with salton.Index.temporary(cluster_size=4) as index:
        index.add(documents[:1401])
        index.add(documents[1401:])
        index.delete([document["id"] for document in documents[::7]])
        yield index


def clusters_with(results):
    snapshot, flags = results._answer.selection.snapshot, []
    places = global_documents(snapshot, results._answer.ranking.hits)
    for segment, first in zip(snapshot.segments, snapshot.first_words, strict=False):
        own = (places - 64 * first) // segment.entry.cluster_size
        flags.append(np.isin(np.arange(segment.clusters), own))
    return np.concatenate(flags)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 1, "k1": 3.0, "b": 0.2},
        {"offset": 20},
        {"where": "year:1990..2005"},
        {"feedback": 3},
        {"relevant": ["r001"], "not_relevant": ["r002"], "k1": 0.4},
    ],
)
def test_bm25_needs_the_clusters_of_its_hits_and_only_opened_ones(index, options):
    chance, needed_in_all, with_a_word = random.Random(1), 0, 0
    for _ in range(40):
        text = " ".join(chance.sample(WORDS, chance.randint(1, 4)))
        results = index.search(text, **options)
        needed = results.clusters_needed()
        assert len(needed) == results.work.clusters
        assert needed[clusters_with(results)].all()
        assert needed.sum() <= results.work.clusters_opened
        needed_in_all += needed.sum()
        with_a_word += clusters_with(index.search(text, **options | {"k": None})).sum()
    assert needed_in_all < 0.9 * with_a_word


@pytest.mark.parametrize(
    "query", ["tea", "tea AND hive", "wax NOT study", '"tea leaves" OR keel', "NOT tea", "absent"]
)
def test_a_boolean_query_needs_only_clusters_that_it_opened(index, query):
    results = index.match(query)
    needed = results.clusters_needed()
    assert needed.sum() <= results.work.clusters_opened
    assert needed[clusters_with(results)].all()


@pytest.mark.parametrize("options", [{"sort": "year"}, {"model": "vector"}, {"k": 0}])
def test_without_bounds_every_cluster_with_a_hit_is_needed(index, options):
    needed = index.search("keel", **options).clusters_needed()
    assert (needed == clusters_with(index.search("keel", None))).all()


def test_an_empty_index_and_an_empty_query(index):
    assert not index.search("").clusters_needed().any()
    with salton.Index.temporary() as empty:
        assert len(empty.search("tea").clusters_needed()) == 0
        assert len(empty.match("tea").clusters_needed()) == 0
