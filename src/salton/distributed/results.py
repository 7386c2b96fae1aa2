"""Hits from many shards. Documents, the total and facets are fetched when they are asked for."""

from collections import Counter
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from salton.distributed import actions
from salton.distributed.merging import Merged
from salton.distributed.view import View
from salton.errors import QueryError
from salton.query.options import whole_number
from salton.results import Results, Work
from salton.search.columns import field_with_values
from salton.search.facets import commonest
from salton.search.planner import as_tree
from salton.search.question import Question
from salton.search.ranking import NO_RANKING
from salton.search.weighting import Weights
from salton.segment.reader import Snapshot

_DOCUMENTS_AT_ONCE = 256


class _Wording(Question):
    """Only what is needed to highlight: its snapshot has the schema and no documents."""

    __slots__ = ()

    def found(self) -> NoReturn:
        raise QueryError("this cannot be done with results from several shards")

    def needed(self, lowest: float) -> NoReturn:
        self.found()


class ShardedResults(Results):
    """A batch makes thousands of these, so each holds as few objects as it can."""

    __slots__ = (
        "_asked", "_blank", "_fetched", "_scores", "_shown", "_stems", "_total", "_view", "_work"
    )  # fmt: skip

    def __init__(
        self,
        view: View,
        blank: Snapshot,
        asked: actions.Asked,
        shown: Weights,
        stems: Weights,
        merged: Merged,
    ) -> None:
        """A hit of free text has one of the `stems`, and those `shown` are highlighted."""
        self._view, self._blank, self._asked = view, blank, asked
        self._shown, self._stems = shown, stems
        self._scores, self._ids, self._work = merged
        self._ranking, self._highlighting, self._given_ids = NO_RANKING, None, None
        self._total: int | None = None
        self._fetched: dict[int, dict[str, Any]] = {}

    @property
    def _question(self) -> Question:  # type: ignore[override]
        query = self._asked.query
        return _Wording(self._blank, self._shown, None, None if query is None else as_tree(query))

    @property
    def scores(self) -> NDArray[np.float64]:
        return self._scores

    def __len__(self) -> int:
        return len(self._scores)

    @property
    def total(self) -> int:
        if self._total is None:
            self._total = sum(self._view.ask(actions.total, self._asked, list(self._stems)))
        return self._total

    @property
    def work(self) -> Work:
        return Work(*self._work)

    def facets(self, field: str, k: int | None = 10) -> dict[Any, int]:
        most = None if k is None else whole_number("k", k)
        known, totals = field_with_values(self._schema, field, "a facet"), Counter[bytes]()
        for counts in self._view.ask(actions.facet, self._asked, list(self._stems), known):
            totals.update(counts)
        return commonest(known, totals, most)

    def _document(self, place: int) -> dict[str, Any]:
        if place not in self._fetched:
            start = place - place % _DOCUMENTS_AT_ONCE
            documents = self._view.documents(self._own_ids()[start : start + _DOCUMENTS_AT_ONCE])
            self._fetched.update(enumerate(documents, start))
        return self._fetched[place]
