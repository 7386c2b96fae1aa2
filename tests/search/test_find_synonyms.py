"""`find` with a thesaurus."""

import pytest

import salton

TITLES = {
    1: "Leather sofas",
    2: "Leather couch",
    3: "Flat television set",
    4: "TV stand",
    5: "Set for a television",
    6: "Futon",
    7: "Téléviseur",
}


@pytest.fixture(scope="module")
def shop():
    shop = salton.Index.temporary()
    shop.add({"id": id, "title": title} for id, title in TITLES.items())
    shop.set_thesaurus(
        [
            {"term": "sofa", "synonyms": ["couch", "settee"], "narrower": ["futon"]},
            {"term": "television set", "synonyms": ["TV", "téléviseur"]},
        ]
    )
    return shop


@pytest.mark.parametrize(
    ("text", "as_typed", "others"),
    [
        ("leather couches", {2}, {1}),
        ("settee", set(), {1, 2}),
        ("sofa", {1}, {2}),
        ("tv", {4}, {3, 7}),
        ("television set", {3, 5}, {4, 7}),
        ("flat tv", set(), {3}),
        ('"couch"', {2}, set()),
        ("sofa -couch", {1}, set()),
        ("lether settee", set(), {1, 2}),
    ],
)
def test_synonyms_are_hits_below_the_typed_words(shop, text, as_typed, others):
    found = shop.find(text)
    assert (set(found.ids[: len(as_typed)]), set(found.ids[len(as_typed) :])) == (as_typed, others)
    assert (found.total, found.understood.dropped) == (len(as_typed | others), [])
    assert found.ids == shop.find(text, prune=False).ids


def test_synonyms_are_named_and_marked_within_the_filter(shop):
    found = shop.find("settee", where={"id": 2})
    assert str(found.understood) == "Read “settee” as “couch”."
    assert found[0].highlights("title")[0].html() == "Leather <mark>couch</mark>"
    assert shop.find("flat tv")[0].spans("title") == [(0, 4), (5, 19)]
    assert shop.find("sofa", thesaurus=False).ids == [1]
