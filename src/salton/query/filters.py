"""`where=` to a query tree. The values of a mapping are data: they are never parsed or folded.

`$not`, `$or` and the like are keys that stand in the place of a field, and never inside its value.
So a value that comes from a visitor's JSON cannot turn "this tenant" into "any other tenant".
"""

from collections.abc import Iterable, Mapping
from typing import Any

from salton import limits
from salton.errors import QueryError
from salton.query.checks import is_iterable, shown
from salton.query.parser import parse
from salton.query.tree import And, Equals, In, Not, Or, Prefix, Query, Range
from salton.query.walk import check_depth, children

Where = str | Mapping[str, Any] | Query | None

PLAIN_VALUES = (str, int, bool)
_COMPARISONS = frozenset({"gte", "gt", "lte", "lt"})
_OPERATORS = frozenset({"$and", "$or", "$not", "$prefix"})
# Each level of a mapping makes up to two of the tree, and its fields a few more.
_DEEPEST = limits.QUERY_DEPTH // 3
_EMPTY = "the filter is empty; give it a condition, or leave `where` out"


def filter_query(where: str | Mapping[str, Any] | Query) -> Query:
    """The condition that a filter stands for. An empty one raises, so it cannot let all through."""
    if type(where) is dict:
        return _mapping(where, 0)
    if isinstance(where, Query):
        check_depth(where)
        return where
    if isinstance(where, str):
        if not where.strip():
            raise QueryError(_EMPTY, where, 0)
        return parse(where)
    if not isinstance(where, Mapping):
        raise QueryError(f"a filter is a string, a mapping or a Query, not {type(where).__name__}")
    return _mapping(where, 0)


def _mapping(where: Mapping[str, Any], depth: int) -> Query:
    if not where:
        raise QueryError(_EMPTY)
    clauses: list[Query] = []
    for key in where:
        wanted = where[key]
        if key in _OPERATORS:
            clauses.append(_operator(key, wanted, depth))
        elif not isinstance(key, str):
            raise QueryError(f"the keys of a filter are field names, not {shown(key)}")
        elif type(wanted) in PLAIN_VALUES:  # The commonest conditions, with the fewest checks.
            clauses.append(In((key,), Equals(wanted)))
        elif type(wanted) is dict:
            clauses.append(In((key,), _range(key, wanted)))
        else:
            clauses.append(In((key,), _choice(key, wanted)))
    return clauses[0] if len(clauses) == 1 else And(tuple(clauses))


def _operator(name: str, given: Any, depth: int) -> Query:
    if depth >= _DEEPEST:
        raise QueryError(f"a filter is nested at most {_DEEPEST} levels deep")
    if name in ("$not", "$prefix"):
        if not isinstance(given, Mapping) or not given:
            raise QueryError(
                f"{name} takes a mapping of fields, such as {{'{name}': {{'f': 'a'}}}}"
            )
        if name == "$not":
            return Not(_mapping(given, depth + 1))
        return And(tuple(_prefixes(field, wanted) for field, wanted in given.items()))
    choices = list(given) if _is_collection(given) else [given]
    if isinstance(given, Mapping) or not all(isinstance(each, Mapping) for each in choices):
        raise QueryError(f"{name} takes a list of mappings, such as [{{'f': 1}}, {{'g': 2}}]")
    if name == "$and" and not choices:
        raise QueryError(_EMPTY)
    return (Or if name == "$or" else And)(tuple(_mapping(each, depth + 1) for each in choices))


def _prefixes(field: str, wanted: Any) -> Query:
    is_list = _is_collection(wanted) and not isinstance(wanted, Mapping)
    texts = list(wanted) if is_list else [wanted]
    if not all(isinstance(text, str) and text for text in texts):
        raise QueryError(f"a prefix of {field!r} is a string that is not empty")
    return In((field,), Or(tuple(map(Prefix, texts))))


def both(first: Where, second: Where) -> Where:
    """A filter that passes only what both pass."""
    if first is None or second is None:
        return second if first is None else first
    return And((filter_query(first), filter_query(second)))


def conditions_by_field(where: str | Mapping[str, Any] | Query) -> dict[str | None, Query]:
    """A filter's parts, which must all hold, under the one field that each is about, or None."""
    parts: dict[str | None, list[Query]] = {}
    pending = [filter_query(where)]
    while pending:
        if type(part := pending.pop()) is And and part.clauses:
            pending += reversed(children(part))
        else:
            fields = _fields_in(part, (None,))
            parts.setdefault(fields.pop() if len(fields) == 1 else None, []).append(part)
    return {field: And(tuple(own)) for field, own in parts.items()}


def _fields_in(query: Query, aim: Iterable[str | None]) -> set[str | None]:
    """None stands for the default fields."""
    aim, inner = query.names if type(query) is In else aim, children(query)
    return set().union(*(_fields_in(child, aim) for child in inner)) if inner else set(aim)


def _choice(field: str, wanted: Any) -> Query:
    if _is_collection(wanted) and not isinstance(wanted, Mapping):
        return Or(tuple([_condition(field, choice) for choice in wanted]))
    return _condition(field, wanted)


def _condition(field: str, wanted: Any) -> Query:
    if type(wanted) in PLAIN_VALUES:
        return Equals(wanted)
    return _range(field, wanted) if isinstance(wanted, Mapping) else Equals(_value(field, wanted))


def _range(field: str, ends: Mapping[Any, Any]) -> Range:
    if not ends or not _COMPARISONS.issuperset(ends):
        raise QueryError(
            f"the range on {field!r} takes the keys gte, gt, lte and lt, not "
            f"{shown(list(ends))}; a nested field is named like '{field}.name', and $not and "
            f"$prefix go around the field, as in {{'$not': {{{field!r}: ...}}}}"
        )
    if ("gte" in ends and "gt" in ends) or ("lte" in ends and "lt" in ends):
        raise QueryError(f"the range on {field!r} gives the same end twice")
    low = high = None
    for key in ends:
        value = ends[key] if type(ends[key]) in PLAIN_VALUES else _value(field, ends[key])
        if key in ("gte", "gt"):
            low = value
        else:
            high = value
    return Range(low, high, "gt" not in ends, "lt" not in ends)


def _value(field: str, value: Any) -> Any:
    if _is_collection(value):
        raise QueryError(f"the filter on {field!r} holds a {type(value).__name__} for one value")
    if _is_missing(value):
        raise QueryError(
            f"the filter on {field!r} holds {value}; "
            f"to find documents without a value, write 'NOT {field}:*'"
        )
    return value


def _is_missing(value: Any) -> bool:
    try:
        return value is None or (value != value) is True  # Only NaN and its like do that.
    except ArithmeticError:  # A signalling NaN.
        return True


def _is_collection(value: Any) -> bool:
    return not isinstance(value, (str, int, float, bytes)) and is_iterable(value)
