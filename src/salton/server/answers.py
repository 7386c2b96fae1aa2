"""What is answered. Workers build and encode these, and the OpenAPI schema is made from them."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET

from salton.schema.kinds import Kind


def absent() -> Any:
    """For a key that an answer has only if it is given."""
    return UNSET


@dataclass
class Marked:
    """Plain text, never markup. Each span is the start and end of a match, in characters."""

    text: str
    spans: list[tuple[int, int]]


@dataclass
class Hit:
    id: str | int
    score: float
    doc: dict[str, Any]
    snippet: Marked | None
    highlights: dict[str, list[Marked]]


@dataclass
class FacetValue:
    value: Any
    count: int


@dataclass
class RangeCount:
    """The hits from `low` up to, but not including, `high`. Null leaves an end open."""

    low: int | float | str | None
    high: int | float | str | None
    count: int


@dataclass
class Work:
    clusters_opened: int
    clusters: int
    documents_scanned: int


@dataclass
class Picture:
    """For each run of neighbouring clusters, how many of them had to be opened."""

    clusters_per_cell: int
    cells: list[int]


@dataclass
class Hits:
    """`total` counts all hits. `complete` is false if a budget cut the search short."""

    total: int
    hits: list[Hit]
    complete: bool
    work: Work
    seconds: float
    facets: dict[str, list[FacetValue]]
    ranges: dict[str, list[RangeCount]]
    picture: Picture | None
    notes: list[str] = field(default_factory=absent, kw_only=True)


@dataclass
class Understood:
    """How the text was read. `note` tells people of any surprise; the manual explains the rest."""

    note: str
    words: list[str]
    prefix: str | None
    phrases: list[str]
    excluded: list[str]
    variants: dict[str, list[str]]
    replaced: list[str]
    unmatched: list[str]
    dropped: list[str]
    ignored: list[str]
    unread: list[str]


@dataclass
class FoundHits(Hits):
    understood: Understood


@dataclass
class Line:
    number: int
    text: str
    count: int
    notes: list[str] = field(default_factory=absent, kw_only=True)
    translation: str = field(default_factory=absent, kw_only=True)


@dataclass
class Study:
    """`id` is null if the index has no record of it. `lost_at` has the lines that lose it."""

    given: str | int
    id: str | int | None
    found: bool
    lost_at: list[int]
    reason: str


@dataclass
class StrategyHits(Hits):
    lines: list[Line]
    dialect: str = field(default_factory=absent, kw_only=True)
    known: list[Study] = field(default_factory=absent, kw_only=True)


@dataclass
class Group:
    number: int
    label: str
    size: int
    typical: list[Hit]


@dataclass
class Step:
    """The groups that were gathered to reach `path`."""

    path: str
    labels: list[str]


@dataclass
class GroupedHits(Hits):
    path: str
    trail: list[Step]
    groups: list[Group]


@dataclass
class Count:
    count: int
    notes: list[str] = field(default_factory=absent, kw_only=True)


@dataclass
class Document:
    doc: dict[str, Any]


@dataclass
class Completions:
    completions: list[str]


@dataclass
class Suggestion:
    suggestion: str | None


@dataclass
class Terms:
    terms: dict[str, int]


@dataclass
class RelatedTerm:
    """`documents` have both terms, and `score` is their share of those that have either."""

    term: str
    score: float
    documents: int


@dataclass
class Related:
    related: list[RelatedTerm]


@dataclass
class Explanation:
    """The library's explanation, as text for people and as data."""

    text: str
    details: dict[str, Any]


@dataclass
class Added:
    added: int
    replaced: int
    skipped: list[str]


@dataclass
class Updated:
    updated: int


@dataclass
class Deleted:
    deleted: int


@dataclass
class Model:
    """A `soft` one also finds the documents that meet a Boolean query in part."""

    name: str
    about: str
    soft: bool


@dataclass
class Page:
    """What the search page shows of the index, and what it may ask for."""

    title: str
    identity: str  # A digest of the index's path, under which a browser keeps its marks.
    documents: int
    fields: dict[str, Kind]
    with_words: list[str]
    default_fields: list[str]
    has_passages: bool
    embeds_queries: bool
    title_field: str | None
    body_field: str | None
    byline: list[str]
    facets: list[str]
    ranges: list[str]
    sorts: list[str]
    models: list[Model]
    formats: list[str]
    max_k: int
    max_export: int
    has_records: bool
    can_write: bool
