"""The public face of an index. Opening and describing one does not import Numba."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from salton.commits import Commits
from salton.description import describe
from salton.errors import IndexExistsError, IndexLockedError, IndexNotFoundError, InputError
from salton.fields.schema import ID, Schema, decode_schema, new_schema
from salton.fields.settings import Settings, agreeing_schema, lasting, rebuilt_schema
from salton.formats.options import ReadOptions
from salton.query.tree import Query
from salton.storage.folder import Folder
from salton.storage.manifest import Manifest
from salton.tuning import log

if TYPE_CHECKING:
    from salton.browsing.related import Related
    from salton.browsing.steps import Browsing
    from salton.explaining.report import Explanation
    from salton.formats.duplicates import Duplicates
    from salton.formats.exporting import Target
    from salton.formats.finding import Paths
    from salton.formats.syncing import Report
    from salton.indexing.writer import Added
    from salton.models import Model
    from salton.query.filters import Where
    from salton.results import Results
    from salton.sources import Progress
    from salton.strategies import Strategy
    from salton.thesaurus.concepts import Thesaurus
    from salton.transaction import Transaction
    from salton.tuning.report import Optimization

_TIMEOUT = 60.0
_MEMORY = 2**30
_LEAST_MEMORY = 2**16


class Index:
    """A folder of documents. Each call sees the latest commit, from whichever process.

    One object can be shared by threads and across a fork, and it pickles as its path.
    """

    def __init__(
        self, path: str | PathLike[str], timeout: float = _TIMEOUT, memory: int = _MEMORY
    ) -> None:
        """Use `create`, `open` or `temporary`."""
        if not isinstance(timeout, int | float) or not timeout >= 0:
            raise InputError(f"timeout is a number of seconds, not {timeout!r}")
        if not isinstance(memory, int | float) or not memory >= _LEAST_MEMORY:
            raise InputError(f"memory is a number of bytes from {_LEAST_MEMORY:,} up")
        if not isinstance(path, str | PathLike) or path == "" or "\0" in str(path):
            raise InputError(f"an index is the path of a folder, not {path!r:.60}")
        self.path = Path(path).expanduser().resolve()
        self._timeout, self._memory = timeout, memory
        self._folder = Folder(self.path)
        self._commits = Commits(self._folder)
        self._remove: weakref.finalize[Any, Any] | None = None

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        *,
        timeout: float = _TIMEOUT,
        memory: int = _MEMORY,
        **settings: Unpack[Settings],
    ) -> Self:
        """Make an index in a new or empty folder.

        The settings are `fields`, `language`, `stopwords`, `default_fields` and `cluster_size`.
        A writer waits `timeout` seconds for another, and builds in about `memory` bytes.
        """
        index, schema = cls(path, timeout, memory), new_schema(**settings)
        with index._folder.creating(timeout):
            index._folder.commit(Manifest(schema.encode()))
        return index

    @classmethod
    def open(
        cls,
        path: str | PathLike[str],
        *,
        create: bool = False,
        timeout: float = _TIMEOUT,
        memory: int = _MEMORY,
        **settings: Unpack[Settings],
    ) -> Self:
        """Open an index, or with `create`, make a missing one. Settings must agree with it."""
        index, settings = cls(path, timeout, memory), lasting(settings)
        try:
            schema = index._schema()
        except IndexNotFoundError:
            if not create:
                raise
            try:
                return cls.create(path, timeout=timeout, memory=memory, **settings)
            except (IndexExistsError, IndexLockedError) as taken:
                try:  # Another process may have won the race, and gone on to write.
                    schema = index._schema()
                except IndexNotFoundError:
                    raise taken from None
        if settings and agreeing_schema(schema, settings) != schema:
            with index.transaction() as changes, changes.changing() as writer:
                writer.schema = agreeing_schema(writer.schema, settings)
        return index

    @classmethod
    def temporary(cls, *, memory: int = _MEMORY, **settings: Unpack[Settings]) -> Self:
        """An index that is removed when it is closed or forgotten."""
        settings = lasting(settings)
        new_schema(**settings)  # Refuse bad settings before there is a folder.
        index = cls.create(tempfile.mkdtemp(prefix="salton-"), memory=memory, **settings)
        index._remove = weakref.finalize(index, _remove_if_owner, index.path, os.getpid())
        return index

    def close(self) -> None:
        """Let go of the files. Results that are still held stay readable."""
        self._commits.close()
        if self._remove:
            self._remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self.path), self._timeout, self._memory)

    def __repr__(self) -> str:
        return f"Index({str(self.path)!r})"

    # Reading.

    def _schema(self) -> Schema:
        return decode_schema(self._folder.read().schema)

    def __len__(self) -> int:
        return self._folder.read().documents

    def __contains__(self, id: Any) -> bool:
        return self.get(id) is not None

    @property
    def id_type(self) -> type | None:
        """`str` or `int`, once there is a first document."""
        field = self._schema().fields.get(ID)
        return None if field is None else str if field.kind == "text" else int

    def info(self) -> dict[str, Any]:
        """The index's size, settings, fields and segments."""
        return self._folder.opened(partial(describe, self.path))[2]

    def get(self, id: Any) -> dict[str, Any] | None:
        """The document with that id, or None."""
        return self._commits.searcher().get(id)

    def search(
        self,
        text: str,
        k: int | None = 10,
        *,
        where: "Where" = None,
        offset: int = 0,
        sort: str | None = None,
        model: "str | Model" = "bm25",
        feedback: int = 0,
        relevant: Iterable[Any] | None = None,
        not_relevant: Iterable[Any] | None = None,
        k1: float = 1.2,
        b: float = 0.75,
        stopwords: Iterable[str] | None = None,
        prune: bool = True,
        budget: int | None = None,
        thesaurus: bool = True,
    ) -> "Results":
        """Rank documents by free text, which has no operators.

        `where` filters before the cut. `stopwords` replaces the index's list. `prune=False` scans
        every cluster for the same answer. `budget` opens at most that many, and is approximate.
        `sort="year"` orders the hits by a field instead, and `"-year"` from the highest down.
        `thesaurus=False` leaves out the synonyms and narrower terms of the index's thesaurus.

        `model` is a name such as "best" or "likelihood:mu=2000", or one of `salton.models`.
        `feedback=10` adds words from the best ten hits to the query. `relevant` and `not_relevant`
        move it towards and away from the documents with those ids.
        """
        searcher, choice = self._commits.searcher(), None
        if not thesaurus:
            searcher = searcher.without_thesaurus()
        if model != "bm25" or feedback or relevant is not None or not_relevant is not None:
            choice = model, feedback, relevant, not_relevant
        results = searcher.search(
            text, k, where, offset, k1, b, stopwords, prune, budget, sort, choice
        )
        if log.ATTACHMENT in searcher.snapshot.attachments:
            log.record(self._folder, searcher.snapshot, [text])
        return results

    def similar(
        self,
        id: Any,
        k: int | None = 10,
        *,
        where: "Where" = None,
        offset: int = 0,
        model: "str | Model" = "bm25",
        prune: bool = True,
    ) -> "Results":
        """Rank the other documents by the most telling words of this one."""
        return self._commits.searcher().similar(id, k, where, offset, model, prune)

    def search_many(
        self,
        texts: Iterable[str],
        k: int | None = 10,
        *,
        where: "Where" = None,
        model: "str | Model" = "bm25",
        feedback: int = 0,
        k1: float = 1.2,
        b: float = 0.75,
        stopwords: Iterable[str] | None = None,
        prune: bool = True,
        budget: int | None = None,
        thesaurus: bool = True,
        threads: int | None = None,
    ) -> list["Results"]:
        """`search` each text, on one commit and on all cores."""
        searcher = self._commits.searcher()
        if not thesaurus:
            searcher = searcher.without_thesaurus()
        choice = (model, feedback) if model != "bm25" or feedback else None
        texts = list(texts) if isinstance(texts, Iterator) else texts
        results = searcher.search_many(
            texts, k, where, k1, b, stopwords, prune, budget, threads, choice
        )
        log.record(self._folder, searcher.snapshot, texts)
        return results

    def match(
        self,
        query: str | Query = "*",
        k: int | None = None,
        *,
        where: "Where" = None,
        offset: int = 0,
        sort: str | None = None,
        model: "str | Model" = "bm25",
        k1: float = 1.2,
        b: float = 0.75,
        prune: bool = True,
    ) -> "Results":
        """Every hit of a Boolean query, or the best `k`, ranked by its positive plain words.

        The models "inference" and "fuzzy" are soft: they rank by how well the whole query is met,
        and also find documents that meet it in part. `where` is always strict.
        """
        return self._commits.searcher().match(query, k, where, offset, k1, b, prune, sort, model)

    def count(self, query: str | Query = "*", *, where: "Where" = None, prune: bool = True) -> int:
        """How many documents satisfy a Boolean query."""
        return self._commits.searcher().plan(query, where).count(bool(prune))

    def stream(
        self, query: str | Query | None = None, *, where: "Where" = None
    ) -> Iterator[dict[str, Any]]:
        """The documents that satisfy a Boolean query, or all, unranked and one at a time."""
        return self._commits.searcher().stream(query, where)

    def strategy(
        self, lines: Iterable[str] | PathLike[str], *, where: "Where" = None
    ) -> "Strategy":
        """Count each line of a search strategy, given as a list of lines or as a file's `Path`."""
        from salton.strategies import run_strategy

        return run_strategy(self._commits.searcher(), lines, where)

    def explain(
        self,
        query: str | Query,
        id: Any = None,
        *,
        ranked: bool = False,
        where: "Where" = None,
        model: "str | Model" = "bm25",
        feedback: int = 0,
        relevant: Iterable[Any] | None = None,
        not_relevant: Iterable[Any] | None = None,
        k1: float = 1.2,
        b: float = 0.75,
    ) -> "Explanation":
        """What each clause of a Boolean query finds, or with `ranked`, each word of free text.

        With `id`, also that document's score term by term, or the clauses that shut it out.
        """
        from salton.explaining.explanation import explain

        choice = model, feedback or None, relevant, not_relevant
        return explain(self._commits.searcher(), query, id, ranked, where, k1, b, choice)

    def complete(
        self, prefix: str, k: int | None = 10, *, field: str | None = None, where: "Where" = None
    ) -> list[str]:
        """`prefix` with its last word finished, in the `k` ways that most documents have."""
        from salton.suggesting import complete

        return complete(self._commits.searcher(), prefix, k, field, where)

    def suggest(self, text: str, *, ranked: bool = False, where: "Where" = None) -> str | None:
        """A query with its misspelt words corrected, or None if none seem so.

        With `ranked` it is free text, where all forms of a word count as one.
        """
        from salton.suggesting import suggest

        return suggest(self._commits.searcher(), text, ranked, where)

    def export(
        self,
        target: "Target",
        query: str | Query | None = None,
        *,
        where: "Where" = None,
        format: str | None = None,
    ) -> int:
        """Write all documents, or a Boolean query's, as jsonl, csv, parquet, ris or bibtex."""
        from salton.formats.exporting import export

        return export(self.stream(query, where=where), target, format)

    def export_tables(
        self,
        url: str,
        query: str | Query | None = None,
        *,
        where: "Where" = None,
        replace: bool = False,
    ) -> int:
        """Write the tables `files` and `token` to the database at a SQLAlchemy URL."""
        from salton.formats.term_tables import export_tables

        return export_tables(self.stream(query, where=where), self._schema(), url, replace)

    def browse(
        self,
        hits: "str | Query | Results | None" = None,
        *,
        where: "Where" = None,
        groups: int = 8,
        path: str = "",
    ) -> "Browsing":
        """Scatter all documents, a Boolean query's hits or any results into labelled groups.

        `gather` on the answer takes the next step, and that step's `path` leads back to it.
        """
        from salton.browsing.steps import browse

        return browse(self._commits.searcher(), hits, where, groups, path)

    def terms(self, id: Any) -> dict[str, int]:
        """A document's terms with their counts, commonest first. Synonyms count as one."""
        from salton.browsing.terms import terms_of

        return terms_of(self._commits.searcher(), id)

    def related(self, term: str, k: int = 10) -> list["Related"]:
        """The terms that share most of their documents with a term."""
        from salton.browsing.related import related

        return related(self._commits.searcher().snapshot, term, k)

    @property
    def thesaurus(self) -> "Thesaurus | None":
        """What `set_thesaurus` stored."""
        from salton.thesaurus.stored import thesaurus_of

        return thesaurus_of(self._commits.searcher().snapshot)

    # Writing. Each call is one atomic, durable commit.

    def transaction(
        self, progress: "Progress | None" = None
    ) -> AbstractContextManager["Transaction"]:
        """Commit several changes at once, when the `with` block ends without an error."""
        from salton.transaction import transaction

        return transaction(self._commits, self._timeout, self._memory, progress)

    def add(self, documents: Iterable[Any], progress: "Progress | None" = None) -> "Added":
        """Add dicts, strings or a data frame's rows. A document replaces the one with its id."""
        with self.transaction(progress) as changes:
            return changes.add(documents)

    def sync(
        self, paths: "Paths", *, progress: "Progress | None" = None, **options: Unpack[ReadOptions]
    ) -> "Report":
        """Add files, and bring the index in line with folders, as `salton index` does."""
        from salton.formats.syncing import sync

        with self.transaction(progress) as changes:
            return sync(changes, paths, options, self.get)

    def dedupe(self, *, merge: bool = False) -> "Duplicates":
        """Find the records that describe one work, and with `merge`, make them one record."""
        from salton.formats.duplicates import find_duplicates, merge_duplicates

        if not merge:
            return find_duplicates(self.stream())
        with self.transaction() as changes:
            return merge_duplicates(changes, find_duplicates(self.stream()), self.get)

    def delete(self, ids: Iterable[Any] | None = None, *, where: "Where" = None) -> int:
        """Delete by ids or by a filter. Returns how many documents there were."""
        with self.transaction() as changes:
            return changes.delete(ids, where=where)

    def optimize(
        self,
        queries: Iterable[str] | None = None,
        *,
        plot: str | PathLike[str] | None = None,
        progress: "Progress | None" = None,
    ) -> "Optimization":
        """Merge, and cluster afresh for past `queries` (oldest first) or the request log.

        No answer changes. `plot` names a picture of the cost of each cluster size.
        """
        from salton.tuning.chart import Chart
        from salton.tuning.measuring import try_sizes
        from salton.tuning.optimizer import optimize

        chart = None if plot is None else Chart(plot)
        texts = self.request_log.queries() or None if queries is None else queries
        with self.transaction(progress) as changes, changes.changing() as writer:
            report = optimize(writer, texts)
        if chart:
            trials = try_sizes(writer.snapshot(), report.sample, writer.memory, progress)
            chart.draw(trials, report.cluster_sizes)
        return report

    @property
    def request_log(self) -> log.RequestLog:
        """The texts searched for, which are kept only after `request_log.start()`."""
        return log.RequestLog(self._folder, self.transaction)

    def set_thesaurus(self, source: str | PathLike[str] | Iterable[Any] | None) -> None:
        """Replace the thesaurus by a file's or by a list of entries. None removes it.

        An entry is like {"term": "car", "synonyms": ["automobile"], "narrower": ["taxi"]}.
        """
        from salton.formats.thesauri import as_thesaurus
        from salton.thesaurus import THESAURUS
        from salton.thesaurus.stored import encoded

        data = None if source is None else encoded(as_thesaurus(source))
        with self.transaction() as changes:
            changes.attach(THESAURUS, data)

    def rebuild(self, *, progress: "Progress | None" = None, **settings: Unpack[Settings]) -> None:
        """Index the stored documents again. Settings that are not given stay."""
        with self.transaction(progress) as changes, changes.changing() as writer:
            writer.rebuild(rebuilt_schema(writer.schema, settings))

    # Upkeep. Neither call holds up a writer.

    def check(self) -> None:
        """Verify every byte of the latest commit. CorruptIndexError names each damaged file."""
        from salton.checking import check

        check(self._folder)

    def backup(self, path: str | PathLike[str]) -> None:
        """Copy the latest commit, verified, to a new or empty folder. The copy is an index."""
        from salton.storage.backup import back_up

        back_up(self._folder, Index(path)._folder, self._timeout)


def _remove_if_owner(path: Path, process: int) -> None:
    """A forked child inherits the finaliser, and must leave its parent's index alone."""
    if os.getpid() == process:
        with suppress(OSError):
            shutil.rmtree(path)
