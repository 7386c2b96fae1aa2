"""The answer to a query. It keeps its snapshot, whatever is committed later."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, overload

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from salton.api.answers import SnapshotAnswer, Work
from salton.api.display import notebook, tables
from salton.errors import QueryError
from salton.ingest.formats.cells import field_value
from salton.query.checks import whole_number
from salton.schema.fields import Schema
from salton.schema.values import texts_of
from salton.search.collect.buckets import read_buckets
from salton.search.snippets import Highlighter, Snippet
from salton.segment.store.pages import PAGE_HITS
from salton.segment.stored import VectorsApartError, decode

_ABSENT = object()
# The place of a page's first hit, and the documents as they are stored.
_NO_PAGE: tuple[int, list[bytes | None]] = -PAGE_HITS, []


class Hit(Struct, eq=False):
    """One document of an answer. The document is read only when it is asked for."""

    _results: "Results"
    _place: int
    _doc: dict[str, Any] | None = None

    @property
    def id(self) -> Any:
        """The document's id."""
        return self._results._own_ids()[self._place]

    @property
    def score(self) -> float:
        """The document's score under the query's ranking model."""
        return self._results._answer.ranking.scores.item(self._place)

    @property
    def doc(self) -> dict[str, Any]:
        """The document as it was given."""
        if self._doc is None:
            results, place = self._results, self._place
            first, page = results._page
            if not first <= place < first + PAGE_HITS:
                first = place - place % PAGE_HITS
                first, page = results._page = first, results._answer.encoded_page(first)
            encoded = page[place - first]
            try:
                self._doc = decode(encoded) if encoded else results._answer.document(place)
            except VectorsApartError:
                self._doc = results._answer.document(place)
        return self._doc

    def get(self, key: str, default: Any = None) -> Any:
        """Like `hit[key]`, with a default for a document that lacks the key."""
        if key in self.doc:
            return self.doc[key]
        value = field_value(self.doc, key) if isinstance(key, str) else None
        return default if value is None else value

    def __getitem__(self, key: str) -> Any:
        """A value of the document. A dotted name leads through nested keys."""
        if (value := self.get(key, _ABSENT)) is _ABSENT:
            raise KeyError(key)
        return value

    def __contains__(self, key: str) -> bool:
        return self.get(key, _ABSENT) is not _ABSENT

    def __eq__(self, other: object) -> bool:
        return type(other) is Hit and (self._results, self._place) == (other._results, other._place)

    def __hash__(self) -> int:
        return hash((self._results, self._place))

    __iter__ = None  # Python would otherwise iterate by asking for hit[0], hit[1] and so on.

    def snippet(self, field: str | None = None, length: int = 200) -> Snippet:
        """The passage that matches best, from one field or from any with words."""
        highlighter = self._results._highlighting or self._results._highlighter()
        return highlighter.snippet(self._doc or self.doc, field, length)

    def highlights(self, field: str) -> list[Snippet]:
        """Each value of a field, whole and as it was given, with every match marked."""
        known = self._results._schema.field(field)
        if not known.has_words:
            raise QueryError(f"{field!r} has no words to highlight")
        spans = self._results._highlighter().spans
        return [Snippet(text, spans(text, known)) for text in texts_of(self.doc, known)]

    def spans(self, field: str, item: int = 0) -> list[tuple[int, int]]:
        """The character offsets of the matches in a field, or in one `item` of a list."""
        values = self.highlights(field)
        return values[item].spans if whole_number("item", item) < len(values) else []

    def __repr__(self) -> str:
        return f"Hit(id={self.id!r}, score={self.score:.4f})"


class Results(Sequence[Hit]):
    """Hits, best first or in the order of `sort`."""

    __slots__ = ("_answer", "_given_ids", "_highlighting", "_ids", "_page")

    def __init__(self, answer: SnapshotAnswer) -> None:
        self._answer = answer
        self._ids: list[Any] | None = None
        self._given_ids: list[Any] | None = None
        self._page = _NO_PAGE
        self._highlighting: Highlighter | None = None

    @property
    def scores(self) -> NDArray[np.float64]:
        """The scores of the hits, in order."""
        return self._answer.ranking.scores

    @property
    def ids(self) -> list[Any]:
        """The ids of the hits, in order."""
        if self._given_ids is None:  # Not the hits' list, since the caller may sort or change it.
            self._given_ids = self._answer.ids()
        return self._given_ids

    def _own_ids(self) -> list[Any]:
        if self._ids is None:
            self._ids = self._answer.ids()
        return self._ids

    @property
    def total(self) -> int:
        """How many documents match, whatever `k` was."""
        return self._answer.total()

    @property
    def complete(self) -> bool:
        """False if a `budget` left clusters closed that might hold better hits."""
        return self._answer.is_complete()

    @property
    def work(self) -> Work:
        """How many clusters the query opened, of how many, and how many documents it scanned."""
        return self._answer.work()

    def clusters_needed(self) -> NDArray[np.bool_]:
        """For each cluster, in the index's order, whether it had to be opened for these hits.

        Under plain BM25, those whose bound reaches the last score; `work` also counts those opened
        before that score was known. For a Boolean query, those that it covers. Otherwise, those
        with any hit.
        """
        return self._answer.clusters_needed()

    def to_pandas(self, fields: Iterable[str] | None = None) -> Any:
        """A DataFrame with a row for each hit: `id`, `score`, and the named fields or all."""
        return tables.to_pandas(self, self._schema, fields)

    def to_arrow(self, fields: Iterable[str] | None = None) -> Any:
        """The same rows and columns as a `pyarrow.Table`."""
        return tables.to_arrow(self, self._schema, fields)

    def _repr_html_(self) -> str:
        return notebook.as_html(self)

    @property
    def _schema(self) -> Schema:
        return self._answer.schema()

    def facets(self, field: str, k: int | None = 10) -> dict[Any, int]:
        """A field's `k` commonest values, or all, each with its count among all `total` hits.

        The conditions of `narrow` on this field alone are left out. Those of `where` never are.
        """
        return self._answer.facets(field, None if k is None else whole_number("k", k))

    def ranges(self, field: str, edges: Iterable[Any]) -> dict[tuple[Any, Any], int]:
        """Like `facets`, for the ranges below, between and above some numbers or dates.

        A key is `(low, high)`, and counts the hits with `low <= value < high`. None is an open end.
        """
        buckets = read_buckets(known := self._schema.field(field), edges)
        return dict(zip(buckets, self._answer.bucket_counts(known, buckets), strict=True))

    def _highlighter(self) -> Highlighter:
        if self._highlighting is None:
            self._highlighting = self._answer.highlighter()
        return self._highlighting

    def __len__(self) -> int:
        return len(self._answer)

    @overload
    def __getitem__(self, place: int) -> Hit: ...
    @overload
    def __getitem__(self, place: slice) -> list[Hit]: ...
    def __getitem__(self, place: int | slice) -> Hit | list[Hit]:
        chosen = range(len(self))[place]
        return Hit(self, chosen) if isinstance(chosen, int) else [Hit(self, at) for at in chosen]

    def __iter__(self) -> Iterator[Hit]:
        return map(Hit, repeat(self), range(len(self._answer)))

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:3])) + ", ..." * (len(self) > 3)
        return f"<Results: {len(self):,} of {self.total:,} hits [{shown}]>"


def local_answer(results: Results) -> SnapshotAnswer:
    """For the tools that read the index behind some results."""
    return results._answer.local()
