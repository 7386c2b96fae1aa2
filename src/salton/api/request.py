"""The one request that goes from every interface to the searcher, and the checks on it.

To add an option, give `Request` a field, name it among the options of its verbs, and use it in
the searcher. The library, the command line, HTTP and shards then all have it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, TypedDict

from msgspec import Struct
from msgspec.structs import force_setattr

from salton import limits
from salton.api.options import (
    PLAIN_BM25,
    Form,
    Option,
    choices,
    cluster_budget,
    dialect_name,
    feedback_count,
    field_name,
    filter_or_none,
    judged_ids,
    own_stopwords,
    own_vector,
    ranking_model,
    sort_keys,
)
from salton.errors import QueryError
from salton.query.boosts import Boost, read_boosts
from salton.query.checks import real_number, switch, whole_number
from salton.query.filters import Where
from salton.query.weights import NamedWeights, read_weights
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1
from salton.search.find import FindSwitches

if TYPE_CHECKING:
    from salton.models import Model


class Request(Struct, frozen=True, gc=False):
    """What is asked of an index. `new_request` makes it, so every value has been checked."""

    verb: str
    query: Any  # Free text, a Boolean query, an id or a vector, as the verb has it.
    k: int | None = None

    where: Annotated[
        Where,
        Option(
            Form.FILTER,
            filter_or_none,
            "Only documents that pass a Boolean query, or a mapping (JSON object) of whole values.",
        ),
    ] = None
    prune: Annotated[
        bool,
        Option(Form.SWITCH, switch, "Skip clusters that hold no hit. The answer is the same."),
    ] = True
    offset: Annotated[int, Option(Form.COUNT, whole_number, "Skip this many hits.")] = 0
    sort: Annotated[
        tuple[str, ...] | None,
        Option(
            Form.KEYS,
            sort_keys,
            "Order by one field or several; -FIELD descends, and _score is best first.",
            "[-]FIELD,...",
        ),
    ] = None
    narrow: Annotated[
        Where,
        Option(
            Form.FILTER,
            choices,
            "A visitor's choices: a filter that changes no score, and that a facet leaves out "
            "for its own field.",
        ),
    ] = None
    collapse: Annotated[
        str | None,
        Option(
            Form.TEXT, field_name, "Keep only the first hit for each value of a field.", "FIELD"
        ),
    ] = None
    boost: Annotated[
        tuple[Boost, ...],
        Option(
            Form.KEYS,
            read_boosts,
            "Raise scores by a number or by recency. In sales:100 and published:30d, 100 sales or "
            "an age of 30 days earn half of the boost.",
            "FIELD:HALF[@ORIGIN][^WEIGHT],...",
        ),
    ] = ()
    model: Annotated[
        "str | Model | None",
        Option(
            Form.TEXT,
            ranking_model,
            "bm25, best, hybrid, semantic, vector, share, probabilistic, likelihood, inference or "
            "fuzzy; with parameters, as in likelihood:mu=2000. The default is bm25, but hybrid for "
            "search and similar on an index with embeddings.",
            "NAME[:KEY=VALUE,...]",
        ),
    ] = None
    k1: Annotated[
        float,
        Option(
            Form.NUMBER, partial(real_number, highest=limits.HIGHEST_K1), "BM25's term saturation."
        ),
    ] = DEFAULT_K1
    b: Annotated[
        float,
        Option(Form.NUMBER, partial(real_number, highest=1.0), "BM25's length normalisation."),
    ] = DEFAULT_B
    weights: Annotated[
        NamedWeights,
        Option(
            Form.WEIGHTS,
            read_weights,
            "How much a word counts in each default field, in place of the index's weights, as in "
            "title=3,text=0.5.",
            "FIELD=WEIGHT,...",
        ),
    ] = None
    feedback: Annotated[
        int, Option(Form.COUNT, feedback_count, "Add words from this many best hits; 10 is usual.")
    ] = 0
    relevant: Annotated[
        tuple[Any, ...], Option(Form.IDS, judged_ids, "Move the query towards these documents.")
    ] = ()
    not_relevant: Annotated[
        tuple[Any, ...], Option(Form.IDS, judged_ids, "Move the query away from these documents.")
    ] = ()
    stopwords: Annotated[
        frozenset[str] | None,
        Option(Form.WORDS, own_stopwords, "Words to leave out, in place of the index's own list."),
    ] = None
    thesaurus: Annotated[
        bool,
        Option(Form.SWITCH, switch, "Use the index's thesaurus."),
    ] = True
    budget: Annotated[
        int | None,
        Option(
            Form.COUNT,
            cluster_budget,
            "Open at most this many clusters, for an approximate answer.",
        ),
    ] = None
    typos: Annotated[
        bool,
        Option(
            Form.SWITCH, switch, "Forgive typos in words that match nothing, or hardly anything."
        ),
    ] = True
    prefix: Annotated[
        bool,
        Option(Form.SWITCH, switch, "Take the last word as unfinished, unless a space follows it."),
    ] = True
    spacing: Annotated[
        bool, Option(Form.SWITCH, switch, "Find words joined or parted: wifi and wi-fi.")
    ] = True
    parts: Annotated[
        bool,
        Option(Form.SWITCH, switch, "Find parts of identifiers and codes: user in getUserById."),
    ] = True
    drop: Annotated[
        bool, Option(Form.SWITCH, switch, "If no document has all the words, leave out the fewest.")
    ] = True
    operators: Annotated[
        bool, Option(Form.SWITCH, switch, 'Read "quotes" as a phrase, and -minus as without.')
    ] = True
    titles: Annotated[
        bool,
        Option(Form.SWITCH, switch, "Rank hits in the title first, and whole titles before those."),
    ] = True
    closeness: Annotated[
        bool, Option(Form.SWITCH, switch, "Rank close words above scattered ones.")
    ] = True
    vector: Annotated[
        tuple[Any, ...] | None,
        Option(Form.VECTOR, own_vector, "Your own vector for the text, to rank by both.", "VECTOR"),
    ] = None
    field: Annotated[
        str | None,
        Option(Form.TEXT, field_name, "The vector field, if the index has several.", "FIELD"),
    ] = None
    dialect: Annotated[
        str | None,
        Option(
            Form.TEXT,
            dialect_name,
            "Read the query as ovid or pubmed would; auto recognises which.",
            "NAME",
        ),
    ] = None

    @property
    def is_plain(self) -> bool:
        """Whether BM25 ranks the query's words as they stand, if its words are all that count."""
        return (self.model is None or self.model == PLAIN_BM25) and not (
            self.feedback or self.relevant or self.not_relevant
        )

    @property
    def is_steered(self) -> bool:
        """Whether anything but the query and its scores decides the hits or their order."""
        return not (self.sort is None and self.narrow is None and self.collapse is None)


class SelectOptions(TypedDict, total=False):
    """The options of every verb."""

    where: Where
    prune: bool


class ScoreOptions(SelectOptions, total=False):
    """The options of every method that ranks by words."""

    offset: int
    sort: str | Sequence[str] | None
    narrow: Where
    collapse: str | None
    boost: str | Sequence[str] | None
    weights: Mapping[str, float] | str | None
    k1: float
    b: float


class FindOptions(ScoreOptions, FindSwitches, total=False):
    """The options of `find`."""

    thesaurus: bool


class RankOptions(ScoreOptions, total=False):
    """The options of `similar`."""

    model: "str | Model | None"


class SearchOptions(RankOptions, total=False):
    """The options of `search` and `search_many`."""

    feedback: int
    relevant: Iterable[Any] | None
    not_relevant: Iterable[Any] | None
    stopwords: Iterable[str] | None
    thesaurus: bool
    budget: int | None
    vector: Any
    field: str | None


class NearestOptions(SelectOptions, total=False):
    """The options of `nearest`."""

    field: str | None
    offset: int
    sort: str | Sequence[str] | None
    narrow: Where
    collapse: str | None
    budget: int | None


class BooleanOptions(SelectOptions, total=False):
    """The options of `count`, `stream` and `export`."""

    dialect: str | None


class MatchOptions(RankOptions, BooleanOptions, total=False):
    """The options of `match`."""


class ExplainOptions(SearchOptions, FindOptions, BooleanOptions, total=False):
    """The options of `explain`."""


def _options(names: type) -> dict[str, Option]:
    return {name: Request.__annotations__[name].__metadata__[0] for name in names.__annotations__}


OPTIONS = {
    "search": _options(SearchOptions),
    "find": _options(FindOptions),
    "match": _options(MatchOptions),
    "similar": _options(RankOptions),
    "nearest": _options(NearestOptions),
    "count": _options(BooleanOptions),
    "stream": _options(BooleanOptions),
    "explain": _options(ExplainOptions),
}
ALL_OPTIONS = {name: option for known in OPTIONS.values() for name, option in known.items()}
DEFAULTS = Request("", None)


def new_request(verb: str, query: Any, k: Any, options: Mapping[str, Any]) -> Request:
    """Check what a caller gave. Only the options that were given cost any time."""
    if not (k is None or (type(k) is int and k >= 0)):
        k = whole_number("k", k)
    request = Request(verb, query, k)
    if not options:
        return request
    known = OPTIONS[verb]
    for name in options:
        if name not in known:
            raise TypeError(f"{verb} has no option {name!r}; it takes {', '.join(known)}")
        check = known[name].check
        force_setattr(request, name, check(name, options[name]))  # Quicker than keywords.
    if request.vector is not None or request.field is not None:
        _settle_own_vector(request)
    if len(options) > 1:
        _check_together(request)
    return request


def _settle_own_vector(request: Request) -> None:
    if request.vector is not None:
        from salton.models.meaning import ByMeaning, Hybrid

        force_setattr(request, "model", request.model or Hybrid())
        if not isinstance(request.model, ByMeaning):
            raise QueryError("vector goes with the model hybrid or semantic")
    elif request.verb != "nearest":
        raise QueryError("field says where to look for your own vector, so it goes with vector")


def _check_together(request: Request) -> None:
    if request.verb == "nearest" and request.sort and (request.offset or request.budget):
        raise QueryError("sort orders exactly the k nearest, so it takes no offset or budget")
    if request.budget is not None and not request.prune:
        raise QueryError("a budget needs prune=True")
    if request.budget is not None and request.collapse is not None:
        raise QueryError("collapse opens as many clusters as it takes, so it cannot keep a budget")
    if request.model not in (None, PLAIN_BM25) and (request.k1, request.b) != (
        DEFAULT_K1,
        DEFAULT_B,
    ):
        raise QueryError("k1 and b belong to the model bm25; leave them out with any other")
    if request.boost and not request.is_plain:
        raise QueryError("boost multiplies BM25's scores, so it takes no other model or feedback")
    if request.weights and not request.is_plain:
        raise QueryError("weights belong to the model bm25, and take no other model or feedback")
    if request.feedback and (request.relevant or request.not_relevant):
        raise QueryError("give either feedback, which guesses, or relevant and not_relevant")
