"""Two shards on Dask: a batch on two workers against one, and each verb against one index.

Each worker is a process with one thread. The scheduler runs in the client's process, and all
listen on 127.0.0.1. A batch's time runs from the texts to every hit's id and score, and is the best
of several runs. A single call's is the median over different queries, which have all been asked
once before. Every answer is checked against the unsharded index. What that index gains from a
second thread shows how much the machine's second core is worth.
"""

import os
import shutil
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import salton
from bench import child, report
from bench import options as shared
from bench.cells import LONG, SHORT, Sampler
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.files import cleared, megabytes, progress, read_lines, write_lines
from bench.served import local_cluster
from bench.timing import seconds

_FILES = 8
_SHARDS = 2
_RUNS = 3
_SINGLE_QUERIES = 30
_SECONDS_FOR_A_VERB = 0.2
_MEDICAL = "asthma in children", "heart diseases", "lung neoplasms", "aspirin", "virus diseases"

Ask = Callable[[Any, str], Any]


def _joined(operator: str, text: str) -> str:
    return f" {operator} ".join(f'"{word}"' for word in text.split())


def _ovid(index: Any, text: str) -> list[int]:
    lines = [*(f'"{word}".mp.' for word in text.split()), f"or/1-{len(text.split())}"]
    return [row.count for row in index.strategy(lines, dialect="ovid")]


def _similar(index: Any, text: str) -> list[Any]:
    return [index.similar(id).ids for id in index.search(text, 1).ids]


_VERBS: dict[str, Ask] = {
    "search": lambda index, text: index.search(text).ids,
    "search, documents": lambda index, text: [hit.doc for hit in index.search(text)],
    "search, total": lambda index, text: index.search(text).total,
    "search, sorted": lambda index, text: index.search(text, sort="-id").ids,
    "search, feedback": lambda index, text: index.search(text, feedback=10).ids,
    "search, best model": lambda index, text: index.search(text, model="best").ids,
    "search, then similar": _similar,
    "find": lambda index, text: index.find(text).ids,
    "find, with a typo": lambda index, text: index.find(f"{text}x ").ids,
    "match": lambda index, text: index.match(_joined("AND", text), 10).ids,
    "count": lambda index, text: index.count(_joined("OR", text)),
    "strategy": _ovid,
    "explain": lambda index, text: index.explain(_joined("AND", text)).total,
    "complete": lambda index, text: index.complete(text[:3]),
    "suggest": lambda index, text: index.suggest(f"{text}x", ranked=True),
    "related": lambda index, text: index.related(text.split()[0]),
}


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_data(parser)
    parser.add_argument("--queries", type=shared.positive, default=5000, metavar="N")
    parser.add_argument("--keep", action="store_true", help="reuse the last indexes")


def _build(corpus: Corpus, path: Path, cluster: Any) -> None:
    from salton.distributed import ShardedIndex

    progress(f"making {path}")
    with corpus.scratch() as scratch:
        lines = list(read_lines(corpus.path))
        files = [scratch / f"{number}.jsonl" for number in range(_FILES)]
        for number, file in enumerate(files):
            write_lines(file, lines[number::_FILES])
        ShardedIndex.build(scratch / "warm", corpus.head(scratch).path, cluster).close()
        taken = seconds(partial(ShardedIndex.build, cleared(path), files, cluster, shards=_SHARDS))
    row = [f"{_FILES} files, two workers", f"{taken:,.1f}", f"{megabytes(path):,.0f}"]
    report.table("Building", ["input", "build, s", "disk, MB"], [row])


def _require_same(name: str, answers: Sequence[Any]) -> None:
    if any(each != answers[0] for each in answers):
        raise SystemExit(f"{name}: the shards' answers differ from one index's")


def _batch(index: Any, texts: list[str], k: int, threads: int) -> tuple[float, Any]:
    """Seconds a query, and the answers."""

    def answers() -> list[tuple[list[Any], bytes]]:
        found = index.search_many(texts, k, threads=threads)
        return [(results.ids, results.scores.tobytes()) for results in found]

    expected = answers()
    return min(seconds(answers) for _ in range(_RUNS)) / len(texts), expected


def _batch_row(name: str, texts: list[str], k: int, single: Any, sharded: Any) -> list[Any]:
    timed = [_batch(index, texts, k, threads) for index in (single, sharded) for threads in (1, 2)]
    (own, threaded, one, two), answers = zip(*timed, strict=True)
    _require_same(name, answers)
    gains = report.times(one / two), report.times(own / threaded)
    return [name, len(texts), *map(report.microseconds, (own, one, two)), *gains]


def _verb_row(name: str, ask: Ask, texts: Sequence[str], indexes: list[Any]) -> list[str]:
    """The last of the indexes is on the cluster."""
    cluster, asked, end = indexes[-1]._cluster, [], time.perf_counter() + _SECONDS_FOR_A_VERB
    with patch.object(cluster, "ask", wraps=cluster.ask) as trips:
        for text in texts:
            if len(asked) < len(_MEDICAL) or time.perf_counter() < end:
                _require_same(name, [ask(index, text) for index in indexes])
                asked.append(text)
    times = [median(seconds(partial(ask, index, text)) for text in asked) for index in indexes]
    return [name, *(f"{1000 * each:.2f}" for each in times), f"{trips.call_count / len(asked):.1f}"]


def _linked(path: Path, scratch: Path) -> Path:
    """A copy that can take a thesaurus. A commit changes no file, so the two can share them."""
    return shutil.copytree(path, scratch / path.name, copy_function=os.link)


def run(options: Namespace) -> None:
    from salton.distributed import ShardedIndex

    child.use_two_cores()
    corpus = shared.chosen_corpus(options)
    report.setting(f"{corpus.name}, {len(corpus.ids):,} documents, {_SHARDS} shards")
    unsharded = module(SALTON).built(corpus, options.keep)
    path = unsharded.with_name("shards")

    def drawn(words: tuple[int, int], count: int) -> list[str]:
        queries = Sampler(corpus, 0, f"shards {words}").free_text(*words)
        return [query.text for query in islice(queries, count)]

    short, long = drawn(SHORT, options.queries), drawn(LONG, options.queries // 5 + 1)
    cells = {"short-top10": (short, 10), "long-top10": (long, 10)}
    cells["short-top1000"] = short[: len(long)], 1000
    with corpus.scratch() as scratch, local_cluster(2) as cluster:
        if not (options.keep and path.exists()):
            _build(corpus, path, cluster)
        single, path = salton.Index.open(_linked(unsharded, scratch)), _linked(path, scratch)
        with ShardedIndex.open(path) as alone, ShardedIndex.open(path, cluster) as sharded:
            header = ["cell", "queries", "one index, one thread", "one worker", "two workers"]
            report.table(
                "A batch, microseconds a query",
                [*header, "speed-up", "one index's, from a second thread"],
                [_batch_row(name, *cell, single, sharded) for name, cell in cells.items()],
            )
            indexes, texts = [single, alone, sharded], short[:_SINGLE_QUERIES]
            rows = [_verb_row(name, ask, texts, indexes) for name, ask in _VERBS.items()]
            mesh = salton.read_thesaurus(options.data / "review" / "mtrees2019.bin.gz")
            for index in single, alone:
                index.set_thesaurus(mesh)
            rows.append(_verb_row("search, with MeSH", _VERBS["search"], _MEDICAL, indexes))
    header = ["call", "one index", "shards, no cluster", "two workers", "round trips"]
    report.table("One call at a time, median milliseconds", header, rows)
