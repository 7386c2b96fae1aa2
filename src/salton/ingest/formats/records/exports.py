"""The CSV, tab and spreadsheet exports of literature databases, known by their columns."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from salton.indexing.sources import Document
from salton.ingest.formats.files import InputFile, Part, in_parts
from salton.ingest.formats.readers import web_of_science
from salton.ingest.formats.records.cleaning import without_markup
from salton.ingest.formats.records.origins import ebsco_origin, is_medline
from salton.ingest.formats.records.record import (
    Tags,
    advised,
    listed,
    page_range,
    pmid_in,
    record,
    titled,
)
from salton.ingest.formats.records.subjects import Subjects
from salton.ingest.formats.tables.layout import Table
from salton.ingest.formats.tables.names import TOTALS, field_names
from salton.ingest.formats.tables.spellings import number

# A database's name, the column of its accession numbers, and columns that only it has together.
_DATABASES = [
    ("Scopus", "eid", {"title", "eid"}),
    ("Scopus", "eid", {"authors", "title", "source_title", "cited_by"}),
    ("Embase", "pui", {"title", "author_names", "source_title"}),
    ("Embase", "pui", {"title", "pui", "embase_link"}),
    ("PubMed", "pmid", {"pmid", "title", "citation", "journal_book"}),
    ("Cochrane", "central_id", {"central_id", "title"}),
    ("Cochrane", "cochrane_review_id", {"cochrane_review_id", "title"}),
    ("Web of Science", "ut_unique_wos_id", {"article_title", "ut_unique_wos_id"}),
    ("IEEE Xplore", "", {"document_title", "publication_title", "ieee_terms"}),
    ("Lens", "lens_id", {"lens_id", "title"}),
    ("Dimensions", "publication_id", {"publication_id", "title", "pubyear"}),
    ("EBSCOhost", "accession_number", {"article_title", "accession_number", "plink"}),
    ("EBSCOhost", "an", {"title", "an", "shortdbname"}),
    ("", "", {"title", "published_year", "covidence"}),
    ("", "", {"key", "item_type", "publication_year", "author", "title"}),  # Zotero.
]
# OpenAlex's columns, under the names that other databases give them.
_OPENALEX = {
    "work_id": "id",
    "display_name": "title",
    "authorships_author_display_name": "authors",
    "authorships_raw_author_name": "author_names",
    "authorships_institutions_display_name": "affiliations",
    "primary_location_source_display_name": "source_title",
    "primary_location_display_name": "source_title",
    "host_venue_display_name": "source_title",
    "source": "source_title",
    "primary_location_source_issn": "issn",
    "keywords_display_name": "keywords",
    "mesh_descriptor_name": "mesh_terms",
    "type": "publication_type",
    **{f"ids_{name}": name for name in ("pmid", "pmcid")},
    **{f"biblio_{name}": name for name in ("volume", "issue", "first_page", "last_page")},
}
_OPENALEX_SIGNS = [
    {"id", "authorships.author.display_name"},
    {"id", "authorships.raw_author_name"},
    {"id", "display_name", "publication_year"},
    {"work_id", "title", "author", "doi"},
]
_WHOLE_NUMBERS = {
    "pmid", "pubmed_id", "medline_pmid", "year", "publication_year", "published_year", "pubyear",
    "volume", "issue",
}  # fmt: skip
_YEARS = (
    "year", "publication_year", "published_year", "pubyear", "publication_date", "publicationdate",
    "date_published",
)  # fmt: skip
_OUTSIDE_BRACKETS = re.compile(r"(?:[^,(]|,(?! )|\([^)]*\)?)+")
_EMTREE_LINKS = re.compile(r"(.+) \(([^()]+)\)")
_SCOPUS_NUMBER = re.compile(r" \(\d+\)$")
_AS_FORMULA = re.compile(r'="(.*)"')  # It keeps a spreadsheet from changing a number.
_NO_VALUE = re.compile(r"\[No (abstract|author name|author id|title) (available|found)\]")


def _digits(cell: str) -> str:
    """A spreadsheet may have saved 30922926 as 30,922,926 or 30922926.0."""
    for mark in ".,":
        with suppress(ValueError):
            if type(value := number(cell, mark)) is int and value > 0:
                return str(value)
    return cell


def _authors(tags: Tags) -> list[str]:
    text = tags.first(
        "author_full_names", "authors", "author_names", "author_s", "author", "contributors"
    )
    text = without_markup(text)
    # PubMed, Embase and older Scopus files put commas between names like "Smith JA".
    if ";" not in text and re.match(r"[^,]+ (?:[A-Z][-.]*)+(?: Jr\.?)?(?:,|$)", text):
        return listed(text.removesuffix(".") if text.count(".") == 1 else text, ",")
    return [_SCOPUS_NUMBER.sub("", name) for name in listed(text)]


def _subjects(tags: Tags) -> Subjects:
    keywords = tags.split(
        "author_keywords", "index_keywords", "keywords_plus", "keywords", "ieee_terms",
        "manual_tags", "automatic_tags", "subjects",
    )  # fmt: skip
    is_embase = "embase_link" in tags or "pui" in tags
    keywords = [each for text in keywords for each in listed(text, ",")] if is_embase else keywords
    subjects = Subjects(tags.split("mesh_terms"), keywords)
    for column in [name for name in tags if name.startswith("emtree_")]:
        star = "*" if column.endswith("major_focus") else ""
        for term in map(str.strip, _OUTSIDE_BRACKETS.findall(tags.first(column))):
            linked = _EMTREE_LINKS.fullmatch(term)
            heading, links = (linked[1], listed(linked[2], ",")) if linked else (term, [])
            subjects.add("keywords", star + heading, links)
    return subjects


def _document(source: str, accession: str, tags: Tags) -> Document:
    for name in _WHOLE_NUMBERS & tags.keys():
        tags[name] = list(map(_digits, tags[name]))
    pmid = pmid_in(tags.first("pmid", "pubmed_id", "medline_pmid"))
    pages = page_range(
        tags.first("page_start", "first_page", "start_page", "pagestart"),
        tags.first("page_end", "last_page", "end_page", "pageend"),
    )
    number, has_source_column = tags.first(accession), source in ("Cochrane", "EBSCOhost")
    if source == "EBSCOhost":
        source, number = ebsco_origin(tags.peek("plink")) or (
            tags.peek("longdbname") or source,
            number,
        )
        pmid = pmid or (pmid_in(number) if is_medline(source) else "")
    return record(
        "columns",
        tags,
        **_subjects(tags).fields,
        title=titled(
            tags.first("title", "article_title", "document_title"), tags.first("subtitle")
        ),
        abstract=tags.first("abstract", "abstract_note"),
        authors=_authors(tags),
        year=tags.year(*_YEARS),
        journal=tags.first(
            "source_title", "journal_book", "publication_title", "journal_title", "journal"
        )
        or (tags.first("source") if has_source_column else ""),
        volume=tags.first("volume"),
        issue=tags.first("issue", "issue_number"),
        pages=pages or tags.first("pages", "pagination"),
        doi=tags.doi("doi"),
        pmid=pmid,
        publication_type=tags.split("document_type", "doctype", "doctypes")
        or tags.split("publication_type", "item_type"),
        language=tags.split("language_of_original_document", "article_language", "language"),
        editors=tags.split("editors", "editor", "book_editors"),
        affiliations=tags.every(
            "affiliations", "author_addresses", "addresses", "author_affiliations"
        ),
        references=tags.every("references", "cited_references"),
        publisher=tags.first("publisher", "book_publisher"),
        issn=tags.split("issn", "eissn", "issns"),
        isbn=tags.split("isbn", "isbns"),
        url=tags.every(
            "link", "url", "embase_link", "pdf_link", "plink", "external_url", "dimensions_url"
        ),
        source=source,
        accession=pmid if source == "PubMed" else number,
    )


def _openalex(columns: Tags) -> Document:
    tags = Tags()
    for column, (value, *_) in columns.items():
        name = _OPENALEX.get(column := column.replace(".", "_"), column)
        if name not in ("title", "abstract", "source_title") and "|" in value:
            value = "; ".join(item for item in listed(value, "|") if item != "None") + ";"
        if value != tags.peek(name):
            tags.add(name, value.rpartition("/")[2] if name == "id" else value)
    return _document("OpenAlex", "id", tags)


def _tagged_columns(tags: Tags) -> Document:
    columns = Tags({name.upper(): values for name, values in tags.items()})
    for tag in web_of_science.SYNTAX.one_a_line - {"C1"}:
        columns[tag] = columns.split(tag)
    return web_of_science.document(columns)


def _is_totals(cells: list[str]) -> bool:
    """A work may be called "Total", but then it has an author or a journal."""
    return cells[0] in TOTALS and not any(map(str.isalpha, "".join(cells[1:])))


def _read(convert: Callable[[Tags], Document], file: InputFile, table: Table) -> Iterator[Part]:
    names = field_names(table.headings)

    def documents() -> Iterator[tuple[Document, int]]:
        for block in table.blocks(list(range(len(names)))):
            for line, *cells in zip(block.lines, *block.columns, strict=True):
                if _is_totals(cells):
                    file.note(f"left out the totals on line {line}", table.name)
                    continue
                tags = Tags()
                for name, cell in zip(names, cells, strict=True):
                    cell = found[1] if (found := _AS_FORMULA.fullmatch(cell)) else cell
                    tags.add(name, "" if _NO_VALUE.match(cell) else cell)
                if tags:
                    yield advised(file, convert(tags)), line

    return (part._replace(name=table.name) for part in in_parts(documents()))


def export_reader(headings: list[str]) -> Callable[[InputFile, Table], Iterator[Part]] | None:
    names = set(field_names(headings))
    if names >= {"pt", "au", "ti", "so"}:
        return partial(_read, _tagged_columns)
    if any(names >= columns for columns in _OPENALEX_SIGNS):
        return partial(_read, _openalex)
    for source, accession, columns in _DATABASES:
        if names >= columns:
            return partial(_read, partial(_document, source, accession))
    return None
