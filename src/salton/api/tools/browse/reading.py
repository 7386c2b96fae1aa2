"""A few stored documents that stand for a set, and their words as people would write them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from salton.jit.compiler import entry
from salton.jit.spans import I64, Records
from salton.schema.analysis.words import is_unspaced, tokens
from salton.schema.fields import KnownField, Schema
from salton.schema.values import texts_in
from salton.segment.handle import Handle
from salton.segment.lexicon import key_at, key_hash
from salton.segment.numbering import NO_HITS, Hits, reference
from salton.segment.reader import Bitmap, Snapshot


def hits_of(snapshot: Snapshot, members: Bitmap) -> Hits:
    """The hit of each document in a set, in the set's order."""
    parts = [
        reference(number, segment.numbers("ranks")[documents].astype(np.int64))
        for number, (segment, documents) in enumerate(snapshot.split(members))
    ]
    return np.concatenate([NO_HITS, *parts])


@entry
def _hash_ids(arena: I64, segments: Records[Handle], tag: int, hits: I64, hashes: I64) -> int:
    for index in range(len(hits)):
        hashes[index] = key_hash(0, key_at(segments, tag, hits[index]))
    return 0


def drawn(snapshot: Snapshot, hits: Hits, most: int) -> Hits:
    """Some of the hits, in an order that looks random and depends on their ids alone."""
    if not len(hits):
        return hits
    hits, hashes = np.sort(hits), np.empty(len(hits), np.int64)
    snapshot.run(_hash_ids, snapshot.id_tag, hits, hashes)
    first = np.argpartition(hashes, min(most, len(hits)) - 1)[:most]
    return hits[first[np.argsort(hashes[first])]]


def fields_and_texts(schema: Schema, document: dict[str, Any]) -> list[tuple[KnownField, str]]:
    """By the fields' names, since their numbers depend on what was added first."""
    return sorted(texts_in(document, schema), key=lambda text: text[0].name)


def searched_texts(schema: Schema, document: dict[str, Any]) -> list[str]:
    return [text for _, text in fields_and_texts(schema, document)]


def plain_word(run: str) -> str:
    """The one word of a run between spaces, if it is only ASCII letters in punctuation."""
    bare = run.strip(',.;:!?"()“”‘’')
    return bare.lower() if bare.isascii() and bare.isalpha() else ""


def _spellings(text: str) -> Iterator[tuple[str, str]]:
    """Of each distinct run between spaces."""
    for run in dict.fromkeys(text.split()):
        if word := plain_word(run):
            yield word, word
        else:
            for word, start, end in tokens(run, written=True):
                yield word, run[start:end].lower()


def spelled(words: list[str], texts: Iterable[str]) -> list[str]:
    """Each of the `ranked_words` as the texts first have it, in lower case: Straße keeps its ß."""
    spellings = {word: word for word in words}
    missing = {word for word in spellings if not is_unspaced(word)}
    for text in texts:
        for word, spelling in _spellings(text) if missing else ():
            if word in missing:
                missing.remove(word)
                spellings[word] = spelling
                if not missing:
                    break
    return [spellings[word] for word in words]
