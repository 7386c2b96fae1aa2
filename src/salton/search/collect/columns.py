"""A field's values by document, for sorting, facets and wide ranges.

The index keeps documents by value only. A column transposes that on first use, and is cached with
its segment. It holds ordinals: 1 for the segment's lowest value of the field, and 0 for none.
"""

from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.errors import QueryError
from salton.jit.arena import reset
from salton.jit.compiler import entry
from salton.jit.spans import I64, U32, Records
from salton.query.checks import shown
from salton.schema.fields import VALUES, KnownField, Schema
from salton.schema.keys import LONG_TEXT, LONGEST_TEXT_KEY
from salton.schema.values import texts_of
from salton.segment.handle import Handle
from salton.segment.lexicon import first_term
from salton.segment.lookup import keys_at
from salton.segment.numbering import reference
from salton.segment.postings import listed_documents, open_term
from salton.segment.reader import Segment, Snapshot

_ITEMS = 2**32
Ordinals = NDArray[np.uint32]
# This much of a long text settles its place among the keys.
_HEAD = LONGEST_TEXT_KEY + 1


class Pairs(NamedTuple):
    """Each document beside each of its values, in order of the values."""

    documents: NDArray[np.uint32]
    ordinals: Ordinals


class Column:
    """`highest` has an ordinal for each bit of the segment's bitmaps.

    `pairs` is kept only if some document has several values. `sources` is there only if some value
    is too long to be a key: by ordinal, the place of its term, or else the complement of
    its stored row * _ITEMS + its index among that document's values.
    """

    def __init__(self, segment: Segment, pairs: Pairs, sources: Any = None) -> None:
        self.values = int(pairs.ordinals[-1]) if len(pairs.ordinals) else 0
        self.highest = np.zeros(64 * segment.bitmap_words, np.uint32)
        np.maximum.at(self.highest, pairs.documents, pairs.ordinals)
        is_single = np.count_nonzero(self.highest) == len(pairs.documents)
        self.pairs = None if is_single else pairs
        self.sources: NDArray[np.int64] | None = sources

    @cached_property
    def reversed(self) -> Ordinals:
        """Like `highest`, with the values counted from the other end."""
        if self.pairs is None:
            return np.where(self.highest, self.values + 1 - self.highest, 0)
        highest = np.zeros_like(self.highest)
        np.maximum.at(highest, self.pairs.documents, self.values + 1 - self.pairs.ordinals)
        return highest

    @cached_property
    def bitmaps(self) -> NDArray[np.int64]:
        """For each 64 documents, a word for each ordinal. That is small if there are few."""
        holds = np.zeros((len(self.highest) // 64, self.values + 1), np.int64)
        pairs = self.pairs or Pairs(np.arange(len(self.highest), dtype=np.uint32), self.highest)
        _mark_pairs(*pairs, holds.shape[1], holds)
        return holds

    @cached_property
    def lists(self) -> tuple[NDArray[np.int64], Ordinals]:
        """Where each document's ordinals start, and all of them. It needs `pairs`."""
        assert self.pairs is not None
        sizes = np.bincount(self.pairs.documents.astype(np.int64) + 1, None, len(self.highest) + 1)
        return sizes.cumsum(), self.pairs.ordinals[self.pairs.documents.argsort()]


@entry
def _mark_pairs(documents: U32, ordinals: U32, width: int, rows: I64) -> None:
    for index in range(len(documents)):
        rows[(documents[index] >> 6) * width + ordinals[index]] |= 1 << (documents[index] & 63)


@entry
def _list_pairs(
    arena: I64, segments: Records[Handle], place: int, tag: int, documents: U32, ordinals: U32
) -> int:
    """Returns the number of pairs, which are written as far as there is room."""
    segment, size = segments[place], 0
    first = first_term(segment, tag)
    for term in range(first, first_term(segment, tag + 1)):
        layout = open_term(segment, term)
        if size + layout.size <= len(documents):
            reset(arena)
            listed = listed_documents(segment, layout, arena)
            for index in range(len(listed)):
                documents[size + index], ordinals[size + index] = listed[index], term - first + 1
        size += layout.size
    return size


def _pairs(snapshot: Snapshot, place: int, field: KnownField) -> Pairs:
    room = snapshot.segments[place].entry.documents
    while True:
        documents, ordinals = np.empty((2, room), np.uint32)
        size = snapshot.run(_list_pairs, place, field.tag(VALUES), documents, ordinals)
        if size <= room:
            return Pairs(documents[:size], ordinals[:size])
        room = size


def field_with_values(schema: Schema, name: object, purpose: str) -> KnownField:
    if not isinstance(name, str):
        raise QueryError(f"{purpose} takes the name of a field, not {shown(name)}")
    field = schema.field(name)
    if not field.traits.has_terms:
        raise QueryError(f"{name!r} {field.traits.lack}, so {purpose} cannot use it")
    return field


def term_column(snapshot: Snapshot, place: int, field: KnownField) -> Column:
    """An ordinal for each term, so all long texts count as one value."""
    segment, name = snapshot.segments[place], ("terms by document", field.number)
    column: Column | None = segment.cache.get(name)
    if column is None:
        column = segment.cache[name] = Column(segment, _pairs(snapshot, place, field))
    return column


def value_column(snapshot: Snapshot, place: int, field: KnownField) -> Column:
    """An ordinal for each value, however long."""
    segment, name = snapshot.segments[place], ("values by document", field.number)
    column: Column | None = segment.cache.get(name)
    if column is None:
        column = term_column(snapshot, place, field)
        last = np.array([column.values])
        if column.values and keys_of(snapshot, place, field, column, last) == [LONG_TEXT]:
            column = _with_long_texts(snapshot, place, field, column)
        segment.cache[name] = column
    return column


def keys_of(
    snapshot: Snapshot, place: int, field: KnownField, column: Column, ordinals: NDArray[np.int64]
) -> list[bytes]:
    """The keys of ordinals from 1 up. A long text gets its whole UTF-8."""
    tag = field.tag(VALUES)
    if column.sources is None:
        return keys_at(snapshot, tag, reference(place, ordinals - 1), as_text=False)
    sources, segment = column.sources[ordinals - 1], snapshot.segments[place]
    short = iter(keys_at(snapshot, tag, reference(place, sources[sources >= 0]), as_text=False))
    return [next(short) if at >= 0 else _long_text(segment, field, at) for at in sources.tolist()]


def _long_text(segment: Segment, field: KnownField, source: int) -> bytes:
    row, item = divmod(~source, _ITEMS)
    return texts_of(segment.store.document(row), field)[item].encode()


def _digests(texts: list[str]) -> dict[bytes, int]:
    """The places of the long texts, each under its head and its digest, which take less memory."""
    keys = enumerate(map(str.encode, texts))
    return {key[:_HEAD] + sha256(key).digest(): at for at, key in keys if len(key) >= _HEAD}


def _in_order(segment: Segment, field: KnownField, sources: dict[bytes, int]) -> Iterator[bytes]:
    """Keys and digests in order of value. Texts with the same head are read again to compare."""
    for _, group in groupby(sorted(sources), lambda key: key[:_HEAD]):
        alike = list(group)
        if len(alike) > 1:
            alike.sort(key=lambda key: _long_text(segment, field, sources[key]))
        yield from alike


def _with_long_texts(snapshot: Snapshot, place: int, field: KnownField, terms: Column) -> Column:
    """Read the long texts from the stored documents, and give each its place among the keys."""
    segment, pairs = snapshot.segments[place], _pairs(snapshot, place, field)
    keys = keys_of(snapshot, place, field, terms, np.arange(1, terms.values))
    sources = {key: term for term, key in enumerate(keys)}
    is_long = pairs.ordinals == terms.values
    rows = segment.stored_rows(pairs.documents[is_long])
    in_order = sorted(zip(rows.tolist(), pairs.documents[is_long].tolist(), strict=True))
    stored = segment.store.encoded(row for row, _ in in_order)
    long_documents = []
    for (row, document), encoded in zip(in_order, stored, strict=True):
        for key, at in _digests(texts_of(segment.store.decode(encoded), field)).items():
            sources[key] = ~(row * _ITEMS + at)
            keys.append(key)
            long_documents.append(document)
    ordinal_of = {key: ordinal for ordinal, key in enumerate(_in_order(segment, field, sources), 1)}
    renumbered = np.array([ordinal_of[key] for key in keys], np.uint32)
    documents = np.concatenate([pairs.documents[~is_long], np.array(long_documents, np.uint32)])
    ordinals = np.concatenate(
        [renumbered[pairs.ordinals[~is_long] - 1], renumbered[terms.values - 1 :]]
    )
    order = ordinals.argsort()
    by_ordinal = np.array([sources[key] for key in ordinal_of], np.int64)
    return Column(segment, Pairs(documents[order], ordinals[order]), by_ordinal)
