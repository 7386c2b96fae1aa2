import csv
import io
import json
import random
import shutil
from datetime import date, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import salton
from salton.cli import main

SAMPLES = Path(__file__).parents[1] / "samples"
TITLE = "Aspirin after a first stroke"


@pytest.fixture
def index():
    with salton.Index.temporary() as index:
        yield index


def exported(documents, format):
    salton.export(documents, stream := io.BytesIO(), format)
    return stream.getvalue().decode("utf-8-sig")


def again(documents, path):
    salton.export(documents, path)
    return list(salton.read(path))


def awkward_text(generator):
    pieces = [*"\\{}$&#^_~%@,;*/'`-é=", "--", " ", "tea", " and ", "\nER  - \n", "\r", "\\input{x}"]
    return "a" + "".join(generator.choices(pieces, k=8)) + "z"


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz", "a.ris"])
def test_out_and_in_again_loses_nothing(tmp_path, name):
    documents = list(salton.read(sorted(set(SAMPLES.iterdir()) - {SAMPLES / "table.csv"})))
    assert again(documents, tmp_path / name) == documents


def test_ris_needs_no_extra_line_for_what_came_from_ris():
    text = exported(salton.read(SAMPLES / "records.ris"), "ris")
    assert "AU  - Åberg, Zoë\r\nAU  - Okafor, Chidi\r\n" in text and "U5" not in text


@pytest.mark.parametrize("seed", range(10))
def test_any_text_stays_text(tmp_path, seed):
    generator = random.Random(seed)
    documents = [
        {"id": f"d{n}", "title": awkward_text(generator), "authors": [awkward_text(generator)]}
        for n in range(20)
    ]
    assert again(documents, tmp_path / "a.ris") == documents
    entries = again(documents, tmp_path / "a.bib")
    assert [each["title"] for each in entries] == [
        " ".join(each["title"].split()) for each in documents
    ]
    assert [len(each["authors"]) for each in entries] == [1] * 20
    assert len({each["bibtex"]["citation_key"][0] for each in entries}) == 20


def test_bibtex_keeps_the_common_fields(tmp_path):
    records = list(salton.read([SAMPLES / "records.bib", SAMPLES / "records.nbib"]))
    for record, entry in zip(records, again(records, tmp_path / "a.bib"), strict=True):
        for name in "title", "authors", "year", "journal", "pages", "doi", "pmid", "abstract":
            assert entry.get(name) == record.get(name)


def test_csv_has_every_column_and_no_formula():
    documents = [{"id": 1, "text": "=1+1", "n": -2}, {"id": 2, "@a": {"b": ["-x", "é"]}}]
    rows = list(csv.reader(io.StringIO(exported(documents, "csv"))))
    assert rows == [["id", "text", "n", "'@a.b"], ["1", "'=1+1", "-2", ""], ["2", "", "", "'-x; é"]]


@pytest.mark.parametrize("batch_bytes", [1, 2**20])
def test_parquet_keeps_types_and_spells_out_mixtures(tmp_path, monkeypatch, batch_bytes):
    monkeypatch.setattr("salton.ingest.formats.writers.spool.BATCH_BYTES", batch_bytes)
    moment = datetime(2024, 1, 2, 3)
    documents = [
        {
            "id": 1,
            "n": 1,
            "mixed": "x",
            "big": 2**60 + 1,
            "inner": {"a": 1},
            "at": date(2024, 1, 2),
        },
        {"id": 2, "n": 1.5, "mixed": [1], "big": 0.5, "inner": {"b": "x"}, "at": moment, "no": {}},
    ]
    salton.export(documents, tmp_path / "a.parquet")
    found = pq.read_table(tmp_path / "a.parquet").to_pydict()
    assert (found["n"], found["mixed"]) == ([1, 1.5], ["x", "[1]"])
    assert found["big"] == [str(2**60 + 1), "0.5"]
    assert found["inner"] == [{"a": 1, "b": None}, {"a": None, "b": "x"}]
    assert found["at"][1] in (moment, moment.isoformat())


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet", "a.ris", "a.bib"])
def test_no_hits_and_failures(tmp_path, index, name):
    index.add(["tea"])
    assert index.export(tmp_path / name, "milk") == 0
    assert list(salton.read(tmp_path / name)) == []
    (tmp_path / name).write_text("precious")
    with pytest.raises(salton.InputError):
        salton.export([{"id": 1}, "no dict"], tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_the_command_exports_every_hit(tmp_path, index, capsys):
    index.add({"id": n, "text": "tea " * (n + 1), "even": n % 2 == 0} for n in range(30))
    (tmp_path / "lines").write_text("tea\neven:true\n#1 NOT #2\n")

    def ids(*arguments):
        assert main(["export", str(index.path), *arguments]) == 0
        return [json.loads(line)["id"] for line in capsys.readouterr().out.splitlines()]

    assert sorted(ids()) == list(range(30))
    assert sorted(ids("tea", "--where", "even:true")) == list(range(0, 30, 2))
    assert sorted(ids("--strategy", str(tmp_path / "lines"))) == list(range(1, 30, 2))
    assert ids("teas", "--ranked") == list(range(29, -1, -1))
    assert main(["export", str(index.path), "-o", str(tmp_path / "out.xyz")]) == 1


def paper(**values):
    return {"title": TITLE, "year": 2019} | values


@pytest.mark.parametrize(
    ("documents", "matched_by"),
    [
        ([paper(doi="10.5555/A.1"), paper(doi="https://doi.org/10.5555%2Fa.1")], {"doi": 1}),
        (
            [paper(pmid="7", doi="10.5555/a"), {"pmid": "007"}, paper(doi="doi:10.5555/a.")],
            {"pmid": 1, "doi": 1},
        ),
        ([paper(), paper(title="ASPIRIN after a <i>first</i> stroke.")], {"title and year": 1}),
        ([paper(authors=["Åberg, Z"]), paper(authors=["Zoe Aberg"])], {"title and year": 1}),
        ([paper(), paper(year=2020)], {}),
        ([paper(title="Editorial"), paper(title="Editorial")], {}),
        ([paper(doi="10.5555/a"), paper(doi="10.5555/b"), paper()], {}),
        ([paper(authors=["Lind"], pages="4"), paper(authors=["Moss"], pages="9")], {}),
        ([paper(doi="10.5555/s"), paper(doi="10.5555/s", title="Cocoa and sleep in old age")], {}),
        ([{"text": "tea"}, {"text": "tea"}], {}),
    ],
)
def test_what_counts_as_the_same_work(index, documents, matched_by):
    index.add(documents)
    assert index.dedupe().matched_by == matched_by
    assert len(index) == len(documents)


def test_merging_keeps_every_heading_source_and_record(tmp_path, index, capsys):
    for name in "records.ris", "records.nbib":
        shutil.copy(SAMPLES / name, tmp_path)
    (tmp_path / "more.ris").write_text("TY  - JOUR\nDB  - Scopus\nC2  - 101\nKW  - clots\nER  -")
    index.sync(tmp_path)
    originals = [each for each in index.stream() if "doi" in each or "source" in each]
    assert main(["dedupe", str(index.path), "--merge"]) == 0
    assert "5 records, 2 duplicates (1 by pmid, 1 by doi), 3 works." in capsys.readouterr().out
    whole = index.get("pubmed:101")
    assert len(whole["merged"]) == 3 and all(each in originals for each in whole["merged"])
    query = 'keywords:(clots AND "HIV/AIDS") AND mesh:Humans AND source:(scopus AND pubmed)'
    assert index.match(query).ids == ["pubmed:101"]
    assert index.dedupe().duplicates == 0
    assert (index.sync(tmp_path).added, len(index)) == (0, 3)
    (tmp_path / "records.nbib").unlink()
    index.sync(tmp_path)
    assert (len(index), index.count("clots"), index.count("mesh:Humans")) == (3, 1, 0)


def test_a_later_export_updates_a_merged_record_and_loses_nothing(tmp_path, index):
    pubmed, scopus = tmp_path / "a.nbib", tmp_path / "b.ris"
    pubmed.write_text("PMID- 101\nTI  - Aspirin\nAB  - A first abstract.\n")
    scopus.write_text("TY  - JOUR\nDB  - Scopus\nC2  - 101\nKW  - clots\nER  -")
    index.sync([pubmed, scopus])
    index.dedupe(merge=True)
    pubmed.write_text("PMID- 101\nTI  - Aspirin\nAB  - A better one.\nMH  - Humans\n")
    index.sync(pubmed)
    assert index.match("clots AND mesh:Humans NOT first").ids == ["pubmed:101"]
    whole = index.get("pubmed:101")
    assert whole["source"] == ["PubMed", "Scopus"] and len(whole["merged"]) == 2
    index.sync([pubmed, scopus])
    index.dedupe(merge=True)
    assert list(index.stream()) == [whole]
