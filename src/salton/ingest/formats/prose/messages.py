"""One mail message as a document, or its passages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email import message_from_bytes, policy
from email.errors import MessageError
from email.utils import parsedate_to_datetime
from typing import Any

from salton import limits
from salton.errors import InputError
from salton.indexing.sources import Document
from salton.ingest.documents import PAGE_BREAK, described, with_text
from salton.ingest.formats import fields
from salton.ingest.formats.files import InputFile
from salton.ingest.formats.prose import charsets
from salton.ingest.formats.prose.html_text import parsed, write_page
from salton.ingest.formats.prose.outline import Draft
from salton.ingest.identity import content_id
from salton.schema.fields import ID

_HEADERS = "subject", "from", "to", "cc", "message-id"
_LONGEST_HEADER = 2**14  # The parser's time grows with the square of a header's length.
# What the standard library's parser raises on headers that break the rules.
_MALFORMED = (MessageError, ValueError, LookupError, AttributeError, TypeError, RecursionError)


def _decoded(file: InputFile, content: bytes, label: str | None = None) -> str:
    """Programs write us-ascii when they do not know. A file in UTF-16 has been recoded by now."""
    unlabelled = "utf-8" if file.encoding.startswith("utf") else file.encoding
    return charsets.decoded(file, content, None if label == "us-ascii" else label, unlabelled)


def _header(file: InputFile, message: Any, name: str) -> str:
    """As free text, since the parser of addresses drops what it cannot make out."""
    values = (value for key, value in message.raw_items() if key.lower() == name)
    written = ", ".join(values).encode("utf-8", "surrogateescape")
    text = " ".join(_decoded(file, written).split())
    is_encoded = "=?" in text and len(text) <= _LONGEST_HEADER
    return str(policy.default.header_factory("subject", text)) if is_encoded else text


def _date(written: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(written)
    return None


def _write(file: InputFile, part: Any, draft: Draft, attachments: list[str]) -> None:
    kind = part.get_content_type()
    if kind == "multipart/alternative" and part.is_multipart():
        for choice in sorted(
            part.get_payload(), key=lambda x: x.get_content_type() != "text/plain"
        ):
            size = draft.size
            _write(file, choice, draft, attachments)
            if draft.size > size:
                break
    elif part.is_multipart():
        if kind == "message/rfc822" and (subject := _header(file, part.get_payload(0), "subject")):
            draft.write(subject)
        for inner in part.get_payload():
            _write(file, inner, draft, attachments)
    elif kind not in ("text/plain", "text/html") or part.is_attachment():
        attachments.append(part.get_filename() or kind)
    else:
        text = _decoded(file, part.get_payload(decode=True), part.get_content_charset())
        text = re.sub(f"\r\n?|{PAGE_BREAK}", "\n", text)
        if kind == "text/html":
            write_page(file, parsed(file, text), draft)
        elif text.strip():
            splits_words = str(part.get_param("delsp")).lower() == "yes"
            draft.write((text.replace(" \n", "") if splits_words else text).strip())


def message_documents(file: InputFile, content: bytes, is_alone: bool) -> Iterator[Document]:
    """In a mailbox, a message's id comes from its content, which outlasts its place and flags."""
    file.check_record(1, content.count(b"\n"), len(content))
    if content.count(b"\n--") > limits.MAIL_PARTS:
        raise file.error(f"a message has at most {limits.MAIL_PARTS:,} parts")
    draft, attachments = Draft(), list[str]()
    try:
        message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
        headers = {name: _header(file, message, name) for name in (*_HEADERS, "date")}
        if not any(headers.values()):
            raise file.error("this is not a mail message: it has no From, Subject or Date")
        _write(file, message, draft, attachments)
    except InputError:
        raise
    except _MALFORMED as error:
        raise file.error(f"not a mail message that can be read: {error}") from None
    stated = {name: headers[name] for name in ("from", "to", "cc")}
    found = stated | {"date": _date(headers["date"]), "attachments": attachments}
    if attachments:
        file.note("of attachments, only the names are read")
    text = draft.text
    own = fields.fitted(file, {name: value for name, value in found.items() if value})
    whole = described(file, text, headers["subject"]) | own
    if not is_alone:
        whole[ID] = f"{whole[ID]}#{content_id(headers | {'text': text, 'files': attachments})}"
    return with_text(file, whole, text, draft.outline)
