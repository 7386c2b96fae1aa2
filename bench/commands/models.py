"""Time every ranking model beside Salton's own BM25, on one thread and from the query's text.

Times are processor time, and models are timed warm: some keep numbers from a pass over the index,
and the last table says what that costs. The Boolean cells go to `match`, where the soft models rank
every document that has one of the words, and BM25 only the strict hits.
"""

import time
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path

import salton
from bench import options as shared
from bench import report
from bench.cells import Sampler, make_cell, query_cells
from bench.corpus import Corpus
from bench.engines import Way
from bench.engines import salton as ours
from bench.files import progress
from bench.timing import measure, seconds
from bench.workload import Cell, boolean_query, node

BASE = "bm25"
MODELS = (
    "vector",
    "vector:weighting=ntc.ntc",
    "share",
    "likelihood",
    "probabilistic:rounds=0",
    "probabilistic",
    "inference",
    "fuzzy",
    "fuzzy:p=inf",
    "best",
)
_WARMING_QUERIES = 200


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_data(parser)
    shared.add_cells(parser, 100)
    shared.add_index(parser)
    parser.add_argument("--models", nargs="+", default=MODELS, metavar="MODEL")


def _cells(options: Namespace, corpus: Corpus) -> dict[str, Cell]:
    cells = query_cells(corpus, options.queries_per_cell, options.seed, options.data)
    chosen = {name: cell for name, cell in cells.items() if cell.kind == "search"}
    chosen["and-top10"] = cells["and-top10"]
    chosen["or-top10"] = replace(cells["or-count"], name="or-top10", kind="match")
    nested = (
        boolean_query(node("AND", node("OR", *words[:2]), node("OR", *words[2:])))
        for words in Sampler(corpus, options.seed, "nested").words(4, 4)
    )
    chosen["nested-top10"] = make_cell("nested-top10", "match", nested, options.queries_per_cell)
    return chosen


def _ways(index: salton.Index, model: str, cell: Cell) -> list[Way]:
    ask = partial(getattr(index, cell.kind), model=model, **ours.search_options(cell))
    return [Way(cell.kind, lambda query: ask(query.text).scores)]


def _warm(path: Path, model: str, texts: list[str]) -> tuple[salton.Index, list[str]]:
    """A newly opened index, and the milliseconds of its first and slowest query and of all."""
    index = salton.Index.open(path)
    index.search(texts[0])
    times = [seconds(partial(index.search, text, model=model), time.process_time) for text in texts]
    return index, [f"{1000 * each:,.1f}" for each in (times[0], max(times), sum(times))]


def run(options: Namespace) -> None:
    corpus, names = shared.chosen_corpus(options), list(dict.fromkeys([BASE, *options.models]))
    cells, path = (
        shared.chosen_cells(options, _cells(options, corpus)),
        ours.built(corpus, options.keep),
    )
    path = ours.optimized(path) if options.optimize else path
    salton.warmup()
    report.setting(shared.describe(options, corpus))
    # Another seed, so that the timed queries stay unseen.
    warming = query_cells(corpus, _WARMING_QUERIES, options.seed + 1, options.data)["short-top10"]
    warmed = {name: _warm(path, name, warming.texts) for name in names}
    engines = {name: partial(_ways, index, name) for name, (index, _) in warmed.items()}
    timings = []
    for cell in cells:
        progress(cell.name)
        timings.append(measure(cell, engines, time.thread_time))
    header = ["model", *(cell.name for cell in cells)]
    for title, figure in ("Repeated", "mean"), ("Unseen", "first_mean"):
        means = {name: [getattr(each[name], figure) for each in timings] for name in names}
        rows = [[name, *report.ratios(means[name], means[BASE])] for name in names[1:]]
        base = [f"{BASE}, µs", *map(report.microseconds, means[BASE])]
        report.table(f"{title} queries: mean time over BM25's", header, [base, *rows])
    report.table(
        f"The first {len(warming.texts)} short queries after opening, ms",
        ["model", "first", "slowest", "all"],
        [[name, *figures] for name, (_, figures) in warmed.items()],
    )
