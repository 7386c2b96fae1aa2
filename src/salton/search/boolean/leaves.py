"""Turns words, patterns and values into the leaves of a plan."""

from typing import Any

from salton import limits
from salton.errors import QueryError
from salton.jit.addresses import address
from salton.query.checks import shown
from salton.query.tree import ONE, Range
from salton.schema.fields import VALUES, KnownField
from salton.schema.keys import AFTER_EVERYTHING, AFTER_TEXT, number_key
from salton.schema.values import native
from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.boolean.plan import Node, Plan
from salton.search.boolean.program import BITMAP, KEY, KEYS, TERMS, Leaf
from salton.search.boolean.ranges import wide_range
from salton.segment.reader import Bitmap, Snapshot

# Appended to a key, this gives the next key that could exist.
_JUST_AFTER = b"\0"
_MOST_WIDE_RANGES = 256


class Leaves:
    """Collects the keys that the leaves of one plan refer to. The planner locates its errors."""

    __slots__ = ("_keys", "_ranges", "_scans", "expanded", "expansions", "snapshot")

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.expansions: list[Expansion] = []
        self._keys = bytearray()
        self.expanded: dict[Expansion, Leaf] = {}
        self._ranges: dict[tuple[int, bytes, bytes], Leaf] = {}
        self._scans: set[tuple[str, int | None]] = set()

    def plan(self, node: Node) -> Plan:
        return Plan.of(self.snapshot, node, self._keys)

    def key(self, tag: int, key: bytes) -> Leaf:
        start = len(self._keys)
        self._keys += key
        return KEY, tag, start, 0, start + len(key)

    def keys(self, tag: int, low: bytes = b"", high: bytes = AFTER_EVERYTHING) -> Leaf:
        """The keys from `low` up to, but not including, `high`."""
        start = len(self._keys)
        self._keys += low + high
        return KEYS, tag, start, start + len(low), len(self._keys)

    def bitmap(self, documents: Bitmap) -> Leaf:
        return BITMAP, 0, address(documents), 0, 0

    def wildcard(self, tag: int, pattern: str) -> Leaf:
        prefix = pattern.rstrip("*")
        if "*" in prefix or "?" in prefix or ONE in prefix:
            return self._expand(Expansion(tag, pattern, None))
        if prefix == pattern:
            return self.key(tag, pattern.encode())
        self.expansions.append(Expansion(tag, pattern, None))
        return self.keys(tag, prefix.encode(), prefix.encode() + AFTER_TEXT)

    def similar(self, tag: int, word: str, distance: int) -> Leaf:
        if type(distance) is not int or not 0 <= distance <= limits.SPELLING_DISTANCE:
            raise QueryError(f"the spelling distance is from 0 to {limits.SPELLING_DISTANCE}")
        return self._expand(Expansion(tag, word, distance))

    def _expand(self, expansion: Expansion) -> Leaf:
        if known := self.expanded.get(expansion):
            return known
        tag, text, distance = expansion
        if len(text) > limits.WILDCARD_CHARACTERS:
            most = limits.WILDCARD_CHARACTERS
            raise QueryError(f"a wildcard or fuzzy word has at most {most} characters")
        if distance is not None or text[0] in f"*?{ONE}":
            self._scans.add((text, distance))
        if len(self._scans) > limits.VOCABULARY_SCANS:
            most = limits.VOCABULARY_SCANS
            raise QueryError(f"a query has at most {most} fuzzy words and leading wildcards")
        table = expanded_terms(self.snapshot, expansion)
        self.expansions.append(expansion)
        leaf = self.expanded[expansion] = TERMS, tag, address(table), 0, len(table)
        return leaf

    def between(self, field: KnownField, ends: Range, parse: bool) -> Leaf:
        """A range of numbers or dates. With `parse`, an end may be text that spells a number."""
        low, high = keys_between(field, ends, parse)
        if ends.low is ends.high is not None and not field.traits.has_periods:
            return self.keys(field.tag(VALUES), low, high)
        return self.values(field, low, high)

    def values(self, field: KnownField, low: bytes = b"", high: bytes = AFTER_EVERYTHING) -> Leaf:
        """A range of whole values. A wide one is read from a column into a bitmap."""
        if known := self._ranges.get((field.number, low, high)):
            return known
        # Each bitmap takes memory, so further ranges use the postings.
        has_room = len(self._ranges) < _MOST_WIDE_RANGES
        documents = wide_range(self.snapshot, field, low, high) if has_room else None
        if documents is None:
            return self.keys(field.tag(VALUES), low, high)
        leaf = self._ranges[field.number, low, high] = self.bitmap(documents)
        return leaf


def keys_between(field: KnownField, ends: Range, parse: bool) -> tuple[bytes, bytes]:
    """The first key of a range, and the key after its last."""
    low, high, extent, end = b"", AFTER_EVERYTHING, field.traits.extent, None
    assert extent
    try:
        if ends.low is not None:
            first, last = extent(end := native(ends.low), parse)
            low = number_key(first) if ends.include_low else number_key(last) + _JUST_AFTER
        if ends.high is not None:
            first, last = extent(end := native(ends.high), parse)
            high = number_key(last) + _JUST_AFTER if ends.include_high else number_key(first)
    except (ValueError, OverflowError):
        raise misfit(field, end) from None
    return low, high


def misfit(field: KnownField, value: Any) -> QueryError:
    is_huge = isinstance(value, int) and value.bit_length() > 256
    return QueryError(
        f"{'the number' if is_huge else shown(value)} does not fit {field.name!r}, "
        f"which holds a {field.kind} value{field.traits.hint}"
    )
