"""Topics: the questions of a test collection."""

import html
import re
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from salton.errors import InputError
from salton.evaluation.records import (
    TOPIC_NAMES,
    Record,
    TableFormat,
    as_id,
    bare,
    beginning,
    first_of,
    records,
)
from salton.ingest.formats.files import InputFile
from salton.ingest.formats.plain import named_file

Topics = dict[str, str]

# Beside an `id`, a `topic` is the subject.
_ID_NAMES = (*(name for name in TOPIC_NAMES if name != "topic"), "topic")
_TEXT_NAMES = ("query", "text", "querytext", "title", "question")
_FORMAT = TableFormat(
    (TOPIC_NAMES, (*_TEXT_NAMES, "description")),
    {2: ("id", "text")},
    "a topic is an id, a tab and its text, unless a header names the columns id and text",
    spaced=False,
)
_TOP = re.compile(r"(?i)<(top|topic)(?:\s([^<>]*))?>")
_NUMBER = re.compile(r"""(?i)\b(?:number|id)\s*=\s*["']([^"']*)""")
# A field of the older topics has no closing tag: the next tag ends it.
_FIELD = re.compile(r"<(\w+)(?:\s[^<>]*)?>((?:[^<]|<(?![\w/]))*+)")
_LABEL = re.compile(r"(?i)^(number|topic|description|narrative) ?:")
_LONG_NAMES = {"desc": "description", "narr": "narrative"}


def read_topics(
    path: str | PathLike[str], fields: Sequence[str] | None = None, encoding: str | None = None
) -> Topics:
    """Each topic's text by its id, from TSV, CSV, JSON Lines or TREC's markup.

    The text is the title or query, or else the `fields` joined, such as title and description.
    """
    file, topics = named_file(path, encoding), Topics()
    is_markup = beginning(file).startswith("<")
    for line, record in _marked_up(file) if is_markup else records(file, _FORMAT):
        id = as_id(file, first_of(record, _ID_NAMES), "topic", line)
        if len(id.split()) > 1:
            raise file.error(f"{id[:40]!r} is no id, as it has spaces; {_FORMAT.described}", line)
        try:
            text = topic_text(record, fields)
        except InputError as error:
            raise file.error(error.reason, line) from None
        if topics.setdefault(id, text) != text:
            raise file.error(f"the topic {id!r} comes again, with another text", line)
    if not topics:
        raise file.error("it holds no topics")
    return topics


def topic_text(record: Mapping[str, Any], fields: Sequence[str] | None) -> str:
    if isinstance(fields, str):
        raise InputError(f"fields takes a list of names, such as [{fields!r}]")
    names = [_LONG_NAMES.get(bare(field), bare(field)) for field in fields or ()]
    parts = [record.get(name) for name in names] or [first_of(record, _TEXT_NAMES)]
    for name, part in zip(names or ["text"], parts, strict=True):
        if not isinstance(part, str):
            has = ", ".join(key for key, value in record.items() if isinstance(value, str))
            raise InputError(f"the topic has no {name}; its fields are {has or 'none'}")
    return " ".join(" ".join(map(str, parts)).split())


def _marked_up(file: InputFile) -> Iterator[Record]:
    text = file.decoded()
    starts, line, counted = list(_TOP.finditer(text)), 1, 0
    for start, end in zip(
        starts, [*(each.start() for each in starts[1:]), len(text)], strict=False
    ):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        record = {"num": found[1]} if (found := _NUMBER.search(start[2] or "")) else {}
        for tag, content in _FIELD.findall(text, start.end(), end):
            value = _LABEL.sub("", html.unescape(content).strip()).strip()
            record.setdefault(_LONG_NAMES.get(bare(tag), bare(tag)), value)
        if (number := record.get("num", "")).isdecimal():  # TREC's judgments call topic 051 "51".
            record["num"] = number.lstrip("0") or "0"
        yield line, record


def checked_topics(given: Any) -> Topics:
    if not isinstance(given, Mapping) or not all(isinstance(text, str) for text in given.values()):
        raise InputError('topics are a path, or texts by their ids, as in {"1": "solar wind"}')
    return {str(id): text for id, text in given.items()}
