"""`boost` against a plain reading of the manual, from scores that other tests hold to BM25."""

from datetime import UTC, date, datetime, timedelta
from random import Random

import pytest
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex

FIELDS = {"sales": "number", "day": "date", "shop": "keyword"}
WORDS = [f"tea{rank}" for rank in range(1, 40) for _ in range(120 // rank)]
ORIGIN = date(2024, 6, 1)
# Each boost, with its field, its weight, and what a value earns.
BOOSTS = {
    "sales:100": ("sales", 1, lambda sales: max(sales, 0) / (max(sales, 0) + 100)),
    "sales:2.5^30": ("sales", 30, lambda sales: max(sales, 0) / (max(sales, 0) + 2.5)),
    "sales:40@50^0.5": ("sales", 0.5, lambda sales: 0.5 ** (abs(sales - 50) / 40)),
    "day:2w@2024-06-01^3": ("day", 3, lambda day: 0.5 ** (abs((day - ORIGIN).days) / 14)),
}


def random_document(random, id):
    values = {
        "sales": random.choice([int(random.paretovariate(0.4)), -3, 0, [1, 55, 900]]),
        "day": ORIGIN + timedelta(random.randint(-200, 20)),
    }
    text = " ".join(random.choices(WORDS, k=random.randint(1, 9)))
    kept = {name: value for name, value in values.items() if random.random() < 0.9}
    return {"id": id, "text": text, "shop": random.choice("ab"), **kept}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    random, folder = Random(0), tmp_path_factory.mktemp("boosted")
    documents = [random_document(random, id) for id in range(2500)]
    whole, parted = (salton.Index.temporary(fields=FIELDS, cluster_size=size) for size in (8, 128))
    whole.add(documents)
    parted.add([random_document(random, id) for id in range(100)] + documents[700:])
    parted.add(documents[:700])
    whole.export(folder / "all.jsonl")
    shards = ShardedIndex.build(
        folder / "shards", folder / "all.jsonl", WORKERS, shards=2, fields=FIELDS
    )
    return {"whole": whole, "parted": parted, "shards": shards}, documents


def factor(document, boosts):
    total = 1
    for field, weight, earned in map(BOOSTS.get, boosts):
        values = document.get(field, [])
        values = values if isinstance(values, list) else [values]
        total += weight * max(map(earned, values), default=0)
    return total


@pytest.mark.parametrize("layout", ["whole", "parted", "shards"])
@pytest.mark.parametrize("verb", ["search", "match"])
def test_scores_are_multiplied_and_the_best_are_found(shop, layout, verb):
    (indexes, documents), random = shop, Random(1)
    for _ in range(6 if layout == "shards" else 25):
        words = random.sample(WORDS, random.randint(1, 3))
        query = random.choice([" ", " OR "] if verb == "match" else [" "]).join(words)
        where, k = random.choice([None, {"shop": "a"}]), random.choice([1, 10, 200])
        boosts = random.sample(list(BOOSTS), random.randint(1, 2))
        plain = getattr(indexes["whole"], verb)(query, k=None, where=where)
        expected = {
            id: score * factor(documents[id], boosts)
            for id, score in zip(plain.ids, plain.scores, strict=True)
        }
        found = getattr(indexes[layout], verb)(query, k=k, where=where, boost=boosts)
        best = sorted(expected.values(), reverse=True)[:k]
        assert list(found.scores) == pytest.approx(best, abs=1e-4)
        assert [expected[id] for id in found.ids] == pytest.approx(best, abs=1e-4)
        assert found.total == plain.total
        scan = getattr(indexes["whole"], verb)(query, k=k, where=where, boost=boosts, prune=False)
        assert found.ids == scan.ids


def test_clusters_are_passed_over_by_their_highest_value():
    index = salton.Index.temporary(cluster_size=8)
    index.add({"id": id, "text": "tea", "sales": 1000 * (id == 700)} for id in range(4000))
    results = index.search("tea", k=1, boost="sales:10")
    assert results.ids == [700]
    assert results.work.clusters_opened < 50
    assert results.clusters_needed().any()


@pytest.mark.parametrize("layout", ["whole", "shards"])
@pytest.mark.parametrize(("verb", "query"), [("match", "shop:a"), ("find", "")])
def test_without_words_the_factor_is_the_score(shop, layout, verb, query):
    indexes, documents = shop
    found = getattr(indexes[layout], verb)(query, k=5, where="shop:a", boost="sales:100")
    factors = [factor(each, ["sales:100"]) for each in documents if each["shop"] == "a"]
    assert list(found.scores) == pytest.approx(sorted(factors, reverse=True)[:5])


def test_recency_counts_from_the_present():
    index, now = salton.Index.temporary(fields=FIELDS), datetime.now(UTC)
    index.add({"id": age, "text": "tea", "day": now - timedelta(age)} for age in (365, 0, 30))
    results, plain = index.search("tea", boost="day:30d"), index.search("tea").scores[0]
    assert results.ids == [0, 30, 365]
    assert list(results.scores / plain) == pytest.approx([2, 1.5, 1], abs=0.01)


def test_a_search_box_boosts_among_equally_good_matches():
    index = salton.Index.temporary()
    names = [("Tea pot", 5), ("Tea pot", 500), ("Tea post", 9000)]
    index.add({"id": id, "title": name, "sales": sold} for id, (name, sold) in enumerate(names))
    assert index.find("tea pot", boost="sales:100").ids[:2] == [1, 0]


def test_explain_shows_what_the_boost_adds(shop):
    (indexes, documents), boosts = shop, ["sales:2.5^30"]
    hit = indexes["whole"].search("tea1 tea7", boost=boosts)[0]
    verdict = indexes["whole"].explain("tea1 tea7", hit.id, ranked=True, boost=boosts).document
    assert verdict.score == hit.score == pytest.approx(sum(each.score for each in verdict.terms))
    assert verdict.terms[-1].details["factor"] == pytest.approx(
        factor(documents[hit.id], boosts), 1e-4
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boost": "sales"}, "earns half"),
        ({"boost": "sales:0"}, "above 0"),
        ({"boost": {"sales": 1}}, "takes text"),
        ({"boost": "sales:1^101"}, "at most 100"),
        ({"boost": "sales:3d"}, "no unit of time"),
        ({"boost": "day:30"}, "with its unit"),
        ({"boost": "day:30d@soon"}, "soon"),
        ({"boost": "shop:1"}, "number or date"),
        ({"boost": "sale:1"}, "sale"),
        ({"boost": "sales:1", "model": "vector"}, "no other model"),
    ],
)
def test_a_boost_that_cannot_work_is_refused(shop, options, message):
    for index in shop[0].values():
        with pytest.raises(salton.QueryError, match=message):
            index.search("tea1", **options)
