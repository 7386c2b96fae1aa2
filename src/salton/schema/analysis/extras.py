"""Further words that a text is found by: `usa` for U.S.A., and `alpha` for α.

An extra word stands over one or more of the text's own words, so phrases see both readings. It adds
nothing to the text's length.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.words import Token, is_unspaced, split_words, tokens

# Omicron and eta are left out, because in Greek they are the articles.
GREEK_NAMES = dict(
    zip(
        "αβγδεζθικλμνξπρστυφχψω",
        "alpha beta gamma delta epsilon zeta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega".split(),
        strict=True,
    )
)
APOSTROPHES = "'’‘´＇ʹʻʼʽʾʿ׳״"
# Joined, these would be other words: I'll is not ill, and l'une is not lune.
_FALSE_FRIENDS = frozenset(["ill", "well", "hell", "shell", "id", "wed", "shed", "were", "whore"])
_ELIDED = frozenset(["c", "d", "j", "l", "m", "n", "s", "t", "qu"])
_LONGEST_INITIALS = 2
# A longer run is no word that anybody types, and its extra is stored once for each of its parts.
MOST_PARTS = 8

_HANGUL = r"\u1100-\u11ff\uac00-\ud7a3"
_is_korean = re.compile(f"[{_HANGUL}]").match
may_have_extras = re.compile(
    rf"[.{APOSTROPHES}](?<=\S.)[^\W\d]|[\u0391-\u03f5\u00b5\u2126\U0001d6a8-\U0001d7cb{_HANGUL}]"
).search


class Extra(NamedTuple):
    """A word as written that stands over `width` words, from the one numbered `first`."""

    word: str
    first: int
    width: int


def _is_spelled(word: str) -> bool:
    return word.isalpha() and not is_unspaced(word)


def _dotted(text: str, left: Token, right: Token) -> bool:
    if text[left.end : right.start] != ".":
        return False
    return all(len(word) <= _LONGEST_INITIALS and _is_spelled(word) for word, _, _ in (left, right))


def _apostrophe(text: str, left: Token, right: Token) -> bool:
    if right.start != left.end + 1 or text[left.end] not in APOSTROPHES:
        return False
    if left.word in _ELIDED and not text[right.start].isupper():
        return False
    joined = left.word + right.word
    return _is_spelled(left.word) and _is_spelled(right.word) and joined not in _FALSE_FRIENDS


def _greek(text: str, left: Token, right: Token) -> bool:
    if right.start > left.end or not (left.word in GREEK_NAMES or right.word in GREEK_NAMES):
        return False
    return all(word in GREEK_NAMES or word.isascii() for word, _, _ in (left, right))


def _korean(text: str, left: Token, right: Token) -> bool:
    return right.start <= left.end and bool(_is_korean(left.word) and _is_korean(right.word))


def _runs(
    text: str, words: Sequence[Token], joins: Callable[[str, Token, Token], bool]
) -> Iterator[tuple[int, int]]:
    first = 0
    for end in range(1, len(words) + 1):
        if end == len(words) or not joins(text, words[end - 1], words[end]):
            if 1 < end - first <= MOST_PARTS:
                yield first, end
            first = end


def extra_words(text: str, words: Sequence[Token]) -> list[Extra]:
    """`words` are the `tokens` of the text, as written."""
    if not may_have_extras(text):
        return []
    named = [GREEK_NAMES.get(token.word, token.word) for token in words]
    extras = [Extra(name, at, 1) for at, name in enumerate(named) if name != words[at].word]
    for joins in (
        (_dotted, _apostrophe) if text.isascii() else (_dotted, _apostrophe, _greek, _korean)
    ):
        for first, end in _runs(text, words, joins):
            parts = [token.word for token in words[first:end]]
            if joins is not _dotted or min(map(len, parts)) == 1:
                joined = "".join(named[first:end] if joins is _greek else parts)
                extras.append(Extra(joined, first, end - first))
    return extras


def spaced_tokens(text: str, written: bool = False) -> list[Token]:
    """The `tokens` that have a spelling to complete or correct: Korean's are between its spaces."""
    words = list(tokens(text, written))
    for first, end in reversed([] if text.isascii() else list(_runs(text, words, _korean))):
        joined = "".join(token.word for token in words[first:end])
        words[first:end] = [Token(joined, words[first].start, words[end - 1].end)]
    return words


def named_letters(words: list[str]) -> list[str]:
    return [GREEK_NAMES.get(word, word) for word in words]


def readings(text: str) -> list[list[str]]:
    """The rows of folded words that a Boolean word or phrase stands for: parted, then joined."""
    if not may_have_extras(text):
        return [split_words(text)]
    words = list(tokens(text, written=True))
    parted = [unmarked(word) for word in named_letters([token.word for token in words])]
    joined, free = list(parted), len(words)
    for word, first, width in sorted(extra_words(text, words), key=lambda extra: -extra.first):
        # U.S. does not ask for "us", nor patient's for "patients".
        is_other_word = len(word) <= _LONGEST_INITIALS or parted[first + width - 1] == "s"
        if width > 1 and first + width <= free and not (is_other_word or is_unspaced(word)):
            joined[first : first + width], free = [unmarked(word)], first
    return [parted] if joined == parted else [parted, joined]
