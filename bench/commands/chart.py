"""Draw Salton's lead in each cell, from the saved output of runs of `queries`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from bench import options as shared
from bench.engines import SALTON
from bench.files import read_lines


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("built", type=shared.existing_file, help="a plain run")
    parser.add_argument("optimized", type=shared.existing_file, help="a run with --optimize")
    parser.add_argument("picture", type=Path)


def _leads(path: Path) -> dict[str, float]:
    """From the first table."""
    rows = ([cell.strip() for cell in line.split("|")] for line in read_lines(path) if "|" in line)
    column, leads = next(rows).index(f"best peer / {SALTON}"), {}
    next(rows)
    for row in rows:
        if row[1].startswith("**"):
            break
        leads[row[1]] = float(row[column].removesuffix("x"))
    return leads


def run(options: Namespace) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 5.5), layout="constrained")
    axes = figure.subplots()
    runs = {"as built": _leads(options.built), "after optimize": _leads(options.optimized)}
    for shift, (label, leads) in zip((-0.2, 0.2), runs.items(), strict=True):
        places = [place + shift for place in range(len(leads))]
        bars = axes.barh(places, list(leads.values()), 0.4, label=label)
        axes.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    axes.set_yticks(range(len(leads)), list(leads))
    axes.invert_yaxis()
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xlabel("times as fast as the fastest peer in that cell")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(options.picture, dpi=110)
