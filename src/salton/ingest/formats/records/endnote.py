"""EndNote's fields as RIS tags, so that one reader gives its XML and .enw their meaning."""

from salton.indexing.sources import Document
from salton.ingest.formats.readers import ris
from salton.ingest.formats.records.record import Tags
from salton.schema.fields import ID

# Each RIS tag with its XML element and its tag in .enw files.
_FIELDS = [
    ("AU", "authors", "A"), ("A2", "secondary-authors", "E"), ("A3", "tertiary-authors", "Y"),
    ("A4", "subsidiary-authors", "?"), ("TA", "translated-authors", "H"), ("TI", "title", "T"),
    ("T2", "secondary-title", "B"), ("JF", "full-title", "J"), ("T3", "tertiary-title", "S"),
    ("J2", "alt-title", "O"), ("ST", "short-title", "!"), ("TT", "translated-title", "Q"),
    ("PY", "year", "D"), ("DA", "date", "8"), ("VL", "volume", "V"), ("IS", "number", "N"),
    ("SP", "pages", "P"), ("AB", "abstract", "X"), ("KW", "keyword", "K"), ("SN", "isbn", "@"),
    ("DO", "electronic-resource-num", "R"), ("UR", "url", "U"), ("L1", "pdf-urls", ">"),
    ("PB", "publisher", "I"), ("CY", "pub-location", "C"), ("ET", "edition", "7"),
    ("LA", "language", "G"), ("AD", "auth-address", "+"), ("M3", "work-type", "9"),
    ("AN", "accession-num", "M"), ("DB", "remote-database-name", "~"), ("CN", "call-num", "L"),
    ("DP", "remote-database-provider", "W"), ("N1", "notes", "Z"), ("RN", "research-notes", "<"),
    ("LB", "label", "F"), ("CA", "caption", "^"), ("SE", "section", "&"), ("NV", "num-vols", "6"),
    ("OP", "orig-pub", "("), ("RP", "reprint-edition", ")"), ("RI", "reviewed-item", "*"),
    ("Y2", "access-date", "["), ("ID", "rec-number", ""),
    *((f"C{number}", f"custom{number}", mark) for number, mark in enumerate("1234#$]", 1)),
]  # fmt: skip
BY_ELEMENT = {element: tag for tag, element, _ in _FIELDS}
BY_MARK = {mark: tag for tag, _, mark in _FIELDS}
# Of the RIS codes for one type, the first is the usual one.
_CODES = {name: code for code, name in reversed(ris.TYPES.items())} | {
    "Book Section": "CHAP",
    "Conference Proceedings": "CONF",
    "Edited Book": "EDBOOK",
    "Electronic Article": "EJOUR",
    "Generic": "GEN",
}


def document(reference_type: str, tags: Tags) -> Document:
    tags.add("TY", _CODES.get(reference_type, "GEN"))
    if reference_type not in _CODES and "M3" not in tags:
        tags.add("M3", reference_type)
    if tags.get("T2") == tags.get("JF"):
        tags.pop("JF", None)
    record = ris.document(tags)
    record.pop(ID, None)  # EndNote's copy lacks much, so it must not replace the database's own.
    return record
