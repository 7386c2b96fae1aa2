"""Folders that move, patterns that leave files out, and watching."""

import shutil
from pathlib import Path

import pytest

import salton
from salton.cli import main

PAGES = {"a.md": "apple", "guide/b.md": "banana", "guide/c.txt": "cherry", "d.txt": "damson"}


def write(folder, files):
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def held(index):
    return sorted((each["path"], each["text"]) for each in index.stream())


def expected(files, folder="docs"):
    return sorted((f"{folder}/{name}", text) for name, text in files.items())


@pytest.fixture
def built(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("ci/docs", PAGES)
    index = salton.Index.create("ci/index")
    index.sync("ci/docs")
    return sorted(index.match().ids)


def together():
    shutil.move("ci", "live")
    return "live/index", "live/docs"


def copied():
    shutil.copytree("ci", "live")
    return "live/index", "live/docs"


def deployed_apart():
    shutil.copytree("ci/index", "srv/search")
    return "srv/search", shutil.copytree("ci/docs", "app/static/docs")


def folder_alone():
    Path("else").mkdir()
    return "ci/index", shutil.move("ci/docs", "else/docs")


@pytest.mark.parametrize("move", [together, copied, deployed_apart, folder_alone])
def test_a_move_leaves_no_copies_and_no_stale_documents(built, move):
    path, folder = move()
    index = salton.Index.open(path)
    Path(folder, "d.txt").unlink()
    write(folder, changes := {"a.md": "apricot", "e.md": "elder"})
    report = index.sync(folder)
    assert (report.added, report.replaced, report.removed, report.unchanged) == (1, 1, 1, 2)
    assert held(index) == expected({n: t for n, t in (PAGES | changes).items() if n != "d.txt"})
    assert len(set(built) & set(index.match().ids)) == 3
    assert index.sync(Path(folder, "guide")).unchanged == 2 and len(index) == 4


def test_a_renamed_folder_shows_its_new_name_and_frees_its_old_place(built):
    index = salton.Index.open("ci/index")
    index.sync(shutil.move("ci/docs", "ci/manual"))
    assert (held(index), sorted(index.match().ids)) == (expected(PAGES, "manual"), built)
    write("ci/docs", others := {"a.md": "another"})
    index.sync("ci/docs")
    index.sync("ci/manual")
    assert held(index) == expected(others) + expected(PAGES, "manual")


def test_a_link_that_is_pointed_at_each_release(tmp_path):
    index, link = salton.Index.create(tmp_path / "index"), tmp_path / "current"
    releases = {"v1": PAGES, "v2": {"a.md": "apple", "new.md": "nut"}, "v3": {"z.md": "zest"}}
    for name in ("v1", "v2", "v3", "v1"):
        write(tmp_path / name, releases[name])
        link.unlink(missing_ok=True)
        link.symlink_to(name)
        index.sync(link, passages=50)
        assert held(index) == expected(releases[name], "current")


def test_another_folder_is_not_taken_for_a_move(built):
    index = salton.Index.open("ci/index")
    index.sync(shutil.copytree("ci/docs", "second/docs"))
    shutil.rmtree("second")
    write("third/docs", dict.fromkeys(PAGES, "other words"))
    index.sync("third/docs")
    assert len(index) == 12


def test_a_named_file_moves_with_its_index(tmp_path):
    write(tmp_path / "old", {"README.md": "apple"})
    salton.Index.create(tmp_path / "old/index").sync(tmp_path / "old/README.md")
    write(shutil.move(tmp_path / "old", tmp_path / "new"), {"README.md": "apricot"})
    (index := salton.Index.open(tmp_path / "new/index")).sync(tmp_path / "new/README.md")
    assert held(index) == [("README.md", "apricot")]


def test_what_git_ignores_and_patterns_leave_out(tmp_path):
    ignored = {"_build/a.md": "x", "node_modules/p/a.md": "x", "guide/secret.txt": "x"}
    rules = {"docs/guide/.gitignore": "*.txt\n!c.txt\n", ".gitignore": "_build/\n", ".git/HEAD": ""}
    write(tmp_path, rules)
    write(folder := tmp_path / "docs", PAGES | ignored)
    index = salton.Index.create(tmp_path / "index")
    assert index.sync(folder, gitignore=False).added == 7
    report = index.sync(folder, gitignore=True)
    assert held(index) == expected(PAGES) and (report.removed, report.unchanged) == (3, 4)
    assert [note.partition("over ")[2] for note in report.notes] == [
        "what .gitignore names (folders): 1",
        "what .gitignore names (files): 1",
        "node_modules (folders): 1",
    ]
    assert index.sync(folder, include="*.md", exclude=["guide/"]).unchanged == len(index) == 1
    assert len(list(salton.read(folder / "_build"))) == 1


def test_fields_for_every_document(tmp_path):
    write(tmp_path / "docs", PAGES | {"rows.csv": "name\nfig\n"})
    path, arguments = str(tmp_path / "index"), ["--exclude", "*.txt", "--metadata"]
    for tenant in ("acme", "apex"):
        assert main(["index", path, str(tmp_path / "docs"), *arguments, f"tenant={tenant}"]) == 0
        index = salton.Index.open(path)
        assert index.count(where={"tenant": tenant}) == len(index) == 3
        assert not index.search(tenant)
    with pytest.raises(salton.InputError, match="other than id"):
        index.sync(tmp_path / "docs", metadata={"id": 1})


def test_watching_follows_changes_and_outlives_a_bad_file(tmp_path):
    pytest.importorskip("watchfiles")
    write(folder := tmp_path / "docs", PAGES)
    index = salton.Index.create(folder / "index")
    reports = index.watch(folder)
    assert next(reports).added == 4
    write(folder, {"half.json": '[{"name": '})
    assert "nothing was changed" in next(reports).notes[0]
    write(folder, {"half.json": '[{"name": "fig"}]'})
    assert next(report for report in reports if not report.notes).added == 1
    assert index.count("fig") == 1
