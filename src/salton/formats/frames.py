"""The tables of pandas, Polars and Arrow as documents. None of those libraries is imported."""

from collections.abc import Iterable, Iterator
from typing import Any

from salton.errors import InputError
from salton.sources import Document

_ROWS_AT_ONCE = 4096


def as_documents(given: Any) -> Any:
    """A table's rows, without their empty cells. Anything else is returned as it is."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(given).__mro__}
    if "pandas" in libraries and hasattr(given, "columns"):
        return _present(_pandas_rows(given))
    if "polars" in libraries and hasattr(given, "lazy"):
        return _present(given.lazy().collect().iter_rows(named=True))
    if "pyarrow" in libraries and hasattr(given, "schema"):
        if hasattr(given, "to_batches"):
            given = given.to_batches()
        batches = [given] if hasattr(given, "num_rows") else given
        return (
            row
            for batch in batches
            for start in range(0, batch.num_rows, _ROWS_AT_ONCE)
            for row in arrow_rows(batch.slice(start, _ROWS_AT_ONCE))
        )
    return given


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


def _pandas_rows(frame: Any) -> Iterator[Document]:
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    _distinct(list(frame.columns))
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = frame.iloc[start : start + _ROWS_AT_ONCE].astype(object)
        yield from rows.where(rows.notna(), None).to_dict("records")


def arrow_values(column: Any) -> list[Any]:
    kind = str(column.type)
    if kind.startswith("timestamp[ns"):  # Python's times end at microseconds.
        import pyarrow

        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return list(column.to_pylist(maps_as_pydicts="lossy" if "map<" in kind else None))


def arrow_rows(batch: Any) -> list[Document]:
    _distinct(names := batch.schema.names)
    # The row numbers that pandas writes down after a filter are no data.
    kept = [at for at, name in enumerate(names) if not name.startswith("__index_level_")]
    columns = [batch.column(at) for at in kept]
    rows = by_row([names[at] for at in kept], list(map(arrow_values, columns)))
    return list(_present(rows)) if any(column.null_count for column in columns) else rows


def by_row(names: list[str], columns: list[list[Any]]) -> list[Document]:
    return [dict(zip(names, row)) for row in zip(*columns)]  # noqa: B905 (strict is slow here)
