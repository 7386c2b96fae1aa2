"""Text to words. This is the one definition of a word, for documents and queries alike.

A rule may only look at characters that `pieces.py` keeps together.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

from salton.schema.analysis.caching import cached_if_short
from salton.schema.analysis.folding import INVISIBLE, MARK, as_written, compiled, unmarked

# A decimal or a version is one word, but a date such as 12.03.2020 or a list such as 1,2,3 is not.
_YEAR = r"(?:19|20)\d\d(?!\.?\d)"
_POINT = (
    rf"[.．٫](?<=\d.)(?=\d)(?!\d\d?\.{_YEAR})(?!(?:(?<=\d\.\d.)|(?<=\d\.\d\d.)){_YEAR})"
    r"|,(?<=\d,)(?:(?<!\d{4},)(?=\d{3}(?!\d))|(?<!\d,\d,)(?<!\d,\d\d,)(?=\d\d?(?!,?\d)))"
)
_POINT_IN_PATTERN = r"|\.(?:(?<=\d.)(?=[*?])|(?<=[*?].)(?=\d))"
_THOUSANDS = re.compile(r"(?<!^0),(?=\d{3}(?!\d))")


def _ascii_pattern(wildcards: bool) -> re.Pattern[str]:
    letters, point = f"[a-z0-9{'*?' * wildcards}]+", _POINT + _POINT_IN_PATTERN * wildcards
    start = rf"(?:{letters}|\.(?<![a-z0-9.)\]].)(?=\d){letters})"
    # C++ and C# are words of their own; the signs are symbols anywhere else.
    return re.compile(rf"[a-z](?:\+\+|#)(?![a-z])|{start}(?:(?=[.,])(?:{point}){letters})*")


_ASCII_WORD, _ASCII_PATTERN_WORD = _ascii_pattern(False), _ascii_pattern(True)
_UNSPACED = (
    r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
    r"&&[\p{L}\p{Nl}]]"
)
# Korean has spaces, but writes a word's particles straight after it.
PLAIN_UNSPACED = r"\u4e00-\u9fff\u3041-\u3096\u30a1-\u30fa\u30fc\uac00-\ud7a3"
_PLAIN_RUN = rf"(?<![{PLAIN_UNSPACED}])([{PLAIN_UNSPACED}]++)(?!{MARK}|\.[0-9])"
# Unicode counts these as letters, but people type ' for them: Qurʼan, Gorʹkii, Hawaiʻi.
_APOSTROPHE = r"[\u02b9-\u02bf\u0374]"
_FRACTION = r"\p{Decomposition_Type=Fraction}"
_GREEK = r"[[\p{Greek}\u00b5]&&\p{L}]"
_MICRO = r"[\u00b5\u03bc](?=[A-Za-z])"
_SPACED = rf"[\p{{L}}--{_UNSPACED}]"
# A raised number is a citation, and so a word of its own, but for m² and ¹⁴C.
_RAISED = r"[⁰¹²³⁴-⁹]"
_POWER = rf"{_RAISED}(?<=(?<!{_SPACED})(?:[A-Za-z\u00b5\u03bc][a-z]|[A-Za-z]).)(?!{_RAISED})"
_ISOTOPE = rf"{_RAISED}++(?=[A-Z][a-z]?(?!{_SPACED}))"
# Signs such as ©, ™ and the plain arrows are punctuation. A skin tone makes no other emoji.
_EMOJI = (
    r"\p{Regional_Indicator}{2}|[\p{Extended_Pictographic}&&\p{Decomposition_Type=None}"
    r"--[\0-\u21ff\u25a0-\u25ff\u2934\u2935\u3030\u303d]]"
)


class Token(NamedTuple):
    """A word, and the characters of the original text that it came from."""

    word: str
    start: int
    end: int


@cache
def _word_pattern(wildcards: bool) -> Any:
    signs, point = "*?" * wildcards, _POINT + _POINT_IN_PATTERN * wildcards
    others = f"{_UNSPACED}--{_FRACTION}--{INVISIBLE}--{_APOSTROPHE}--{_GREEK}--{_RAISED}"
    letter, mark = rf"[[\p{{L}}\p{{N}}{signs}]--{others}]", f"[{MARK}--{_UNSPACED}]"
    start = rf"{letter}|{_MICRO}|{_ISOTOPE}|\.(?<![\p{{L}}\p{{N}}\p{{M}}.)\]].)(?=[0-9])"
    return compiled(
        r"[A-Za-zＡ-Ｚａ-ｚ](?:[+＋]{2}|[#＃♯])(?![A-Za-zＡ-Ｚａ-ｚ])"
        rf"|{'[*?]*' * wildcards}(?!{_MICRO}){_GREEK}[{_GREEK}{mark}{signs}]*"
        rf"|(?:{start})(?:[{letter}{mark}]+|{point}|{_MICRO}|{_POWER})*"
        rf"|{_UNSPACED}{MARK}*|{_FRACTION}|{_RAISED}+|{_EMOJI}"
    )


def _number(word: str) -> str:
    """One spelling for 1,000 and 1000, for 2,5 and 2.5, and for .5 and 0.5."""
    if word.isalnum():
        return word
    word = _THOUSANDS.sub("", word).replace(",", ".").replace("٫", ".")
    return f"0{word}" if word[0] == "." else word


def _words_in(found: str, wildcards: bool, written: bool) -> list[str]:
    """Normalising can bring new boundaries to light: ½ becomes 1⁄2."""
    words = map(_number, _word_pattern(wildcards).findall(as_written(found.replace("♯", "#"))))
    return list(words if written else map(unmarked, words))


_written = cached_if_short(partial(_words_in, wildcards=False, written=True))
_folded = cached_if_short(partial(_words_in, wildcards=False, written=False))
_folded_pattern = cached_if_short(partial(_words_in, wildcards=True, written=False))


def split_words(text: str, wildcards: bool = False, written: bool = False) -> list[str]:
    """The words of `text`, folded or as `written`. With `wildcards`, `*` and `?` are letters."""
    if text.isascii():
        words = (_ASCII_PATTERN_WORD if wildcards else _ASCII_WORD).findall(text.lower())
        return list(map(_number, words)) if "." in text or "," in text else words
    words_in = _folded_pattern if wildcards else _written if written else _folded
    return [word for found in _word_pattern(wildcards).findall(text) for word in words_in(found)]


def wildcard_words(text: str) -> list[str]:
    """The patterns that neighbouring words of a text must fit to match a wildcard phrase.

    A `*` at the edge of unspaced text is dropped: such text is found inside sentences as it is,
    and the `*` would ask for one more word.
    """
    words = split_words(text, wildcards=True)
    if len(words) > 1 and words[-1] == "*" and is_unspaced(words[-2]):
        words.pop()
    if len(words) > 1 and words[0] == "*" and is_unspaced(words[1]):
        words.pop(0)
    return words


def tokens(text: str, written: bool = False) -> Iterator[Token]:
    """The words of `split_words`, each with its place in `text`."""
    if text.isascii():
        for found in _ASCII_WORD.finditer(text.lower()):
            yield Token(_number(found[0]), *found.span())
        return
    for found in _word_pattern(False).finditer(text):
        for word in (_written if written else _folded)(found[0]):
            yield Token(word, *found.span())


@cached_if_short
def is_unspaced(word: str) -> bool:
    """Whether the word is one character of a script that is written without spaces."""
    return not word.isascii() and compiled(_UNSPACED).match(word) is not None


def is_plain_unspaced(character: str) -> bool:
    return compiled(f"[{PLAIN_UNSPACED}]").match(character) is not None


def unspaced_runs(text: str) -> Iterator[list[str]]:
    """The words as written, with neighbouring characters of unspaced scripts kept together."""
    run: list[str] = []
    run_end = -1
    for word, start, end in tokens(text, written=True):
        unspaced = is_unspaced(word)
        if run and not (unspaced and start <= run_end):
            yield run
            run = []
        run.append(word)
        run_end = end if unspaced else -1
    if run:
        yield run


def pairs(run: Sequence[str]) -> list[str]:
    """Neighbouring characters, two by two: what free text is ranked by in unspaced scripts."""
    return list(map(str.__add__, run, run[1:]))


def words_and_runs(text: str) -> list[Sequence[str]]:
    """The words of `text` in parts. Every second part is one of `unspaced_runs`."""
    # Most Chinese and Japanese is runs of characters that folding leaves alone.
    parts = compiled(_PLAIN_RUN).split(text)
    for place in range(0, len(parts), 2):
        part = parts[place]
        parts[place] = (_short_spaced if len(part) < 4 else _spaced)(part)
        if parts[place] is None:
            return [part for run in unspaced_runs(text) for part in ((), run)]
    return parts  # type: ignore[no-any-return]


def words_and_pairs(text: str) -> tuple[list[str], list[str]]:
    """The words as written, and the `pairs` of all `unspaced_runs`."""
    if text.isascii():
        return split_words(text), []
    words: list[str] = []
    paired: list[str] = []
    for place, part in enumerate(words_and_runs(text)):
        words += part
        if place & 1:
            paired += pairs(part)
    return words, paired


def ranked_words(text: str) -> list[str]:
    """The words of free text, as written. A run in an unspaced script gives its pairs."""
    if text.isascii():
        return split_words(text)
    words: list[str] = []
    for place, part in enumerate(words_and_runs(text)):
        words += pairs(part) if place & 1 and len(part) > 1 else part
    return words


def _spaced(text: str) -> list[str] | None:
    """The words, or None if one is of an unspaced script."""
    words = split_words(text, written=True)
    return None if any(map(is_unspaced, words)) else words


_short_spaced = cached_if_short(_spaced)
