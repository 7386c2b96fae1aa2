"""What a column holds, judged by all of its values."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

from salton.ingest.formats.tables.spellings import ABSENT, CURRENCIES, Spelling, is_value
from salton.schema.kinds import Kind

_INTEGERS = re.compile(r"(?:(?:0|-?[1-9][0-9]{0,17})\n)*+")
_DECIMALS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]{1,6})?\n)*+")
_DAYS = re.compile(r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2}\n)*+")
_CURRENCY = re.compile(f"[{CURRENCIES}]")
_SAMPLE = 30


def _at_once(cells: Collection[str], kind: Kind, has_point: bool) -> list[Any] | None:
    """The values of cells that are all spelled in the plainest way, as most columns are."""
    joined = "\n".join(cells) + "\n"
    if joined.count("\n") != len(cells):
        return None
    if kind == "number" and _INTEGERS.fullmatch(joined):
        return list(map(int, cells))
    if kind == "number" and has_point and _DECIMALS.fullmatch(joined):
        return [int(value) if value.is_integer() else value for value in map(float, cells)]
    if kind == "date" and _DAYS.fullmatch(joined):
        with suppress(ValueError):
            return list(map(date.fromisoformat, cells))
    return None


class Column:
    """Infers a column's kind, by keeping the spellings that fit every value so far.

    If the kind is `settled` by the index, the index refuses a value that nothing fits.
    """

    def __init__(
        self, spellings: dict[str, Spelling], settled: bool, absent: frozenset[str] = ABSENT
    ) -> None:
        self.spellings, self._settled, self._absent = dict(spellings), settled, absent
        self.has_values = False
        # For each kind, a value that two spellings read differently.
        self.ambiguous: dict[Kind, tuple[str, int]] = {}
        self.misfit: tuple[str, int] | None = None  # The cell and line that made it text.
        self._currencies: set[str] = set()
        self._only_brackets = True  # "(2020)" is no debt unless other values have no brackets.

    def judge(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        if plain := _at_once(cells, self.kind, list(self.spellings) == ["point"]):
            rows = sorted(map(plain.index, (min(plain), max(plain))))  # As below, only sooner.
            cells, lines = [cells[row] for row in rows], [lines[row] for row in rows]
        values = dict(zip(map(str.strip, reversed(cells)), reversed(lines), strict=True))
        for word in self._absent:
            values.pop(word, None)
        if not values:
            return
        self.has_values = True
        if plain := _at_once(values, self.kind, list(self.spellings) == ["point"]):
            # The spellings that are left read these alike. The extremes tell if all are years.
            by_value = dict(zip(plain, values, strict=True))
            values = {by_value[each]: values[by_value[each]] for each in (min(plain), max(plain))}
        for cell, line in reversed(values.items()):
            self._judge(cell, line)
            if not self.spellings:
                sample = list(values)[-_SAMPLE:]
                if 3 * sum(map(is_value, sample)) > 2 * len(sample):
                    self.misfit = cell, line
                return

    def _judge(self, cell: str, line: int) -> None:
        readings: dict[Kind, Any] = {}
        fitting = {}
        for name, spelling in self.spellings.items():
            try:
                value = spelling.read(cell)
            except ValueError:
                continue
            fitting[name] = spelling
            if readings.setdefault(spelling.kind, value) != value:
                self.ambiguous.setdefault(spelling.kind, (cell, line))
        self._only_brackets &= cell.startswith("(")
        self._currencies.update(_CURRENCY.findall(cell))
        if fitting or not self._settled:
            self.spellings = fitting

    @property
    def kind(self) -> Kind:
        kind: Kind = next((spelling.kind for spelling in self.spellings.values()), "text")
        is_odd = len(self._currencies) > 1 or (self._only_brackets and self.has_values)
        return "text" if is_odd and not self._settled else kind

    def candidates(self, kind: Kind) -> list[str]:
        return [name for name, spelling in self.spellings.items() if spelling.kind == kind]

    def convert(self, cells: Sequence[str], spelling: str) -> list[Any]:
        """An absent value becomes an empty string."""
        kind, read = self.spellings[spelling]
        if plain := _at_once(cells, kind, spelling == "point"):
            return plain
        values: dict[str, Any] = {}
        for cell in set(cells):
            try:
                values[cell] = "" if (text := cell.strip()) in self._absent else read(text)
            except ValueError:
                values[cell] = text
        return list(map(values.__getitem__, cells))
