"""Lesser's table of 1966 on the ADI collection, with rows for exact search.

Give the folder that holds its corpus.jsonl, queries.tsv and qrels.txt.
"""

import json
from argparse import ArgumentParser
from itertools import product
from pathlib import Path

import numpy as np

import salton
from bench.files import DATA, read_lines
from bench.report import table
from salton import theory

HISTORY = 25
QUERY_SETS = {"first 25": slice(HISTORY), "last 10": slice(HISTORY, None), "all 35": slice(None)}
COUNTS = (8, 10)
OTHER_CLUSTERS = 2
EXACT_CLUSTER_SIZE = 8
# His M_R, P_T and R_T, in the order of his rows. A ? cannot be read in the scan.
PRINTED = """
    20.12 .65 .67, 16.54 .70 .55, 17.25 ? .60, 22.17 ? .66, 17.73 .74 .63, 18.56 .72 .60,
    20.58 .65 .37, 23.96 .66 ?, 25.52 .63 .57, 22.38 .63 ?, 23.39 .70 .52, 26.70 ? .53,
    20.29 .67 .55, 18.75 .68 .55, 19.73 .65 .58, 22.23 .72 .57, 19.41 .70 .60, 21.01 ? .60
"""


def read_collection(folder: Path) -> tuple[list[str], list[str], list[set[int]]]:
    """The documents, the queries, and each query's relevant rows."""
    documents = [json.loads(line) for line in read_lines(folder / "corpus.jsonl")]
    queries = dict(line.split("\t") for line in read_lines(folder / "queries.tsv"))
    rows = {document["id"]: row for row, document in enumerate(documents)}
    relevant: dict[str, set[int]] = {id: set() for id in queries}
    for query, _, document, _ in map(str.split, read_lines(folder / "qrels.txt")):
        relevant[query].add(rows[document])
    texts = [f"{document['title']} {document['text']}" for document in documents]
    return texts, list(queries.values()), list(relevant.values())


def saltons_clusters(texts: list[str], history: list[str]) -> list[list[int]]:
    """The rows of each cluster that `optimize` makes."""
    with salton.Index.temporary(cluster_size=EXACT_CLUSTER_SIZE) as index:
        index.add(texts)
        index.optimize(history)
        with index.transaction() as changes, changes.changing() as writer:
            (segment,) = writer.segments
            order = segment.stored_rows(np.arange(len(texts))).tolist()
    starts = range(0, len(texts), EXACT_CLUSTER_SIZE)
    return [order[start : start + EXACT_CLUSTER_SIZE] for start in starts]


def report(folder: Path) -> None:
    texts, asked, relevant = read_collection(folder)
    documents, queries = np.split(theory.term_vectors(texts + asked), [len(texts)])
    histories = {
        "modified, random queries": theory.random_queries(documents, queries[:HISTORY]),
        "modified, 25 queries": queries[:HISTORY],
    }
    schemes = {}
    for count in COUNTS:
        schemes["normal", count] = theory.normal_categories(documents, count)
        for name, history in histories.items():
            sizes = count - OTHER_CLUSTERS, OTHER_CLUSTERS
            schemes[name, count] = theory.modified_categories(documents, history, *sizes)

    def figures(search: theory.Search, part: str) -> list[str]:
        chosen = QUERY_SETS[part]
        measures = theory.measure(search, documents, queries[chosen], relevant[chosen])
        return [f"{each:.2f}" for each in measures[1:4]]

    rows = [
        (*scheme, part, *figures(theory.two_level_search(documents, schemes[scheme]), part), *his)
        for (part, scheme), his in zip(
            product(QUERY_SETS, schemes), map(str.split, PRINTED.split(",")), strict=True
        )
    ]
    clusters = saltons_clusters(texts, asked[:HISTORY])
    exact = theory.exact_search(documents, clusters)
    rows += [
        ("exact, Salton's clusters", len(clusters), part, *figures(exact, part), "", "", "")
        for part in QUERY_SETS
    ]
    ours = ("M_R", "P_T", "R_T")
    header = ("search", "categories", "queries", *ours, *(f"his {name}" for name in ours))
    table(f"Lesser's table: a full search makes {len(texts)} comparisons", header, rows)


def main() -> None:
    parser = ArgumentParser(prog="python -m experiments.lesser", description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA / "collections" / "adi")
    folder = parser.parse_args().folder
    if not (folder / "corpus.jsonl").is_file():
        parser.error(f"the ADI collection is not in {folder}")
    report(folder)


if __name__ == "__main__":
    main()
