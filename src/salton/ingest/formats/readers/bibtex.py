"""BibTeX and BibLaTeX. bibtexparser splits the entries, a stretch of the file at a time."""

import re
from collections.abc import Iterator
from typing import Any

from salton.errors import require
from salton.indexing.sources import Document
from salton.ingest.formats.files import PART_BYTES, InputFile, Part, in_parts, unlogged
from salton.ingest.formats.records.latex import from_latex
from salton.ingest.formats.records.record import Tags, advised, listed, pmid_in, record, titled
from salton.ingest.formats.records.subjects import Subjects
from salton.ingest.formats.tables.spellings import MONTH_NAMES

TYPES = {
    "article": "Journal Article",
    "book": "Book",
    "incollection": "Book Chapter",
    "inbook": "Book Chapter",
    "inproceedings": "Conference Paper",
    "conference": "Conference Paper",
    "phdthesis": "Thesis",
    "mastersthesis": "Thesis",
    "thesis": "Thesis",
    "techreport": "Report",
    "report": "Report",
    "patent": "Patent",
    "online": "Web Page",
}
VERBATIM = {"url", "doi", "file", "eprint", "crossref", "biburl", "pdf", "unique-id"}
_PEOPLE = {"author", "editor"}
_NOT_INHERITED = {
    "title", "subtitle", "doi", "url", "abstract", "keywords", "pages", "crossref", "type",
}  # fmt: skip
_ENTRY_START = re.compile(r"\s*@\w+\s*[{(]")
_CROSSREF = re.compile(r"(?i)crossref\s*=\s*[{\"]\s*([^}\"\s]+)")
_STRUCTURE = re.compile(r'\\.|[{}"#]')
_SCOPUS_AFFILIATIONS = re.compile(r"(?<=\.)[a-z]( [a-z])*$")


def _stretches(file: InputFile) -> Iterator[tuple[str, int]]:
    lines: list[str] = []
    first = entry_line = 1
    size = entry_offset = 0
    for number, line in file.lines():
        if "@" in line and _ENTRY_START.match(line):
            if size >= PART_BYTES:
                yield "\n".join(lines), first
                lines, first, size = [], number, 0
            entry_line, entry_offset = number, size
        lines.append("" if line.startswith("%") and line.count("{") == line.count("}") else line)
        size += len(line) + 1
        file.check_record(entry_line, number - entry_line, size - entry_offset)
    yield "\n".join(lines), first


def _expanded(value: str, strings: dict[str, str]) -> str:
    """Without its quotes or braces, with `#` applied and @string names replaced."""
    cuts, depth, is_quoted = [-1], 0, False
    for mark in _STRUCTURE.finditer(value) if "#" in value else ():
        depth += (mark[0] == "{") - (mark[0] == "}")
        is_quoted ^= mark[0] == '"' and not depth
        if mark[0] == "#" and not depth and not is_quoted:
            cuts.append(mark.start())
    pieces = (
        value[start + 1 : end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True)
    )
    return "".join(
        piece[1:-1] if piece[:1] + piece[-1:] in ("{}", '""') else strings.get(piece.lower(), piece)
        for piece in pieces
    )


def _entries(file: InputFile) -> Iterator[tuple[Tags, int]]:
    library = require("bibtexparser", "formats")
    strings = {name[:3].lower(): name for name in MONTH_NAMES}
    for text, first in _stretches(file):
        with unlogged("bibtexparser"):
            blocks = library.parse_string(text, parse_stack=[]).blocks
        for block in blocks:
            line = first + block.start_line
            block = getattr(block, "ignore_error_block", None) or block  # A key used twice.
            if isinstance(block, library.model.String):
                strings[block.key.lower()] = _expanded(block.value, strings)
            elif isinstance(block, library.model.Entry):
                yield _tags(block, strings), line
            elif isinstance(block, library.model.ParsingFailedBlock):
                file.reject(
                    "the entry cannot be read: a brace, quote or comma may be missing", line
                )


def _people(value: str) -> list[str]:
    names = require("bibtexparser.middlewares.names", "formats").split_multiple_persons_names(value)
    if len(names) == 1 and value.count(",") > 2 and value[0] + value[-1] != "{}":
        # Older Scopus files: "Aria, M.a , Iorio, C.b ".
        pairs = re.findall(r"[^,]+(?:,[^,]+)?", value)
        return [_SCOPUS_AFFILIATIONS.sub("", pair.strip()) for pair in pairs]
    return [name for name in names if name != "others"]


def _tags(entry: Any, strings: dict[str, str]) -> Tags:
    tags = Tags()
    for field in entry.fields:
        # bibtexparser takes a remark at the end of the line above for the start of the name.
        name = field.key.rpartition("\n")[2].strip().lower()
        value = _expanded(str(field.value), strings)
        if name in VERBATIM:
            tags.add(name, re.sub(r"\\(?=[_%&#])|[{}]", "", value))
        else:
            for each in _people(" ".join(value.split())) if name in _PEOPLE else [value]:
                tags.add(name, from_latex(each))
    tags["entry_type"], tags["citation_key"] = [entry.entry_type.lower()], listed(entry.key)
    return tags


def _document(tags: Tags) -> Document:
    lists = tags.every("author_keywords", "keywords", "keyword", "keywords-plus")
    keywords = [each for text in lists for each in listed(text, ";" if ";" in text else ",")]
    number = tags.first("unique-id") if tags.peek("unique-id").startswith(("WOS:", "ISI:")) else ""
    is_pubmed = tags.peek("eprinttype").lower() in ("pubmed", "pmid")
    return record(
        "bibtex",
        tags,
        **Subjects(keywords=keywords).fields,
        title=titled(tags.first("title"), tags.first("subtitle")),
        abstract=tags.first("abstract"),
        authors=tags.every("author"),
        year=tags.year("year", "date"),
        journal=tags.first("journal", "journaltitle", "booktitle"),
        volume=tags.first("volume"),
        issue=tags.first("number", "issue"),
        pages=re.sub(r" ?[–—] ?", "-", tags.first("pages")),
        doi=tags.doi("doi"),
        pmid=pmid_in(tags.first("pmid", "pubmed_id") or (tags.peek("eprint") if is_pubmed else "")),
        publication_type=tags.split("document_type") or [TYPES.get(tags.peek("entry_type"))],
        language=tags.split("language"),
        editors=tags.every("editor"),
        affiliations=tags.every("affiliation", "affiliations"),
        references=tags.every("references", "cited-references"),
        publisher=tags.first("publisher"),
        issn=tags.split("issn"),
        isbn=tags.split("isbn"),
        url=tags.every("url"),
        source="Web of Science" if number else tags.first("source"),
        accession=number.replace("ISI:", "WOS:"),
    )


def _documents(file: InputFile) -> Iterator[tuple[Document, int]]:
    """Entries with a `crossref` are read in a second pass, as their parents may follow them."""
    wanted = {key.lower() for text, _ in _stretches(file) for key in _CROSSREF.findall(text)}
    parents: dict[str, dict[str, list[str]]] = {}
    has_children = False
    for tags, line in _entries(file):
        if (key := tags.peek("citation_key").lower()) in wanted:
            inherited = {name: [*tags[name]] for name in tags if name not in _NOT_INHERITED}
            parents[key] = {"booktitle": [*tags.get("title", ())]} | inherited
        has_children |= "crossref" in tags
        if "crossref" not in tags:
            yield advised(file, _document(tags)), line
    for tags, line in _entries(file) if has_children else ():
        if "crossref" in tags:
            for name, values in parents.get(tags.peek("crossref").lower(), {}).items():
                tags.setdefault(name, [*values])
            yield advised(file, _document(tags)), line


def read(file: InputFile) -> Iterator[Part]:
    return in_parts(_documents(file))
