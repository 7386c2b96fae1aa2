"""Plans for the commonest Boolean queries and filters, without parsing and planning each one.

A query of plain words has a shape: its text without the words (splitting.py). The real parser and
planner run once for a shape, on placeholders, and the plan then refers to words by their number.
A filter has a shape too: its fields, and how many values it allows in each (conditions.py). No
answer is kept.
"""

import re
from array import array
from itertools import count
from typing import Any

from msgspec import Struct

from salton.errors import QueryError
from salton.jit.addresses import Packed, packed
from salton.query.filters import Where
from salton.query.parser import parse
from salton.schema.fields import TAGS_PER_FIELD, WORDS
from salton.search.boolean.conditions import Conditions
from salton.search.boolean.plan import NOTHING, AnyOf, Plan
from salton.search.boolean.program import (
    DEFAULT_FIELDS,
    DROP,
    KEEP,
    KEY,
    NUMBERED,
    OCCUR,
    STEP_SIZE,
    Step,
)
from salton.search.boolean.splitting import WORD, splitter
from salton.search.planner import Planner
from salton.segment.lexicon import KEY_PADDING
from salton.segment.reader import Snapshot

_PLACEHOLDER = re.compile(rb"word([0-9]+)")
_CACHED_SHAPES = 256
_EVERYTHING = b"*", b"", ""

# A query's shape, then that of its filter.
_Shape = bytes | tuple[Any, ...]


class _Template(Struct):
    steps: Packed
    checks: Packed
    scored: list[int] | None  # The numbers of the positive words, unless all are.


def _number_words(steps: "array[int]", keys: bytes) -> bool:
    """Make leaves refer to words by number. False if one is more than a folded placeholder."""
    for at in range(0, len(steps), STEP_SIZE):
        step = Step(*steps[at : at + STEP_SIZE])
        if step.action in (KEEP, DROP, OCCUR):
            is_word = step.tag == DEFAULT_FIELDS or step.tag % TAGS_PER_FIELD == WORDS
            found = step.leaf == KEY and _PLACEHOLDER.fullmatch(keys[step.start : step.end])
            if not (is_word and found):
                return False
            numbered = step._replace(leaf=NUMBERED, start=int(found[1]))
            steps[at : at + STEP_SIZE] = array("q", numbered)
    return True


class Shapes:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._split, self._conditions = snapshot, splitter(), Conditions(snapshot)
        self._templates: dict[_Shape, _Template | None] = {}

    def plan(self, query: object, where: Where = None) -> tuple[Plan, str] | None:
        """The plan and the positive words as typed, or None if it takes the planner."""
        split, ranges = self._split, None
        if type(query) is not str or not (parts := _EVERYTHING if query == "*" else split(query)):
            return None
        shape: _Shape
        shape, keys, words = parts
        if where is not None:
            if (filtered := self._conditions.split(where, (shape,), keys)) is None:
                return None
            shape, keys, ranges = filtered
        try:
            template = self._templates[shape]
        except KeyError:
            if len(self._templates) >= _CACHED_SHAPES:
                self._templates = {}
            template = self._templates[shape] = self._template(shape)
        if template is None:
            return None
        if template.scored is not None:
            words = " ".join(map(words.split().__getitem__, template.scored))
        steps = packed(template.steps.numbers + ranges) if ranges else template.steps
        return Plan(self._snapshot, steps, template.checks, keys + KEY_PADDING), words

    def _template(self, shape: _Shape) -> _Template | None:
        text, *conditions = (shape,) if isinstance(shape, bytes) else shape
        first, *gaps = text.decode().split(chr(WORD))
        planner = Planner(self._snapshot)
        try:
            tree = parse(first + "".join(f"word{number}{gap}" for number, gap in enumerate(gaps)))
            plan = planner.plan(planner.node(tree))
        except QueryError:
            return None  # Parsing the real text will raise it, with the right position.
        if not (_number_words(plan.steps, plan.keys) and _number_words(plan.checks, plan.keys)):
            return None
        steps = plan.steps.tolist()
        numbers = count(len(gaps))
        for tag, choices in zip(conditions[::2], conditions[1::2], strict=True):
            leaves = AnyOf((NUMBERED, tag, next(numbers), 0, 0) for _ in range(choices))
            steps += Plan.of(self._snapshot, leaves, b"").steps
        words = (word.encode() for text, _ in planner.scored for word in text.split())
        placeholders = list(map(_PLACEHOLDER.fullmatch, words))
        if not all(placeholders):  # As in f(x), where the signs bear on the words that count.
            return None
        scored = [int(found[1]) for found in placeholders if found]
        is_all = scored == list(range(len(gaps)))
        return _Template(packed(steps), plan.checks or NOTHING, None if is_all else scored)
