"""Closing an index frees it, and no cache keeps what it was given."""

import gc
import sys
import weakref

import pytest
from shard_helpers import WORKERS

import salton
from salton.distributed import ShardedIndex
from salton.schema.analysis.caching import cached_if_short
from salton.segment.reader import Segment


def test_a_cache_keeps_short_texts_only_and_not_all_of_them():
    upper, texts = cached_if_short(str.upper), ["é" * size for size in (5, 1000)]
    before = [sys.getrefcount(text) for text in texts]
    assert list(map(upper, texts)) == ["É" * 5, "É" * 1000]
    assert [sys.getrefcount(text) for text in texts] == [before[0] + 1, before[1]]
    assert all(upper(f"a{number}") == f"A{number}" for number in range(2**15))
    assert [sys.getrefcount(text) for text in texts] == before


@pytest.fixture
def segments(monkeypatch):
    """The segments that are still in memory. The collector of cycles may not run for long."""
    opened, real = weakref.WeakSet(), Segment.__init__

    def watched(self, *arguments):
        real(self, *arguments)
        opened.add(self)

    monkeypatch.setattr(Segment, "__init__", watched)
    gc.disable()
    yield opened
    gc.enable()


def use(index):
    assert index.search("tea", where={"tags": "a"}).ids == [1]
    assert index.match("tea AND green", sort="tags").facets("tags")
    assert "tea" in str(index.search("tea")[0].snippet())


def test_closing_frees_the_segments_and_their_caches(tmp_path, segments):
    for _ in range(2):  # Loading a kernel leaves cycles behind.
        gc.collect()
        with salton.Index.open(tmp_path, create=True) as index:
            index.add([{"id": 1, "text": "green tea", "tags": ["a"]}])
            use(index)
            assert segments
    assert not segments


@pytest.mark.parametrize("scheduler", [None, WORKERS])
def test_closing_frees_the_shards_of_this_process(tmp_path, segments, scheduler):
    (file := tmp_path / "a.jsonl").write_text('{"id": 1, "text": "green tea", "tags": ["a"]}')
    with ShardedIndex.build(tmp_path / "shards", [file], scheduler, shards=2) as index:
        use(index)
        assert segments
    gc.collect()
    assert not segments
