"""The merges of an index: making them, and undoing those whose files have changed.

The ledger lists each file's records by their own ids, merged or not, and says which document
holds a merged one. So a sync treats every record as it would if nothing had been merged.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any, Protocol

from salton.errors import InputError
from salton.indexing.sources import Document, Given
from salton.ingest import ledger
from salton.ingest.duplicates import decisions
from salton.ingest.duplicates.merging import (
    free_keys,
    may_hold_merged,
    merged,
    originals,
    still_merged,
    taken_apart,
)
from salton.schema.fields import ID, Field
from salton.schema.values import native


class Committed(Protocol):
    """The index as it was when the transaction began."""

    def get(self, id: Any, /) -> Document | None: ...


def _record_ids(document: Document) -> set[Any]:
    return {each[ID] for each in originals(document) or [document]}


class Merges:
    """Makes and undoes merges within one transaction. Changes to `ledger` must be saved."""

    def __init__(self, transaction: Any, index: Committed) -> None:
        self._transaction, self._index = transaction, index
        with transaction.changing() as writer:
            schema = writer.schema
        self._keys, self._has_merged = free_keys(schema), may_hold_merged(schema)
        self._renewed: dict[Any, Document] = {}
        self.ledger = ledger.load(transaction)
        self._holders = self.ledger.holders

    def save(self) -> None:
        ledger.save(self._transaction, self.ledger)

    def holders(self, ids: Iterable[Any]) -> list[Any]:
        """For each record, the id of the document that it is, or is part of."""
        return [self._holders.get(id, id) for id in ids]

    def record(self, id: Any) -> Document | None:
        """A record as it was indexed, whether or not it has been merged since."""
        whole = self._index.get(self._holders.get(id, id))
        return whole and next((each for each in originals(whole) if each[ID] == id), whole)

    def merge(self, groups: list[list[Any]]) -> None:
        """Each group of ids becomes one document, with the first id."""
        if groups:
            source = Given(map(self._merged, groups))
            source.fields = dict.fromkeys(self._keys, Field("stored"))
            self._transaction.add(source)
            self._transaction.delete([id for group in groups for id in group[1:]])
            self.save()

    def _merged(self, group: list[Any]) -> Document:
        records = [record for id in group if (record := self._index.get(id))]
        for record in records:
            inside = [each[ID] for each in originals(record)]
            moved = [id for id in inside if self._holders.get(id, record[ID]) == record[ID]]
            self._holders |= dict.fromkeys([record[ID], *moved], group[0])
        return merged(records, self._keys)

    def decide(self, one: Any, other: Any, same: bool | None) -> None:
        if same not in (True, False, None):
            raise InputError(f"same is True, False or None, not {same!r:.40}")
        (one, ours), (other, theirs) = map(self._held, (one, other))
        if one == other or (ours[ID] == theirs[ID] and same is False):
            raise InputError("these are one record already; `unmerge` takes a merged one apart")
        decided = decisions.load(self._transaction)
        # An answer is about two works, so it replaces those about any records inside them.
        for pair in product(_record_ids(ours), _record_ids(theirs)):
            decided.pop(frozenset(pair), None)
        if same is not None:
            decided[frozenset((one, other))] = bool(same)
        decisions.save(self._transaction, decided)

    def unmerge(self, ids: Iterable[Any]) -> int:
        if isinstance(ids, str) or not isinstance(ids, Iterable):
            raise InputError("unmerge takes a list of ids")
        decided, held = decisions.load(self._transaction), dict(map(self._held, ids))
        for id, whole in held.items():
            if not originals(whole):
                raise InputError(f"the record {id!r:.80} is not part of a merged one")
            decided |= {frozenset((id, other)): False for other in _record_ids(whole) - {id}}
            # The ledger does not know a merged record that was exported and indexed again.
            self._holders |= dict.fromkeys(_record_ids(whole) - self._holders.keys(), whole[ID])
        decisions.save(self._transaction, decided)
        _, restored = self.undo(held)
        self.save()
        return restored

    def _held(self, id: Any) -> tuple[Any, Document]:
        """A record's id, and the document that the record is, or is part of."""
        id = native(id)
        document = self._index.get(id)
        if document is None and type(id) in (str, int):
            document = self._index.get(self._holders.get(id))
        if document is None:
            raise InputError(f"no record has the id {id!r:.80}")
        return id, document

    def admit(self, records: list[Document], is_tracked: bool) -> list[Document]:
        """What to index for records just read. For a tracked file, `undo` must follow."""
        if not self._has_merged:
            return records
        self._renewed |= {each[ID]: each for each in records if each[ID] in self._holders}
        if is_tracked:
            return records
        return [still_merged(each, self._index.get(each[ID]), self._keys) for each in records]

    def undo(self, ids: Iterable[Any]) -> tuple[int, int]:
        """Undo these records' merges. Returns the numbers of merges and of documents restored."""
        holders = {self._holders[id] for id in ids if id in self._holders}
        undone = 0

        def parts() -> Iterable[Document]:
            nonlocal undone
            for holder in sorted(holders):
                records = taken_apart(self._index.get(holder) or {})
                undone += bool(records)
                held = self._transaction.contains(list(records))
                for id, is_held in zip(records, held, strict=True):
                    if id == holder:
                        yield self._renewed.get(id, records[id])
                    elif not is_held and self._holders.get(id, holder) == holder:
                        yield records[id]

        restored = self._transaction.add(parts()).added if holders else 0
        for id in [id for id, holder in self._holders.items() if holder in holders]:
            del self._holders[id]
        return undone, restored
