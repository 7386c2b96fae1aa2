"""Ovid's and PubMed's syntax, each construct against hits that are worked out plainly."""

import os
import random
import re

import medline
import pytest

import salton
from salton import QueryError, TranslationWarning

pytestmark = pytest.mark.filterwarnings("ignore::salton.TranslationWarning")

TW = "TI AB"
MP = f"{TW} heading subheading OT RN TT"
TIAB = f"{TW} OT OAB"
THERAPY = "therapy|drug therapy|surgery|diet therapy|nursing|prevention & control|radiotherapy"
THERAPY += "|rehabilitation|transplantation"

OVID = {
    "cancer.ti.": lambda m: m.phrase("TI", "cancer"),
    "Cancer.AB": lambda m: m.phrase("AB", "cancer"),
    "breast cancer.ti,ab.": lambda m: m.phrase(TW, "breast cancer"),
    '"health care". tw.': lambda m: m.phrase(TW, "health care"),
    "health-care.ti.ab": lambda m: m.phrase(TW, "health care"),
    "therapy": lambda m: m.phrase(MP, "therapy"),
    "neoplasms.mp. [mp=title, abstract]": lambda m: m.phrase(MP, "neoplasms"),
    "(neoplasms adj3 therapy).mp.": lambda m: m.near(MP, "neoplasms", "therapy", 2),
    "therapy.hw.": lambda m: m.phrase("heading", "therapy"),
    "cancer.kf.": lambda m: m.phrase("OT", "cancer"),
    "cancer.ti,kw.": lambda m: m.phrase("TI", "cancer") | m.value("OT", "cancer"),
    "random$.tw.": lambda m: m.phrase(TW, r"random\S*"),
    "random:.tw.": lambda m: m.phrase(TW, r"random\S*"),
    "use$1.tw.": lambda m: m.phrase(TW, r"use\S?"),
    "random*2.tw.": lambda m: m.phrase(TW, r"random\S{0,2}"),
    "tumo?r.tw.": lambda m: m.phrase(TW, r"tumo\S?r"),
    "wom#n.tw.": lambda m: m.phrase(TW, r"wom\Sn"),
    "network#.ti.": lambda m: m.phrase("TI", r"network\S"),
    '"social network$".tw.': lambda m: m.phrase(TW, r"social network\S*"),
    "(care adj health).tw.": lambda m: m.phrase(TW, "care health"),
    "(care adj1 health).tw.": lambda m: m.near(TW, "care", "health", 0),
    "care ADJ3 health.ti.": lambda m: m.near("TI", "care", "health", 2),
    "((risk or use) adj4 patient$).ab.": lambda m: m.near("AB", "risk|use", r"patient\S*", 3),
    "((risk and use) adj9 of).ab.": lambda m: (
        m.near("AB", "risk", "of", 8) & m.near("AB", "use", "of", 8)
    ),
    "(care and risk).ti,ab.": lambda m: m.phrase(TW, "care") & m.phrase(TW, "risk"),
    "(care or use and risk).ab.": lambda m: m.phrase("AB", "care|use") & m.phrase("AB", "risk"),
    "care.ab. /freq=2": lambda m: m.phrase("AB", r"care (?:\S+ )*care"),
    "Neoplasms/": lambda m: m.mesh("Neoplasms"),
    "neoplasms.sh.": lambda m: m.mesh("Neoplasms"),
    "exp Neoplasms/": lambda m: m.mesh("Neoplasms", explode=True),
    "exp Face/": lambda m: m.mesh("Face", explode=True),
    "exp *Neoplasms/": lambda m: m.mesh("Neoplasms", explode=True, major=True),
    "exp Neoplasms/ge": lambda m: m.mesh("Neoplasms", "genetics", explode=True),
    "exp neoplasms/dt, su [Drug Therapy, Surgery]": lambda m: m.mesh(
        "Neoplasms", "drug therapy", "surgery", explode=True
    ),
    "exp *Neoplasms/th": lambda m: m.mesh("Neoplasms", "therapy", explode=True, major=True),
    "Brain/ch": lambda m: m.mesh("Brain", "chemistry"),
    "brain chemistry/": lambda m: m.mesh("Brain Chemistry"),
    'exp "Wounds and Injuries"/': lambda m: m.mesh("Wounds and Injuries", explode=True),
    "exp Wounds and Injuries/": lambda m: m.mesh("Wounds and Injuries", explode=True),
    "Child, Preschool/ or female/": lambda m: m.mesh("Child, Preschool") | m.mesh("Female"),
    "exp animals/ not humans.sh.": lambda m: m.mesh("Animals", explode=True) - m.mesh("Humans"),
    "ge.fs": lambda m: m.value("subheading", "genetics"),
    "drug therapy.fs.": lambda m: m.value("subheading", "drug therapy"),
    "th.xs.": lambda m: m.value("subheading", THERAPY),
    "clinical trial.pt.": lambda m: m.value("PT", "clinical trial"),
    "random$.pt.": lambda m: m.value("PT", "random.*"),
    "exp Clinical Trial/": lambda m: m.having("PT", m.below("Clinical Trial").__contains__),
    "cancer.jn.": lambda m: m.value("JT TA", "cancer"),
    "cancer.jw.": lambda m: m.phrase("JT TA", "cancer"),
    "Barnett M$.au.": lambda m: m.value("AU", "Barnett M.*"),
    "english.lg.": lambda m: m.value("LA", "eng"),
    "insulin.nm.": lambda m: m.phrase("RN", "insulin"),
    "2010.yr.": lambda m: m.between("DP", "2010", "2010"),
    "(2012* or 20130*).ed.": lambda m: m.between("DCOM", "201201", "201309"),
}
PUBMED = {
    "cancer[ti]": lambda m: m.phrase("TI", "cancer"),
    "cancer [Title/Abstract]": lambda m: m.phrase(TIAB, "cancer"),
    "“health care”[tiab]": lambda m: m.phrase(TIAB, "health care"),
    "social network*[tiab]": lambda m: m.phrase(TIAB, r"social network\S*"),
    "(risk OR use)[ti]": lambda m: m.phrase("TI", "risk|use"),
    "review[tw]": lambda m: m.phrase(f"{MP} PT", "review"),
    '"care health"[ti:~0]': lambda m: m.near("TI", "care", "health", 0),
    '"risk patients"[tiab:~3]': lambda m: m.near(TIAB, "risk", "patients", 3),
    "care[ti] OR use[ti] AND risk[ab]": lambda m: (
        m.phrase("TI", "care|use") & m.phrase("AB", "risk")
    ),
    "care[ti] not use[ti] OR risk[ti]": lambda m: (
        m.phrase("TI", "care") - m.phrase("TI", "use") | m.phrase("TI", "risk")
    ),
    "neoplasms[mh]": lambda m: m.mesh("Neoplasms", explode=True),
    '"Neoplasms"[Mesh:NoExp]': lambda m: m.mesh("Neoplasms"),
    "Neoplasms[majr]": lambda m: m.mesh("Neoplasms", explode=True, major=True),
    "Neoplasms[majr:noexp]": lambda m: m.mesh("Neoplasms", major=True),
    '"Neoplasms/therapy"[Mesh]': lambda m: m.mesh("Neoplasms", *THERAPY.split("|"), explode=True),
    "Neoplasms/th[mh:noexp]": lambda m: m.mesh("Neoplasms", "therapy"),
    "Wounds and Injuries[MeSH Terms]": lambda m: m.mesh("Wounds and Injuries", explode=True),
    "therapy[sh]": lambda m: m.value("subheading", THERAPY),
    "therapy[sh:noexp]": lambda m: m.value("subheading", "therapy"),
    "clinical trial[pt]": lambda m: m.having("PT", m.below("Clinical Trial").__contains__),
    "clinical trial[pt:noexp]": lambda m: m.value("PT", "clinical trial"),
    "middleagedaged[Filter]": lambda m: (
        m.mesh("Middle Aged") | m.mesh("Aged") | m.mesh("Aged, 80 and over")
    ),
    "preschoolchild[Filter]": lambda m: m.mesh("Child, Preschool"),
    "100001 100002 25903304": lambda m: m.records.keys() & {"100001", "100002", "25903304"},
    "insulin[nm]": lambda m: m.value("RN", r"\S+ \(insulin\)"),
    "Barnett M[au]": lambda m: m.value("AU", "Barnett M.*"),
    '"Cancer"[Journal]': lambda m: m.value("JT TA", "cancer"),
    "eng[la] AND hasabstract[text]": lambda m: m.value("LA", "eng") & m.value("AB", ".+"),
    "2010:2012[dp]": lambda m: m.between("DP", "2010", "2012") | m.between("DEP", "2010", "2012"),
    "2010/03/01:2012/06[crdt]": lambda m: m.between("CRDT", "201003", "201206"),
    '("2012"[Date - Create] : "3000"[Date - Create])': lambda m: m.between("CRDT", "2012", "3000"),
    "care[ti] Filters: Humans, English, French": lambda m: (
        m.phrase("TI", "care") & m.mesh("Humans") & m.value("LA", "eng|fre")
    ),
}
LIMITS = {
    '"humans only (removes records about animals)"': lambda m: (
        m.records.keys() - (m.mesh("Animals") - m.mesh("Humans"))
    ),
    "humans": lambda m: m.mesh("Humans"),
    "(english language and female)": lambda m: m.value("LA", "eng") & m.mesh("Female"),
    "(french or english)": lambda m: m.value("LA", "fre|eng"),
    'yr="2010 -Current"': lambda m: m.between("DP", "2010", "3000"),
    'ed="20090215-20120630"': lambda m: m.between("DCOM", "20090215", "20120630"),
    "(dt=20100101-20121231 and abstracts)": lambda m: (
        m.between("CRDT", "2010", "2012") & m.value("AB", ".+")
    ),
    '"preschool child (2 to 5 years)"': lambda m: m.mesh("Child, Preschool"),
    '"review articles"': lambda m: m.value("PT", "review"),
    "randomized controlled trial": lambda m: m.value("PT", "randomized controlled trial"),
}


@pytest.fixture(scope="module")
def plain():
    return medline.Medline(medline.medline_text(), medline.tree_text())


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("medline")
    (folder / "records.nbib").write_text(medline.medline_text(), "utf-8")
    (folder / "mtrees.bin").write_text(medline.tree_text(), "utf-8")
    with salton.Index.create(folder / "index") as index:
        index.sync([folder / "records.nbib"])
        index.set_thesaurus(folder / "mtrees.bin")
        yield index


def pmids(documents):
    return {document["pmid"] for document in documents}


@pytest.mark.parametrize(
    ("dialect", "query"), [*(("ovid", q) for q in OVID), *(("pubmed", q) for q in PUBMED)]
)
def test_a_construct_finds_what_the_database_would(index, plain, dialect, query):
    expected = (OVID | PUBMED)[query](plain)
    assert pmids(index.stream(query, dialect=dialect)) == expected
    assert index.count(query, dialect=dialect) == len(expected)
    assert index.explain(query, dialect=dialect).total == len(expected)
    for hit in index.match(query, 2, dialect=dialect):
        assert hit["pmid"] in expected
        assert hit.snippet() is not None
    assert pmids(index.strategy([query], dialect=dialect).stream()) == expected


@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit(index, plain, limit):
    strategy = index.strategy(["of.tw.", f"limit 1 to {limit}"], dialect="ovid")
    assert pmids(strategy.stream()) == LIMITS[limit](plain) & plain.phrase(TW, "of")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("or/1-3", lambda a, b, c, m: a | b | c),
        ("1-3/or", lambda a, b, c, m: a | b | c),
        ("AND/1,3", lambda a, b, c, m: a & c),
        ("or/1-2,3 not 2", lambda a, b, c, m: (a | c) - b),
        ("#1 or 2 and 3 [a comment]", lambda a, b, c, m: (a | b) & c),
        ("remove duplicates from 2", lambda a, b, c, m: b),
        ("(1 or 2).ti.", lambda a, b, c, m: m.phrase("TI", "care|risk")),
        ("1 adj3 2", lambda a, b, c, m: m.near(MP, "care", "risk", 2)),
    ],
)
def test_lines_are_combined(index, plain, line, expected):
    sets = [plain.phrase(MP, word) for word in ("care", "risk", "use")]
    strategy = index.strategy(["care", "risk", "use", line], dialect="ovid")
    assert pmids(strategy.stream()) == expected(*sets, plain)


PRINTED = {
    "ovid": [
        "Database: Ovid MEDLINE(R) ALL <1946 to May 1, 2020>\nSearch Strategy:\n-----\n"
        "1     (care or\nuse).ti. (1,234)\n2     risk.ab. (56)\n3     1 and 2 (7)\n*****",
        "#\tSearches\tResults\n1\t(care or use).ti.\t1234\n2\trisk.ab.\t56\n3\t1 and 2\t7",
        "1 (care or use).ti. 1234\n2 risk.ab 56\n3 1 and 2 7",
        "Population\n1. (care or use).ti.\n// the outcome\n2.risk.ab.\n3) and/1-2 [both]",
        "1 (care or use).ti.\n2 risk.ab.\n3 1-2/and 7\n4 3 or 3 7\n5 or/3-4 7",
        "(care or use).ti. (1234)\n\nrisk.ab.\n(1 AND 2)",
    ],
    "pubmed": [
        "#1 care[ti] OR use[ti]\n#2 risk[ab]\n#3 #1 AND #2",
        "#3\tSearch: #1 AND #2\t7\n#2\tSearch: risk[ab] Sort by: Most Recent\t56\n"
        "#1\tSearch care[ti] OR use[ti]\t1,234",
        "1. Population: anyone\ncare[ti]\nOR use[ti]\n2. Outcome\nrisk[ab]\nTogether\n1 AND 2",
        "risk[ab]\nAND\ncare[ti] OR use[ti]",
    ],
}


@pytest.mark.parametrize(("dialect", "text"), [(d, t) for d in PRINTED for t in PRINTED[d]])
def test_a_strategy_runs_as_it_was_printed(index, plain, dialect, text):
    assert salton.dialect_of(text) == dialect
    strategy = index.strategy(text.split("\n"), dialect=dialect)
    assert pmids(strategy.stream()) == plain.phrase("TI", "care|use") & plain.phrase("AB", "risk")
    with pytest.raises(QueryError, match=f'dialect="{dialect}"'):
        index.strategy(text.split("\n"))


@pytest.mark.parametrize(
    "query", ["exp Neoplasms/ge", "trial.pt", "ge.fs", "1-3/or", "a adj3 b", "Eye/su", "a[tiab]"]
)
def test_without_a_dialect_its_syntax_is_refused(index, query):
    with pytest.raises(QueryError, match='dialect="pubmed"' if "[" in query else 'dialect="ovid"'):
        index.count(query)


@pytest.mark.parametrize("query", ["tcp/ip", "mg/ml", "node.js", 'title:"a.pt" OR b*'])
def test_ordinary_text_has_no_dialect(index, query):
    assert salton.dialect_of(query) is None
    assert index.count(query) >= 0


@pytest.mark.parametrize(
    ("dialect", "line", "complaint"),
    [
        ("ovid", "1 or 7", "no line 7"),
        ("ovid", "animals/ not human/s", "not a subheading"),
        ("ovid", "exp Neoplasms/zz", "not a subheading"),
        ("ovid", "(care or use.ti.", "never closed"),
        ("ovid", "care.zz.", "not a field"),
        ("ovid", "care.ti,abs.", "field codes"),
        ("ovid", "care[tiab]", 'dialect="pubmed"'),
        ("ovid", "care near/3 use", "not Ovid's"),
        ("ovid", "Humans/ adj3 use", "take words"),
        ("ovid", "limit 1 to ed=20201301-20201401", "not a date"),
        ("pubmed", 'Serology"[MeSH]', "closes nothing"),
        ("pubmed", "care[tiaab]", "not a tag"),
        ("pubmed", "care.ti,ab.", 'dialect="ovid"'),
        ("pubmed", '"a b"[mh:~2]', "take a distance"),
    ],
)
def test_a_slip_is_refused_at_its_line(index, dialect, line, complaint):
    with pytest.raises(QueryError, match=f"^line 2: .*{complaint}"):
        index.strategy(["care", line], dialect=dialect)


@pytest.mark.parametrize("line", ["1 or 2 3", "(1 or 2) 3"])
def test_a_missing_operator_is_not_taken_for_a_hit_count(index, line):
    with pytest.raises(QueryError, match=r"^line 4: an operator is missing"):
        index.strategy(["care", "risk", "use", line], dialect="ovid")


@pytest.mark.parametrize(
    ("dialect", "line", "note"),
    [
        ("ovid", "exp Breast Neoplasm/", "nor any record has .* mean 'Breast Neoplasms'"),
        ("ovid", "randomised controlled trial.pt.", "mean 'Randomized Controlled Trial'"),
        ("ovid", "limit 1 to full text", "not applied"),
        ("ovid", "care.dv.", "no field for .dv."),
        ("ovid", "Brain/ra", "withdrawn"),
        ("pubmed", "heart attack", "automatic term mapping"),
        ("pubmed", "free full text[sb]", "cannot be reproduced"),
    ],
)
def test_what_is_not_reproduced_is_named(index, dialect, line, note):
    strategy = index.strategy(['"care"', line], dialect=dialect)
    assert strategy[0].notes == []
    assert strategy[1].notes[0] in repr(strategy)
    assert any(re.search(note, each) for each in strategy[1].notes)
    if not line.startswith("limit"):
        with pytest.warns(TranslationWarning, match=note):
            index.count(line, dialect=dialect)


def test_a_translation_is_a_query_of_our_own(index):
    lines = ["(breast adj3 cancer$).ti,kf.", "exp Face/su or Brain/ch", "limit 1 to yr=2010-2012"]
    strategy = index.strategy(lines, dialect="ovid")
    assert strategy[0].translation == "title,keywords.words:(breast NEAR/2 cancer*)"
    again = index.strategy([row.translation for row in strategy])
    assert [row.count for row in again] == [row.count for row in strategy]


def test_notes_speak_only_of_what_passes_the_filter(tmp_path):
    with salton.Index.create(tmp_path / "index", fields={"mesh": "descriptor"}) as index:
        index.add([{"id": 1, "mesh": ["Secrets"]}, {"id": 2, "mesh": ["Asthma"]}])
        assert "secrets" in index.strategy(["Secret/"], dialect="ovid")[0].notes[0]
        for name in ("Secret", "Secrets"):
            [row] = index.strategy([f"{name}/"], dialect="ovid", where={"id": 2})
            assert row.notes == [f"no record has {name!r}"]
        for dialect, query in [("ovid", "exp Asthma/"), ("pubmed", "asthma[mh]")]:
            with pytest.raises(QueryError, match="needs the MeSH tree"):
                index.count(query, dialect=dialect)


def test_known_studies_are_traced_to_the_line_that_loses_them(index, plain):
    lines = ["care.tw.", "use.tw.", "1 or 2", "of.ti.", "3 and 4", "female/", "5 not 6"]
    strategy = index.strategy([*lines, 'limit 7 to yr="2012 -Current"'], dialect="ovid")
    passing = {
        3: plain.phrase(TW, "care|use"),
        4: plain.phrase("TI", "of"),
        7: plain.records.keys() - plain.mesh("Female"),
        8: plain.between("DP", "2012", "3000"),
    }
    for study in strategy.known(list(plain.records)[:60]):
        assert study.id == f"pubmed:{study.given}"
        assert study.lost_at == [line for line in passing if study.given not in passing[line]]
        assert study.found == (not study.lost_at)
    first = index.get(study.id)
    others = strategy.known([first["title"].upper(), first["id"], "10.1000/none"])
    assert [each.id for each in others] == [study.id, study.id, None]


PIECES = """( ) ( ) " " [ ] / . , - * $ # ? : = ~ 1 2 2010 and or not adj adj2 exp limit to yr= care
Neoplasms .ti. .mp .pt. .ed. .jn. .au. .sh. .fs. .kw. /dt or/ /freq=2 [mh] [tiab] [tiab:~2] [dp]
[au] [ta] [sb] [pt] [nm] [la] [pmid] Filters: β { } \\n"""


@pytest.mark.parametrize("dialect", ["ovid", "pubmed"])
def test_any_string_gives_an_answer_or_a_query_error(index, dialect):
    pick, pieces, answers = random.Random(dialect), [*PIECES.split(), *" " * 25], 0
    for _ in range(int(os.environ.get("SALTON_TEST_QUERIES", 600)) * 5):
        text = "".join(pick.choices(pieces, k=pick.randint(1, 7)))
        lines = ["care", *(pick.choice(["", "", "limit 1 to "]) + text).split("\\n")]
        try:
            answers += index.strategy(lines, dialect=dialect).results(1).total >= 0
        except QueryError as error:
            assert error.position is None or 0 <= error.position <= len(error.query)
    assert answers
