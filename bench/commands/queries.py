"""Time ranked and Boolean queries beside tantivy, PISA, bm25s and SQLite FTS5.

Every engine has the same terms and one thread, and is called the fastest way that it offers.
"""

from argparse import ArgumentParser, Namespace

from bench import options as shared
from bench import report
from bench.cells import QUERIES_PER_CELL, file_cells, query_cells
from bench.comparison import print_comparison, run_cells
from bench.engines import PEERS
from bench.files import progress


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    help = "rank these queries instead: one a line, plain, ID<tab>TEXT, or .jsonl with 'query'"
    parser.add_argument("--query-file", type=shared.existing_file, help=help)
    shared.add_data(parser)
    shared.add_engines(parser, PEERS)
    shared.add_cells(parser, QUERIES_PER_CELL)
    shared.add_index(parser)


def run(options: Namespace) -> None:
    corpus = shared.chosen_corpus(options)
    if options.query_file:
        cells = file_cells(options.query_file, options.queries_per_cell)
    else:
        cells = query_cells(corpus, options.queries_per_cell, options.seed, options.data)
        if not (options.data / "queries").exists():
            progress(f"no query logs in {options.data}: their cells are left out")
    chosen = shared.chosen_cells(options, cells)
    report.setting(shared.describe(options, corpus))
    print_comparison(run_cells(chosen, shared.chosen_engines(options, corpus)))
