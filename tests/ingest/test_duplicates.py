"""Which records are one work, what a person can say of that, and the counts of a review."""

import json
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import pytest

import salton
from salton.cli import main

LABELLED = Path(__file__).parents[3] / "shared/data/review/duplicates"
PAPER = {
    "title": "Green tea and the quality of sleep in older adults",
    "authors": ["Lind, Mara", "Moss, J.", "Okafor, C."],
    "year": 2019,
    "journal": "Journal of Drinks and Rest",
    "volume": "12",
    "issue": "3",
    "pages": "211-219",
}
UNPAGED = {"volume": "", "issue": "", "pages": ""}
COLUMN = {
    "authors": ["Lind, Mara"],
    "pages": "1-3",
    "title": "A word from the editor of this journal",
}
ABSTRACT = {"doi": "10.5555/supplement.1", "pages": "S42"}
LETTER = {"doi": "10.5555/letters.1", "pages": "99"}
SMOKERS = ABSTRACT | {"title": "Male smokers and their sleep"}
SAME, UNCERTAIN, DIFFERENT = (1, 0), (0, 1), (0, 0)


def titled(ending, **others):
    return {"title": PAPER["title"] + ending} | others


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ({}, titled(". [Review] [88 refs] [Spanish]", **UNPAGED), SAME),
        ({}, titled(".[Erratum appears in J Drinks. 2020;13(1):9 Note: Moss [added]]"), SAME),
        ({}, titled(": a randomised trial"), SAME),
        ({}, {"title": "Green tea and the quality of sle"}, SAME),
        ({}, {"title": "Green tea and the qualitty of sleep in older adults"} | UNPAGED, SAME),
        ({}, {"title": "Grüner Tee und Schlaf im Alter", "journal": "J Drinks Rest"}, SAME),
        ({}, {"year": 2020, "pages": "211-9", "authors": ["Mara Lind"]}, SAME),
        ({}, {"journal": "Jdrinksrest."} | UNPAGED, SAME),
        (ABSTRACT, ABSTRACT | titled(" [abstract]"), SAME),
        (ABSTRACT, ABSTRACT | {"title": ""}, SAME),
        (ABSTRACT, ABSTRACT | {"title": "", "authors": []}, UNCERTAIN),
        (ABSTRACT, ABSTRACT | {"title": "", "pages": "S77"}, UNCERTAIN),
        ({"pages": "99"}, {"pages": "99", "authors": []}, UNCERTAIN),
        (LETTER, LETTER | {"authors": ["Anonymous"]}, UNCERTAIN),
        ({}, {"authors": [], "publication_type": "Letter"}, UNCERTAIN),
        ({}, {"authors": []}, SAME),
        ({"pages": "99-101"}, {"pages": "99-101", "authors": ["Roth, U."]}, UNCERTAIN),
        (LETTER | {"pages": "7-9"}, LETTER | {"pages": "7-9", "authors": ["Roth, U."]}, UNCERTAIN),
        ({}, titled(": protocol", **UNPAGED), UNCERTAIN),
        ({}, {"journal": "Sleep", "volume": "40", "pages": "A17"}, UNCERTAIN),
        ({}, {"year": 2018} | UNPAGED, UNCERTAIN),
        ({"doi": "10.5555/a"}, {"doi": "10.5555/b"}, UNCERTAIN),
        (COLUMN, COLUMN | {"issue": "4"}, UNCERTAIN),
        (COLUMN | {"pages": ""}, COLUMN | {"issue": "4", "pages": ""}, UNCERTAIN),
        ({"pages": "20-41"}, {"pages": "150-177"}, UNCERTAIN),
        (
            ABSTRACT,
            ABSTRACT | {"title": "Black tea and the quality of sleep in older men"},
            UNCERTAIN,
        ),
        (ABSTRACT, ABSTRACT | {"title": "Cocoa at night", "authors": ["Berg, A."]}, DIFFERENT),
        (titled(". Part I", **UNPAGED), titled(". Part 2", **UNPAGED), DIFFERENT),
        ({}, {"title": f"Erratum: {PAPER['title']}"} | UNPAGED, DIFFERENT),
        ({"pages": "211"}, titled(" - Reply", pages="211"), DIFFERENT),
        ({"pages": "211"}, {"pages": "211", "authors": ["Berg, A."]}, DIFFERENT),
        ({"pmid": "1"}, {"pmid": "2"}, DIFFERENT),
        ({}, {"pages": "211‐219"}, SAME),
        (ABSTRACT, ABSTRACT | {"title": "P12 " + PAPER["title"]}, SAME),
        (ABSTRACT, ABSTRACT | titled(" with insomnia"), UNCERTAIN),
        (SMOKERS, SMOKERS | {"title": "Female smokers and their sleep"}, UNCERTAIN),
        (
            ABSTRACT | {"title": "Microvascular effects of green tea"},
            ABSTRACT | {"title": "Macrovascular effects of green tea"},
            UNCERTAIN,
        ),
        ({}, {"publication_type": "Conference Abstract"} | UNPAGED, UNCERTAIN),
        ({"publication_type": "Article"}, {"publication_type": "Thesis"} | UNPAGED, UNCERTAIN),
        ({}, titled(" [letter]", **UNPAGED), UNCERTAIN),
        ({"pages": "1"}, {"pages": "1", "issue": "4"}, UNCERTAIN),
        (COLUMN | {"issue": "Spring"}, COLUMN | {"issue": "Fall"}, UNCERTAIN),
        ({"title": "Editorial"} | UNPAGED, {"title": "Editorial"} | UNPAGED, DIFFERENT),
        (titled(" [Pt. 1]", **UNPAGED), titled(" [Part B]", **UNPAGED), DIFFERENT),
        (titled(" I"), titled(" II"), DIFFERENT),
        ({"bibtex": {"chapter": ["2"]}}, {"bibtex": {"chapter": ["7"]}} | UNPAGED, DIFFERENT),
        (LETTER, LETTER | {"authors": ["Berg, A."]}, DIFFERENT),
        (LETTER, LETTER | titled(" [reply]"), DIFFERENT),
        (LETTER, LETTER | {"title": f"Reply to {PAPER['title']}"}, DIFFERENT),
        (LETTER, LETTER | titled(": Erratum"), DIFFERENT),
    ],
)
def test_what_databases_do_to_a_record_and_what_makes_another_work(one, other, expected):
    index = salton.Index.temporary()
    index.add([PAPER | one, PAPER | other])
    found = index.dedupe()
    assert (found.duplicates, len(found.uncertain)) == expected


@pytest.mark.skipif(
    not LABELLED.is_dir(), reason="the labelled reviews are not beside the checkout"
)
@pytest.mark.parametrize(
    ("name", "least"), [("stroke", 312), ("haematology", 120), ("respiratory", 408)]
)
def test_labelled_reviews_lose_no_work(name, least):
    lines = (LABELLED / f"{name}.groups.txt").read_text().splitlines()
    works = {label: number for number, line in enumerate(lines) for label in line.split()}
    index = salton.Index.temporary()
    index.sync(LABELLED / f"{name}.ris.gz")
    found = index.dedupe()
    for group in found.groups:
        labels = [index.get(work.id)["ris"]["u1"][0] for work in group]
        assert len({works.get(label, label) for label in labels}) == 1, group
    assert found.duplicates >= least


def test_copies_are_found_among_many_records_of_one_title_in_any_order():
    records = [
        {"id": f"{copy}{page}", "title": "[Not Available].", "year": 2020, "pages": str(page)}
        | {"authors": ["Lind, M."], "volume": "7", "journal": "Rest"}
        for page in range(1, 200)
        for copy in "ab"
    ]
    for seed in range(2):
        Random(seed).shuffle(records)
        index = salton.Index.temporary()
        index.add(records)
        groups = {tuple(work.id for work in group) for group in index.dedupe().groups}
        assert groups == {(f"a{page}", f"b{page}") for page in range(1, 200)}


@pytest.fixture
def three():
    index = salton.Index.temporary()
    translated = {"title": "Grüner Tee und Schlaf", "year": 2020, "abstract": "Kamille."}
    fullest = {"abstract": "A trial of an evening cup."}
    early = titled(": protocol", **UNPAGED)
    index.add(
        [
            PAPER | fullest | {"id": "a"},
            PAPER | translated | {"id": "b"},
            PAPER | early | {"id": "c"},
        ]
    )
    return index


def test_a_merged_work_is_found_by_the_words_and_year_of_any_record(three):
    three.dedupe(merge=True)
    for _ in range(2):
        assert (three.get("a")["title"], three.get("a")["year"]) == (PAPER["title"], 2019)
        for query in ("title:schlaf", "kamille AND evening", "year:2020 AND year:2019"):
            assert three.match(query).ids == ["a"]
        assert three.search("schlaf")[0].snippet().html() == "Grüner Tee und <mark>Schlaf</mark>"
        assert three.terms("a")["kamille"] == 1
        three.rebuild()


def test_decisions_outlast_runs_and_a_merge_can_be_undone(three):
    before = sorted(three.stream(), key=lambda each: each["id"])
    assert [(one.id, other.id) for one, other in three.dedupe(merge=True).uncertain] == [("a", "c")]
    three.decide("c", "b", False)
    assert (three.dedupe(merge=True).uncertain, len(three)) == ([], 2)
    three.decide("a", "c", True)
    assert (three.dedupe(merge=True).matched_by, len(three)) == ({"decision": 1}, 1)
    with pytest.raises(salton.InputError, match="unmerge"):
        three.decide("a", "b", False)
    assert three.unmerge(["c"]) == 2
    assert sorted(three.stream(), key=lambda each: each["id"]) == before
    three.dedupe(merge=True)
    assert sorted(three.match().ids) == ["a", "c"] and not three.dedupe().uncertain
    three.decide("a", "c", None)
    assert len(three.dedupe().uncertain) == 1
    for wrong in (["c"], ["nobody"], "a"):
        with pytest.raises(salton.InputError):
            three.unmerge(wrong)


def medline(*numbers):
    return "".join(
        f"PMID- {n}\nTI  - Study {n} of tea\nLID - 10.5555/{n} [doi]\n\n" for n in numbers
    )


def ris(*numbers):
    return "".join(
        f"TY  - JOUR\nTI  - Study {n} of tea\nDO  - 10.5555/{n}\nER  -\n" for n in numbers
    )


def test_the_counts_of_a_review_add_up(tmp_path, capsys):
    files = {
        "a.nbib": medline(1, 2, 3),
        "b.nbib": medline(3, 4),
        "c.ris": ris(1, 5),
        "d.ris": ris(5, 6),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    index = salton.Index.create(tmp_path / "index")
    for _ in range(2):
        index.sync([tmp_path / "a.nbib", tmp_path / "b.nbib"], searched="2024-03-15")
        index.sync(tmp_path / "c.ris", source="Embase <&>")
    assert [(each.number, each.source, len(each.ids)) for each in index.imports()] == [
        (1, "PubMed", 3), (2, "PubMed", 2), (3, "Embase <&>", 2)
    ]  # fmt: skip
    assert (index.prisma().duplicates, index.prisma().unmerged) == (1, 1)
    assert main(["index", str(index.path), str(tmp_path / "d.ris"), "--source", "Scopus"]) == 0
    index.add([{"id": "by hand", "title": "Study 7 of tea"}])
    index.dedupe(merge=True)
    assert [each["doi"] for each in index.stream(where=index.new_since(3))] == ["10.5555/6"]
    index.delete(where={"doi": "10.5555/1"})
    counts = index.prisma("NOT title:2")
    assert counts.sources == {"PubMed": 5, "Embase <&>": 2, "Scopus": 2, "Other sources": 1}
    assert (counts.duplicates, counts.removed, counts.ineligible, counts.screened) == (3, 1, 1, 5)
    assert "Embase <&> (n\xa0=\xa02)" in "".join(ElementTree.fromstring(counts.svg()).itertext())
    capsys.readouterr()
    assert (
        main(["prisma", str(index.path), "--format", "csv", "--diagram", str(tmp_path / "f.svg")])
        == 0
    )
    assert capsys.readouterr().out.endswith("Records screened,6\n")
    assert main(["export", str(index.path), "--since", "3", "-o", str(tmp_path / "new.jsonl")]) == 0
    assert json.loads((tmp_path / "new.jsonl").read_text())["doi"] == "10.5555/6"


def test_a_folder_counts_the_files_that_it_has_now(tmp_path):
    (folder := tmp_path / "exports").mkdir()
    (folder / "a.nbib").write_text(medline(1, 2))
    index = salton.Index.create(tmp_path / "index")
    index.sync(folder, source="MEDLINE")
    (folder / "a.nbib").rename(folder / "b.nbib")
    index.sync(folder)
    assert index.prisma().sources == {"MEDLINE": 2}
    (folder / "b.nbib").write_text(medline(2, 3, 4))
    index.sync(folder)
    assert (index.prisma().identified, index.prisma().screened) == (3, 3)
    assert index.match(where=index.new_since(1)).ids == ["pubmed:3", "pubmed:4"]


def test_uncertain_pairs_on_the_command_line(three, capsys):
    assert main(["dedupe", str(three.path), "--uncertain", "--format", "jsonl"]) == 0
    pair = json.loads(capsys.readouterr().out)
    assert (pair["id_1"], pair["id_2"], pair["pages_1"]) == ("a", "c", "211-219")
    assert main(["decide", str(three.path), "a", "c", "same"]) == 0
    assert main(["dedupe", str(three.path), "--merge"]) == 0 and len(three) == 1
    assert main(["unmerge", str(three.path), "a"]) == 0 and len(three) == 3
