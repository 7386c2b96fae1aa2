"""Time small commits, queries after many edits, and `search_many` on two threads.

commit   One new document at a time into the whole corpus, durably, in turns with tantivy, whose
         writer stays open and whose reader is not reloaded.
edits    The corpus's last documents arrive in small commits, each of which also deletes its part
         of a random tenth of the corpus. The fresh index holds the documents that are left.
threads  Queries a second over the ranked cells.
"""

import json
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median

from bench import child, report
from bench import options as shared
from bench.cells import QUERIES_PER_CELL, query_cells
from bench.comparison import print_slowdown, run_cells
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.files import Document, progress, write_documents
from bench.timing import REPEATS, no_collector, p99, seconds
from bench.workload import Cell

PARTS = ("commit", "edits", "threads")
TIMED_COMMITS = 200
ADDED_PER_COMMIT = 5
DELETED_SHARE = 0.1
BATCH = 3_000


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_data(parser)
    shared.add_engines(parser, ("tantivy",))
    shared.add_cells(parser, QUERIES_PER_CELL)
    parser.add_argument("--keep", action="store_true", help="reuse Salton's unedited index")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--commits", type=shared.positive, default=1_000, help="for the edits")


def _tantivy_commit(corpus: Corpus, folder: Path) -> Callable[[Document], object]:
    index = module("tantivy_native").build(folder, corpus.path)
    index.config_reader("manual")
    writer = index.writer(num_threads=1)

    def commit(document: Document) -> None:
        writer.add_json(json.dumps(document))
        writer.commit()

    return commit


def _print_commits(options: Namespace, corpus: Corpus, scratch: Path) -> None:
    commits = {}
    if SALTON in options.engines:
        salton = module(SALTON)
        index = salton.open_index(salton.copied(salton.index_path(corpus), scratch / "commits"))
        commits[SALTON] = lambda document: index.add([document])
    if "tantivy" in options.engines:
        commits["tantivy"] = _tantivy_commit(corpus, scratch / "tantivy")
    times: dict[str, list[float]] = {name: [] for name in commits}
    documents = islice(corpus.sample(random.Random(options.seed)), TIMED_COMMITS + 1)
    for number, document in enumerate(documents):
        new_id = f"new-{number}" if isinstance(document.get("id"), str) else 10**12 + number
        for name, commit in commits.items():
            times[name].append(seconds(partial(commit, document | {"id": new_id})))
    # The first commit loads code.
    rows = [
        [name, *(f"{1e3 * summary(each[1:]):.2f}" for summary in (fmean, median, p99))]
        for name, each in times.items()
    ]
    report.table("A commit of one document, ms", ["engine", "mean", "median", "p99"], rows)


def _index_of(documents: list[Document], folder: Path) -> Path:
    write_documents(source := folder.with_suffix(".jsonl"), documents)
    module(SALTON).build(Corpus(source), folder)
    return folder


def _edited_and_fresh(options: Namespace, corpus: Corpus, scratch: Path) -> tuple[Path, Path]:
    documents = [document | {"id": str(row)} for row, document in enumerate(corpus.documents())]
    commits = options.commits
    early = max(len(documents) - ADDED_PER_COMMIT * commits, len(documents) // 2)
    deleted = random.Random(options.seed).sample(range(early), int(DELETED_SHARE * len(documents)))
    edited = _index_of(documents[:early], scratch / "edited")
    progress(f"making {commits:,} commits")
    with module(SALTON).open_index(edited) as index:
        for number in range(commits):
            with index.transaction() as transaction:
                transaction.add(documents[early + number :: commits])
                transaction.delete([str(row) for row in deleted[number::commits]])
        progress(f"they left {len(index.info()['segments'])} segments")
    gone = set(deleted)
    left = [document for row, document in enumerate(documents) if row not in gone]
    return edited, _index_of(left, scratch / "fresh")


def _print_edits(options: Namespace, corpus: Corpus, cells: list[Cell], scratch: Path) -> None:
    edited, fresh = map(module(SALTON).engine, _edited_and_fresh(options, corpus, scratch))
    rows = run_cells(cells, {"fresh": fresh, "edited": edited})
    title = f"After {options.commits:,} commits and {DELETED_SHARE:.0%} deletes"
    print_slowdown(title, rows, "fresh", "edited")


@no_collector()
def _print_threads(corpus: Corpus, cells: list[Cell]) -> None:
    salton = module(SALTON)
    index = salton.open_index(salton.index_path(corpus))

    def search(cell: Cell, texts: list[str], threads: int) -> object:
        batch = index.search_many(texts, threads=threads, **salton.search_options(cell))
        return [results.scores for results in batch]

    rows = []
    for cell in (cell for cell in cells if cell.kind == "search"):
        texts = cell.texts * max(1, BATCH // len(cell.texts))
        rounds = [
            [seconds(partial(search, cell, texts, threads)) for threads in (1, 2)]
            for _ in range(REPEATS)
        ]
        one, two = (len(texts) / min(times) for times in zip(*rounds, strict=True))
        rows.append([cell.name, f"{one:,.0f}", f"{two:,.0f}", report.times(two / one)])
    report.table("`search_many`, queries a second", ["cell", "1 thread", "2 threads", "gain"], rows)


def run(options: Namespace) -> None:
    child.use_two_cores()
    corpus = shared.chosen_corpus(options)
    cells = query_cells(corpus, options.queries_per_cell, options.seed, options.data)
    chosen = shared.chosen_cells(options, cells)
    report.setting(f"{corpus.path.name}, {len(corpus.ids):,} documents")
    parts = set(options.parts)
    if SALTON not in options.engines:
        parts &= {"commit"}
    elif parts & {"commit", "threads"}:
        module(SALTON).built(corpus, options.keep)
    # Threads go first and commits last, because tantivy merges in the background.
    with corpus.scratch() as scratch:
        if "threads" in parts:
            _print_threads(corpus, chosen)
        if "edits" in parts:
            _print_edits(options, corpus, chosen, scratch)
        if "commit" in parts:
            _print_commits(options, corpus, scratch)
