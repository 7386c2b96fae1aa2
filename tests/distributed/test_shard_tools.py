"""A thesaurus, strategies and suggestions on shards, each held to one index."""

from random import Random

import pytest
from shard_helpers import WORKERS, answer, one_index, write_files

import salton
from salton.distributed import ShardedIndex

WORDS = [
    "heart",
    "attack",
    "attacks",
    "infarction",
    "myocardial",
    "cardiac",
    "arrest",
    "aspirin",
    "aspiring",
    "asthma",
    "trial",
    "trials",
    "random",
    "randomly",
    "tumour",
    "tumours",
    "cancer",
    "lung",
    "lungs",
    "disease",
    "diseases",
    "of",
    "the",
    "wi-fi",
]
HEADINGS = ["Heart Diseases", "Myocardial Infarction", "Cardiac Arrest", "Lung Cancer", "Humans"]
MESH = "".join(
    f"*NEWRECORD\nRECTYPE = D\nMH = {name}\nMN = {place}\n"
    + "".join(f"ENTRY = {term}\n" for term in terms)
    + f"UI = D00000{number}\n\n"
    for number, (name, place, *terms) in enumerate(
        [
            ("Heart Diseases", "C14"),
            ("Myocardial Infarction", "C14.1", "heart attack", "infarct"),
            ("Cardiac Arrest", "C14.2"),
            ("Cancer", "C04", "tumour", "neoplasm"),
            ("Lung Cancer", "C04.1"),
        ]
    )
)
FIELDS = {"mesh": "descriptor", "pmid": "keyword"}
WHERES = [None, {"year": 2001}, 'mesh:"heart diseases"/exp']


@pytest.fixture(scope="module", params=[WORKERS, None], ids=["workers", "alone"])
def pair(request, tmp_path_factory):
    random, folder = Random(1), tmp_path_factory.mktemp("tools")
    words = WORDS + [f"as{a}{b}" for a in "bcdfg" for b in "aeiouy"]
    documents = [
        {
            "id": f"d{number}",
            "pmid": str(1000 + number // 2),
            "title": " ".join(random.choices(WORDS, k=3)),
            "abstract": " ".join(random.choices(WORDS, k=9) + random.choices(words, k=3)),
            "mesh": random.sample(HEADINGS, random.randint(1, 2)),
            "year": random.randint(2000, 2003),
        }
        for number in range(300)
    ]
    files = write_files(folder / "files", {"all.jsonl": documents})
    sharded = ShardedIndex.build(folder / "index", files, request.param, shards=3, fields=FIELDS)
    pair = sharded, one_index(files, fields=FIELDS)[0]
    (folder / "d2025.bin").write_text(MESH)
    for index in pair:
        index.set_thesaurus(folder / "d2025.bin")
    return pair


def same(pair, verb, *args, seen=lambda value: value, **options):
    sharded, single = (seen(getattr(index, verb)(*args, **options)) for index in pair)
    assert sharded == single
    return single


def shown(results):
    return answer(results), results.facets("year"), [hit.spans("abstract") for hit in results[:5]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"thesaurus": False},
        {"where": WHERES[2], "offset": 2},
        {"sort": "-year", "collapse": "pmid"},
        {"weights": {"title": 3}},
        {"model": "likelihood"},
        {"model": "best"},
        {"feedback": 3},
    ],
)
def test_free_text_is_expanded_as_on_one_index(pair, options):
    texts = ["infarct", "neoplasm trial", "heart diseases", "heart attack of cancer", "asthma"]
    for text in texts:
        same(pair, "search", text, 20, seen=shown, **options)
    same(pair, "search_many", texts, seen=lambda each: list(map(answer, each)), **options)


@pytest.mark.parametrize("where", WHERES)
def test_boolean_queries_explode(pair, where):
    for query, dialect in [
        ('cancer/exp NOT mesh:"heart diseases"/exp', None),
        ("infarct/syn NEAR/2 trial", None),
        ("exp Heart Diseases/", "ovid"),
        ("heart diseases[mh] AND aspirin[ti]", "pubmed"),
    ]:
        same(pair, "match", query, where=where, dialect=dialect, seen=shown)
        same(pair, "count", query, where=where, dialect=dialect)
    assert pair[0].count("exp Heart Diseases/", dialect="ovid") > pair[0].count(
        'mesh:"heart diseases"'
    )


def test_a_new_thesaurus_reaches_other_readers(tmp_path):
    files = write_files(tmp_path / "files", {"a.jsonl": [{"text": "tumour"}] * 9})
    writer = ShardedIndex.build(tmp_path / "index", files, shards=3)
    reader = ShardedIndex.open(writer.path, WORKERS)
    assert reader.search("cancer").total == 0
    writer.set_thesaurus([{"term": "cancer", "synonyms": ["tumour"]}])
    assert reader.count("cancer/syn") == reader.search("cancer").total == len(reader)
    assert len(reader.thesaurus) > 0
    writer.set_thesaurus(None)
    with pytest.raises(salton.QueryError, match="need a thesaurus"):
        reader.count("cancer/syn")


@pytest.mark.parametrize("where", WHERES)
@pytest.mark.parametrize(
    ("dialect", "lines"),
    [
        (None, ["cancer/exp", "aspir* OR asthma^2", "#1 AND #2", "#3 NOT title:trial"]),
        ("ovid", ["1. exp Heart Diseases/", "2. Hart/ or random$.ti,ab.", "3. 1 and 2"]),
        ("pubmed", ["#1 heart diseases[mh]", "#2 trial[tiab]", "#3 #1 NOT #2"]),
    ],
)
def test_strategies(pair, where, dialect, lines):
    studies = ["d7", "absent", pair[1].get("d9")["title"], *range(1000, 1020)]

    def seen(rows):
        return (
            [(row.number, row.count, row.notes, row.translation) for row in rows],
            [shown(rows.results()), shown(rows[1].results(5, offset=1, sort="year"))],
            sorted(document["id"] for document in rows[0].stream()),
            rows.known(studies),
        )

    assert same(pair, "strategy", lines, where=where, dialect=dialect, seen=seen)[0][-1][1]


def test_a_bad_line_is_named(pair):
    with pytest.raises(salton.QueryError, match="line 2: unknown field"):
        pair[0].strategy(["heart", "titel:heart"])


@pytest.mark.parametrize("where", WHERES)
def test_completions_and_suggestions(pair, where):
    for prefix in ["a", "as", "cardiac as", "the t", "nothing a", "zz", ""]:
        for k in (0, 1, 4, None):
            same(pair, "complete", prefix, k, where=where)
    assert same(pair, "complete", "h", field="mesh", where=where)
    for text in ["hart AND title:asprin", "wifi tumors", "heart"]:
        for ranked in (False, True):
            same(pair, "suggest", text, ranked=ranked, where=where)
    assert pair[0].suggest("asprin") == "aspirin"


def explained(explanation):
    """Clusters are each index's own."""
    return explanation.to_dict() | {"clusters": None, "clusters_opened": None}


@pytest.mark.parametrize(
    ("query", "options"),
    [
        ("(as* OR hart~1) NOT title:trial", {}),
        ("cancer/exp AND heart NEAR/3 attack^2", {"narrow": {"year": 2001}, "sort": "year"}),
        ("exp Heart Diseases/ and trial.ti.", {"dialect": "ovid"}),
        ("the aspirin trials asba", {"ranked": True, "boost": "year:2001"}),
        ("infarct of lung", {"ranked": True, "weights": {"title": 2}}),
        ("infarct absent", {"ranked": True, "model": "best"}),
        ("asthma trial", {"ranked": True, "model": "likelihood", "feedback": 3}),
        ("asthma trial", {"ranked": True, "model": "fuzzy"}),
        ("asprin -lungs tri", {"find": True}),
    ],
)
def test_explanations(pair, query, options):
    for id in [None, "d1", "d2", "d3", "d4"]:
        same(pair, "explain", query, id, seen=explained, **options)
    where = {"id": ["d5", "d6", "d7", "d8"]}
    same(pair, "explain", query, "d5", where=where, seen=explained, **options)
    with pytest.raises(salton.QueryError, match="no document that passes the filter"):
        pair[0].explain(query, "d1", where=where, **options)


def test_collapsed_hits_are_explained(pair):
    for id in [None, "d0", "d1", "d2", "d3"]:
        same(pair, "explain", "heart", id, collapse="pmid", seen=explained)


@pytest.mark.parametrize("where", WHERES)
def test_browsing(pair, where):
    def groups(step):
        return [(each.label, each.typical.ids, answer(each.results)) for each in step]

    assert same(pair, "browse", "heart", where=where, seen=groups)
    assert same(pair, "browse", where=where, path="1", seen=groups)
    found, expected = (index.browse(index.search("infarct", 90, where=where)) for index in pair)
    assert groups(found) == groups(expected)
    assert same(pair, "related", "aspirin", where=where)
    assert same(pair, "terms", pair[1].match(where=where)[0].id, where=where)


def test_duplicates_are_found_across_shards(tmp_path):
    record = "TY  - JOUR\nAN  - {}\nTI  - Aspirin in trial {}\nDO  - 10.1000/{}\nER  - \n"
    text = "".join(record.format(number, number % 7, number % 7) for number in range(12))
    files = write_files(tmp_path / "files", {"a.ris": text})
    pair = ShardedIndex.build(tmp_path / "index", files, shards=3), one_index(files)[0]
    assert same(pair, "dedupe").duplicates == 5


def test_hybrid_ranking_is_explained(tmp_path):
    def embed(texts):
        return [[len(text), text.count("a"), 1.0] for text in texts]

    documents = [{"id": at, "text": " ".join(WORDS[at : at + 4])} for at in range(20)]
    files = write_files(tmp_path / "files", {"a.jsonl": documents})
    single = salton.Index.temporary(embed=embed)
    single.sync(files)
    pair = ShardedIndex.build(tmp_path / "index", files, WORKERS, shards=2, embed=embed), single
    same(pair, "add", [{"id": 30, "text": "a cardiac trial"}])
    same(pair, "explain", "cardiac arrest", 30, ranked=True, seen=explained)
