"""A piece that `lone_words` settles has that word, and no other term, by the analyser too."""

from random import Random

import pytest

from salton.schema.analysis.analyzer import Analyzer, Terms
from salton.schema.analysis.pieces import pieces_of

CODES = [*range(0x80, 0x530), *range(0x1E00, 0x1F00), *range(0x3040, 0x3100), 0x4E00, 0xAC00]
PARTS = [*"aAIcC5#+.,'“„»’—éÉßİıёЁйΣςάαµ北か한\u0301", "IT", "get", "User"]


def texts():
    random = Random(0)
    for each in map(chr, CODES):
        yield from (each, each * 2, f"a{each}", f"{each}B", f"е{each}", f"λ{each}", f"«{each}»")
    for _ in range(8000):
        yield "".join(random.choices(PARTS, k=random.randint(1, 4)))


@pytest.mark.parametrize("language", ["english", "french"])
def test_lone_words_are_the_only_terms(language):
    analyzer = Analyzer(language, ["a", "it"])
    pieces = [piece for text in texts() for piece in pieces_of(text)]
    lone = {
        piece: word for piece, word in zip(pieces, analyzer.lone_words(pieces), strict=True) if word
    }
    for piece, word in lone.items():
        assert analyzer.terms(piece) == Terms([word], [], [], [], []), piece
    assert {"Ж", "北", "λο", "#5"} <= lone.keys()
    assert ("É" in lone) == (language == "english")
