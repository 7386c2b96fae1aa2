"""Hits as a pandas or Arrow table. The columns come from the schema, whichever hits there are."""

from collections.abc import Container, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from salton.errors import require
from salton.ingest.formats.cells import as_json, field_values, leaves_the_calendar
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.fields import ID, Schema
from salton.schema.values import LISTS, native

if TYPE_CHECKING:
    from salton.api.results import Results

_LARGEST_EXACT_FLOAT = 2**53


def score_name(taken: Container[str]) -> str:
    """`score`, unless the documents use that name themselves."""
    name = "score"
    while name in taken:
        name = f"_{name}"
    return name


def _columns(hits: "Results", schema: Schema, fields: Iterable[str] | None) -> dict[str, Any]:
    own = (name for name in schema.fields if name != EMBEDDINGS)
    named = own if fields is None else [fields] if isinstance(fields, str) else fields
    listed = list(hits)
    columns = {schema.field(name).name: [None] * len(listed) for name in named if name != ID}
    for row, hit in enumerate(listed if columns else ()):
        for name, value in field_values(hit.doc, columns).items():
            columns[name][row] = native(value)
    return {
        ID: [hit.id for hit in listed],
        score_name(schema.fields): np.array([hit.score for hit in listed], np.float64),
        **columns,
    }


def _has_one_type(values: Iterable[Any]) -> bool:
    """Whether a typed column would hold each value as it is."""
    present = [value for value in values if value is not None and (value != value) is not True]
    types = set(map(type, present))
    if types == {int, float}:
        return all(abs(value) <= _LARGEST_EXACT_FLOAT for value in present if type(value) is int)
    return len(types) <= 1


def pandas_column(values: Any) -> Any:
    pandas = require("pandas", "pandas")
    if isinstance(values, np.ndarray):
        return pandas.Series(values)
    column = pandas.Series(values, dtype=object)
    if not _has_one_type(values):
        return column
    if {type(value) for value in column.dropna()} == {int} and column.hasnans:
        with suppress(OverflowError, TypeError):  # Left alone, pandas makes them floats.
            return column.astype("Int64")
        return column
    return column.infer_objects()


def to_pandas(hits: "Results", schema: Schema, fields: Iterable[str] | None) -> Any:
    pandas, columns = require("pandas", "pandas"), _columns(hits, schema, fields)
    return pandas.DataFrame({name: pandas_column(values) for name, values in columns.items()})


def _arrow_column(arrow: Any, values: Any) -> Any:
    """A lone value among lists becomes a list. Values that share no Arrow type become text."""
    if isinstance(values, np.ndarray):
        return arrow.array(values)
    items = values = [None if (value != value) is True else value for value in values]
    if any(isinstance(value, LISTS) for value in values):
        values = [None if value is None else _as_list(value) for value in values]
        items = [item for value in values for item in value or ()]
    if _has_one_type(items) and not leaves_the_calendar(items):
        with suppress(arrow.ArrowException, OverflowError, TypeError):
            return arrow.array(values)
    return arrow.array([None if value is None else _as_text(value) for value in values])


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, np.ndarray):
        return list(np.atleast_1d(value).tolist())
    return list(value) if isinstance(value, LISTS) else [value]


def _as_text(value: Any) -> str:
    return as_json(value) if isinstance(value, list | dict | bool | bytes) else str(value)


def to_arrow(hits: "Results", schema: Schema, fields: Iterable[str] | None) -> Any:
    arrow, columns = require("pyarrow", "arrow"), _columns(hits, schema, fields)
    return arrow.table({name: _arrow_column(arrow, values) for name, values in columns.items()})
