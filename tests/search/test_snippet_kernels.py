"""The kernels give the snippets that the finder and a plain choice of passage give."""

import sys
from datetime import date
from random import Random

import generate
import pytest
import reference_snippets

import salton
from salton.query.tree import Or, Words
from salton.schema.analysis.pieces import pieces_of
from salton.schema.analysis.words import split_words
from salton.schema.values import texts_in
from salton.search.snippets import Highlighter, printable
from salton.search.snippets.highlighter import _SECTION, _sections
from salton.search.snippets.outline import outline_of, outline_table
from salton.search.snippets.passages import LONGEST_SCANNED

WORDS = [
    "happy",
    "Happiness",
    "skies",
    "sky",
    "lying",
    "lie",
    "tied",
    "tea",
    "teas",
    "a",
    "I",
    "A",
    "WHO",
    "who",
    "the",
    "internationalisation",
    "international",
    "U.S.A.",
    "usa",
    "e.g.",
    "O'Brien",
    "obrien",
    "patient’s",
    "patients",
    "don't",
    "C++",
    "c#",
    "x+y",
    "1,000",
    "1000",
    ".5",
    "0.5",
    "2.5",
    "v1.2.3",
    "f(x).y",
    "café",
    "café",
    "Straße",
    "ﬁne",
    "α-helix",
    "alpha",
    "β2",
    "Москва",
    "москве",
    "Việt",
    "viet",
    "שלום",
    "שָׁלוֹם",
    "كتاب،",
    "کتـاب",
    "آمد",
    "中文",
    "字符",
    "中.5",
    "한국어를",
    "한국",
    "コンピュータ",
    "😀",
    "½",
    "m²",
    "\ufeff",
    "\u202e",
    "\x1b",
    "\x00",
    "�",
]
GAPS = [" "] * 12 + ["", ".", ". ", ".. ", "... ", ", ", "'", "-", ")", "#", "  ", "\n", "\r\n\t"]
GAPS += ["\u00a0", "\u3000", "。", "—", "’", " " * 40]


def random_text(random):
    words = random.choices(random.sample(WORDS, 12), k=random.choice([0, 1, 3, 20, 80]))
    words += generate.random_text(random, 3).split()[: random.randrange(4)]
    return random.choice(GAPS) + "".join(word + random.choice(GAPS) for word in words)


def early_marks(finding, text):
    for start, section in _sections(text, _SECTION):
        if marks := finding.marks(section):
            return [(first + start, last + start, key, 0) for first, last, key, _ in marks]
    return []


def expected(highlighter, schema, document, length):
    texts = texts_in(document, schema, default_only=False)
    marked = [(f.default, text, early_marks(highlighter._for_field(f), text)) for f, text in texts]
    snippet = reference_snippets.snippet(marked, length)
    return snippet, snippet.spans


def snapshot_of(language):
    settings = {"language": language, "default_fields": ["title", "text", "tags", "more.text"]}
    with salton.Index.temporary(**settings) as index:
        texts = {"note": "a", "title": "a", "text": "a", "tags": ["a"], "more": {"text": "a"}}
        index.add([{"id": 1, "day": date.min, **texts}])
        return index.search("a")._answer.selection.snapshot


@pytest.mark.parametrize("language", ["english", "german", "russian", "none"])
def test_free_text(language):
    random, snapshot = Random(0), snapshot_of(language)
    schema, marked = snapshot.schema, 0
    for _ in range(500):
        names = random.sample(["text", "title", "note", "unknown"], random.randint(0, 3))
        document = {"id": 1, "day": date.min} | {name: random_text(random) for name in names}
        others = {"tags": [random_text(random), "tea"]}, {"more": {"text": "tea"}}, {"title": 1000}
        document |= random.choice([*others, {}, {}, {}])
        pieces = pieces_of(" ".join(map(str, document.values())).replace("\ud800", " "))
        stems = sorted({stem for each in pieces for stem in schema.analyzer.all_stems(each)[0]})
        highlighter = Highlighter(snapshot, random.sample(stems, min(len(stems), 3)))
        length = random.choice([3, 4, 20, 60, 200, 10**30])
        snippet = highlighter.snippet(document, None, length)
        assert (snippet, snippet.spans) == expected(highlighter, schema, document, length)
        marked += bool(snippet.spans)
    assert marked > 200


def test_words_and_phrases():
    random, snapshot, marked = Random(1), snapshot_of("english"), 0
    for _ in range(1500):
        document = {name: random_text(random) for name in ("text", "note")}
        pieces, leaves = document["text"].split() or ["tea"], []
        for _ in range(random.randint(1, 3)):
            start, size = random.randrange(len(pieces)), random.randint(1, 3)
            words = split_words(text := " ".join(pieces[start : start + size]))
            leaf = Words(random.choice([text, " ".join(words[-size:]), " ".join(words[:size])]))
            leaves.append(~leaf if random.random() < 0.1 else leaf)
        highlighter, length = Highlighter(snapshot, (), Or(tuple(leaves))), random.choice([30, 999])
        snippet = highlighter.snippet(document, None, length)
        wanted = expected(highlighter, snapshot.schema, document, length)
        assert (snippet, snippet.spans) == wanted, (leaves, document)
        marked += bool(snippet.spans) and highlighter._is_scanned
    assert marked > 700


@pytest.mark.parametrize("size", [LONGEST_SCANNED - 4, 5 * LONGEST_SCANNED])
@pytest.mark.parametrize("filler", ["milk ", "中"])
def test_long_texts(size, filler):
    snapshot = snapshot_of("english")
    document = {"text": (filler * size)[:size] + " tea"}
    for stems in (["tea"], ["tea", "milk", "中", "中中"]):
        highlighter = Highlighter(snapshot, stems)
        snippet = highlighter.snippet(document, None, 50)
        assert (snippet, snippet.spans) == expected(highlighter, snapshot.schema, document, 50)


def test_a_letter_of_the_outline_is_part_of_a_word_and_folds_as_its_byte_does():
    for code, byte in enumerate(outline_table(is_ascii=False)):
        if code >= 128 and (byte >= 128 or chr(byte).isalnum()):
            (word,) = split_words(f"x{chr(code)}{chr(code)}x")
            assert outline_of(word) == bytes([ord("x"), byte, byte, ord("x")])


def test_every_space_and_unsafe_character_is_known():
    text = "x".join(map(chr, range(0x10100)))
    snippet = Highlighter(snapshot_of("english")).snippet({"note": text}, None, len(text))
    assert snippet == printable("".join(" " if each.isspace() else each for each in text))


def test_no_reference_is_kept():
    highlighter, text = Highlighter(snapshot_of("english"), ["tea"]), " ".join(WORDS[:8])
    before = sys.getrefcount(text)
    snippet = highlighter.snippet({"text": text}, None, 200)
    counts = (
        sys.getrefcount(text),
        sys.getrefcount(snippet.spans),
        sys.getrefcount(snippet.spans[0]),
    )
    assert counts == (before, 2, 2)
