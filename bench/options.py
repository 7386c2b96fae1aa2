"""Options that several benchmarks share, and what they stand for."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from bench.corpora.speed import speed_corpus
from bench.corpus import Corpus
from bench.engines import PEERS, SALTON, WITH_IDS, Engine, module
from bench.files import DATA
from bench.workload import Cell


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise ArgumentTypeError(f"no such file: {text}")
    return Path(text)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def add_corpus(parser: ArgumentParser) -> None:
    help = "any JSON Lines file (default: the speed corpus, made if missing)"
    parser.add_argument("--corpus", type=existing_file, help=help)


def add_data(parser: ArgumentParser) -> None:
    help = "the folder with queries/ and collections/ (default: ../shared/data)"
    parser.add_argument("--data", type=Path, default=DATA, help=help)


def add_engines(parser: ArgumentParser, peers: Sequence[str]) -> None:
    names = [SALTON, *peers]
    parser.add_argument("--engines", nargs="+", choices=names, default=names)


def add_cells(parser: ArgumentParser, count: int) -> None:
    help = "names of cells, or patterns such as '*-top10' (default: all)"
    parser.add_argument("--cells", nargs="+", default=["*"], metavar="CELL", help=help)
    parser.add_argument("--queries-per-cell", type=positive, default=count, metavar="N")
    parser.add_argument("--seed", type=int, default=0, help="draw other queries from the corpus")


def add_index(parser: ArgumentParser) -> None:
    parser.add_argument("--keep", action="store_true", help="reuse Salton's last index")
    parser.add_argument("--optimize", action="store_true", help="time an optimised copy of it")


def chosen_corpus(options: Namespace) -> Corpus:
    return Corpus(options.corpus) if options.corpus else speed_corpus()


def chosen_cells(options: Namespace, cells: dict[str, Cell]) -> list[Cell]:
    for pattern in options.cells:
        if not any(fnmatch(name, pattern) for name in cells):
            raise SystemExit(f"no cell matches {pattern!r}; choose from {', '.join(cells)}")
    patterns = options.cells
    return [cell for name, cell in cells.items() if any(fnmatch(name, each) for each in patterns)]


def chosen_engines(options: Namespace, corpus: Corpus) -> dict[str, Engine]:
    """Salton comes first, so that the others are checked against it."""
    engines = {}
    if SALTON in options.engines:
        salton = module(SALTON)
        path = salton.built(corpus, options.keep)
        if options.optimize:
            path = salton.optimized(path)
        engines = {SALTON: salton.engine(path), WITH_IDS: salton.engine(path, with_ids=True)}
    peers = [name for name in PEERS if name in options.engines]
    return engines | {name: module(name).prepare(corpus) for name in peers}


def describe(options: Namespace, corpus: Corpus) -> str:
    optimized = ", Salton's index optimised" if options.optimize else ""
    return f"{corpus.path.name}, {len(corpus.ids):,} documents, seed {options.seed}{optimized}"
