"""Corners of the formats, each as its own specification has it."""

import io
from datetime import date, datetime

import docx
import openpyxl
import pymarc
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import salton
from salton.ingest.formats.files import PART_BYTES


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return salton.read(tmp_path / name, **options)

    return read


def test_endnote_types_are_exported_under_the_usual_ris_codes(read):
    types = "Journal Article", "Book", "Edited Book", "Conference Paper", "Conference Proceedings"
    salton.export(
        read("a.enw", "".join(f"%0 {each}\n%T Tea\n\n" for each in types)),
        out := io.BytesIO(),
        "ris",
    )
    codes = [line[6:] for line in out.getvalue().decode().splitlines() if line.startswith("TY")]
    assert codes == ["JOUR", "BOOK", "EDBOOK", "CPAPER", "CONF"]


def test_pubmed_xml_keeps_substances_pages_and_the_book(read):
    (record,) = read(
        "a.xml",
        """<PubmedArticleSet><PubmedBookArticle><BookDocument><PMID>1</PMID>
        <Book><BookTitle>Peptides</BookTitle></Book><ArticleTitle>Memory</ArticleTitle>
        <Pagination><StartPage>3</StartPage><EndPage>9</EndPage></Pagination>
        <ChemicalList><Chemical><RegistryNumber>0</RegistryNumber>
        <NameOfSubstance>ACTH (4-10)</NameOfSubstance></Chemical></ChemicalList>
        <ReferenceList><Title>References</Title></ReferenceList>
        </BookDocument></PubmedBookArticle></PubmedArticleSet>""",
    )
    assert (record["journal"], record["pages"]) == ("Peptides", "3-9")
    assert record["substances"] == ["ACTH (4-10)"]


@pytest.mark.parametrize("decimal", [None, "point", "comma"])
def test_a_workbook_s_numbers_do_not_depend_on_the_decimal_mark(read, decimal):
    book = openpyxl.Workbook()
    for row in ["name", "weight", "price"], ["tea", 1.234, 4.5], ["cocoa", 2.345, 1e-7]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    rows = read("a.xlsx", saved.getvalue(), decimal=decimal)
    assert [(row["weight"], row["price"]) for row in rows] == [(1.234, 4.5), (2.345, 1e-7)]


def test_serial_dates_are_pointed_out_and_read_when_declared(read):
    rows = read("a.csv", "id,Start Date,zone\n1,45366,45366\n2,45366.75,45367\n")
    assert [row["start_date"] for row in rows] == [45366, 45366.75]
    (note,) = rows.notes
    assert "--field start_date:date" in note
    with salton.Index.temporary(fields={"start_date": "date"}) as index:
        index.add(rows)
        assert index.get(1) == {"id": 1, "start_date": date(2024, 3, 15), "zone": 45366}
        assert index.get(2)["start_date"] == datetime(2024, 3, 15, 18)


@pytest.mark.parametrize("start", ["", "a"])
def test_a_code_page_spares_a_long_file_in_utf_8(read, start):
    text = start + "é" * PART_BYTES
    assert [each["text"] for each in read("a.txt", text, encoding="cp1252")] == [text]


@pytest.mark.parametrize(
    ("label", "reason"), [("utf-8", "--encoding"), ("iso-2022-kr", "stated charset, iso-2022-kr")]
)
def test_a_page_that_is_not_in_its_charset_is_refused(read, label, reason):
    with pytest.raises(salton.InputError, match=reason):
        list(read("a.html", f'<meta charset="{label}">café au lait'.encode("cp1252")))


def test_the_named_code_page_outranks_a_pages_own(read):
    page = '<meta charset="ISO-8859-1">koń polski'.encode("cp1250")
    assert [each["text"] for each in read("a.html", page, encoding="cp1250")] == ["koń polski"]


def test_mail_without_a_charset_is_utf_8_or_in_the_named_code_page(read):
    message = "Subject: Thé vert\nContent-Type: text/plain; charset=us-ascii\n\ncafé noir"
    for encoding in "utf-8", "utf-16", "cp1252":
        (found,) = read("a.eml", message.encode(encoding), encoding="cp1252")
        assert (found["title"], found["text"]) == ("Thé vert", "café noir")


def test_an_anchor_keeps_vowel_signs_as_github_does(read):
    (passage,) = read("a.md", "# हिन्दी भाषा!\n\ntext", passages=50)
    assert passage["anchor"] == "हिन्दी-भाषा"


def test_a_deleted_hyphen_in_docx_is_gone(read):
    made = docx.Document()
    paragraph = made.add_paragraph("co")
    paragraph._p.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:noBreakHyphen/></w:r></w:del>"))
    paragraph.add_run("operate")
    made.save(saved := io.BytesIO())
    assert [each["text"] for each in read("a.docx", saved.getvalue())] == ["cooperate"]


def test_marc_in_latin_1_is_not_taken_for_marc_8(read):
    record = pymarc.Record(to_unicode=False)
    record.add_field(pymarc.Field("245", subfields=[pymarc.Subfield("a", "Café noir")]))
    (found,) = read("a.mrc", record.as_marc(), encoding="iso8859-1")
    assert found["title"] == "Café noir"


def test_a_remark_after_a_bibtex_field_does_not_hide_the_next(read):
    (found,) = read("a.bib", "@book{a,\n  year = 2020, % checked\n  title = {Tea}\n}")
    assert (found["year"], found["title"]) == (2020, "Tea")
