"""A vector field of one snapshot, laid open for the kernels."""

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import msgpack

from salton.errors import QueryError
from salton.jit.addresses import address, plain_buffer, records
from salton.jit.products import BLOCK
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.fields import KnownField, Schema
from salton.schema.kinds import METRICS
from salton.schema.vectors import Vectors, as_numbers, as_vectors
from salton.search.vector.clusters import CLUSTERS
from salton.search.vector.loop import Space
from salton.search.vector.probe import PART
from salton.segment.reader import Bitmap, Segment, Snapshot, bitmap_of
from salton.segment.vectors.requests import Fitted, fitted_name
from salton.segment.vectors.stored import read_part, section

_OF_VECTORS = ("extents", "frame", "rows", "owners", "vector_rows")
_OF_CLUSTERS = ("centroids", "starts", "blocks", "members")


def vector_field(schema: Schema, name: str | None) -> KnownField:
    """The one that is named, or else the only one. The user's own come before embeddings."""
    if name is not None:
        if not (field := schema.field(name)).is_vector:
            raise QueryError(
                f"{name!r} is a {field.kind} field; "
                f"create or rebuild the index with fields={{{name!r}: 'vector'}}"
            )
        return field
    fields = [field for field in schema.vector_fields if field.name != EMBEDDINGS]
    if len(fields := fields or schema.vector_fields) == 1:
        return fields[0]
    if fields:
        names = ", ".join(field.name for field in fields)
        raise QueryError(f"the index has several vector fields, so give field: one of {names}")
    raise QueryError(
        "the index has no vector field; create or rebuild it with fields={NAME: 'vector'}"
    )


def query_vector(field: KnownField, given: Any) -> Vectors:
    try:
        vectors = as_vectors(as_numbers(given), field.metric, field.dimensions)
    except ValueError as error:
        raise QueryError(str(error)) from None
    if len(vectors) != 1:
        raise QueryError(f"a query is one vector, not {len(vectors):,}")
    return vectors.copy()  # Scores may be worked out later.


def has_vectors(segment: Segment, field: str) -> bool:
    return section(field, "values") in segment.file.sections


def _numbered(clusters: list[dict[str, Any]]) -> Any:
    array = records(CLUSTERS, list(clusters))
    widths = -(-array["count"] // BLOCK) * BLOCK
    array["first"] = widths.cumsum() - widths
    return plain_buffer(array)


class FieldVectors:
    """Opening verifies the codes. The vectors themselves are verified as they are read."""

    def __init__(self, snapshot: Snapshot, field: KnownField, fitted: Fitted | None = None) -> None:
        self.field, self._words = field, snapshot.bitmap_words
        self._segments: list[tuple[Segment, int]] = []
        parts: list[dict[str, Any]] = []
        clusters: list[dict[str, Any]] = []
        requests: list[dict[str, Any]] = []
        for number, segment in enumerate(snapshot.segments):
            if has_vectors(segment, field.name):
                self._segments.append((segment, snapshot.first_words[number]))
                count = len(self._read(segment, "starts")) - 1
                clusters.append(self._addresses(segment, _OF_CLUSTERS))
                clusters[-1] |= {"part": len(parts), "count": count}
                if fitted and (own := fitted.segments.get(segment.entry.file.name)):
                    count = len(own["starts"]) // 4 - 1
                    requests.append({name: address(content) for name, content in own.items()})
                    requests[-1] |= {"part": len(parts), "count": count, "are_requests": 1}
                parts.append(self._addresses(segment, _OF_VECTORS))
                parts[-1] |= {
                    "segment": number,
                    "count": len(self._read(segment, "owners")),
                    "values": segment.file.sections[section(field.name, "values")][0],
                }
        self.clusters: int = sum(each["count"] for each in clusters)
        self.centroids: int = self.clusters + sum(each["count"] for each in requests)
        self.space = Space(
            METRICS.index(field.metric),
            sum(part["count"] for part in parts),
            snapshot.bitmap_words,
            plain_buffer(records(PART, list(parts))),
            _numbered(clusters),
            _numbered(requests),
            fitted.share if fitted and requests else 0.0,
        )

    @classmethod
    def of(cls, snapshot: Snapshot, name: str | None) -> "FieldVectors":
        known: FieldVectors | None = snapshot.cache.get((cls, name))
        if known is None:
            field = vector_field(snapshot.schema, name)
            file = snapshot.attachments.get(fitted_name(field.name, snapshot.segments))
            fitted = msgpack.decode(file.read("data"), type=Fitted) if file else None
            known = snapshot.cache[cls, name] = cls(snapshot, field, fitted)
        return known

    def _read(self, segment: Segment, part: str) -> Any:
        return read_part(segment.file, self.field.name, part)

    def _addresses(self, segment: Segment, parts: tuple[str, ...]) -> dict[str, Any]:
        return {part: address(self._read(segment, part)) for part in parts}

    @cached_property
    def documents(self) -> Bitmap:
        """The live ones that have a vector."""
        bitmap = np.zeros(self._words, np.int64)
        for segment, first in self._segments:
            counts = self._read(segment, "extents")[1::2]
            own = bitmap_of(np.flatnonzero(counts), segment.bitmap_words)
            bitmap[first : first + len(own)] = own if segment.live is None else own & segment.live
        return bitmap
