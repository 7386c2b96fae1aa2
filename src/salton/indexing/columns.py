"""Turns a batch of documents into flat arrays of values, a column at a time for speed."""

import logging
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np
from msgspec import Raw
from numpy.typing import NDArray

from salton import limits
from salton.errors import InputError
from salton.indexing.sources import TOO_DEEP, Batch, Source
from salton.indexing.values import Column, Values, column_of, joined_values, number_keys
from salton.indexing.vectors.taking import BatchVectors
from salton.schema.fields import (
    HEADINGS,
    ID,
    VALUES,
    WORDS,
    Field,
    KnownField,
    Schema,
    field_setting,
)
from salton.schema.keys import LONGEST_TEXT_KEY, heading
from salton.schema.kinds import KINDS
from salton.schema.values import VARIANTS, present_items, searchable_items, suggested_kind, widened
from salton.segment import stored
from salton.segment.store.writer import Encoded, encode_all

_SCALARS = frozenset({str, int, float, bool, date})
_ONLY_TEXT = frozenset({str})
_JSON_TYPES = _SCALARS - {date} | {dict, list, type(None)}
_NUMBER_KEY = KINDS["number"].to_key
_remembered_date_key = lru_cache(2**15, typed=True)(KINDS["date"].to_key)
_BROKEN_TEXT = "the text holds half of a surrogate pair, so it was decoded wrongly"


def _heading_keys(descriptors: Sequence[str | bytes]) -> list[str]:
    keys = {
        each: heading(each if isinstance(each, str) else each.decode()) for each in set(descriptors)
    }
    return list(map(keys.__getitem__, descriptors))


def _transpose(
    rows: Sequence[int], mappings: list[dict[Any, Any]]
) -> list[tuple[Any, Sequence[int], list[Any]]]:
    """Each key, with the rows that have it and their values. 1, 1.0 and True are three keys."""
    is_even = sum(map(len, mappings)) == len(mappings[0]) * len(mappings)
    if is_even and all(isinstance(key, str) for key in mappings[0]):
        try:
            return [(key, rows, list(map(itemgetter(key), mappings))) for key in mappings[0]]
        except KeyError:
            pass
    columns: dict[Any, Any] = {}
    for row, mapping in zip(rows, mappings, strict=True):
        for key, value in mapping.items():
            typed = key if isinstance(key, str) else (key, type(key))
            _, key_rows, values = columns.get(typed) or columns.setdefault(typed, (key, [], []))
            key_rows.append(row)
            values.append(value)
    return list(columns.values())


class Columns:
    """Checks a batch against the schema, and adds the fields that are new."""

    def __init__(
        self, batch: Batch, schema: Schema, source: Source, mixed: Collection[str] = ()
    ) -> None:
        """The fields named in `mixed` take values of any kind, as open fields do."""
        self._mixed = mixed
        self.keys: set[str] = set()
        self.has_widened = False  # Earlier documents must then be indexed again.
        self._batch, self._schema, self._source = batch, schema, source
        self._only_json_types = True  # But for dates under the keys in `_dated`.
        self._dated: list[tuple[Any, Sequence[int]]] = []
        self._columns: dict[str, tuple[Sequence[int], list[Any]]] = {}
        self._flat: list[Column] = []
        self._tags: list[int] = []
        self._rows: list[NDArray[np.int64]] = []
        self.id_keys: list[bytes] = []
        self.vectors = BatchVectors(batch, schema)
        self._variants: tuple[list[int], list[Any]] = [], []
        self._gather(range(len(batch.documents)), batch.documents, "", 0)
        if self._variants[0]:  # Last, so that a field gets its kind from a document's own value.
            self._gather(*self._variants, "", 1)
        self.keys.update(self.vectors.take_supplied())
        for name, (rows, items) in self._columns.items():
            try:
                self._emit(schema.fields[name], rows, items)
            except InputError:
                if not source.was_accepted or name == ID:
                    raise
                self._emit_what_fits(schema.fields[name], rows, items)

    def values(self) -> Values:
        tags = np.repeat(self._tags, [len(rows) for rows in self._rows])
        return joined_values(self._flat, tags, np.concatenate(self._rows))

    def _gather(self, rows: Sequence[int], mappings: list[Any], prefix: str, depth: int) -> None:
        if depth > limits.DOCUMENT_DEPTH:
            raise self._batch.error(rows[0], TOO_DEEP)
        for key, key_rows, values in _transpose(rows, mappings):
            if not isinstance(key, str | int):
                raise self._batch.error(key_rows[0], f"the key {key!r} is not a string")
            name, types = f"{prefix}{key}", set(map(type, values))
            if date in types and not depth:
                self._dated.append((key, key_rows))
                self._only_json_types &= types - {date} <= _JSON_TYPES
            else:
                self._only_json_types &= types <= _JSON_TYPES
            self.keys.add(name)
            if (known := self._schema.fields.get(name)) and known.is_vector:
                self._only_json_types = False
                self.vectors.take(name, key, rows, mappings)
            elif name == VARIANTS and types == {dict} and not depth:
                self._variants = list(key_rows), values
            elif types <= _SCALARS and (float not in types or all(x == x for x in values)):
                field = self._widened_for(self._field(name, key_rows[0], values[0]), values)
                self._keep(field, key_rows, values)
            else:
                self._flatten(name, key_rows, values, depth)

    def _flatten(self, name: str, rows: Sequence[int], values: list[Any], depth: int) -> None:
        """Take lists apart, and descend into mappings."""
        field = self._schema.fields.get(name)
        if field is None and name in self._source.fields:
            field = self._field(name, rows[0], None)
        field = field and self._widened_for(field, values)
        flat: tuple[list[int], list[Any]] = ([], [])
        nested: tuple[list[int], list[Any]] = ([], [])
        for row, value in zip(rows, values, strict=True):
            if value is None:
                continue
            if field and not field.traits.has_terms and (field.declared or not _has_mapping(value)):
                self._only_json_types = False
                continue
            if type(value) is list and _ONLY_TEXT.issuperset(map(type, value)):
                items = value
            else:
                items = present_items(value)
                self._only_json_types &= type(value) is not list
            if items:
                is_nested = isinstance(items[0], dict) and all(isinstance(x, dict) for x in items)
                if not field and not is_nested:
                    field = self._widened_for(self._field(name, row, value), values, is_new=True)
                if field and field.mixed and not is_nested:
                    items = searchable_items(field, value)
                key_rows, kept = nested if is_nested else flat
                key_rows += [row] * len(items)
                kept += items
        if field and flat[0]:
            self._keep(field, *flat)
        if nested[0]:
            self._gather(*nested, f"{name}.", depth + 1)

    def _field(self, name: str, row: int, first_value: Any) -> KnownField:
        if field := self._schema.fields.get(name):
            return field
        advised, named = self._source.fields.get(name), self._source.default_fields
        if (
            advised
            and field_setting(name, advised).kind == "stored"
            and any(known.startswith(f"{name}.") for known in self._schema.fields)
        ):
            advised = None  # Stored only, it would hide earlier documents' keys from a merge.
        try:
            setting = field_setting(name, advised or suggested_kind(first_value))
            default = setting.default and (named is None or name in named)
            mixed = not advised and widened(setting.kind, False, [first_value])[1]
            setting = Field(setting.kind, setting.weight, default)
            if not advised:
                self._source.first_values[name] = (
                    f"{_shown(first_value)} ({self._batch.place(row)})"
                )
            return self._schema.add(name, setting, bool(advised), bool(advised), mixed)
        except InputError as error:
            raise self._batch.error(row, error.reason, name) from None

    def _widened_for(
        self, field: KnownField, values: list[Any], is_new: bool = False
    ) -> KnownField:
        """Widen an inferred field's kind, so that an odd first value hides no later ones."""
        is_open = field.is_open or (not field.declared and field.name in self._mixed)
        if not is_open or not self._source.may_widen:
            return field
        kind, mixed = widened(field.kind, field.mixed, values)
        if (kind, mixed) == (field.kind, field.mixed):
            return field
        self.has_widened |= kind != field.kind and not is_new
        return self._schema.add(field.name, Field(kind), declared=False, mixed=mixed)

    def _keep(self, field: KnownField, rows: Sequence[int], items: list[Any]) -> None:
        if not field.traits.has_terms:
            return
        if field.traits.extent and str in map(type, items):
            if not field.declared and not field.mixed:
                # From now on text may spell its values, and a rebuild must not take it for text.
                self._schema.add(field.name, Field(field.kind), declared=True, advised=True)
            filled = [at for at, item in enumerate(items) if type(item) is not str or item.strip()]
            rows, items = [rows[at] for at in filled], [items[at] for at in filled]
            if not items:
                return
        if field.name in self._columns:  # Both {"a.b": ...} and {"a": {"b": ...}}.
            earlier_rows, earlier = self._columns[field.name]
            both = zip([*earlier_rows, *rows], earlier + items, strict=True)
            rows, items = map(list, zip(*sorted(both, key=itemgetter(0)), strict=True))
        self._columns[field.name] = rows, items

    def _keys(
        self, field: KnownField, rows: Sequence[int], items: list[Any]
    ) -> tuple[list[Any], Column]:
        """A string may stand for its UTF-8, except as an id."""
        types = set(map(type, items))
        try:
            if types == {str} and field.traits.is_string:
                keys = list(map(str.encode, items)) if field.name == ID else items
                return keys, column_of(keys)
            is_number = field.traits.to_key is _NUMBER_KEY and types <= {int, float}
            if is_number and (numbers := number_keys(items)):
                return numbers, column_of(numbers)
            if len(types) == 1 and types <= _SCALARS:
                to_key, parse = field.traits.to_key, field.declared or field.mixed
                if field.traits.has_periods:  # The same days come in batch after batch.
                    to_key = _remembered_date_key
                distinct = {item: to_key(item, parse) for item in set(items)}
                keys = list(map(distinct.__getitem__, items))
                return keys, column_of(keys)
        except ValueError:
            pass  # The loop below reports which document is at fault.
        keys = [self._key(field, row, item) for row, item in zip(rows, items, strict=True)]
        return keys, column_of(keys)

    def _key(self, field: KnownField, row: int, item: Any) -> bytes:
        try:
            return field.traits.to_key(item, field.declared or field.mixed)
        except UnicodeError:
            raise self._batch.error(row, _BROKEN_TEXT, field.name) from None
        except ValueError:
            reason = _misfit(field, item, self._source.first_values.get(field.name))
            raise self._batch.error(row, reason, field.name) from None

    def _emit(self, field: KnownField, rows: Sequence[int], items: list[Any]) -> None:
        key_rows = np.arange(len(rows)) if isinstance(rows, range) else np.array(rows)
        if len(rows) > limits.VALUES_PER_FIELD:
            counts = np.bincount(key_rows)
            if counts.max() > limits.VALUES_PER_FIELD:
                reason = f"a field has at most {limits.VALUES_PER_FIELD:,} values in a document"
                raise self._batch.error(int(counts.argmax()), reason, field.name)
        keys, column = self._keys(field, rows, items)
        columns = {VALUES: column._replace(longest=LONGEST_TEXT_KEY) if field.is_prose else column}
        if field.name == ID:
            self.id_keys = keys
        if field.has_words:
            columns[WORDS] = column
        if field.traits.has_headings:
            columns[HEADINGS] = column_of(_heading_keys(keys))
        for use, column in columns.items():
            self._flat.append(column)
            self._tags.append(field.tag(use))
            self._rows.append(key_rows)

    def _emit_what_fits(self, field: KnownField, rows: Sequence[int], items: list[Any]) -> None:
        """The other values stay in their stored documents."""
        fitting, refused = [], []
        for row, item in zip(rows, items, strict=True):
            try:
                self._key(field, row, item)
                fitting.append((row, item))
            except InputError:
                refused.append(self._batch.documents[row][ID])
        if fitting:
            self._emit(field, [row for row, _ in fitting], [item for _, item in fitting])
        message = "%r has values that a %s field no longer takes. They are stored only, in: %.500s"
        logging.getLogger("salton").warning(message, field.name, field.kind, refused)

    def encoded(self) -> list[bytes]:
        """Each document as it is stored."""
        return self.for_store().parted()

    def for_store(self) -> Encoded:
        documents = self._batch.documents
        try:
            encoded = encode_all(self._packable())
        except (TypeError, ValueError, OverflowError, RecursionError):
            encoded = encode_all(map(Raw, map(self._encode_or_explain, range(len(documents)))))
        if encoded.sizes.max() > limits.DOCUMENT_BYTES:
            reason = f"a document takes at most {limits.DOCUMENT_BYTES >> 20} MB; split it"
            raise self._batch.error(int(encoded.sizes.argmax()), reason)
        return encoded

    def _packable(self) -> Iterable[Any]:
        documents = self._batch.documents
        if not self._only_json_types:
            return map(stored.packable, documents)
        documents = list(map(dict.copy, documents)) if self._dated else documents
        for key, rows in self._dated:
            for document in map(documents.__getitem__, rows):
                if type(document[key]) is date:
                    document[key] = stored.packed_day(document[key])
        return documents

    def _encode_or_explain(self, row: int) -> bytes:
        for key, value in self._batch.documents[row].items():
            try:
                stored.encode({key: value})
            except (TypeError, ValueError, RecursionError) as error:
                reason = {UnicodeEncodeError: _BROKEN_TEXT, RecursionError: TOO_DEEP}
                raise self._batch.error(row, reason.get(type(error), str(error)), key) from None
        return stored.encode(self._batch.documents[row])


def _has_mapping(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list | tuple) and dict in map(type, value))


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple) and value:
        return _shown(value[0])
    if isinstance(value, int) and value.bit_length() >= 256:
        return "a huge number"
    return (
        repr(value[:60] if isinstance(value, str) else value)[:60]
        if type(value) in _SCALARS
        else f"a {type(value).__name__}"
    )


def _misfit(field: KnownField, item: Any, first_value: str | None) -> str:
    """Name the narrowest declaration that takes the value as well as the field's earlier ones."""
    for kind in (field.kind, "text", "stored"):
        try:
            KINDS[kind].to_key(item, True)
            break
        except ValueError:
            pass
    shown = _shown(item) if isinstance(item, int) else repr(item)[:60]
    cause = f", as its first value, {first_value}, made it" if first_value else ""
    return (
        f"{shown} does not fit a {field.kind} field{cause}; "
        f"create or rebuild the index with fields={{{field.name!r}: {kind!r}}}"
    )
