"""Readers give the words that a person reads, and no others."""

from datetime import UTC, date, datetime
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

import salton
from bench.corpora.formats import pdf

TYPESET = Path(__file__).parents[1] / "samples" / "typeset"


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def only(path, content=None, **options):
    (document,) = salton.read(path if content is None else saved(path, content), **options)
    return document


def missed(path, queries):
    with salton.Index.temporary() as index:
        index.sync(path)
        return [query for query in queries.split(", ") if not index.count(f'"{query}"')]


@pytest.mark.parametrize("name", ["paper.pdf", "paper-t1.pdf"])
def test_pdf_made_by_tex(name):
    assert not missed(
        TYPESET / name,
        "double blind and placebo controlled, COVID-19, at hypertension, metformin, mortality, "
        "morbidity, first office trials, m2, CO2, survey, 21st, the cardiovascular, efficacy",
    )
    source = salton.read(TYPESET / name)
    text = " ".join(next(iter(source))["text"].split())
    assert "Schrödinger, Poincaré, Émile, Erdős, Dvořák, François, Martínez, Peña, Ångström" in text
    assert "Öztürk, Ampère" in text and "Hôpital drank it in the Straße." in text
    assert "page 4 has no text" in source.notes[0]


@pytest.mark.parametrize("name", ["letter.pdf", "letter.docx"])
def test_files_made_by_libreoffice(name):
    words = "placebo controlled, hypertension, mortality, costs, m2, Quillfeather, ZX4471"
    assert not missed(TYPESET / name, words + ", Marchbanks" * name.endswith("pdf"))


@pytest.mark.parametrize(
    ("lines", "text"),
    [
        (["pre-", "and postnatal"], "pre- and postnatal"),
        (["state-", "of-the-art"], "state-of-the-art"),
        (["an x-", "ray of Guillain-", "Barré"], "an x-ray of Guillain-Barré"),
        (["in 1990-", "1995"], "in 1990-1995"),
        (["co-operate, co-", "operate"], "co-operate, co-operate"),
        (["teapotful, tea-", "potful"], "teapotful, teapotful"),
        (["the Zusammen-", "fassung"], "the Zusammenfassung"),
    ],
)
def test_a_hyphen_at_the_end_of_a_line(tmp_path, lines, text):
    assert only(tmp_path / "a.pdf", pdf([lines]))["text"] == text


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("risk<sup>1,2</sup> on m<sup>2</sup>, 1<sup>st</sup>", "risk¹,² on m², 1st"),
        ("it<sup><a>3</a></sup> risk<sup>a</sup>", "it ³ risk a"),
        ("<ruby>東<rp>(<rt>とう<rp>)</rp>京<rt>きょう</ruby>", "東京"),
        ('<head><script src="a"/><title/></head><p>tea<![CDATA[ & <b>]]>', "tea & <b>"),
        ("<script>make('<script/>'); hidden</script>tea", "tea"),
        ("<a>one</a><a>two</a> <b>t</b><b>ea</b>", "one two tea"),
        ('<nav>a</nav><div role="navigation"><nav>b</nav></div>tea<footer>c', "tea\n\nc"),
        ("<header>a</header><main><header>tea</header></main><footer>b", "tea"),
        ('<div class="nav"><h1>Tea</h1></div>', "Tea"),
        ("<pre>a\n  b<br>c</pre>", "a\n  b\nc"),
        (b'<meta charset="ISO-8859-1">c\x9cur \x93\x8a\x94', "cœur “Š”"),
        (b'<?xml version="1.0" encoding="latin1"?><p>caf\xe9', "café"),
        ('<meta charset="ISO-8859-1">café', "café"),
        ('\ufeff<meta charset="ISO-8859-1">café', "café"),
        ('<meta charset="utf-16">café'.encode("utf-16"), "café"),
        ("tea<iframe><p>No frames</p></iframe>", "tea"),
        ('<meta charset="utf-16">café', "café"),
    ],
)
def test_html(tmp_path, page, text):
    assert only(tmp_path / "a.html", page)["text"] == text


def test_docx_symbols_and_ruby(tmp_path):
    made = docx.Document()
    paragraph = made.add_paragraph("TNF-")
    for run in (
        '<w:sym w:font="Symbol" w:char="F061"/><w:sym w:font="Wingdings" w:char="F0FC"/>',
        '<w:rPr><w:rFonts w:ascii="Symbol"/></w:rPr><w:t>b\uf0b3\uf0b1</w:t>',
        "<w:ruby><w:rt><w:r><w:t>ちゃ</w:t></w:r></w:rt>"
        "<w:rubyBase><w:r><w:t>茶</w:t></w:r></w:rubyBase></w:ruby>",
    ):
        paragraph._p.append(parse_xml(f"<w:r {nsdecls('w')}>{run}</w:r>"))
    made.save(tmp_path / "a.docx")
    assert only(tmp_path / "a.docx")["text"] == "TNF-α β≥±茶"


@pytest.mark.parametrize(
    ("front", "fields"),
    [
        (
            '+++\ntitle = "T"\nday = 2024-03-15\n[by]\nname = "A"\n+++',
            {"title": "T", "day": date(2024, 3, 15), "by.name": "A"},
        ),
        (
            "---\n# c\nTitle: >-\n  No\ndraft: false\nn: 3\n...",
            {"title": "No", "draft": False, "n": 3},
        ),
        (
            "---\nzip: 010\nat: 12:30\nversion: 1.10\nx:\n---",
            {"zip": "010", "at": "12:30", "version": "1.10"},
        ),
        (
            "---\ndate: 2024-03-15 10:00:00 +0000\n---",
            {"date": datetime(2024, 3, 15, 10, tzinfo=UTC)},
        ),
        ("---\nid: 7\nby: [{n: A}, {n: B}]\n---", {"original_id": "7", "by.n": ["A", "B"]}),
        (
            "---\ntitle: Tea: a life\ntags: [a, b]\n---",
            {"title": "Tea: a life", "keywords": ["a", "b"]},
        ),
        ("---\n---", {}),
    ],
)
def test_front_matter_becomes_fields(tmp_path, front, fields):
    found = only(tmp_path / "a.md", f"{front}\nWarm it.".replace("\n", "\r\n"))
    assert found == {"id": found["id"], "title": "a", "path": "a.md", "text": "Warm it."} | fields


@pytest.mark.parametrize(
    "text", ["---\nSome words.\n---\nMore", "---\n# Tea\n---", "---\na: [\nb\n---"]
)
def test_what_is_no_front_matter_stays_text(tmp_path, text):
    assert only(tmp_path / "a.md", text)["text"] == text


@pytest.mark.parametrize(
    "front",
    [
        "tags: " + "a," * 200_000,
        "a: " + "[" * 600 + "]" * 600,
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    ],
    ids=["long", "deep", "aliases"],
)
def test_front_matter_is_limited(tmp_path, front):
    with pytest.raises(salton.InputError, match="front matter"):
        only(tmp_path / "a.md", f"---\n{front}\n---\n")


def test_files_that_disagree_on_a_kind_are_all_indexed(tmp_path):
    saved(tmp_path / "a.md", "---\nlayout: post\nweight: 2\nlevel: 1\nby: Lind\n---\ntea")
    saved(tmp_path / "b.md", "---\nweight: 3\nlevel: high\n---\ntea")
    with salton.Index.temporary() as index:
        index.sync(tmp_path)
        saved(tmp_path / "c.md", "---\nweight: heavy\n---\ncocoa")
        assert "other_fields" in index.sync(tmp_path).notes[0]
        queries = "weight:>2", "level:high", "level:1", "layout:post", "lind", "post"
        assert list(map(index.count, queries)) == [1, 1, 1, 1, 1, 0]
        assert index.match("cocoa")[0].doc["other_fields"] == {"weight": "heavy"}


def test_mail(tmp_path):
    message = EmailMessage()
    message["Subject"], message["From"] = "Thé vert", "Zoë <z@example.org>"
    message["Date"] = "Fri, 15 Mar 2024 10:00:00 +0000"
    message.set_content("Un café " + "long " * 30, charset="latin-1", cte="quoted-printable")
    message.add_alternative("<p>Un café</p>", subtype="html")
    message.add_attachment(b"\0", "application", "pdf", filename="menu.pdf")
    found = only(tmp_path / "a.eml", bytes(message))
    assert (found["title"], found["from"]) == ("Thé vert", "Zoë <z@example.org>")
    assert (found["date"].day, found["attachments"]) == (15, ["menu.pdf"])
    assert found["text"] == "Un café" + " long" * 30


def test_a_mailbox_follows_its_messages(tmp_path):
    start = "From a@example.org Fri Mar 15 10:00:00 2024\nDate: soon\nSubject: "
    tea = f"{start}Tea\n\n>From here\nFrom there on\n\n"
    cocoa = f"{start}Cocoa\nContent-Type: text/html\n\n<p>Stir</p>\n\n"
    with salton.Index.temporary() as index:
        index.sync(saved(tmp_path / "a.mbox", cocoa + tea + tea))
        before = {each["text"]: each["id"] for each in index.stream()}
        assert list(before) == ["Stir", "From here\nFrom there on"]
        index.sync(saved(tmp_path / "a.mbox", tea))
        assert index.match("*").ids == list(before.values())[1:]


def test_a_folder_gives_code_and_logs_but_no_secrets_or_binaries(tmp_path):
    fine = {
        "a.py": 'token = next(tokens)\npassword = os.environ["PASSWORD"]',
        "a.log": "\x1b[31mfailed\x1b[0m",
        "a.log.1": "older",
    }
    unfit = {
        "settings.py": 'SECRET_KEY = "made-up-value"',
        "db.js": 'connect("postgres://me:made-up@localhost/db")',
        "deploy.sh": "export API_TOKEN=madeup123",
        "b.log": "GET /?access_token=madeup123&x=1",
        "key.go": "-----BEGIN RSA PRIVATE KEY-----",
        "secrets.py": "a = 1",
        "film.ts": b"G@\0\x10\xff",
        "c.log": b"abcd\0\0",
        "a.min.js": "a",
    }
    for name, content in (fine | unfit | dict.fromkeys([".env", "id_rsa", "a.yaml"], "a")).items():
        saved(tmp_path / name, content)
    source = salton.read(tmp_path)
    assert {each["title"]: each["text"] for each in source} == fine | {"a.log": "failed"}
    assert len(source.notes) == len(unfit) and "made" not in str(source.notes)
    assert only(tmp_path / "settings.py")["text"] == unfit["settings.py"]
    assert only(tmp_path / "rows.log", '{"id": 1}\n') == {"id": 1}


@pytest.mark.parametrize(
    ("title", "rows", "is_table"),
    [
        ("Read me", [["Exported"], ["Monday"]], False),
        ("Sheet2", [["These prices are from the shop."], ["Ask Ann."]], False),
        ("About", [["Exported on", "2021-04-07"], ["By", "Ann"]], False),
        ("Notes", [["id", "note"], [5, "Call the shop"]], True),
        ("Names", [["name"], ["Ann"]], True),
    ],
)
def test_a_sheet_of_notes_is_no_table(tmp_path, title, rows, is_table):
    book = openpyxl.Workbook()
    book.active.title = title
    for sheet, filled in (book.active, rows), (book.create_sheet(), [["id", "n"], [1, "Tea"]]):
        for row in filled:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    source = salton.read(tmp_path)
    assert (len(list(source)), len(source.notes)) == (1 + is_table, 1 - is_table)


@pytest.mark.parametrize("around", ["```csv\n{}```", "Here, as asked:\n\n~~~\n{}~~~\nMore, sir?\n"])
@pytest.mark.parametrize("table", ['id,text\n1,"a\n```\nb"\n', "name\nTea\n"])
def test_a_fence_round_a_table_is_no_part_of_it(tmp_path, around, table):
    fenced = around.format(table).replace("\n", "\r\n")
    assert only(tmp_path / "a.csv", fenced) == only(tmp_path / "b.csv", table)


def test_a_solr_file_may_have_a_line_of_one_term(tmp_path):
    with salton.Index.temporary() as index:
        index.add(["automobile"])
        index.set_thesaurus(saved(tmp_path / "s.txt", "tea\ncar, automobile\n"))
        assert len(index.search("car")) == 1
