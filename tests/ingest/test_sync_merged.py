"""Merging records, and syncing their files afterwards, loses none of them."""

import json
import random

import pytest

import salton
from salton.cli import main


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with salton.Index.create("index") as index:
        yield index


@pytest.fixture
def put(tmp_path):
    def put(name, *records):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text("".join(json.dumps(each) + "\n" for each in records))
        return path

    return put


def paper(id, work=1, **values):
    return {"id": id, "doi": f"10.5555/{work}", "authors": ["Lind, Mara"]} | values


def records(index):
    """Every record, merged or not."""
    held = [each for whole in index.stream() for each in whole.get("merged", [whole])]
    return sorted(held, key=lambda each: each["id"])


@pytest.fixture
def four(index, put):
    """One work from two folders, a named file and a program, merged in two steps."""
    put("f/keep.jsonl", paper("keep", 9))
    put("f/a.jsonl", paper("a", keywords=["ant"]))
    put("g/b.jsonl", paper("b", keywords=["bee"]))
    put("c.jsonl", paper("c", keywords=["cat"]))
    index.sync("f"), index.sync("g"), index.dedupe(merge=True)
    index.sync("c.jsonl"), index.add([paper("d", keywords=["dog"])]), index.dedupe(merge=True)
    assert len(index) == 2


def animals(index):
    return [word for word in ("ant", "bee", "cat", "dog", "elk") if index.count(word)]


@pytest.mark.parametrize(
    ("name", "id", "left"), [("f/a.jsonl", "a", "bee"), ("g/b.jsonl", "b", "ant")]
)
def test_a_changed_file_changes_only_its_own_record(index, put, four, name, id, left):
    put(name, paper(id, keywords=["elk"]))
    report = index.sync(name[0])
    assert animals(index) == [left, "cat", "dog", "elk"]
    assert len(index) == 2 + report.added - report.removed == 5
    assert "came apart" in report.notes[0]
    assert index.dedupe(merge=True).unique == 2 and len(records(index)) == 5


def test_a_file_that_is_removed_and_comes_back(index, put, four, tmp_path):
    before = records(index)
    (tmp_path / "f/a.jsonl").unlink()
    assert index.sync("f").removed == 1
    assert animals(index) == ["bee", "cat", "dog"]
    index.dedupe(merge=True)
    put("f/a.jsonl", paper("a", keywords=["ant"]))
    index.sync(["f", "g"])
    assert records(index) == before


def test_a_new_file_with_the_id_of_a_merged_record(index, put, four):
    put("h/new.jsonl", paper("a", 2, keywords=["elk"]))
    index.sync("h")
    assert animals(index) == ["bee", "cat", "dog", "elk"]


def test_an_older_export_of_a_merged_record_erases_no_later_original(index):
    index.add([paper("a"), paper("b")])
    index.dedupe(merge=True), index.export("old.jsonl")
    index.add([paper("c")]), index.dedupe(merge=True)
    index.sync("old.jsonl")
    assert records(index) == [paper("a"), paper("b"), paper("c")]


def test_what_was_set_on_a_merged_record_outlives_another_records_file(index, put, four):
    index.add([index.get("a") | {"decision": "include"}])
    put("g/b.jsonl", paper("b"))
    index.sync("g")
    assert index.get("a") == paper("a", keywords=["ant"], decision="include")


@pytest.mark.parametrize("seed", range(8))
def test_any_history_holds_the_records_that_it_would_without_merging(index, put, seed):
    generator = random.Random(seed)
    names = ["f/a.jsonl", "f/b.jsonl", "g/c.jsonl", "g/d.jsonl", "e.jsonl"]
    for name in names:
        put(name)
    with salton.Index.temporary() as plain:
        for step in range(20):
            name = generator.choice(names)
            ids = [f"{name}{n}" for n in generator.sample(range(3), generator.randint(0, 3))]
            path = put(name, *(paper(id, generator.randrange(3), step=step) for id in ids))
            if "/" in name and generator.random() < 0.2:
                path.unlink()
            sources = generator.sample(["f", "g", "e.jsonl"], generator.randint(1, 3))
            for each in index, plain:
                each.sync(sources, allow_empty=True)
            if generator.random() < 0.6:
                index.dedupe(merge=True)
            held, wanted = records(index), records(plain)
            # A named export's earlier version stays inside the record that it was merged into.
            assert [each for each in wanted if each not in held] == []
            assert all(each["id"].startswith("e") for each in held if each not in wanted)


@pytest.mark.parametrize("own", ["2024-03-01", True, ["x", "y"], {"by": "me"}, [{"id": "z"}] * 2])
@pytest.mark.parametrize("owners", ["ab", "b", "c"])
def test_a_key_named_merged_is_the_users_own(index, own, owners):
    documents = [paper("a"), paper("b"), paper("c", 2)]
    documents = [each | {"merged": own} if each["id"] in owners else each for each in documents]
    index.add(documents)
    index.dedupe(merge=True)
    index.add([paper("d")]), index.dedupe(merge=True)
    whole = index.get("a") or index.get("b")
    assert sorted(whole["merged_records"], key=str) == [*documents[:2], paper("d")]
    assert (index.get("c") if owners == "c" else whole)["merged"] == own


def test_merging_is_refused_if_no_key_is_free(index):
    index.add(documents := [paper(id, merged=1, merged_records=2) for id in "ab"])
    with pytest.raises(salton.InputError, match="rename"):
        index.dedupe(merge=True)
    assert [index.get("a"), index.get("b")] == documents


def test_a_filter_is_a_wall(index, capsys):
    index.add(paper(id, tenant=id[0], title="Tea") for id in ("x1", "x2", "y1", "y2"))
    assert index.dedupe(where={"tenant": "y"}).records == 2
    assert main(["dedupe", "index", "--where", "tenant:x", "--merge", "--list"]) == 0
    out = capsys.readouterr().out
    assert "x2" in out and "y1" not in out
    assert sorted(each["id"] for each in index.stream()) == ["x1", "y1", "y2"]
    assert [each["id"] for each in index.get("x1")["merged"]] == ["x1", "x2"]
