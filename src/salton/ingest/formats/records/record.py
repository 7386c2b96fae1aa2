"""A record's common fields, and the rest of its tags kept under the name of their format."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from salton.indexing.sources import Document
from salton.ingest.formats.files import InputFile
from salton.ingest.formats.records.cleaning import split_notice, without_entities, without_markup
from salton.ingest.formats.tables.names import field_name
from salton.schema.fields import ID, Field
from salton.schema.languages import language_names

_NAMED, _NAMED_DESCRIPTOR = Field(default=False), Field("descriptor", default=False)
_DATE = Field("date")
ORIGINALS = "merged"  # Where a merged record keeps those that it was made from.
DATES = "dates"  # The days on which it was published, entered in a database, and so on.
COMMON = {
    "title": Field(),
    "abstract": Field(),
    "authors": _NAMED,
    "year": Field("number"),
    "journal": _NAMED,
    "volume": _NAMED,
    "issue": _NAMED,
    "pages": _NAMED,
    "doi": _NAMED,
    "pmid": _NAMED,
    "mesh": Field("descriptor"),
    "mesh_headings": _NAMED,
    "keywords": Field("descriptor"),
    "qualifiers": _NAMED_DESCRIPTOR,
    "major_topics": _NAMED_DESCRIPTOR,
    "substances": _NAMED_DESCRIPTOR,
    "publication_type": _NAMED_DESCRIPTOR,
    "language": _NAMED_DESCRIPTOR,
    "editors": _NAMED,
    "affiliations": _NAMED,
    "references": _NAMED,
    "publisher": _NAMED,
    "issn": _NAMED,
    "isbn": _NAMED,
    "url": _NAMED,
    "source": _NAMED,
    "accession": _NAMED,
    ORIGINALS: Field("stored"),
}
# Where a record keeps its other tags.
SCHEMES = ("ris", "medline", "bibtex", "wos", "marc", "columns")
# MARC's variant titles, and its fields in their original script.
_SEARCHED_TAGS = {"marc.246": Field(), "marc.880": Field()}
_PROSE = ("title", "abstract", "journal", "publisher", "authors", "editors", "keywords")
_DOI = re.compile(r"\b10\.\d{4,9}(?:\.\d+)*/\S+")
_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)|^(?:19|20)\d\d(?=[01]\d[0-3]\d$)")
_PMID = re.compile(
    r"(?i)(?:PMID:? ?|PUBMED ?|MEDLINE:|https?://pubmed[a-z.]+/)?0*([1-9]\d{0,8})(?:\.0)?(?:,.*)?"
)


class Tags(dict[str, list[str]]):
    """The values of each tag. What is taken for a common field is not kept twice."""

    def add(self, tag: str, value: str) -> None:
        if value := value.strip():
            self.setdefault(tag, []).append(value)

    def peek(self, *tags: str) -> str:
        for tag in tags:
            if values := self.get(tag):
                return values[0]
        return ""

    def first(self, *tags: str) -> str:
        return next((self[tag].pop(0) for tag in tags if self.get(tag)), "")

    def preferred(self, *tags: str) -> list[str]:
        """The values of the first of these tags that has any."""
        return next((self.pop(tag) for tag in tags if self.get(tag)), [])

    def every(self, *tags: str) -> list[str]:
        return [value for tag in tags for value in self.pop(tag, ())]

    def split(self, *tags: str) -> list[str]:
        return [item for value in self.every(*tags) for item in terms(value)]

    def year(self, *tags: str) -> int | None:
        """Takes the year from a date. A fuller date also stays among the tags."""
        for tag in tags:
            if found := _YEAR.search(value := self.peek(tag)):
                if value.rstrip("/") == found[0]:
                    self.first(tag)
                return int(found[0])
        return None

    def doi(self, *tags: str) -> str:
        tag = next((tag for tag in tags if doi_in(self.peek(tag))), None)
        return doi_in(self.first(tag)) if tag else ""


def listed(text: str, separator: str = ";") -> list[str]:
    return [item for part in text.split(separator) if (item := part.strip())]


def terms(text: str) -> list[str]:
    """The items of a list of names or subjects. The semicolon of an entity separates none."""
    return listed(without_entities(text))


def doi_in(text: str) -> str:
    found = _DOI.search(unquote(text) if "://" in text else text)
    return found[0].rstrip(".,;") if found else ""


def pmid_in(text: str) -> str:
    found = _PMID.fullmatch(text.strip())
    return found[1] if found else ""


def page_range(first: str, last: str) -> str:
    return f"{first}-{last}" if first and last else first or last


def _distinct(name: str, value: Any) -> Any:
    """Drops repeated values, except among authors: two of them may share a name."""
    if not isinstance(value, list):
        return value
    values: Iterable[str] = filter(None, value)
    return list(values if name in ("authors", "editors") else dict.fromkeys(values))


def titled(title: str, subtitle: str) -> str:
    if not (title and subtitle) or title.casefold().endswith(subtitle.casefold()):
        return title or subtitle
    return f"{title}{'' if title[-1] in '.:?!' else ':'} {subtitle}"


def record(scheme: str, tags: Tags, **common: Any) -> Document:
    """Without a source and its accession number, the id is left to be made from the content."""
    common["language"] = language_names(common.get("language", ()))
    types = filter(None, common.get("publication_type", ()))
    common["publication_type"] = list({each.casefold(): each for each in types}.values())
    common["pages"] = common.get("pages", "").replace("\u2010", "-")  # Cochrane's hyphen.
    for name in _PROSE:
        if text := common.get(name):
            is_one = isinstance(text, str)
            common[name] = without_markup(text) if is_one else list(map(without_markup, text))
    common["abstract"], notice = split_notice(common.get("abstract", ""))
    tags.add("CI" if scheme in ("ris", "medline") else "copyright", notice)
    given = filter(common.get, COMMON)
    document = {name: value for name in given if (value := _distinct(name, common[name]))}
    if document.get("source") and document.get("accession"):
        source = field_name(document["source"]).replace("web_of_science", "wos")
        document = {ID: f"{source}:{document['accession'].removeprefix('WOS:')}"} | document
    if common.get(DATES):
        document[DATES] = common[DATES]
    rest: dict[str, list[str]] = {}
    for tag, values in tags.items():
        if values:
            rest.setdefault(field_name(tag) or "_", []).extend(values)
    return document | {scheme: rest} if rest else document


def advised(file: InputFile, document: Document) -> Document:
    """Suggests the record's fields to the index. Its other tags are searched only when named."""
    if not file.holds_records:
        file.holds_records = True
        file.fields |= COMMON
    for name in (*SCHEMES, DATES):
        for tag in tags if isinstance(tags := document.get(name), dict) else ():
            path = f"{name}.{tag}"
            file.fields[path] = _DATE if name == DATES else _SEARCHED_TAGS.get(path, _NAMED)
    return document
