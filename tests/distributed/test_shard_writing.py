"""Adding to shards and deleting from them, held to one index."""

from random import Random

import httpx2
import pytest
from click.testing import CliRunner
from served import TOKEN, serving
from shard_helpers import answer, one_index, pubmed, write_files

import salton
from salton.cli.app import app
from salton.distributed import ShardedIndex, writing

FIRST = [{"id": n, "text": f"tea {'milk ' * (n % 4)}", "code": n % 5} for n in range(30)]
FIRST[0]["code"] = [0.5] * 64  # Stored only at first, so the field stays open to any kind.


def built(folder, files):
    files = write_files(folder / "files", files)
    return ShardedIndex.build(folder / "index", files, shards=3), one_index(files)[0]


@pytest.fixture
def pair(tmp_path):
    return built(tmp_path, {"first.jsonl": FIRST})


def state(index):
    documents = sorted(index.stream(), key=lambda document: document["id"])
    return documents, answer(index.search("tea milk x1", None)), index.info()["fields"]


def change(pair, verb, *args, **options):
    sharded, single = (getattr(index, verb)(*args, **options) for index in pair)
    assert sharded == single
    assert state(pair[0]) == state(pair[1])
    return sharded


def test_any_history_gives_what_one_index_has(pair):
    random, reader = Random(2), ShardedIndex.open(pair[0].path)
    for step in range(6):
        ids = random.sample(range(60), 6)
        change(pair, "add", [{"id": id, "text": "milk", f"new{step // 2}": "tea"} for id in ids])
        change(pair, "add", ["tea without an id", "more tea"])
        change(pair, "delete", random.sample(range(70), 5))
    assert change(pair, "delete", where={"code": 1}) > 0
    assert state(reader) == state(pair[1])
    pair[0].check()


def test_updates(pair):
    assert change(pair, "update", [{"id": n, "code": None, "note": "x1"} for n in range(9)]) == 9
    assert change(pair, "update", {"code": "x1"}, where="milk NOT note:x1") == 16
    before = state(pair[0])
    with pytest.raises(salton.InputError, match="no document has the id 77"):
        pair[0].update([{"id": 1, "text": "coffee"}, {"id": 77, "text": "coffee"}])
    with pytest.raises(salton.InputError, match="in the document with the id 5,"):
        pair[0].update([{"id": n, "text": object() if n == 5 else "tea"} for n in range(9)])
    assert state(pair[0]) == before


def test_a_field_that_changes_its_kind_does_so_in_every_shard(pair):
    change(pair, "add", [{"id": 99, "code": "x1"}])
    assert pair[0].count("code:3") == pair[1].count("code:3") == 6


def test_a_filter_of_delete_uses_the_thesaurus(pair):
    for index in pair:
        index.set_thesaurus([{"term": "dairy", "narrower": ["milk"]}])
    assert change(pair, "delete", where="dairy/exp") == 22


def test_bad_input_changes_no_shard(pair):
    before, documents = state(pair[0]), [{"id": n, "note": "new"} for n in range(25, 40)]
    with pytest.raises(salton.InputError, match="ids are integers"):
        pair[0].add([*documents, {"id": "a"}])
    with pytest.raises(salton.InputError, match="ids are integers"):
        pair[0].delete([1, 2, "3"])
    with pytest.raises(salton.InputError, match="16"):
        pair[0].add([*documents, {"id": 41, "text": object()}])
    assert state(pair[0]) == before
    assert len(change(pair, "add", [*documents, {"id": "a"}], skip_bad=True).skipped) == 1


@pytest.mark.parametrize("commits", [0, 1, 2])
@pytest.mark.parametrize("verb", ["add", "update", "sync"])
def test_a_change_that_is_cut_short_is_completed_by_the_next(
    pair, tmp_path, monkeypatch, verb, commits
):
    given = [
        {"id": n, "note": "tea", "code": "x1"} for n in range(15, 30 if verb == "update" else 40)
    ]
    if verb == "sync":  # Library records are compared with the earlier ones of their ids.
        (tmp_path / "records").mkdir()
        pair = built(tmp_path / "records", {"a.xml": pubmed(dict.fromkeys(range(1, 12), "Tea"))})
        titles = dict.fromkeys(range(5, 20), "Milk")
        text = pubmed(titles, [2]).replace("</Article>", "<Language>eng</Language></Article>")
        given = write_files(tmp_path / "daily", {"1.xml": text})
    commit, left = writing._ShardWriter.commit, iter(range(commits))

    def failing(writer):
        if next(left, None) is None:
            raise KeyboardInterrupt
        commit(writer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing._ShardWriter, "commit", failing)
        getattr(pair[0], verb)(given)
    if commits:
        with pytest.raises(salton.ClusterError, match="cut short"):
            pair[0].count("tea")
    for index in pair:
        getattr(index, verb)(given)
    assert state(pair[0]) == state(pair[1])


def test_pubmeds_update_files_revise_and_withdraw(tmp_path):
    base = {"a.xml": pubmed(dict.fromkeys(range(1, 12), "Tea")), "b.xml": pubmed({3: "Tea, again"})}
    pair = built(tmp_path, base)
    daily = write_files(tmp_path / "daily", {"1.xml": pubmed({2: "Milk", 20: "Tea"}, [3, 4, 5])})
    report, _ = (index.sync(daily) for index in pair)
    assert state(pair[0]) == state(pair[1])
    assert (report.added, report.replaced, report.removed) == (1, 1, 4)
    assert change(pair, "sync", daily).unchanged == 2


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize("shards", [1, 5])
def test_a_build_applies_withdrawals_in_the_order_of_the_files(tmp_path, shards, replace):
    files = {
        "1.xml": pubmed(dict.fromkeys(range(1, 9), "Tea")),
        "2.xml": pubmed({2: "Milk", 3: "Tea, again", 7: "Milk"}, [4, 5, 7, 30, 31]),
        "3.xml": pubmed({}, [3, 6]),
        "4.xml": pubmed({4: "Tea", 6: "Tea with milk", 30: "Tea"}),
    }
    files = write_files(tmp_path / "files", files)
    sharded = ShardedIndex.build(tmp_path / "index", files, shards=shards, replace=replace)
    single, report = one_index(files, replace=replace)
    assert state(sharded) == state(single)
    assert sharded.report == report
    assert {int(each["pmid"]) for each in sharded.stream()} == {1, 2, 4, 6, 8, 30}


def test_commands(pair, tmp_path):
    def run(command, *arguments):
        result = CliRunner().invoke(app, [*command.split(), str(pair[0].path), *arguments])
        assert result.exit_code == 0, result.output
        return result.output

    files = {"more.csv": "id,text\n50,coffee\n", "same.txt": "tea, coffee", "lines": "tea/syn"}
    folder = write_files(tmp_path / "more", files)
    assert run("index", str(folder / "more.csv")).startswith("1 added")
    assert run("delete", "1", "2").startswith("2 deleted")
    run("thesaurus load", str(folder / "same.txt"))
    assert "29" in run("strategy", str(folder / "lines"))
    assert "milk" in run("related", "tea") and "milk" in run("terms", "3")
    assert run("browse") and run("dedupe")
    assert run("update", '{"code": 9}', "--where", "coffee").startswith("1 updated")
    assert run("complete", "co") == run("suggest", "cofee") == "coffee\n"


def test_http(pair):
    with serving(pair[0].path, "--write", token=TOKEN) as server:
        client = httpx2.Client(
            base_url=f"{server.url}/api", headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60
        )

        def ask(verb, **body):
            response = client.post(verb, json=body)
            assert response.status_code == 200, response.text
            return response.json()

        page = client.get("page")
        assert page.json().get("documents") == 30, page.text
        assert ask("add", documents=[{"id": 50, "text": "coffee"}])["added"] == 1
        assert ask("delete", ids=[1, 2])["deleted"] == 2
        assert [hit["id"] for hit in ask("search", q="coffee", picture=9)["hits"]] == [50]
        assert ask("strategy", lines=["tea", "#1 OR coffee"])["lines"][1]["count"] == 29
        assert "coffee" in ask("suggest", q="cofee").values()
        assert "28 hits" in str(ask("explain", match={"q": "tea"}, id=3))
        assert "milk" in str(ask("related", q="tea"))
        assert ask("browse", match={"q": "tea"})["groups"]
        assert ask("update", changes=[{"id": 50, "code": 2}])["updated"] == 1
        refused = client.post("prisma", json={})
        assert (refused.status_code, "across shards" in refused.text) == (400, True)
        client.close()
