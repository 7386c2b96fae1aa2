"""The text and outline of an HTML page. Marks are put into the tree, and read out with its text."""

import html
import re
from typing import Any

from salton import limits
from salton.errors import require
from salton.ingest.formats.files import InputFile
from salton.ingest.formats.markup import TOO_MANY_TAGS
from salton.ingest.formats.prose import charsets
from salton.ingest.formats.prose.outline import Draft, Heading
from salton.ingest.formats.prose.raised import DOWN, UP, with_superscripts

_UNSEEN = ["script", "style", "template", "noscript", "svg", "rt", "rp", "rtc", "annotation"]
_UNSEEN += ["iframe"]  # Its content is markup for browsers that have no frames.
_NAVIGATION = (
    "nav,[role=navigation],[role=search],.nav,#nav,.navbar,#navbar,.navigation,#navigation,"
    "#global-nav,.breadcrumb,.breadcrumbs,.skip-link,.sphinxsidebar,.headerlink,.hash-link,"
    ".mw-editsection,.linenos"
)
_MAIN = "main,[role=main]"
# What surrounds the content, on a page that says where its content is.
_FRAME = "header,footer,aside,[role=banner],[role=contentinfo],.footer,#footer,.sidebar,#sidebar"
_HEADINGS = "h1,h2,h3,h4,h5,h6"
_PARAGRAPHS = (
    "address,article,aside,blockquote,caption,center,details,div,dl,fieldset,figcaption,figure,"
    f"footer,form,header,hr,main,nav,ol,p,pre,section,summary,table,ul,{_HEADINGS}"
)
_LINES = "dd,dt,li,tr,td,th,option,button,legend,textarea"
# No parsed page holds these, as HTML drops NUL. A capital opens, and its small letter closes.
_MARK = re.compile(r"\0(.)")
_GAPS = {"P": "\n\n", "L": "\n"}
# Only a code page counts: Unicode needs no label, and one that says UTF-16 in ASCII is wrong.
_LABEL = re.compile(
    rb"""(?i)<(?:meta[^<>]+charset|\?xml[^<>]+encoding)\s*=\s*["']?(?!utf)([\w:.-]+)"""
)
_XML_SYNTAX = re.compile(
    r"(?is)<script\b[^<>]*+(?<!/)>.*?(?:</script|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)"
    r"|<(?!br\b)(?P<empty>[a-z][a-z0-9]*+)(?P<attributes>(?:\s[^<>]*)?)/>"
)


def page_text(file: InputFile, content: bytes, unlabelled: str) -> str:
    label = _LABEL.search(content, 0, 2**14)
    return charsets.decoded(file, content, label[1].decode() if label else None, unlabelled)


def _as_html(found: re.Match[str]) -> str:
    """To an HTML parser, `<script/>` opens a script that takes the rest of the page."""
    if name := found["empty"]:
        return f"<{name}{found['attributes']}></{name}>"
    return found[0] if found["data"] is None else html.escape(found["data"])


def parsed(file: InputFile, source: str) -> Any:
    if source.count("<") > limits.RECORD_TAGS:
        raise file.error(TOO_MANY_TAGS)
    page = require("selectolax.lexbor", "formats").LexborHTMLParser(
        _XML_SYNTAX.sub(_as_html, source)
    )
    page.strip_tags(_UNSEEN)
    return page


def _drop_navigation(body: Any) -> None:
    dropped = body.css(_NAVIGATION)
    if body.css_first(_MAIN):
        inner = {node.mem_id for main in body.css(_MAIN) for node in main.css(_FRAME)}
        dropped += [node for node in body.css(_FRAME) if node.mem_id not in inner]
    for node in {node.mem_id: node for node in dropped}.values():
        if node.tag != "body" and not node.css_first(f"{_MAIN},h1"):
            node.decompose(recursive=False)


def _anchor(heading: Any) -> str:
    """Its own id, one inside it, or that of the section that it opens."""
    before = heading.prev
    while before and (before.tag in ("span", "a") or not before.is_element_node):
        if before.is_element_node and before.text().strip():
            break
        before = before.prev
    opened = [heading.parent] if not before and heading.parent.tag in ("section", "div") else []
    nodes = [heading, *opened, *heading.css("[id],a[name]")]
    names = (node.attributes.get("id") or node.attributes.get("name") for node in nodes)
    return next(filter(None, names), "")


def _mark(body: Any) -> None:
    for node in body.css("a + a, label + label, a + label, label + a"):
        if node.prev.is_element_node:
            node.insert_before(" ")
    for selector, before, after in (
        (_PARAGRAPHS, "\0P", "\0P"),
        (_LINES, "\0L", "\0L"),
        ("br", "\0B", ""),
        ("img,input", " ", ""),
        ("sup:has(a), a > sup", " ", " "),
        ("sup", UP, DOWN),
        (_HEADINGS, "\0H", "\0h"),
        ("table", "\0T", "\0t"),
        ("pre", "\0C", "\0c"),
    ):
        for node in body.css(selector):
            node.insert_before(before)
            node.insert_after(after)


def write_page(file: InputFile, page: Any, draft: Draft, address: str = "") -> None:
    """`address` is that of the page within a book."""
    if not (body := page.body):
        return
    _drop_navigation(body)
    if len(body.css(f"{_HEADINGS},table,pre")) > limits.OUTLINE_BLOCKS:
        raise file.error(f"a page has at most {limits.OUTLINE_BLOCKS:,} headings and tables")
    headings = iter([(int(node.tag[1]), _anchor(node)) for node in body.css(_HEADINGS)])
    _mark(body)
    pieces = _MARK.split(with_superscripts(body.text()))
    gap, in_code = "\n\n", 0
    opened: list[tuple[str, int, tuple[int, str]]] = []  # Mark, first piece, level and anchor.
    written: list[tuple[int, str]] = []
    for mark, piece in zip(["P", *pieces[1::2]], pieces[::2], strict=True):
        if mark in "HTC":
            opened.append((mark, len(written), next(headings) if mark == "H" else (0, "")))
        elif mark in "htc":
            _, first, (level, anchor) = opened.pop()
            if first < len(written) and not level:
                draft.outline.blocks.append((written[first][0], draft.size))
            elif first < len(written) and all(each[0] != "H" for each in opened):
                title = " ".join(" ".join(text for _, text in written[first:]).split())
                anchor = f"{address}#{anchor}" if address and anchor else address or anchor
                draft.outline.headings.append(
                    Heading(written[first][0], draft.size, level, title, anchor)
                )
        in_code += (mark == "C") - (mark == "c")
        gap = max(gap, _GAPS.get(mark, "\n"), key=len)
        if piece := piece.rstrip().lstrip("\n") if in_code else " ".join(piece.split()):
            written.append((draft.write(piece, gap)[0], piece))
            gap = ""
        if not opened:
            written.clear()
