"""Ways round analysing a whole text give what the analyser gives."""

from collections import Counter
from itertools import chain
from random import Random

import numpy as np
import pytest

import salton
from salton.api.tools.browse.numbering import WordNumbers
from salton.api.tools.browse.reading import plain_word
from salton.indexing import occurrences, pieces
from salton.indexing.values import flat_values
from salton.indexing.vocabulary import Vocabulary
from salton.query.tree import Words
from salton.schema.analysis.analyzer import Analyzer
from salton.schema.analysis.extras import may_have_extras
from salton.schema.analysis.pieces import lower_initials, pieces_of
from salton.schema.analysis.words import ranked_words, split_words, tokens, words_and_pairs
from salton.schema.fields import TAGS_PER_FIELD, WORDS
from salton.search.snippets.finder import Finder
from salton.segment.counts import stem_counts

CHARACTERS = [
    *map(
        chr,
        [
            *range(0x20, 0x520),
            *range(0x1FF0, 0x2070),
            *range(0x3000, 0x3100),
            *range(0xFF00, 0xFF30),
        ],
    )
]
PARTS = [
    *"  aCé北京北京かが\u3099ﾞกำ้한하\u11ab½\u0301\u00ad\u3000\u2028’—+#ΣςЁ",
    "dying",
    "ÉTÉS",
    "c++",
    *"..,,')] 55αµ²🔥",
    "U.S.A",
    "WHO",
    " A ",
]


def texts(count):
    random = Random(0)
    for _ in range(count):
        parts = random.choices(PARTS, k=random.randint(1, 9)) + random.choices(CHARACTERS, k=2)
        random.shuffle(parts)
        yield "".join(parts)
    yield from (f"a{each}b {each} {each}{each}s c#{each} {each}#" for each in CHARACTERS)


@pytest.mark.parametrize("language", ["english", "none"])
def test_the_finder_meets_every_word(language):
    analyzer = Analyzer(language, ())
    for text in texts(2000):
        words = list(tokens(text))
        stems = analyzer.stems([token.word for token in words])
        for number, ((word, start, end), stem) in enumerate(zip(words, stems, strict=True)):
            found = Finder(analyzer, {stem}, ()).find(text, numbered=True)
            assert (start, end, stem, number) in found, text
            found = Finder(analyzer, {stem}, ()).find(text, numbered=False)
            expected = [
                (*token[1:], stem) for token, own in zip(words, stems, strict=True) if own == stem
            ]
            assert may_have_extras(text) or [each[:3] for each in found] == expected, text
            found = Finder(analyzer, (), [Words(word)]).find(text, numbered=True)
            assert (start, end, Words(word), number) in found, text


def test_the_finder_meets_every_pair():
    for text in texts(2000):
        paired = words_and_pairs(text)[1]
        for pair in paired:
            found = Finder(Analyzer("english", ()), {pair}, ()).find(text, numbered=False)
            assert len(found) == paired.count(pair), text


def test_the_kernel_cuts_the_same_pieces_and_they_have_the_terms_of_the_whole():
    random, analyzer, vocabulary = Random(0), Analyzer("english", ["a", "it"]), Vocabulary()
    parts = [*"aaAIT  ..,,'-_)]+#0125é’α²５", "abc", "abcde's", "2020", "000"]
    for _ in range(6000):
        text = "".join(random.choices(parts, k=random.randint(1, 9)))
        terms = vocabulary.tokenise(flat_values([text.encode()], [TAGS_PER_FIELD + WORDS]))[0]
        assert vocabulary.words(terms.astype(int)) == pieces_of(text), text
        parted = [analyzer.terms(piece) for piece in pieces_of(text)]
        for word, terms in zip(analyzer.lone_words(pieces_of(text)), parted, strict=True):
            assert not word or (terms.words, terms.extras, terms.stems) == ([word], [], []), text
        whole = analyzer.terms(lower_initials(text))
        assert [word for each in parted for word in each.words] == split_words(text), text
        assert sorted(stem for each in parted for stem in each.stems) == sorted(whole.stems), text
        assert sum(len(each.extras) for each in parted) == len(whole.extras), text


def test_the_kernel_finds_the_characters_and_pairs_of_unspaced_text():
    analyzer, vocabulary = Analyzer("english", ["a", "it"]), Vocabulary()
    random, parts = Random(1), [*"北京北京かーカ々。，“”…（", *PARTS]
    drawn = ["".join(random.choices(parts, k=random.randint(1, 9))) for _ in range(5000)]
    for text in [*drawn, *(f"北{each}京 a{each}b 1{each}2" for each in CHARACTERS)]:
        terms = vocabulary.tokenise(flat_values([text.encode()], [TAGS_PER_FIELD + WORDS]))[0]
        are_pieces = vocabulary.tags[terms] == TAGS_PER_FIELD + WORDS
        pieces, paired = (
            vocabulary.words(terms[own].astype(int)) for own in (are_pieces, ~are_pieces)
        )
        parted, whole = list(map(analyzer.terms, pieces)), analyzer.terms(lower_initials(text))
        assert [word for each in parted for word in each.words] == whole.words, text
        assert sorted(paired + [stem for each in parted for stem in each.stems]) == sorted(
            whole.stems
        ), text
        assert sum(len(each.extras) for each in parted) == len(whole.extras), text


@pytest.mark.parametrize("weight", [0, 1])
def test_the_kernel_analyses_capitals_and_identifiers(weight):
    random, vocabulary = Random(0), Vocabulary()
    parts = [*"aABs12", "get", "User", "URL", "URLs", "x" * 30]
    words = ["".join(random.choices(parts, k=random.randint(1, 12))) for _ in range(3000)]
    vocabulary.number(words, [TAGS_PER_FIELD + WORDS] * len(words))
    terms, weights = vocabulary.unanalysed(0)[1], np.full(2 * TAGS_PER_FIELD, weight, np.uint8)
    found = pieces._capital_entries(vocabulary, terms, weights)
    expected = pieces._entries(vocabulary, terms, Analyzer("english", ()), weights.tolist())
    assert len(terms) > 2000
    assert [each.tolist() for each in found] == [each.tolist() for each in expected]


def test_positions_that_do_not_fit_beside_their_documents(monkeypatch):
    def postings():
        with salton.Index.temporary() as index:
            index.add(list(texts(300))[:300])
            [segment] = index.search("a")._answer.selection.snapshot.segments
            return (
                [bytes(segment.file.read(name)) for name in ("keys", "ranks")],
                [
                    index.match(f'"{" ".join(split_words(text))}"', None).ids
                    for text in list(texts(300))[:300]
                    if split_words(text)
                ],
                index.search("dying WHO 北京").scores.tolist(),
            )

    whole = postings()
    monkeypatch.setattr(occurrences, "_PACKED_BITS", 9)
    assert postings() == whole


def test_stems_are_counted_by_distinct_pieces():
    index = salton.Index.temporary()
    index.add([{"title": "tea", "tags": ["milk"], "absent": "sugar"}])
    schema = index._schema()
    for text in texts(2000):
        stems = schema.analyzer.all_stems(lower_initials(text))[0]
        counted = stem_counts(schema, {"title": text, "tags": [text, text]})
        assert counted == (Counter(stems * 3), 3 * len(split_words(text))), text


def test_browsing_numbers_the_ranked_words():
    numbers, given = WordNumbers(), ["", *texts(3000), "#", "a\0b"]
    for batch in (given[:100], [], given[100:]):
        run, starts = numbers.run(batch)
        words = np.array(numbers.words, object)[run].tolist()
        for text, start, end in zip(batch, starts[:-1], starts[1:], strict=True):
            assert words[start:end] == [*ranked_words(text), ""], text
    assert numbers.words == [*dict.fromkeys(chain([""], *map(ranked_words, given)))]


def test_runs_between_spaces_have_the_words_of_the_whole():
    for text in texts(3000):
        runs = ([word] if (word := plain_word(run)) else ranked_words(run) for run in text.split())
        assert [*chain(*runs)] == ranked_words(text), text
