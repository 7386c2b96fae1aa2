"""Formats in which each line starts with a tag, or continues the line before."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from salton.indexing.sources import Document
from salton.ingest.formats.files import InputFile, Part, in_parts
from salton.ingest.formats.records.record import Tags, advised


class Syntax(NamedTuple):
    name: str
    line: re.Pattern[str]  # Its groups are the tag and the value.
    opener: str
    closer: str | None  # Without one, only the next opener ends a record.
    one_a_line: frozenset[str]  # With these tags, a further line is a further value.
    outside: frozenset[str] = frozenset()  # Tags of the file, not of a record.
    has_paragraphs: bool = False  # A value may go on after an empty line.


def _tags(values: list[list[str]]) -> Tags:
    tags = Tags()
    for value in values:  # A tag, and its lines.
        tags.add(value[0], " ".join(value[1:]))
    return tags


def _split(file: InputFile, syntax: Syntax) -> Iterator[tuple[Tags, int]]:
    values: list[list[str]] = []
    start, has_opener, after_gap, has_text, has_tags = 0, False, False, False, False
    lines = size = 0
    spans_gaps = syntax.closer or syntax.has_paragraphs
    for number, line in file.lines():
        if not line:
            after_gap = True
            continue
        found = syntax.line.fullmatch(line)
        tag = found[1] if found else ""
        if tag == syntax.opener and has_opener:  # The closer was forgotten, or there is none.
            yield _tags(values), start
            values, has_opener = [], False
        lines, size = (lines + 1, size + len(line)) if values else (1, len(line))
        file.check_record(start, lines, size)
        if not found:
            has_text = True
            if values and values[-1][0] in syntax.one_a_line:
                values.append([values[-1][0], line.strip()])
            elif values and (spans_gaps or not after_gap or line[0].isspace()):
                values[-1].append(line.strip())
        elif tag == syntax.closer:
            if values:
                yield _tags(values), start
            values, has_opener = [], False
        elif values or tag not in syntax.outside:
            start = start if values else number
            values.append([tag, (found[2] or "").strip()])
            has_opener |= tag == syntax.opener
        has_tags |= tag == syntax.opener or tag in syntax.outside
        after_gap = False
    if not has_tags and (has_text or values):
        raise file.error(f"this is not {syntax.name}: no line has the tag {syntax.opener}")
    if values and syntax.closer:
        file.reject(
            "the file ends inside this record, so it may be cut short", start, syntax.closer
        )
    elif values:
        yield _tags(values), start


def read_tagged(
    file: InputFile, syntax: Syntax, convert: Callable[[Tags], Document]
) -> Iterator[Part]:
    def documents() -> Iterator[tuple[Document, int]]:
        for tags, line in _split(file, syntax):
            try:
                yield advised(file, convert(tags)), line
            except ValueError as error:
                file.reject(str(error), line)

    return in_parts(documents())
