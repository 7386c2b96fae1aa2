"""A PyTerrier retriever and indexer. Neither starts Java."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from salton.api.display.tables import pandas_column
from salton.api.index import Index
from salton.errors import InputError, require
from salton.ingest.formats.cells import field_value
from salton.integrations.common import opened, typed_ids
from salton.query.filters import both
from salton.schema.fields import ID
from salton.schema.settings import Settings

if not TYPE_CHECKING:
    require("pyterrier", "pyterrier")

import pyterrier as pt

_OWN_COLUMNS = ("qid", "query", "docno", "score", "rank")


class Retriever(pt.Transformer):  # type: ignore[misc]
    """Queries in, ranked documents out. Given documents too, it scores those and no others.

    `metadata` names fields to add as columns. `options` are those of `Index.search_many`; like the
    rest, they are parameters that `pt.GridSearch` can tune.
    """

    def __init__(
        self, index: Any, num_results: int = 1000, metadata: Sequence[str] = (), **options: Any
    ) -> None:
        self.index, self.num_results = opened(index), num_results
        self.metadata = [metadata] if isinstance(metadata, str) else list(metadata)
        self.metadata = [name for name in self.metadata if name != "docno"]
        self.options: dict[str, Any] = {"k1": 1.2, "b": 0.75} | options
        for name in set(self.metadata).intersection(_OWN_COLUMNS):
            raise InputError("PyTerrier has its own column of this name", field=name)

    def get_parameter(self, name: str) -> Any:
        """The value of a search option or an attribute, for `pt.GridSearch`."""
        return self.options[name] if name in self.options else super().get_parameter(name)

    def set_parameter(self, name: str, value: Any) -> None:
        """Change a search option or an attribute, for `pt.GridSearch`."""
        if name in self.options:
            self.options = self.options | {name: value}
        else:
            super().set_parameter(name, value)

    def transform(self, inp: Any) -> Any:
        """Rank documents for a frame of queries, or rescore a frame that has `docno`."""
        with pt.validate.any(inp, context=self) as accepted:
            accepted.query_frame(["query"])
            accepted.result_frame(["query"])
        frame = inp.reset_index(drop=True)
        return self._rescored(frame) if "docno" in frame.columns else self._retrieved(frame)

    def _retrieved(self, topics: Any) -> Any:
        answers = self.index.search_many(topics["query"], self.num_results, **self.options)
        sizes = np.array([len(results) for results in answers], np.int64)
        frame = topics.take(np.repeat(np.arange(len(topics)), sizes)).reset_index(drop=True)
        frame["docno"] = pandas_column([str(id) for results in answers for id in results.ids])
        frame["score"] = np.concatenate([np.empty(0), *(results.scores for results in answers)])
        starts = np.repeat(sizes.cumsum() - sizes, sizes)
        frame["rank"] = np.arange(len(frame)) - starts + pt.model.FIRST_RANK
        documents = (hit.doc for hit in chain.from_iterable(answers))
        return _with_fields(frame, self.index, self.metadata, documents)

    def _rescored(self, frame: Any) -> Any:
        """A document that the query does not find scores 0."""
        ids, scores = typed_ids(self.index, frame["docno"]), np.zeros(len(frame))
        for query, rows in frame.groupby("query", sort=False, dropna=False).indices.items():
            results = self._scores_of(query, [ids[row] for row in rows if ids[row] is not None])
            found = dict(zip(results.ids, results.scores, strict=True))
            scores[rows] = [found.get(ids[row], 0.0) for row in rows]
        ranked = pt.model.add_ranks(frame.assign(score=scores))
        documents = map(self.index.get, typed_ids(self.index, ranked["docno"]))
        return _with_fields(ranked, self.index, self.metadata, documents)

    def _scores_of(self, query: str, ids: list[Any]) -> Any:
        """Results in which these documents have the scores that retrieval gives them."""
        options = self.options | {"narrow": both(self.options.get("narrow"), {ID: ids})}
        return self.index.search_many([query], len(ids), **options)[0]

    def text_loader(self, fields: Sequence[str] = "*", *, verbose: bool = False) -> Any:
        """For `pt.text.get_text`: a transformer that adds fields of the documents as columns."""
        return text_loader(self.index, fields)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"Salton({str(self.index.path)!r}, num_results={self.num_results}{options})"


def _with_fields(frame: Any, index: Any, names: Sequence[str], documents: Iterable[Any]) -> Any:
    schema, listed = index._schema(), list(documents) if names else []
    for name in names:
        schema.field(name)
        frame[name] = pandas_column([field_value(each, name) for each in listed]).array
    return frame


def text_loader(index: Any, fields: Sequence[str]) -> Any:
    """`fields` is a list, one name, or "*" for the text fields that free text searches."""
    names = [fields] if isinstance(fields, str) else list(fields)
    if fields == "*":
        names = [field.name for field in index._schema().searched if field.is_prose]

    def load(frame: Any) -> Any:
        pt.validate.columns(frame, includes=["docno"])
        documents = list(map(index.get, typed_ids(index, frame["docno"])))
        if None in documents:
            raise InputError(
                f"no document has the id {frame['docno'].iloc[documents.index(None)]!r}"
            )
        return _with_fields(frame.copy(), index, names, documents)

    return pt.apply.generic(load)


class Indexer(pt.Indexer):  # type: ignore[misc]
    """Ends an indexing pipeline. Each `docno` becomes an id, and the other columns fields."""

    def __init__(self, path: str | PathLike[str], **settings: Unpack[Settings]) -> None:
        self.path, self.settings = path, settings

    def index_inputs(self) -> list[list[str]]:
        """The columns that PyTerrier should expect the documents to have."""
        return [["docno", "text"]]

    def index(self, iter: Iterable[dict[str, Any]]) -> Index:
        """Add to the index, made if missing, in one commit."""
        index = Index.open(self.path, create=True, **self.settings)
        index.add(_documents(iter))
        return index


def _documents(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for number, record in enumerate(records, 1):
        if (docno := record.get("docno")) is None:
            raise InputError("every document needs one", record=number, field="docno")
        if str(record.get(ID, docno)) != str(docno):
            reason = "the docno becomes the id, so rename this column"
            raise InputError(reason, record=number, field=ID)
        yield {ID: str(docno)} | {key: record[key] for key in record if key not in ("docno", ID)}
