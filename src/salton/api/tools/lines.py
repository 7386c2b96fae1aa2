"""The hits of each line of a strategy."""

from collections.abc import Iterator
from typing import Any, Protocol

from msgspec import Struct

from salton.api.request import Request
from salton.api.results import Results
from salton.api.searcher import Searcher
from salton.api.tools.known import Study, Tracing
from salton.errors import QueryError
from salton.query.filters import Where
from salton.query.strategy import StrategyLine
from salton.search.boolean.plan import AllOf, Found
from salton.search.collect.streaming import stream_documents
from salton.search.planner import Planner
from salton.search.selection import Matching
from salton.search.spellings import Spellings
from salton.search.wall import inside, wall_of
from salton.segment.reader import Bitmap, Snapshot


class Lines(Protocol):
    """In one snapshot, or in several shards."""

    lines: list[StrategyLine]

    def counts(self) -> list[int]: ...
    def stream(self, number: int) -> Iterator[dict[str, Any]]: ...
    def trace(self, number: int, studies: list[Any]) -> list[Study]: ...
    def results(self, number: int, request: Request) -> Results:
        """The request's query has the words to rank by."""


def find_lines(snapshot: Snapshot, lines: list[StrategyLine], where: Where) -> dict[int, Found]:
    allowed, found = inside(wall_of(snapshot, where)), {}
    hits: dict[int, Bitmap] = {}
    for line in lines:
        planner = Planner(snapshot, hits)
        try:
            node = planner.node(line.query, line.text, scored=False)
            if allowed is not None:
                node = AllOf((planner.leaves.bitmap(allowed), node))
            found[line.number] = planner.plan(node).find()
        except QueryError as error:
            reason = f"line {line.number}: {error.reason}"
            raise QueryError(reason, line.text, error.position) from None
        hits[line.number] = found[line.number].bitmap
    return found


class OwnLines(Struct):
    searcher: Searcher
    lines: list[StrategyLine]
    where: Where
    found: dict[int, Found]

    def counts(self) -> list[int]:
        return [each.total for each in self.found.values()]

    def stream(self, number: int) -> Iterator[dict[str, Any]]:
        return stream_documents(self.searcher.snapshot, self.found[number].bitmap)

    def trace(self, number: int, studies: list[Any]) -> list[Study]:
        snapshot, hits = self.searcher.snapshot, {at: own.bitmap for at, own in self.found.items()}
        tracing = Tracing(snapshot, self.lines, hits, wall_of(snapshot, self.where))
        return [tracing.trace(each, number) for each in studies]

    def results(self, number: int, request: Request) -> Results:
        snapshot = self.searcher.snapshot
        spellings = Spellings(snapshot, self.where)
        selection = Matching.of_hits(snapshot, self.found[number], request.query, spellings)
        return self.searcher.answer(request, selection)
