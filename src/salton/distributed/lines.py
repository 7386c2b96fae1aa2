"""A strategy across shards. A line is true of a document or not, so each shard runs all lines."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from salton.api.request import Request
from salton.api.results import Results
from salton.api.searcher import Searcher
from salton.api.tools.known import Study
from salton.api.tools.lines import Lines
from salton.distributed.view import View
from salton.query.filters import Where
from salton.query.strategy import StrategyLine


def _counts(lines: list[StrategyLine], where: Where, searcher: Searcher) -> list[int]:
    return searcher.lines(lines, where).counts()


class SharedLines:
    """The workers count. This process finds the hits, if they are asked for."""

    def __init__(self, view: View, lines: list[StrategyLine], where: Where) -> None:
        self._view, self.lines, self._where = view, lines, where

    def counts(self) -> list[int]:
        return list(map(sum, zip(*self._view.ask(_counts, self.lines, self._where), strict=True)))

    @cached_property
    def _own(self) -> Lines:
        return self._view.whole.lines(self.lines, self._where)

    def stream(self, number: int) -> Iterator[dict[str, Any]]:
        return self._own.stream(number)

    def trace(self, number: int, studies: list[Any]) -> list[Study]:
        return self._own.trace(number, studies)

    def results(self, number: int, request: Request) -> Results:
        return self._own.results(number, request)
