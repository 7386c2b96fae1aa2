"""The rules for ids: all strings or all integers, and consecutive numbers where there are none."""

from collections.abc import Iterable, Mapping
from typing import Any

from salton.errors import InputError
from salton.indexing.sources import Batch, ids_of
from salton.schema.fields import ID, Field, Schema
from salton.schema.values import native

_LARGEST_BITS = 1000


class Numbering:
    """Checks and completes the ids of one call to `add`."""

    def __init__(self, schema: Schema, next_id: int) -> None:
        self._schema = schema
        self.next_id = next_id
        self._given_out: list[range] = []

    def complete(self, batch: Batch) -> None:
        ids = ids_of(batch.documents)
        types = set(map(type, ids))
        if not types <= {str, int}:
            ids = [None if type(id) is float and id != id else id for id in map(native, ids)]
            types = set(map(type, ids))
        field = self._schema.fields.get(ID)
        if field is None:
            first_given = next((id for id in ids if id is not None), None)
            kind = Field("text" if type(first_given) is str else "number")
            field = self._schema.add(ID, kind, declared=False)
        if field.kind == "text":
            if types != {str} or "" in ids:
                row = next(row for row, id in enumerate(ids) if type(id) is not str or not id)
                raise batch.error(row, _unfit(ids[row], "strings"), ID)
            return
        if types == {int} and not self._given_out and max(map(abs, ids)) >> _LARGEST_BITS == 0:
            self.next_id = max(self.next_id, max(ids) + 1)
            return
        for row, id in enumerate(ids):
            if id is not None and (type(id) is not int or id.bit_length() > _LARGEST_BITS):
                raise batch.error(row, _unfit(id, "integers"), ID)
            if self._given_out and id is not None and any(id in each for each in self._given_out):
                raise batch.error(row, f"{id} was just given to a document without an id", ID)
        first = max(self.next_id, max((id + 1 for id in ids if id is not None), default=0))
        unnumbered = [row for row, id in enumerate(ids) if id is None]
        for number, row in enumerate(unnumbered, first):
            document = {ID: number} | batch.documents[row]
            document[ID] = number
            batch.documents[row] = document
        self.next_id = first + len(unnumbered)
        if unnumbered:
            self._given_out.append(range(first, self.next_id))


def listed_ids(ids: Iterable[Any]) -> list[Any]:
    if isinstance(ids, Mapping):
        raise InputError("give a list of ids, or pass a filter as where=")
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise InputError(f"give a list of ids, such as [{ids!r:.60}]")
    return list(map(native, ids))


def check_types(ids: list[Any], schema: Schema) -> None:
    """Deleting "7" must not pass for having deleted 7."""
    if field := schema.fields.get(ID):
        kind, name = (str, "strings") if field.kind == "text" else (int, "integers")
        for id in ids:
            if type(id) is not kind:
                raise InputError(_unfit(id, name))


def _unfit(id: object, expected: str) -> str:
    if id is None or (isinstance(id, str) and not id):
        return f"the id is missing or empty, and this index's ids are {expected}"
    if type(id) is int and id.bit_length() > _LARGEST_BITS:
        return "the id is too large"
    if type(id) not in (str, int):
        return f"an id is a string or an integer; convert this {type(id).__name__}, {id!r:.60}"
    return f"this index's ids are {expected}, and {repr(id)[:60]} is not one"
