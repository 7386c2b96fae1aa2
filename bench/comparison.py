"""Run cells on several engines, and print the tables that compare them."""

import time
from collections.abc import Callable, Iterable
from operator import attrgetter
from statistics import geometric_mean
from typing import NamedTuple

from bench import report
from bench.agreement import agreement
from bench.engines import BATCHES, PEERS, SALTON, Engine
from bench.files import progress
from bench.timing import HIGHEST_LEAD, Clock, Timing, measure
from bench.workload import Cell

Figure = Callable[[Timing], float | None]

_TURNS, _WARM, _FIRST = map(attrgetter, ("mean", "warm_mean", "first_mean"))
_LEADS = {
    "lead": (SALTON, _TURNS),
    "warm": (SALTON, _WARM),
    "first pass": (SALTON, _FIRST),
    "in batches": (BATCHES, _TURNS),
}


class Row(NamedTuple):
    cell: Cell
    timings: dict[str, Timing]
    agreement: dict[str, float]
    """With the first engine that can do the cell."""

    def fastest_peer(self, figure: Figure = _TURNS) -> str | None:
        peers = [name for name in self.timings if name in PEERS]
        return min(peers, key=lambda name: figure(self.timings[name]), default=None)

    def lead(self, name: str, figure: Figure) -> float | None:
        """The fastest peer's time over Salton's."""
        if (peer := self.fastest_peer(figure)) and name in self.timings:
            return figure(self.timings[peer]) / figure(self.timings[name])
        return None


def run_cells(
    cells: Iterable[Cell],
    engines: dict[str, Engine],
    check: bool = True,
    clock: Clock = time.perf_counter,
) -> list[Row]:
    rows = []
    for cell in cells:
        if timings := measure(cell, engines, clock):
            means = (f"{name} {report.microseconds(each.mean)}" for name, each in timings.items())
            progress(f"{cell.name}: {', '.join(means)} µs")
            reference = engines[next(iter(timings))]
            rows.append(Row(cell, timings, agreement(cell, reference, timings) if check else {}))
    return rows


def _names(rows: list[Row]) -> list[str]:
    names = (SALTON, BATCHES, *PEERS)
    return [name for name in names if any(name in row.timings for row in rows)]


def _time(row: Row, name: str, figure: Figure) -> str | None:
    if not (timing := row.timings.get(name)) or figure(timing) is None:
        return None
    return report.microseconds(figure(timing)) + "†" * (timing.queries < len(row.cell.queries))


def _capped_mean(leads: list[float]) -> float:
    return geometric_mean(min(lead, HIGHEST_LEAD) for lead in leads)


def _print_leads(rows: list[Row], names: list[str]) -> None:
    leads = {label: [row.lead(*how) for row in rows] for label, how in _LEADS.items()}
    leads = {label: column for label, column in leads.items() if any(column)}
    lines = [
        [
            row.cell.name,
            *(_time(row, name, _TURNS) for name in names),
            *(report.times(column[place]) for column in leads.values()),
        ]
        for place, row in enumerate(rows)
    ]
    for label, summary in (("geometric mean", _capped_mean), ("worst", min)) if leads else ():
        summaries = [report.times(summary(list(filter(None, each)))) for each in leads.values()]
        lines.append([f"**{label}**", *[None] * len(names), *summaries])
    report.table("Mean µs a query, taking turns, and leads", ["cell", *names, *leads], lines)


def _print_other_times(rows: list[Row]) -> None:
    def line(row: Row) -> list[str | None]:
        entries = [row.cell.name, _time(row, SALTON, attrgetter("p99"))]
        for figure in _WARM, _FIRST:
            peer = row.fastest_peer(figure)
            entries += [_time(row, SALTON, figure), peer and f"{peer} {_time(row, peer, figure)}"]
        return entries

    header = ["cell", "p99", "warm", "fastest peer", "first pass", "fastest peer"]
    report.table("Salton's other times, µs a query", header, map(line, rows))


def _describe(row: Row, name: str) -> str | None:
    if timing := row.timings.get(name):
        fewer = f", †{timing.queries} queries" if timing.queries < len(row.cell.queries) else ""
        return f"{timing.way.name}{fewer}, {row.agreement[name]:.1%}"
    return None


def print_comparison(rows: list[Row]) -> None:
    names = _names(rows)
    _print_leads(rows, names)
    if SALTON in names:
        _print_other_times(rows)
    if any(row.agreement for row in rows):
        report.table(
            "The fastest way, and agreement with the first engine in the row",
            ["cell", "queries", *names],
            [
                [row.cell.name, len(row.cell.queries), *(_describe(row, name) for name in names)]
                for row in rows
            ],
        )
        print("† A peer far behind is timed on fewer queries, so its figure is rough.")
        print(f"A cell counts as at most {HIGHEST_LEAD}x in a mean.")


def print_slowdown(title: str, rows: list[Row], base: str, other: str) -> None:
    """Compare two of Salton's indexes."""
    lines, ratios = [], []
    for cell, timings, agreed in rows:
        means = timings[base].mean, timings[other].mean
        ratios.append(means[1] / means[0])
        share = f"{agreed[other]:.1%}" if agreed else "-"
        lines.append([cell.name, *map(report.microseconds, means), report.times(ratios[-1]), share])
    lines.append(["**geometric mean**", None, None, report.times(geometric_mean(ratios)), None])
    header = ["cell", base, other, f"{other} / {base}", "agreement"]
    report.table(f"{title}: mean µs a query", header, lines)
