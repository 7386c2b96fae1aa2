"""What identifies the work that a record describes, without the habits of its database."""

import html
import re
import unicodedata
from typing import NamedTuple

from salton.indexing.sources import Document
from salton.ingest.duplicates.merging import filled_items
from salton.ingest.formats.cells import as_text
from salton.ingest.formats.records.record import doi_in, pmid_in
from salton.ingest.formats.writers.citation import own_tags

_TAG = re.compile(r"</?(?:i|b|em|sub|sup|inf)>")
_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile(r"[\u0300-\u036f]")
_NUMBER = re.compile(r"[0-9]{1,9}")
_YEAR = re.compile(r"[0-9]{4}")
# How Web of Science and Embase cite, in a correction's title, the paper that it corrects.
_CORRECTED = r"\((?:vol\.? \d+, pg|[^()]{1,200}\(\d{4}\) \d+).*"
_CORRECTED_IN = re.compile(r"\[(?:published )?errat\w+ (?:appears|in)\b.*")
# Databases append notes to a title: [Review] [88 refs], [Erratum appears in ...], LA: Chi.
_NOTES = re.compile(
    rf"{_CORRECTED}|"
    rf"{_CORRECTED_IN.pattern}|(?:\.\.\.|…) .*|(?<=\]) (?:la|to): .*"
    r"|(?<=[\w\].?!)\"])\W{0,3}\[[^\[\]]{0,80}\](?=\W{0,3}(?:\[|$))"
)
# Some give the title in two languages.
_BETWEEN_LANGUAGES = re.compile(r"<original>|; (?=\w+ \w+ \w+)")
_NOTICES = {
    "correction": r"^\W*(?:errat(?:um|a)|corrigend(?:um|a)|retraction(?: note| notice)?"
    rf"|(?:author |publisher )?correction)(?: to\b| for\b|\s*[:.\-–\[(]|$)|{_CORRECTED}"
    r"|[-–:.\[(] ?(?:erratum|corrigendum|correction)\W*$",
    "reply": r"^\W*(?:re:|(?:in |authors?\W*s? )?(?:reply|response)"
    r"(?: to:| to [\"'“‘]|\s*[:.\-–]|$))"
    r"|(?:[-–:.] |[\[(])(?:the )?(?:authors?\W*s? )?(?:reply|response)\W*$"
    r"|^\W*reply to\b| reply\W*$",
    "comment": r"^\W*(?:editorial )?comment(?:ary)?(?: on\b| to\b|:)|[-–:.] comment(?:ary)?\W*$",
}
_NOTICE = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _NOTICES.items()))
_PART = re.compile(
    r"\b(?:(?:part|pt|chapter|teil|partie|parte)\W+|(?=[ivx]+\W*$))"
    r"(\d+|[ivx]+|one|two|three|[a-d](?=\W*$|[:.]))\b"
)
# The first of these that a record's publication types name is its genre.
_GENRES = {
    "correction": "erratum|correction",
    "abstract": "abstract",
    "letter": "letter",
    "thesis": "thesis|dissertation",
    "chapter": "chapter|section",
    "book": "book(?! review)",
    "article": "article",
}
_GENRE = {name: re.compile(pattern) for name, pattern in _GENRES.items()}
_SUBTITLE = re.compile(r"[:.?!;(\[—–]| -|--")
_SEASON = re.compile(r"spr|sum|fal|aut|win|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_ROMAN = "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"
_NUMERALS = {"one": 1, "two": 2, "three": 3} | {name: at for at, name in enumerate(_ROMAN, 1)}
# Not "215 p", which is a length, nor "08-Aug", which a spreadsheet made of a range.
_PAGES = re.compile(
    r"\W*(?:pp?\.? ?)?([a-z]{0,4})\W?([0-9]{1,9})(?! ?p\b|[0-9]|-[a-z]{3}\b)[a-z]?"
    r"(?:\s*[-‐‑–—]+\s*[a-z]{0,4}([0-9]{1,9}))?"
)
_MINOR_WORDS = {
    "a", "an", "and", "de", "der", "des", "du", "et", "for", "in", "la", "of", "on", "the", "to",
    "und", "with",
}  # fmt: skip
_NOT_NAMES = {
    "al", "anon", "anonymous", "author", "authors", "de", "der", "et", "jr", "la", "le", "listed",
    "no", "van", "von",
}  # fmt: skip
_LONGEST_TITLE = 1000
_MOST_AUTHORS = 8

Words = tuple[str, ...]


class Citation(NamedTuple):
    """A part that the record lacks is empty or 0."""

    titles: tuple[Words, ...]  # The whole title, then its halves if it may be in two languages.
    main_title: Words  # Without a subtitle.
    genre: str
    notice: str  # A correction, a reply or a comment bears the title of another work.
    part: str
    authors: tuple[frozenset[str], ...]  # The words of each one's family name.
    year: int
    journal: Words
    volume: int
    issue: int
    season: str  # Or month, of an issue that has no number.
    is_supplement: bool
    page_letters: str  # As in S42 or e505.
    first_page: int
    last_page: int
    doi: str
    pmid: str
    isbn: str

    @property
    def title(self) -> Words:
        return self.titles[0] if self.titles else ()


def first_value(document: Document, name: str) -> str:
    if type(value := document.get(name, "")) is str:
        return value
    return as_text(next(iter(filled_items(value)), ""))


def _plain(text: str) -> str:
    if not text.isascii():
        text = _MARKS.sub("", unicodedata.normalize("NFKD", text))
    return text.casefold()


def _words(text: str) -> Words:
    words = _WORD.findall(text)
    return tuple([word for word in words if word not in _MINOR_WORDS] or words)


def _titles(title: str) -> tuple[Words, ...]:
    bare = _NOTES.sub("", title)
    halves = _BETWEEN_LANGUAGES.split(bare)
    choices = [bare, *halves] if len(halves) == 2 else [bare]
    return tuple(filter(None, map(_words, choices)))


def _family_name(author: str) -> frozenset[str]:
    """Databases part compound names in different places, so short given names are left out."""
    family, comma, given = _plain(author).partition(",")
    words = _WORD.findall(family)
    names = {word for word in words if len(word) > 2 - bool(comma)} - _NOT_NAMES
    if comma and not names:  # "Le, Quintrec M."
        names = {word for word in _WORD.findall(given) if len(word) > 2}
    return frozenset(names or set(words[:1]) - _NOT_NAMES)


def _number(text: str) -> int:
    found = _NUMBER.search(text)
    return int(found[0]) if found else 0


def _pages(text: str) -> tuple[str, int, int]:
    if not (found := _PAGES.match(text.lower())):
        return "", 0, 0
    letters, first, last = found.groups("")
    return letters, int(first), int(first[: max(len(first) - len(last), 0)] + last)  # 742-8.


def _genre(document: Document, title: str) -> str:
    types = "letter" if "[letter" in title else as_text(document.get("publication_type")).lower()
    return next((name for name, pattern in _GENRE.items() if pattern.search(types)), "")


def _part(document: Document, title: str) -> str:
    if found := _PART.search(title):
        return str(_NUMERALS.get(found[1], found[1]))
    return "".join(own_tags(document, "bibtex").get("chapter", ()))


def citation_of(document: Document) -> Citation:
    def text(name: str) -> str:
        return first_value(document, name)

    written = ": ".join(filter(None, (text("title"), text("subtitle"))))[:_LONGEST_TITLE]
    title = _plain(_TAG.sub("", html.unescape(written))).strip()
    notice, year = _NOTICE.search(_CORRECTED_IN.sub("", title)), _YEAR.search(text("year"))
    season = _SEASON.match(issue := text("issue").lower())
    authors = filled_items(document.get("authors") or document.get("author"))[:_MOST_AUTHORS]
    # A paper's ISBN is that of its book, and databases differ on which of those they give.
    isbn = "" if text("journal") else re.sub(r"\D", "", text("isbn").partition(" (")[0])
    page_letters, first_page, last_page = _pages(text("pages"))
    return Citation(
        titles=_titles(title),
        main_title=_words(_SUBTITLE.split(title.lstrip("[("), maxsplit=1)[0]),
        genre=_genre(document, title),
        notice=(notice and notice.lastgroup) or "",
        part=_part(document, title),
        authors=tuple(filter(None, (_family_name(as_text(author)) for author in authors))),
        year=int(year[0]) if year else 0,
        journal=_words(re.split(r" [:=] |[\[(]", _plain(text("journal")), maxsplit=1)[0]),
        volume=_number(text("volume")),
        issue=_number(issue),
        season=season[0].replace("aut", "fal") if season else "",
        is_supplement="sup" in issue + text("volume").lower(),
        page_letters=page_letters,
        first_page=first_page,
        last_page=last_page,
        doi=doi_in(text("doi")).lower(),
        pmid=pmid_in(text("pmid")),
        isbn=isbn.removeprefix("978")[:9],
    )
