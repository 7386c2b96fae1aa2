"""What a search option is, and the checks on the value of each. `request.py` lists the options."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Final

from msgspec import Struct

from salton import limits
from salton.errors import QueryError
from salton.query.checks import is_iterable, shown, whole_number
from salton.query.dialects import AUTO, DIALECTS
from salton.query.filters import Where, filter_query
from salton.schema.analysis.analyzer import stop_set

if TYPE_CHECKING:
    from salton.models import Model

PLAIN_BM25: Final = "bm25"
_USUAL_FEEDBACK = 10


class Form(Enum):
    """How an option is written on the command line and over HTTP."""

    COUNT = auto()
    NUMBER = auto()
    SWITCH = auto()
    TEXT = auto()
    WORDS = auto()
    IDS = auto()
    KEYS = auto()
    WEIGHTS = auto()
    FILTER = auto()
    VECTOR = auto()


class Option(Struct, frozen=True):
    """`check(name, value)` raises QueryError, or returns the value as the request holds it."""

    form: Form
    check: Callable[[str, Any], Any]
    help: str
    placeholder: str | None = None


def filter_or_none(_name: str, given: Where) -> Where:
    """A filter that can be read twice, though a mapping may hold an iterator."""
    return given if given is None or isinstance(given, str) else filter_query(given)


def choices(name: str, given: Where) -> Where:
    """A visitor who has ticked nothing sees every hit. Unlike `where`, this hides nothing."""
    return None if isinstance(given, Mapping) and not given else filter_or_none(name, given)


def sort_keys(name: str, given: Any) -> tuple[str, ...] | None:
    if isinstance(given, str):
        return (given,)
    if not isinstance(given, list | tuple | None) or not all(
        isinstance(key, str) for key in given or ()
    ):
        raise QueryError(f"{name} takes the name of a field, or a list of them, not {shown(given)}")
    return tuple(given) if given else None


def field_name(name: str, given: Any) -> str | None:
    if not isinstance(given, str | None):
        raise QueryError(f"{name} takes the name of a field, not {shown(given)}")
    return given


def ranking_model(_name: str, given: Any) -> "str | Model | None":
    if isinstance(given, str):
        return given if given == PLAIN_BM25 else _named_model(given)
    return None if given is None else _as_model(given)


def _as_model(given: Any) -> "str | Model":
    from salton.models import BM25, as_model

    return PLAIN_BM25 if (model := as_model(given)) == BM25() else model


_named_model = lru_cache(maxsize=64)(_as_model)


def own_vector(_name: str, given: Any) -> tuple[Any, ...] | None:
    if given is None:
        return None
    from salton.schema.vectors import as_numbers

    try:
        return tuple(as_numbers(given).tolist())
    except ValueError as error:
        raise QueryError(str(error)) from None


def feedback_count(name: str, given: Any) -> int:
    if given is None or isinstance(given, bool):
        return _USUAL_FEEDBACK if given else 0
    return whole_number(name, given, highest=limits.FEEDBACK_DOCUMENTS)


def judged_ids(name: str, given: Any) -> tuple[Any, ...]:
    if isinstance(given, str | bytes | Mapping) or not (given is None or is_iterable(given)):
        raise QueryError(f"{name} takes a list of ids, not {shown(given)}")
    if len(ids := () if given is None else tuple(given)) > limits.FEEDBACK_DOCUMENTS:
        raise QueryError(f"{name} takes at most {limits.FEEDBACK_DOCUMENTS:,} ids")
    return ids


_remembered_stop_set = lru_cache(maxsize=16)(stop_set)


def own_stopwords(_name: str, given: Any) -> frozenset[str] | None:
    if type(given) is tuple and (not given or set(map(type, given)) == {str}):
        return _remembered_stop_set(given)
    return None if given is None else stop_set(given if is_iterable(given) else [given])


def cluster_budget(name: str, given: Any) -> int | None:
    return None if given is None else whole_number(name, given, 1)


def dialect_name(name: str, given: Any) -> str | None:
    if given is not None and (not isinstance(given, str) or given not in (*DIALECTS, AUTO)):
        raise QueryError(f"{name} is {', '.join(DIALECTS)} or {AUTO}, not {shown(given)}")
    return given
