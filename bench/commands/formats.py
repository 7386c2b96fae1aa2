"""Time indexing from CSV and Parquet beside JSON Lines, and every reader at two sizes.

The corpus is indexed as it is, and with a column of years and one of dates added, since judging
such columns costs a second pass. Each reading is a process of its own, whose processor time counts
after its imports; memory is the whole process's.
"""

import sys
from argparse import ArgumentParser, Namespace
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

from bench import child, report
from bench import options as shared
from bench.corpora.formats import WRITERS
from bench.engines import SALTON, module
from bench.files import Document, cleared

TABLES = ("jsonl", "csv", "parquet")
GROWTH = 10
_READ = """
import pathlib, sys, time, salton
format, tiny, path, answer = sys.argv[1:]
sum(1 for _ in salton.read(tiny, format=format))
start = time.process_time()
sum(1 for _ in salton.read(path, format=format))
pathlib.Path(answer).write_text(str(time.process_time() - start))
"""


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    parser.add_argument("--only", choices=("tables", "growth"), help="one of the two tables")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--rounds", type=shared.positive, default=2, help="the best one counts")
    help = "in a usual file; the large one has ten times as many"
    parser.add_argument("--documents", type=shared.positive, default=5000, metavar="N", help=help)


def _dated(row: int, document: Document) -> Document:
    day = date(1990, 1, 1) + timedelta(days=row * 7919 % 12_000)
    return document | {"year": day.year, "added": day}


def _print_tables(options: Namespace, title: str, documents: list[Document], scratch: Path) -> None:
    def build(source: Path) -> child.Cost:
        return child.run(module(SALTON).build_command(cleared(scratch / "index"), source))

    files = {format: scratch / f"all.{format}" for format in TABLES}
    for format, path in files.items():
        WRITERS[format](path, documents)
    WRITERS["jsonl"](scratch / "warm.jsonl", documents[:1000])
    build(scratch / "warm.jsonl")
    rounds = [
        {format: build(path) for format, path in files.items()} for _ in range(options.rounds)
    ]
    best = {format: min(costs[format] for costs in rounds) for format in files}
    rows = [
        [
            format,
            f"{files[format].stat().st_size / 1e6:,.0f}",
            f"{cost.seconds:.2f}",
            report.times(cost.seconds / best["jsonl"].seconds),
            f"{cost.peak_megabytes:,.0f}",
        ]
        for format, cost in best.items()
    ]
    report.table(
        f"`salton index`, {title}", ["format", "MB", "s", "to jsonl", "peak memory, MB"], rows
    )


def _reading(format: str, documents: list[Document], scratch: Path, rounds: int) -> list[float]:
    """The file's megabytes, the seconds and the peak megabytes."""
    tiny, path, answer = scratch / "tiny", scratch / "file", scratch / "seconds"
    WRITERS[format](tiny, documents[:10])
    WRITERS[format](path, documents)
    costs = []
    for _ in range(rounds):
        cost = child.run([sys.executable, "-c", _READ, format, tiny, path, answer])
        costs.append((float(answer.read_text()), cost.peak_megabytes))
    return [path.stat().st_size / 1e6, *min(costs)]


def _print_growth(options: Namespace, documents: list[Document], scratch: Path) -> None:
    # Spreadsheets and XML cannot hold control characters, and a cell takes `=` for a formula.
    texts = ("".join(filter(str.isprintable, each["text"])).lstrip("=") for each in documents)
    large = [each | {"text": text} for each, text in zip(documents, texts, strict=True)]
    rows = []
    for format in options.formats:
        few, many = (
            _reading(format, each, scratch, options.rounds) for each in (large[::GROWTH], large)
        )
        figures = (
            f"{many[0]:.1f}",
            f"{few[1]:.3f}",
            f"{many[1]:.3f}",
            f"{few[2]:.0f}",
            f"{many[2]:.0f}",
        )
        rows.append([format, *figures, *report.ratios(many[1:], few[1:])])
    header = ["format", "large, MB", "usual, s", "large, s", "usual, peak MB", "large, peak MB"]
    report.table(
        f"Reading {len(large[::GROWTH]):,} and {len(large):,} documents",
        [*header, "time", "memory"],
        rows,
    )


def run(options: Namespace) -> None:
    child.use_two_cores()
    corpus = shared.chosen_corpus(options)
    most = GROWTH * options.documents if options.only == "growth" else None
    documents = list(islice(corpus.documents(), most))
    dated = [_dated(*each) for each in enumerate(documents)]
    report.setting(f"{corpus.path.name}, {len(documents):,} documents")
    with corpus.scratch() as scratch:
        if options.only != "growth":
            _print_tables(options, "the corpus", documents, scratch)
            _print_tables(options, "with years and dates", dated, scratch)
        if options.only != "tables":
            _print_growth(options, dated[: GROWTH * options.documents], scratch)
