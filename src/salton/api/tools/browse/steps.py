"""Scatter/gather, as its users see it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
from msgspec.structs import replace

from salton import limits
from salton.api.answers import SnapshotAnswer, SteeredAnswer
from salton.api.request import new_request
from salton.api.results import Results, local_answer
from salton.api.searcher import Searcher
from salton.api.tools.browse.paths import check_length, longer_path, read_path
from salton.api.tools.browse.scatter import GroupData, scatter
from salton.errors import QueryError
from salton.query.checks import whole_number
from salton.query.filters import Where
from salton.query.tree import Query
from salton.search.boolean.plan import Found
from salton.search.ranked.ranking import NO_RANKING, Ranking
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.steering import Steering
from salton.segment.lookup import global_documents
from salton.segment.reader import Bitmap, bitmap_of, has_bit


def _among(results: Results, members: Bitmap) -> Results:
    """The hits that are in a set, in their order and with their scores."""
    answer = local_answer(results)
    selection, ranking = answer.selection, answer.ranking
    places = global_documents(selection.snapshot, ranking.hits)
    kept = np.flatnonzero(has_bit(members, places))
    members_only = replace(selection, known=Found(members, len(kept), 0, 0))
    own = Ranking(ranking.scores[kept], ranking.hits[kept], ranking.progress)
    return Results(SnapshotAnswer(members_only, answer.scorer, own))


def narrowed(results: Results, narrow: Where) -> Results:
    """The results of a group or a step that pass `narrow`, with facets as that option has them."""
    if narrow is None:
        return results
    answer = local_answer(results)
    steering = Steering(answer.selection, answer.scorer, narrow, None, None)
    kept = local_answer(_among(results, steering.hits().found(answer.scorer).bitmap))
    return Results(SteeredAnswer(answer.selection, answer.scorer, kept.ranking, steering))


class Group:
    """Documents that are alike. Those that resemble no group form a last one, without `terms`."""

    def __init__(self, number: int, data: GroupData, source: Results) -> None:
        self.number, self.size, self.terms = number, data.size, data.label.terms
        self._data, self._source = data, source

    @property
    def label(self) -> str:
        """The terms joined by commas, or "other" if the group has none."""
        return ", ".join(self.terms) or "other"

    @cached_property
    def typical(self) -> Results:
        """A few documents near the group's centre. A score is the cosine with it."""
        data, snapshot = self._data, local_answer(self._source).selection.snapshot
        stems = dict.fromkeys(data.label.stems, 1.0)
        selection = Selection(snapshot, stems, known=Found(data.members, data.size, 0, 0))
        ranking = Ranking(data.cosines.copy(), data.typical, NO_RANKING.progress)
        return Results(SnapshotAnswer(selection, Scorer(snapshot, stems, None), ranking))

    @cached_property
    def results(self) -> Results:
        """All of its documents, in the order of the results that are browsed."""
        return _among(self._source, self._data.members)

    def __repr__(self) -> str:
        return f"<Group {self.number}: {self.label} ({self.size:,})>"


class Browsing(Sequence[Group]):
    """One step: some documents in groups, numbered from 1 and largest first.

    `path` leads back here, and `trail` holds the groups that were gathered at each step of it.
    """

    def __init__(
        self,
        source: Results,
        members: Bitmap,
        groups: int,
        path: str = "",
        trail: tuple[tuple[Group, ...], ...] = (),
    ) -> None:
        self.path, self.trail = path, trail
        self._source, self._members, self._most = source, members, groups
        found = scatter(local_answer(source).selection.snapshot, members, groups)
        self._groups = [Group(number, data, source) for number, data in enumerate(found, 1)]
        self.total = sum(data.size for data in found)

    @cached_property
    def results(self) -> Results:
        """The documents of all groups, in the order of the results that are browsed."""
        return _among(self._source, self._members)

    def gather(self, *groups: "int | Group") -> "Browsing":
        """The next step: join some groups, given by their numbers, and group their documents."""
        numbers = sorted(set(map(self._number, groups)))
        if not numbers:
            raise QueryError("gather takes the numbers of some groups, as in gather(1, 3)")
        check_length(len(self.trail) + 1)
        chosen = tuple(self._groups[number - 1] for number in numbers)
        members = np.bitwise_or.reduce([group._data.members for group in chosen])
        path = longer_path(self.path, numbers)
        return Browsing(self._source, members, self._most, path, (*self.trail, chosen))

    def _number(self, group: Any) -> int:
        if isinstance(group, Group):
            if group not in self._groups:
                raise QueryError(f"{group!r} belongs to another step")
            return group.number
        if whole_number("a group's number", group, 1) > len(self):
            step = f"the step {self.path}" if self.path else "the first step"
            raise QueryError(f"there is no group {group}: {step} has {len(self)}")
        return int(group)

    def __len__(self) -> int:
        return len(self._groups)

    @overload
    def __getitem__(self, place: int) -> Group: ...
    @overload
    def __getitem__(self, place: slice) -> list[Group]: ...
    def __getitem__(self, place: int | slice) -> Group | list[Group]:
        return self._groups[place]

    def __repr__(self) -> str:
        lines = (f"{group.number}. {group.label} ({group.size:,})" for group in self)
        return "\n".join(lines) or "No documents."


def browse(
    searcher: Searcher, source: str | Query | Results | None, where: Where, groups: int, path: str
) -> Browsing:
    steps, groups = read_path(path), whole_number("groups", groups, 2)
    if groups > limits.BROWSING_GROUPS:
        raise QueryError(f"groups is at most {limits.BROWSING_GROUPS}")
    if not isinstance(source, Results):
        query = "*" if source is None else source
        source = searcher.answer(new_request("match", query, None, {"where": where}))
    elif where is not None:
        raise QueryError("give where= to the search whose results are browsed")
    answer = local_answer(source)
    snapshot = answer.selection.snapshot
    members = bitmap_of(global_documents(snapshot, answer.ranking.hits), snapshot.bitmap_words)
    step = Browsing(source, members, groups)
    for numbers in steps:
        step = step.gather(*numbers)
    return step
