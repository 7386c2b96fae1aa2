"""Time what `salton serve` adds to a search, and load it while commits land.

latency  One client on a kept connection, in turns with the library. Both give the top 10 with ids,
         scores, documents and the total. The time over HTTP includes the client's own work, in the
         standard library, up to the decoded JSON. No best-of is taken.
load     Many clients search without a pause, while this process adds and deletes documents and
         checks that the server shows each commit. Memory is that of the server and its workers.
"""

import random
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from http.client import HTTPException
from itertools import count, islice
from statistics import fmean, median
from typing import Any

from bench import child, report
from bench import options as shared
from bench.cells import QUERIES_PER_CELL, query_cells
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.served import Client, serving
from bench.timing import CHUNK, REPEATS, no_collector, p99, seconds

PARTS = ("latency", "load")
CELLS = ("msmarco-top10", "short-top10", "long-top10")
DOCUMENTS_PER_COMMIT = 20
COMMIT_PAUSE = 0.1
MEMORY_SAMPLES = 6


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_data(parser)
    parser.add_argument("--keep", action="store_true", help="reuse Salton's last index")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--clients", type=shared.positive, default=64)
    parser.add_argument("--seconds", type=shared.positive, default=30, help="for the load")


@no_collector()
def _print_latency(index: Any, client: Client, cells: dict[str, list[str]]) -> None:
    def library(q: str) -> Any:
        results = index.search(q)
        hits = [{"id": hit.id, "score": hit.score, "doc": hit.doc} for hit in results]
        return {"total": results.total, "hits": hits}

    ways = {"GET": partial(client.get, "search"), "POST": partial(client.post, "search")}
    rows = []
    for name, texts in cells.items():
        for text in texts:
            answers = [way(q=text) for way in (library, *ways.values())]
            ranked = [[(hit["id"], hit["score"]) for hit in each["hits"]] for each in answers]
            if ranked != [ranked[0]] * len(ranked):
                raise SystemExit(f"the server and the library differ on {text!r}")
        times: dict[str, list[float]] = {way: [] for way in ("library", *ways)}
        for start in list(range(0, len(texts), CHUNK)) * REPEATS:
            for way, call in ({"library": library} | ways).items():
                times[way] += [seconds(partial(call, q=text)) for text in texts[start:][:CHUNK]]
        for way in ways:
            added = [own - base for own, base in zip(times[way], times["library"], strict=True)]
            figures = fmean(times["library"]), fmean(times[way]), fmean(added), median(added)
            rows.append([f"{name}, {way}", *map(report.microseconds, (*figures, p99(added)))])
    header = ["cell", "library", "HTTP", "added, mean", "added, median", "added, p99"]
    report.table("One search, µs", header, rows)


def _search_until(end: float, port: int, texts: list[str], seed: int) -> tuple[list[float], Any]:
    chance, times, errors = random.Random(seed), [], Counter()
    with closing(Client(port)) as client:
        while time.monotonic() < end:
            try:
                times.append(seconds(partial(client.get, "search", q=chance.choice(texts))))
            except (OSError, HTTPException, ValueError) as error:
                errors[repr(error)] += 1
                client.close()
    return times, errors


def _commit_until(end: float, port: int, index: Any, corpus: Corpus) -> int:
    """Each commit adds documents, and deletes half of those of the commit before."""
    sample, numbers = corpus.sample(random.Random(0)), count(10**12)
    earlier, commits = [], 0
    with closing(Client(port)) as client:
        while time.monotonic() < end:
            batch = islice(sample, DOCUMENTS_PER_COMMIT)
            documents = [each | {"id": index.id_type(next(numbers))} for each in batch]
            with index.transaction() as changes:
                changes.add(documents)
                changes.delete(earlier[::2])
            earlier, commits = [each["id"] for each in documents], commits + 1
            client.get("get", id=earlier[-1])
            time.sleep(COMMIT_PAUSE)
    return commits


def _print_load(options: Namespace, corpus: Corpus, index: Any, server: Any, texts: Any) -> None:
    (process, port), start = server, time.monotonic()
    end, memory = start + options.seconds, []
    with ThreadPoolExecutor(options.clients + 1) as threads:
        commits = threads.submit(_commit_until, end, port, index, corpus)
        outcomes = threads.map(partial(_search_until, end, port, texts), range(options.clients))
        for step in range(MEMORY_SAMPLES + 1):
            due = step * options.seconds / MEMORY_SAMPLES
            time.sleep(max(0, start + due - time.monotonic()))
            memory.append((f"{due:.0f} s", f"{child.anonymous_bytes(process) / 1e6:.1f}"))
        each_time, each_error = zip(*outcomes, strict=True)
    times, errors = [one for own in each_time for one in own], sum(each_error, Counter())
    counts = commits.result(), len(times), errors.total(), round(len(times) / options.seconds)
    row = [*(f"{each:,}" for each in counts), *(f"{1e3 * of(times):.0f}" for of in (median, p99))]
    header = ["commits", "searches", "errors", "a second", "median, ms", "p99, ms"]
    report.table(f"{options.clients} clients for {options.seconds} s", header, [row])
    after, megabytes = zip(*memory, strict=True)
    report.table("Anonymous memory under that load", ["after", *after], [["MB", *megabytes]])
    if errors:
        raise SystemExit(f"errors: {dict(errors)}")


def run(options: Namespace) -> None:
    child.use_two_cores()
    corpus, salton = shared.chosen_corpus(options), module(SALTON)
    cells = query_cells(corpus, QUERIES_PER_CELL, data=options.data)
    texts = {name: cells[name].texts for name in CELLS if name in cells}
    path = salton.built(corpus, options.keep)
    report.setting(f"{corpus.path.name}, {len(corpus.ids):,} documents")
    with corpus.scratch() as scratch:
        index = salton.open_index(salton.copied(path, scratch / "served"))
        with serving(index.path) as server:
            if "latency" in options.parts:
                with closing(Client(server[1])) as client:
                    _print_latency(index, client, texts)
            if "load" in options.parts:
                every = [text for own in texts.values() for text in own]
                _print_load(options, corpus, index, server, every)
