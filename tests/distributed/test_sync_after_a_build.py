"""A build leaves what `sync` needs, so that both together do what they do on one index."""

import shutil

import pytest
from shard_helpers import one_index, pubmed, write_files

from salton.cli import main
from salton.distributed import ShardedIndex, writing
from salton.distributed.recording import SHARES
from salton.storage.folder import Folder

NOTES = {f"{n}.md": f"# Note {n}\n\n" + f"Tea number {n} is hot. " * 9 for n in range(5)}


def documents(index):
    return sorted(index.stream(), key=lambda document: document["id"])


def built(tmp_path, sources, **options):
    sharded = ShardedIndex.build(tmp_path / "index", sources, shards=3, **options)
    return sharded, one_index(sources, **options)[0]


def synced(pair, sources, **options):
    sharded, single = (index.sync(sources, **options) for index in pair)
    assert documents(pair[0]) == documents(pair[1])
    for report in (sharded, single):
        report.skipped = list(map(str, report.skipped))
    assert sharded == single
    return sharded


def test_options_are_remembered_and_files_followed(tmp_path):
    folder = write_files(tmp_path / "notes", NOTES)
    pair = built(tmp_path, folder, passages=12, exclude=["4.md"])
    report = synced(pair, folder)
    assert (report.added, report.replaced, report.unchanged) == (0, 0, len(pair[0]))
    (folder / "0.md").unlink()
    write_files(folder, {"1.md": "Milk.", "new.md": NOTES["3.md"]})
    assert synced(pair, folder).removed > 4
    assert not any(SHARES in Folder(path).read().attachments for path in pair[0].shards)
    assert synced(pair, folder, passages=None).added == 4


def test_a_folder_that_has_moved_is_known_again(tmp_path):
    pair = built(tmp_path, write_files(tmp_path / "notes", NOTES), passages=12)
    (tmp_path / "elsewhere").mkdir()
    moved = shutil.move(tmp_path / "notes", tmp_path / "elsewhere")
    assert synced(pair, moved).unchanged == len(pair[0])


def test_a_table_that_is_named_only_adds(tmp_path):
    table = write_files(tmp_path / "in", {"a.csv": "sku,text\nx,tea\ny,milk\n"}) / "a.csv"
    pair = built(tmp_path, table, id="sku")
    table.write_text("sku,text\nx,coffee\nz,water\n")
    synced(pair, table)
    assert [each["id"] for each in documents(pair[0])] == ["x", "y", "z"]


def test_files_with_bad_records_are_tried_again(tmp_path):
    files = {
        "a.jsonl": [{"id": 1, "text": "tea"}],
        "b.jsonl": [{"id": 1, "text": "milk"}, {"id": 2, "text": "milk"}],
        "c.jsonl": '{"id": 3, "text": "tea"}\n{broken\n',
        "d.jsonl": [{"id": 4, "text": "tea"}],
    }
    pair = built(tmp_path, folder := write_files(tmp_path / "in", files), skip_bad=True)
    assert len(synced(pair, folder, skip_bad=True).skipped) == 2


@pytest.mark.parametrize("replace", [False, True])
def test_withdrawn_records_and_versions(tmp_path, replace):
    files = {
        "1.xml": pubmed(dict.fromkeys(range(1, 9), "Tea")),
        "2.xml": pubmed({2: "Milk", 3: "Tea, again"}, [4, 5]),
    }
    pair = built(tmp_path, folder := write_files(tmp_path / "in", files), replace=replace)
    assert synced(pair, folder, replace=replace).added == 0
    write_files(folder, {"3.xml": pubmed({9: "Tea"}, [3, 6])})
    synced(pair, folder, replace=replace)
    (folder / "2.xml").unlink()
    synced(pair, folder, replace=replace)
    assert pair[0].count("pmid:4") == 1


def test_a_first_sync_that_is_cut_short_loses_no_id(tmp_path, monkeypatch):
    pair = built(tmp_path, folder := write_files(tmp_path / "notes", NOTES), passages=12)
    (folder / "0.md").unlink()
    commit = writing._ShardWriter.commit

    def all_but_the_first(writer):
        if writer.path == pair[0].shards[0]:
            raise KeyboardInterrupt
        commit(writer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writing._ShardWriter, "commit", all_but_the_first)
        pair[0].sync(folder)
    (folder / "1.md").unlink()
    for index in pair:
        index.sync(folder)
    assert documents(pair[0]) == documents(pair[1])


def test_the_command_that_built_shards_can_be_run_again(tmp_path, capsys):
    def run(*options):
        status = main(["index", str(tmp_path / "index"), str(folder), *options])
        return status, "".join(capsys.readouterr())

    folder = write_files(tmp_path / "notes", NOTES)
    same = "--shards", "2", "--passages", "12", "--language", "german", "--field", "title:text:3"
    assert "in 2 shards" in run(*same)[1]
    write_files(folder, {"new.md": "Milk."})
    assert run(*same)[1].startswith("1 added")
    assert "0 added" in run()[1]
    for other in (["--shards", "3"], ["--language", "french"], ["--field", "new:number"]):
        status, said = run(*other)
        assert (status, "build a new one" in said) == (1, True)


def test_topics_are_run_on_shards(tmp_path, capsys):
    pair = built(tmp_path, write_files(tmp_path / "notes", NOTES))
    (topics := tmp_path / "topics.tsv").write_text("1\ttea number 3\n")
    runs = [(main(["run", str(each.path), str(topics)]), capsys.readouterr().out) for each in pair]
    assert runs[0] == runs[1] and runs[0][1].count("\n") == 5
    (qrels := tmp_path / "qrels").write_text(f"1 0 {documents(pair[0])[3]['id']} 1\n")
    assert main(["eval", str(pair[0].path), str(topics), str(qrels), "--measure", "RR"]) == 0
    assert "1.0000" in capsys.readouterr().out
