"""A hit that has none of the query's words shows the part of it that was nearest."""

import json

import pytest
from embedders import embed_words, hub_model, random_texts
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex

FILLER = ". ".join(random_texts(120, 1)) + ". "
ANSWER = "An automobile. " * 70
DOCUMENTS = [
    {"id": "middle", "title": "Notes", "text": FILLER + ANSWER + FILLER},
    {"id": "end", "abstract": FILLER, "text": [FILLER, ANSWER]},
    {"id": "start", "text": "First. " + ANSWER + FILLER},
    {"id": "worded", "text": "One car. " + FILLER + ANSWER},
    {"id": "short", "text": "A physician."},
]


def snippets(results, **options):
    return {hit.id: hit.snippet(length=60, **options) for hit in results}


@pytest.fixture
def index(tmp_path):
    with salton.Index.create(tmp_path / "one", embed=embed_words) as index:
        index.add(DOCUMENTS)
        yield index


@pytest.mark.parametrize("model", ["hybrid", "semantic"])
def test_the_nearest_window_is_shown(index, model):
    found = snippets(results := index.search("car", model=model))
    assert found["middle"] == found["end"] == "…" + "An automobile. " * 3 + "An…"
    assert found["start"].startswith("First.") and found["short"] == "A physician."
    assert found["worded"].html().startswith("One <mark>car</mark>")
    assert snippets(results, field="text")["middle"] == found["middle"]
    assert snippets(results, field="title")["middle"] == "Notes"


def test_shards_show_the_same(index, tmp_path):
    (file := tmp_path / "all.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    with ShardedIndex.build(
        tmp_path / "many", file, WORKERS, shards=2, embed=embed_words
    ) as sharded:
        assert snippets(sharded.search("car")) == snippets(index.search("car"))


def test_without_the_model_the_start_is_shown(index, monkeypatch):
    monkeypatch.setattr("salton.schema.embedding.running.FUNCTIONS", {})
    results = index.nearest(embed_words(["car"])[0])
    assert snippets(results)["middle"].startswith(FILLER[:30])


def test_a_real_model_counts_its_windows_in_tokens(tmp_path):
    pytest.importorskip("onnxruntime")
    dense = "x7=q9(z3)+k1; " * 70  # Many more tokens to a character than prose has.
    text = dense + "The giraffe browses on acacia. " * 45 + "Rates of interest rose again. " * 90
    with salton.Index.create(tmp_path, embed=hub_model()) as index:
        index.add([text])
        assert index.search("tall African animal")[0].snippet().startswith("…The giraffe")
