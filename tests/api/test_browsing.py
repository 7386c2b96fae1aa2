"""Scatter/gather, a document's terms, and related terms."""

import json
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

import salton
from salton.api.tools.browse import related, sample
from salton.api.tools.browse.reading import hits_of
from salton.api.tools.browse.scatter import nearest
from salton.cli import main
from salton.errors import QueryError
from salton.schema.analysis.words import ranked_words
from salton.search.boolean.plan import AllOf
from salton.search.planner import Planner
from salton.segment.lookup import ids_of

COLLECTIONS = Path(__file__).parents[3] / "shared/data/collections"
TOPICS = {
    "kitchen": ["olive oil", "garlic", "onion", "roasting", "pepper", "oven", "basil", "crème"],
    "space": ["solar wind", "orbit", "comet", "rockets", "planet", "nebula", "launch", "crater"],
    "music": ["string quartet", "violin", "chords", "tempo", "sonata", "piano", "choir", "opera"],
}
FILLERS = ["the", "of", "and", "with", "report", "notes", "2020"]


def documents(count=240):
    random = Random(1)
    for number in range(count):
        topic = random.choice(list(TOPICS))
        terms = random.choices(TOPICS[topic], range(8, 0, -1), k=6)
        text = " ".join(f"{term} {random.choice(FILLERS)}" for term in terms)
        yield {"id": f"{topic}-{number}", "text": text, "year": 2000 + number % 20}


def scrambled(index):
    """The same documents, in another order and in several segments with deleted rows."""
    given = list(documents())
    Random(2).shuffle(given)
    index.add([{"year": 1, "text": "garlic comet sonata zebra", "id": str(n)} for n in range(150)])
    for start in range(0, len(given), 70):
        index.add(given[start : start + 70])
    index.add(given[:20])
    index.delete([str(n) for n in range(150)])
    return index


@pytest.fixture(scope="module")
def index():
    with salton.Index.temporary() as index:
        index.add(documents())
        yield index


@pytest.fixture(scope="module")
def other():
    with salton.Index.temporary(cluster_size=4) as index:
        yield scrambled(index)


def described(step):
    return [(each.terms, each.typical.ids, each.results.ids) for each in step]


def topics_of(group):
    return {id.partition("-")[0] for id in group.results.ids}


def test_the_groups_are_the_topics_and_their_labels_name_them(index):
    step = index.browse(groups=3)
    assert [group.number for group in step] == [1, 2, 3]
    assert [group.size for group in step] == sorted((group.size for group in step), reverse=True)
    for group in step:
        (topic,) = topics_of(group)
        assert group.terms[0] in TOPICS[topic][:2]
        assert TOPICS[topic][0] in group.terms
        assert set(group.terms) <= set(TOPICS[topic])
        assert len(group.typical) == 3
        assert set(group.typical.ids) <= set(group.results.ids)
        assert 1 >= group.typical.scores[0] >= group.typical.scores[2] > 0.5
        assert group.typical[0].snippet().spans


@pytest.mark.parametrize("most", [2500, 60])
def test_every_hit_is_in_one_group_whatever_the_layout(most, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_DOCUMENTS", most)
    with salton.Index.temporary() as index, salton.Index.temporary(cluster_size=4) as other:
        index.add(documents())
        scrambled(other)
        for query, path in [(None, ""), (None, "1,3/2,1"), ("NOT garlic", "2")]:
            step = index.browse(query, groups=4, path=path)
            assert described(step) == described(other.browse(query, groups=4, path=path))
            ids = [id for group in step for id in group.results.ids]
            assert sorted(ids) == sorted(step.results.ids)
            assert len(set(ids)) == step.total == step.results.total
            assert path or step.total == index.count(query or "id:*")


def test_a_path_leads_back_to_its_step(index):
    first = index.browse("year:2005..2015")
    second = first.gather(3, first[0], 3)
    third = second.gather(2)
    assert (first.path, second.path, third.path) == ("", "1,3", "1,3/2")
    assert second.total == first[0].size + first[2].size
    assert third.trail == ((first[0], first[2]), (second[1],))
    with salton.Index.open(index.path) as again:
        assert described(again.browse("year:2005..2015", path=" 3, 1/2/")) == described(third)


def test_any_results_can_be_browsed_and_keep_their_order_and_scores(index):
    for results in index.search("garlic comet", k=40), index.match("piano OR oven", sort="-year"):
        step = index.browse(results, groups=2)
        assert step.results.ids == results.ids
        for group in step:
            own = [hit for hit in results if hit.id in set(group.results.ids)]
            assert group.results.ids == [hit.id for hit in own]
            assert list(group.results.scores) == [hit.score for hit in own]
            assert sum(group.results.facets("year", None).values()) == group.size


def test_a_filter_holds_at_every_step(index):
    step = index.browse(where={"year": 2003}, groups=2, path="1,2")
    assert {hit.doc["year"] for group in step for hit in [*group.results, *group.typical]} == {2003}


def test_a_step_keeps_its_commit():
    with salton.Index.temporary() as index:
        index.add(documents(30))
        step = index.browse(groups=2)
        index.delete(where="id:*")
        assert step.gather(1, 2).total == 30
        assert list(index.browse()) == []


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([], []),
        (["", "the"], [("other", 2)]),
        (["tea"], [("tea", 1)]),
        (["tea"] * 60, [("tea", 60)]),
        (
            ["Crème brûlée", "crème brûlée", "Straße", "7"],
            [("crème brûlée", 2), ("straße", 1), ("other", 1)],
        ),
        (["北京烤鸭", "北京烤鸭", "чай"], [("北京烤鸭", 2), ("чай", 1)]),
    ],
)
def test_small_and_odd_sets(texts, expected):
    with salton.Index.temporary() as index:
        index.add(texts)
        assert [(group.label, group.size) for group in index.browse()] == expected


def test_documents_without_text_form_one_group():
    with salton.Index.temporary() as index:
        index.add([{"year": 1}, {"year": 2}])
        assert [(group.label, group.results.ids) for group in index.browse()] == [("other", [0, 1])]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"groups": 1}, "from 2 up"),
        ({"groups": 51}, "at most 50"),
        ({"path": "9"}, "no group 9: the first step has 8"),
        ({"path": "1/0"}, "from 1 up"),
        ({"path": "1;2"}, "cannot read the path"),
        ({"path": "1//2"}, "cannot read the path"),
        ({"path": [1]}, "a path is text"),
        ({"path": "1/" * 21}, "at most 20 steps"),
    ],
)
def test_bad_options_are_refused(index, options, message):
    with pytest.raises(QueryError, match=message):
        index.browse(**options)


def test_misuse_is_refused(index):
    step = index.browse()
    with pytest.raises(QueryError, match="some groups"):
        step.gather()
    with pytest.raises(QueryError, match="another step"):
        step.gather(1).gather(step[0])
    with pytest.raises(QueryError, match="give where= to the search"):
        index.browse(index.search("garlic"), where="comet")


def stems_by_id(index):
    analyzer = index._commits.searcher().snapshot.schema.analyzer
    return {doc["id"]: analyzer.stems(ranked_words(doc["text"])) for doc in index.stream()}


def test_documents_go_to_the_centre_that_a_plain_sum_picks(other):
    snapshot, stems, random = other._commits.searcher().snapshot, stems_by_id(other), Random(3)
    known = sorted({stem for own in stems.values() for stem in own})
    centres = [{stem: random.random() for stem in random.sample(known, 3)} for _ in range(4)]
    mean = np.mean([len(own) for own in stems.values()])
    members = Planner(snapshot).plan(AllOf(), "year:>2002").find().bitmap
    ids = ids_of(snapshot, hits_of(snapshot, members))
    for id, chosen in zip(ids, nearest(snapshot, members, centres), strict=True):
        counts, norm = Counter(stems[id]), 1.2 * (0.25 + 0.75 * len(stems[id]) / mean)
        sums = [
            sum(weight * counts[stem] / (counts[stem] + norm) for stem, weight in centre.items())
            for centre in centres
        ]
        assert chosen == (np.argmax(sums) if max(sums) else 4)


@pytest.mark.skipif(not COLLECTIONS.exists(), reason="needs ../shared/data")
def test_three_real_collections_come_apart():
    with salton.Index.temporary() as index:
        for name in "med", "cisi", "cranfield":
            lines = (COLLECTIONS / name / "corpus.jsonl").read_text().splitlines()
            index.add({**doc, "id": f"{name}-{doc['id']}"} for doc in map(json.loads, lines))
        sources = [Counter(id[:2] for id in group.results.ids) for group in index.browse(groups=3)]
        assert sum(max(each.values()) for each in sources) > 0.97 * len(index)


def test_terms_join_the_forms_of_a_word_and_leave_out_stop_words():
    with salton.Index.temporary(fields={"note": "stored"}) as index:
        text = "The cafés of Paris: a café, more cafés, and running water."
        index.add([{"id": 1, "text": text, "tags": ["Water"], "note": "hidden", "year": 2020}])
        terms = index.terms(1)
        assert list(terms.items()) == [("cafés", 3), ("water", 2), ("paris", 1), ("running", 1)]
        with pytest.raises(QueryError, match="no document has the id 2"):
            index.terms(2)


@pytest.mark.parametrize("cost", [0, 10**9], ids=["documents", "postings"])
@pytest.mark.parametrize("term", ["garlic", "Rockets", "olive oil", "report", "zebra", ""])
def test_related_is_jaccard(other, term, cost, monkeypatch):
    monkeypatch.setattr(related, "_COST_OF_READING", cost)
    monkeypatch.setattr(related, "_CANDIDATES_GROWTH", 2)
    analyzer, holders = other._commits.searcher().snapshot.schema.analyzer, {}
    for id, stems in stems_by_id(other).items():
        for stem in stems:
            holders.setdefault(stem, set()).add(id)
    own = analyzer.query_stems(term)
    given = set.intersection(*[holders.get(stem, set()) for stem in own] or [set()])
    expected = sorted(
        (-len(given & ids) / len(given | ids), stem, len(given & ids))
        for stem, ids in holders.items()
        if given & ids and stem not in own and stem not in analyzer.stopwords
    )
    found = other.related(term, k=5)
    stems = [analyzer.query_stems(each.term)[0] for each in found]
    assert [
        (-f.score, stem, f.documents) for f, stem in zip(found, stems, strict=True)
    ] == expected[:5]


@pytest.mark.parametrize("cost", [0, 10**9])
def test_related_terms_are_words_in_any_script(cost, monkeypatch):
    monkeypatch.setattr(related, "_COST_OF_READING", cost)
    with salton.Index.temporary() as index:
        index.add(["tea pâtisseries", "tea pâtisseries 北京", "milk"])
        assert [each.term for each in index.related("tea")] == ["pâtisseries", "北京"]
        assert index.related("北京", k=1) == [("pâtisseries", 0.5, 1)]


def test_commands(index, capsys):
    def printed(command, *arguments, status=0):
        assert main([command, str(index.path), *arguments]) == status
        return "".join(capsys.readouterr())

    step = index.browse(index.search("garlic comets", k=50), groups=3, path="1,2")
    arguments = ["garlic comets", "--ranked", "-k", "50", "--groups", "3", "--path", "1,2"]
    assert f"1. {step[0].label}  ({step[0].size})" in printed("browse", *arguments)
    assert printed("browse", *arguments, "--format", "ids").split() == step.results.ids
    data = json.loads(printed("browse", *arguments, "--format", "json"))
    assert [group["terms"] for group in data["groups"]] == [list(group.terms) for group in step]
    assert "240 documents in 8 groups" in printed("browse")
    assert "0 documents" in printed("browse", "zebra")
    assert "needs a QUERY" in printed("browse", "--ranked", status=2)
    id = step.results.ids[0]
    term, count = next(iter(index.terms(id).items()))
    assert printed("terms", id, "-k", "1", "--format", "csv") == f"term,count\n{term},{count}\n"
    assert printed("related", "olive", "-k", "1").split()[3:5] == ["oil", "1.0"]


@pytest.mark.parametrize("query", ["garlic OR comet", "garl* OR comet", '"olive oil" OR comet'])
def test_the_results_of_a_group_count_that_group(query):
    with salton.Index.temporary() as index:
        index.add(documents())
        step = index.browse(query, groups=3)
        assert len(step) > 1
        assert [group.results.total for group in step] == [group.size for group in step]
        assert step.gather(1).results.total == step[0].size
