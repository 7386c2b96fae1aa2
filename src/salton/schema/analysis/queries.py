"""Which words of free text count. A stop word does where it is a name, a letter or code."""

import re
from collections.abc import Sequence

from salton.schema.analysis.extras import APOSTROPHES, GREEK_NAMES, extra_words, may_have_extras
from salton.schema.analysis.stopwords import LETTERED
from salton.schema.analysis.words import Token, is_unspaced, ranked_words, tokens

_NEVER_NAMES = frozenset(["the", "and", "not"])
_LATIN = frozenset(["eg", "ie"])
# With more words than this, capitals throughout are only a way of typing.
MOST_NAMES = 3
_may_mean_more = re.compile(r"[A-Z](?![a-z])|[_(]|[.:]\w").search
_CODE_BEFORE = re.compile(r"(?<=_)|(?<=\w\w\w\.)(?=[a-z])|(?<=\w::)")
_CODE_AFTER = re.compile(r"_|\(\)|::\w")
_ATTACHED = re.compile(r"[-/]\w")


def _is_letter(text: str, words: Sequence[Token], place: int, stopwords: frozenset[str]) -> bool:
    """Whether a one-letter stop word is the letter, as in `vitamin A` or `I/O`."""
    _, start, end = words[place]
    is_capital = text[start].isupper()
    if is_capital and _ATTACHED.match(text, end):
        return True
    if not place or text[end : end + 1] in tuple(APOSTROPHES):
        return False
    before = words[place - 1]
    if text[before.end : start].strip(" \t\n\u00a0()-") or before.word in stopwords:
        return False
    return is_capital or before.word in LETTERED or place == len(words) - 1


def _is_name(text: str, words: Sequence[Token], place: int, is_all_capitals: bool) -> bool:
    """Whether a longer stop word is an abbreviation, as in `WHO guidelines`."""
    word, start, end = words[place]
    if not text[start:end].isupper() or word in _NEVER_NAMES:
        return False
    is_between = 0 < place < len(words) - 1
    if is_all_capitals:
        return len(words) <= MOST_NAMES and not is_between
    return not (is_between and word == "or")


def _paired(words: Sequence[Token]) -> list[Token]:
    """Runs of unspaced characters as their pairs."""
    found: list[Token] = []
    is_paired = False
    for token, after in zip(words, [*words[1:], None], strict=False):
        was_paired, is_paired = is_paired, False
        if after and after.start <= token.end and is_unspaced(token.word):
            is_paired = is_unspaced(after.word)
        if after and is_paired:
            found.append(Token(token.word + after.word, token.start, after.end))
        elif not was_paired:
            found.append(token)
    return found


def query_tokens(text: str, stopwords: frozenset[str]) -> list[Token]:
    """`query_words`, each with its place in the text."""
    words = list(tokens(text, written=True))
    extras = extra_words(text, words)
    joined = {first + step for _, first, width in extras for step in range(width)}
    kept, is_all_capitals = [], text.isupper()
    for place, token in enumerate(words):
        word, start, end = token
        if word not in stopwords or _CODE_BEFORE.match(text, start) or _CODE_AFTER.match(text, end):
            kept += [] if word in GREEK_NAMES else [token]
        elif word.isascii() and place not in joined:
            is_letter = len(word) == 1 and _is_letter(text, words, place, stopwords)
            if is_letter or (len(word) > 1 and _is_name(text, words, place, is_all_capitals)):
                kept.append(Token(word.upper(), start, end))
    if not text.isascii():
        kept = _paired(kept)
    for word, first, width in extras:
        start, end = words[first].start, words[first + width - 1].end
        # The stem of a possessive is asked for already, and e.g. or i.e. name nothing.
        is_possessive = words[first + width - 1].word == "s" and "." not in text[start:end]
        if not (is_possessive or word in _LATIN or is_unspaced(word)):
            kept.append(Token(word, start, end))
    return sorted(kept, key=lambda token: token.start) or _paired(words)


def query_words(text: str, stopwords: frozenset[str]) -> list[str]:
    """The words as written and their extras, without stop words unless nothing else is left.

    A stop word that is kept as a name or a letter comes in capitals.
    """
    if not may_have_extras(text):
        words = ranked_words(text)
        if stopwords.isdisjoint(words):
            return words
        if len(words[-1]) > 1 and LETTERED.isdisjoint(words) and not _may_mean_more(text):
            return [word for word in words if word not in stopwords] or words
    return [token.word for token in query_tokens(text, stopwords)]
