"""A request of `find`: its text is read and relaxed once, here or for all shards."""

from functools import cache
from operator import attrgetter
from typing import TYPE_CHECKING, cast

from salton.api.answers import SnapshotAnswer
from salton.api.request import Request
from salton.api.results import Results, local_answer
from salton.errors import QueryError
from salton.query.thesaurus import THESAURUS
from salton.schema.fields import WORDS, Schema
from salton.search.find import FindSwitches
from salton.search.find.matcher import Matcher, Statistics
from salton.search.find.reading import Reading, read
from salton.search.find.relaxation import relax
from salton.search.find.selection import Finding
from salton.search.find.titles import title_of
from salton.search.find.understanding import Understanding, to_highlight, understand
from salton.search.ranked.ranking import UNFILTERED
from salton.search.snippets import Highlighter
from salton.search.spellings import Spellings
from salton.search.wall import checked
from salton.segment.reader import Snapshot

if TYPE_CHECKING:
    from salton.api.searcher import Searcher

_switch_values = attrgetter(*FindSwitches.__annotations__)


@cache
def _switches(values: tuple[bool, ...]) -> FindSwitches:
    return cast(FindSwitches, dict(zip(FindSwitches.__annotations__, values, strict=True)))


class Findings(Results):
    """The results of `find`."""

    __slots__ = ("_reading", "_snapshot", "_statistics", "_understood")

    def __init__(
        self, answer: SnapshotAnswer, snapshot: Snapshot, reading: Reading, statistics: Statistics
    ) -> None:
        super().__init__(answer)
        self._snapshot, self._reading, self._statistics = snapshot, reading, statistics
        self._understood: Understanding | None = None

    @property
    def understood(self) -> Understanding:
        """How the text was read: what was corrected, completed or left out."""
        if self._understood is None:
            self._understood = understand(self._reading, self._statistics)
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
    return Findings(answer, finding.snapshot, finding.reading, finding.matcher)


def matcher_for(searcher: "Searcher", request: Request) -> Matcher:
    snapshot, switches, title_tag = searcher.snapshot, _switches(_switch_values(request)), 0
    if switches["titles"]:
        if title_of not in snapshot.cache:
            snapshot.cache[title_of] = title_of(snapshot.schema)
        title = snapshot.cache[title_of]
        if request.weights:
            title = title_of(snapshot.schema, dict(request.weights))
        title_tag = title.tag(WORDS) if title else 0
    wall = UNFILTERED if request.where is None else checked(snapshot, searcher.filter(request))
    k = 1 if request.is_steered else searcher.top_k(request).k
    return Matcher(snapshot, wall, switches, title_tag, k)


def relaxed_reading(
    request: Request, schema: Schema, statistics: Statistics, spellings: Spellings
) -> Reading:
    if not isinstance(request.query, str):
        raise QueryError(f"find takes a string, not {type(request.query).__name__}")
    analyzer, switches = schema.analyzer, _switches(_switch_values(request))
    reading = read(request.query, analyzer, switches, spellings)
    if THESAURUS in spellings.snapshot.attachments and request.thesaurus:
        from salton.search.find.synonyms import add_synonyms

        add_synonyms(reading, request.query, spellings.snapshot)
    return relax(reading, analyzer, switches, statistics)


def select_found(searcher: "Searcher", request: Request, spellings: Spellings | None) -> Finding:
    """A shard is sent the reading of the whole collection in place of the text."""
    snapshot, reading = searcher.snapshot, request.query
    matcher = matcher_for(searcher, request)
    if type(reading) is not Reading:
        spellings = spellings or Spellings(snapshot, request.where)
        reading = relaxed_reading(request, snapshot.schema, matcher, spellings)
    return Finding(snapshot, reading.stems, wall=matcher.wall, reading=reading, matcher=matcher)
