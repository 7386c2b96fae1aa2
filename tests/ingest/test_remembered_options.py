"""A file or folder is read again with the options that it had."""

import shutil
from datetime import date
from pathlib import Path

import pytest
from live_helpers import without_syncs

import salton
from salton.cli import main

OPTIONS = {"passages": 3, "exclude": ["private.md"], "metadata": {"on": date(2024, 3, 1)}}


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/tea.md").write_text("Warm the pot.\n\nPour it out.")
    Path("docs/private.md").write_text("Secret blend.")
    with without_syncs():
        index = salton.Index.create("my")
        assert index.sync("docs", **OPTIONS).added == 2
        yield index


def test_a_later_run_keeps_passages_exclusions_and_metadata(index):
    report = index.sync("docs")
    assert (report.unchanged, len(index)) == (2, 2)
    assert report.notes[0].startswith("read as before, with exclude=['private.md'], metadata=")
    Path("docs/new.md").write_text("Add the milk.\n\nStir it well.")
    assert index.sync("docs/new.md").added == 2
    assert index.sync("docs").unchanged == index.count("on:2024-03-01") == len(index) == 4


def test_an_option_replaces_only_itself(index):
    index.sync("docs", passages=None)
    assert index.sync("docs").unchanged == index.count("on:*") == len(index) == 1


def test_the_command_remembers_until_it_is_told_to_forget(index):
    assert main(["index", "my", "docs"]) == 0
    assert (len(index), index.count("secret")) == (2, 0)
    assert main(["index", "my", "docs", "--forget-options"]) == 0
    assert (len(index), index.count("secret"), index.count("on:*")) == (2, 1, 0)
    assert index.sync("docs").notes == []


@pytest.mark.parametrize("with_index", [False, True])
def test_options_follow_a_folder_that_moves(index, with_index):
    Path("elsewhere").mkdir()
    shutil.move("docs", "elsewhere")
    if with_index:
        index = salton.Index.open(shutil.copytree("my", "elsewhere/my"))
    assert index.sync("elsewhere/docs").unchanged == len(index) == 2


def test_a_table_keeps_its_column_of_ids(index):
    Path("shop.csv").write_text("SKU,Price\nA1,4\n")
    index.sync("shop.csv", id="SKU")
    index.sync("docs")
    Path("shop.csv").write_text("SKU,Price\nA1,5\n")
    assert index.sync("shop.csv").replaced == 1 and index.get("A1")["price"] == 5


@pytest.mark.parametrize("paths", [["docs", "other.md"], "."])
def test_files_with_different_options_are_not_read_alike_unasked(index, paths):
    Path("other.md").write_text("Cocoa.")
    with pytest.raises(salton.InputError, match="not all indexed with the same exclude"):
        index.sync(paths)
    assert index.sync(paths, **OPTIONS).added == 1


def test_a_splitter_must_be_given_again(index):
    index.sync("docs", splitter=str.split)
    with pytest.raises(salton.InputError, match="splitter"):
        index.sync("docs")
    index.sync("docs", passages=100)
    assert index.sync("docs").unchanged == len(index) == 1
