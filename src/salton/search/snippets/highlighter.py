"""Which parts of a text a query matched."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from salton.errors import QueryError
from salton.query.tree import ONE, WORDS_OF, Equals, Fuzzy, In, Near, Not, Query, Wildcard, Words
from salton.query.walk import children
from salton.schema.analysis.analyzer import Analyzer
from salton.schema.analysis.extras import may_have_extras, named_letters, readings, spaced_tokens
from salton.schema.analysis.words import split_words, wildcard_words
from salton.schema.fields import KnownField
from salton.schema.keys import heading, headings
from salton.schema.values import texts_in, texts_of
from salton.search.snippets.finder import Finder, Occurrence, Slot, fills
from salton.search.snippets.intervals import Either, Phrase, Places, matched_spans, phrases_in
from salton.search.snippets.passages import (
    best_passage,
    packed_marks,
    rank_of,
    scanned_marks,
    setting_of,
    unpacked_spans,
)
from salton.search.snippets.rows import plain_rows
from salton.search.snippets.scanning import analysis_of_words
from salton.search.snippets.snippet import Mark, Snippet, Span, merged
from salton.segment.reader import Snapshot

# A snippet comes from the first section of a long text that holds a match.
_SECTION, _SHORT_SECTION = 2**18, 2**13
_NO_MARKS = packed_marks([])
_SHORTEST_SNIPPET, _LONGEST_SNIPPET = 3, 2**40
_START = itemgetter(0)


class Highlighter:
    """Marks the `stems` of free text in default fields, and what a Boolean `query` asks for."""

    __slots__ = (
        "_fields",
        "_is_scanned",
        "_query",
        "_schema",
        "_setting",
        "_stems",
        "_terms",
        "unmarked",
    )

    # Chooses the field and text to show of a document in which nothing is marked.
    unmarked: Callable[[dict[str, Any]], tuple[KnownField, str] | None] | None

    def __init__(
        self, snapshot: Snapshot, stems: Iterable[str] = (), query: Query | None = None
    ) -> None:
        self._schema = schema = snapshot.schema
        if setting_of not in snapshot.cache:
            snapshot.cache[setting_of] = setting_of(schema)
        self._setting = snapshot.cache[setting_of]
        # Kernels scan for the terms, which are the stems or else the query's words.
        self._stems = self._terms = dict(zip(dict.fromkeys(stems), count()))
        self._query, self.unmarked = query, None
        self._is_scanned = query is None and schema.analyzer.capitals.isdisjoint(self._stems)
        if query is not None and not self._stems and (plain := plain_rows(query)):
            self._terms, self._is_scanned = plain[0], True
            self._setting = analysis_of_words(), plain[1], *self._setting[2:]
        self._fields: dict[str, _FieldHighlighter] = {}

    def spans(self, text: str, field: KnownField) -> list[Span]:
        """Every match in one value of a field, as character offsets, in order and disjoint."""
        return merged(self._for_field(field).marks(text))

    def first_matches(self, text: str, field: KnownField) -> list[str]:
        """The matches as they are written: all of a short text's, and a few of a long one's."""
        marks = self._early_marks(text, field, _SHORT_SECTION)
        return [text[start:end] for start, end in unpacked_spans(marks)]

    def snippet(self, document: dict[str, Any], field: str | None, length: int) -> Snippet:
        """The best passage of at most `length` characters, from one field or any with words."""
        if not isinstance(length, int) or length < _SHORTEST_SNIPPET:
            raise QueryError(f"a snippet's length is a whole number from {_SHORTEST_SNIPPET} up")
        spans: list[Span] = []
        line: Any = ()
        if length > _LONGEST_SNIPPET:
            length = _LONGEST_SNIPPET
        if field is None and self._is_scanned:
            line = best_passage.call(
                self._setting, self._terms, document, [], (), length, spans, []
            )
        if type(line) is not str:
            line = self._passage(self._texts(document, field), length, spans)
        if not spans and self.unmarked and (chosen := self.unmarked(document)):
            is_asked_for = field is None or self._schema.field(field).name == chosen[0].name
            line = self._passage([chosen], length, spans) if is_asked_for else line
        snippet = str.__new__(Snippet, line)
        snippet.spans = spans
        return snippet

    def _texts(self, document: dict[str, Any], field: str | None) -> list[tuple[KnownField, str]]:
        if field is None:
            return texts_in(document, self._schema, default_only=False)
        known = self._schema.field(field)
        return [(known, text) for text in texts_of(document, known)] if known.has_words else []

    def _passage(self, texts: list[tuple[KnownField, str]], length: int, spans: list[Span]) -> Any:
        ranked = [part for field, text in texts for part in (text, rank_of(field))]
        passage = partial(best_passage.call, self._setting, self._terms, {}, ranked)
        if self._is_scanned and type(line := passage((), length, spans, [])) is str:
            return line
        marks = (self._early_marks(text, field, _SECTION) for field, text in texts)
        return passage(tuple(marks), length, spans, [])

    def _early_marks(self, text: str, field: KnownField, size: int) -> bytes:
        """The `packed_marks` of the first section that has any."""
        for start, section in _sections(text, size):
            packed = None
            if self._is_scanned and field.default:
                packed = scanned_marks.call(self._setting, self._terms, section, start, [])
            if type(packed) is not bytes:
                packed = packed_marks(self._for_field(field).marks(section), start)
            if packed != _NO_MARKS:
                return packed
        return _NO_MARKS

    def _for_field(self, field: KnownField) -> "_FieldHighlighter":
        known = self._fields.get(field.name)
        if known is None:
            stems = frozenset(self._stems if field.default else ())
            whole = field.traits.has_headings
            wanted = [] if self._query is None else _wanted(self._query, field, None, whole)
            known = _FieldHighlighter(self._schema.analyzer, stems, wanted)
            self._fields[field.name] = known
        return known


def _sections(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Each with its start. They overlap, so that no phrase is lost between two."""
    overlap = size // 16
    for offset in range(0, max(len(text) - overlap, 1), size - overlap):
        # Start and end at spaces where there are any: half a word may look like a match.
        start = offset and max(offset, text.find(" ", offset, offset + overlap // 4))
        end = text.find(" ", offset + size, offset + size + overlap)
        yield start, text[start : max(end, offset + size)]


class _Heading(Query, frozen=True):
    """A whole descriptor."""

    slot: Slot


def _wanted(
    query: Query, field: KnownField, named: bool | None, whole: bool, negated: bool = False
) -> list[Query]:
    """The phrases, NEARs and whole values that count for a hit when they occur in `field`.

    `named` is None until an `In` names some fields. With `whole`, that asks for whole descriptors.
    """
    aimed = field.default if named is None else named
    if isinstance(query, In):
        in_words = field.name + WORDS_OF in query.names
        named, whole = in_words or field.name in query.names, whole and not in_words
    elif isinstance(query, Not):
        negated = not negated
    elif isinstance(query, Near) and not negated:
        sides = (_wanted(side, field, named, whole=False) for side in children(query))
        left, right = (Either(tuple(side)) for side in sides)
        return [Near(left, right, query.distance, query.ordered)]
    elif isinstance(query, Equals) and aimed and not negated:
        return [query]
    elif isinstance(query, Slot) and aimed and not negated:
        if type(query) is Wildcard:
            query = Wildcard(query.text.replace(ONE, "?"))
        if named and whole and type(query) is Words:
            return [_Heading(Words(key)) for key in headings(query.text)]
        if named and whole:
            return [_Heading(replace(query, text=heading(query.text, type(query) is Wildcard)))]
        return [Phrase(slots) for slots in _slots(query) if slots]
    inner = (_wanted(child, field, named, whole, negated) for child in children(query))
    return [part for parts in inner for part in parts]


def _slots(leaf: Slot) -> list[tuple[Slot, ...]]:
    """Those of each way to read the leaf."""
    if isinstance(leaf, Words):
        return [tuple(map(Words, words)) for words in readings(leaf.text)]
    if isinstance(leaf, Fuzzy):
        return [tuple(Fuzzy(word, leaf.distance) for word, _, _ in spaced_tokens(leaf.text))]
    words = named_letters(wildcard_words(leaf.text))
    return [tuple(Wildcard(word) if "*" in word or "?" in word else Words(word) for word in words)]


class _FieldHighlighter:
    """The part of a query that is aimed at one field."""

    def __init__(self, analyzer: Analyzer, stems: frozenset[str], wanted: list[Query]) -> None:
        slots = {slot for phrase in phrases_in(wanted) for slot in phrase.slots}
        self._finder = Finder(analyzer, stems, slots) if stems or slots else None
        self._anywhere: set[object] = set(stems)
        self._positional = []
        self._values = []
        self._headings = []
        for part in wanted:
            if isinstance(part, Equals):
                self._values.append(part.value)
            elif isinstance(part, _Heading):
                self._headings.append(part.slot)
            elif isinstance(part, Phrase) and len(part.slots) == 1:
                self._anywhere.add(part.slots[0])
            else:
                self._positional.append(part)

    def marks(self, text: str) -> Sequence[Mark]:
        """The matches, in order of their start."""
        if text and (text in self._values or (self._headings and self._is_wanted_heading(text))):
            return [(0, len(text), text, 0)]
        if self._finder is None:
            return []
        found = self._finder.find(text, bool(self._positional))
        marks = self._with_positions(text, found) if self._positional else found
        return sorted(marks, key=_START)

    def _is_wanted_heading(self, text: str) -> bool:
        folded = heading(text)
        return any(fills(slot, folded) for slot in self._headings)

    def _with_positions(self, text: str, found: list[Occurrence]) -> Sequence[Mark]:
        places: Places = defaultdict(dict)
        for start, end, key, number in found:
            width = len(split_words(text[start:end])) if may_have_extras(text, start, end) else 1
            places[key].setdefault(number, []).append((start, end, width))
        marks: list[Mark] = [mark for mark in found if mark[2] in self._anywhere]
        for term, part in enumerate(self._positional):
            marks += [(start, end, term, 0) for start, end in matched_spans(part, places)]
        return marks
