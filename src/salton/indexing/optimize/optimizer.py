"""Clusters an index afresh, and keeps what it learns from past queries only if that helps."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from salton.errors import InputError
from salton.indexing.clustering.cost import Effort
from salton.indexing.clustering.layout import Clusterer
from salton.indexing.clustering.requests import ATTACHMENT, RequestClusters, cluster_requests
from salton.indexing.optimize.history import history_of
from salton.indexing.optimize.log import RequestLog
from salton.indexing.optimize.measuring import effort
from salton.indexing.optimize.report import Optimization
from salton.indexing.optimize.vectors import embedded_queries, forget, given_vectors, learn_all
from salton.indexing.writer import Writer
from salton.search.vector.space import vector_field
from salton.segment.reader import Segment, Snapshot

# A few queries can favour a layout that was never optimized by mere chance.
_ENOUGH_HELD_OUT = 25


class _Choice(NamedTuple):
    segments: Sequence[Segment]
    requests: RequestClusters
    effort: Effort
    predicted: dict[int, Effort]


def _is_compact(snapshot: Snapshot, memory: int) -> bool:
    """Whether a merge would find nothing to join or drop."""
    entries = [segment.entry for segment in snapshot.segments]
    fewest = math.ceil(sum(entry.footprint for entry in entries) / memory)
    return len(entries) <= fewest and all(each.live_documents == each.documents for each in entries)


def _reclustered(writer: Writer, old: Snapshot, clusterer: Clusterer) -> Snapshot:
    writer.segments = list(old.segments)
    writer.merge(old.segments, clusterer)
    return writer.snapshot()


def _cluster_sizes(segments: Sequence[Segment]) -> list[int]:
    return [segment.entry.cluster_size for segment in segments]


def optimize_for(
    writer: Writer, queries: Iterable[Any] | None, field: str | None, log: RequestLog
) -> Optimization:
    """Past queries are texts or vectors. Without any, the log gives both."""
    if queries is None:
        logged = log.vectors()
        if field is not None:
            name = vector_field(writer.schema, field).name
            logged = {name: logged[name]} if name in logged else {}
        report = optimize(writer, (texts := log.queries()) or None)
        return learn_all(writer, embedded_queries(writer, [] if field else texts) | logged, report)
    if isinstance(queries, str | bytes) or not isinstance(queries, Iterable):
        raise InputError("queries takes a list of strings or vectors, one for each past query")
    if not (listed := list(queries)):
        forget(writer, field)
        return optimize(writer, listed if field is None else None)
    if field is None and (isinstance(listed[0], str) or not writer.schema.vector_fields):
        report = optimize(writer, listed)
        return learn_all(writer, embedded_queries(writer, listed), report)
    vectors = given_vectors(writer.schema, field, listed)
    return learn_all(writer, vectors, optimize(writer, None))


def optimize(writer: Writer, texts: Iterable[str] | None) -> Optimization:
    """Without `texts`, what was learned before is kept. With an empty list it is forgotten."""
    old, known = writer.snapshot(), writer.requests()
    history = history_of(old, () if texts is None else texts)
    forgets = texts is not None and history.given == 0
    requests = cluster_requests(history.learned) if history.learned or forgets else known
    compact = _is_compact(old, writer.segment_budget)
    settled = compact and all(segment.entry.optimized for segment in old.segments)
    if not old.segments or (settled and requests == known and not forgets):
        sizes = _cluster_sizes(old.segments)
        return Optimization("unchanged", sizes, known.queries, sample=history.sample)

    new = _reclustered(writer, old, clusterer := Clusterer(requests, history.sample))
    held_out = history.held_back or clusterer.sample
    before = effort(old, held_out)
    choice = _Choice(new.segments, requests, effort(new, held_out), clusterer.predicted)
    if history.held_back and requests != known and choice.effort.cost() >= before.cost():
        rival = _Choice(old.segments, known, before, clusterer.predicted)
        if not (settled or (compact and len(held_out) >= _ENOUGH_HELD_OUT)):
            # The old segments will be replaced anyway, so compare with a fresh clustering.
            other = _reclustered(writer, old, clusterer := Clusterer(known))
            rival = _Choice(other.segments, known, effort(other, held_out), clusterer.predicted)
        choice = min(rival, choice, key=lambda each: each.effort.cost())
    writer.segments = list(choice.segments)
    if choice.requests != known:
        writer.attach(ATTACHMENT, choice.requests.encode())
    return Optimization(
        "optimized" if choice.requests == requests else "rejected",
        _cluster_sizes(choice.segments),
        choice.requests.queries,
        len(history.held_back),
        before,
        choice.effort,
        choice.predicted,
        history.sample,
    )
