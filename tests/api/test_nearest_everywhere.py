"""`nearest` gives one answer in the library, on the command line, over HTTP and on shards."""

import json

import httpx2
import numpy as np
import pytest
from click.testing import CliRunner
from served import serving
from shard_helpers import WORKERS

import salton
from salton.cli.app import app
from salton.distributed import ShardedIndex

FIELDS = {"v": salton.Field("vector", metric="euclidean")}
QUERY = [-0.5, 1, 0, 2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Few different vectors, so that many tie."""
    folder, generator = tmp_path_factory.mktemp("nearest"), np.random.default_rng(0)
    (folder / "in").mkdir()
    for part in range(3):
        documents = [
            {"id": id, "text": f"note {id}", "kind": id % 7}
            | ({"v": generator.integers(3, size=4).tolist()} if part and id % 9 else {})
            for id in range(100 * part, 100 * part + 100)
        ]
        (folder / "in" / f"{part}.jsonl").write_text("\n".join(map(json.dumps, documents)))
    salton.Index.create(folder / "one", fields=FIELDS).sync(folder / "in")
    return folder


def ranked(results):
    return list(zip(results.ids, results.scores.tolist(), strict=True))


def test_shards(folder):
    index = salton.Index.open(folder / "one")
    with ShardedIndex.build(
        folder / "many", folder / "in", WORKERS, shards=3, fields=FIELDS
    ) as shards:
        for options in (
            {},
            {"k": None},
            {"offset": 7, "where": "kind:1..3"},
            {"sort": "-kind"},
            {"narrow": {"kind": 2}},
            {"collapse": "kind", "k": 4},
        ):
            ours, theirs = index.nearest(QUERY, **options), shards.nearest(QUERY, **options)
            assert ranked(theirs) == ranked(ours) != []
            assert (theirs.total, theirs.facets("kind")) == (ours.total, ours.facets("kind"))
            assert theirs[0].doc == ours[0].doc
        with pytest.raises(salton.QueryError, match="has 2 numbers"):
            shards.nearest([1, 2])


def test_narrowing_and_collapsing(folder):
    index = salton.Index.open(folder / "one")
    everything = index.nearest(QUERY, None)
    firsts = {hit.doc["kind"]: hit.id for hit in reversed(everything)}
    collapsed = index.nearest(QUERY, collapse="kind")
    assert collapsed.ids == [id for id in everything.ids if id in firsts.values()]
    narrowed = index.nearest(QUERY, narrow={"kind": 2})
    assert ranked(narrowed) == ranked(index.nearest(QUERY, where={"kind": 2}))
    assert narrowed.facets("kind") == everything.facets("kind")


def test_command_line(folder):
    def run(*arguments, **settings):
        done = CliRunner().invoke(app, list(map(str, arguments)), **settings)
        assert done.exit_code == 0, done.output
        return done.stdout

    run("index", folder / "cli", folder / "in", "--field", "v:vector:euclidean")
    expected = salton.Index.open(folder / "one").nearest(QUERY, 3, where="kind:1").ids
    for vector in "-0.5,1,0,2", json.dumps(QUERY), "-":
        asked = vector, "-k", 3, "--where", "kind:1", "--format", "ids"
        listed = run("nearest", folder / "cli", *asked, input="-0.5 1\n0 2\n")
        assert list(map(int, listed.split())) == expected
    assert f"note {expected[0]}" in run("nearest", folder / "cli", QUERY, "--where", "kind:1")


def test_http(folder):
    expected = salton.Index.open(folder / "one").nearest(QUERY, 3, where="kind:1")
    with (
        serving(folder / "one", "--workers", "1", "--time-limit", "60") as server,
        httpx2.Client(timeout=600, trust_env=False) as client,
    ):
        url, options = f"{server.url}/api/nearest", {"k": 3, "where": "kind:1"}
        for response in (
            client.post(url, json={"vector": QUERY, **options}),
            client.get(url, params={"vector": "-0.5,1,0,2", **options}),
        ):
            hits = response.json()["hits"]
            assert [(hit["id"], hit["score"]) for hit in hits] == ranked(expected)
            assert hits[0]["doc"] == expected[0].doc
        refused = client.post(url, json={"vector": [1, 2]})
        assert refused.status_code == 400 and "has 2 numbers" in refused.text
