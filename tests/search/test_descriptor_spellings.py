"""A whole descriptor, written joined or as initials."""

import pytest

import salton

TAGS = ["U.S.A.", "USA", "Made in U.S.A.", "OBrien", "the rapist", "U.S."]


@pytest.mark.parametrize(
    ("typed", "ids"),
    [
        ("USA", [0, 1]),
        ("u.s.a.", [0, 1]),
        ('"made in usa"', [2]),
        ("O'Brien", [3]),
        ("therapist", []),
        ("US", [5]),
    ],
)
def test_hits_and_highlights(typed, ids):
    index = salton.Index.temporary()
    index.add({"id": id, "tags": [tag]} for id, tag in enumerate(TAGS))
    index.count("tags:other")  # Its plan must not be reused with one key.
    found = index.match(f"tags:{typed}")
    assert sorted(found.ids) == ids
    assert all(hit.spans("tags") == [(0, len(TAGS[hit.id]))] for hit in found)
