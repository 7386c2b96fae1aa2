"""The largest real inputs work and score correctly. Past a stated limit comes a refusal."""

import math

import pytest
from live_helpers import without_syncs

import salton
from salton import InputError, QueryError, limits
from salton.indexing.sources import Batch, Source


@pytest.fixture
def index():
    with without_syncs(), salton.Index.temporary() as index:
        yield index


def bm25(frequency, length, holders, lengths):
    idf = math.log(1 + (len(lengths) - holders + 0.5) / (holders + 0.5))
    norm = 1.2 * (0.25 + 0.75 * length * len(lengths) / sum(lengths))
    return idf * frequency / (frequency + norm)


def assert_scores(results, expected, rounding=1e-6):
    assert results.ids == sorted(expected, key=lambda id: (-expected[id], id))
    assert list(results.scores) == pytest.approx([expected[id] for id in results.ids], abs=rounding)


def test_a_book_of_fifty_megabytes(index):
    pages = 1_000_000
    book = "Preface. " + "Thoroughly unremarkable paragraphs accompany tea.\n" * pages + "The end"
    assert len(book) > 50_000_000
    index.add([book, "tea", "end preface"])
    lengths = [5 * pages + 3, 1, 2]
    tea = {0: bm25(pages, lengths[0], 2, lengths), 1: bm25(1, 1, 2, lengths)}
    assert_scores(index.search("tea"), tea)
    assert_scores(index.search("end"), {id: bm25(1, lengths[id], 2, lengths) for id in (0, 2)})
    assert index.match('"accompany tea the end"').ids == [0]
    assert index.match("preface NEAR/1000 end").ids == [2]
    assert index.get(0)["text"] == book


def test_a_word_repeated_100_000_times(index):
    counts = [100_000, 65_536, 32_767, 256, 1]
    index.add("tea " * count + "milk" for count in counts)
    lengths = [count + 1 for count in counts]
    expected = {id: bm25(count, count + 1, 5, lengths) for id, count in enumerate(counts)}
    results = index.search("tea")
    assert dict(zip(results.ids, results.scores, strict=True)) == pytest.approx(expected, rel=1e-7)
    assert index.search("tea", k=1).ids == index.search("tea", k=1, prune=False).ids
    assert index.count('"tea tea tea milk"') == index.count("tea NEAR/1000 tea") == 4


def test_an_or_of_5_000_terms(index):
    words = [f"w{number}" for number in range(5000)]
    index.add([" ".join(words), " ".join(words[:300]), *words[300:], "other"])
    lengths = [5000, 300, *[1] * 4701]
    held = enumerate(lengths[:-1])
    expected = {id: length * bm25(1, length, 2, lengths) for id, length in held}
    # Each term is rounded up to a whole unit, of which the query's weight makes 2**29 or more.
    unit = 5000 * math.log(len(lengths) / 2) / 2**29
    for results in (index.match(" OR ".join(words)), index.search(" ".join(words), k=None)):
        assert_scores(results, expected, rounding=5000 * unit)
        assert results.scores[-1] == pytest.approx(expected[4701], abs=unit)
    assert index.search(" ".join(words), k=3).ids == index.match(" OR ".join(words)).ids[:3]
    assert index.match(" AND ".join(words)).ids == [0]


def test_two_million_distinct_terms(index):
    starts = range(0, 2_000_000, 1000)
    index.add("w" + " w".join(map(str, range(start, start + 1000))) for start in starts)
    score = bm25(1, 1000, 1, [1000] * 2000)
    for number in (0, 65_536, 1_048_577, 1_999_999):
        assert_scores(index.search(f"w{number}"), {number // 1000: score})
    assert index.count("w2000000") == 0
    assert index.count("w*999") == index.count("w*") == 2000
    assert index.match('"w1999998 w1999999"').ids == [1999]


def test_unspaced_text_counts_against_the_memory_budget(tmp_path, monkeypatch):
    monkeypatch.setattr("salton.indexing.sources.BATCH_BYTES", 10_000)
    monkeypatch.setattr("salton.indexing.pieces._PIECE_BYTES_AT_ONCE", 1000)
    index, stages = salton.Index.create(tmp_path, memory=2**20), []
    texts = ["我喜欢北京烤鸭。나는좋아한다。" * 500 + chr(0x5000 + number) for number in range(12)]
    index.add(texts, lambda stage, *_: stages.append(stage))
    assert stages.count("writing") > 1
    assert (index.count("北京烤鸭"), index.search(chr(0x5007)).ids) == (12, [7])


def test_a_word_is_never_cut(index):
    word = "acgt" * 100_000
    index.add([f"{word}a", f"{word}c"])
    assert index.search(f"{word}c").ids == index.match(f"{word}c").ids == [1]


def test_the_most_fields(index):
    index.add([{f"f{number}": f"tea w{number}" for number in range(1, limits.FIELDS)}])
    last = limits.FIELDS - 1
    assert index.match(f'f{last}:w{last} "tea w7" NOT f1:w2').ids == [0]
    with pytest.raises(InputError, match=f"'more': an index has at most {limits.FIELDS:,} fields"):
        index.add([{"more": 1}])


def test_too_large_a_document(index, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2**20)
    with pytest.raises(InputError, match="document 2: a document takes at most 1 MB"):
        index.add(["tea", "é" * 2**19])
    assert len(index) == 0


@pytest.mark.parametrize("value", [["a"] * 11, [{"name": ["a"] * 6}] * 2])
def test_too_many_values(index, monkeypatch, value):
    monkeypatch.setattr(limits, "VALUES_PER_FIELD", 10)
    index.add([{"tags": ["a"] * 10, "vector": [0.5] * 11}] * 2)
    with pytest.raises(InputError, match=r"document 2, field 'tags.*at most 10 values"):
        index.add(["tea", {"tags": value}])


class Unchecked(Source):
    """Like a file's reader, it leaves the checks to the indexer."""

    def __init__(self, documents):
        self.documents = documents

    def batches(self):
        yield Batch(self.documents, range(1, len(self.documents) + 1))


@pytest.mark.parametrize("source", [list, Unchecked])
@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: {"a": inner}])
def test_too_deep_a_document(index, source, wrap):
    def nested(depth):
        value = "tea"
        for _ in range(depth):
            value = wrap(value)
        return [{"id": 0, "deep": value}]

    index.add(source(nested(limits.DOCUMENT_DEPTH)))
    for depth in (limits.DOCUMENT_DEPTH + 1, 600, 5000):
        with pytest.raises(InputError, match=f"at most {limits.DOCUMENT_DEPTH} levels"):
            index.add(source(nested(depth)))
    assert [index.get(0)] == nested(limits.DOCUMENT_DEPTH)


@pytest.mark.parametrize(
    ("query", "limit"),
    [
        (lambda size: "t" * size, limits.QUERY_CHARACTERS),
        (lambda size: f"tea NEAR/{size} milk", limits.NEAR_DISTANCE),
        (lambda size: "*" + "t" * (size - 1), limits.WILDCARD_CHARACTERS),
        (lambda size: " OR ".join(f"*w{n}" for n in range(size)), limits.VOCABULARY_SCANS),
        (lambda size: f"coffee~{size}", limits.SPELLING_DISTANCE),
    ],
)
def test_a_query_at_and_past_a_limit(index, query, limit):
    index.add(["tea"])
    assert index.count(query(limit)) == 0
    with pytest.raises(QueryError, match=f"{limit:,}|{limit}"):
        index.count(query(limit + 1))
