"""bm25s with its Numba backend. It ranks free text, and has no Boolean queries."""

from functools import partial
from pathlib import Path
from typing import Any

import bm25s
import Stemmer

from bench.corpus import Corpus
from bench.engines import Engine, Hits, Way
from bench.files import cached
from bench.terms import query_stems
from bench.workload import Cell, Query


def _build(corpus: Corpus, folder: Path) -> None:
    vocabulary: dict[str, int] = {}
    documents = [
        [vocabulary.setdefault(stem, len(vocabulary)) for stem in stems.split()]
        for stems in corpus.stems()
    ]
    retriever = bm25s.BM25(k1=1.2, b=0.75, backend="numba", csc_backend="scipy")
    retriever.index(bm25s.tokenization.Tokenized(documents, vocabulary), show_progress=False)
    retriever.save(folder, show_progress=False)


def _hits(ids: list[str], rows: Any, scores: Any) -> Hits:
    found = scores > 0  # It pads its answer with documents that hold no query term.
    return Hits([ids[row] for row in rows[found]], scores[found].tolist())


def _ways(corpus: Corpus, retriever: bm25s.BM25, cell: Cell) -> list[Way]:
    if cell.kind != "search" or cell.queries[0].where:
        return []
    k = min(cell.k, len(corpus.ids))

    def many(queries: list[Query]) -> Any:
        stems = [query_stems(query.text, cell.stopwords) for query in queries]
        return retriever.retrieve(stems, k=k, n_threads=1, show_progress=False)

    def read(results: Any) -> Hits:
        return _hits(corpus.ids, results.documents[0], results.scores[0])

    return [Way("numba", lambda query: many([query]), read, many)]


def prepare(corpus: Corpus) -> Engine:
    folder = cached(corpus.terms_folder / f"bm25s-{bm25s.__version__}", partial(_build, corpus))
    # It lives in memory and remembers nothing of a query, so it is loaded only once.
    return partial(_ways, corpus, bm25s.BM25.load(folder, show_progress=False))


def rank(corpus: Corpus, texts: list[str], k: int) -> list[Hits]:
    """Rank with its own defaults, tokeniser and stop words, and with stemming."""
    tokenize = partial(bm25s.tokenize, stemmer=Stemmer.Stemmer("english"), show_progress=False)
    documents = [" ".join(corpus.texts(document)) for document in corpus.documents()]
    retriever = bm25s.BM25()
    retriever.index(tokenize(documents), show_progress=False)
    results = retriever.retrieve(tokenize(texts), k=min(k, len(documents)), show_progress=False)
    return list(map(partial(_hits, corpus.ids), results.documents, results.scores))
