"""Run cells on several engines, and print the tables that compare them."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from statistics import geometric_mean
from typing import NamedTuple

from bench import report
from bench.agreement import agreement
from bench.engines import PEERS, SALTON, WITH_IDS, Engine
from bench.files import progress
from bench.timing import Timing, measure
from bench.workload import Cell

Figure = Callable[[Timing], float | None]


class Row(NamedTuple):
    cell: Cell
    timings: dict[str, Timing]
    agreement: dict[str, float]
    """With the first engine that can do the cell."""


def run_cells(cells: Iterable[Cell], engines: dict[str, Engine], check: bool = True) -> list[Row]:
    rows = []
    for cell in cells:
        if timings := measure(cell, engines):
            means = (f"{name} {report.microseconds(each.mean)}" for name, each in timings.items())
            progress(f"{cell.name}: {', '.join(means)} µs")
            reference = engines[next(iter(timings))]
            rows.append(Row(cell, timings, agreement(cell, reference, timings) if check else {}))
    return rows


def _names(rows: list[Row]) -> list[str]:
    names = (SALTON, WITH_IDS, *PEERS)
    return [name for name in names if any(name in row.timings for row in rows)]


def _lead(row: Row, name: str, mean: Figure) -> float | None:
    """The fastest peer's time over Salton's."""
    peers = [mean(timing) for peer, timing in row.timings.items() if peer in PEERS]
    return min(peers) / mean(row.timings[name]) if peers and name in row.timings else None


def _print_times(title: str, rows: list[Row], names: list[str], mean: Figure, p99: Figure) -> None:
    def entry(row: Row, name: str) -> str | None:
        if timing := row.timings.get(name):
            mark = "†" if timing.queries < len(row.cell.queries) else ""
            return f"{report.microseconds(mean(timing))}{mark} ({report.microseconds(p99(timing))})"
        return None

    ours = [name for name in names if name not in PEERS] if set(names) & set(PEERS) else []
    leads = [[_lead(row, name, mean) for name in ours] for row in rows]
    lines = [
        [row.cell.name, *(entry(row, name) for name in names), *map(report.times, ratios)]
        for row, ratios in zip(rows, leads, strict=True)
    ]
    columns = [[ratio for ratio in column if ratio] for column in zip(*leads, strict=True)]
    for label, summary in (("geometric mean", geometric_mean), ("worst", min)) if ours else ():
        summaries = [report.times(summary(column) if column else None) for column in columns]
        lines.append([f"**{label}**", *[None] * len(names), *summaries])
    header = ["cell", *names, *(f"best peer / {name}" for name in ours)]
    report.table(f"{title}: mean (p99), µs a query", header, lines)


def _describe(row: Row, name: str) -> str | None:
    if timing := row.timings.get(name):
        fewer = f", †{timing.queries} queries" if timing.queries < len(row.cell.queries) else ""
        return f"{timing.way.name}{fewer}, {row.agreement[name]:.1%}"
    return None


def print_comparison(rows: list[Row]) -> None:
    names = _names(rows)
    _print_times("Repeat", rows, names, attrgetter("mean"), attrgetter("p99"))
    names = [name for name in names if name != WITH_IDS]
    _print_times("First pass", rows, names, attrgetter("first_mean"), attrgetter("first_p99"))
    report.table(
        "The fastest way, and agreement with the first engine in the row",
        ["cell", "queries", *names],
        [
            [row.cell.name, len(row.cell.queries), *(_describe(row, name) for name in names)]
            for row in rows
        ],
    )
    print("† A peer far behind another peer is timed on fewer queries, so its figure is rough.")
    print("A first pass that was made in batches has no p99.")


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
