"""Texts to vectors. A text that is longer than the model's window gets one for each part."""

import math
import os
import re
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any

import numpy as np

from salton.errors import EmbeddingError, require
from salton.jit.threads import cores, workers
from salton.schema.embedding.files import TOKENIZER, folder_of
from salton.schema.embedding.record import FUNCTIONS, Function, Record
from salton.schema.fields import KnownField, Schema
from salton.schema.values import texts_in
from salton.schema.vectors import Vectors, as_numbers

# Windows share at least an eighth, so that a sentence on the edge of one is whole in the next.
_OVERLAP = 8
_TEXTS_A_CALL = 32
# A sentence or a line, or as much of a long one as ends at a space.
_PIECE = re.compile(r"\s*(?:.{0,160}?(?:[.!?]\s|。|\n)|.{1,160}\s|.{1,160})|\s+")


def embedded_parts(document: dict[str, Any], schema: Schema) -> list[tuple[KnownField, str]]:
    """Its default fields: the title first, and then by name, which no history can change."""
    texts = sorted(texts_in(document, schema), key=lambda t: (t[0].name != "title", t[0].name))
    return [(field, text) for field, text in texts if text.strip()]


def embedded_text(document: dict[str, Any], schema: Schema) -> str:
    return "\n".join(text for _, text in embedded_parts(document, schema))


def window_starts(length: int, window: int) -> list[int]:
    """Of the fewest whole windows that cover the length, evenly spread."""
    if length <= window:
        return [0]
    steps = math.ceil((length - window) / (window - window // _OVERLAP))
    return [(length - window) * step // steps for step in range(steps + 1)]


def unit_mean(vectors: Vectors) -> Vectors:
    """One vector for several, or none if they have no direction."""
    total = vectors.sum(axis=0, keepdims=True, dtype=np.float64)
    length = math.sqrt(math.fsum(total[0] ** 2))
    return np.asarray(total / length if length else total[:0], np.float32)


class Embedder(ABC):
    def __init__(self, record: Record) -> None:
        self.record = record

    @abstractmethod
    def embed(self, texts: Sequence[str], prefix: str) -> list[Vectors]:
        """For each text, the vectors of its windows."""

    def size_of(self, text: str) -> int:
        """In the unit of the window."""
        return len(text)

    def middle_of(self, text: str, row: int, windows: int) -> int:
        """Where the sentence starts that is in the middle of one of a text's several windows."""
        pieces, window = _PIECE.findall(text), self.record.window
        ends = list(accumulate(map(self.size_of, pieces)))
        middle = (ends[-1] - window) * row // (windows - 1) + window // 2
        return sum(map(len, pieces[: bisect_right(ends, middle)]))

    def documents(self, texts: Sequence[str]) -> list[Vectors]:
        """A vector of zeros says nothing, and is left out."""
        found = self.embed(texts, self.record.document_prefix)
        return [vectors[vectors.any(axis=1)] for vectors in found]

    def query(self, text: str) -> Vectors:
        """One vector, or none for a text that says nothing."""
        if not text.strip():
            return np.empty((0, self.record.dimensions), np.float32)
        [vectors] = self.embed([text], self.record.query_prefix)
        return vectors if len(vectors) == 1 and vectors.any() else unit_mean(vectors)


class FunctionEmbedder(Embedder):
    def __init__(self, record: Record, function: Function) -> None:
        super().__init__(record)
        self._function = function

    def _parts(self, text: str) -> list[str]:
        """Cut between words, where an overlap has room for that."""
        window, parts = self.record.window, []
        reach = window // (2 * _OVERLAP)
        for start in window_starts(len(text), window):
            part = text[start : start + window]
            first = part.find(" ", 0, reach) + 1 if start else 0
            last = part.rfind(" ", window - reach) if start + window < len(text) else -1
            parts.append(part[first : last if last > 0 else None])
        return parts

    def call(self, texts: list[str]) -> Vectors:
        given, dimensions = self._function(texts.copy()), self.record.dimensions
        try:
            numbers = as_numbers(given if isinstance(given, np.ndarray) else list(given))
        except (ValueError, TypeError) as error:
            raise EmbeddingError(f"the embedding function must return vectors: {error}") from None
        if numbers.shape != (len(texts), dimensions or numbers.shape[-1]) or not numbers.size:
            raise EmbeddingError(
                f"the embedding function must return a vector of {dimensions or 'some'} numbers "
                f"for each of {len(texts)} texts, and gave the shape {numbers.shape}"
            )
        if not np.isfinite(vectors := np.array(numbers, np.float32)).all():
            raise EmbeddingError("the embedding function gave NaN or an infinite number")
        return vectors

    def embed(self, texts: Sequence[str], prefix: str) -> list[Vectors]:
        parts = list(map(self._parts, texts))
        flat = [prefix + part for own in parts for part in own]
        starts = range(0, len(flat), _TEXTS_A_CALL)
        vectors = np.concatenate([self.call(flat[at : at + _TEXTS_A_CALL]) for at in starts])
        return np.split(vectors, np.cumsum(list(map(len, parts)))[:-1])


class OnnxEmbedder(Embedder):
    """Each window runs alone, on one thread.

    A quantised model scales its numbers by the largest in the batch, so in a batch a text's vector
    would depend on the others. Alone it also needs no padding.
    """

    def __init__(self, record: Record) -> None:
        super().__init__(record)
        # Only this keeps the runtime from storing a device id and reporting it as it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        runtime, tokenizers = require("onnxruntime", "semantic"), require("tokenizers", "semantic")
        folder, options = folder_of(record), runtime.SessionOptions()
        runtime.disable_telemetry_events()
        options.intra_op_num_threads = 1
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER)).compile()
            self._session = runtime.InferenceSession(
                folder / record.file, options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base for its errors.
            raise EmbeddingError(f"cannot load the model {record.name}: {error}") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        outputs = [each.name for each in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        if not record.pooling and self._output != "sentence_embedding":
            raise EmbeddingError(
                f"the model {record.name} pools or projects its tokens in a way that its ONNX file "
                "leaves out; give a function that runs it, or choose a pooling yourself"
            )
        bare, marked = self._tokens("a"), self._tokens("a", marked=True)
        start = marked.index(bare[0])
        self._opening, self._closing = marked[:start], marked[start + len(bare) :]

    def _tokens(self, text: str, marked: bool = False) -> list[int]:
        whole = text.encode(errors="replace").decode()
        options = {"add_special_tokens": marked, "encode_special_tokens": True}
        return list(self._tokenizer.encode(whole, padding=None, truncation=None, **options).ids)

    def size_of(self, text: str) -> int:
        return len(self._tokens(text))

    def _run(self, tokens: list[int]) -> Any:
        ids = np.array([tokens], np.int64)
        known = {"attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known |= {"input_ids": ids, "position_ids": np.arange(len(tokens))[None]}
        try:
            inputs = {name: known[name] for name in self._inputs}
            states = self._session.run([self._output], inputs)[0][0]
        except Exception as error:
            raise EmbeddingError(f"the model {self.record.name} failed: {error}") from error
        pooled = {"first": slice(1), "last": slice(-1, None)}.get(self.record.pooling, slice(None))
        return unit_mean(np.atleast_2d(states)[pooled])[0]

    def embed(self, texts: Sequence[str], prefix: str) -> list[Vectors]:
        size = self.size_of(prefix.rstrip())
        if (room := self.record.window - size - len(self._opening) - len(self._closing)) < 1:
            raise EmbeddingError("the model's window has no room for text after the prefix")
        windows, ends = [], []
        for text in texts:
            whole = self._tokens(prefix + text)  # The prefix's space may belong to the next token.
            opening, tokens = self._opening + whole[:size], whole[size:]
            starts = window_starts(len(tokens), room)
            windows += [opening + tokens[at : at + room] + self._closing for at in starts]
            ends.append(len(windows))
        with workers(min(cores(), len(windows))) as pool:
            return np.split(np.array(list(pool.map(self._run, windows))), ends[:-1])


_loaded = lru_cache(maxsize=4)(OnnxEmbedder)


def embedder_of(record: Record) -> Embedder:
    if record.source != "function":
        return _loaded(record)
    if record.revision not in FUNCTIONS:
        raise EmbeddingError(
            f"the index embeds with the function {record.name}, so open it with embed= and that "
            "function; without it, search with model='bm25'"
        )
    return FunctionEmbedder(record, FUNCTIONS[record.revision])
