"""Time every feature through the library, HTTP and the command line, on inputs not tuned to.

Each input is timed whole and as every twentieth document. Words are drawn from the documents'
`text`, or for the speed corpus from the Million Query log. Hits come with their documents and
total. The library and HTTP figures are means over different queries, after one other query has
laid out what is kept per commit; the command line is one whole process.
"""

import random
import subprocess
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bench import child, report
from bench import options as shared
from bench.cells import read_queries
from bench.corpora.speed import speed_corpus
from bench.corpora.unseen import UNSEEN, thinned, unseen_corpus
from bench.corpus import Corpus
from bench.engines import SALTON, module
from bench.files import megabytes, progress
from bench.served import Client, serving
from bench.terms import split_words
from bench.timing import seconds

INPUTS = (*UNSEEN, "million-query07")
INTERFACES = ("library", "HTTP", "command line")
SMALL_SHARE = 20
QUERIES = 30
SECONDS_EACH = 0.5


class Feature(NamedTuple):
    verb: str
    query: str  # {0} and {1} are neighbouring words, {text} is free text, and {id} a document's.
    options: dict[str, Any]


FEATURES = {
    "search": Feature("search", "{text}", {}),
    "search, filtered": Feature("search", "{text}", {"where": "source:*"}),
    "search, snippets": Feature("search", "{text}", {"snippet": 200}),
    "search, facet": Feature("search", "{text}", {"facets": ["source"]}),
    "search, sorted": Feature("search", "{text}", {"sort": "source"}),
    "search, vector model": Feature("search", "{text}", {"model": "vector"}),
    "search, feedback": Feature("search", "{text}", {"feedback": 10}),
    "search, best model": Feature("search", "{text}", {"model": "best"}),
    "match, AND": Feature("match", '"{0}" AND "{1}"', {"k": 10}),
    "match, phrase": Feature("match", '"{0} {1}"', {"k": 10}),
    "count, NEAR": Feature("count", '"{0}" NEAR/5 "{1}"', {}),
    "count, wildcard": Feature("count", '"*{0}*"', {}),
    "count, spelling": Feature("count", "{0}~1", {}),
    "explain": Feature("explain", '"{0}" AND NOT "{1}*"', {}),
    "complete": Feature("complete", "{0:.3}", {}),
    "related": Feature("related", "{0}", {}),
    "browse": Feature("browse", '"{0}"', {}),
    "similar": Feature("similar", "{id}", {}),
    "get": Feature("get", "{id}", {}),
}
_HTTP_NAMES = {"similar": "id", "get": "id"}


def add_options(parser: ArgumentParser) -> None:
    shared.add_data(parser)
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=INPUTS)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)


def _draws(corpus: Corpus, log: Path | None) -> Iterator[tuple[list[str], str]]:
    chance = random.Random(0)
    logged = iter(read_queries(log) if log else ())
    for document in corpus.sample(chance):
        text = next(logged).text if log else document["text"]
        start = chance.randrange(max(len(text) - 200, 1))
        words = [word for word in split_words(text[start : start + 200]) if word.isalpha()]
        if len(words) >= 2:
            yield (words if log else words[-4:]), document["id"]


def _library(index: Any, feature: Feature, query: str) -> None:
    options = dict(feature.options)
    length, facets = options.pop("snippet", None), options.pop("facets", ())
    answer = getattr(index, feature.verb)(query, **options)
    if hasattr(answer, "scores"):
        _ = answer.total, [(hit.id, hit.doc, length and hit.snippet()) for hit in answer]
        _ = list(map(answer.facets, facets))


def _http(client: Client, feature: Feature, query: str) -> None:
    if feature.verb in ("explain", "browse"):
        client.post(feature.verb, match={"q": query})
    else:
        client.post(feature.verb, **{_HTTP_NAMES.get(feature.verb, "q"): query}, **feature.options)


def _command(path: Path, feature: Feature, query: str) -> None:
    options = {name: value for name, value in feature.options.items() if name != "snippet"}
    flags = [f"--facet={field}" for field in options.pop("facets", ())]
    flags += [f"--{name}={value}" for name, value in options.items()]
    arguments = module(SALTON).command(feature.verb, *flags, "--", path, query)
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def _mean(ask: Callable[[str], None], queries: list[str]) -> float:
    ask(queries[0])
    times: list[float] = []
    while len(times) + 1 < len(queries) and sum(times) < SECONDS_EACH:
        times.append(seconds(partial(ask, queries[len(times) + 1])))
    return sum(times) / len(times)


def _time_changes(index: Any, corpus: Corpus, scratch: Path) -> dict[str, float]:
    document = next(corpus.documents())
    return {
        "export all": seconds(partial(index.export, scratch / "all.jsonl")),
        "check": seconds(index.check),
        "replace one": min(seconds(partial(index.add, [document])) for _ in range(3)),
        "delete one": seconds(partial(index.delete, [document["id"]])),
        "optimize": seconds(index.optimize),
    }


def _time_input(corpus: Corpus, log: Path | None, interfaces: list[str]) -> dict[str, Any]:
    salton, times = module(SALTON), defaultdict(dict)
    draws = list(islice(_draws(corpus, log), QUERIES))
    with corpus.scratch() as scratch:
        built = child.run(salton.build_command(path := scratch / "index", corpus.path))
        times["command line"]["index"] = built.seconds
        index = salton.open_index(path)
        progress(f"{corpus.path}: {len(index):,} documents, {megabytes(path):.1f} MB of index")
        with serving(path) as (_, port), closing(Client(port)) as client:
            ways = {"library": partial(_library, index), "HTTP": partial(_http, client)}
            for name, feature in FEATURES.items():
                queries = [feature.query.format(*ws, text=" ".join(ws), id=id) for ws, id in draws]
                for way in ways.keys() & interfaces:
                    client.close()  # The server drops a connection that has been idle.
                    times[way][name] = _mean(partial(ways[way], feature), queries)
                if "command line" in interfaces:
                    whole = seconds(partial(_command, path, feature, queries[1]))
                    times["command line"][name] = whole
        if "library" in interfaces:
            times["library"] |= _time_changes(index, corpus, scratch)
    return times


def run(options: Namespace) -> None:
    child.use_two_cores()
    report.setting("Every feature")
    columns = {}
    for name in options.inputs:
        whole = unseen_corpus(name) if name in UNSEEN else speed_corpus()
        log = None if name in UNSEEN else options.data / "queries" / f"{name}.txt"
        for corpus in thinned(whole, SMALL_SHARE), whole:
            columns[f"{name} {len(corpus.ids):,}"] = _time_input(corpus, log, options.interfaces)
    for way in options.interfaces:
        names = next(iter(columns.values()))[way]
        cells = [[1e3 * times[way][name] for times in columns.values()] for name in names]
        rows = [
            [name, *(f"{each:,.{2 if each < 10 else 0}f}" for each in row)]
            for name, row in zip(names, cells, strict=True)
        ]
        report.table(f"{way}, ms", ["input and its documents", *columns], rows)
