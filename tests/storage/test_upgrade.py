"""An outdated index is indexed again with all that it held, whatever happens meanwhile."""

import errno
import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

import format1_fixtures as fixtures
import pytest
import Stemmer
from disk_steps import before_each_step
from live_helpers import contents, data_files, named_files, without_syncs
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex
from salton.indexing import fingerprint
from salton.ingest import ledger
from salton.schema import fields, kinds
from salton.storage import writing
from salton.storage.folder import Folder

INDEXES = Path(__file__).parents[1] / "indexes"
REAL_STEMMER = Stemmer.Stemmer
TEXTS = ["international trade", "internationally known", "green tea", "trade winds"]


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Where copies go."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with without_syncs():
        yield folder


@pytest.fixture
def copied(tmp_path):
    numbers = count()
    return lambda source: shutil.copytree(INDEXES / source, tmp_path / str(next(numbers)))


@pytest.fixture
def path(copied):
    return copied("format-1-full")


class OtherStemmer:
    """As PyStemmer 3.0 differs from 3.1."""

    def __init__(self, *arguments):
        self.real = REAL_STEMMER(*arguments)

    def stemWords(self, words):
        return ["intern" if stem == "internat" else stem for stem in self.real.stemWords(words)]

    def stemWord(self, word):
        return self.stemWords([word])[0]


@pytest.fixture
def install(monkeypatch):
    """Changes the stemmer, as starting the program in another environment would."""

    def install(stemmer):
        monkeypatch.setattr(Stemmer, "Stemmer", stemmer)
        fingerprint.fingerprint.cache_clear()
        fields._analyzer.cache_clear()

    yield install
    install(REAL_STEMMER)


@pytest.fixture
def foreign(tmp_path, install):
    """An index that the other stemmer wrote."""
    install(OtherStemmer)
    with salton.Index.create(tmp_path / "foreign") as index:
        index.add(TEXTS * 5)
        index.delete([0])
        index.set_thesaurus([{"term": "tea", "synonyms": ["chai"]}])
    install(REAL_STEMMER)
    return index.path


def files_of(path):
    return {each.name: each.read_bytes() for each in path.iterdir() if each.suffix != ".lock"}


def refuse_writing(monkeypatch, path):
    """Permissions would not stop root, who runs the tests in a container."""
    real = writing.writer_lock

    def lock(folder, timeout):
        if folder.is_relative_to(path):
            raise salton.StorageError(errno.EROFS, "Read-only file system", str(folder))
        return real(folder, timeout)

    monkeypatch.setattr(writing, "writer_lock", lock)


expected = cache(fixtures.live_documents)


def assert_whole(index):
    held = contents(index)
    array, merged, single = held.pop(200)["bulk"], held.pop(9001), held.pop(9003)
    assert held == expected() and len(index) == len(held) + 3
    assert list(map(type, held[130]["bulk"])) == list(map(type, fixtures.RARE))
    assert (array.dtype, array.tolist()) == ("float32", [0, 1, 2])
    assert merged["merged"] == [fixtures.FILES["a.jsonl"][0], *fixtures.FILES["b.jsonl"]]
    assert single == fixtures.FILES["a.jsonl"][1]
    assert index.count("demeure/syn") == index.count("maison OR jardins") > 0


def test_every_document_and_setting_is_kept(path):
    steps = []
    index = salton.Index.open(path, progress=lambda *step: steps.append(step), **fixtures.SETTINGS)
    assert_whole(index)
    index.check()
    assert (steps[0], steps[-1]) == (("upgrading", 0, 139), ("upgrading", 139, 139))
    info = index.info()
    assert (info["language"], len(info["stopwords"]), info["deleted"]) == ("french", 3, 0)
    assert info["fields"]["title"] == {"kind": "text", "weight": 3, "default": True}
    assert (info["fields"]["note"]["default"], info["fields"]["odd"]["kind"]) == (False, "stored")
    assert [each["optimized"] for each in info["segments"]] == [True, False, False, False]
    assert index.search("Où été maison").ids == index.search("maison").ids
    assert data_files(path) == named_files(path)
    index.add(["automatique"])
    assert index.match("automatique").ids == [9004]


def test_it_answers_as_a_new_index_does(path):
    index = salton.Index.open(path)
    with salton.Index.temporary(**fixtures.SETTINGS) as new:
        new.add(index.stream())
        new.set_thesaurus(fixtures.THESAURUS)
        assert list(index.thesaurus) == list(new.thesaurus)
        for text in "information élève", "demeure", "σπίτι":
            old, wanted = index.search(text, 30), new.search(text, 30)
            assert (old.ids, list(old.scores)) == (wanted.ids, list(wanted.scores))
        query = 'tags:"etage 1" AND code:10..90 AND sold:2020-05 AND organic:true AND note:hors0'
        assert index.match(query).ids == new.match(query).ids != []


def test_the_log_and_what_was_learned_are_kept(path, copied):
    index = salton.Index.open(path)
    assert index.request_log.kept and index.request_log.queries() == fixtures.LOGGED
    learned = [each["queries"] for each in index.info()["request_clusters"]]
    assert learned == [54, 52, 52, 51, 50, 48, 48, 23, 22, 22]
    with index.transaction() as changes:
        assert changes.attachment("request-log") == b"%d" % fixtures.LOG_LIMIT
        assert changes.attachment("note") == b"a program's own"
    assert salton.Index.open(copied("format-1")).info()["segments"][0]["cluster_size"] == 128


def test_the_ledger_is_kept_and_its_merges_lose_nothing(path, tmp_path):
    index, notes = salton.Index.open(path), tmp_path / "notes"
    with index.transaction() as changes:
        known = ledger.load(changes)
        known.files = {
            bytes(notes / name[-7:].decode()): each for name, each in known.files.items()
        }
        ledger.save(changes, known)
    changed = fixtures.FILES["a.jsonl"][0] | {"title": "loutre"}
    fixtures.write_files(notes, fixtures.FILES | {"a.jsonl": [changed]})
    index.sync(notes)
    assert [index.count(word) for word in ("loutre", "abeille", "fourmi", "seul")] == [1, 1, 0, 0]


def test_a_kill_at_every_step(path, copied):
    before, left_behind = files_of(path), []
    with before_each_step(lambda *_: left_behind.append(copied(path))):
        salton.Index.open(path)
    are_old = [files_of(each).items() >= before.items() for each in left_behind]
    assert are_old == sorted(are_old, reverse=True) and 20 < sum(are_old) < len(are_old)
    for remains in left_behind:
        assert_whole(index := salton.Index.open(remains))
        index.delete([0])
        assert data_files(remains) == named_files(remains)


def test_a_full_disk_at_every_step(foreign, copied):
    before = files_of(foreign)
    salton.Index.temporary()  # The fingerprint is worked out.
    for failing in count():
        path, steps = copied(foreign), count()

        def fill(name, *_, steps=steps, failing=failing):
            if next(steps) >= failing and name != "unlink":
                raise OSError(errno.ENOSPC, "No space left on device")

        try:
            with before_each_step(fill):
                index = salton.Index.open(path)
            break
        except salton.StorageError as error:
            assert "is unchanged" in str(error) and files_of(path).items() >= before.items()
    assert failing > 5 and len(index.search("international").ids) == 9


def test_damage_is_named_and_changes_nothing(path):
    file = max(path.glob("*.segment"), key=os.path.getsize)
    file.write_bytes(file.read_bytes()[:100] + b"!" + file.read_bytes()[101:])
    before = files_of(path)
    with pytest.raises(salton.CorruptIndexError, match=file.name):
        salton.Index.open(path)
    assert files_of(path) == before


def test_a_value_that_would_be_refused_today_stays_stored(path, monkeypatch, caplog):
    row = kinds.KINDS["number"]

    def stricter(item, parse):
        return row.to_key(None if item == 0.25 else item, parse)

    monkeypatch.setitem(kinds.KINDS, "number", replace(row, to_key=stricter))
    assert_whole(index := salton.Index.open(path))
    assert "'price'" in caplog.text and index.match("price:0..0.5").ids == [0, 2]
    index.optimize()
    assert_whole(index)


def test_one_of_several_openers_does_the_work(path):
    generation = Folder(path).read_any().generation
    with ThreadPoolExecutor(3) as pool:
        for index in pool.map(salton.Index.open, [path] * 3):
            assert_whole(index)
    assert Folder(path).read().generation == generation + 1


def test_another_stemmer_is_noticed_once(foreign):
    index = salton.Index.open(foreign)
    assert len(index.search("international").ids) == 9 and index.count("chai/syn") == 5
    upgraded = files_of(foreign)
    salton.Index.open(foreign).check()
    assert files_of(foreign) == upgraded


@pytest.mark.parametrize("changed", ["unicodedata.unidata_version", "REVISION", "_regex_tables"])
def test_other_tables_are_noticed(changed, monkeypatch, install):
    before = fingerprint.fingerprint("none")
    monkeypatch.setattr(f"salton.indexing.fingerprint.{changed}", str)
    monkeypatch.setattr(fingerprint, "_INSTALLED", ["other files"])
    install(REAL_STEMMER)
    assert fingerprint.fingerprint("none") != before


def test_learned_stems_follow_the_stemmer(foreign, install):
    install(OtherStemmer)
    with salton.Index.open(foreign) as index, index.transaction() as changes:
        changes.attach("request-clusters", b'{"queries":9,"sizes":{"intern":5,"tea":4}}')
    install(REAL_STEMMER)
    learned = salton.Index.open(foreign).info()["request_clusters"]
    stem = REAL_STEMMER("english").stemWord("international")
    assert learned == [{"stem": stem, "queries": 5}, {"stem": "tea", "queries": 4}]


def test_two_installations_do_not_undo_each_other(foreign, install):
    reader = salton.Index.open(foreign)
    install(OtherStemmer)
    salton.Index.open(foreign).add(["international law"])
    theirs = files_of(foreign)
    install(REAL_STEMMER)
    assert len(reader.search("international", 20).ids) == 10 and files_of(foreign) == theirs
    reader.add(["international waters"])
    assert len(reader.search("international", 20).ids) == 11


def test_a_read_only_index_is_searched_through_one_copy(path, monkeypatch, temporary, tmp_path):
    before = files_of(path)
    with monkeypatch.context() as patch:
        refuse_writing(patch, path)
        assert_whole(index := salton.Index.open(path))
        index.check()
        index.backup(tmp_path / "backup")
        salton.Index.open(path, progress=pytest.fail)
        for name in "*.segment", "manifest":  # The system clears temporary files.
            next(temporary.rglob(name)).unlink()
            assert_whole(salton.Index.open(path))
        with pytest.raises(salton.StorageError):
            index.delete([0])
    assert files_of(path) == before
    assert_whole(salton.Index.open(tmp_path / "backup"))
    salton.Index.open(path)
    assert not list(temporary.rglob("*.segment"))


def test_check_reads_the_original_and_not_only_its_copy(path, monkeypatch):
    refuse_writing(monkeypatch, path)
    index, file = salton.Index.open(path), next(path.glob("*.live"))
    file.write_bytes(bytes(file.stat().st_size))
    with pytest.raises(salton.CorruptIndexError, match=file.name):
        index.check()


@pytest.mark.parametrize("is_read_only", [False, True])
def test_shards(copied, monkeypatch, is_read_only):
    path = copied("format-1-shards")
    if is_read_only:
        refuse_writing(monkeypatch, path)
    documents = [each for each in fixtures.shard_documents() if each["id"] != "s7"]
    with ShardedIndex.open(path) as index, salton.Index.temporary(fields={"odd": "stored"}) as new:
        new.add(documents)
        index.check()
        assert contents(index) == contents(new) and index.info()["documents"] == 29
        old, wanted = (each.search("international maison", 30) for each in (index, new))
        assert (old.ids, list(old.scores)) == (wanted.ids, list(wanted.scores))
        for shard in index.shards:
            assert fingerprint.is_current(Folder(shard).read_any()) != is_read_only


def test_workers_must_stem_as_the_client_does(copied, monkeypatch):
    with ShardedIndex.open(copied("format-1-shards"), WORKERS) as index:
        monkeypatch.setattr("salton.distributed.shard.fingerprint", lambda language: "another")
        with pytest.raises(salton.ClusterError, match="PyStemmer"):
            index.search("international")
