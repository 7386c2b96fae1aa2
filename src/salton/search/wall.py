"""A filter is a wall: no document outside it is shown or learned from, even when named by id."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from salton.errors import QueryError
from salton.query.checks import shown
from salton.query.filters import Where
from salton.schema.fields import ID
from salton.search.boolean.leaves import Leaves
from salton.search.boolean.plan import AllOf, Found
from salton.search.planner import Planner
from salton.search.ranked.ranking import NO_CHECKS, UNFILTERED, filter_of
from salton.search.ranked.task import Filter
from salton.segment.lexicon import MISSING
from salton.segment.lookup import find_ids, id_key
from salton.segment.reader import Bitmap, Snapshot, has_bit


def passing(snapshot: Snapshot, where: Where, prune: bool = True) -> Filter:
    """The filter for the ranked loop, which reads positions only where it has to."""
    if where is None:
        return UNFILTERED
    plan = Planner(snapshot).plan(AllOf(), where)
    return filter_of(plan, plan.find(prune, checked=False), needs_stem=True)


def checked(snapshot: Snapshot, only: Filter) -> Filter:
    """The same filter with its positions read, so that `allowed` is exactly what passes."""
    checks, keys = only.checks
    if not len(checks):
        return only
    leaves = Leaves(snapshot)
    plan = leaves.plan(leaves.bitmap(np.asarray(only.allowed)))
    found = replace(plan, checks=checks, keys=keys).find()
    return Filter(found.bitmap, found.total, NO_CHECKS, only.needs_stem)


def wall_of(snapshot: Snapshot, where: Where, prune: bool = True) -> Filter:
    """Exactly the documents that pass."""
    return checked(snapshot, passing(snapshot, where, prune))


def with_any_stem(
    snapshot: Snapshot, only: Filter, stems: Iterable[str], prune: bool = True
) -> Found:
    """The allowed documents, and if the filter needs a stem, only those with one of `stems`."""
    planner = Planner(snapshot)
    clauses = AllOf([planner.any_stem(stems)] if only.needs_stem else [])
    if len(only.allowed):
        clauses.append(planner.leaves.bitmap(np.asarray(only.allowed)))
    return planner.plan(clauses).find(prune)


def inside(wall: Filter) -> Bitmap | None:
    """None stands for all live documents."""
    return None if wall is UNFILTERED else np.asarray(wall.allowed)


def locate(snapshot: Snapshot, ids: Sequence[Any], wall: Filter = UNFILTERED) -> NDArray[np.int64]:
    """A row for each id: its hit and its global document, or MISSING twice if it is outside."""
    field = snapshot.schema.fields.get(ID)
    rows = find_ids(snapshot, [id_key(field, id) for id in ids])
    if (allowed := inside(wall)) is not None:
        known = np.flatnonzero(rows[:, 1] != MISSING)
        rows[known[has_bit(allowed, rows[known, 1]) == 0]] = MISSING
    return rows


def require(snapshot: Snapshot, ids: Sequence[Any], wall: Filter) -> NDArray[Any]:
    """Like `locate`, for ids that must all be inside."""
    rows = locate(snapshot, ids, wall)
    for id, hit in zip(ids, rows[:, 0].tolist(), strict=True):
        if hit == MISSING:
            raise unknown_id(id, is_filtered=wall is not UNFILTERED)
    return rows


def unknown_id(id: Any, is_filtered: bool) -> QueryError:
    """An id from outside gets the same words as one that does not exist."""
    which = "document that passes the filter" if is_filtered else "document"
    return QueryError(f"no {which} has the id {shown(id)}")
