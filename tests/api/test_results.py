"""Sorting, facets, paging, wide ranges and streaming, on fields with many different values."""

import tracemalloc
from datetime import UTC, date, datetime
from random import Random

import pytest
from reference import Reference

import salton
from salton import QueryError

KINDS = {"text": "text", "name": "text", "size": "number", "sizes": "number"}


def document(random, key):
    def name():
        return random.choice("abé") * random.choice([0, 1, 64, 128, 129]) + random.choice(
            ["", *"xyz"]
        )

    values = {
        "name": random.choice([name(), name(), [name(), name(), name()]]),
        "size": random.randrange(3000),
        "sizes": [random.randrange(500) for _ in range(random.randrange(4))],
    }
    kept = {field: value for field, value in values.items() if random.random() < 0.8}
    return {"id": key, "text": " ".join(random.choices(["tea", "milk", "oat"], k=2)), **kept}


@pytest.fixture(scope="module", params=[1, 3])
def engines(request):
    random, reference = Random(0), Reference(KINDS)
    with salton.Index.temporary(fields=KINDS) as index:
        for _ in range(request.param):
            keys = random.sample(range(9000), 4500 // request.param)
            documents = [document(random, key) for key in keys]
            for engine in (index, reference):
                engine.add(documents)
                engine.delete(keys[::20])
        yield index, reference


@pytest.fixture
def index():
    with salton.Index.temporary() as index:
        yield index


@pytest.mark.parametrize("field", ["id", "name", "size", "sizes"])
def test_sorting_and_facets(engines, field):
    index, reference = engines
    for descending in (False, True):
        expected = reference.sort("tea", field, descending)
        for k in (1, 10, 500, None):
            assert index.match("tea", k, sort="-" * descending + field).ids == expected[:k]
    counts = list(reference.facets("tea", field).items())
    for k in (1, 10, None):
        assert list(index.search("tea").facets(field, k).items()) == counts[:k]


@pytest.mark.parametrize("field", ["id", "name", "size", "sizes"])
def test_wide_ranges(engines, field):
    (index, reference), random = engines, Random(0)
    assert index.count(f"{field}:*") == reference.count(f"{field}:*")
    for _ in range(0 if field in ("id", "name") else 25):
        low, high = (random.randrange(-50, 3100 if field == "size" else 550) for _ in range(2))
        span = random.choice([f"{low}..{high}", f"{low}..{high}", f">{low}", f"<={high}"])
        query = random.choice(["{}", "NOT {}", "tea AND {}", "oat OR {}"]).format(f"{field}:{span}")
        assert index.count(query) == reference.count(query), query


def test_hits_without_scores_come_by_id(engines):
    index, reference = engines
    for query in ("size:>100", "NOT te*", "NOT tea"):
        results = index.match(query, 7, offset=2)
        assert results.ids == reference.match(query, 9).ids[2:]
        assert (list(results.scores), results.total) == ([0] * 7, reference.count(query))


@pytest.mark.parametrize("sort", [None, "name", "-size"])
def test_pages_join_up_despite_ties(engines, sort):
    index, _ = engines
    for ask in (index.search, index.match):
        whole = ask("tea", 100, sort=sort, where="size:<2000")
        pages = [
            ask("tea", 20, offset=at, sort=sort, where="size:<2000") for at in range(0, 100, 20)
        ]
        found = [(hit.id, hit.score) for page in pages for hit in page]
        assert found == list(zip(whole.ids, whole.scores, strict=True))
        assert ask("tea", offset=10**12, sort=sort).ids == []


def test_sorting_keeps_the_scores(engines):
    index, _ = engines
    by_score, by_size = (index.search("tea oat", None, sort=sort) for sort in (None, "size"))
    assert {hit.id: hit.score for hit in by_size} == {hit.id: hit.score for hit in by_score}


def test_facets_give_values_of_the_fields_kind(index):
    noon = datetime(2020, 1, 2, 12, tzinfo=UTC)
    index.add([{"day": date(2020, 1, 2), "open": True, "n": 2**60 + 1}, {"day": noon, "n": 0.5}])
    results = index.match("id:*")
    assert results.facets("day") == {noon.replace(hour=0): 1, noon: 1}
    assert index.match("open:true").facets("day") == {date(2020, 1, 2): 1}
    assert repr(results.facets("open")) == "{True: 1}"
    assert results.facets("n") == {0.5: 1, 2**60 + 1: 1}


def test_a_field_that_earlier_segments_lack(index):
    index.add(["tea"] * 50)
    index.add([{"text": "tea", "year": 2020}])
    for sort in ("year", "-year"):
        assert index.search("tea", 2, sort=sort).ids == [50, 0]
    assert index.search("tea").facets("year") == {2020: 1}


def test_an_index_without_documents():
    with salton.Index.temporary(fields={"year": "number"}) as index:
        results = index.match("year:>1 OR year:*", sort="year")
        assert (results.ids, list(results.scores), results.facets("year")) == ([], [], {})
        assert index.search("tea", sort="year").ids == list(index.stream()) == []
        assert index.explain("tea*").total == index.strategy(["NOT tea"])[0].count == 0


@pytest.mark.parametrize(
    ("field", "message"),
    [("yaer", "did you mean 'year'"), ("vector", "only stored"), ("", "unknown"), (5, "name of a")],
)
def test_fields_that_cannot_be_used(index, field, message):
    index.add([{"text": "tea", "year": 1, "vector": [0.5]}])
    with pytest.raises(QueryError, match=message):
        index.search("absent", sort=field)
    with pytest.raises(QueryError, match=message):
        index.search("absent").facets(field)


def test_streaming_gives_each_hit_once(engines):
    index, reference = engines
    streamed = sorted(index.stream("tea", where="size:*"), key=lambda document: document["id"])
    assert streamed == [reference.documents[key] for key in sorted(reference.hits("tea size:*"))]


def test_streaming_holds_no_list_of_the_hits(index):
    index.add(["tea"] * 100_000)
    assert next(index.stream("tea"))["id"] == 0
    stream = index.stream("tea")
    tracemalloc.start()
    try:
        assert sum(next(stream)["text"] == "tea" for _ in range(10_000)) == 10_000
        assert tracemalloc.get_traced_memory()[1] < 4 * len(index)
    finally:
        tracemalloc.stop()


def test_changing_the_list_of_ids_leaves_the_hits_alone():
    with salton.Index.temporary() as index:
        index.add([{"id": "b", "text": "tea tea"}, {"id": "a", "text": "tea and milk"}])
        results = index.search("tea")
        results.ids.sort()
        assert [(hit.id, hit.doc["id"]) for hit in results] == [("b", "b"), ("a", "a")]


def test_results_know_their_own_hits():
    with salton.Index.temporary() as index:
        index.add(["tea", "tea and milk", "milk"])
        results = index.search("tea")
        assert results[1].doc
        assert [results.index(hit) for hit in results] == [0, 1]
        assert len({*results, results[0]}) == 2
        assert index.search("milk")[0] not in results


def test_sorting_the_nearest_of_an_index_without_documents():
    with salton.Index.temporary(fields={"v": "vector", "price": "number"}) as index:
        assert index.nearest([1, 0], sort="price").ids == []
