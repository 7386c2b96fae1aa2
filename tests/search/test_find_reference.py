"""`find` against its reference, and the same whatever the pruning, segments, shards or history."""

from random import Random

import pytest
from reference_find import STOPWORDS, Catalogue
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex

WORDS = """
apple apples ample maple pie pies pier chicken chick otter box boxes otterbox wi fi wifi wife 32
gb 32gb 320 wh 1000xm5 wh1000xm5 python python3 python3.11 3 11 3.11 usb c usbc t shirt tshirt
the for with library libraries librarian getUserById userName user get name headphones head
phones category cat cats strawberry
""".split()  # noqa: SIM905
SETTINGS = {"fields": {"title": salton.Field(weight=3)}, "stopwords": sorted(STOPWORDS)}
SWITCHES = ["typos", "prefix", "spacing", "parts", "drop", "titles", "closeness"]
QUERIES = 120


def some_words(random, most):
    words, count = [], random.randint(1, most)
    while len(words) < count:
        start = int(len(WORDS) * random.random() ** 2)
        words += WORDS[start : start + random.randint(1, 3)]
    return words[:count]


def document(random, id):
    title, text = (" ".join(some_words(random, most)) for most in (3, 22))
    return {"id": id, "title": title, "text": text, "shop": random.randrange(6)}


def slipped(random, word):
    at = random.randrange(len(word))
    slips = "", "e" + word[at], "n", word[at] * 2
    return word[:at] + random.choice(slips) + word[at + 1 :] if "." not in word else word


def typed(random):
    words = [word.lower() for word in some_words(random, 4)]
    for _ in range(random.choice([0, 0, 1, 1, 2])):
        at = random.randrange(len(words))
        words[at] = slipped(random, words[at]) or "zzz"
    if len(words) > 1 and random.random() < 0.2 and "." not in words[0] + words[1]:
        words[:2] = [words[0] + words[1]]
    text = " ".join(words)
    return random.choice([text, text + " ", text[: max(len(text) - random.randint(1, 3), 1)]])


def question(random):
    off = {name: False for name in SWITCHES if random.random() < 0.1}
    return typed(random), random.choice(WORDS[:14]) if random.random() < 0.15 else None, off


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """The live documents, an index with a history, and one without."""
    random, folder, live = Random(5), tmp_path_factory.mktemp("find"), {}
    worn = salton.Index.create(folder / "worn", cluster_size=4, **SETTINGS)
    worn.add([{"id": 999, "title": "aple wif", "text": "chiken userId libary", "shop": 0}])
    for commit in range(3):
        added = {id: document(random, id) for id in random.sample(range(200), 60)}
        gone = random.sample(sorted(live), 10) if commit else [999]
        with worn.transaction() as changes:
            changes.delete(gone)
            changes.add(list(added.values()))
        live = {id: doc for id, doc in live.items() if id not in gone} | added
    fresh = salton.Index.create(folder / "fresh", **SETTINGS)
    fresh.add(list(live.values()))
    return list(live.values()), worn, fresh, folder


@pytest.mark.parametrize("where", [None, {"shop": 0}], ids=["all", "within a wall"])
def test_hits_and_grades_are_those_of_the_reference(world, where):
    documents, worn, _, _ = world
    random = Random(str(where))
    reference = Catalogue([doc for doc in documents if not where or doc["shop"] == 0])
    for _ in range(QUERIES):
        text, without, off = question(random)
        expected = reference.find(text, without, **off)
        found = worn.find(f"{text} -{without}" if without else text, None, where=where, **off)
        assert {hit.id: int(hit.score) for hit in found} == expected.grades, (text, without, off)
        understood = found.understood
        assert (understood.dropped, understood.unmatched) == expected[1:], (text, without, off)
        assert found.total == len(expected.grades)
        assert found.ids == [hit.id for hit in sorted(found, key=lambda h: (-h.score, h.id))]


def test_within_a_grade_the_order_is_that_of_bm25(world):
    _, worn, _, _ = world
    bm25 = {hit.id: hit.score for hit in worn.search("apple chicken", None)}
    found = worn.find("apple chicken ", None)
    assert len(found) > 5
    for hit in found:
        assert hit.score % 1 == pytest.approx(bm25[hit.id] / (bm25[hit.id] + 16))


def answer(found):
    return found.ids, found.scores.tolist(), found.total, found.understood


def test_neither_pruning_nor_history_shows(world):
    _, worn, fresh, _ = world
    random = Random(2)
    for _ in range(3 * QUERIES):
        text, _, off = question(random)
        text = random.choice([text, text, f'"{text}', f'pie "{text}"'])
        k, offset = random.choice([1, 3, 10]), random.choice([0, 0, 2])
        ids, scores, *rest = answer(fresh.find(text, None, prune=False, **off))
        page = slice(offset, offset + k)
        assert answer(worn.find(text, k, offset=offset, **off)) == (ids[page], scores[page], *rest)


def test_shards_give_what_one_index_gives(world):
    _, _, fresh, folder = world
    fresh.export(folder / "all.jsonl")
    shards = ShardedIndex.build(
        folder / "shards", folder / "all.jsonl", WORKERS, shards=3, **SETTINGS
    )
    random = Random(3)
    steered = [{}, {}, {"where": {"shop": 1}}, {"sort": "-shop"}, {"collapse": "shop"}]
    for _ in range(QUERIES):
        text, _, off = question(random)
        options = off | random.choice(steered)
        assert answer(shards.find(text, **options)) == answer(fresh.find(text, **options)), text
