"""Running a search strategy: numbered Boolean lines that build on earlier ones."""

import json
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, overload

from salton import limits
from salton.api.request import new_request
from salton.api.results import Results
from salton.api.tools.known import Study, listed_studies
from salton.api.tools.lines import Lines
from salton.api.translating import catalog_of, needed_dialect
from salton.api.verbs import Answering
from salton.errors import InputError, QueryError
from salton.query.dialects import AUTO
from salton.query.dialects.translation import translate_strategy
from salton.query.filters import Where
from salton.query.strategy import StrategyLine, read_strategy, with_referred_lines, written_lines
from salton.query.writing import as_text
from salton.search.snippets import one_line


class Row:
    """One line of a strategy: its `number`, its `text` and the `count` of its hits.

    Its `notes` name what of another database's meaning could not be reproduced.
    """

    __slots__ = ("_lines", "_query", "count", "notes", "number", "text")

    def __init__(self, lines: Lines, line: StrategyLine, count: int) -> None:
        self._lines, self.number, self.text, self.count = lines, line.number, line.text, count
        self._query, self.notes = line.query, list(line.notes)

    @property
    def translation(self) -> str:
        """What was searched for, in Salton's own language."""
        return as_text(self._query)

    def results(
        self, k: int | None = None, *, offset: int = 0, sort: str | list[str] | None = None
    ) -> Results:
        """The hits, ranked and highlighted by the words of this line and of those it draws on."""
        words = with_referred_lines(self._lines.lines, self.number)
        request = new_request("match", words, k, {"offset": offset, "sort": sort})
        return self._lines.results(self.number, request)

    def stream(self) -> Iterator[dict[str, Any]]:
        """The documents, unranked and one at a time."""
        return self._lines.stream(self.number)

    def __repr__(self) -> str:
        return f"Row(number={self.number}, text={self.text!r}, count={self.count})"


class Strategy(Sequence[Row]):
    """A row for each line, all counted on one commit. It prints as a table.

    `dialect` is the one that it was read in, or None.
    """

    def __init__(self, rows: list[Row], dialect: str | None, lines: Lines) -> None:
        self._rows, self.dialect, self._lines = rows, dialect, lines

    def known(self, studies: Iterable[Any], line: int | None = None) -> list[Study]:
        """Whether the last line, or `line`, finds each study, and if not, which lines lose it.

        A study is given by its PMID, its DOI, its title or its id.
        """
        row = self._rows[-1] if line is None else self.line(line)
        return self._lines.trace(row.number, listed_studies(studies))

    def line(self, number: int) -> Row:
        """The row of the line with that number."""
        for row in self._rows:
            if row.number == number:
                return row
        raise QueryError(f"the strategy has no line {number!r:.40}")

    def results(
        self, k: int | None = None, *, offset: int = 0, sort: str | list[str] | None = None
    ) -> Results:
        """The results of the last line."""
        return self._rows[-1].results(k, offset=offset, sort=sort)

    def stream(self) -> Iterator[dict[str, Any]]:
        """The documents of the last line."""
        return self._rows[-1].stream()

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, place: int) -> Row: ...
    @overload
    def __getitem__(self, place: slice) -> list[Row]: ...
    def __getitem__(self, place: int | slice) -> Row | list[Row]:
        return self._rows[place]

    def __repr__(self) -> str:
        cells = [("line", "hits", "query")]
        for row in self:
            cells.append((str(row.number), f"{row.count:,}", one_line(row.text)))
            cells += [("", "", f"note: {one_line(note)}") for note in row.notes]
        numbers, counts = (max(len(row[column]) for row in cells) for column in (0, 1))
        return "\n".join(f"{n:>{numbers}}  {count:>{counts}}  {text}" for n, count, text in cells)


def run_strategy(
    searcher: Answering, given: Iterable[str] | PathLike[str], where: Where, dialect: str | None
) -> Strategy:
    request = new_request("count", None, None, {"where": where, "dialect": dialect})
    written = written_lines(read_lines(Path(given)) if isinstance(given, PathLike) else given)
    where, dialect = (
        request.where,
        needed_dialect(read_strategy, written) if dialect == AUTO else dialect,
    )
    if dialect is None:
        lines = read_strategy(written)
    else:
        lines = translate_strategy(written, dialect, catalog_of(searcher.whole, where))
    found = searcher.lines(lines, where)
    rows = [Row(found, line, count) for line, count in zip(lines, found.counts(), strict=True)]
    return Strategy(rows, dialect, found)


def read_lines(path: Path) -> list[str]:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(limits.STRATEGY_BYTES + 1)
        if len(content) > limits.STRATEGY_BYTES:
            raise InputError(f"a strategy takes at most {limits.STRATEGY_BYTES >> 20} MB", path)
        return content.decode(json.detect_encoding(content)).splitlines()
    except OSError as error:
        raise InputError(error.strerror or str(error), path) from None
    except UnicodeError:
        raise InputError("this is not Unicode text: save it as plain text in UTF-8", path) from None
