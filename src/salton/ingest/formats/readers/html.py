"""HTML: the content that a reader of the page would see, its title and its keywords."""

import re
from collections.abc import Iterator

from salton.ingest.documents import document
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.prose.html_text import page_text, parsed, write_page
from salton.ingest.formats.prose.outline import Draft


def read(file: InputFile) -> Iterator[Part]:
    # The page's label is a default for the option `encoding`, and no more for Unicode than that.
    goes_by_label = not file.options.get("encoding") and file.may_have_code_page
    text = page_text(file, file.whole(), file.encoding) if goes_by_label else file.decoded()
    page, draft = parsed(file, text), Draft()
    title = next(filter(str.strip, (node.text() for node in page.css("title"))), None)
    lists = [node.attributes.get("content") or "" for node in page.css('meta[name="keywords" i]')]
    write_page(file, page, draft)
    return document(file, draft.text, title, re.split("[,;]", ",".join(lists)), draft.outline)
