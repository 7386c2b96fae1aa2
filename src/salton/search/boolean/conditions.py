"""Parts a filter of values and ranges into its shape and its keys. See shapes.py."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from salton.errors import QueryError
from salton.jit.addresses import address
from salton.query.filters import PLAIN_VALUES
from salton.query.tree import And, Equals, In, Or, Range
from salton.schema.fields import VALUES, KnownField
from salton.schema.keys import LONGEST_TEXT_KEY
from salton.search.boolean.leaves import keys_between
from salton.search.boolean.program import BITMAP, KEEP, KEYS, Steps
from salton.search.boolean.ranges import has_wide_ranges, wide_range
from salton.search.collect.letter_case import ignores_case
from salton.segment.reader import Snapshot

_SIZES = [bytes([size]) for size in range(LONGEST_TEXT_KEY + 1)]
_MOST_CHOICES = 32
_MOST_RANGES = 8  # Each may take a bitmap.
# An unknown field, a long text, or a value that does not fit. The planner knows what to do or say.
_UNUSUAL = LookupError, TypeError, ValueError, OverflowError, QueryError


class _Field(Struct):
    known: KnownField
    tag: int
    to_keys: dict[type, Callable[[Any], bytes]]  # By the type of a value that stands for one key.
    has_ranges: bool
    has_wide_ranges: bool


def _field_of(snapshot: Snapshot, known: KnownField) -> _Field:
    traits, to_keys = known.traits, dict[type, Callable[[Any], bytes]]()
    if traits.has_terms and not (traits.has_periods or ignores_case(known)):
        to_key, is_string = traits.to_key, traits.is_string
        to_keys = dict.fromkeys(PLAIN_VALUES, lambda value: to_key(value, is_string))
        if is_string:
            to_keys[str] = str.encode
    has_ranges = traits.extent is not None
    is_wide = has_ranges and has_wide_ranges(snapshot, known)
    return _Field(known, known.tag(VALUES), to_keys, has_ranges, is_wide)


class Conditions:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._fields: dict[object, _Field] = {}

    def split(
        self, where: Any, shape: tuple[Any, ...], keys: bytes
    ) -> tuple[tuple[Any, ...], bytes, Steps] | None:
        """Add a filter to a query's shape and NUMBERED keys. Its ranges become steps.

        For each other condition, the shape gets the field's tag and the number of values.
        """
        ranges: list[tuple[_Field, Range]] = []
        steps: Steps = []
        try:
            for clause in where.clauses if type(where) is And else (where,):
                if type(clause) is not In:
                    return None
                field = self._fields.get(clause.fields) or self._learn(clause.fields)
                wanted = clause.query
                if field.has_ranges and (ends := _as_range(wanted)):
                    ranges.append((field, ends))
                    continue
                choices = wanted.clauses if type(wanted) is Or else (wanted,)
                if not 0 < len(choices) <= _MOST_CHOICES:
                    return None
                for choice in choices:
                    if type(choice) is not Equals or choice.position is not None:
                        return None
                    key = field.to_keys[type(choice.value)](choice.value)
                    keys += _SIZES[len(key)] + key
                shape += field.tag, len(choices)
            if len(ranges) > _MOST_RANGES:
                return None
            for field, ends in ranges:
                low, high = keys_between(field.known, ends, ends.position is not None)
                wide = (
                    wide_range(self._snapshot, field.known, low, high)
                    if field.has_wide_ranges
                    else None
                )
                if wide is None:
                    start, keys = len(keys), keys + low + high
                    steps += KEEP, KEYS, field.tag, start, start + len(low), len(keys)
                else:
                    steps += KEEP, BITMAP, 0, address(wide), 0, 0
        except _UNUSUAL:
            return None
        return shape, keys, steps

    def _learn(self, names: Any) -> _Field:
        (name,) = names if type(names) is tuple else (names,)
        field = self._fields[names] = _field_of(self._snapshot, self._snapshot.schema.fields[name])
        return field


def _as_range(wanted: Any) -> Range | None:
    """A date stands for a period. Of numbers, only an integer is plainly one key."""
    if type(wanted) is Equals and type(wanted.value) is not int and wanted.value is not None:
        return Range(wanted.value, wanted.value, True, True, wanted.position)
    return wanted if type(wanted) is Range else None
