"""Checking a strategy against studies that it ought to find."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import compress
from typing import Any, NamedTuple

from salton.errors import QueryError
from salton.ingest.formats.records.record import doi_in, pmid_in
from salton.query.strategy import StrategyLine
from salton.query.thesaurus.concepts import folded
from salton.query.tree import And, In, Line, Not, Or, Query, Words
from salton.schema.fields import ID
from salton.schema.values import native, texts_of
from salton.search.boolean.plan import AllOf
from salton.search.collect.streaming import stream_documents
from salton.search.planner import Planner
from salton.search.ranked.task import Filter
from salton.search.wall import inside, locate
from salton.segment.lexicon import MISSING
from salton.segment.reader import Bitmap, Snapshot, has_bit

_PUBMED_LINK = re.compile(r"https?://\S*(?:pubmed\.ncbi\.nlm\.nih\.gov|/pubmed)/([0-9]+)/?")


class Study(NamedTuple):
    """A known study, as it was `given`. Its `id` is None if the index has no record of it.

    `lost_at` has the numbers of the lines that lose it, and `reason` says how.
    """

    given: Any
    id: Any
    found: bool
    lost_at: list[int]
    reason: str


def listed_studies(given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise QueryError("give the known studies as a list of ids, PMIDs, DOIs or titles")
    for each in map(native, studies := list(given)):
        if not isinstance(each, str | int) or isinstance(each, bool):
            raise QueryError(f"a known study is an id, a PMID, a DOI or a title, not {each!r:.40}")
    return studies


class Tracing:
    """`hits` has those of each line."""

    def __init__(
        self,
        snapshot: Snapshot,
        lines: list[StrategyLine],
        hits: Mapping[int, Bitmap],
        wall: Filter,
    ) -> None:
        self._snapshot, self._hits, self._wall = snapshot, hits, wall
        self._queries = {line.number: line.query for line in lines}

    def trace(self, given: Any, line: int) -> Study:
        """One record of it among the hits is enough."""
        for ids in self._records(str(native(given)).strip()):
            if ids:
                return self._study(given, sorted(ids), line)
        return Study(given, None, False, [], "not in the index")

    def _study(self, given: Any, ids: list[Any], line: int) -> Study:
        places = locate(self._snapshot, ids, self._wall)[:, 1].tolist()
        for id, place in zip(ids, places, strict=True):
            if has_bit(self._hits[line], place):
                return Study(given, id, True, [], "found")
        losses = dict(sorted(self._losses(line, places[0])))
        return Study(given, ids[0], False, list(losses), "; ".join(losses.values()))

    def _records(self, text: str) -> Iterator[list[Any]]:
        """The ids that each way to read the text gives, the surest first."""
        link = _PUBMED_LINK.fullmatch(text)
        yield self._having("pmid", pmid) if (pmid := pmid_in(link[1] if link else text)) else []
        is_number = text.isascii() and text.isdigit() and len(text) < 19
        ids = [text, int(text)] if is_number else [text]
        yield list(compress(ids, locate(self._snapshot, ids, self._wall)[:, 1] != MISSING))
        yield self._having("doi", doi) if (doi := doi_in(text)) else self._having("title", text)

    def _having(self, name: str, text: str) -> list[Any]:
        """The ids of the documents with that whole value, apart from case and punctuation."""
        field, key = self._snapshot.schema.fields.get(name), folded(text)
        if field is None or not field.has_words or not key:
            return []
        documents = stream_documents(self._snapshot, self._find(In(name, Words(text))))
        return [each[ID] for each in documents if key in map(folded, texts_of(each, field))]

    def _find(self, query: Query) -> Bitmap:
        planner = Planner(self._snapshot, self._hits)
        clauses = AllOf([planner.node(query, scored=False)])
        if (allowed := inside(self._wall)) is not None:
            clauses.append(planner.leaves.bitmap(allowed))
        return planner.plan(clauses).find().bitmap

    def _losses(self, last: int, place: int) -> Iterator[tuple[int, str]]:
        """From the last line back, through every line that is required and lacks the document."""
        queue = [last]
        for number in queue:
            for clause in self._failed(self._queries[number], place):
                if earlier := self._lines_to_blame(clause):
                    queue += [each for each in earlier if each not in queue]
                elif type(clause) is Not and type(clause.query) is Line:
                    other = clause.query.number
                    yield number, f"line {number} removes it, as a hit of line {other}"
                elif type(clause) is Not:
                    yield number, f"line {number} removes it"
                else:
                    yield number, f"line {number} does not match it"

    def _failed(self, query: Query, place: int) -> list[Query]:
        """The required parts of a query that the document fails."""
        if type(query) is And:
            return [each for clause in query.clauses for each in self._failed(clause, place)]
        return [] if has_bit(self._find(query), place) else [query]

    def _lines_to_blame(self, clause: Query) -> list[int]:
        """An OR of terms is a concept, and to blame itself. An OR of whole searches is not."""
        if type(clause) is Line:
            return [clause.number]
        choices = clause.clauses if type(clause) is Or else ()
        numbers = [each.number for each in choices if type(each) is Line]
        are_searches = all(type(self._queries[number]) is And for number in numbers)
        return numbers if are_searches and len(numbers) == len(choices) else []
