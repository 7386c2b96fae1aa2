"""What a query tree means for the fields of one snapshot."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from salton import limits
from salton.errors import QueryError
from salton.jit.addresses import packed
from salton.query import tree
from salton.query.checks import shown
from salton.query.filters import Where, filter_query
from salton.query.parser import parse
from salton.query.thesaurus.boolean import expansion
from salton.query.tree import Equals, Expand, Fuzzy, Near, Query, Range, Wildcard, Words
from salton.query.walk import check_depth
from salton.schema.analysis.extras import named_letters, readings, spaced_tokens
from salton.schema.analysis.words import wildcard_words
from salton.schema.fields import HEADINGS, STEMS, VALUES, WORDS, KnownField
from salton.schema.keys import LONGEST_TEXT_KEY, heading, headings
from salton.schema.values import native
from salton.search.boolean.leaves import Leaves, misfit
from salton.search.boolean.plan import AllOf, AnyOf, Check, Node, NoneOf, Plan
from salton.search.boolean.program import (
    DEFAULT_FIELDS,
    OCCUR,
    Leaf,
    Program,
    Steps,
    join_steps,
    union_steps,
    verify_steps,
)
from salton.search.boolean.texts import equal_long_text, starting_with
from salton.search.collect.letter_case import ignores_case, spellings_of
from salton.segment.reader import Bitmap, Snapshot

# The fields that an `In` names, or None for the default ones.
Aim = tuple[KnownField, ...] | None
Aimed = tuple[Query, Aim]
# For each field where something can match, the steps that find the intervals there.
StepsByField = dict[KnownField, Steps]


class Positive(NamedTuple):
    """A leaf that is not under a NOT."""

    leaf: Any
    aim: Aim
    boost: float
    near: Aimed | None  # The outermost NEAR that it is part of.


def as_tree(query: str | Query) -> Query:
    if not isinstance(query, Query):
        return parse(query)
    check_depth(query)
    return query


def _united(sides: list[tuple[Node, StepsByField]]) -> tuple[Node, StepsByField]:
    named = dict.fromkeys(field for _, own in sides for field in own)
    united = {f: union_steps([own[f] for _, own in sides if f in own]) for f in named}
    return AnyOf(needed for needed, _ in sides), united


class Planner:
    """Builds the nodes of one plan. `lines` holds the hits of a strategy's earlier lines."""

    __slots__ = ("_lines", "_outer", "_reach", "_schema", "_scored", "_text", "leaves", "positive")

    def __init__(self, snapshot: Snapshot, lines: Mapping[int, Bitmap] | None = None) -> None:
        self.leaves = Leaves(snapshot)
        self._schema, self._lines = snapshot.schema, {} if lines is None else lines
        self._text: str | None = None
        self._scored: list[tuple[str, float]] = []
        self.positive: list[Positive] = []
        self._outer: Aimed | None = None
        self._reach = 0

    def node(self, query: Query, text: object = None, scored: bool = True) -> Node:
        """`text` is what the query was parsed from, if anything."""
        self._text = text if isinstance(text, str) else None
        return self._node(query, None, 1.0 if scored else 0.0)

    def aimed(self, clause: Aimed) -> Node:
        return self._node(*clause, 0.0)

    def score(self, query: Query) -> None:
        """Only count a query's words towards the `boosts`. It may name any line."""
        other = Planner(self.leaves.snapshot, defaultdict(lambda: np.empty(0, np.int64)))
        other.node(query)
        self._scored += other._scored
        self.positive += other.positive

    def side(self, query: Query) -> Node:
        """A leaf or a NEAR as a side of NEAR reads it: words, and not whole descriptors."""
        aim, leaf = (self._aim(query), query.query) if type(query) is tree.In else (None, query)
        if type(leaf) is Near:
            return self._node(query, None, 0.0)
        return self._phrase(leaf, self._schema.searched if aim is None else aim)

    def programs(self, query: Query) -> dict[KnownField, Program]:
        """For each field, the steps that find a side of NEAR."""
        by_field, keys = self._side(query, None, 0.0)[1], self.plan(AllOf()).keys
        return {field: Program._make((packed(steps), keys)) for field, steps in by_field.items()}

    def plan(self, node: Node, where: Where = None) -> Plan:
        if where is not None:
            node = AllOf((node, self.node(filter_query(where), where, scored=False)))
        return self.leaves.plan(node)

    def any_stem(self, stems: Iterable[str]) -> Node:
        return AnyOf(self.leaves.key(STEMS, stem.encode()) for stem in stems)

    @property
    def scored(self) -> list[tuple[str, float]]:
        """The positive plain words and phrases so far, each with its boost."""
        return self._scored

    def _error(self, reason: str, query: Any) -> QueryError:
        return QueryError(reason, self._text, getattr(query, "position", None))

    def _node(self, query: Any, aim: Aim, boost: float) -> Node:
        """A negative `boost` is one under a NOT."""
        kind = type(query)
        if kind is tree.And:
            return AllOf([self._node(clause, aim, boost) for clause in query.clauses])
        if kind is tree.Or:
            return AnyOf([self._node(clause, aim, boost) for clause in query.clauses])
        if kind is tree.Not:
            return NoneOf((self._node(query.query, aim, -boost),))
        if kind is tree.In:
            return self._node(query.query, self._aim(query), boost)
        if kind is tree.Boost:
            return self._node(query.query, aim, self._boosted(boost, query))
        try:
            return self._leaf(query, aim, boost)
        except QueryError as error:
            raise error if error.query else self._error(error.reason, query) from None

    def _aim(self, query: tree.In) -> tuple[KnownField, ...]:
        names, fields = query.names, []
        if not isinstance(names, (tuple, list)) or not names:
            raise QueryError("In takes the name of a field, or a tuple or list of fields")
        for name in names:
            field = self._schema.fields.get(name) if isinstance(name, str) else None
            if field is None and (field := self._words_of(name)) is None:
                advice = "" if query.position is None else ". Quote the text to search for it"
                raise self._error(self._schema.unknown_field(str(name), advice), query)
            if not field.traits.has_terms:
                raise self._error(f"{name!r} {field.traits.lack}, so it cannot be searched", query)
            fields.append(field)
        return tuple(fields)

    def _words_of(self, name: Any) -> KnownField | None:
        """`mesh.words` is the descriptor field `mesh`, read as text."""
        field = self._schema.fields.get(str(name).removesuffix(tree.WORDS_OF))
        return replace(field, kind="text") if field and field.traits.has_headings else None

    def _boosted(self, boost: float, query: tree.Boost) -> float:
        low, high = limits.LOWEST_BOOST, limits.HIGHEST_BOOST
        if not isinstance(query.factor, int | float) or not low <= query.factor <= high:
            raise self._error(f"a boost must be from {low} to {high}", query)
        return boost * query.factor

    def _leaf(self, query: Any, aim: Aim, boost: float) -> Node:
        kind = type(query)
        if kind is Near:
            self._reach, self._outer = 0, (query, aim)
            return self._checked(*self._side(query, aim, boost))
        if kind is tree.Line:
            try:
                return self.leaves.bitmap(self._lines[query.number])
            except KeyError:
                raise QueryError(f"there is no line {query.number}") from None
        if boost > 0 and kind is not Expand:
            self.positive.append(Positive(query, aim, boost, None))
        if kind in (Equals, Range, tree.Prefix, tree.Present):
            fields = self._schema.searched if aim is None else aim
            return AnyOf([self._value(query, field) for field in fields])
        if kind not in (Words, Wildcard, Fuzzy) or not isinstance(query.text, str):
            if kind is Expand:
                return self._node(expansion(self.leaves.snapshot, query, self._text), aim, boost)
            raise QueryError(f"{shown(query)} is not a query; put text into Words(text)")
        if kind is Words and boost > 0 and (aim is None or any(f.has_words for f in aim)):
            self._scored.append((query.text, boost))
        if aim is None:
            return self._phrase(query, self._schema.searched)
        texts = [field for field in aim if field.is_prose]
        others = AnyOf([self._whole(query, field) for field in aim if field not in texts])
        return AnyOf((self._phrase(query, texts), *others)) if texts else others

    # Words in a row, and near each other.

    def _readings(self, query: Words | Wildcard | Fuzzy) -> list[list[str]]:
        """The rows of words that a leaf stands for."""
        if type(query) is Wildcard:
            rows = [named_letters(wildcard_words(query.text))]
        elif type(query) is Fuzzy:
            rows = [[token.word for token in spaced_tokens(query.text)]]
        else:
            rows = readings(query.text)
        if not rows[0]:
            reason = f'{query.text[:40]!r} holds no word; field:="..." finds a whole value'
            raise self._error(reason, query)
        if type(query) is Fuzzy and len(rows[0]) > 1:
            raise self._error(f"~ takes one word, and {query.text[:40]!r} is several", query)
        return rows

    def _word(self, query: Query, tag: int, word: str) -> Leaf:
        if type(query) is Wildcard:
            return self.leaves.wildcard(tag, word)
        if type(query) is Fuzzy:
            return self.leaves.similar(tag, word, query.distance)
        return self.leaves.key(tag, word.encode())

    def _phrase(self, query: Any, fields: Sequence[KnownField]) -> Node:
        nodes = [
            self._checked(*self._consecutive(query, words, fields))
            if len(words) > 1
            else self._word_in(query, fields, words[0])
            for words in self._readings(query)
        ]
        return nodes[0] if len(nodes) == 1 else AnyOf(nodes)

    def _word_in(self, query: Query, fields: Sequence[KnownField], word: str) -> Node:
        if type(query) is Words and fields is self._schema.searched:
            return self.leaves.key(DEFAULT_FIELDS, word.encode())
        return AnyOf([self._word(query, field.tag(WORDS), word) for field in fields])

    def _consecutive(
        self, query: Query, words: list[str], fields: Sequence[KnownField]
    ) -> tuple[Node, StepsByField]:
        """The words that a document needs for a phrase, and the steps that check their order."""
        needed = {word: self._word_in(query, fields, word) for word in words}
        by_field = {}
        for field in fields:
            leaves = {word: self._word(query, field.tag(WORDS), word) for word in needed}
            steps = by_field[field] = [OCCUR, *leaves[words[0]]]
            for word in words[1:]:
                steps += join_steps((OCCUR, *leaves[word]), 0, is_ordered=True)
        self._reach += len(words)
        return AllOf(needed.values()), by_field

    def _side(self, query: Any, aim: Aim, boost: float) -> tuple[Node, StepsByField]:
        kind = type(query)
        if kind is tree.In:
            return self._side(query.query, self._aim(query), boost)
        if kind is tree.Boost:
            return self._side(query.query, aim, self._boosted(boost, query))
        if kind is tree.Or:
            return _united([self._side(clause, aim, boost) for clause in query.clauses])
        if kind is Near:
            return self._near(query, aim, boost)
        if kind is tree.Line:
            raise self._error(
                "NEAR and PRE take words, not lines: write out the line's words", query
            )
        if kind not in (Words, Wildcard, Fuzzy) or not isinstance(query.text, str):
            if kind is Expand:
                return self._side(expansion(self.leaves.snapshot, query, self._text), aim, boost)
            raise QueryError("NEAR and PRE take words, phrases, groups with OR and other NEARs")
        for field in aim or ():
            if not field.has_words:
                raise self._error(f"{field.name!r} has no words to be near each other", query)
        if boost > 0:
            self.positive.append(Positive(query, aim, boost, self._outer))
        if kind is Words and boost > 0:
            self._scored.append((query.text, boost))
        fields = self._schema.searched if aim is None else aim
        sides = [self._consecutive(query, words, fields) for words in self._readings(query)]
        return sides[0] if len(sides) == 1 else _united(sides)

    def _near(self, query: Near, aim: Aim, boost: float) -> tuple[Node, StepsByField]:
        if type(query.distance) is not int or not 0 <= query.distance <= limits.NEAR_DISTANCE:
            raise self._error(f"the distance is from 0 to {limits.NEAR_DISTANCE} words", query)
        left_needs, left = self._side(query.left, aim, boost)
        right_needs, right = self._side(query.right, aim, boost)
        self._reach += query.distance
        if self._reach > limits.NEAR_REACH:
            raise self._error(f"nested NEARs reach over at most {limits.NEAR_REACH:,} words", query)
        distance, ordered = query.distance, bool(query.ordered)
        joined = {f: left[f] + join_steps(right[f], distance, ordered) for f in left if f in right}
        return AllOf((left_needs, right_needs)), joined

    def _checked(self, needed: Node, steps: StepsByField) -> Node:
        return AllOf((needed, Check(verify_steps([*steps.values()])))) if steps else AnyOf()

    # Whole values.

    def _whole(self, query: Words | Wildcard | Fuzzy, field: KnownField) -> Node:
        if field.traits.has_headings:
            if type(query) is Words and (keys := headings(query.text)):
                return AnyOf([self._word(query, field.tag(HEADINGS), key) for key in keys])
            wanted = heading(query.text, wildcards=type(query) is Wildcard)
            return self._word(query, field.tag(HEADINGS), wanted or self._readings(query)[0][0])
        if type(query) is Words:
            return self._equal(field, query.text, parse=True)
        if field.traits.is_string:
            pattern = query.text.encode(errors="replace").decode()
            return self._word(query, field.tag(VALUES), pattern)
        raise QueryError(f"{field.name!r} holds a {field.kind} value, so * ? and ~ do not apply")

    def _value(self, query: Any, field: KnownField) -> Node:
        parse = query.position is not None
        if type(query) is Equals:
            return self._equal(field, query.value, parse)
        if type(query) is tree.Prefix:
            return starting_with(self.leaves, field, query.text)
        if type(query) is not Range:
            return self.leaves.values(field)
        if not field.traits.extent:
            raise QueryError(
                f"a range needs a number or date field, and {field.name!r} is {field.kind}; "
                f"rebuild the index with fields={{{field.name!r}: 'date'}} or 'number'"
            )
        return self.leaves.between(field, query, parse)

    def _equal(self, field: KnownField, value: Any, parse: bool) -> Node:
        if field.traits.extent and value is not None:
            return self.leaves.between(field, Range(value, value), parse)
        try:
            key = field.traits.to_key(native(value), parse or field.traits.is_string)
        except ValueError:
            raise misfit(field, value) from None
        if len(key) > LONGEST_TEXT_KEY and self._schema.fields[field.name].is_prose:
            return equal_long_text(self.leaves, field, key.decode())
        if ignores_case(field):
            spellings = spellings_of(self.leaves.snapshot, field, key)
            return AnyOf(self.leaves.key(field.tag(VALUES), each) for each in spellings)
        return self.leaves.key(field.tag(VALUES), key)
