"""A strategy whose searches have labels such as 1a, 2b and A, to one that counts from 1."""

import re
from dataclasses import dataclass

from salton.errors import QueryError
from salton.query.dialects.pasted import Gathered, Search, has_syntax, searched_lines, without_count

_NAME = r"(?:[0-9]{1,3}[a-z]?|[A-Z])"
_LABEL = re.compile(r"#?(?P<label>[0-9]{1,3}[a-z]?|[A-Z](?=[.):]))[.):]?(?:\s+(?P<text>.+))?")
_REFERENCE = re.compile(rf"#?\b({_NAME})\b")
_OPERATOR = r"(?i:and|or|not)"
_OPERAND = rf"[\s(#]*+{_NAME}\b[\s)]*+"
_COMBINATION = re.compile(rf"{_OPERAND}(?:{_OPERATOR}\b{_OPERAND})++")
_CAPTION = re.compile(r"[^\W\d][\w ]{1,40}:\s*")  # As in "Final search: A or B".
# What may refer to a search from among words, and would refer to another once they are renumbered.
_AMONG_WORDS = re.compile(
    rf"(?:^|\(|\b{_OPERATOR}\s)\s*+(?P<label>{_NAME})\s*+(?:$|\)|(?<=\s)(?i:and|or|not|adj))"
    rf"|(?<!\w)#[0-9]|\b{_OPERATOR}/[0-9]|[0-9]/{_OPERATOR}\b|^(?i:limit|remove) |^[0-9]+ use "
)


@dataclass
class _Labelled:
    label: str
    printed: Gathered


def is_lettered(lines: list[str]) -> bool:
    """Whether a line combines others, and one of those has a label with a letter."""
    labels = [_LABEL.fullmatch(line) for line in lines]
    lettered = {each["label"] for each in labels if each and not each["label"].isdigit()}
    texts = map(without_count, map(_own_text, lines, labels))
    return bool(lettered) and any(
        _COMBINATION.fullmatch(text) and not lettered.isdisjoint(_REFERENCE.findall(text))
        for text in texts
    )


def _own_text(line: str, label: re.Match[str] | None) -> str:
    if _COMBINATION.fullmatch(line):
        return line
    if label:
        return label["text"] or ""
    caption = _CAPTION.match(line)
    return (
        line[caption.end() :] if caption and _COMBINATION.fullmatch(line, caption.end()) else line
    )


def _labelled(lines: list[str]) -> list[_Labelled]:
    found: list[_Labelled] = []
    for line in lines:
        text = _own_text(line, label := _LABEL.fullmatch(line))
        last = found[-1].printed if found else None
        if label and text != line:
            found.append(_Labelled(label["label"], last := Gathered(0)))
        elif last and last.parts and last.goes_on_with(line):
            pass
        elif last and last.parts and last.may_be_title and has_syntax(line) and text == line:
            last.notes.append(f"{last.parts.pop()[:60]!r} is taken for the title of this search")
        elif last and not last.parts:
            pass
        elif _COMBINATION.fullmatch(text):
            found.append(_Labelled("", last := Gathered(0)))
        elif has_syntax(line):
            raise QueryError("this line has no label: label every line or none", line, 0)
        else:
            if last:
                last.notes.append(f"{line[:60]!r} below is taken for a title")
            continue
        if text:
            last.add(text)
    return found


def _is_heading(each: _Labelled, following: _Labelled | None) -> bool:
    """As `2 Population` is, above 2a."""
    is_above = following is not None and following.label == f"{each.label}a"
    return is_above and (not each.printed.parts or each.printed.may_be_title)


def _renumbered(text: str, numbers: dict[str, int], labels: set[str]) -> str:
    if _COMBINATION.fullmatch(text) or _REFERENCE.fullmatch(text):
        for found in _REFERENCE.finditer(text):
            if found[1] not in numbers:
                raise QueryError(f"no earlier search has the label {found[1]}", text, found.start())
        return _REFERENCE.sub(lambda found: f"#{numbers[found[1]]}", text)
    for found in _AMONG_WORDS.finditer(text):
        if found["label"] is None or found["label"] in labels:
            reason = "labels with letters can only be combined by AND, OR and NOT, without words"
            raise QueryError(f"{reason}; number the lines 1, 2, 3 instead", text, found.start())
    return text


def lettered_searches(lines: list[str]) -> list[Search]:
    """A note gives each search's label, as it was printed."""
    found = _labelled(searched_lines(lines))
    numbers: dict[str, int] = {}
    labels, searches, notes = {each.label for each in found}, list[Search](), list[str]()
    for each, following in zip(found, [*found[1:], None], strict=True):
        if _is_heading(each, following):
            notes = [f"{part[:60]!r} above is taken for a title" for part in each.printed.parts]
            continue
        if each.label in numbers or not each.printed.parts:
            raise QueryError(f"the label {each.label} must stand before exactly one search")
        text = _renumbered(without_count(each.printed.text()), numbers, labels)
        if each.label:
            numbers[each.label] = len(searches) + 1
            notes.insert(0, f"it was printed as {each.label}")
        searches.append(Search(len(searches) + 1, text, notes + each.printed.notes))
        notes = []
    return searches
