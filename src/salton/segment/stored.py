"""A document as it is stored: a MessagePack map. `store/` writes and reads a segment's documents.

What MessagePack lacks is an extension type: see `_EXTENSIONS`.
"""

import io
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from salton import limits
from salton.schema.values import native
from salton.segment.vectors.stored import PLACEHOLDER, Placeholder, restore
from salton.storage.paged import PagedFile


class VectorsApartError(Exception):
    """The document has vectors, which only the decoder of its own segment can put back."""


def _array_bytes(array: NDArray[Any]) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()


def _items(kind: type) -> tuple[type, Callable[[Any], bytes], Callable[[bytes], Any]]:
    return kind, lambda items: encode(list(items)), lambda data: kind(decode(data))


def _spelled(kind: type, read: Callable[[str], Any]) -> tuple[type, Any, Any]:
    return kind, lambda value: str(value).encode(), lambda data: read(data.decode())


# An extension's code is its place here, so only ever append.
_EXTENSIONS: list[tuple[type, Callable[[Any], bytes], Callable[[bytes], Any]]] = [
    _spelled(datetime, datetime.fromisoformat),
    _spelled(date, date.fromisoformat),
    _spelled(time, time.fromisoformat),
    _spelled(Decimal, Decimal),
    _spelled(UUID, UUID),
    _spelled(int, int),
    _items(tuple),
    _items(set),
    _items(frozenset),
    (np.ndarray, _array_bytes, lambda data: np.load(io.BytesIO(data))),
    (
        timedelta,
        lambda span: encode([span.days, span.seconds, span.microseconds]),
        lambda data: timedelta(*decode(data)),
    ),
]
_NATIVE = frozenset({str, float, bool, bytes, type(None)})


def packable(value: Any, depth: int = 0) -> Any:
    if type(value) in _NATIVE:
        return value
    if type(value) is Placeholder:
        return value.packed()
    if depth > limits.DOCUMENT_DEPTH:  # A merge must be able to read it, however deep its stack.
        raise RecursionError
    if isinstance(value, dict):
        return {
            key if type(key) is str else packable(key): (
                item if type(item) is str else packable(item, depth + 1)
            )
            for key, item in value.items()
        }
    if isinstance(value, list):
        plain = _NATIVE.issuperset(map(type, value))
        return value if plain else [packable(item, depth + 1) for item in value]
    if type(value) is date:  # A table may have one in every row.
        return packed_day(value)
    value = value if type(value) is int else native(value)
    if type(value) in _NATIVE or (type(value) is int and -(2**63) <= value < 2**64):
        return value
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        return packable(value.tolist(), depth)
    return _extension(value)


def _extension(value: Any) -> msgpack.Ext:
    for code, (kind, write, _) in enumerate(_EXTENSIONS):
        if isinstance(value, kind):
            return msgpack.Ext(code, write(value))
    raise TypeError(f"a {type(value).__name__} cannot be stored; convert it to text or a number")


packed_day = lru_cache(maxsize=2**15)(_extension)
encode_plain = msgpack.Encoder().encode


def _unpacked(file: PagedFile | None, code: int, data: memoryview) -> Any:
    if code != PLACEHOLDER:
        return _EXTENSIONS[code][2](bytes(data))
    if file is None:
        raise VectorsApartError
    return restore(file, bytes(data))


def decoder(file: PagedFile | None) -> Callable[[Any], Any]:
    return msgpack.Decoder(ext_hook=partial(_unpacked, file)).decode


# For what `encode` gave. A segment's documents need `Store.decode`, which puts their vectors back.
decode: Callable[[Any], Any] = decoder(None)


def encode(value: Any) -> bytes:
    """`encode_plain` is faster, and right for JSON's types with integers of up to 64 bits."""
    return encode_plain(packable(value))
