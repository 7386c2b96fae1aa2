"""Two shards on Dask: a batch on two workers against one, and the overhead of a single query.

Each worker is a process with one thread. The scheduler runs in the client's process, and all
listen on 127.0.0.1. A batch's time runs from the texts to every hit's id and score, and is the best
of several runs. Every answer is checked against the unsharded index. What that index gains from a
second thread shows how much the machine's second core is worth.
"""

import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from bench import child, report
from bench import options as shared
from bench.cells import LONG, SHORT, Sampler
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.files import cleared, megabytes, progress, read_lines, write_lines
from bench.served import local_cluster

_FILES = 8
_SHARDS = 2
_RUNS = 5
_SINGLE_QUERIES = 100


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    parser.add_argument("--queries", type=shared.positive, default=5000, metavar="N")
    parser.add_argument("--keep", action="store_true", help="reuse the last indexes")


def _timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def _build(corpus: Corpus, path: Path) -> None:
    from salton.distributed import ShardedIndex

    progress(f"making {path}")
    with corpus.scratch() as scratch, local_cluster(2) as cluster:
        lines = list(read_lines(corpus.path))
        files = [scratch / f"{number}.jsonl" for number in range(_FILES)]
        for number, file in enumerate(files):
            write_lines(file, lines[number::_FILES])
        ShardedIndex.build(scratch / "warm", corpus.head(scratch).path, cluster).close()
        seconds, index = _timed(
            partial(ShardedIndex.build, cleared(path), files, cluster, shards=_SHARDS)
        )
        index.close()
    row = [f"{_FILES} files, two workers", f"{seconds:,.1f}", f"{megabytes(path):,.0f}"]
    report.table("Building", ["input", "build, s", "disk, MB"], [row])


def _batch(index: Any, texts: list[str], k: int, **options: Any) -> tuple[float, Any]:
    """Seconds a query, and the answers."""

    def answers() -> list[tuple[list[Any], bytes]]:
        found = index.search_many(texts, k, **options)
        return [(results.ids, results.scores.tobytes()) for results in found]

    expected = answers()
    return min(_timed(answers)[0] for _ in range(_RUNS)) / len(texts), expected


def _latencies(index: Any, texts: list[str]) -> dict[str, float]:
    calls = {
        "search, top 10": lambda text: index.search(text).ids,
        "search and its documents": lambda text: [hit.doc for hit in index.search(text)],
        "count": lambda text: index.count(" OR ".join(f'"{word}"' for word in text.split())),
    }
    return {
        name: median(_timed(partial(call, text))[0] for text in texts)
        for name, call in calls.items()
    }


def run(options: Namespace) -> None:
    from salton.distributed import ShardedIndex

    child.use_two_cores()
    corpus, salton = shared.chosen_corpus(options), module(SALTON)
    report.setting(f"{corpus.path.name}, {len(corpus.ids):,} documents, {_SHARDS} shards")
    single = salton.open_index(salton.built(corpus, options.keep))
    path = salton.index_path(corpus).with_name("shards")
    if not (options.keep and path.exists()):
        _build(corpus, path)

    def drawn(words: tuple[int, int], count: int) -> list[str]:
        queries = Sampler(corpus, 0, f"shards {words}").free_text(*words)
        return [query.text for query, _ in zip(queries, range(count), strict=False)]

    short, long = drawn(SHORT, options.queries), drawn(LONG, options.queries // 5 + 1)
    cells = {"short-top10": (short, 10), "long-top10": (long, 10)}
    cells["short-top1000"] = short[: len(long)], 1000
    plain = {name: _batch(single, *cell, threads=1) for name, cell in cells.items()}
    seconds = {name: [plain[name][0]] for name in cells}
    threaded = {name: _batch(single, *cell, threads=2)[0] for name, cell in cells.items()}
    for workers in (1, 2):
        with local_cluster(workers) as cluster, ShardedIndex.open(path, cluster) as sharded:
            for name, cell in cells.items():
                each, answers = _batch(sharded, *cell)
                if answers != plain[name][1]:
                    raise SystemExit(f"{name}: the shards' answers differ from one index's")
                seconds[name].append(each)
            if workers == 2:
                remote = _latencies(sharded, short[:_SINGLE_QUERIES])
    report.table(
        "A batch, microseconds a query",
        [
            "cell",
            "queries",
            "one index, one thread",
            "one worker",
            "two workers",
            "speed-up",
            "one index's, from a second thread",
        ],
        [
            [
                name,
                len(cells[name][0]),
                *map(report.microseconds, row),
                report.times(row[1] / row[2]),
                report.times(row[0] / threaded[name]),
            ]
            for name, row in seconds.items()
        ],
    )
    report.table(
        "One query at a time, median milliseconds",
        ["call", "one index", "two workers", "overhead"],
        [
            [name, *(f"{1000 * each:.2f}" for each in (own, remote[name], remote[name] - own))]
            for name, own in _latencies(single, short[:_SINGLE_QUERIES]).items()
        ],
    )
