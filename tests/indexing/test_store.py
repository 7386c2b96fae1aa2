"""Stored documents come back as they were, in every coding."""

from random import Random

import numpy as np
import pytest

import salton
from salton.indexing.sources import Batch, Source
from salton.jit import loading, store
from salton.jit.kernels import Kernel
from salton.jit.levels import usable_levels
from salton.jit.spans import U8
from salton.segment.store import writer
from salton.segment.store.pages import PAGE_HITS
from salton.segment.store.symbols import (
    SLOT_BITS,
    SYMBOL_BYTES,
    copy_symbol,
    fitting_sizes,
)


def prose(random, alphabet):
    words = ["".join(random.choices(alphabet, k=random.randint(1, 12))) for _ in range(300)]
    return lambda size: " ".join(random.choices(words, k=size))


def codings_of(index):
    (segment,) = index.search("x")._answer.selection.snapshot.segments
    return set(
        segment.file.array("stored_rows", np.uint8)[writer.ROW_BYTES - 1 :: writer.ROW_BYTES][:-1]
    )


class InSmallBatches(Source):
    def __init__(self, documents):
        self.documents = documents

    def batches(self):
        for start in range(0, len(self.documents), 60):
            yield Batch(self.documents[start : start + 60], range(60))


@pytest.fixture
def small_samples(monkeypatch):
    monkeypatch.setattr(writer, "_SAMPLE_BYTES", 2**16)
    monkeypatch.setattr(writer, "_WORTH_A_TABLE", 2**12)
    monkeypatch.setattr(writer, "_WORTH_ANOTHER", 2**14)


def test_every_coding_and_a_change_of_language(tmp_path, small_samples):
    random, documents = Random(1), []
    for alphabet in ("abcdefgh\0", "абвгдежз", "中文字符集合"):
        text = prose(random, alphabet)
        for _ in range(600):
            size = random.choice([0, 1, 5, 40, 40, 40, 40] * 20 + [2000])
            document = {"id": len(documents), "text": f"all {text(size)}"}
            if random.random() < 0.02:
                document["noise"] = random.randbytes(random.randrange(9000))
            documents.append(document)
    with salton.Index.create(tmp_path / "index") as index:
        index.add(InSmallBatches(documents))
        assert {writer.PLAIN, writer.ZSTANDARD, writer.FIRST_TABLE + 2} <= codings_of(index)
        results = index.search("all", k=None)
        assert [hit.doc for hit in results] == [documents[id] for id in results.ids]
        for place in random.sample(range(len(documents)), 50):
            assert (
                results[place].doc == index.get(results.ids[place]) == documents[results.ids[place]]
            )
        index.add([{"id": -1, "text": "all"}])
        index.optimize()
        assert [index.get(each["id"]) for each in documents] == documents


def test_codes_mean_what_the_format_says():
    random = Random(2)
    text = prose(random, "ab\0\xff")
    documents = [text(random.randrange(30)).encode("latin-1") for _ in range(500)]
    encoder = writer.train(b"".join(documents), 3)
    coded = writer._Coded(
        writer.Encoded(
            memoryview(b"".join(documents) + bytes(16)), np.array(list(map(len, documents)))
        ),
        encoder,
        writer.FIRST_TABLE,
    )
    table = [
        bytes(row[: row[-1]]) for row in encoder.symbols.view(np.uint8).reshape(-1, SYMBOL_BYTES)
    ]
    assert coded.share < 0.4
    parts = np.split(coded.data, coded.sizes.cumsum()[:-1])
    for document, part, coding in zip(documents, parts, coded.codings, strict=True):
        is_plain = coding == writer.PLAIN
        read = bytes(part) if is_plain else b"".join(table[code] for code in part.view("<u2"))
        assert read == document


def test_each_hit_has_a_document_of_its_own_and_few_are_kept(tmp_path):
    with salton.Index.create(tmp_path / "index") as index:
        index.add({"id": id, "text": "word"} for id in range(100))
        results = index.search("word", k=None)
        results[0].doc.clear()
        assert [hit.doc["id"] for hit in results] == results.ids
        assert len(results._page[1]) == PAGE_HITS


def on_symbols(fingerprints: U8, text: U8, low: int, high: int) -> int:
    copy_symbol(text, low & 7, fingerprints, high & 255)
    return fitting_sizes(fingerprints, low, high)


@pytest.mark.parametrize("level", usable_levels(), ids=lambda level: level.name)
def test_operations_equal_their_plain_bodies(level):
    random, entry = Random(0), Kernel(on_symbols)
    kernel = loading.link(entry, store.cached(entry, [level])[0])
    fingerprints = bytearray(random.choices(range(1, 256, 2), k=1 << SLOT_BITS))
    for _ in range(300):
        words = [random.getrandbits(64) - 2**63 for _ in range(2)]
        ours, theirs = bytearray(24), bytearray(24)
        assert kernel(fingerprints, ours, *words) == on_symbols(fingerprints, theirs, *words)
        assert ours == theirs
