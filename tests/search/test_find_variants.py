"""Variants that are many, or that a document has in several ways."""

import pytest

import salton
from salton.search.find import closeness


@pytest.mark.parametrize("twice", ["getFileName getFilename", "getOrGet"])
def test_a_document_counts_once_for_an_identifier(twice):
    index = salton.Index.temporary()
    index.add([twice, twice, "getUser", "getUser", "getUser"])
    found = index.find("get ")
    assert found.understood.variants == {"get": ["getuser", twice.split()[0].lower()]}
    assert set(found.ids[:3]) == {2, 3, 4}


def test_a_completion_does_not_count_again_as_a_part():
    index = salton.Index.temporary()
    index.add(["FlightGear", "FlightGear", "flight", "flight", "flight"])
    assert index.find("flig").understood.variants == {"flig": ["flight", "flightgear"]}


def test_an_unfinished_code_runs_on_only_after_words_in_a_row():
    index = salton.Index.temporary()
    index.add(["59 fi fty", "59 fi ftp", "fi 59 ftz", "5 9 f ift", "59 f then i fta"])
    assert sorted(index.find("59fift").ids) == [0, 1]


def test_closeness_among_more_tied_hits_than_are_read_at_once():
    index, count = salton.Index.temporary(), closeness._DOCUMENTS_AT_ONCE + 500
    close = {7: "is theory the", count // 2: "the is the", count - 3: "the is them"}
    index.add({"id": id, "text": close.get(id, "the is")} for id in range(count))
    found = index.find("is the", None)
    grades = dict(zip(found.ids, map(int, found.scores), strict=True))
    assert grades == {id: 20_599 if id in close else 20_566 for id in range(count)}
