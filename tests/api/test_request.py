"""Every interface has the options of the one request, and gives the same answer for them."""

import gc
import weakref

import numpy as np
import pytest
from shard_helpers import WORKERS

import salton
from salton.api.request import ALL_OPTIONS, OPTIONS, Request
from salton.cli import app
from salton.distributed import ShardedIndex
from salton.jit.addresses import address, packed
from salton.server import requests

DOCUMENTS = [{"id": n, "text": "the tea " * (n % 4) + f"milk w{n % 5}", "n": -n} for n in range(30)]
CHOICES = [
    {"offset": 3},
    {"sort": "n"},
    {"sort": "n", "offset": 2, "model": "best"},
    {"stopwords": [], "k1": 2.0},
    {"relevant": [3], "not_relevant": [4]},
    {"feedback": 3, "where": {"n": {"gte": -20}}},
]


@pytest.fixture(scope="module")
def indexes(tmp_path_factory):
    folder, single = tmp_path_factory.mktemp("request"), salton.Index.temporary()
    single.add(DOCUMENTS)
    single.export(folder / "all.jsonl")
    return single, ShardedIndex.build(folder / "shards", folder / "all.jsonl", WORKERS, shards=3)


def test_every_field_of_the_request_is_an_option_of_some_verb():
    assert set(Request.__struct_fields__) == {"verb", "query", "k", *ALL_OPTIONS}


@pytest.mark.parametrize(
    ("verb", "command", "body"),
    [
        ("search", "search", requests.Search),
        ("search", "explain", requests.FreeText),
        ("find", "find", requests.Find),
        ("find", "explain", requests.Typed),
        ("match", "match", requests.Match),
        ("similar", "similar", requests.Similar),
        ("nearest", "nearest", requests.Nearest),
        ("count", "count", requests.Count),
    ],
)
def test_the_command_line_and_http_have_each_option(verb, command, body):
    assert OPTIONS[verb].keys() <= {each.name for each in app.app.commands[command].params}
    assert OPTIONS[verb].keys() <= body.model_fields.keys()


@pytest.mark.parametrize("options", CHOICES, ids=str)
def test_a_batch_answers_like_single_searches(indexes, options):
    texts = ["the tea", "milk w3", "nothing"]
    expected = [indexes[0].search(text, 5, **options) for text in texts]
    for index in indexes:
        batch = index.search_many(texts, 5, threads=2, **options)
        for ours, theirs in zip(batch, expected, strict=True):
            assert (ours.ids, ours.total) == (theirs.ids, theirs.total)
            assert ours.scores.tolist() == pytest.approx(theirs.scores.tolist())


def test_explain_takes_the_stop_words_of_the_search(indexes):
    best = indexes[0].search("the tea", stopwords=[])[0]
    verdict = indexes[0].explain("the tea", best.id, ranked=True, stopwords=[]).document
    assert verdict.score == best.score
    assert {each.term for each in verdict.terms} == {"the", "tea"}
    with pytest.raises(salton.QueryError, match="ranked=True"):
        indexes[0].explain("tea", stopwords=[])


def test_an_option_of_another_verb_is_refused(indexes):
    for index in indexes:
        with pytest.raises(TypeError, match="match has no option 'feedback'"):
            index.match("tea", feedback=3)


def test_an_address_keeps_its_memory_alive():
    inner = np.arange(4)
    alive, program = weakref.ref(inner), packed([7, address(inner)])
    del inner
    gc.collect()
    assert program[1] == alive().ctypes.data
    del program
    assert alive() is None
