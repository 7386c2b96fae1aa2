"""Salton: exact ranked and Boolean search over one folder on disk."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from salton.errors import (
    ClusterError,
    CorruptIndexError,
    EmbeddingError,
    FormatVersionError,
    IndexExistsError,
    IndexLockedError,
    IndexNotFoundError,
    InputError,
    MissingExtraError,
    QueryError,
    SaltonError,
    StorageError,
    TranslationWarning,
)
from salton.jit import forks as _forks  # noqa: F401  It must know of every later import.

if TYPE_CHECKING:
    from salton import query
    from salton.api.index import Index
    from salton.api.results import Hit, Results
    from salton.api.warmup import warmup
    from salton.ingest.database import read_sql
    from salton.ingest.formats.exporting import export
    from salton.ingest.formats.thesauri import read_thesaurus
    from salton.ingest.reading import read
    from salton.query.dialects.recognition import dialect_of
    from salton.schema.embedding.record import Embedding
    from salton.schema.fields import Field

__version__ = "0.2.0"

# Each is imported on first use, so that `salton --help` starts at once.
_MODULES = {
    "Embedding": "schema.embedding.record",
    "Field": "schema.fields",
    "Hit": "api.results",
    "Index": "api.index",
    "Results": "api.results",
    "dialect_of": "query.dialects.recognition",
    "export": "ingest.formats.exporting",
    "read": "ingest.reading",
    "read_sql": "ingest.database",
    "read_thesaurus": "ingest.formats.thesauri",
    "warmup": "api.warmup",
}

__all__ = [
    "ClusterError",
    "CorruptIndexError",
    "Embedding",
    "EmbeddingError",
    "Field",
    "FormatVersionError",
    "Hit",
    "Index",
    "IndexExistsError",
    "IndexLockedError",
    "IndexNotFoundError",
    "InputError",
    "MissingExtraError",
    "QueryError",
    "Results",
    "SaltonError",
    "StorageError",
    "TranslationWarning",
    "dialect_of",
    "export",
    "query",
    "read",
    "read_sql",
    "read_thesaurus",
    "warmup",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "query":
            return import_module("salton.query")
        if name not in _MODULES:
            raise AttributeError(f"module 'salton' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"salton.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
