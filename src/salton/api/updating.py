"""Changing some keys of stored documents. Each is read, changed and indexed again."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import chain
from typing import Any

from salton.errors import InputError
from salton.indexing.ids import check_types
from salton.indexing.sources import Document, Given, Source
from salton.indexing.writer import Writer
from salton.ingest.formats.tables.names import field_name
from salton.ingest.frames import as_documents
from salton.query.filters import Where
from salton.schema.fields import ID
from salton.schema.values import native
from salton.search.boolean.plan import AllOf
from salton.search.collect.streaming import stream_documents
from salton.search.planner import Planner
from salton.search.wall import locate
from salton.segment.lexicon import MISSING
from salton.segment.reader import Bitmap, Snapshot, bitmap_of

Changes = Mapping[str, Any]

_FORMS = "update takes a list of dicts that each have an id, or one dict and where="


def update(writer: Writer, changes: Changes | Iterable[Changes], where: Where) -> int:
    if isinstance(changes, Mapping) != (where is not None):
        raise InputError(_FORMS)
    by_id = {} if isinstance(changes, Mapping) else _by_id(changes, writer)
    snapshot = writer.snapshot()
    given = (
        changes
        if isinstance(changes, Mapping)
        else (key for own in chain.from_iterable(by_id.values()) for key in own)
    )
    _check_spelling(set(given), writer.schema.fields.keys())
    if not isinstance(changes, Mapping):
        members = _named(snapshot, list(by_id))
    elif ID in changes or not changes:
        raise InputError("give the keys to change, without the id")
    else:
        members = Planner(snapshot).plan(AllOf(), where).find().bitmap
    ids: list[Any] = []

    def changed() -> Iterator[Document]:
        for document in stream_documents(snapshot, members):
            ids.append(document[ID])
            for own in [changes] if isinstance(changes, Mapping) else by_id[document[ID]]:
                for key, value in own.items():
                    _set(document, key, value)
            yield document

    try:
        writer.add(Given(changed()))
    except InputError as error:
        id = ids[error.record - 1] if error.record else ids[-1]
        reason = f"in the document with the id {id!r:.60}, {error.reason}"
        raise InputError(reason, field=error.field) from None
    return len(ids)


def _by_id(changes: Any, writer: Writer) -> dict[Any, list[Changes]]:
    """Changes to one document take effect in order."""
    changes = as_documents(changes)
    if isinstance(changes, str | bytes) or not isinstance(changes, Iterable):
        raise InputError(_FORMS)
    if isinstance(changes, Source):  # Its cells are read as the index's fields ask.
        changes = (own for batch in changes.batches_for(writer.schema) for own in batch.documents)
    by_id: dict[Any, list[Changes]] = {}
    for own in Given(changes):
        check_types([id := native(own.pop(ID, None))], writer.schema)
        by_id.setdefault(id, []).append(own)
    return by_id


def _check_spelling(keys: set[Any], fields: Set[str]) -> None:
    """A table's heading `Stock` would be set beside its field `stock`, and change no answer."""
    for key in keys - fields:
        if isinstance(key, str) and (name := field_name(key)) in fields and name != ID:
            raise InputError(
                f"the index calls this field {name!r}, so nothing was updated", field=key
            )


def _named(snapshot: Snapshot, ids: list[Any]) -> Bitmap:
    documents = locate(snapshot, ids)[:, 1]
    for id, document in zip(ids, documents.tolist(), strict=True):
        if document == MISSING:
            raise InputError(f"no document has the id {id!r:.80}, so nothing was updated")
    return bitmap_of(documents, snapshot.bitmap_words)


def _set(document: Document, key: Any, value: Any) -> None:
    """A dotted name leads into a nested mapping, where its old value would otherwise remain."""
    if isinstance(key, str) and "." in key and key not in document:
        for outer, inner in document.items():
            if not key.startswith(f"{outer}."):
                continue
            if isinstance(inner, Mapping):
                document[outer] = inner = dict(inner)
                _set(inner, key.removeprefix(f"{outer}."), value)
                return
            if isinstance(inner, list | tuple) and any(isinstance(x, Mapping) for x in inner):
                raise InputError(f"{outer!r} is a list, so give all of it anew", field=key)
    if value is None:
        document.pop(key, None)
    else:
        document[key] = value
