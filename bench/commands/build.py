"""Time building from JSON Lines beside tantivy, and opening the index.

Each build is a whole process on two cores, with Salton's code already compiled. tantivy keeps
positions and the stored text, as Salton does. Chinese text is timed after the chosen corpus:
its passages as they are, and joined anew to ten times the size, where starting counts for less.
"""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from statistics import median

from bench import child, report
from bench import options as shared
from bench.corpora.larger import larger_corpus
from bench.corpora.mixed import chinese_corpus
from bench.corpus import HEAD_DOCUMENTS, Corpus
from bench.engines import SALTON, module
from bench.files import cleared, megabytes
from bench.timing import seconds

MODULES = {SALTON: SALTON, "tantivy": "tantivy_native"}
OPENINGS = 21


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_engines(parser, ("tantivy",))
    parser.add_argument("--rounds", type=shared.positive, default=2, help="the best one counts")


def _chinese_corpora() -> list[Corpus]:
    return [chinese_corpus(), larger_corpus(chinese_corpus(), 10)]


def _build(name: str, folder: Path, source: Path, *options: str) -> child.Cost:
    command = module(MODULES[name]).build_command(cleared(folder), source, *options)
    return child.run(command)


def _print_builds(options: Namespace, corpus: Corpus, small: Path, scratch: Path) -> None:
    costs: dict[str, list[child.Cost]] = {name: [] for name in options.engines}
    for name in costs:
        _build(name, scratch / f"{name}-small", small)
    for _ in range(options.rounds):
        for name, rounds in costs.items():
            analyzer = ["chinese"] if name != SALTON and corpus in _chinese_corpora() else []
            rounds.append(_build(name, scratch / name, corpus.path, *analyzer))
    figures = {}
    for name, rounds in costs.items():
        open_index = module(MODULES[name]).open_index
        openings = [partial(open_index, scratch / each) for each in (f"{name}-small", name)]
        figures[name] = [
            min(cost.seconds for cost in rounds),
            max(cost.peak_megabytes for cost in rounds),
            megabytes(scratch / name),
            *(1e3 * median(seconds(call) for _ in range(OPENINGS)) for call in openings),
        ]
    rows = [[name, *(f"{value:,.2f}" for value in values)] for name, values in figures.items()]
    if len(figures) == 2:
        rows.append(["salton / tantivy", *report.ratios(figures[SALTON], figures["tantivy"])])
    opening = [f"open {HEAD_DOCUMENTS:,} documents, ms", "open all, ms"]
    title = f"Building {corpus.name}, {corpus.path.stat().st_size / 1e6:,.0f} MB"
    report.table(title, ["engine", "build, s", "peak memory, MB", "disk, MB", *opening], rows)


def run(options: Namespace) -> None:
    child.use_two_cores()
    child.compile_python(SALTON)
    corpus = shared.chosen_corpus(options)
    report.setting(f"{corpus.path.name}, {len(corpus.ids):,} documents")
    for each in dict.fromkeys([corpus, *_chinese_corpora()]):
        with each.scratch() as scratch:
            _print_builds(options, each, each.head(scratch).path, scratch)
