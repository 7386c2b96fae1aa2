"""Corpora unlike the speed corpus, also from Debian. Each has `source`, `size` and `text`.

languages  passages of two manuals in about thirty languages
books      each translation of those manuals as one document
products   the records of Debian's package list: short, with some twenty fields

Two more are for the features that need them: passages with a `vector`, and library records.
"""

import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from email.parser import HeaderParser
from itertools import chain, islice
from pathlib import Path

import salton
from bench.corpora.embeddings import passage_vectors
from bench.corpora.speed import paragraphs, passages, speed_corpus, unpacked
from bench.corpus import Corpus
from bench.files import CACHE, Document, cached, write_documents

MANUALS = ("debian-handbook", "installation-guide-amd64")
EMBEDDED_PASSAGES = 10_000
_LISTS = ("Depends", "Recommends", "Suggests", "Provides", "Tag")


def _translations() -> Iterator[tuple[str, list[str]]]:
    for manual in MANUALS:
        by_language = defaultdict(list)
        with unpacked(manual) as files:
            for file in files:
                by_language[file.parent.name] += paragraphs(file)
        yield from ((name, parts) for name, parts in by_language.items() if parts)


def _languages() -> Iterator[Document]:
    texts = {text: name for name, parts in _translations() for text in passages(parts)}
    return ({"source": name, "size": len(text), "text": text} for text, name in texts.items())


def _books() -> Iterator[Document]:
    for name, parts in _translations():
        yield {"source": name, "size": len(parts), "text": "\n\n".join(parts)}


def _products() -> Iterator[Document]:
    listed = subprocess.run(["apt-cache", "dumpavail"], capture_output=True, check=True, text=True)
    for stanza in (each for each in listed.stdout.split("\n\n") if "\nSize: " in each):
        record: Document = dict(HeaderParser().parsestr(stanza))
        for name in record.keys() & _LISTS:
            record[name] = [item.strip() for item in record[name].split(",")]
        named = {"source": record.pop("Section"), "size": int(record.pop("Size"))}
        yield named | {"text": record.pop("Description")} | record


UNSEEN = {"languages": _languages, "books": _books, "products": _products}


def _numbered(name: str, documents: Callable[[], Iterable[Document]]) -> Corpus:
    def write(out: Path) -> None:
        write_documents(out, (each | {"id": str(n)} for n, each in enumerate(documents())))

    return Corpus(cached(CACHE / f"{name}.jsonl", write))


def unseen_corpus(name: str) -> Corpus:
    return _numbered(name, UNSEEN[name])


def embedded_corpus() -> Corpus:
    def documents() -> Iterator[Document]:
        vectors = passage_vectors(EMBEDDED_PASSAGES).astype(float).round(4).tolist()
        for vector, document in zip(vectors, speed_corpus().documents(), strict=False):
            yield document | {"vector": vector}

    return _numbered("embedded", documents)


def records_corpus(data: Path) -> Corpus:
    """The exports of three systematic reviews, with their duplicates."""
    files = sorted((data / "review" / "duplicates").glob("*.ris.gz"))
    return _numbered("records", lambda: chain.from_iterable(map(salton.read, files)))


def thinned(corpus: Corpus, step: int) -> Corpus:
    kept = islice(corpus.documents(), 0, None, step)
    return Corpus(
        cached(corpus.folder / f"every-{step}.jsonl", lambda out: write_documents(out, kept))
    )
