"""What a worker does around an operation: read the options, encode the answer, name the commit."""

import gc
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import salton
from salton.api.index import Index
from salton.errors import QueryError, SaltonError, TranslationWarning
from salton.ingest.formats.cells import as_json
from salton.server.reading import Given, kind_of, read
from salton.storage.folder import Folder

Operation = Callable[..., Any]


def prepare(index: Index) -> None:
    """Loading kernels or indexing an outdated commit must not count towards a time limit."""
    from salton.server import layout, operations, reviewing  # noqa: F401

    salton.warmup()
    with suppress(SaltonError):  # Each request will report it.
        index.info()
    # Imports leave many objects, and a full collection of them would stall a query.
    gc.collect()
    gc.freeze()


def _commit(index: Index) -> str:
    # Not the commit's number, which repeats when an index is removed and built again.
    folders = [index._folder] if isinstance(index, Index) else map(Folder, index.shards)
    return f"{hash(tuple(map(Folder.stamp, folders))) % 2**48:x}"


def with_commit(index: Index, operation: Operation, *arguments: Any) -> tuple[Any, str]:
    """Two answers with the same name come from one commit. One that overlaps a commit has both."""
    before = _commit(index)
    answer = operation(index, *arguments)
    after = _commit(index)
    return answer, before if before == after else f"{before}-{after}"


def encoded(index: Index, operation: Operation, *arguments: Any) -> bytes:
    return as_json(operation(index, *arguments)).encode()


def _with_notes(index: Index, operation: Operation, asked: Any) -> Any:
    """The notes of a translation are for the client, and not for the server's log."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", TranslationWarning)
        answer = operation(index, asked)
    answer.notes = [str(each.message) for each in caught if each.category is TranslationWarning]
    return answer


def answered(index: Index, operation: Operation, given: Given, max_k: int) -> tuple[bytes, str]:
    # A model raises AttributeError slowly, so its options are looked up in its dict.
    options = vars(asked := read(kind_of(operation), given))
    for name in ("k", "facet_k"):
        if options.get(name, 0) > max_k:
            raise QueryError(f"{name} is at most {max_k:,} on this server")
    if options.get("dialect") or (options.get("match") and asked.match.dialect):
        return with_commit(index, encoded, _with_notes, operation, asked)
    return with_commit(index, encoded, operation, asked)


def written(index: Index, operation: Operation, given: Given) -> bytes:
    return encoded(index, operation, read(kind_of(operation), given))
