"""Completing and correcting what was typed, from the index's own words."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from salton import limits
from salton.api.request import new_request
from salton.api.searcher import Searcher
from salton.api.tools.wordlists import Wordlist
from salton.errors import QueryError
from salton.query import tree
from salton.query.checks import free_text, whole_number
from salton.query.filters import Where
from salton.query.lexer import OPERATORS, token_at
from salton.query.parser import parse
from salton.query.walk import children
from salton.schema.analysis.extras import spaced_tokens
from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.words import Token, is_unspaced, split_words
from salton.schema.fields import HEADINGS, STEMS, WORDS, KnownField, Schema
from salton.schema.keys import heading

# The fewest letters of a word for which one edit, and two, still make a likely guess.
_SHORTEST_FOR_EDITS = {1: 3, 2: 6}
# Documents have typos too. A word may be one if this few, or this small a share, have it...
_RARE, _RARE_SHARE = 2, 1 / 50_000
# ...and a neighbour is this much commoner.
_MUCH_COMMONER = 50


def complete(
    searcher: Searcher, prefix: str, k: int | None, field: str | None, where: Where
) -> list[str]:
    free_text("complete", prefix)
    schema, k = searcher.snapshot.schema, None if k is None else whole_number("k", k)
    named = None if field is None else schema.field(field)
    if named and not named.has_words:
        raise QueryError(f"{field!r} has no words to complete")
    known, typed = searcher.wordlist(where), spaced_tokens(prefix)
    if not typed:
        return []
    if named and named.traits.has_headings:
        tags, head, start = [named.tag(HEADINGS)], "", heading(prefix)
        start += " " * (typed[-1].end < len(prefix))
    elif typed[-1].end < len(prefix):
        return []
    else:
        tags = [each.tag(WORDS) for each in ([named] if named else schema.searched)]
        head, start = prefix[: typed[-1].start], typed[-1].word
        if split_words(head):
            return [head + word for word in _following(searcher, head, start, tags, k, where)]
    return [head + word for word in known.commonest(tags, f"{start}*", None, k)]


def _following(
    searcher: Searcher, head: str, start: str, tags: list[int], k: int | None, where: Where
) -> list[str]:
    """The completions that the hits of the earlier words have, but for forms of those words."""
    options = {"where": where, "prefix": False}
    earlier, stems = split_words(head), searcher.snapshot.schema.analyzer.stems
    # Stop words alone narrow nothing, and nor do words without hits.
    text = "" if searcher.snapshot.schema.analyzer.stopwords.issuperset(earlier) else head
    found = searcher.find(new_request("find", text, 0, options))
    known = searcher.wordlist(where, found if found.total else None)
    typed, room = set(stems(earlier)), k
    while True:
        words = list(known.commonest(tags, f"{start}*", None, room))
        new = [word for word, stem in zip(words, stems(words), strict=True) if stem not in typed]
        if k is None or room is None or len(new) >= k or len(words) < room:
            return new[:k]
        room += len(words) - len(new)


def suggest(searcher: Searcher, text: str, ranked: bool, where: Where) -> str | None:
    free_text("suggest", text)
    schema, known = searcher.snapshot.schema, searcher.wordlist(where)
    corrections: dict[tuple[Any, ...], str | None] = {}
    pieces: list[str] = []
    done = 0
    for (word, start, end), fields in _typed_words(schema, text, ranked):
        tags = [field.tag(WORDS) for field in fields]
        if (key := (word, *tags)) not in corrections:
            if len(corrections) == limits.SUGGESTED_WORDS:
                break
            better = _correction(searcher, known, word, tags, ranked, where)
            corrections[key] = better and _respaced(searcher, word, better, where)
        if (better := corrections[key]) and start >= done:
            pieces += text[done:start], _in_case_of(text[start:end], better)
            done = end
    return "".join(pieces) + text[done:] if pieces else None


def _respaced(searcher: Searcher, word: str, correction: str, where: Where) -> str:
    """The word in parts, such as wi-fi for wifi, unless the correction is much commoner."""
    exact = {"where": where, "typos": False, "prefix": False, "parts": False}
    found = searcher.find(new_request("find", word, 0, exact))
    parted = [text.replace(" ", "-") for text in found.understood.variants.get(word, ())]
    rivals = _count(searcher, correction, where)
    return parted[0] if parted and found.total * _MUCH_COMMONER >= rivals else correction


def _in_case_of(written: str, word: str) -> str:
    if written.isupper():
        return word.upper()
    return word.capitalize() if written[0].isupper() else word


def _is_plain(word: str) -> bool:
    """Numbers and codes have no spelling, and a correction must not make or break an operator."""
    return not any(map(str.isnumeric, word)) and word not in OPERATORS and word != "near"


def _typed_words(
    schema: Schema, text: str, ranked: bool
) -> Iterator[tuple[Token, list[KnownField]]]:
    """Each word that is searched as a word, and where: syntax and whole values are left alone."""
    parts = [(0, text, schema.searched)]
    with suppress(QueryError):
        parts = parts if ranked else list(_parts(schema, text, parse(text), schema.searched))
    for offset, part, fields in parts:
        for word, start, end in spaced_tokens(part, written=True):
            if _is_plain(word) and word not in schema.analyzer.stopwords:
                yield Token(word, offset + start, offset + end), fields


def _parts(
    schema: Schema, text: str, query: Any, fields: list[KnownField]
) -> Iterator[tuple[int, str, list[KnownField]]]:
    if type(query) is tree.In:
        fields = [field for field in map(schema.field, query.names) if field.has_words]
    # To the parser, the last word of a question is a wildcard.
    is_question = type(query) is tree.Wildcard and not {"*", "?"} & set(query.text.rstrip("?"))
    if fields and (type(query) is tree.Words or is_question):
        yield query.position, token_at(text, query.position), fields
    for child in children(query):
        yield from _parts(schema, text, child, fields)


def _count(searcher: Searcher, word: str, where: Where) -> int:
    return searcher.count(new_request("count", tree.Words(word), None, {"where": where}))


def _correction(
    searcher: Searcher, known: Wordlist, written: str, tags: list[int], ranked: bool, where: Where
) -> str | None:
    """The commonest word at the least distance, if it is likelier to be meant than this one."""
    stems = searcher.snapshot.schema.analyzer.stems
    word, [stem] = unmarked(written), stems([written])
    # Korean is found before its particles, though the index may never have it alone.
    if is_unspaced(word) and (len(word) == 1 or _count(searcher, word, where)):
        return None
    # Free text finds every form of a word, and a Boolean query only the one that is written.
    forms, exact = known.counts([STEMS], [stem])[stem], known.counts(tags, [word])[word]
    own = max(forms, exact) if ranked else exact
    if own > max(_RARE, known.documents() * _RARE_SHARE) or len(word) > limits.WILDCARD_CHARACTERS:
        return None
    for distance, shortest in _SHORTEST_FOR_EDITS.items():
        if len(word) < shortest or (own and distance > 1):
            break
        for other, count in known.commonest(tags, word, distance, None).items():
            rival = own if stems([other]) == [stem] else max(own, forms)
            if count > rival * _MUCH_COMMONER and _is_plain(other):
                return other
    return None
