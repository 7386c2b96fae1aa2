"""Ranking by words and meaning, held to the formula in the manual."""

import json

import numpy as np
import pytest
from embedders import embed_words, random_texts
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex
from salton.evaluation import evaluate
from salton.models import Hybrid

DOCUMENTS = [
    {"id": f"d{number}", "text": text, "group": number % 7, "tenant": number % 3}
    for number, text in enumerate(random_texts(900, 1))
]
QUERIES = [*random_texts(25, 2, longest=4), "unheard of", "w59x"]
FIRST_STEP = "best:b=0.6,repeats=0.5,documents=0,neighbours=0"


def answer(results):
    return results.ids, results.scores.tolist()


@pytest.fixture(scope="module")
def index():
    with salton.Index.temporary(embed=embed_words) as index:
        index.add(DOCUMENTS)
        yield index


@pytest.fixture(scope="module")
def patched():
    """The same documents after another history."""
    with salton.Index.temporary(embed=embed_words, cluster_size=4) as index:
        index.add([*DOCUMENTS[300:], *({"id": f"x{n}", "text": "w1x w2x"} for n in range(50))])
        index.add(DOCUMENTS[100:320])
        index.add(DOCUMENTS[:100])
        index.delete([f"x{n}" for n in range(50)])
        assert len(index.info()["segments"]) > 1
        yield index


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hybrid")
    (folder / "all.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    with ShardedIndex.build(
        folder / "s", folder / "all.jsonl", WORKERS, shards=3, embed=embed_words
    ) as ix:
        yield ix


def fused_plainly(index, text):
    vectors = embed_words([text, *(each["text"] for each in DOCUMENTS)]).astype(float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines = (vectors[1:] @ vectors[0]).astype("f").tolist()
    near = {each["id"]: cosine for each, cosine in zip(DOCUMENTS, cosines, strict=True)}
    words = dict(zip(*answer(index.search(text, None, model=FIRST_STEP)), strict=True))
    pool = [*sorted(near, key=lambda id: (-near[id], id))[:20], *list(words)[:20]]
    low, high = min(map(near.get, pool)), max(near.values())
    model, top = Hybrid(), max(words.values(), default=1)
    return {
        each["id"]: model.meaning * (near[each["id"]] - low) / (high - low or 1)
        + (1 - model.meaning) * words.get(each["id"], 0) / top
        + model.bonus * (set(text.split()) <= set(each["text"].split()))
        for each in DOCUMENTS
    }


@pytest.mark.parametrize("text", QUERIES[-12:])
def test_scores_follow_the_formula(index, text):
    expected = fused_plainly(index, text)
    results = index.search(text, 15, model="hybrid:documents=0")
    assert results.scores == pytest.approx([expected[id] for id in results.ids], abs=1e-5)
    assert results.scores == pytest.approx(sorted(expected.values())[::-1][:15], abs=1e-5)


@pytest.mark.parametrize("model", [None, "hybrid:meaning=0.9", "hybrid:meaning=0.1", "semantic"])
def test_the_best_few_are_the_start_of_a_full_ranking_whatever_the_history(index, patched, model):
    for text in QUERIES:
        for where in None, {"tenant": 1}:
            ids, scores = answer(index.search(text, None, model=model, where=where, prune=False))
            assert sorted(zip(ids, scores, strict=True), key=lambda hit: (-hit[1], hit[0])) == list(
                zip(ids, scores, strict=True)
            )
            for own, k in (index, 1), (patched, 10), (patched, 70):
                assert answer(own.search(text, k, model=model, where=where)) == (
                    ids[:k],
                    scores[:k],
                )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "semantic", "feedback": 3},
        {"model": "bm25"},
        {"where": {"tenant": 2}, "feedback": 4, "offset": 3},
        {"relevant": ["d1", "d5"], "not_relevant": ["d9"]},
        {"collapse": "group", "narrow": {"tenant": 0}},
        {"sort": ["group", "_score"]},
    ],
    ids=str,
)
def test_shards_answer_as_one_index(index, sharded, options):
    for text in QUERIES[-5:]:
        one, many = index.search(text, **options), sharded.search(text, **options)
        assert answer(one) == answer(many)
        assert (one.total, one.facets("group")) == (many.total, many.facets("group"))
    assert answer(index.similar("d3")) == answer(sharded.similar("d3"))
    for own in index, sharded:
        batch = own.search_many(QUERIES[:2], **options)
        assert answer(batch[1]) == answer(index.search(QUERIES[1], **options))


def test_narrowing_and_collapsing_change_no_score(index):
    for text in QUERIES[:6]:
        full = list(index.search(text, None))
        narrowed = [(hit.id, hit.score) for hit in full if hit["tenant"] == 1][:10]
        assert [(hit.id, hit.score) for hit in index.search(text, narrow={"tenant": 1})] == narrowed
        firsts = {hit["group"]: hit.id for hit in reversed(full)}
        expected = [hit.id for hit in full if hit.id in firsts.values()]
        assert index.search(text, collapse="group").ids == expected


def test_explain_adds_up_to_the_score(index):
    for model in None, "semantic":
        for hit in list(index.search("w3x w20x", None, model=model))[::200]:
            explanation = index.explain("w3x w20x", hit.id, ranked=True, model=model)
            verdict = explanation.document
            assert verdict.is_hit and verdict.score == hit.score
            assert sum(term.score for term in verdict.terms) == pytest.approx(hit.score, abs=1e-5)
            assert explanation.total == explanation.query.count == len(DOCUMENTS)


def test_nothing_is_learned_from_outside_the_filter():
    """Only the word statistics are shared, so the outsiders differ in their vectors alone."""
    answers = []
    for seed in 1, 2:
        with salton.Index.temporary(fields={"v": "vector"}) as index:
            index.add(
                each | {"v": embed_words([each["text"]], seed * each["tenant"])[0]}
                for each in DOCUMENTS[:300]
            )
            asked = {"where": {"tenant": 0}, "vector": embed_words(["w1x w7x"])[0]}
            answers.append([answer(index.search("w1x w7x", feedback=n, **asked)) for n in (0, 5)])
            with pytest.raises(salton.QueryError, match="passes the filter"):
                index.search("w1x", relevant=["d1"], **asked)
    assert answers[0] == answers[1]
    assert answers[0][0] != answers[0][1]


def test_meaning_finds_what_words_miss_and_a_rare_word_still_wins():
    with salton.Index.temporary(embed=embed_words) as index:
        assert index.search("car").ids == []
        texts = ["a red automobile", "the physician came", "pears", "pears and plums xj900 today"]
        index.add([*({"text": text} for text in texts), {"year": 1}])
        results = index.search("car")
        assert (results.ids[0], results.total) == (0, 4)
        assert list(results.to_pandas()) == ["id", "score", "text", "year"]
        assert results[0].snippet() == "a red automobile"
        assert index.search("car", model="bm25").ids == index.search(" ").ids == []
        assert index.search("xj900").ids[0] == 3
        assert index.similar(2).ids[0] == 3 and 2 not in index.similar(2).ids
        assert index.similar(4).ids == []
        found = evaluate(index, {"q": "doctor"}, {"q": {"1": 1}}, measures=["RR"])
        assert [own["RR"] for own in found.means.values()] == [0, 1, 1]


@pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
def test_a_vector_of_ones_own(metric):
    with salton.Index.temporary(fields={"v": salton.Field("vector", metric=metric)}) as index:
        index.add(
            [
                {"id": "both", "text": "lemon", "v": [1, 0]},
                {"id": "near", "text": "lime", "v": [0.9, 0.1]},
                {"id": "far", "text": "stone", "v": [-1, 0.2]},
                {"id": "words", "text": "lemon"},
            ]
        )
        assert index.search("lemon").ids == ["both", "words"]
        assert index.search("lemon", vector=[1, 0]).ids == ["both", "words", "near", "far"]
        semantic = index.search("lemon", vector="1,0", model="semantic")
        assert answer(semantic) == answer(index.nearest([1, 0]))
        assert index.similar("both", model="semantic").ids == ["near", "far"]


def test_options_that_cannot_take_effect_are_refused(index):
    vector = embed_words(["w1x"])[0]
    for options, reason in [
        ({"vector": vector, "model": "bm25"}, "hybrid or semantic"),
        ({"vector": [1, 2]}, "has 2 numbers"),
        ({"field": "v"}, "goes with vector"),
        ({"k1": 2.0}, "k1 and b"),
        ({"budget": 2}, "budget"),
    ]:
        with pytest.raises(salton.QueryError, match=reason):
            index.search("w1x", **options)
    with pytest.raises(salton.QueryError, match="search and similar"):
        index.match("w1x", model="hybrid")
    with salton.Index.temporary() as plain:
        plain.add(["lemon"])
        for options in {"model": "semantic"}, {"vector": vector}:
            with pytest.raises(salton.QueryError, match="embed"):
                plain.search("lemon", **options)


def test_the_command_line_takes_a_vector(tmp_path):
    from click.testing import CliRunner

    from salton.cli.app import app

    index = salton.Index.create(tmp_path / "ix", fields={"v": "vector"})
    index.add([{"text": "lemon", "v": [1, 0]}, {"text": "lime", "v": [0.9, 0.1]}])
    asked = ["search", str(index.path), "lemon", "--vector", "1,0", "--format", "jsonl"]
    lines = CliRunner().invoke(app, asked).stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == [0, 1]
