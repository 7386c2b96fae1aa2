"""The parts of one token: `fields:value^boost`."""

import re

from salton import limits
from salton.errors import QueryError
from salton.query import foreign
from salton.query.lexer import QUOTED, QUOTES, unquote
from salton.query.tree import Equals, Expand, Fuzzy, Present, Query, Range, Wildcard, Words

_NAME = rf"(?:{QUOTED}|[\w@$][^\s,:=<>~^|&\[\]{{}}{QUOTES}]*+)"
# The colons of a time do not end a field's name.
_FIELDS = re.compile(rf"{_NAME}(?>(?:,{_NAME})*)(?<![0-9-]{{10}}[Tt][0-9]{{2}}):", re.DOTALL)
_FIELD_NAME = re.compile(_NAME, re.DOTALL)
_QUOTED = re.compile(QUOTED, re.DOTALL)
_QUOTE = re.compile(f"[{QUOTES}]")
_BOOST = re.compile(r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+")
_FUZZY = re.compile(r"([^*?~]+)~([0-9]+)")
_EXPANDED = re.compile(rf"({QUOTED}|[^{QUOTES}]+)/((?i:syn|exp))", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"[-+]\.?[0-9][0-9.]*(?:[eE][-+]?[0-9]+)?")
_END = rf"(?:{QUOTED}|(?>(?:\.?[\w:+/-]+)+)|\*)"
_BETWEEN = re.compile(rf"({_END})?\.\.(?!\.)({_END})?", re.DOTALL)
_COMPARISON = re.compile(rf"([<>])(=?)({_END})", re.DOTALL)


def split_fields(token: str) -> tuple[tuple[str, ...], int]:
    """The field names that the token starts with, and the length of that part."""
    found = _FIELDS.match(token) if ":" in token else None
    if found is None:
        return (), 0
    return tuple(map(unquote, _FIELD_NAME.findall(found[0]))), found.end()


def split_boost(token: str, query: str, position: int) -> tuple[str, float | None]:
    """The token without the `^2` that it ends in, and that factor."""
    rest, caret, number = token.rpartition("^")
    if not caret or not _BOOST.fullmatch(number):
        return token, None
    if not limits.LOWEST_BOOST <= float(number) <= limits.HIGHEST_BOOST:
        reason = f"a boost must be from {limits.LOWEST_BOOST} to {limits.HIGHEST_BOOST}"
        raise QueryError(reason, query, position + len(rest))
    return rest, float(number)


def read_value(value: str, query: str, position: int) -> Query:
    """A leaf that is aimed at a field, where ranges and exact values are allowed too."""
    if value == "*":
        return Present(position)
    if value[0] == "=":
        return _exact(value, query, position)
    if span := _range(value, position):
        return span
    if _SIGNED_NUMBER.fullmatch(value) and ".." not in value:
        return Words(value, position)
    foreign.check_value(value, query, position)
    return read_text(value, query, position)


def read_text(value: str, query: str, position: int) -> Query:
    """A word, a phrase, a wildcard, a fuzzy word or a term of the thesaurus."""
    if "/" in value and (found := _EXPANDED.fullmatch(value)):
        term = None if _EXPANDED.fullmatch(found[1]) else read_text(found[1], query, position)
        if type(term) is not Words:
            raise QueryError(f"/{found[2]} goes after a plain word or phrase", query, position)
        return Expand(term.text, found[2].lower() == "exp", position)
    if _QUOTE.search(value):
        value = _quoted(value, 0, query, position)
        if not value.strip():
            raise QueryError("there is nothing between the quotes", query, position)
    elif "~" in value and (fuzzy := _FUZZY.fullmatch(value)):
        return _fuzzy(fuzzy[1], float(fuzzy[2]), query, position)
    else:
        foreign.check_symbols(value, query, position)
    return Wildcard(value, position) if "*" in value or "?" in value else Words(value, position)


def _quoted(value: str, start: int, query: str, position: int) -> str:
    """The text inside the quotes, which must enclose all of `value` from `start` on."""
    found = _QUOTED.match(value, start)
    if found and found.end() == len(value):
        return unquote(found[0])
    if found:
        raise foreign.phrase_suffix_error(value[found.end() :], query, position + found.end())
    opening = next(_QUOTE.finditer(value)).start()
    if not _QUOTED.match(value, opening):
        raise QueryError("this quote is never closed", query, position + opening)
    foreign.check_symbols(value[:opening], query, position)
    raise QueryError("put a space before this quote", query, position + opening)


def _exact(value: str, query: str, position: int) -> Query:
    if _QUOTE.search(value):
        return Equals(_quoted(value, 1, query, position), position)
    if value == "=" or value[1] in "=<>":
        reason = 'write field:="whole value", field:>=low or field:<=high, without spaces'
        raise QueryError(reason, query, position)
    return Equals(value[1:], position)


def _range(value: str, position: int) -> Query | None:
    if (found := _COMPARISON.fullmatch(value)) and (end := _range_end(found[3])) is not None:
        if found[1] == ">":
            return Range(low=end, include_low=bool(found[2]), position=position)
        return Range(high=end, include_high=bool(found[2]), position=position)
    if ".." in value and (found := _BETWEEN.fullmatch(value)):
        low, high = map(_range_end, found.groups())
        if low is not None or high is not None:
            return Range(low, high, position=position)
    return None


def _range_end(written: str | None) -> str | None:
    return None if written is None or written == "*" else unquote(written)


def _fuzzy(word: str, distance: float, query: str, position: int) -> Query:
    foreign.check_symbols(word, query, position)
    if distance > limits.SPELLING_DISTANCE:
        reason = f"the spelling distance is at most {limits.SPELLING_DISTANCE}"
        raise QueryError(reason, query, position + len(word))
    return Fuzzy(word, int(distance), position)
