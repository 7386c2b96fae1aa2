"""The cells of the query benchmark. To profile with them:

    from bench.cells import query_cells
    cell = query_cells()["short-top10"]     # cell.texts, cell.kind, cell.k, cell.stopwords

"Short" is two to four different words of one passage and "long" is twenty, none a stop word; the
AND, OR and NOT cells use short ones. A phrase is two to four neighbouring words of a passage, stop
words included.
"""

import json
import random
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from bench.corpora.speed import speed_corpus
from bench.corpus import Corpus
from bench.files import DATA, read_lines
from bench.terms import STOPWORDS, split_words
from bench.workload import Cell, Kind, Operator, Query, boolean_query, node

QUERIES_PER_CELL = 300
TRIAL_QUERIES = 40
SHORT, LONG = (2, 4), (20, 20)
_PATIENCE = 10_000


class Sampler:
    """Seeded words from a corpus's passages. Each stream ends if the corpus cannot supply it."""

    def __init__(self, corpus: Corpus, seed: int, name: str) -> None:
        self.corpus = corpus
        self.random = random.Random(f"{seed} {name}")

    def words(self, fewest: int, most: int) -> Iterator[list[str]]:
        for passage in self._passages():
            content = [word for word in dict.fromkeys(passage) if _is_content(word)]
            if len(content) >= most:
                yield self.random.sample(content, self.random.randint(fewest, most))

    def runs(self, fewest: int, most: int) -> Iterator[list[str]]:
        for passage in self._passages():
            length = self.random.randint(fewest, most)
            if len(passage) >= length:
                start = self.random.randint(0, len(passage) - length)
                run = passage[start : start + length]
                if all(map(_is_plain, run)) and any(map(_is_content, run)):
                    yield run

    def free_text(self, fewest: int, most: int) -> Iterator[Query]:
        return (Query(" ".join(words)) for words in self.words(fewest, most))

    def joined(self, operator: Operator) -> Iterator[Query]:
        found = self.runs(*SHORT) if operator == "phrase" else self.words(*SHORT)
        return (boolean_query(node(operator, *words)) for words in found)

    def _passages(self) -> Iterator[list[str]]:
        for document in islice(self.corpus.sample(self.random), _PATIENCE):
            yield split_words(max(self.corpus.texts(document), key=len, default=""))


def _is_plain(word: str) -> bool:
    return word.isascii() and word.isalnum()


def _is_content(word: str) -> bool:
    return _is_plain(word) and word not in STOPWORDS


def read_queries(path: Path) -> list[Query]:
    """One query a line: plain, after an id and a tab, or as JSON with a "query" key.

    Of the benchmark game's tagged queries, only the unions are free text.
    """
    texts = []
    for line in filter(str.strip, read_lines(path)):
        if path.suffix != ".jsonl":
            texts.append(line.split("\t")[-1])
        elif "union" in (record := json.loads(line)).get("tags", ["union"]):
            texts.append(record["query"])
    return [Query(text) for text in texts if split_words(text)]


def make_cell(
    name: str,
    kind: Kind,
    queries: Iterable[Query],
    count: int,
    k: int = 10,
    stopwords: frozenset[str] | None = None,
) -> Cell:
    """Hold the first queries back for the trial, so that the others are unseen when timed."""
    pool = list(islice(queries, count + TRIAL_QUERIES))
    held = min(TRIAL_QUERIES, max(len(pool) - count, len(pool) // 8))
    return Cell(name, kind, pool[held:], pool[:held] or pool[:1], k, stopwords)


def _ranked_cells(
    name: str, queries: Iterable[Query], count: int, stopwords: frozenset[str] | None = None
) -> list[Cell]:
    pool = list(islice(queries, count + TRIAL_QUERIES))
    return [make_cell(f"{name}-top{k}", "search", pool, count, k, stopwords) for k in (10, 1000)]


def by_name(cells: Iterable[Cell]) -> dict[str, Cell]:
    return {cell.name: cell for cell in cells if cell.queries}


def file_cells(path: Path, count: int = QUERIES_PER_CELL) -> dict[str, Cell]:
    return by_name(_ranked_cells("file", read_queries(path), count))


def query_cells(
    corpus: Corpus | None = None, count: int = QUERIES_PER_CELL, seed: int = 0, data: Path = DATA
) -> dict[str, Cell]:
    """The cells of the two query logs are there only if `data` has the logs."""
    corpus = corpus or speed_corpus()
    cells = []
    if (game := data / "queries" / "benchmark-game.jsonl").exists():
        cells += _ranked_cells("game", read_queries(game), count, frozenset())
    if (marco := data / "queries" / "msmarco-dev.tsv").exists():
        cells += _ranked_cells("msmarco", read_queries(marco), count)
    for name, lengths in ("short", SHORT), ("long", LONG):
        cells += _ranked_cells(name, Sampler(corpus, seed, name).free_text(*lengths), count)
    boolean: list[tuple[str, Kind, Operator]] = [
        ("and-top10", "match", "AND"),
        ("phrase-top10", "match", "phrase"),
        ("and-count", "count", "AND"),
        ("or-count", "count", "OR"),
        ("not-count", "count", "NOT"),
    ]
    for name, kind, operator in boolean:
        cells.append(make_cell(name, kind, Sampler(corpus, seed, name).joined(operator), count))
    return by_name(cells)
