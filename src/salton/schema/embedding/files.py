"""An ONNX model's files, on the hub or in a folder, and the settings that they ask for."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from xxhash import xxh3_128

from salton.errors import EmbeddingError, require
from salton.schema.embedding.record import Embedding, Record

TOKENIZER = "tokenizer.json"
# The quantised weights come first: they are a quarter of the size, and two or three times as fast.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_SETTINGS = (
    "config.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
    "2_Dense/config.json",
)
# A longer window blurs what a text says, and costs more for each token.
_WIDEST_WINDOW = 256
_ASKING = "Represent this sentence for searching relevant passages: "
# What well-known families say only in prose: the prefixes of queries and documents, and pooling.
_FAMILIES = {
    r"\be5-(small|base|large)": ("query: ", "passage: ", "mean"),
    r"\bbge-\w+-en|arctic-embed-(xs|s|m|l)(-v1|$)|mxbai-embed-large": (_ASKING, "", "first"),
    r"\bbge-": ("", "", "first"),
    r"nomic-embed-text": ("search_query: ", "search_document: ", "mean"),
}
# Sentence Transformers' modes, in its present form and in its older one.
_POOLINGS = {"cls": "first", "cls_token": "first", "lasttoken": "last"} | dict.fromkeys(
    ("mean", "mean_tokens", "mean_sqrt_len_tokens"), "mean"
)
# Where this process was given each model, by digest. A read-only index cannot record a move.
_SEEN_FOLDERS: dict[str, Path] = {}


@contextmanager
def _hub(name: str, advice: str = "check its name and the network") -> Iterator[Any]:
    hub = require("huggingface_hub", "semantic")
    try:
        yield hub
    except Exception as error:  # Its errors, and those of its HTTP client, share no base.
        cause = re.split(r"\n|\. ", str(error).strip())[0]
        raise EmbeddingError(
            f"the model {name} is no folder and is not in the cache, and it could not be fetched "
            f"from the Hugging Face hub; {advice} ({cause:.200})"
        ) from error


def _fetched(name: str, revision: str | None, files: list[str]) -> Path:
    """The folder of one commit, with those of the files that it has."""
    # Its bars would show even when all is in the cache.
    with _hub(name) as hub, require("huggingface_hub.utils", "semantic").disable_progress_bars():
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=files))


def _first_on_hub(name: str, revision: str, files: tuple[str, ...]) -> str | None:
    """Large weights are in a second file, whose name starts the same."""
    for file in files:
        if (_fetched(name, revision, [TOKENIZER, f"{file}*"]) / file).is_file():
            return file
    return None


def _digest(folder: Path, weights: str) -> str:
    digest = xxh3_128()
    try:
        for path in folder / TOKENIZER, *sorted(folder.glob(f"{weights}*")):
            with path.open("rb") as file:
                while block := file.read(2**20):
                    digest.update(block)
    except OSError as error:
        raise EmbeddingError(f"cannot read the model in {folder}: {error}") from None
    return digest.hexdigest()


def _settings(folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for path in filter(Path.is_file, (folder / name for name in _SETTINGS)):
        try:
            settings |= json.loads(path.read_bytes())
        except (OSError, ValueError, TypeError) as error:
            raise EmbeddingError(f"cannot read {path}: {error}") from None
    return settings


def _pooling(settings: dict[str, Any], usual: str, has_prefix: bool) -> str:
    """Empty if it is none that Salton can do, so that the ONNX file has to."""
    flagged = [key for key, is_on in settings.items() if is_on and key.startswith("pooling_mode_")]
    modes = settings.get("pooling_mode") or [key.removeprefix("pooling_mode_") for key in flagged]
    modes = modes if isinstance(modes, list) else [modes]
    pooling = _POOLINGS.get("+".join(map(str, modes)), "") if modes else usual
    skips_prefix = has_prefix and pooling != "last" and settings.get("include_prompt") is False
    return "" if skips_prefix or "out_features" in settings else pooling


def _asked_for(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    names = Path(name).name.lower(), str(settings.get("_name_or_path")).lower()
    known = (row for family, row in _FAMILIES.items() if any(re.search(family, n) for n in names))
    query, document, pooling = next(known, ("", "", "mean"))
    prompts = settings.get("prompts") or {}
    default = settings.get("default_prompt_name")
    query = next(filter(None, map(prompts.get, ("query", default))), query)
    for_documents = map(prompts.get, ("document", "passage", "corpus", default))
    document = next(filter(None, for_documents), document)
    limits = ("max_seq_length", "model_max_length", "max_position_embeddings")
    return {
        "query_prefix": query,
        "document_prefix": document,
        "pooling": _pooling(settings, pooling, bool(query or document)),
        "window": int(min(settings.get(key) or _WIDEST_WINDOW for key in (*limits, ""))),
    }


def local_folder(model: Any) -> Path | None:
    """None for a name on the hub."""
    path = Path(model).expanduser()
    is_name = isinstance(model, str) and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", model)
    return None if is_name and not path.is_dir() else path.resolve()


def record_of(asked: Embedding) -> Record:
    """Fetch the model if need be, and settle all that `asked` leaves open but its dimensions."""
    source: Any
    files = (asked.file,) if asked.file else _WEIGHTS
    if folder := local_folder(asked.model):
        if not folder.is_dir():
            raise EmbeddingError(f"there is no folder {folder} to read a model from")
        file = next((each for each in files if (folder / each).is_file()), None)
        source, name, revision = "folder", str(folder), _digest(folder, file) if file else ""
        _SEEN_FOLDERS[revision] = folder
    else:
        source, name = "hub", str(asked.model)
        folder = _fetched(name, asked.revision, [TOKENIZER, *_SETTINGS])
        revision, file = folder.name, _first_on_hub(name, folder.name, files)
    if file is None:
        raise EmbeddingError(
            f"the model {name} has no {' or '.join(files)}; choose an ONNX export of it, or give a "
            "function that runs it"
        )
    settings = _asked_for(name, _settings(folder))
    settings |= {key: given for key in settings if (given := getattr(asked, key)) is not None}
    return Record(source, name, revision, file=file, **settings)


def folder_of(record: Record) -> Path:
    """Where the very files are that the record was made from."""
    if record.source == "folder":
        if not (folder := Path(record.name)).is_dir():
            folder = _SEEN_FOLDERS.get(record.revision, folder)
        if not folder.is_dir():
            raise EmbeddingError(
                f"the index's model was in {record.name}, which is gone; if it has moved, name its "
                "new place with embed=, or with salton index --embed-model"
            )
        if _digest(folder, record.file) != record.revision:
            raise EmbeddingError(
                f"the model in {folder} is no longer the one that made the index's vectors; "
                "put that one back, or rebuild the index with embed="
            )
        return folder
    advice = (
        "set HF_HOME to a copy of the cache where the index was built, or to a folder that can be "
        "written to; the model bm25 needs neither"
    )
    name, revision = record.name, record.revision
    with _hub(name, advice) as hub:  # A commit that is in the cache needs no network.
        files = record.file, TOKENIZER
        cached = [hub.try_to_load_from_cache(name, file, revision=revision) for file in files]
        if not all(isinstance(path, str) for path in cached):
            # The tokenizer comes last, so a download that was cut short goes on the next time.
            hub.snapshot_download(name, revision=revision, allow_patterns=f"{record.file}*")
        return Path(hub.hf_hub_download(name, TOKENIZER, revision=revision)).parent
