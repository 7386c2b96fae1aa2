"""The kernel that reads plain free text gives what the analyser would, or gives up."""

from random import Random

import pytest

import salton
from salton.api.request import new_request
from salton.search.plain_text import plain_reader

WORDS = "lemons Lemon lemon CAKES getUserById 7 3 b2 B2 vitamin type c C wi fi s qu Qu"
WIDE = """café CAFÉ cafe été ete maïs Häuser hauser straße Ёж ёж чай 茶 绿茶 乌龙茶叶
茶x お茶 한국어 β Ωμέγα µg ｔｈｅ
ｔｙｐｅ İt l’eau “tea” e\u0301 m² 😀 x\ud800 x\u00a0y"""
STOPWORDS = "the The THE who WHO a A i I it IT of OR not mais où Où à À y die"
GAPS = [" "] * 60 + [*map(chr, range(128)), ", ", ". ", "() ", "::", " (", "++ ", "' ", "- "]
GAPS += ["'s ", "'S ", "'s", "'", ",", "-", "/", " _ ", " +", "_"] * 3


@pytest.mark.parametrize("language", ["english", "porter", "none", "french", "german"])
def test_the_kernel_agrees_with_the_analyser(language):
    random, read_by_kernel = Random(language), 0
    words = [
        *WORDS.split() * 4,
        *WIDE.replace("\n", " ").split(" "),
        *STOPWORDS.split(),
        "y" * 96,
        "y" * 97,
    ]
    with salton.Index.temporary(language=language) as index:
        index.add([WORDS, STOPWORDS, WIDE.replace("\ud800", "")])
        searcher = index._searcher()
        analyzer = searcher.snapshot.schema.analyzer
        read = plain_reader(searcher.snapshot)
        for _ in range(8000):
            pieces = [random.choice(pool) for pool in [GAPS, words] * random.randint(1, 5)]
            text = "".join(pieces[random.randrange(2) :]) + random.choice(["", *GAPS[55:]][::7])
            text = text.upper() if random.random() < 0.2 else text
            given = (
                random.choice([None, None, (), ("b2", "c", "lemons")]) if text.isascii() else None
            )
            request = new_request("search", text, 1, {"stopwords": given})
            if weights := read(analyzer.stopwords if given is None else request.stopwords, text):
                expected = searcher._read(request, text, None)
                assert list(weights.items()) == list(expected.items()), text
                read_by_kernel += 1
    assert read_by_kernel > 2500


@pytest.mark.parametrize(
    "text", ["THE USE OF A LEMON", "who's the governor's cook", "___ is tea,milk", "I like tea"]
)
def test_the_kernel_reads_what_people_often_type(text):
    with salton.Index.temporary() as index:
        snapshot = index._searcher().snapshot
        analyzer = snapshot.schema.analyzer
        assert list(plain_reader(snapshot)(analyzer.stopwords, text)) == analyzer.query_stems(text)


def test_the_remembered_stems_are_bounded():
    with salton.Index.temporary() as index:
        index.add(["lemons"])
        analyzer = index._searcher().snapshot.schema.analyzer
        text = " ".join(f"w{number}s" for number in range(50_000))
        assert list(plain_reader(index._searcher().snapshot)(frozenset(), text)) == analyzer.stems(
            text.split()
        )
        assert len(analyzer.known_stems) < 40_000
        assert len(index.search("lemon")) == 1
