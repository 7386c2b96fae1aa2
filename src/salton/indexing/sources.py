"""Streams of documents that know where each one came from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from os import PathLike
from types import MappingProxyType
from typing import Any, NamedTuple

from salton import limits
from salton.errors import InputError
from salton.schema.fields import ID, FieldSettings, Schema

Document = dict[str, Any]
# Called with the stage of a long job, how much of it is done, and out of how much if that is known.
Progress = Callable[[str, int, int | None], None]

# Large enough that threads seldom trade the GIL, small enough to stay out of the memory budget.
BATCH_BYTES = 2 * 2**20
# What a key adds to a batch's size: as Python objects, short values far outweigh their text.
KEY_BYTES = 32
_PLAIN = frozenset({int, float, bool, type(None)})


def ids_of(documents: Iterable[Document]) -> list[Any]:
    """None for a document without one."""
    return list(map(dict.get, documents, repeat(ID)))


class Batch(NamedTuple):
    """Documents that the indexer may keep, with the line or place of each in `file`."""

    documents: list[Document]
    places: Sequence[int | None]
    file: str | Sequence[str] | None = None  # One file, or one for each document.
    # By vector field, what each document has beside its own values: None, one vector or several.
    vectors: Mapping[str, Sequence[Any]] = MappingProxyType({})

    def place(self, row: int) -> str:
        return str(self.error(row, "")).removesuffix(": ")

    def error(self, row: int, reason: str, field: str | None = None) -> InputError:
        file = self.file if self.file is None or isinstance(self.file, str) else self.file[row]
        return InputError(reason, file, self.places[row], field)


class Source(ABC):
    """An iterable of documents. Its field settings apply only to fields that an index lacks."""

    fields: FieldSettings = MappingProxyType({})
    default_fields: Collection[str] | None = None
    # An index has taken these documents before, so a rule that came later must not refuse them.
    was_accepted = False
    may_widen = True  # Whether a value can change the kind of an inferred field.

    @cached_property
    def first_values(self) -> dict[str, str]:
        """For each field whose kind one of its values has fixed, that value and its place."""
        return {}

    def batches_for(self, schema: Schema) -> Iterator[Batch]:
        """A source of untyped values, such as CSV, overrides this to convert them for `schema`."""
        return self.batches()

    @abstractmethod
    def batches(self) -> Iterator[Batch]:
        """The documents, about BATCH_BYTES at a time."""

    def __iter__(self) -> Iterator[Document]:
        for batch in self.batches():
            yield from batch.documents


class Given(Source):
    """Dicts or strings from a program. They are copied: a generator may yield one dict twice."""

    def __init__(self, documents: Iterable[Any]) -> None:
        single = isinstance(documents, str | bytes | Mapping | PathLike)
        if single or not isinstance(documents, Iterable):
            hint = "salton.read(path)" if isinstance(documents, PathLike) else "[document]"
            raise InputError(f"add takes a list or other iterable of documents: pass {hint}")
        self._documents = documents
        self._size = 0

    def _copy(self, value: Any, depth: int) -> Any:
        if type(value) is dict and depth <= limits.DOCUMENT_DEPTH:
            copy, size = value.copy(), KEY_BYTES * len(value)
            for key, item in copy.items():
                if type(item) is str:
                    size += len(item)
                elif type(item) not in _PLAIN:
                    copy[key] = self._copy(item, depth + 1)
            self._size += size
            return copy
        if type(value) is str:
            self._size += len(value)
        elif type(value) in _PLAIN:
            pass
        elif depth > limits.DOCUMENT_DEPTH and isinstance(value, Mapping | list | tuple):
            raise RecursionError
        elif isinstance(value, Mapping):
            return self._copy(dict(value.items()), depth)
        elif isinstance(value, list | tuple):
            self._size += 16 * len(value)
            plain = _PLAIN.issuperset(map(type, value))
            items = list(value) if plain else [self._copy(item, depth + 1) for item in value]
            return items if isinstance(value, list) else tuple(items)
        elif isinstance(value, bytes):
            self._size += len(value)
        elif hasattr(value, "copy"):
            self._size += getattr(value, "nbytes", 0)
            return value.copy()
        return value

    def batches(self) -> Iterator[Batch]:
        documents: list[Document] = []
        places: list[int] = []
        for number, given in enumerate(self._documents, 1):
            if isinstance(given, str):
                given = {"text": given}
            elif type(given) is not dict and not isinstance(given, Mapping):
                reason = f"a document is a dict or a string, not {type(given).__name__}"
                self.refuse(InputError(reason, record=number))
                continue
            try:
                documents.append(self._copy(given, 0))
                places.append(number)
            except RecursionError:
                self.refuse(InputError(TOO_DEEP, record=number))
            if self._size >= BATCH_BYTES and documents:
                yield Batch(documents, places)
                documents, places, self._size = [], [], 0
        if documents:
            yield Batch(documents, places)

    def refuse(self, error: InputError) -> None:
        raise error from None


TOO_DEEP = f"a document is nested at most {limits.DOCUMENT_DEPTH} levels deep"


def as_source(documents: Iterable[Any]) -> Source:
    return documents if isinstance(documents, Source) else Given(documents)
