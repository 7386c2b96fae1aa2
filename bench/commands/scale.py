"""Build and query at ten times the corpus: time, peak memory and size.

The larger corpus is the corpus and nine altered copies, in which halves of passages from one source
are joined anew and a quarter of the rare words are respelled, so that the vocabulary about triples.
bench/corpora/larger.py has the details.
"""

from argparse import ArgumentParser, Namespace

from bench import child, report
from bench import options as shared
from bench.cells import query_cells
from bench.comparison import print_slowdown, run_cells
from bench.corpora import larger
from bench.engines import SALTON, module
from bench.files import megabytes


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_data(parser)
    shared.add_cells(parser, 100)
    parser.add_argument("--factor", type=int, choices=range(2, 101), default=10, metavar="N")
    parser.add_argument("--memory", metavar="SIZE", help="Salton's budget (default: its own)")


def run(options: Namespace) -> None:
    child.use_two_cores()
    salton = module(SALTON)
    base = shared.chosen_corpus(options)
    cells = query_cells(base, options.queries_per_cell, options.seed, options.data)
    chosen = shared.chosen_cells(options, cells)
    corpora = {"1x": base, f"{options.factor}x": larger.larger_corpus(base, options.factor)}
    report.setting(f"{base.path.name}, {len(base.ids):,} documents, and {options.factor} times it")
    budget = ["--memory", options.memory] if options.memory else []
    with base.scratch() as scratch:
        salton.build(base.head(scratch), scratch / "compiled")
        figures = {
            name: [*salton.build(corpus, scratch / name, *budget), megabytes(scratch / name)]
            for name, corpus in corpora.items()
        }
        rows = [[name, *(f"{value:,.1f}" for value in each)] for name, each in figures.items()]
        small, large = figures.values()
        rows.append(["growth", *report.ratios(large, small)])
        report.table("Building", ["corpus", "build, s", "peak memory, MB", "disk, MB"], rows)
        engines = {name: salton.engine(scratch / name) for name in corpora}
        print_slowdown("The same queries", run_cells(chosen, engines, check=False), *corpora)
