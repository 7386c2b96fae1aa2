"""Salton through its public API and command line, always from the query's text."""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any

import salton
from bench import child
from bench.corpus import Corpus
from bench.engines import Engine, Hits, Way
from bench.files import cleared, fingerprint, progress
from bench.workload import Cell, Query, Range

FIELDS = {"date": "date", "number": "number", "source": "text"}


def command(*arguments: object) -> list[object]:
    return [sys.executable, "-m", "salton", *arguments]


def build_command(path: Path, source: Path) -> list[object]:
    return command("index", path, source)


def open_index(path: Path) -> Any:
    return salton.Index.open(path)


def search_options(cell: Cell) -> dict[str, Any]:
    if cell.stopwords is None:
        return {"k": cell.k}
    return {"k": cell.k, "stopwords": tuple(cell.stopwords)}


def index_path(corpus: Corpus) -> Path:
    """Checkouts may share a cache, and differ in their format."""
    return corpus.folder / f"salton-{fingerprint(Path(salton.__file__).resolve())}" / "index"


def build(corpus: Corpus, path: Path, *options: str) -> child.Cost:
    progress(f"making {path}")
    cleared(path)
    if corpus.fielded:
        salton.Index.create(path, fields=FIELDS, default_fields=["text"])
    return child.run([*build_command(path, corpus.path), *options])


def built(corpus: Corpus, keep: bool = False) -> Path:
    path = index_path(corpus)
    if not (keep and path.exists()):
        build(corpus, path)
    return path


def copied(path: Path, copy: Path) -> Path:
    return shutil.copytree(path, cleared(copy))


def optimized(path: Path) -> Path:
    copy = copied(path, path.with_name("optimized"))
    with open_index(copy) as index:
        index.optimize()
    return copy


def _hits(results: Any) -> Hits:
    return Hits(list(map(str, results.ids)), list(map(float, results.scores)))


def _mapping(where: Range) -> dict[str, Any]:
    field, low, high = where
    return {field: low if low == high else {"gte": low, "lte": high}}


def _ranked(name: str, ask: Callable[[Query], Any], take: Callable[[Any], Any]) -> Way:
    def one(query: Query) -> Any:
        results = ask(query)
        take(results)
        return results

    return Way(name, one, _hits)


class _Searcher:
    """The methods named after the kinds of cell give the ways to answer them."""

    def __init__(self, path: Path, cell: Cell, with_ids: bool) -> None:
        self.index, self.cell, self.k = open_index(path), cell, cell.k
        self.take = attrgetter("scores", "ids") if with_ids else attrgetter("scores")

    def search(self) -> list[Way]:
        options = search_options(self.cell)
        search = partial(self.index.search, **options)

        def filtered(query: Query) -> Any:
            return search(query.text, where=_mapping(query.where))

        def many(queries: list[Query]) -> Any:
            texts = [query.text for query in queries]
            batch = self.index.search_many(texts, threads=1, **options)
            return list(map(self.take, batch))

        if self.cell.queries[0].where:
            return [_ranked("search", filtered, self.take)]
        single = _ranked("search", lambda query: search(query.text), self.take)
        return [single, single._replace(name="search_many", many=many)]

    def match(self) -> list[Way]:
        return [_ranked("match", lambda query: self.index.match(query.text, k=self.k), self.take)]

    def count(self) -> list[Way]:
        return [Way("count", lambda query: self.index.count(query.text))]

    def strategy(self) -> list[Way]:
        def counts(query: Query) -> list[int]:
            return [row.count for row in self.index.strategy(query.text.splitlines())]

        return [Way("strategy", counts)]

    def facet(self) -> list[Way]:
        def counts(query: Query) -> dict[str, int]:
            return self.index.match(query.text, k=0).facets("source", k=self.k)

        return [Way("facets", counts, lambda found: list(found.values()))]

    def sort(self) -> list[Way]:
        def newest(query: Query) -> Any:
            return self.index.match(query.text, k=self.k, sort="-date")

        way = _ranked("match", newest, attrgetter("ids"))
        return [way._replace(read=lambda results: [hit.doc["date"] for hit in results])]

    def snippets(self) -> list[Way]:
        def page(results: Any) -> Any:
            return [(hit.doc, hit.snippet()) for hit in results]

        return [_ranked("search", lambda query: self.index.search(query.text, k=self.k), page)]


def engine(path: Path, with_ids: bool = False) -> Engine:
    """With `with_ids`, the ranked cells go on from the scores to the user's ids."""
    salton.warmup()

    def ways(cell: Cell) -> list[Way]:
        if with_ids and cell.kind not in ("search", "match"):
            return []
        return getattr(_Searcher(path, cell, with_ids), cell.kind)()

    return ways
