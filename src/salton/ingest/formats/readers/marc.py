"""MARC 21 in its exchange form, ISO 2709, with text in UTF-8 or MARC-8."""

import re
import warnings
from collections.abc import Iterator
from contextlib import nullcontext

from salton.errors import Ordinal, require
from salton.indexing.sources import Document
from salton.ingest.formats.files import PART_BYTES, InputFile, Part, in_parts, unlogged
from salton.ingest.formats.records.marc_fields import MarcField, marc_document
from salton.ingest.formats.records.record import advised

_RECORD_END = b"\x1d"
_LONGEST_RECORD = 2**20  # Ten times what the format allows.
# Only these make pymarc warn. Warning filters are shared by all threads, so they are seldom set.
_ODD_SUBFIELD_CODE = re.compile(rb"\x1f[\x80-\xff]")


def _chunks(file: InputFile) -> Iterator[bytes]:
    """Cut at the end marks, not by the stated lengths, so that one bad record costs no other."""
    rest = b""
    with file.binary() as stream:
        while (block := stream.read(PART_BYTES)) and len(rest) < _LONGEST_RECORD:
            *records, rest = (rest + block).split(_RECORD_END)
            yield from (record.lstrip() + _RECORD_END for record in records)
    if len(rest) >= _LONGEST_RECORD:
        raise file.error("this is not MARC 21: a record has no end")
    if rest.strip(b" \r\n\x1a\0"):
        yield rest


def _documents(file: InputFile) -> Iterator[tuple[Document, int]]:
    pymarc = require("pymarc", "formats")
    # pymarc takes "iso8859-1" to mean MARC-8, but only in small letters.
    encoding = (file.options.get("encoding") or "").upper() or "iso8859-1"
    for number, chunk in enumerate(_chunks(file), 1):
        is_odd = _ODD_SUBFIELD_CODE.search(chunk)
        unwarned = warnings.catch_warnings(action="ignore") if is_odd else nullcontext()
        try:
            with unlogged("pymarc"), unwarned:
                parsed = pymarc.Record(chunk, hide_utf8_warnings=True, file_encoding=encoding)
        except (pymarc.PymarcException, ValueError, IndexError) as error:
            file.reject(f"not a valid MARC 21 record: {error}", Ordinal(number))
            continue
        fields = [
            MarcField(field.tag, "", [("", field.data)])
            if field.control_field
            else MarcField(field.tag, field.indicator2, field.subfields)
            for field in parsed.fields
        ]
        yield advised(file, marc_document(str(parsed.leader), fields)), Ordinal(number)


def read(file: InputFile) -> Iterator[Part]:
    return in_parts(_documents(file))
