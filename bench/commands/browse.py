"""Time steps of scatter/gather, from the query's text to the labels and the typical documents' ids.

Each set is an OR of random words, grown until it has enough hits. No step is taken twice, so none
is answered from memory.
"""

import random
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any

from bench import options as shared
from bench import report, terms
from bench.corpus import Corpus
from bench.engines import SALTON, module

SIZES = (1_000, 10_000, 100_000)


def add_options(parser: ArgumentParser) -> None:
    shared.add_corpus(parser)
    shared.add_index(parser)
    parser.add_argument("--sets", type=shared.positive, default=5, help="how many of each size")
    parser.add_argument("--seed", type=int, default=0, help="draw other words from the corpus")


def _query(index: Any, corpus: Corpus, size: int, generator: random.Random) -> str:
    words: list[str] = []
    for document in corpus.sample(generator):
        choices = terms.split_words(" ".join(corpus.texts(document))) or ["a"]
        word = f'"{generator.choice(choices)}"'
        if index.count(word) <= size / 10:
            words.append(word)
            if index.count(query := " OR ".join(words)) >= size:
                return query
    raise AssertionError("the sample has no end")


def _timed(take_step: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    step = take_step()
    for group in step:
        _ = group.label, group.typical.ids
    return step, time.perf_counter() - start


def _row(name: str, steps: list[tuple[Any, float]]) -> list[str]:
    seconds = [each for _, each in steps]
    documents = median(step.total for step, _ in steps)
    return [name, f"{documents:,.0f}", f"{median(seconds):.3f}", f"{max(seconds):.3f}"]


def run(options: Namespace) -> None:
    corpus, salton = shared.chosen_corpus(options), module(SALTON)
    path = salton.built(corpus, options.keep)
    index = salton.open_index(salton.optimized(path) if options.optimize else path)
    report.setting(shared.describe(options, corpus))
    generator, rows = random.Random(options.seed), []
    index.browse(index.match(_query(index, corpus, min(100, len(index) // 2), generator)))
    for size in (size for size in SIZES if 2 * size <= len(index)):
        queries = [_query(index, corpus, size, generator) for _ in range(options.sets)]
        firsts = [_timed(partial(index.browse, query)) for query in queries]
        seconds = [_timed(partial(step.gather, *step[:2])) for step, _ in firsts]
        rows += _row(f"{size:,} hits", firsts), _row("then its two largest groups", seconds)
    rows.append(_row("the whole index", [_timed(index.browse)]))
    report.table("Seconds for one step", ["set", "documents", "median", "slowest"], rows)
