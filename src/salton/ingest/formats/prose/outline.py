"""Where a text's headings, code and tables lie. Places are offsets into the text."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

import regex

Span = tuple[int, int]


class TooIntricate(Exception):
    """Parsing the text would take more than `limits.OUTLINE_BLOCKS` allows."""


class Heading(NamedTuple):
    """One without a title only closes the sections above it."""

    start: int
    end: int
    level: int
    title: str
    anchor: str = ""


class Section(NamedTuple):
    """From `start` to `body` lie its heading, and those right above it that it belongs under."""

    start: int
    body: int
    end: int
    path: list[Heading]


@dataclass
class Outline:
    headings: list[Heading] = field(default_factory=list)
    blocks: list[Span] = field(default_factory=list)  # Code and tables, best kept in one piece.

    @property
    def title(self) -> str | None:
        return next((each.title for each in self.headings if each.title), None)

    def sections(self, text: str) -> Iterator[Section]:
        """Those with text of their own, and those that have no subsections either."""
        start = body = 0
        path: list[Heading] = []
        for heading in [*self.headings, Heading(len(text), len(text), 0, "")]:
            is_leaf = bool(path) and heading.level <= path[-1].level
            if is_leaf or text[body : heading.start].strip():
                yield Section(start, body, heading.start, path)
                start = heading.start
            path = [each for each in path if each.level < heading.level]
            path += [heading] if heading.title else []
            body = heading.end


class Draft:
    """A text and its outline, written a piece at a time."""

    def __init__(self) -> None:
        self.outline = Outline()
        self.size = 0
        self._pieces: list[str] = []

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def write(self, piece: str, gap: str = "\n\n") -> Span:
        gap = gap if self.size else ""
        self._pieces += gap, piece
        self.size += len(gap) + len(piece)
        return self.size - len(piece), self.size

    def close_sections(self) -> None:
        self.outline.headings.append(Heading(self.size, self.size, 0, ""))


class Lines:
    """Turns a parser's line numbers, which count from 0, into offsets."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def span(self, first: int, stop: int) -> Span:
        stop = min(stop, len(self.lines))
        while stop > first + 1 and not self.lines[stop - 1].strip():
            stop -= 1
        return self._starts[first], self._starts[stop] - 1


class Slugs:
    """Anchors as GitHub makes them: a title that comes again gets a number."""

    def __init__(self) -> None:
        self._seen = Counter[str]()

    def of(self, title: str) -> str:
        # Unlike that of `re`, this \w includes marks, such as the vowel signs of Hindi.
        slug = regex.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
        self._seen[slug] += 1
        return f"{slug}-{self._seen[slug] - 1}" if self._seen[slug] > 1 else slug
