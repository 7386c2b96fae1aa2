"""BibTeX in UTF-8. Every character that LaTeX would obey is escaped."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import IO

from salton.indexing.sources import Document
from salton.ingest.formats.readers.bibtex import TYPES, VERBATIM
from salton.ingest.formats.records.latex import to_latex
from salton.ingest.formats.writers.citation import kind, own_tags, subjects, values

_SAME_NAME = "year", "volume", "doi", "pmid", "publisher", "issn", "isbn", "language", "abstract"
_FIELDS = {"issue": "number", "affiliations": "affiliation"} | {name: name for name in _SAME_NAME}
_IN_BOOKS = ("incollection", "inbook", "inproceedings", "conference")
_NOT_IN_KEYS = re.compile(r"[^\w:./+-]", re.ASCII)
_NOT_VERBATIM = re.compile(r"[\\{}^]")
_NAME = re.compile(r"[a-z]\w*", re.ASCII)
_INITIALS_LAST = re.compile(r"([^,]+) ((?:[A-Z][.-]*){1,4})")


def _person(name: str) -> str:
    """BibTeX would take the initials of "Smith JA" for a surname, and "and" for a separator."""
    if found := _INITIALS_LAST.fullmatch(name):
        name = f"{found[1]}, {found[2]}"
    is_one_piece = " and " in name.lower() or name.count(",") > 2
    return f"{{{to_latex(name)}}}" if is_one_piece else to_latex(name)


def _value(name: str, items: list[str]) -> str:
    if name in VERBATIM:
        return _NOT_VERBATIM.sub(lambda found: f"%{ord(found[0]):02X}", " ".join(items))
    return to_latex("; ".join(items))


def _fields(document: Document, entry_type: str) -> Iterator[tuple[str, str]]:
    yield "title", _value("title", values(document, "title"))
    for name in "author", "editor":
        yield name, " and ".join(map(_person, values(document, f"{name}s")))
    container = "booktitle" if entry_type in _IN_BOOKS else "journal"
    yield container, _value(container, values(document, "journal"))
    yield "pages", re.sub(r"(?<=\w)[-‐–](?=\w)", "--", _value("pages", values(document, "pages")))
    for name, field in _FIELDS.items():
        yield field, _value(field, values(document, name))
    yield "url", _value("url", values(document, "url")[:1])
    keywords = _value("keywords", subjects(document))
    yield "keywords", f"{keywords};" if "," in keywords and ";" not in keywords else keywords


def _key(document: Document) -> str:
    first = [*values(document, "authors"), "anonymous"][0]
    surname = _person(first).partition(",")[0] if "," in _person(first) else first.split()[-1]
    return surname + "".join(values(document, "year")[:1])


def write(documents: Iterable[Document], stream: IO[bytes]) -> None:
    used: dict[str, int] = {}
    for document in documents:
        own = own_tags(document, "bibtex")
        entry_type = "".join(own.pop("entry_type", ())[:1])
        if not _NAME.fullmatch(entry_type) or entry_type in ("comment", "string", "preamble"):
            entry_type = kind(document, TYPES) or "misc"
        key = "".join(own.pop("citation_key", ())) or _key(document)
        key = stem = _NOT_IN_KEYS.sub("", unicodedata.normalize("NFKD", key)) or "entry"
        while key.lower() in used:
            used[stem.lower()] += 1
            key = f"{stem}-{used[stem.lower()]}"
        used[key.lower()] = 1
        own.pop("crossref", None)  # Its fields were copied in on reading.
        fields = {name: value for name, value in _fields(document, entry_type) if value}
        for name, items in own.items():
            if _NAME.fullmatch(name):
                fields.setdefault(name, _value(name, items))
        body = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
        stream.write(f"@{entry_type}{{{key},\n{body}}}\n\n".encode())
