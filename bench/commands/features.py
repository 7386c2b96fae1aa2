"""Time every feature through the library, HTTP, shards and the command line, on unseen inputs.

Each input is timed whole, and through the library and HTTP also as every twentieth document. Words
are drawn from the documents, or for the speed corpus from the Million Query log. Hits come with
their documents and total. A figure is the mean over different queries, after one other query has
laid out what is kept per commit. The command line's is one whole process, and so includes that.
`best` and feedback read stored documents until a pass over the index would have cost as much. On a
large input these are those slow first queries, and `bench models` times the later ones.
The shards are two, on two Dask workers. A dash marks what was not timed.
"""

import os
import random
import secrets
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, nullcontext
from fnmatch import fnmatch
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple

from bench import child, report
from bench import options as shared
from bench.cells import read_queries
from bench.corpora.speed import speed_corpus
from bench.corpora.unseen import UNSEEN, embedded_corpus, records_corpus, thinned, unseen_corpus
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.files import Document, progress
from bench.interfaces import Call, call_method, post, run_command
from bench.served import Client, local_cluster, serving
from bench.terms import split_words
from bench.timing import seconds

LOGGED, EMBEDDED, RECORDS = "million-query07", "embeddings", "records"
TEXTS = (*UNSEEN, LOGGED)
INPUTS = (*TEXTS, EMBEDDED, RECORDS)
LIBRARY, HTTP, SHARDS, COMMAND = INTERFACES = ("library", "HTTP", "shards", "command line")
SIZES = ("small", "whole")
SMALL_SHARE = 20
QUERIES = 30
SECONDS_EACH = 0.06
FILES = 200


class Draw(NamedTuple):
    """What a call is made from. The words are neighbours, in the document or in a logged query."""

    words: list[str]
    document: Document
    scratch: Path


class Feature(NamedTuple):
    verb: str
    # In a template, {0} and {1} are words, {text} is free text, and {id} a document's.
    argument: str | Callable[[Draw], Any] | None
    options: dict[str, Any]
    inputs: tuple[str, ...] = TEXTS
    calls: int = QUERIES  # If there are several, the first is not timed.

    def call(self, draw: Draw) -> Call:
        def made(value: Any) -> Any:
            if isinstance(value, str):
                return value.format(*draw.words, text=" ".join(draw.words), id=draw.document["id"])
            return value(draw) if callable(value) else value

        options = {name: made(value) for name, value in self.options.items()}
        return Call(self.verb, made(self.argument), options)


def _vector(draw: Draw) -> list[float]:
    return draw.document["vector"]


def _ovid(draw: Draw) -> list[str]:
    first, second, *_, last = *draw.words, draw.words[-1]
    lines = f"{first}$.mp.", f'("{first}" adj3 "{second}").mp.', f'"{last}".mp.'
    return [*lines, "or/1-2", "4 not 3"]


def _search(inputs: tuple[str, ...] = TEXTS, **options: Any) -> Feature:
    return Feature("search", "{text}", options, inputs)


# Those that change the index come last.
FEATURES = {
    "search": _search(INPUTS),
    "search, filtered": _search(where="source:*"),
    "search, snippets": _search(snippet=200),
    "search, facet": _search(facets=["source"]),
    "search, sorted": _search(sort="source"),
    "search, two sort keys": _search(sort=["source", "-id"]),
    "search, collapsed": _search(collapse="source"),
    "search, weights": _search(weights={"source": 3, "text": 0.5}),
    "search, boost": _search(tuple(UNSEEN), boost="size:1000"),
    "search, vector model": _search(model="vector"),
    "search, feedback": _search(feedback=10),
    "search, best model": _search(model="best"),
    "search, own vector": _search((EMBEDDED,), vector=_vector),
    "nearest": Feature("nearest", _vector, {}, (EMBEDDED,)),
    "find": Feature("find", "{text}", {}),
    "find, with a typo": Feature("find", "{0}x {1:.3}", {}),
    "match, AND": Feature("match", '"{0}" AND "{1}"', {"k": 10}),
    "match, phrase": Feature("match", '"{0} {1}"', {"k": 10}),
    "match, soft": Feature("match", '"{0}" AND ("{1}" OR file)', {"k": 10, "model": "fuzzy"}),
    "count, NEAR": Feature("count", '"{0}" NEAR/5 "{1}"', {}),
    "count, wildcard": Feature("count", '"*{0}*"', {}),
    "count, spelling": Feature("count", "{0}~1", {}),
    "strategy, Ovid": Feature("strategy", _ovid, {"dialect": "ovid"}, (*TEXTS, RECORDS)),
    "explain": Feature("explain", '"{0}" AND NOT "{1}*"', {}),
    "complete": Feature("complete", "{0:.3}", {}),
    "suggest": Feature("suggest", "{0}x {1}", {}),
    "related": Feature("related", "{0}", {}),
    "terms": Feature("terms", "{id}", {}),
    "browse": Feature("browse", '"{0}"', {}),
    "similar": Feature("similar", "{id}", {}),
    "get": Feature("get", "{id}", {}),
    "dedupe": Feature("dedupe", None, {}, (RECORDS,)),
    "export all": Feature("export", lambda draw: draw.scratch / "all.jsonl", {}, calls=1),
    "check": Feature("check", None, {}, calls=1),
    "optimize": Feature("optimize", None, {}, calls=1),
    "update one": Feature("update", lambda draw: [{"id": draw.document["id"], "seen": 1}], {}),
    "replace one": Feature("add", lambda draw: [draw.document], {}),
    "sync, unchanged": Feature("sync", lambda draw: draw.scratch / "files", {}),
    "delete one": Feature("delete", lambda draw: [draw.document["id"]], {}),
}


def add_options(parser: ArgumentParser) -> None:
    shared.add_data(parser)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    help = "names of rows, or patterns such as 'search*' (default: all)"
    parser.add_argument("--features", nargs="+", default=["*"], metavar="FEATURE", help=help)


def _corpus(name: str, data: Path) -> Corpus:
    if name in UNSEEN:
        return unseen_corpus(name)
    makers = {EMBEDDED: embedded_corpus, RECORDS: partial(records_corpus, data)}
    return makers.get(name, speed_corpus)()


def _draws(name: str, corpus: Corpus, data: Path, scratch: Path) -> Iterator[Draw]:
    chance = random.Random(0)
    logged = iter(read_queries(data / "queries" / f"{name}.txt")) if name == LOGGED else None
    for document in corpus.sample(chance):
        text = next(logged).text if logged else document.get("text") or document.get("title", "")
        start = chance.randrange(max(len(text) - 200, 1))
        words = [word for word in split_words(text[start : start + 200]) if word.isalpha()]
        if len(words) >= 2:
            yield Draw(words if logged else words[-4:], document, scratch)


def _write_files(corpus: Corpus, folder: Path) -> None:
    """Dated long ago, since a file that was written just now would be read again."""
    folder.mkdir()
    for number, text in enumerate(islice(corpus.head_texts(), FILES)):
        (file := folder / f"{number}.txt").write_text(text[:2000], encoding="utf-8")
        os.utime(file, (0, 0))


def _mean(ask: Callable[[Call], None], calls: list[Call]) -> float:
    """Over the different calls after the first. A single one, given several times, is repeated."""
    if len(calls) > 1:
        ask(calls[0])
        calls = list({repr(call): call for call in calls}.values())[1:] or calls
    times: list[float] = []
    while calls and sum(times) < SECONDS_EACH:
        times.append(seconds(partial(ask, calls.pop(0))))
    return sum(times) / len(times)


def _time_input(
    name: str, corpus: Corpus, ways: list[str], features: list[str], data: Path, cluster: Any
) -> dict[str, dict[str, float]]:
    """By interface and feature, in seconds."""
    salton, times = module(SALTON), defaultdict[str, dict[str, float]](dict)
    kinds = {"vector": "vector"} if name == EMBEDDED else {}
    with ExitStack() as stack:
        scratch = stack.enter_context(corpus.scratch())
        _write_files(corpus, scratch / "files")
        draws = list(islice(_draws(name, corpus, data, scratch), QUERIES))
        declared = [f"--field={field}:{kind}" for field, kind in kinds.items()]
        built = salton.build(corpus, path := scratch / "index", *declared)
        times[COMMAND]["index"] = built.seconds
        asks = {LIBRARY: partial(call_method, salton.open_index(path))}
        asks[COMMAND] = partial(run_command, path)
        if HTTP in ways:
            _, port = stack.enter_context(serving(path, token := secrets.token_hex()))
            client = stack.enter_context(closing(Client(port, token)))
            asks[HTTP] = partial(post, client)
        if SHARDS in ways:
            from salton.distributed import ShardedIndex

            sharded = ShardedIndex.build(
                scratch / "shards", corpus.path, cluster, shards=2, fields=kinds
            )
            asks[SHARDS] = partial(call_method, stack.enter_context(sharded))
        for row in features:
            feature = FEATURES[row]
            for way in ways if feature.calls > 1 else {LIBRARY}.intersection(ways):
                if way == SHARDS and not hasattr(sharded, feature.verb):
                    continue
                if way == HTTP:
                    if feature.verb == "sync":
                        continue
                    client.close()  # The server drops a connection that has been idle.
                if feature.verb == "delete":  # So that each interface finds the documents there.
                    documents = {draw.document["id"]: draw.document for draw in draws}.values()
                    asks[way if way == SHARDS else LIBRARY](Call("add", list(documents), {}))
                chosen = draws[1:2] if way == COMMAND else draws[: feature.calls]
                times[way][row] = _mean(asks[way], list(map(feature.call, chosen)))
    return {way: times[way] for way in ways}


def _table(way: str, columns: dict[str, dict[str, float]]) -> None:
    def cell(times: dict[str, float], row: str) -> str:
        if row not in times:
            return "-"
        return f"{1e3 * times[row]:,.{2 if times[row] < 0.01 else 0}f}"

    names = [row for row in ("index", *FEATURES) if any(row in each for each in columns.values())]
    rows = [[row, *(cell(times, row) for times in columns.values())] for row in names]
    report.table(f"{way}, ms", ["input and its documents", *columns], rows)


def run(options: Namespace) -> None:
    wanted = [row for row in FEATURES if any(fnmatch(row, each) for each in options.features)]
    if not wanted:
        raise SystemExit(f"no such feature; choose from {'; '.join(FEATURES)}")
    child.use_two_cores()
    report.setting("Every feature")
    tables: dict[str, dict[str, dict[str, float]]] = {way: {} for way in options.interfaces}
    with local_cluster(2) if SHARDS in tables else nullcontext() as cluster:
        for name, size in product(options.inputs, options.sizes):
            features = [row for row in wanted if name in FEATURES[row].inputs]
            ways = [way for way in tables if size == "whole" or way in (LIBRARY, HTTP)]
            if features and ways:
                corpus = _corpus(name, options.data)
                corpus = corpus if size == "whole" else thinned(corpus, SMALL_SHARE)
                progress(column := f"{name} {len(corpus.ids):,}")
                timed = _time_input(name, corpus, ways, features, options.data, cluster)
                for way, times in timed.items():
                    tables[way][column] = times
    for way, columns in tables.items():
        if columns:
            _table(way, columns)
