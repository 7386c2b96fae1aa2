"""What docs/words.md promises, through the public verbs."""

from random import Random

import pytest
from reference import Reference
from shard_helpers import WORKERS, write_files

import salton
from salton.distributed import ShardedIndex


def index_of(*texts, **settings):
    index = salton.Index.temporary(**settings)
    index.add([{"id": number, "text": text} for number, text in enumerate(texts)])
    return index


def marked(hit):
    snippet = hit.snippet()
    return [snippet[start:end] for start, end in snippet.spans]


# The text, a query, and what is highlighted.
FOUND = [
    ("στην Αθήνα", "ΑΘΗΝΑ", "Αθήνα"),
    ("новая ёлка", "елка", "ёлка"),
    ("старый за\u0301мок", "замок", "за\u0301мок"),
    ("שָׁלוֹם לכם", "שלום", "שָׁלוֹם"),
    ("قال مُحَمَّد", "محمد", "مُحَمَّد"),
    ("هذا كتـــاب", "كتاب", "كتـــاب"),
    ("إسلام اليوم", "اسلام", "إسلام"),
    ("ایران زیبا", "ايران", "ایران"),
    ("부산에서 왔다", "부산", "부산"),
    ("Python을 배운다", "python", "Python"),
    ("1999년에", "1999", "1999"),
    ("took 2,5 ml", "2.5", "2,5"),
    ("p<.05", "0.05", ".05"),
    ("some 12,000 cases", "12000", "12,000"),
    ("am 12.03.2020", "2020", "2020"),
    ("survival³⁴ rose", "survival", "survival"),
    ("¹Department of tea", "department", "Department"),
    ("per km² only", "km2", "km²"),
    ("an M.Sc. degree", "MSc", "M.Sc"),
    ("the UNO said", "U.N.O.", "UNO"),
    ("by O’Neill", "oneill", "O’Neill"),
    ("by D'Angelo", "dangelo", "D'Angelo"),
    ("IFNγ rose", "IFN", "IFN"),
    ("IFN-γ rose", "gamma", "γ"),
    ("gamma rays", "γ", "gamma"),
    ("NF-κB rose", "kappaB", "κB"),
    ("so good 👍🏽", "👍", "👍"),
    ("I ❤️ tea", "❤", "❤"),
]


@pytest.mark.parametrize("language", ["english", "none", "russian", "greek", "arabic"])
def test_other_spellings_are_found_and_marked(language):
    index = index_of(*(text for text, _, _ in FOUND), language=language)
    for number, (_, query, expected) in enumerate(FOUND):
        for results in index.search(query, k=None), index.match(query):
            hits = {hit.id: hit for hit in results}
            assert number in hits, query
            assert marked(hits[number]) == [expected], query
            assert hits[number].score > 0, query
        assert index.suggest(query) is None, query


@pytest.mark.parametrize(
    ("text", "query", "is_found"),
    [
        ("in the U.S.A. today", '"the USA today"', True),
        ("in the U.S.A. today", '"the u s a today"', True),
        ("in the USA today", '"the U.S.A. today"', True),
        ("in the U.S.A. today", "the PRE/0 usa PRE/0 today", True),
        ("in the U.S.A. today", '"usa a"', False),
        ("Dr O'Brien said", '"dr obri* said"', True),
        ("Dr O Brien said", "O'Brien", True),
        ("IL-1β levels", '"IL-1 beta levels"', True),
        ("TNFα levels", '"TNF-alpha levels"', True),
        ("TNFalpha levels", '"TNFα levels"', True),
        ("TNFα levels", "TNFα*", True),
        ("Python 3.11.2", "3.11*", True),
        ("Python 3.11.2", "3.*", True),
        ("Python 3.11.2", "11", False),
        ("give 0.5 mg or 2,5 mg or .5 mg", '"5 mg"', False),
        ("5 µg", "g", False),
        ("I'll go", "ill", False),
        ("l'une", "lune", False),
        ("for us", "U.S.", False),
        ("two patients", "patient's", False),
        ("мой", "мои", False),
        ("🇫🇷", "🇫🇮", False),
    ],
)
def test_phrases_and_wildcards(text, query, is_found):
    results = index_of(text).match(query)
    assert results.total == is_found
    assert all(map(marked, results))


@pytest.mark.parametrize(
    ("query", "other", "wanted"),
    [
        ("hepatitis A vaccine", "A hepatitis B vaccine", "Trials of a new hepatitis A vaccine"),
        ("hepatitis a vaccine", "A hepatitis B vaccine", "Trials of a new hepatitis A vaccine"),
        ("phase I trial", "Phase II trial", "The phase I trial has ended"),
        ("WHO advice", "Advice on who is who", "The WHO gave new advice"),
        ("WHO advice", "nice advice", "the who gave new advice"),
        ("OR nurse", "Nurse or doctor", "An OR nurse at work"),
        ("after_commit", "on commit", "the after_commit hook runs"),
        ("Promise.all", "a Promise", "wait with Promise.all here"),
    ],
)
def test_a_stop_word_that_means_something_counts(query, other, wanted):
    assert index_of(other, wanted).search(query).ids[0] == 1


def test_other_stop_words_do_not():
    index = index_of("tea", "I said THE END OR NOT", "Take vitamin A", "a cat")
    for query in "how do I make tea", "A tea", "tea OR milk", "WHAT IS THE USE OF A TEA":
        assert index.search(query).ids == [0], query
    assert [marked(hit) for hit in index.search("vitamin A")] == [["vitamin", "A"]]


def test_accents_tell_a_word_from_a_stop_word():
    index = index_of("té verde", "te quiero", "más café", language="spanish")
    assert 0 in index.search("té negro").ids
    assert index.search("más leche").ids == index.search("mas leche").ids == []
    index = index_of("maïs", "mais", language="french")
    assert index.search("du maïs").ids == [0]


def test_korean_words_are_completed_and_corrected():
    index = index_of("도서관에서 책을 읽다", "도서관 앞")
    assert index.complete("큰 도서") == ["큰 도서관", "큰 도서관에서"]
    assert index.suggest("도서광") == "도서관"
    assert index.suggest("도서관에") is None
    assert [marked(hit) for hit in index.match("도서광~1")] == [["도서관"]]


PORTUGUESE = "informação informações informacao nação nações organização organizar pão pães de é"


def test_spellings_do_not_depend_on_history_or_shards(tmp_path):
    random, words = Random(0), PORTUGUESE.split()
    documents = [
        {"id": id, "text": " ".join(random.choices(words, k=2)), "year": id % 7} for id in range(40)
    ]
    gone = [each["id"] for each in documents if "nação" in each["text"]]
    index = salton.Index.temporary(language="portuguese")
    for start in range(0, 40, 10):
        index.add(documents[start : start + 10])
    index.delete(gone)
    live = [each for each in documents if each["id"] not in gone]
    reference = Reference({"text": "text", "year": "number"}, language="portuguese")
    reference.add(live)
    files = write_files(tmp_path / "files", {"all.jsonl": live})
    with ShardedIndex.build(
        tmp_path / "shards", files, WORKERS, shards=3, language="portuguese"
    ) as shards:
        for query in [*words, "nacao", "nacoes paes", "organizacao"]:
            for where in None, "year:1", "year:2":
                for verb in "search", "match":
                    expected = getattr(reference, verb)(query, k=50, where=where)
                    for each in index, shards:
                        results = getattr(each, verb)(query, k=50, where=where)
                        assert results.ids == expected.ids, (query, where)
                        assert list(results.scores) == pytest.approx(expected.scores)
        assert shards.search_many(["nacoes"])[0].ids == index.search("nacoes").ids


def test_nothing_is_learned_from_a_word_outside_the_filter():
    index = index_of("informações", "informação", language="portuguese")
    assert index.search("informacao").ids == [0, 1]
    assert index.search("informacao", where="id:0").ids == []
    explained = index.explain("informacao", ranked=True, where="id:0")
    index.delete([1])
    assert explained.query == index.explain("informacao", ranked=True, where="id:0").query


def test_a_synonym_of_several_words_counts_where_they_stand_together():
    texts = ["high blood pressures", "tyre pressure", "tyre wear", "pressure high blood"]
    index = index_of(*texts, "hypertension", "tyre under high blood pressure, or blood")
    index.set_thesaurus([{"term": "hypertension", "synonyms": ["high blood pressure"]}])
    results = index.search("hypertension")
    assert (results.ids, results.total) == ([4, 0, 5], 3)
    assert marked(results[2]) == ["high blood pressure"]
    assert index.search("hypertension", where="id:>0", sort="-id").ids == [5, 4]
    assert sorted(index.search("hypertension", model="vector").ids) == [0, 4, 5]
    scores = {hit.id: hit.score for hit in index.search("hypertension tyre")}
    assert scores[1] == scores[2]
    for id, score in scores.items():
        verdict = index.explain("hypertension tyre", id, ranked=True).document
        assert verdict.score == score == pytest.approx(sum(term.score for term in verdict.terms))
    assert not index.explain("hypertension", 1, ranked=True).document.is_hit


def test_text_sorts_apart_from_case_and_accents():
    long = "x" * 200
    texts = ["Zebra", "éclair", "apple", "Eclair", "Łódź", "Mango", f"{long}B", f"{long}a", ""]
    index = index_of(*texts[:3])
    index.add([{"id": id, "text": text} for id, text in enumerate(texts)][3:])
    assert index.match("*", sort="text").ids == [8, 2, 1, 3, 4, 5, 7, 6, 0]
    assert index.match("*", sort="-text").ids == [0, 6, 7, 5, 4, 1, 3, 2, 8]
