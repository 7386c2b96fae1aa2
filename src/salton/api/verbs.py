"""The ways to ask for documents, which one index and a sharded one share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, Unpack

from msgspec.structs import replace

from salton.api.request import (
    BooleanOptions,
    ExplainOptions,
    FindOptions,
    MatchOptions,
    NearestOptions,
    RankOptions,
    Request,
    SearchOptions,
    new_request,
)
from salton.errors import QueryError
from salton.query.checks import whole_number
from salton.query.tree import Or, Query
from salton.schema.fields import ID

if TYPE_CHECKING:
    from salton.api.finding import Findings
    from salton.api.results import Results
    from salton.api.searcher import Searcher
    from salton.api.tools.explain.report import Explanation
    from salton.api.tools.lines import Lines
    from salton.api.tools.strategies import Strategy
    from salton.ingest.formats.exporting import Target
    from salton.query.filters import Where
    from salton.query.strategy import StrategyLine
    from salton.query.thesaurus.concepts import Thesaurus
    from salton.segment.reader import Snapshot


class Answering(Protocol):
    """A searcher of one commit, or one that has the workers of a cluster answer."""

    log: Callable[[Sequence[Any]], None] | None
    snapshot: "Snapshot"

    def answer(self, request: Request) -> "Results": ...
    def find(self, request: Request) -> "Findings": ...
    def answer_many(
        self, request: Request, texts: Sequence[str], threads: int | None
    ) -> list["Results"]: ...
    def count(self, request: Request) -> int: ...
    def stream(self, request: Request) -> Iterator[dict[str, Any]]: ...
    def get(self, id: Any) -> dict[str, Any] | None: ...
    def lines(self, lines: "list[StrategyLine]", where: "Where") -> "Lines": ...
    @property
    def whole(self) -> "Searcher":
        """One of the same documents, which answers in this process."""


def _translated(searcher: Answering, request: Request) -> Request:
    from salton.api.translating import translated

    return translated(searcher.whole, request)


class Verbs:
    """Each method makes a request, and hands it to the searcher of the latest commit."""

    def __init__(self, searcher: Callable[[], Answering]) -> None:
        self._searcher = searcher

    def __contains__(self, id: Any) -> bool:
        return self.get(id) is not None

    def get(self, id: Any) -> dict[str, Any] | None:
        """The document with that id, or None."""
        return self._searcher().get(id)

    def search(self, text: str, k: int | None = 10, **options: Unpack[SearchOptions]) -> "Results":
        """The best `k` documents for free text, which has no operators. None gives all hits."""
        searcher = self._searcher()
        results = searcher.answer(new_request("search", text, k, options))
        if searcher.log:
            searcher.log([text])
        return results

    def search_many(
        self,
        texts: Iterable[str],
        k: int | None = 10,
        *,
        threads: int | None = None,
        **options: Unpack[SearchOptions],
    ) -> list["Results"]:
        """`search` each text, on one commit. It uses all cores, or so many `threads`."""
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            raise QueryError("search_many takes a list of strings")
        threads = None if threads is None else whole_number("threads", threads, 1)
        searcher, texts = self._searcher(), list(texts)
        results = searcher.answer_many(new_request("search", "", k, options), texts, threads)
        if searcher.log:
            searcher.log(texts)
        return results

    def find(self, text: str, k: int | None = 10, **options: Unpack[FindOptions]) -> "Findings":
        """The best `k` documents for a search box: all its words, forgiving how they are typed.

        Any string will do. The results' `understood` says how it was read.
        """
        return self._searcher().find(new_request("find", text, k, options))

    def similar(self, id: Any, k: int | None = 10, **options: Unpack[RankOptions]) -> "Results":
        """Rank the other documents by the most telling words of this one."""
        return self._searcher().answer(new_request("similar", id, k, options))

    def nearest(
        self, vector: Any, k: int | None = 10, **options: Unpack[NearestOptions]
    ) -> "Results":
        """The `k` documents whose vectors are closest to this one, exactly unless on a `budget`.

        A score is a cosine, an inner product, or a distance with a minus sign. `sort` puts these
        `k` in another order.
        """
        searcher, request = self._searcher(), new_request("nearest", vector, k, options)
        if request.sort:
            closest = searcher.answer(replace(request, sort=None)).ids
            request = replace(request, where={ID: closest} if closest else Or(()))
        results = searcher.answer(request)
        if searcher.log:
            from salton.search.vector.space import query_vector, vector_field

            field = vector_field(results._schema, request.field)
            searcher.log([(field.name, query_vector(field, vector))])
        return results

    def match(
        self, query: str | Query = "*", k: int | None = None, **options: Unpack[MatchOptions]
    ) -> "Results":
        """Every hit of a Boolean query, or the best `k`, ranked by its positive plain words.

        The models "inference" and "fuzzy" are soft: they rank by how well the whole query is met,
        and also find documents that meet it in part. `where` is always strict.
        """
        searcher, request = self._searcher(), new_request("match", query, k, options)
        return searcher.answer(_translated(searcher, request) if request.dialect else request)

    def count(self, query: str | Query = "*", **options: Unpack[BooleanOptions]) -> int:
        """How many documents satisfy a Boolean query."""
        searcher, request = self._searcher(), new_request("count", query, None, options)
        return searcher.count(_translated(searcher, request) if request.dialect else request)

    def stream(
        self, query: str | Query | None = None, **options: Unpack[BooleanOptions]
    ) -> Iterator[dict[str, Any]]:
        """The documents that satisfy a Boolean query, or all, unranked and one at a time."""
        query = "*" if query is None else query
        searcher, request = self._searcher(), new_request("stream", query, None, options)
        return searcher.stream(_translated(searcher, request) if request.dialect else request)

    def export(
        self,
        target: "Target",
        query: str | Query | None = None,
        *,
        format: str | None = None,
        **options: Unpack[BooleanOptions],
    ) -> int:
        """Write all documents, or a Boolean query's, to a file or a binary stream.

        The formats are jsonl, csv, parquet, ris and bibtex, and for screening tools plain-ris and
        short-csv.
        """
        from salton.ingest.formats.exporting import export

        return export(self.stream(query, **options), target, format)

    def strategy(
        self,
        lines: Iterable[str] | PathLike[str],
        *,
        where: "Where" = None,
        dialect: str | None = None,
    ) -> "Strategy":
        """Count each line of a search strategy, given as a list of lines or as a file's `Path`.

        The `dialect` "ovid" or "pubmed" reads one that was written for that database.
        """
        from salton.api.tools.strategies import run_strategy

        return run_strategy(self._searcher(), lines, where, dialect)

    def explain(
        self,
        query: str | Query,
        id: Any = None,
        *,
        ranked: bool = False,
        find: bool = False,
        **options: Unpack[ExplainOptions],
    ) -> "Explanation":
        """What each clause of a Boolean query finds, or with `ranked`, each word of free text.

        With `find`, the query is the text of a search box.
        With `id`, also that document's score term by term, or the clauses that shut it out.
        Under `where`, counts and words come only from the documents that pass it.
        """
        from salton.api.tools.explain.explanation import explain

        if ranked and find:
            raise QueryError("give ranked=True or find=True, not both")
        verb = "find" if find else "search" if ranked else "match"
        return explain(self._searcher().whole, query, id, verb, options)

    def complete(
        self, prefix: str, k: int | None = 10, *, field: str | None = None, where: "Where" = None
    ) -> list[str]:
        """`prefix` with its last word finished, in the `k` ways that most documents have."""
        from salton.api.tools.suggest import complete

        return complete(self._searcher().whole, prefix, k, field, where)

    def suggest(self, text: str, *, ranked: bool = False, where: "Where" = None) -> str | None:
        """A query with its misspelt words corrected, or None if none seem so.

        With `ranked` it is free text, where all forms of a word count as one.
        """
        from salton.api.tools.suggest import suggest

        return suggest(self._searcher().whole, text, ranked, where)

    @property
    def thesaurus(self) -> "Thesaurus | None":
        """What `set_thesaurus` stored."""
        from salton.query.thesaurus.stored import thesaurus_of

        return thesaurus_of(self._searcher().snapshot)

    def text_loader(self, fields: Sequence[str] = "*", *, verbose: bool = False) -> Any:
        """What PyTerrier's `get_text` calls, for a transformer that adds fields as columns."""
        return import_module("salton.integrations.pyterrier").text_loader(self, fields)
