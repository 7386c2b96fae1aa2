"""What can be asked. Options have the library's names and defaults, and it checks their values."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    StrictInt,
    TypeAdapter,
    WithJsonSchema,
    create_model,
    model_validator,
)

from salton.api.options import Form
from salton.api.request import ALL_OPTIONS, DEFAULTS, OPTIONS
from salton.query.decoding import decode_filter, decode_json

_MOST_KNOWN = 1000
_MOST_CELLS = 10_000
_LONGEST_SNIPPET = 10_000


def _filter(given: Any) -> Any:
    if isinstance(given, str):
        return decode_filter(given)
    if not isinstance(given, dict | None):
        raise ValueError("a filter is a Boolean query or an object of values")
    return given


Where = Annotated[
    Any,
    BeforeValidator(_filter),
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "object"}, {"type": "null"}]}),
    Field(
        description="Only documents that pass a Boolean query, or an object of whole values "
        'such as {"tenant": "acme", "year": {"gte": 2015}}. In a URL, write the object as JSON.'
    ),
]
Vector = Annotated[
    Any,
    WithJsonSchema({"anyOf": [{"type": "array", "items": {"type": "number"}}, {"type": "string"}]}),
    Field(description="A list of numbers. In a URL, write them with commas between."),
]
Weights = Annotated[
    Any,
    WithJsonSchema(
        {
            "anyOf": [
                {"type": "object", "additionalProperties": {"type": "number"}},
                {"type": "string"},
            ]
        }
    ),
]
Id = Annotated[str | StrictInt, Field(description="An integer id may be written as a string.")]
Number = Annotated[int, Field(ge=0)]
K = Annotated[Number, Field(description="How many to give, up to the server's limit.")]
Keys = Annotated[
    list[str] | None, BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
Sort = Annotated[Keys, Field(description=ALL_OPTIONS["sort"].help)]
Ranges = Annotated[
    Any,
    AfterValidator(TypeAdapter(dict[str, list[StrictInt | StrictFloat | str]]).validate_python),
    BeforeValidator(lambda given: decode_json(given) if isinstance(given, str) else given),
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "array", "items": {}}}),
]


def _empty(kind: type) -> Any:
    """Pydantic's deep copy of an empty default would take longer than the rest of its checks."""
    return Field(default_factory=kind, json_schema_extra={"default": kind()})


class Asked(BaseModel):
    """A misspelt option is refused: ignoring `wehre` would let every document through."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Listing(Asked):
    """Which hits to give, and what to say of them."""

    k: K = 10
    show: list[str] | None = None
    """The fields of each document to give. By default, it comes whole."""
    snippet: int = Field(0, ge=0, le=_LONGEST_SNIPPET)
    """The length of a snippet for each hit, in characters. 0 gives none."""
    snippet_field: str | None = None
    """Cut snippets from this field, in the documents that have it."""
    highlight: list[str] = _empty(list)
    """Fields to give whole, with the places of their matches."""
    facets: list[str] = _empty(list)
    """Fields whose commonest values to count, over all hits."""
    facet_k: K = 10
    facet_contains: str = ""
    """Only the values that contain this text, apart from case and accents."""
    ranges: Ranges = _empty(dict)
    """Edges of the ranges to count, such as {"price": [10, 50]}. In a URL, write them as JSON."""
    picture: int = Field(0, ge=0, le=_MOST_CELLS)
    """Say which clusters had to be opened, in at most this many cells."""


class Filtered(Asked):
    where: Where = None


_FORMS: dict[Form, Any] = {
    Form.COUNT: Number,
    Form.NUMBER: float,
    Form.SWITCH: bool,
    Form.TEXT: str,
    Form.WORDS: list[str],
    Form.IDS: list[Id],
    Form.KEYS: Keys,
    Form.WEIGHTS: Weights,
    Form.FILTER: Where,
    Form.VECTOR: Vector,
}


def _options_of(verb: str) -> Any:
    """A base class with the verb's options."""
    fields: dict[str, Any] = {}
    for name, option in OPTIONS[verb].items():
        kind, default = _FORMS[option.form], getattr(DEFAULTS, name)
        if option.form in (Form.FILTER, Form.VECTOR, Form.WEIGHTS):
            fields[name] = (
                kind,
                default if name == "where" else Field(None, description=option.help),
            )
        else:
            optional = kind | None if default is None and kind is not Keys else kind
            fields[name] = optional, Field(default, description=option.help)
    return create_model(f"{verb.title()}Options", __base__=Asked, **fields)


class FreeText(_options_of("search")):  # type: ignore[misc]
    q: str
    """Free text, which has no operators."""
    log: bool = True
    """Add the text to the index's request log, if it keeps one."""


class Typed(_options_of("find")):  # type: ignore[misc]
    q: str = ""
    """The text of a search box. Without one, every document is a hit."""


class Boolean(_options_of("match")):  # type: ignore[misc]
    q: str | None = None
    """A Boolean query. Without one, every document is a hit."""


class Lines(Filtered):
    lines: list[str]
    """Boolean queries, which may refer to earlier ones as #1."""
    dialect: str | None = Field(None, description=ALL_OPTIONS["dialect"].help)
    line: int | None = None
    """The line whose hits to give. By default, the last."""
    sort: Sort = None


class Like(_options_of("similar")):  # type: ignore[misc]
    id: Id


class Near(_options_of("nearest")):  # type: ignore[misc]
    vector: Vector


Selection = Near | FreeText | Typed | Boolean | Lines | Like


class Search(Listing, FreeText):
    pass


class Find(Listing, Typed):
    log: bool = False
    """Add the text to the index's request log, if it keeps one."""


class Match(Listing, Boolean):
    pass


class Strategy(Listing, Lines):
    offset: Number = 0
    translate: bool = False
    """Give each line in Salton's own language too."""
    known: list[Id] = Field([], max_length=_MOST_KNOWN)
    """PMIDs, DOIs, titles or ids of studies: say which are found, and where the others are lost."""


class Similar(Listing, Like):
    pass


class Nearest(Listing, Near):
    pass


class Count(_options_of("count")):  # type: ignore[misc]
    q: str = "*"
    """A Boolean query. Without one, every document counts."""


class Get(Asked):
    id: Id


class Complete(Filtered):
    q: str
    """Text whose last word is to be completed."""
    k: K = 10
    field: str | None = None


class Terms(Filtered):
    id: Id


class Related(Filtered):
    q: str
    """A term."""
    k: K = 10


class Suggest(Filtered):
    q: str
    """Text that may be misspelt."""
    ranked: bool = False
    """Read it as free text, where a word is right if the index has any form of it."""


class OfQuery(Asked):
    search: FreeText | None = None
    find: Typed | None = None
    match: Boolean | None = None

    def _given(self) -> list[Selection]:
        return [value for _, value in self if isinstance(value, Selection)]

    @model_validator(mode="after")
    def _has_one_at_most(self) -> Self:
        if len(self._given()) > 1:
            raise ValueError("give one kind of query, not several")
        return self

    @property
    def selection(self) -> Selection | None:
        return next(iter(self._given()), None)


class Explain(OfQuery):
    """Give `search`, `find` or `match`."""

    id: Id | None = None
    """Explain this document's score, or its absence."""


class Part(OfQuery):
    """The hits of `search`, `find`, `match`, `strategy`, `similar` or `nearest`, or else all."""

    strategy: Lines | None = None
    similar: Like | None = None
    nearest: Near | None = None
    groups: int = 8
    """Into how many groups each step of browsing scatters."""
    path: str = ""
    """The groups gathered at each step: "1,3/2" is groups 1 and 3, and then group 2."""
    group: int | None = Field(None, ge=1)
    """Only the hits in this group of the last step."""
    narrow: Where = None
    """Filters the hits after they are grouped, so the groups stay as they are."""


class Browse(Listing, Part):
    offset: Number = 0


class Export(Part):
    format: str = "jsonl"
    """jsonl, csv, parquet, ris or bibtex; or for screening tools, plain-ris or short-csv."""
    k: Number | None = None
    """Only the first hits. By default, all."""


class Add(Asked):
    documents: list[dict[str, Any] | str]
    skip_bad: bool = False
    """Leave out the documents that do not fit, and say why."""


class Update(Filtered):
    changes: list[dict[str, Any]] | dict[str, Any]
    """Objects that each have an id, or one object for all that pass `where`. null removes a key."""


class Delete(Filtered):
    """Give `ids` or `where`."""

    ids: list[Id] | None = None
