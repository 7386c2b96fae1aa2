"""Options that several benchmarks share, and what they stand for."""

import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from bench.corpora.larger import larger_corpus
from bench.corpora.mixed import chinese_corpus, mixed_corpus
from bench.corpora.speed import speed_corpus
from bench.corpus import Corpus
from bench.engines import BATCHES, PEERS, SALTON, Engine, Way, module
from bench.files import DATA, bring_into_memory
from bench.timing import Clock
from bench.workload import Cell

_CORPORA = {
    "speed": speed_corpus,
    "mixed": mixed_corpus,
    "chinese": chinese_corpus,
    "tenfold": lambda: larger_corpus(speed_corpus(), 10),
}


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise ArgumentTypeError(f"no such file: {text}")
    return Path(text)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError("must be at least 1")
    return int(text)


def add_corpus(parser: ArgumentParser) -> None:
    help = f"{', '.join(_CORPORA)}, a judged collection such as npl, or any JSON Lines file"
    parser.add_argument("--corpus", default="speed", help=f"{help} (default: speed)")


def add_data(parser: ArgumentParser) -> None:
    help = "the folder with queries/ and collections/ (default: ../shared/data)"
    parser.add_argument("--data", type=Path, default=DATA, help=help)


def add_engines(parser: ArgumentParser, peers: Sequence[str], default: Sequence[str] = ()) -> None:
    names = [SALTON, *peers]
    parser.add_argument(
        "--engines", nargs="+", choices=names, default=[SALTON, *(default or peers)]
    )


def add_clock(parser: ArgumentParser) -> None:
    help = "use processor time, for a busy machine; reading it adds a little to each call"
    parser.add_argument("--cpu-time", action="store_true", help=help)


def add_cells(parser: ArgumentParser, count: int) -> None:
    help = "names of cells, or patterns such as '*-top10' (default: all)"
    parser.add_argument("--cells", nargs="+", default=["*"], metavar="CELL", help=help)
    parser.add_argument("--queries-per-cell", type=positive, default=count, metavar="N")
    parser.add_argument("--seed", type=int, default=0, help="draw other queries from the corpus")


def add_index(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--keep", action="store_true", help="reuse Salton's last index, though its source changed"
    )
    parser.add_argument("--optimize", action="store_true", help="time an optimised copy of it")


def chosen_corpus(options: Namespace) -> Corpus:
    if options.corpus in _CORPORA:
        return _CORPORA[options.corpus]()
    judged = getattr(options, "data", DATA) / "collections" / options.corpus / "corpus.jsonl"
    for path in Path(options.corpus), judged:
        if path.is_file():
            return Corpus(path)
    raise SystemExit(f"no corpus {options.corpus!r}: give a file, or one of {', '.join(_CORPORA)}")


def chosen_clock(options: Namespace) -> Clock:
    return time.process_time if options.cpu_time else time.perf_counter


def chosen_cells(options: Namespace, cells: dict[str, Cell]) -> list[Cell]:
    for pattern in options.cells:
        if not any(fnmatch(name, pattern) for name in cells):
            raise SystemExit(f"no cell matches {pattern!r}; choose from {', '.join(cells)}")
    patterns = options.cells
    return [cell for name, cell in cells.items() if any(fnmatch(name, each) for each in patterns)]


def _from_memory(engine: Engine, paths: list[Path], cell: Cell) -> list[Way]:
    """Some peers load their indexes whole. No other is to wait for the disk in its first pass."""
    bring_into_memory(paths)
    return engine(cell)


def peer(name: str, corpus: Corpus) -> Engine:
    engine = module(name).prepare(corpus)
    paths = list(corpus.peers_folder.glob(f"{name}-*"))
    # These two read their documents from the corpus's own file.
    return partial(_from_memory, engine, [corpus.path] if name in ("bm25s", "bm25q") else paths)


def chosen_engines(options: Namespace, corpus: Corpus) -> dict[str, Engine]:
    """Salton comes first, so that the others are checked against it."""
    engines = {}
    if SALTON in options.engines:
        salton = module(SALTON)
        path = salton.built(corpus, options.keep)
        if options.optimize:
            path = salton.optimized(path)
        engines = {
            SALTON: partial(_from_memory, salton.engine(path), [path]),
            BATCHES: salton.batch_engine(path),
        }
    peers = [name for name in PEERS if name in options.engines]
    return engines | {name: peer(name, corpus) for name in peers}


def describe(options: Namespace, corpus: Corpus) -> str:
    facts = [corpus.name, f"{len(corpus.ids):,} documents"]
    if getattr(options, "seed", 0):
        facts.append(f"seed {options.seed}")
    if options.optimize:
        facts.append("Salton's index optimised")
    if getattr(options, "cpu_time", False):
        facts.append("processor time")
    if set(getattr(options, "engines", ())) & set(PEERS):
        facts.append(f"{corpus.drift():.2%} of the peers' terms out of date")
    return ", ".join(facts)
