"""Real embeddings: passages of the speed corpus, and web queries, by all-MiniLM-L6-v2.

They take about ten minutes on one core, and are kept in pieces, so an interrupted run goes on.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.corpora.speed import speed_corpus
from bench.files import CACHE, cached, read_lines

FOLDER = CACHE / "bench" / "embeddings"
MODEL = "Xenova/all-MiniLM-L6-v2"
PASSAGES, PAST_QUERIES, LATER_QUERIES = 200_000, 40_000, 500
TOKENS = 40
_PIECE, _BATCH = 10_000, 32


class Embeddings(NamedTuple):
    """Unit vectors, one a row. No later query has the text of a past one, or of another."""

    passages: np.ndarray
    past: np.ndarray
    later: np.ndarray


@cache
def _model() -> Callable[[Sequence[str]], np.ndarray]:
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer, Truncation, set_max_threads

    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    set_max_threads(1)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    weights = hf_hub_download(MODEL, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(weights, settings)

    def embed(texts: Sequence[str]) -> np.ndarray:
        encoded = tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(TOKENS))
        tokens = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])
        inputs = {"input_ids": tokens, "attention_mask": mask, "token_type_ids": 0 * tokens}
        sums = np.einsum("btd,bt->bd", session.run(None, inputs)[0], mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    return embed


def _embed(texts: Sequence[str]) -> np.ndarray:
    """Texts of like length share a batch, so that little of it is padding."""
    order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
    batches = (order[start : start + _BATCH] for start in range(0, len(order), _BATCH))
    vectors = np.concatenate([_model()([texts[row] for row in batch]) for batch in batches])
    return vectors[np.argsort(order)]


def _kept(name: str, texts: Sequence[str]) -> np.ndarray:
    def piece(start: int) -> np.ndarray:
        part = texts[start : start + _PIECE]
        return np.load(cached(FOLDER / f"{name}-{start}.npy", lambda to: np.save(to, _embed(part))))

    return np.concatenate([piece(start) for start in range(0, len(texts), _PIECE)])


def query_texts(data: Path) -> tuple[list[str], list[str]]:
    """The past queries, and the later ones."""
    queries = list(read_lines(data / "queries" / "terabyte05.txt"))
    past = queries[:PAST_QUERIES]
    asked = set(past)
    later = [query for query in dict.fromkeys(queries[PAST_QUERIES:]) if query not in asked]
    return past, later[:LATER_QUERIES]


def passage_vectors(count: int) -> np.ndarray:
    """Of the first passages. `count` is a multiple of the pieces' size."""
    return _kept("passages", [each["text"] for each in islice(speed_corpus().documents(), count)])


def embeddings(data: Path) -> Embeddings:
    past, later = query_texts(data)
    later_vectors = _kept("later", later)
    return Embeddings(passage_vectors(PASSAGES), _kept("past", past), later_vectors)
