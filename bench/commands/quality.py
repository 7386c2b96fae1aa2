"""Score each engine's default ranking on four judged collections.

Each engine uses its own analyser, with English stemming, over title and text. A judged query
without hits counts as 0.
"""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from bench import options as shared
from bench import report
from bench.corpus import Corpus
from bench.engines import module
from bench.files import read_lines

COLLECTIONS = ("cisi", "cranfield", "med", "npl")
MEASURES = {"MAP": "AP", "nDCG@10": "nDCG@10"}
DEPTH = 1000


def add_options(parser: ArgumentParser) -> None:
    shared.add_data(parser)
    shared.add_engines(parser, ("bm25s", "tantivy"))


def _evaluate(engine: str, folder: Path) -> dict[str, float]:
    import ir_measures  # The other commands do without it.

    judgments = list(ir_measures.read_trec_qrels(str(folder / "qrels.txt")))
    judged = {judgment.query_id for judgment in judgments}
    lines = (line.split("\t", 1) for line in read_lines(folder / "queries.tsv"))
    queries = {number: text for number, text in lines if number in judged}
    answers = module(engine).rank(Corpus(folder / "corpus.jsonl"), list(queries.values()), DEPTH)
    ranking = {
        number: dict(zip(*hits, strict=True)) for number, hits in zip(queries, answers, strict=True)
    }
    means: dict[str, float] = defaultdict(float)
    measures = list(map(ir_measures.parse_measure, MEASURES.values()))
    for metric in ir_measures.iter_calc(measures, judgments, ranking):
        means[str(metric.measure)] += metric.value / len(judged)
    return means


def run(options: Namespace) -> None:
    folders = [options.data / "collections" / name for name in COLLECTIONS]
    if missing := [folder for folder in folders if not folder.exists()]:
        raise SystemExit(f"{missing[0]} is missing; see --data")
    scores = {name: [_evaluate(name, folder) for folder in folders] for name in options.engines}
    for title, measure in MEASURES.items():
        rows = []
        for name, collections in scores.items():
            values = [means[measure] for means in collections]
            rows.append([name, *(f"{value:.4f}" for value in (*values, fmean(values)))])
        report.table(title, ["engine", *COLLECTIONS, "mean"], rows)
