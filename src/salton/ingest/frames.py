"""The tables of pandas, Polars and Arrow as documents. They are known without importing those."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from salton.errors import InputError
from salton.indexing.sources import BATCH_BYTES, KEY_BYTES, Document

_ROWS_AT_ONCE = 4096
_UNNAMED_INDEX = "__index_level_"


def as_documents(given: Any) -> Any:
    """A table's rows, without their empty cells. Anything else is returned as it is."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if "pandas" in libraries and hasattr(given, "columns"):
        return _present(_pandas_rows(given))
    if "polars" in libraries and hasattr(given, "lazy"):
        return _present(_polars_rows(given))
    if "pyarrow" in libraries and hasattr(given, "schema"):
        if hasattr(given, "to_batches"):
            given = given.to_batches()
        batches = [given] if hasattr(given, "num_rows") else given
        return (
            row for batch in batches for each in arrow_slices(batch) for row in arrow_rows(each)
        )
    return given


def _slices(table: Any, size_of: Callable[[Any], int], rows: int = _ROWS_AT_ONCE) -> Iterator[Any]:
    """The table in slices of at most BATCH_BYTES, or of one row."""
    by_position = getattr(type(table), "iloc", None) and table.iloc
    for start in range(0, len(table), rows):
        part = by_position[start : start + rows] if by_position else table.slice(start, rows)
        if len(part) > 1 and size_of(part) > BATCH_BYTES:
            yield from _slices(part, size_of, (len(part) + 3) // 4)
        else:
            yield part


def _present(rows: Iterable[Document]) -> Iterator[Document]:
    for row in rows:
        yield {
            key: value
            for key, value in row.items()
            if value is not None and not (isinstance(value, float) and value != value)
        }


def _distinct(names: list[Any]) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise InputError("two columns have this name; rename one", field=str(twice))


def _pandas_size(frame: Any) -> int:
    """Objects and categories are shared with the rows, not copied."""
    copied = (column for _, column in frame.items() if column.dtype.name != "category")
    return int(sum(column.nbytes for column in copied) + KEY_BYTES * frame.size)


def _polars_rows(frame: Any) -> Iterator[Document]:
    def size_of(part: Any) -> int:
        return int(part.estimated_size() + KEY_BYTES * part.width * len(part))

    is_streamed = hasattr(type(frame), "collect_batches")  # A lazy frame, in newer releases.
    for batch in frame.collect_batches() if is_streamed else [frame.lazy().collect()]:
        for part in _slices(batch, size_of):
            yield from part.iter_rows(named=True)


def _pandas_rows(frame: Any) -> Iterator[Document]:
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    _distinct(list(frame.columns))
    for part in _slices(frame, _pandas_size):
        rows = part.astype(object)
        yield from rows.where(rows.notna(), None).to_dict("records")


def _column_size(column: Any) -> int:
    """Of a slice's own values, where `nbytes` would count all that it shares with other slices."""
    if not len(column):
        return 0
    if hasattr(column, "dictionary"):
        return len(column) * _column_size(column.dictionary) // max(len(column.dictionary), 1)
    if str(column.type) in ("string_view", "binary_view"):
        views = np.frombuffer(column.buffers()[1], np.int32).reshape(-1, 4)  # The length is first.
        return int(views[column.offset : column.offset + len(column), 0].sum())
    if str(column.type).startswith(("list", "large_list", "fixed_size_list")):
        return _column_size(column.flatten())
    if str(column.type).startswith("struct"):
        return sum(map(_column_size, column.flatten()))
    return int(column.nbytes)


def arrow_size(batch: Any) -> int:
    """About the bytes that its rows take as documents."""
    return sum(_column_size(column) + KEY_BYTES * len(column) for column in batch.columns)


def arrow_slices(batch: Any) -> Iterator[Any]:
    return _slices(batch, arrow_size)


def arrow_values(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind.startswith("timestamp[ns"):  # Python's times end at microseconds.
        import pyarrow

        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    elif kind in ("float", "halffloat"):  # Widened as it is, 4.1 would be 4.099999904632568.
        column = column.cast("float32").cast("string").cast("float64")
    elif kind.startswith("extension<pandas.period"):  # Stored as a count of periods since 1970.
        periods = column.type.to_pandas_dtype().__from_arrow__(column)
        return [each.start_time.to_pydatetime() if each == each else None for each in periods]
    return list(column.to_pylist(maps_as_pydicts="lossy" if "map<" in kind else None))


def arrow_rows(batch: Any) -> list[Document]:
    _distinct(names := batch.schema.names)
    # The row numbers that pandas writes down after a filter are no data.
    kept = {
        name.strip("_") if name.startswith(_UNNAMED_INDEX) else name: column
        for name, column in zip(names, batch.columns, strict=True)
        if not (name.startswith(_UNNAMED_INDEX) and "int" in str(column.type))
    }
    columns = list(kept.values())
    rows = by_row(list(kept), list(map(arrow_values, columns)))
    return list(_present(rows)) if any(column.null_count for column in columns) else rows


def by_row(names: list[str], columns: list[list[Any]]) -> list[Document]:
    return [dict(zip(names, row)) for row in zip(*columns)]  # noqa: B905 (strict is slow here)
