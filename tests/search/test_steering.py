"""`narrow`, `sort` and `collapse`, with totals and facets, against a plain reading of the manual.

The plain reading starts from every hit and its score, which other tests hold to the reference.
"""

from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex

WORDS = ["tea", "green", "cup", "pot", "leaf", "milk", "black", "mint"]
FIELDS = {
    "tenant": "keyword",
    "product": "keyword",
    "source": salton.Field("text", default=False),
    "tags": "descriptor",
    "price": "number",
    "day": "date",
    "stocked": "boolean",
}
CHOICES = {
    "tenant": ["acme", "acme-2"],
    "product": [f"p{number:02}" for number in range(40)],
    "source": ["a", "b", "x" * 200, "x" * 200 + "y"],
    "tags": [["a"], ["b", "c"], ["c", "a", "d"], ["d"], []],
    "price": [1, 2.5, 10, 10, 50, [3, 70], [4, 5], 2**60 + 1],
    "day": ["2019-12-31", "2020-01-01", "2020-06-15", "2021-01-01"],
    "stocked": [True, False],
}
EDGES = {"price": [2.5, 10, 60], "day": ["2020-01-01", "2021-01-01"]}
NARROWING = {"tags": ["a", "b"], "stocked": [True], "price": [10, 3, 1], "tenant": ["acme-2"]}


def random_document(random, id):
    values = {name: random.choice(own) for name, own in CHOICES.items() if random.random() < 0.85}
    return {"id": id, "text": " ".join(random.choices(WORDS, k=random.randint(1, 4))), **values}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The same documents in one segment, in several with deletions, and in shards."""
    random, folder = Random(0), tmp_path_factory.mktemp("shop")
    documents = [random_document(random, id) for id in random.sample(range(999), 260)]
    whole, parted = (salton.Index.temporary(fields=FIELDS, cluster_size=8) for _ in range(2))
    whole.add(documents)
    parted.add([random_document(random, each["id"]) for each in documents[:30]] + documents[90:])
    parted.add(documents[:70])
    parted.add(documents[70:90])
    assert len(parted.info()["segments"]) > 1
    whole.export(folder / "all.jsonl")
    shards = ShardedIndex.build(
        folder / "shards", folder / "all.jsonl", WORKERS, shards=3, fields=FIELDS
    )
    return {"whole": whole, "parted": parted, "shards": shards}, {d["id"]: d for d in documents}


def values(document, field):
    value = document.get(field, [])
    return value if isinstance(value, list) else [value]


def passes(document, narrow):
    return all(set(values(document, field)) & set(wanted) for field, wanted in narrow.items())


def in_order(hits, scores, sort):
    hits = sorted(hits, key=lambda each: each["id"])
    for key in reversed(sort or ["_score"]):
        field, descends = key.lstrip("-"), key[0] == "-"
        if key == "_score":
            hits.sort(key=lambda each: -scores[each["id"]])
            continue
        first = {d["id"]: (max if descends else min)(values(d, field), default=None) for d in hits}
        present = [each for each in hits if first[each["id"]] is not None]
        present.sort(key=lambda each: first[each["id"]], reverse=descends)
        hits = present + [each for each in hits if first[each["id"]] is None]
    return hits


def collapsed(hits, field):
    groups = {}
    for hit in hits:
        groups.setdefault(min(values(hit, field), default=("alone", hit["id"])), hit)
    return list(groups.values())


def random_question(random, documents, is_sharded):
    verb = random.choice(["search", "search", "match", "similar"])
    words, options = random.sample(WORDS, random.randint(1, 3)), {}
    if random.random() < 0.3:
        options["where"] = {"tenant": "acme"}
    if random.random() < 0.4:
        soft = [] if is_sharded else ["fuzzy", "inference"]
        options["model"] = random.choice(["best", "vector", "share", "likelihood", *soft])
    if verb == "similar":
        own = [id for id, each in documents.items() if each.get("tenant") == "acme"]
        return verb, random.choice(own), options
    if verb == "match":
        shapes = [" OR ".join(words), " AND ".join(words), f'"{" ".join(words[:2])}"', "*"]
        return verb, random.choice(shapes), options
    return verb, " ".join(words), options | ({"feedback": 3} if random.random() < 0.2 else {})


@pytest.mark.parametrize("name", ["whole", "parted", "shards"])
def test_random_requests(shop, name):
    random, index, documents = Random(name), shop[0][name], shop[1]
    for _ in range(60 if name == "shards" else 250):
        verb, query, options = random_question(random, documents, name == "shards")
        plain = getattr(shop[0]["whole"], verb)(query, None, **options)
        scores = dict(zip(plain.ids, plain.scores.tolist(), strict=True))
        names = random.sample([*CHOICES, "id", "_score"], random.choice([0, 0, 1, 2, 3]))
        sort = [random.choice(["", "-"]) * (name != "_score") + name for name in names]
        narrow = dict(random.sample(sorted(NARROWING.items()), random.choice([0, 0, 1, 2])))
        collapse = random.choice([None, None, "product", "product", *CHOICES])
        k, offset = random.choice([0, 1, 3, 10, 10, 50, None]), random.choice([0, 0, 2, 15])
        options |= {"sort": sort, "narrow": narrow or None, "collapse": collapse, "offset": offset}
        results, case = getattr(index, verb)(query, k, **options), (verb, query, k, options)

        hits = [documents[id] for id in scores if passes(documents[id], narrow)]
        expected = [each["id"] for each in collapsed(in_order(hits, scores, sort), collapse)]
        assert results.ids == expected[offset:][:k], case
        assert results.scores.tolist() == [scores[id] for id in results.ids], case
        assert results.total == len(expected), case

        field = random.choice(list(CHOICES))
        others = {name: wanted for name, wanted in narrow.items() if name != field}
        hits = [documents[id] for id in scores if passes(documents[id], others)]
        counts = Counter()
        for value in {value for hit in hits for value in values(hit, field)}:
            counts[str(value)] = len(
                collapsed([d for d in hits if value in values(d, field)], collapse)
            )
        found = results.facets(field, None)
        assert {str(value): count for value, count in found.items()} == counts, (field, case)
        assert list(results.facets(field, 2).items()) == list(found.items())[:2]
        if field in EDGES:
            assert results.ranges(field, EDGES[field]) == {
                ends: len(collapsed([d for d in hits if is_within(d, field, *ends)], collapse))
                for ends in pairwise([None, *EDGES[field], None])
            }, case


def is_within(document, field, low, high):
    own = values(document, field)
    return any((low is None or low <= x) and (high is None or x < high) for x in own)


@pytest.mark.parametrize("name", ["parted", "shards"])
def test_a_facet_never_looks_past_where(shop, name):
    index = shop[0][name]
    for narrow in (None, {"tenant": "acme-2"}, "tenant:* OR tea", {"$not": {"tenant": "acme"}}):
        results = index.search("tea", where={"tenant": "acme"}, narrow=narrow)
        assert list(results.facets("tenant")) == ["acme"]
    assert index.search("acme").total == 0  # A keyword is no free text.


def test_a_facet_leaves_out_only_the_conditions_on_its_field_alone(shop):
    index = shop[0]["whole"]
    across = {"$or": [{"tags": "a"}, {"stocked": True}]}
    expected = index.match(where=across).facets("tags")
    for narrow in (across | {"$not": {"tags": "d"}}, "(tags:a OR stocked:true) AND tags:(b OR c)"):
        assert index.match(narrow=narrow).facets("tags") == expected


@pytest.mark.parametrize("name", ["parted", "shards"])
def test_a_batch_is_steered_too(shop, name):
    options = {"collapse": "tags", "narrow": {"stocked": True}}
    batch = shop[0][name].search_many(["tea", "mint cup"], **options)
    expected = [shop[0]["whole"].search(text, **options).ids for text in ("tea", "mint cup")]
    assert [results.ids for results in batch] == expected


def test_explain_says_which_documents_are_kept(shop):
    index = shop[0]["parted"]
    options = {"collapse": "product", "narrow": {"stocked": True}, "sort": ["price", "_score"]}
    results, reasons = index.search("mint", None, **options), set()
    for id in index.search("mint", 40).ids:
        explanation = index.explain("mint", id, ranked=True, **options)
        assert explanation.total == results.total
        assert explanation.document.is_hit == (id in results.ids)
        reasons.update(reason[:7] for reason in explanation.document.shut_out_by)
    assert reasons == {"stocked", "first o"}
    assert "narrow stocked" in str(explanation)
    assert not index.explain("absent", id, collapse="product").document.is_hit
    assert index.explain("*", index.match(collapse="tags").ids[0], collapse="tags").document.is_hit


@pytest.mark.parametrize("name", ["whole", "shards"])
@pytest.mark.parametrize(
    "options",
    [
        {"sort": ["price", "-price"]},
        {"sort": ["price", 1]},
        {"sort": {"price", "day"}},
        {"sort": "price,"},
        {"sort": ["price", "missing"]},
        {"collapse": "missing"},
        {"collapse": ["product"]},
        {"collapse": "product", "budget": 2},
        {"narrow": {"missing": 1}},
    ],
    ids=lambda options: "-".join(options),
)
def test_bad_options_are_refused_even_without_hits(shop, name, options):
    with pytest.raises(salton.QueryError):
        shop[0][name].search("absent", 0, **options)


@pytest.mark.parametrize(
    "edges", [[], "10", 10, [2, 2], [3, 1], [None], ["x"], [True], range(1001)]
)
def test_bad_edges_are_refused(shop, edges):
    with pytest.raises(salton.QueryError):
        shop[0]["whole"].match().ranges("price", edges)


def test_an_index_without_documents():
    results = salton.Index.temporary(fields=FIELDS).match(
        collapse="product", sort="price,-day", narrow={"tags": "a"}
    )
    assert (results.ids, results.total, results.facets("tags")) == ([], 0, {})
    assert results.ranges("price", ["5"]) == {(None, 5): 0, (5, None): 0}


def test_a_hit_reads_like_its_document():
    index = salton.Index.temporary()
    index.add([{"title": "Tea", "maker": {"name": "Acme"}, "note": None}])
    [hit] = index.search("tea")
    assert (hit["title"], hit["maker.name"], hit["note"], hit["id"]) == (
        "Tea",
        "Acme",
        None,
        hit.id,
    )
    assert ("title" in hit, "price" in hit, hit.get("price", 0)) == (True, False, 0)
    with pytest.raises(KeyError, match="price"):
        hit["price"]


def test_the_nearest_vectors_are_steered_too():
    random, index = Random(2), salton.Index.temporary(fields={"v": "vector"})
    index.add(
        {"id": n, "v": [random.random(), random.random()], "group": n % 3, "odd": n % 2}
        for n in range(99)
    )
    hits = [hit.doc for hit in index.nearest([1, 0], None) if hit["odd"]]
    results = index.nearest([1, 0], 5, collapse="group", narrow={"odd": 1})
    assert results.ids == [each["id"] for each in collapsed(hits, "group")]
    assert results.facets("odd") == {0: 3, 1: 3}
