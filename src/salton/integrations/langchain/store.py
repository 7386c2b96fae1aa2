"""A LangChain vector store, which ranks by words and meaning together."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langchain_core.vectorstores.utils import maximal_marginal_relevance

from salton.api.results import Hit, Results
from salton.errors import InputError, QueryError
from salton.integrations.langchain.documents import (
    TEXT,
    from_stored,
    in_stored_names,
    index_for_documents,
    to_stored,
)
from salton.query.filters import Where, both
from salton.schema.fields import ID

_VECTOR = "vector"
_CONTENT = {TEXT: 0}


class SaltonVectorStore(VectorStore):
    """Documents and their embeddings in the index at `path`, or in a temporary one.

    `settings` are those of `Index.create`. The searches take the options of `Index.search`, with
    `filter` as another name for `where`.
    """

    def __init__(
        self, embedding: Embeddings, path: str | PathLike[str] | None = None, **settings: Any
    ) -> None:
        fields = {TEXT: "text", _VECTOR: "vector"} | dict(settings.pop("fields", None) or {})
        self.index = index_for_documents(path, settings | {"fields": fields})
        self._embedding = embedding

    @property
    def embeddings(self) -> Embeddings:
        """The model that embeds documents and queries."""
        return self._embedding

    @classmethod
    def from_texts(
        cls,
        texts: list[str],
        embedding: Embeddings,
        metadatas: list[dict[str, Any]] | None = None,
        *,
        ids: list[str] | None = None,
        **settings: Any,
    ) -> Self:
        """Make a store, and add texts to it."""
        store = cls(embedding, **settings)
        store.add_texts(texts, metadatas, ids=ids)
        return store

    def add_documents(self, documents: list[Document], **options: Any) -> list[str]:
        """Add in one commit. A document replaces the one with its id, which `ids` may give."""
        ids = options.pop("ids", None) or [None] * len(documents)
        options.pop("batch_size", None)  # LangChain's indexing API has made the batches already.
        if options or len(ids) != len(documents):
            raise InputError("add_documents takes documents, and an id for each as ids=")
        stored = list(map(to_stored, documents, ids))
        vectors = self._embedding.embed_documents([each[TEXT] for each in stored]) if stored else []
        self.index.add(
            each | {_VECTOR: vector} for each, vector in zip(stored, vectors, strict=True)
        )
        return [each[ID] for each in stored]

    def delete(self, ids: list[str] | None = None, *, filter: Where = None) -> bool:  # type: ignore[override]
        """Delete by ids or by a filter. To delete everything, give `filter="*"`."""
        if (ids is None) == (filter is None):
            raise InputError('delete takes either ids or filter=; filter="*" deletes everything')
        self.index.delete(ids, where=in_stored_names(filter, self.index._schema()))
        return True

    def get_by_ids(self, ids: Sequence[str], /) -> list[Document]:
        """The documents that exist."""
        schema, found = self.index._schema(), map(self.index.get, ids)
        return [from_stored(stored, schema, _CONTENT) for stored in found if stored]

    def similarity_search_with_score(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        """Hybrid search. `model="semantic"` and `model="bm25"` give its halves."""
        if options.get("model") != "bm25":
            options["vector"] = self._embedding.embed_query(query)
        return self._found(self.index.search, query, k, options)

    def similarity_search(self, query: str, k: int = 4, **options: Any) -> list[Document]:
        """The documents of `similarity_search_with_score`."""
        return _documents(self.similarity_search_with_score(query, k, **options))

    def similarity_search_by_vector(
        self, embedding: list[float], k: int = 4, **options: Any
    ) -> list[Document]:
        """The documents with the nearest vectors."""
        return _documents(self._found(self.index.nearest, embedding, k, options))

    def max_marginal_relevance_search(
        self, query: str, k: int = 4, fetch_k: int = 20, lambda_mult: float = 0.5, **options: Any
    ) -> list[Document]:
        """Of the first `fetch_k` hits, `k` that are near the query and unlike each other."""
        vector = self._embedding.embed_query(query)
        if options.get("model") != "bm25":
            options["vector"] = vector
        hits = self._hits(self.index.search, query, max(k, fetch_k), options)
        return self._varied(hits, vector, k, lambda_mult)

    def max_marginal_relevance_search_by_vector(
        self,
        embedding: list[float],
        k: int = 4,
        fetch_k: int = 20,
        lambda_mult: float = 0.5,
        **options: Any,
    ) -> list[Document]:
        """The same, among the documents with the nearest vectors."""
        hits = self._hits(self.index.nearest, embedding, max(k, fetch_k), options)
        return self._varied(hits, embedding, k, lambda_mult)

    def _varied(
        self, hits: Sequence[Hit], vector: list[float], k: int, lambda_mult: float
    ) -> list[Document]:
        vectors, schema = [hit[_VECTOR] for hit in hits], self.index._schema()
        places = maximal_marginal_relevance(np.array(vector), vectors, lambda_mult, k)
        return [from_stored(hits[place].doc, schema, _CONTENT) for place in places]

    def _similarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        """A hybrid score is relative to the best hit, so a threshold needs the cosine."""
        if options.setdefault("model", "semantic") != "semantic":
            raise QueryError("relevance scores are cosines, so they take no other model")
        found = self.similarity_search_with_score(query, k, **options)
        return [(document, min(max(score, 0.0), 1.0)) for document, score in found]

    async def _asimilarity_search_with_relevance_scores(
        self, query: str, k: int = 4, **options: Any
    ) -> list[tuple[Document, float]]:
        # The inherited method does not call the one above.
        search = self._similarity_search_with_relevance_scores
        return await asyncio.to_thread(search, query, k, **options)

    def _found(
        self, verb: Callable[..., Results], query: Any, k: int, options: dict[str, Any]
    ) -> list[tuple[Document, float]]:
        hits, schema = self._hits(verb, query, k, options), self.index._schema()
        return [(from_stored(hit.doc, schema, _CONTENT), hit.score) for hit in hits]

    def _hits(
        self, verb: Callable[..., Results], query: Any, k: int, options: dict[str, Any]
    ) -> Sequence[Hit]:
        if not len(self.index):  # No filter would know its fields yet.
            return []
        where = both(options.pop("filter", None) or None, options.pop("where", None))
        return verb(query, k, where=in_stored_names(where, self.index._schema()), **options)


def _documents(found: Iterable[tuple[Document, float]]) -> list[Document]:
    return [document for document, _ in found]
