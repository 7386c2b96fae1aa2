"""A request of `find`: its text is read and settled once, here or for all shards."""

from operator import attrgetter
from typing import TYPE_CHECKING

from salton.api.answers import SnapshotAnswer
from salton.api.request import Request
from salton.api.results import Results, local_answer
from salton.errors import QueryError
from salton.query.thesaurus import THESAURUS
from salton.schema.fields import WORDS, Schema
from salton.search.find.catalogue import Catalogue, OwnCatalogue
from salton.search.find.reading import Leeway, Reading, read
from salton.search.find.selection import Finding
from salton.search.find.settling import settle
from salton.search.find.titles import title_of
from salton.search.find.understanding import Understanding, to_highlight, understand
from salton.search.ranked.ranking import UNFILTERED
from salton.search.snippets import Highlighter
from salton.search.spellings import Spellings
from salton.search.wall import checked
from salton.segment.reader import Snapshot

if TYPE_CHECKING:
    from salton.api.searcher import Searcher

_switches = attrgetter(*Leeway._fields)


class Findings(Results):
    """The results of `find`."""

    __slots__ = ("_catalogue", "_reading", "_snapshot", "_understood")

    def __init__(
        self, answer: SnapshotAnswer, snapshot: Snapshot, reading: Reading, catalogue: Catalogue
    ) -> None:
        super().__init__(answer)
        self._snapshot, self._reading, self._catalogue = snapshot, reading, catalogue
        self._understood: Understanding | None = None

    @property
    def understood(self) -> Understanding:
        """How the text was read: what was corrected, completed or left out."""
        if self._understood is None:
            self._understood = understand(self._reading, self._catalogue)
        return self._understood

    def _highlighter(self) -> Highlighter:
        if self._highlighting is None:
            marked = to_highlight(self._reading, self.understood)
            self._highlighting = Highlighter(self._snapshot, *marked)
        return self._highlighting


def findings_of(results: Results) -> Findings:
    answer = local_answer(results)
    finding = answer.selection
    assert isinstance(finding, Finding)
    return Findings(answer, finding.snapshot, finding.reading, finding.catalogue)


def own_catalogue(searcher: "Searcher", request: Request) -> OwnCatalogue:
    snapshot, leeway, title_tag = searcher.snapshot, Leeway._make(_switches(request)), 0
    if leeway.titles:
        if title_of not in snapshot.cache:
            snapshot.cache[title_of] = title_of(snapshot.schema)
        title = snapshot.cache[title_of]
        if request.weights:
            title = title_of(snapshot.schema, dict(request.weights))
        title_tag = title.tag(WORDS) if title else 0
    wall = UNFILTERED if request.where is None else checked(snapshot, searcher.filter(request))
    k = 1 if request.is_steered else searcher.top_k(request).k
    return OwnCatalogue(snapshot, wall, leeway, title_tag, k)


def settled(
    request: Request, schema: Schema, catalogue: Catalogue, spellings: Spellings
) -> Reading:
    if not isinstance(request.query, str):
        raise QueryError(f"find takes a string, not {type(request.query).__name__}")
    analyzer, leeway = schema.analyzer, Leeway._make(_switches(request))
    reading = read(request.query, analyzer, leeway, spellings)
    if THESAURUS in spellings.snapshot.attachments and request.thesaurus:
        from salton.search.find.synonyms import add_synonyms

        add_synonyms(reading, request.query, spellings.snapshot)
    return settle(reading, analyzer, leeway, catalogue)


def select_found(searcher: "Searcher", request: Request, spellings: Spellings | None) -> Finding:
    """A shard is sent the reading of the whole collection in place of the text."""
    snapshot, catalogue, reading = (
        searcher.snapshot,
        own_catalogue(searcher, request),
        request.query,
    )
    if type(reading) is not Reading:
        spellings = spellings or Spellings(snapshot, request.where)
        reading = settled(request, snapshot.schema, catalogue, spellings)
    return Finding(
        snapshot, reading.stems, wall=catalogue.wall, reading=reading, catalogue=catalogue
    )
