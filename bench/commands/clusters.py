"""What `optimize` chooses and gains, and what a budget of clusters loses.

sizes     the cost model's cluster size beside the measured best, and the fit of its constants
requests  a layout fitted to the start of a query log, on its later queries and on other kinds
budget    recall against time, when a search may open only some clusters
"""

from argparse import ArgumentParser, Namespace

from bench import options as shared
from bench import report

PARTS = ("sizes", "requests", "budget")


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("part", choices=PARTS)
    shared.add_corpus(parser)
    shared.add_data(parser)
    help = "queries in the order that they were asked (default: terabyte05.txt in the data)"
    parser.add_argument("--query-file", type=shared.existing_file, help=help)
    parser.add_argument("--queries-per-cell", type=shared.positive, default=2000, metavar="N")
    parser.add_argument("--seed", type=int, default=0, help="draw other queries from the corpus")
    parser.add_argument("--keep", action="store_true", help="reuse Salton's last index")


def run(options: Namespace) -> None:
    from bench import clusters

    corpus = shared.chosen_corpus(options)
    report.setting(f"{corpus.path.name}, {len(corpus.ids):,} documents, seed {options.seed}")
    with corpus.scratch() as folder:
        getattr(clusters.Study(corpus, folder, options), options.part)()
