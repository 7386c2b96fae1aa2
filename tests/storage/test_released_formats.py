"""An index of each released format opens whole. Never make `indexes/` again: add to it."""

import shutil
from pathlib import Path

import format2_fixtures as full
import numpy as np
import pytest
from live_helpers import contents
from plain_fixture import DELETED, LIVE

import salton
from salton.distributed import ShardedIndex
from salton.indexing import fingerprint
from salton.storage.folder import Folder

INDEXES = Path(__file__).parents[1] / "indexes"


@pytest.fixture(params=["as installed", "with a later analysis"])
def copied(request, tmp_path, monkeypatch):
    """A later analysis has format 2 indexed again, too."""
    if request.param != "as installed":
        monkeypatch.setattr(fingerprint, "REVISION", fingerprint.REVISION + 1)
    fingerprint.fingerprint.cache_clear()
    yield lambda name: shutil.copytree(INDEXES / name, tmp_path / name)
    fingerprint.fingerprint.cache_clear()


@pytest.fixture(params=["format-1", "format-2"])
def index(request, copied):
    with salton.Index.open(copied(request.param)) as index:
        yield index


@pytest.fixture
def with_vectors(copied):
    with salton.Index.open(copied("format-2-full"), embed=full.embed) as index:
        yield index


def test_it_holds_every_document(index):
    index.check()
    assert len(index) == len(LIVE)
    assert [index.get(document["id"]) for document in LIVE] == LIVE
    assert index.get(DELETED) is None


def test_it_answers_as_a_new_index_does(index):
    queries = ['"green tea"', "北京 NOT slowly", "brew* NEAR/2 pot", 'tags:"shelf 1"', "price:2..9"]
    with salton.Index.temporary() as new:
        new.add(LIVE)
        for ask in (
            lambda each: each.search("brewed coffee slowly", 20),
            lambda each: each.match("sold:2020-03 AND organic:true", sort="-price"),
            *(lambda each, query=query: each.match(query) for query in queries),
        ):
            old, expected = ask(index), ask(new)
            assert old.ids == expected.ids != []
            assert list(old.scores) == list(expected.scores)


def test_it_keeps_its_thesaurus_and_what_it_learned(index):
    assert index.count("chai/syn") == index.count("tea") == 30
    assert index.info()["request_clusters"]


def test_it_takes_changes(index):
    index.add([{"id": "new", "title": "Mint tea"}])
    index.optimize()
    assert index.count("tea") == 31


def assert_answers_alike(old, new):
    for ask in (
        lambda each: each.nearest(full.vector(1000), 20, field="look"),
        lambda each: each.nearest([3, 3], where={"code": "AB-1"}, field="place"),
        lambda each: each.search("demeure user", 20),
        lambda each: each.find("chatea 北京"),
    ):
        found, expected = ask(old), ask(new)
        assert found.ids == expected.ids != []
        assert list(found.scores) == list(expected.scores)


def test_vectors_and_every_kind_of_value_are_kept(with_vectors):
    with_vectors.check()
    held = contents(with_vectors)
    assert {id: held[id] for id in held if ":" not in id} == full.live_documents()
    with salton.Index.temporary(embed=full.embed, **full.SETTINGS) as new:
        new.add(held.values())
        new.set_thesaurus(full.THESAURUS)
        assert_answers_alike(with_vectors, new)
    query = full.past_query(500)
    learned = with_vectors.nearest(query, field="look", budget=2)
    assert learned.ids == with_vectors.nearest(query, field="look").ids


def test_embeddings_are_not_made_again(copied):
    index = salton.Index.open(copied("format-2-full"))
    text = "maison\nmaison où getUserName0 lot0 北京"
    nearest = index.nearest(np.array(full.embed([text])[0]), 1, field="_embedding")
    assert (nearest.ids, nearest.scores[0]) == (["d0"], pytest.approx(1))


def test_a_review_is_kept(with_vectors):
    assert [each.source for each in with_vectors.imports()] == ["PubMed", "Embase"]
    counts = with_vectors.prisma()
    assert (counts.identified, counts.duplicates) == (len(full.live_documents()) + 4, 2)
    assert with_vectors.unmerge(["embase:7"]) == 1
    assert with_vectors.get("embase:7")["title"] == "Fourmis des bois"
    assert "decisions" in Folder(with_vectors.path).read().attachments


def test_shards_are_kept(copied):
    documents = [each for each in full.shard_documents() if each["id"] != "d3"]
    with (
        ShardedIndex.open(copied("format-2-shards")) as index,
        salton.Index.temporary(**full.SETTINGS) as new,
    ):
        assert contents(index) == {each["id"]: each for each in documents}
        new.add(documents)
        new.set_thesaurus(full.THESAURUS)
        assert_answers_alike(index, new)
