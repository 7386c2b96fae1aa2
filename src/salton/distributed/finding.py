"""The statistics of all shards, by which `find` decides how to read a text."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from salton.api.finding import matcher_for
from salton.api.request import Request
from salton.api.searcher import Searcher
from salton.distributed.view import View

Question = Callable[..., dict[Any, int]]


def _answer(request: Request, question: Question, args: Any, searcher: Searcher) -> dict[Any, int]:
    return matcher_for(searcher, request).ask(question, *args)


class GlobalStatistics(Struct):
    view: View
    request: Request

    def ask(self, question: Question, *args: Any) -> dict[Any, int]:
        totals: Counter[Any] = Counter()
        for counts in self.view.ask(_answer, replace(self.request, query="", k=1), question, args):
            totals.update(counts)
        return totals
