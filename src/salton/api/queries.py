"""Browsing, and tables of terms. Each method imports what it needs when it is called."""

from typing import TYPE_CHECKING, Any

from salton.api.verbs import Verbs
from salton.query.tree import Query
from salton.schema.fields import Schema

if TYPE_CHECKING:
    from salton.api.results import Results
    from salton.api.tools.browse.related import Related
    from salton.api.tools.browse.steps import Browsing
    from salton.query.filters import Where


class Queries(Verbs):
    """All that only reads documents."""

    def _schema(self) -> Schema:
        raise NotImplementedError

    def export_tables(
        self,
        url: str,
        query: str | Query | None = None,
        *,
        where: "Where" = None,
        replace: bool = False,
        dialect: str | None = None,
    ) -> int:
        """Write the tables `files` and `token` to the database at a SQLAlchemy URL."""
        from salton.ingest.formats.term_tables import export_tables

        documents = self.stream(query, where=where, dialect=dialect)
        return export_tables(documents, self._schema(), url, replace)

    def browse(
        self,
        hits: "str | Query | Results | None" = None,
        *,
        where: "Where" = None,
        groups: int = 8,
        path: str = "",
        dialect: str | None = None,
    ) -> "Browsing":
        """Scatter all documents, a Boolean query's hits or any results into labelled groups.

        `gather` on the answer takes the next step, and that step's `path` leads back to it.
        """
        from salton.api.tools.browse.steps import browse

        if dialect is not None:
            query: Any = "*" if hits is None else hits
            hits, where = self.match(query, where=where, dialect=dialect), None
        return browse(self._searcher().whole, hits, where, groups, path)

    def terms(self, id: Any, *, where: "Where" = None) -> dict[str, int]:
        """A document's terms with their counts, commonest first. Synonyms count as one."""
        from salton.api.tools.browse.terms import terms_of

        return terms_of(self._searcher().whole, id, where)

    def related(self, term: str, k: int = 10, *, where: "Where" = None) -> list["Related"]:
        """The terms that share most of their documents with a term."""
        from salton.api.tools.browse.related import related

        return related(self._searcher().whole.snapshot, term, k, where)
