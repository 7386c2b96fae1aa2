"""A stem is summed from its words, and shares the record of one that has all its documents."""

import pytest

import salton
from salton.schema.fields import STEMS, WORDS


def record_of(index, key, field=None):
    [segment] = index.search("")._answer.selection.snapshot.segments
    tag = index._schema().fields[field].tag(WORDS) if field else STEMS
    starts, keys = segment.numbers("key_starts"), bytes(segment.file.read("keys"))
    terms = range(*segment.numbers("tag_starts")[tag : tag + 2])
    [term] = [term for term in terms if keys[starts[term] : starts[term + 1]] == key.encode()]
    return segment.numbers("records")[term]


@pytest.mark.parametrize("having", [1, 5, 30, 700], ids=["one", "list", "row", "bitmap"])
def test_a_shared_record_answers_for_both(having):
    def indexed(last):
        index = salton.Index.temporary(cluster_size=32)
        texts = ["tea " * (1 + id % 3 * 200) + "pot teas" for id in range(having - 1)]
        texts += [f"{last} " * 300 + "pot teas", *["milk"] * 3000]
        index.add({"id": id, "text": text} for id, text in enumerate(texts))
        return index

    with indexed("teas") as shared, indexed("tea") as other:
        assert record_of(shared, "tea") == record_of(shared, "teas", "text")
        assert record_of(other, "tea") == record_of(other, "tea", "text")
        assert record_of(other, "tea") != record_of(other, "teas", "text")
        for index in shared, other:
            assert index.count('"pot teas"') == having
        assert shared.count('"tea pot"') == having - 1
        assert other.count('"tea pot"') == having
        ours, theirs = (index.search("tea", k=None) for index in (shared, other))
        assert (ours.ids, list(ours.scores)) == (theirs.ids, list(theirs.scores))


def test_a_word_keeps_the_occurrences_that_have_another_stem():
    with salton.Index.temporary() as index:
        index.add([{"id": 0, "text": "the WHO"}, {"id": 1, "text": "who"}, {"id": 2, "text": "x"}])
        assert index.match("who", None).total == 2
        assert index.match('"the who"', None).ids == [0]


def test_documents_with_nothing_but_ids():
    with salton.Index.temporary() as index:
        index.add([{"id": "b"}, {"id": "a"}])
        index.check()
        assert index.match("id:b", None).ids == ["b"]


def test_each_way_to_part_an_identifier_keeps_its_own_documents():
    with salton.Index.temporary() as index:
        texts = ["getFileName", "GetFileName", "getFilename", "getfilename"]
        index.add({"id": id, "text": f"{text} call"} for id, text in enumerate(texts))
        assert sorted(index.find("name call").ids) == [0, 1]
        assert sorted(index.find("filename call").ids) == [0, 1, 2]
