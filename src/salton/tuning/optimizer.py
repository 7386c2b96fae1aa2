"""Lay an index out afresh, and keep what it learns from past queries only if that pays."""

import math
from collections.abc import Iterable

from salton.clustering.layout import Layout
from salton.clustering.requests import ATTACHMENT, cluster_requests
from salton.indexing.writer import Writer
from salton.segment.reader import Snapshot
from salton.tuning.history import history_of
from salton.tuning.measuring import effort
from salton.tuning.report import Optimization, Outcome


def _is_settled(snapshot: Snapshot, memory: int) -> bool:
    """Whether a merge would find nothing to join, drop or cluster."""
    entries = [segment.entry for segment in snapshot.segments]
    fewest = math.ceil(sum(entry.footprint for entry in entries) / memory)
    whole = all(entry.optimized and entry.live_documents == entry.documents for entry in entries)
    return whole and len(entries) <= fewest


def _cluster_sizes(writer: Writer) -> list[int]:
    return [segment.entry.cluster_size for segment in writer.segments]


def optimize(writer: Writer, texts: Iterable[str] | None) -> Optimization:
    """Without `texts`, what was learned before is kept. With an empty list it is forgotten."""
    old, known = writer.snapshot(), writer.requests()
    history = history_of(old, () if texts is None else texts)
    forgets = texts is not None and history.given == 0
    requests = cluster_requests(history.learned) if history.learned or forgets else known
    settled = _is_settled(old, writer.memory)
    if not old.segments or (settled and requests == known and not forgets):
        return Optimization(
            "unchanged", _cluster_sizes(writer), known.queries, sample=history.sample
        )

    layout = Layout(requests, history.sample)
    writer.merge(old.segments, layout)
    judges = history.held_back or layout.sample
    before, after = effort(old, judges), effort(writer.snapshot(), judges)
    outcome: Outcome = "optimized"
    if history.held_back and requests != known and after.cost() >= before.cost():
        outcome, requests, writer.segments = "rejected", known, list(old.segments)
        if not settled:
            writer.merge(old.segments, layout := Layout(known))
        after = effort(writer.snapshot(), judges)
    if requests != known:
        writer.attach(ATTACHMENT, requests.encode())
    counts, model = (requests.queries, len(history.held_back)), (layout.predicted, layout.sample)
    return Optimization(outcome, _cluster_sizes(writer), *counts, before, after, *model)
