"""EPUB books: their pages in reading order, as one document."""

import json
import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from salton import limits
from salton.ingest.documents import document
from salton.ingest.formats import fields
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.markup import elements, text_of
from salton.ingest.formats.prose import archives
from salton.ingest.formats.prose.html_text import page_text, parsed, write_page
from salton.ingest.formats.prose.outline import Draft

_CONTAINER, _ENCRYPTION = "META-INF/container.xml", "META-INF/encryption.xml"


def _values(file: InputFile, archive: zipfile.ZipFile, name: str, tag: str, key: str) -> list[str]:
    archives.check_size(file, archive, [name], limits.RECORD_TAGS)
    with archive.open(name) as member:
        return [unquote(each.get(key, "")) for each in elements(file, tag, stream=member)]


def _pages(package: Any, place: str) -> dict[str, str]:
    """Each page's name in the archive, and its address within the book."""
    items = {item.get("id"): item for item in package.iter("{*}item")}
    listed = (items[each.get("idref")] for each in package.iter("{*}itemref"))
    addresses = (item.get("href", "") for item in listed if "html" in item.get("media-type", ""))
    folder = posixpath.dirname(place)
    return {posixpath.normpath(posixpath.join(folder, unquote(each))): each for each in addresses}


def read(file: InputFile) -> Iterator[Part]:
    draft, pages = Draft(), {}
    facts: dict[str, list[str]] = {"title": [], "creator": [], "subject": []}
    with archives.opened(file, "an EPUB file") as archive:
        for place in _values(file, archive, _CONTAINER, "rootfile", "full-path")[:1]:
            with archive.open(place) as member:
                for package in elements(file, "package", stream=member):
                    pages = _pages(package, place)
                    facts = {tag: list(map(text_of, package.iter(f"{{*}}{tag}"))) for tag in facts}
        if not pages:
            raise zipfile.BadZipFile("it lists no pages")
        if _ENCRYPTION in archive.namelist():  # Often only its fonts are.
            locked = _values(file, archive, _ENCRYPTION, "CipherReference", "URI")
            if not pages.keys().isdisjoint(locked):
                raise file.error("its pages are encrypted (DRM), so they cannot be read")
        archives.check_size(file, archive, list(pages), limits.RECORD_TAGS)
        for name, address in pages.items():
            content = archive.read(name)
            text = page_text(file, content, json.detect_encoding(content))
            write_page(file, parsed(file, text), draft, address)
    authors = fields.fitted(file, {"authors": facts["creator"]} if facts["creator"] else {})
    title = next(iter(facts["title"]), None)
    return document(file, draft.text, title, facts["subject"], draft.outline, authors)
