"""What a systematic review needs of an index: duplicates, imports and counts."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from salton.api.queries import Queries
from salton.api.request import new_request
from salton.query.filters import Where
from salton.query.tree import Equals, In, Or, Query
from salton.schema.fields import ID

if TYPE_CHECKING:
    from salton.api.tools.prisma.counts import Prisma
    from salton.api.tools.strategies import Row, Strategy
    from salton.api.transaction import Transaction
    from salton.ingest.duplicates.matching import Duplicates
    from salton.ingest.imports import Import


class Reviewing(Queries):
    """The part of `Index` that deals with library records."""

    def transaction(self) -> AbstractContextManager["Transaction"]:
        raise NotImplementedError

    def dedupe(self, *, merge: bool = False, where: Where = None) -> "Duplicates":
        """Find the records that describe one work, and with `merge`, make them one record."""
        from salton.ingest.duplicates import decisions
        from salton.ingest.duplicates.matching import find_duplicates
        from salton.ingest.duplicates.merges import Merges

        if not merge:
            decided = decisions.load(self._searcher().whole.snapshot)
            return find_duplicates(self.stream(where=where), decided)
        with self.transaction() as changes:
            found = find_duplicates(self.stream(where=where), decisions.load(changes))
            Merges(changes, self).merge([[work.id for work in group] for group in found.groups])
            return found

    def decide(self, one: Any, other: Any, same: bool | None) -> None:
        """Say whether two records are one work, for every later `dedupe`. None takes it back."""
        from salton.ingest.duplicates.merges import Merges

        with self.transaction() as changes:
            Merges(changes, self).decide(one, other, same)

    def unmerge(self, ids: Iterable[Any]) -> int:
        """Take apart the merges that hold these records. Returns how many records came back.

        The named records are never merged with the others again, unless you `decide` so.
        """
        from salton.ingest.duplicates.merges import Merges

        with self.transaction() as changes:
            return Merges(changes, self).unmerge(ids)

    def imports(self) -> list["Import"]:
        """The files of library records that were indexed, oldest first."""
        from salton.ingest import imports

        return imports.load(self._searcher().whole.snapshot)

    def new_since(self, number: int) -> Query:
        """A filter for `where=`: the works that only the imports after this one have."""
        from salton.ingest.imports import new_since

        ids = new_since(self._searcher().whole.snapshot, number)
        return In((ID,), Or(tuple(map(Equals, ids))))

    def prisma(self, eligible: "str | Query | Strategy | Row | None" = None) -> "Prisma":
        """Count the records by source, the duplicates, and what is left to screen.

        With a Boolean query or a strategy, the works that it does not find count as ineligible.
        """
        from salton.api.tools.prisma.counts import count_records

        searcher = self._searcher().whole
        if eligible is None or isinstance(eligible, str | Query):
            hits = searcher.stream(new_request("stream", eligible or "*", None, {}))
        else:
            hits = eligible.stream()
        ids = None if eligible is None else {document[ID] for document in hits}
        documents = searcher.stream(new_request("stream", "*", None, {}))
        return count_records(searcher.snapshot, documents, ids)
