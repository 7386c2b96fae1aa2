"""A kernel that finds its arena full is run again in a larger one, and gives the same answer."""

import pytest

import salton
from salton.jit import arena

ASKS = {
    "search": lambda index: index.search("tea milk", None),
    "match": lambda index: index.match("tea AND milk"),
    "filter": lambda index: index.search("tea", None, where={"year": {"gte": 3}}),
    "batch": lambda index: index.search_many(["milk", "tea"], None, threads=1)[1],
    "soft": lambda index: index.match("(tea OR coffee) AND milk", model="fuzzy"),
}


@pytest.fixture(scope="module")
def index():
    with salton.Index.temporary() as index:
        # The arena runs out in the second segment, when the first is already done.
        for numbers in range(20), range(20, 500):
            index.add(
                {"id": f"n{n}", "text": "tea " * (n % 5) + "milk", "year": n % 9} for n in numbers
            )
        yield index


@pytest.mark.parametrize("name", ASKS)
def test_a_small_arena_gives_the_same_answer(index, name, monkeypatch):
    def answer():
        results = ASKS[name](index)
        return results.ids, list(results.scores), results.total, index.count("tea OR milk")

    expected = answer()
    monkeypatch.setattr(arena.per_thread, "arena", arena._new_arena(24))
    assert answer() == expected
    assert len(expected[0]) > 200
