"""Words, patterns and values to the leaves of a plan."""

from typing import Any

from numpy.typing import NDArray

from salton import limits
from salton.errors import QueryError
from salton.fields.keys import (
    AFTER_EVERYTHING,
    AFTER_TEXT,
    as_number,
    number_key,
    period,
)
from salton.fields.schema import VALUES, KnownField
from salton.fields.values import native
from salton.query.tree import Range
from salton.search.expansion import similar_terms, wildcard_terms
from salton.search.plan import Leaf, Node, Plan
from salton.search.program import BITMAP, KEY, KEYS, TERMS
from salton.segment.reader import Bitmap, Snapshot, address

# Appended to a key, this gives the next key that could exist.
_JUST_AFTER = b"\0"


class Leaves:
    """Collects what the leaves of one plan refer to. Its errors have no position."""

    __slots__ = ("_borrowed", "_expanded", "_keys", "_scans", "snapshot")

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._keys = bytearray()
        self._borrowed: list[NDArray[Any]] = []
        self._expanded: dict[tuple[int, str, int | None], Leaf] = {}
        self._scans: set[tuple[str, int | None]] = set()

    def plan(self, node: Node) -> Plan:
        return Plan(self.snapshot, node, self._keys, self._borrowed)

    def key(self, tag: int, key: bytes) -> Leaf:
        start = len(self._keys)
        self._keys += key
        return KEY, tag, start, 0, start + len(key)

    def keys(self, tag: int, low: bytes = b"", high: bytes = AFTER_EVERYTHING) -> Leaf:
        """From `low` up to, but without, `high`."""
        start = len(self._keys)
        self._keys += low + high
        return KEYS, tag, start, start + len(low), len(self._keys)

    def bitmap(self, documents: Bitmap) -> Leaf:
        self._borrowed.append(documents)
        return BITMAP, 0, address(documents), 0, 0

    def wildcard(self, tag: int, pattern: str) -> Leaf:
        prefix = pattern.rstrip("*")
        if "*" in prefix or "?" in prefix:
            return self._expand(tag, pattern, None)
        if prefix == pattern:
            return self.key(tag, pattern.encode())
        return self.keys(tag, prefix.encode(), prefix.encode() + AFTER_TEXT)

    def similar(self, tag: int, word: str, distance: int) -> Leaf:
        if type(distance) is not int or not 0 <= distance <= limits.SPELLING_DISTANCE:
            raise QueryError(f"the spelling distance is from 0 to {limits.SPELLING_DISTANCE}")
        return self._expand(tag, word, distance)

    def _expand(self, tag: int, text: str, distance: int | None) -> Leaf:
        if known := self._expanded.get((tag, text, distance)):
            return known
        if len(text) > limits.WILDCARD_CHARACTERS:
            most = limits.WILDCARD_CHARACTERS
            raise QueryError(f"a wildcard or fuzzy word has at most {most} characters")
        if distance is not None or text[0] in "*?":
            self._scans.add((text, distance))
        if len(self._scans) > limits.VOCABULARY_SCANS:
            most = limits.VOCABULARY_SCANS
            raise QueryError(f"a query has at most {most} fuzzy words and leading wildcards")
        if distance is None:
            table = wildcard_terms(self.snapshot, tag, text)
        else:
            table = similar_terms(self.snapshot, tag, text, distance)
        self._borrowed.append(table)
        leaf = self._expanded[tag, text, distance] = TERMS, tag, address(table), 0, len(table)
        return leaf

    def between(self, field: KnownField, ends: Range, parse: bool) -> Leaf:
        """Numbers or dates. With `parse`, text may spell a number."""
        low, high = b"", AFTER_EVERYTHING
        if ends.low is not None:
            first, after = _extent(field, ends.low, parse)
            low = first if ends.include_low else after
        if ends.high is not None:
            first, after = _extent(field, ends.high, parse)
            high = after if ends.include_high else first
        return self.keys(field.tag(VALUES), low, high)


def _extent(field: KnownField, end: Any, parse: bool) -> tuple[bytes, bytes]:
    """The first key that a value stands for, and the key after its last."""
    try:
        end = native(end)
        first, last = period(end) if field.kind == "date" else (as_number(end, parse),) * 2
    except (ValueError, OverflowError):
        raise misfit(field, end) from None
    return number_key(first), number_key(last) + _JUST_AFTER


def misfit(field: KnownField, value: Any) -> QueryError:
    examples = {"date": ", such as 2020, 2020-03 or 2020-03-15", "boolean": ": true or false"}
    is_huge = isinstance(value, int) and value.bit_length() > 256
    return QueryError(
        f"{'the number' if is_huge else repr(value)[:60]} does not fit {field.name!r}, "
        f"which holds a {field.kind} value{examples.get(field.kind, '')}"
    )
