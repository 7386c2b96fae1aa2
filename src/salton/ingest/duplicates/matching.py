"""Finding the records that describe one work, in time that grows with their number."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import combinations
from operator import attrgetter
from typing import Any

from salton.indexing.sources import Document
from salton.ingest.duplicates.citation import Citation, citation_of, first_value
from salton.ingest.duplicates.comparing import DECIDED, GROUNDS, UNCERTAIN, clash, compare
from salton.ingest.duplicates.decisions import Decisions
from salton.ingest.duplicates.merging import ORIGINALS_KEYS, filled_items, originals
from salton.ingest.formats.cells import as_text
from salton.schema.fields import ID

# In a larger block, a citation is compared only with its neighbours in each of these orders.
_LARGEST_BLOCK, _NEIGHBOURS = 16, 3
_ORDERS = (
    attrgetter("titles", "year", "volume"),
    attrgetter("year", "volume", "first_page", "titles"),
)
_TITLE_START = 24


@dataclass(slots=True)
class Work:
    """What is shown of a record. `matched_by` is empty for the one that others are merged into."""

    id: Any
    title: str
    authors: list[str]
    year: str
    journal: str
    volume: str
    issue: str
    pages: str
    doi: str
    source: str
    matched_by: str = ""


@dataclass
class Duplicates:
    """What `dedupe` found. Each of `groups` holds the records that describe one work.

    `uncertain` has the pairs that may be one work. They are not merged until you decide so.
    """

    records: int = 0
    groups: list[list[Work]] = field(default_factory=list)  # The fullest record comes first.
    uncertain: list[tuple[Work, Work]] = field(default_factory=list)

    @property
    def duplicates(self) -> int:
        """How many records merging would remove."""
        return sum(len(group) - 1 for group in self.groups)

    @property
    def unique(self) -> int:
        """How many records are left after merging."""
        return self.records - self.duplicates

    @property
    def matched_by(self) -> dict[str, int]:
        """How many duplicates each kind of evidence found, such as a shared DOI."""
        counts = Counter(work.matched_by for group in self.groups for work in group[1:])
        return {ground: counts[ground] for ground in GROUNDS if counts[ground]}


@dataclass(slots=True, eq=False)
class _Group:
    """Documents that are one work, and the ids and citations of all records inside them."""

    order: tuple[int, Any]  # That of its fullest document, which comes first in `works`.
    works: list[Work]
    ids: set[Any]
    citations: set[Citation]
    joined: "_Group | None" = None

    def whole(self) -> "_Group":
        while self.joined:
            self.joined = self.joined.joined or self.joined
            self = self.joined
        return self


def _group_of(document: Document) -> _Group:
    names = "title", "year", "journal", "volume", "issue", "pages", "doi"
    work = Work(
        document[ID],
        authors=list(map(as_text, filled_items(document.get("authors") or document.get("author")))),
        source=as_text(document.get("source")),
        **{name: first_value(document, name) for name in names},
    )
    size = sum(len(str(document.get(name, ""))) for name in ("abstract", "mesh", *ORIGINALS_KEYS))
    records = originals(document) or [document]
    ids = {record[ID] for record in records}
    return _Group((-size, work.id), [work], ids, set(map(citation_of, records)))


def _blocks(citation: Citation) -> Iterator[Hashable]:
    """Only citations that share one of these keys are compared."""
    yield from filter(None, (citation.pmid, citation.doi))
    if citation.volume and citation.first_page:
        yield citation.volume, citation.first_page
    names = citation.authors[0] if citation.authors else ()
    for title in map("".join, citation.titles):
        yield "", title[:_TITLE_START]
        yield from ((name, title[-_TITLE_START // 2 :]) for name in names)
    yield from ((name, citation.year, citation.volume) for name in names)


def _candidates(citations: list[Citation]) -> set[tuple[int, int]]:
    blocks: dict[Hashable, list[int]] = defaultdict(list)
    for number, citation in enumerate(citations):
        for key in set(_blocks(citation)):
            blocks[key].append(number)
    pairs: set[tuple[int, int]] = set()
    for block in blocks.values():
        if len(block) <= _LARGEST_BLOCK:
            pairs.update(combinations(block, 2))
            continue
        for order in _ORDERS:
            ordered = sorted(block, key=lambda number: order(citations[number]))
            for step in range(1, _NEIGHBOURS + 1):
                pairs.update(
                    (min(two), max(two)) for two in zip(ordered, ordered[step:], strict=False)
                )
    return pairs


def _links(groups: list[_Group]) -> dict[str | None, list[tuple[_Group, _Group]]]:
    """Pairs of documents by the verdict on them. Equal citations are compared once for all."""
    citing: dict[Citation, list[_Group]] = defaultdict(list)
    for group in groups:
        for citation in sorted(group.citations, key=_ORDERS[0]):
            citing[citation].append(group)
    links: dict[str | None, list[tuple[_Group, _Group]]] = defaultdict(list)
    for citation, (first, *others) in citing.items():
        if others and (verdict := compare(citation, citation)):
            links[verdict] += [(first, other) for other in others]
    citations = list(citing)
    for one, other in sorted(_candidates(citations)):
        if verdict := compare(citations[one], citations[other]):
            ours, theirs = citing[citations[one]], citing[citations[other]]
            links[verdict] += [(each, theirs[0]) for each in ours]
            links[verdict] += [(ours[0], each) for each in theirs[1:]]
    return links


class _Grouping:
    def __init__(self, decisions: Decisions) -> None:
        self._refused: dict[Any, set[Any]] = defaultdict(set)
        for (one, other), is_same in decisions.items():
            if not is_same:
                self._refused[one].add(other)
                self._refused[other].add(one)

    def are_refused(self, one: _Group, other: _Group) -> bool:
        fewer, more = sorted((one.ids, other.ids), key=len)
        return any(not more.isdisjoint(self._refused.get(id, ())) for id in fewer)

    def _clash(self, one: _Group, other: _Group) -> bool:
        return any(clash(ours, theirs) for ours in one.citations for theirs in other.citations)

    def join(self, links: list[tuple[_Group, _Group]], ground: str) -> None:
        """A group that would fit two others, which do not fit each other, joins neither."""
        fitting: dict[_Group, dict[_Group, None]] = defaultdict(dict)
        pairs = [(one.whole(), other.whole()) for one, other in links]
        pairs = [pair for pair in pairs if pair[0] is not pair[1] and not self.are_refused(*pair)]
        for one, other in pairs:
            fitting[one][other] = fitting[other][one] = None
        is_final = ground in GROUNDS[:2]  # Nothing outweighs a person's word or a PMID.
        ambiguous = set() if is_final else {g for g in fitting if self._any_clash(fitting[g])}
        for one, other in pairs:
            if one not in ambiguous and other not in ambiguous:
                one, other = sorted((one.whole(), other.whole()), key=attrgetter("order"))
                if one is other or self.are_refused(one, other):
                    continue
                if is_final or not self._clash(one, other):
                    other.works[0].matched_by, other.joined = ground, one
                    one.works += other.works
                    one.ids |= other.ids
                    one.citations |= other.citations

    def _any_clash(self, groups: Iterable[_Group]) -> bool:
        distinct = {frozenset(group.citations): group for group in groups}.values()
        return any(self._clash(one, other) for one, other in combinations(distinct, 2))


def find_duplicates(documents: Iterable[Document], decisions: Decisions) -> Duplicates:
    """The answer does not depend on the order of the documents. Passages are never duplicates."""
    records = (each for each in documents if not {"passage", "path"} <= each.keys())
    groups = sorted(map(_group_of, records), key=attrgetter("order"))
    links, grouping = _links(groups), _Grouping(decisions)
    holding = {id: group for group in groups for id in group.ids}
    links[DECIDED] = [
        (holding[one], holding[other])
        for (one, other), is_same in decisions.items()
        if is_same and one in holding and other in holding
    ]
    for ground in GROUNDS:
        grouping.join(links[ground], ground)
    uncertain = {
        tuple(sorted((one.whole(), other.whole()), key=attrgetter("order"))): None
        for verdict in (*GROUNDS, UNCERTAIN)
        for one, other in links[verdict]
        if one.whole() is not other.whole()
    }
    return Duplicates(
        len(groups),
        [group.works for group in groups if not group.joined and len(group.works) > 1],
        [(a.works[0], b.works[0]) for a, b in uncertain if not grouping.are_refused(a, b)],
    )
