"""A strategy as it is printed or exported, to its numbered searches.

Headers, comments and hit counts are left out, and a search that runs over several lines is joined.
"""

import re
from itertools import pairwise
from typing import NamedTuple

from salton.errors import QueryError

_LABEL = re.compile(
    r"(?i:search |set )?(?P<hash>#)? ?(?P<number>[0-9]{1,4})"
    r"(?:(?P<mark> ?\.(?![0-9.]|[a-z]{2}[.,])|\)|:(?=\s)| *\t)\s*|\s+|(?=[(\"“]))"
    r"(?!(?i:and|or|not|adj[0-9]*)\s(?![0-9]+-))(?P<text>\S.*)",
    re.DOTALL,
)
_NOT_A_SEARCH = re.compile(
    r"(?i)[-=_*\s]+|(?://|# (?![0-9])|/\*).*|\[[^\[\]]*\]"
    r"|(?:database\(?s?\)?|search strategy|date(?: run| searched)?)\s*:.*|search strategy"
    r"|(?:ovid )?medline\(r\).*|(?:(?:#|no\.?|id|set|search(?:es)?|number|query|results|hits|terms"
    r"|items found|time|details|actions)(?:\s+|$)){2,9}"
)
_COUNT = r"[0-9][0-9,]{0,11}"
_HIT_COUNT = re.compile(
    rf"(?i)(?<!\band)(?<!\bor)(?<!\bnot)(?<!\bto)(?<!\bfrom)(?<!adj)(?<!adj[0-9])(?<![-–=,:\s])"
    rf"(?:\s{{1,99}}\({_COUNT}(?: (?:hits|results|records))?\)?"
    rf"| {{0,9}}\t\s{{0,9}}{_COUNT}(?:\t[0-9:]{{8}})?"
    rf"|(?:(?<=[/\])\"”])|(?<=[.,][a-z]{{2}}\.)|(?<=[.,][a-z]{{2}}))\s{{1,99}}{_COUNT}"
    rf"|\s{{0,9}}total references = {_COUNT})$"
)
# After these, a number that stands alone can only be a count.
_COMMAND_COUNT = re.compile(
    r"(?i)((?=.*(?:and|or|not))(?:[\s()#/,-]|[0-9]{1,4}+(?![0-9])|and|or|not)*"
    rf"(?:(?<=[0-9])|(?<=/or)|(?<=/and))|(?:limit|remove) .*(?:[a-z]|[-=][0-9]+|from [0-9]+))"
    rf"(?<! to)(?<!from)(?<!last) +{_COUNT}"
)
_SEARCH = re.compile(r"Search:\s*|Search\s+(?=[(#\"“]|.*\[)")
_LONE_OPERATOR = re.compile(r"(?i)and|or|not")
_CONTINUES = re.compile(
    r"(?i)(?:and|or|not|adj[0-9]*)\b(?!/| [0-9]+-)|[)\[]|\.[a-z]{2}\b|\([0-9]+\)$"
)
_UNFINISHED = re.compile(r"(?i)\b(?:and|or|not|adj[0-9]*)$")
has_syntax = re.compile(r"(?i)[*$\[\"“]|/$|\.[a-z]{2}\b|#[0-9]|\b(?:or|adj[0-9]*)\b").search
_COMBINATION = re.compile(r"(?i)[\s(#]*+[0-9]+(?:[\s()#]++|and|or|not|[0-9]++)++")
_LONGEST_COMMAND = 2000


class Search(NamedTuple):
    number: int
    text: str
    notes: list[str]


class Gathered:
    """The printed lines of one search."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.parts: list[str] = []
        self.notes: list[str] = []
        self._open = 0

    def add(self, text: str) -> None:
        self.parts.append(text)
        self._open += sum(map(text.count, "([")) - sum(map(text.count, ")]"))

    def goes_on_with(self, text: str) -> bool:
        is_unfinished = self._open > 0 or _UNFINISHED.search(self.parts[-1][-12:])
        return bool(is_unfinished or _CONTINUES.match(text))

    @property
    def may_be_title(self) -> bool:
        """As in `1. Population: adults`, with the search on the next line."""
        text = self.parts[0]
        return len(self.parts) == 1 and text[0].isupper() and not has_syntax(text)

    def text(self) -> str:
        parts = self.parts
        if len(parts) > 2 and all(map(_LONE_OPERATOR.fullmatch, parts[1::2])):
            parts = [part if place % 2 else f"({part})" for place, part in enumerate(parts)]
        text = " ".join(parts)
        return text[prefix.end() :] if (prefix := _SEARCH.match(text)) else text


def without_count(text: str) -> str:
    if found := _HIT_COUNT.search(text, max(len(text) - 200, 0)):
        return text[: found.start()]
    found = _COMMAND_COUNT.fullmatch(text) if len(text) < _LONGEST_COMMAND else None
    return found[1] if found else text


def _without_counts(texts: list[str]) -> list[str]:
    """A bare number is a count only where half the lines have one: `1 or 2 3` may be a slip."""
    bare = list(map(without_count, texts))
    if 2 * sum(map(str.__ne__, bare, texts)) >= len(texts):
        return bare
    return [
        text if text[len(short) :].strip(" ").isdigit() else short
        for text, short in zip(texts, bare, strict=True)
    ]


def searched_lines(lines: list[str]) -> list[str]:
    return [line for line in lines if not _NOT_A_SEARCH.fullmatch(line[:_LONGEST_COMMAND])]


def searches(lines: list[str], joins_unnumbered: bool) -> list[Search]:
    """Without numbers they count from 1, and are joined only if `joins_unnumbered`."""
    if not (lines := searched_lines(lines)):
        raise QueryError("the strategy has no lines")
    labels = [_LABEL.match(line) for line in lines]
    if _is_numbered(labels):
        gathered = _numbered(lines, labels)
    else:
        gathered = []
        for line, label in zip(lines, labels, strict=True):
            if not (joins_unnumbered and gathered and gathered[-1].goes_on_with(line)):
                gathered.append(Gathered(len(gathered) + 1))
            if label and label["mark"] and not _HIT_COUNT.search(line[-200:]):
                raise QueryError(f"line {len(gathered)}: number every line or none", line, 0)
            gathered[-1].add(line)
    texts = _without_counts([each.text() for each in gathered])
    return [
        Search(each.number, text, each.notes) for each, text in zip(gathered, texts, strict=True)
    ]


def _is_numbered(labels: list[re.Match[str] | None]) -> bool:
    """A search may start with a number, as `5 fluorouracil` does, but hardly those in a row."""
    numbers = [int(label["number"]) for label in labels if label]
    if (first := labels[0]) and (first["mark"] or first["hash"]):
        return True
    if first and numbers == list(range(1, len(numbers) + 1)):
        return len(numbers) > 1 or len(labels) == 1
    in_a_row = sum(abs(after - before) == 1 for before, after in pairwise(numbers))
    return in_a_row > 0 and 3 * (in_a_row + 1) > len(labels)


def _numbered(lines: list[str], labels: list[re.Match[str] | None]) -> list[Gathered]:
    numbers = [int(label["number"]) for label in labels if label]
    # PubMed's history has the latest search first.
    step = -1 if len(numbers) > 1 and all(a > b for a, b in pairwise(numbers)) else 1
    gathered: list[Gathered] = []
    titles: list[str] = []
    for line, label in zip(lines, labels, strict=True):
        last = gathered[-1] if gathered else None
        number = int(label["number"]) if label else 0
        is_next = last is None or number == last.number + step
        if label and (is_next or label["mark"] or not (last and last.goes_on_with(line))):
            if last and (number - last.number) * step <= 0:
                reason = (
                    f"the line after line {last.number} is numbered {number}: numbers must rise"
                )
                raise QueryError(reason, line, 0)
            gathered.append(Gathered(number))
            gathered[-1].add(label["text"])
            gathered[-1].notes += [f"{title[:60]!r} above is taken for a title" for title in titles]
            titles = []
        elif last and not titles and last.goes_on_with(line):
            last.add(line)
        elif last and step > 0 and _COMBINATION.fullmatch(line) and line is lines[-1]:
            gathered.append(Gathered(last.number + 1))
            gathered[-1].add(line)
        elif last and not titles and has_syntax(line) and last.may_be_title:
            last.notes.append(f"{last.parts.pop()[:60]!r} is taken for the title of this search")
            last.add(line)
        elif has_syntax(line) or _COMBINATION.fullmatch(line):
            place = f"the line after line {last.number}" if last else "the first line"
            raise QueryError(f"{place} has no number: number every line or none", line, 0)
        else:
            titles.append(line)
    gathered[-1].notes += [f"{title[:60]!r} below is taken for a remark" for title in titles]
    return gathered[::step]
