"""Every verb and interface selects the same documents by a filter, and sees no others.

What a filter must select is written here from the manual, as a test of a plain document.
"""

import io
import json
from random import Random
from typing import Any, NamedTuple

import httpx2
import pytest
from served import serving
from shard_helpers import WORKERS, write_files

import salton
from salton.cli import main
from salton.distributed import ShardedIndex
from salton.models import MODELS

WORDS = "tea milk sugar lemon honey mint green black brew kettle steep cup".split()  # noqa: SIM905
SETTINGS = {
    "fields": {"text": "text", "tenant": "text", "size": "number", "open": "boolean"},
    "default_fields": ["text"],
    "cluster_size": 4,
}


def random_document(random, id):
    """Many have no word to search, and some nothing but an id."""
    words = " ".join(random.choices(WORDS, k=random.randint(1, 6)))
    values = {
        "text": random.choice([words, words, "", "?!", None]),
        "tenant": random.choice("ab"),
        "size": random.randint(0, 5),
        "open": random.random() < 0.5,
    }
    return {"id": id} | {name: value for name, value in values.items() if random.random() < 0.75}


def has(word):
    return lambda document: word in (document.get("text") or "").split()


def random_query(random, depth=2):
    """Its text, and the test that it stands for."""
    if depth and random.random() < 0.7:
        (left, first), (right, second) = (random_query(random, depth - 1) for _ in range(2))
        return random.choice(
            [
                (f"({left} AND {right})", lambda each: first(each) and second(each)),
                (f"({left} OR {right})", lambda each: first(each) or second(each)),
                (f"(NOT {left})", lambda each: not first(each)),
            ]
        )
    word, size = random.choice(WORDS), random.randint(0, 5)
    return random.choice(
        [
            ("*", lambda each: True),
            (word, has(word)),
            (f"size:>={size}", lambda each: each.get("size", -1) >= size),
            ("size:*", lambda each: "size" in each),
            ("open:true", lambda each: each.get("open") is True),
            ("tenant:a", lambda each: each.get("tenant") == "a"),
        ]
    )


def filters(seed, count):
    random = Random(seed)
    yield "*", lambda each: True
    yield "NOT tea", lambda each: not has("tea")(each)
    yield {"size": [1, 2]}, lambda each: each.get("size") in (1, 2)
    yield {"tenant": "a", "open": False}, lambda d: (d.get("tenant"), d.get("open")) == ("a", False)
    yield from (random_query(random) for _ in range(count))


class Both(NamedTuple):
    documents: list[dict[str, Any]]
    index: salton.Index
    shards: ShardedIndex

    def passing(self, test):
        return sorted(each["id"] for each in self.documents if test(each))


def indexed(folder, documents):
    """In several segments with a deletion, and in shards."""
    folder.mkdir(exist_ok=True)
    index = salton.Index.create(folder / "one.salton", **SETTINGS)
    index.add([*documents[::2], {"id": 999, "text": "tea", "tenant": "a", "size": 1}])
    index.add(documents[1::2])
    index.delete([999])
    files = write_files(folder / "files", {"all.jsonl": documents})
    return Both(
        documents, index, ShardedIndex.build(folder / "many", files, WORKERS, shards=3, **SETTINGS)
    )


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    random = Random(0)
    return indexed(
        tmp_path_factory.mktemp("mixed"), [random_document(random, n) for n in range(90)]
    )


def ids(documents):
    return sorted(each["id"] for each in documents)


def exported(index, *query, **options):
    index.export(file := io.BytesIO(), *query, format="jsonl", **options)
    return ids(map(json.loads, file.getvalue().splitlines()))


def test_every_verb_selects_what_the_manual_says(mixed):
    one = mixed.index
    for where, test in filters(1, 25):
        expected = mixed.passing(test)
        sizes = [each["size"] for each in mixed.documents if test(each) and "size" in each]
        ways = [((), {"where": where}), (("*",), {"where": where})]
        for query, options in ways + [((where,), {})] * isinstance(where, str):
            for index in (one, mixed.shards):
                results = index.match(*query, **options)
                assert sorted(results.ids) == expected, where
                assert results.facets("size", None) == {n: sizes.count(n) for n in sizes}, where
                assert sorted(index.match(*query, sort="-size", **options).ids) == expected, where
                assert index.count(*query, **options) == len(expected), where
                assert index.count(*query, prune=False, **options) == len(expected), where
                assert ids(index.stream(*query, **options)) == expected, where
                assert exported(index, *query, **options) == expected, where
            assert sorted(one.browse(*query, **options).results.ids) == expected, where
            assert ids(one.strategy(query or ["*"], **options).stream()) == expected, where
            assert one.explain(*(query or ["*"]), **options).query.count == len(expected), where
        for model in MODELS:
            assert sorted(one.match(where=where, model=model).ids) == expected, (where, model)
        with_tea = mixed.passing(lambda each, test=test: test(each) and has("tea")(each))
        assert sorted(one.search("tea", None, where=where).ids) == with_tea, where


def test_delete_removes_what_the_filter_selects(mixed):
    with salton.Index.temporary(**SETTINGS) as index:
        for where, test in filters(2, 6):
            index.add(mixed.documents)
            assert index.delete(where=where) == len(mixed.passing(test)), where
            assert ids(index.stream()) == mixed.passing(lambda each, test=test: not test(each))


@pytest.fixture(scope="module")
def ask(mixed):
    with serving(mixed.index.path, "--workers", "1", "--time-limit", "60") as server:
        yield lambda verb, **body: httpx2.post(f"{server.url}/api/{verb}", json=body, timeout=120)


@pytest.fixture
def run(mixed, capsys):
    def run(verb, *arguments):
        main([verb, str(mixed.index.path), *map(str, arguments)])
        return "".join(capsys.readouterr())

    return run


def test_the_command_line_and_the_server_select_the_same(mixed, run, ask):
    for where, test in filters(3, 6):
        expected, typed = (
            mixed.passing(test),
            where if isinstance(where, str) else json.dumps(where),
        )
        assert run("count", "--where", typed) == f"{len(expected)}\n"
        for verb in ("match", "browse"):
            listed = run(verb, "--where", typed, "--format", "ids")
            assert sorted(int(word) for word in listed.split() if word.isdigit()) == expected, where
        assert ask("count", where=where).json() == {"count": len(expected)}
        for query in ({}, {"q": "*"}):
            assert ids(ask("match", where=where, k=100, **query).json()["hits"]) == expected
            lines = ask("export", match={"where": where, **query}).text.splitlines()
            assert ids(map(json.loads, lines)) == expected


def test_related_and_terms_take_a_filter_everywhere(mixed, run, ask):
    where = {"tenant": "a"}
    with salton.Index.temporary(**SETTINGS) as alone:
        alone.add(each for each in mixed.documents if each.get("tenant") == "a")
        expected = alone.related("tea")
    assert mixed.index.related("tea", where=where) == expected != mixed.index.related("tea")
    assert ask("related", q="tea", where=where).json()["related"] == [e._asdict() for e in expected]
    rows = run("related", "tea", "--where", "tenant:a", "--format", "jsonl").splitlines()
    assert [json.loads(row)["documents"] for row in rows] == [each.documents for each in expected]
    [id, *_] = mixed.index.search("tea", where={"tenant": "b"}).ids
    assert "tea" in ask("terms", id=id, where={"tenant": "b"}).json()["terms"]
    assert "passes the filter" in ask("terms", id=id, where=where).json()["error"]
    assert "passes the filter" in run("terms", id, "--where", "tenant:a")


def test_a_star_is_a_word_only_in_a_phrase_or_beside_near():
    with salton.Index.temporary() as index:
        index.add([{"id": 1, "text": "green tea"}, {"id": 2, "text": "tea"}, {"id": 3, "size": 1}])
        for query in ('"* tea"', "* NEAR/0 tea", "tea NEAR/0 (milk OR *)"):
            assert index.match(query).ids == [1]
        assert (index.count("*"), index.count('"*"'), index.count("NOT *")) == (3, 2, 0)
        assert "<mark>" not in index.match()[0].snippet().html()
        assert index.explain("*").query.words == {}


# The wall. Two collections differ only outside it, and have the same statistics.

WALLS = [{"tenant": "a"}, 'tenant:"a a" OR tenant:a']


@pytest.fixture(scope="module", params=[0, 1])
def twins(request, tmp_path_factory):
    """Outside, each word keeps its frequencies and each document its length."""
    random = Random(request.param)
    texts = [" ".join(random.choices(WORDS, k=random.randint(1, 5))) for _ in range(40)]
    inner = [{"id": n, "tenant": "a", "text": text} for n, text in enumerate(texts)]
    # Each slot has words of its own, so shuffling a slot between documents keeps all counts.
    vocabulary = [*WORDS, "teak", "zorblax", "minx"]
    slots = [random.choices(vocabulary[start::3], k=60) for start in range(3)]
    pair = []
    for first_id, renamed in ((100, "zorblax"), (200, "secretproject")):
        rows = zip(*(random.sample(slot, len(slot)) for slot in slots), strict=True)
        outer = [
            {"id": id, "tenant": "b", "text": " ".join(row).replace("zorblax", renamed)}
            for id, row in enumerate(rows, first_id)
        ]
        pair.append(indexed(tmp_path_factory.mktemp("twin"), inner + outer))
    return pair


def hits(results):
    return results.ids, results.scores.tolist(), results.total


def explained(index, *arguments, **options):
    """The number of clusters is a fact of the layout, like the time that a search takes."""
    plain = index.explain(*arguments, **options).to_dict()
    return {name: value for name, value in plain.items() if not name.startswith("clusters")}


@pytest.mark.parametrize("where", WALLS, ids=str)
@pytest.mark.parametrize("model", MODELS)
def test_rankings_learn_nothing_from_outside(twins, model, where):
    def answers(index):
        options, text = {"where": where, "model": model}, "tea lemon teak"
        yield hits(index.search(text, **options))
        yield hits(index.search(text, feedback=3, **options))
        yield hits(index.search(text, feedback=3, sort="-id", **options))
        yield hits(index.search(text, relevant=[1, 2], not_relevant=[3], **options))
        yield hits(index.search_many([text], feedback=3, **options)[0])
        yield hits(index.similar(4, **options))
        if model not in ("fuzzy", "inference"):
            yield hits(index.match("tea OR milk", **options))
            yield hits(index.match("tea OR milk", sort="-id", **options))

    first, *others = (list(answers(index)) for twin in twins for index in twin[1:])
    assert all(first == other for other in others)


@pytest.mark.parametrize("model", MODELS)
def test_explanations_show_nothing_from_outside(twins, model):
    def answers(index):
        options = {"where": "tenant:a", "model": model}
        [id] = index.search("tea", 1, **options).ids
        yield explained(index, "(tea OR *r* OR mint~1) NOT (sec* AND zor*)", id, **options)
        yield explained(index, "tea", id, ranked=True, feedback=5, **options)
        score = index.explain("tea", id, ranked=True, **options).document.score
        assert score == pytest.approx(index.search("tea", 1, **options).scores[0])
        # Only one twin has this word. That changes statistics, but must not be shown.
        found = index.explain("tea zorblax", id, ranked=True, **options)
        yield found.query, sorted(t.term for t in found.document.terms if "documents" in t.details)

    first, second = (list(answers(twin.index)) for twin in twins)
    assert first == second


@pytest.mark.parametrize("where", WALLS, ids=str)
def test_tools_answer_as_if_nothing_were_outside(twins, where):
    def answers(index):
        yield [index.complete(start, where=where) for start in ("te", "mi", "z", "s")]
        yield [index.suggest(text, where=where) for text in ("teak", "zorblux", "minx")]
        yield [index.related(term, where=where) for term in ("tea", "teak")]
        yield index.terms(1, where=where)
        yield [row.count for row in index.strategy(["te*", "NOT #1", "*"], where=where)]
        yield explained(index, "te* OR NOT *x OR mint~1", where=where)
        yield index.match(where=where).facets("tenant")

    def groups(index):
        return [(each.label, each.results.ids) for each in index.browse(where=where, groups=3)]

    with salton.Index.temporary(**SETTINGS) as alone:
        alone.add(each for each in twins[0].documents if each["tenant"] == "a")
        assert list(answers(alone)) == list(answers(twins[0].index))
    assert groups(twins[0].index) == groups(twins[1].index)


@pytest.mark.parametrize("id", [100, 12345])
def test_an_id_from_outside_is_like_one_that_does_not_exist(twins, id):
    _, one, shards = twins[0]
    calls = [(one.explain, ("tea", id), {}), (one.terms, (id,), {})]
    for index in (one, shards):
        calls.append((index.similar, (id,), {}))
        calls += [(index.search, ("tea",), {name: [id]}) for name in ("relevant", "not_relevant")]
    for verb, arguments, options in calls:
        with pytest.raises(salton.QueryError) as refusal:
            verb(*arguments, where={"tenant": "a"}, **options)
        assert str(refusal.value) == f"no document that passes the filter has the id {id}"


def test_a_filter_may_hold_an_iterator(twins):
    index = twins[0].index
    for verb, query in ((index.similar, 4), (index.match, "tea")):
        found = (verb(query, where={"tenant": kind("a")}, model="best") for kind in (iter, list))
        assert hits(next(found)) == hits(next(found))
    assert index.explain("*", where={"tenant": iter("a")}).total == 40
