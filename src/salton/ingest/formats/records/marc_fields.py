"""The fields of a MARC 21 record, from either of its two forms, as a document."""

import re
import unicodedata
from typing import NamedTuple

from salton.indexing.sources import Document
from salton.ingest.formats.records.record import Tags, doi_in, record

_TYPES = {"am": "Book", "tm": "Book", "aa": "Book Chapter", "ab": "Journal Article", "as": "Serial"}
_MATERIALS = {
    "c": "Score",
    "e": "Map",
    "g": "Video",
    "i": "Sound Recording",
    "j": "Sound Recording",
}
_SUBDIVISIONS = "vxyz"
_MESH = "2"


class _Dialect(NamedTuple):
    """Which tags hold subjects, and which subfields of which tags hold names and the rest."""

    subjects: set[str]
    names: dict[str, str]
    parts: dict[str, dict[str, str]]


_MARC_21 = _Dialect(
    {"600", "610", "611", "630", "648", "650", "651", "653", "655"},
    {"100": "abc", "110": "ab", "111": "a", "700": "abc", "710": "ab", "711": "a"},
    {
        "020": {"isbn": "a"},
        "022": {"issn": "a"},
        "024": {"number": "a"},
        "130": {"other_title": "a"},
        "240": {"other_title": "a"},
        "245": {"title": "abnp"},
        "260": {"publisher": "b", "printed": "c"},
        "264": {"publisher": "b", "printed": "c"},
        "520": {"abstract": "ab"},
        "773": {"journal": "t"},
        "856": {"url": "u"},
    },
)
# Union catalogues mix these in. They have the same form, and their title is in 200.
_UNIMARC = _Dialect(
    {"600", "601", "605", "606", "607", "610"},
    {"700": "ab", "701": "ab", "710": "ab"},
    {
        "010": {"isbn": "a"},
        "011": {"issn": "a"},
        "200": {"title": "aehi"},
        "210": {"publisher": "c", "printed": "d"},
        "330": {"abstract": "a"},
        "856": {"url": "u"},
    },
)
_LISTS = ("authors", "editors", "mesh", "keywords", "qualifiers", "isbn", "issn", "url")
# Cataloguers end each part with the punctuation that would precede the next. Initials keep theirs.
_TRAILING = re.compile(r"(?:[ ,;:/=]|(?<!\b\w)(?<!\.\.)\.)+$")


class MarcField(NamedTuple):
    tag: str
    second_indicator: str
    subfields: list[tuple[str, str]]  # A control field has one, without a code.

    def text(self, codes: str | None = None) -> str:
        """Of some subfields; by default of all but those that link fields and name sources."""
        kept = (
            value.strip()
            for code, value in self.subfields
            if (code in codes if codes else code not in ("2", "6", "8"))
        )
        return unicodedata.normalize("NFC", " ".join(kept))

    def trimmed(self, codes: str) -> str:
        return _TRAILING.sub("", self.text(codes))


def _subjects(field: MarcField) -> tuple[list[str], list[str]]:
    """The heading with and without its subdivisions, and the subdivisions alone."""
    parts = [
        field._replace(subfields=[each]).trimmed(each[0])
        for each in field.subfields
        if each[0] in ("a" if field.tag == "653" else _SUBDIVISIONS)
    ]
    if field.tag == "653":
        return parts, []
    heading = field.trimmed("abcqt")
    return [heading, *(f"{heading}/{part}" for part in parts)], parts


def marc_document(leader: str, fields: list[MarcField]) -> Document:
    """Every field stays among the tags, since the common fields hold only parts of them."""
    tags, parts = Tags(), Tags()
    dialect = _UNIMARC if {field.tag for field in fields} & {"200", "245"} == {"200"} else _MARC_21
    for field in fields:
        tags.add(field.tag, field.text())
        if field.tag in dialect.subjects:
            headings, qualifiers = _subjects(field)
            name = "mesh" if field.second_indicator == _MESH else "keywords"
            parts.setdefault(name, []).extend(headings)
            parts.setdefault("qualifiers", []).extend(qualifiers)
        elif field.tag in dialect.names and not field.text("t"):
            role = "editors" if field.text("e4").startswith("ed") else "authors"
            parts.add(role, field.trimmed(dialect.names[field.tag]))
        for name, codes in dialect.parts.get(field.tag, {}).items():
            parts.add(
                name, field.trimmed(codes) if name not in ("abstract", "url") else field.text(codes)
            )
    # Its parts are known by their positions, so it must keep the spaces at its start.
    fixed = "".join(value for field in fields if field.tag == "008" for _, value in field.subfields)
    parts.add("date", fixed[7:11])
    tags.add("leader", leader)
    return record(
        "marc",
        tags,
        title=parts.peek("title", "other_title").replace(" : ", ": "),
        abstract=" ".join(parts.every("abstract")),
        year=parts.year("date", "printed"),
        journal=parts.peek("journal"),
        doi=next(filter(None, map(doi_in, parts.every("number"))), ""),
        publication_type=[_TYPES.get(leader[6:8]) or _MATERIALS.get(leader[6:7])],
        language=re.findall("[a-z]{3}", fixed[35:38]),
        publisher=parts.peek("publisher"),
        source=tags.peek("003"),
        accession=tags.peek("001") if tags.peek("003") else "",
        **{name: parts.get(name) for name in _LISTS},
    )
