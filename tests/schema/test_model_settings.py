"""A model's files, read as Sentence Transformers and the hub mean them."""

import json
from pathlib import Path

import pytest
from embedders import hub_model

import salton
from salton.schema.embedding.files import folder_of, record_of
from salton.schema.embedding.record import Record
from salton.schema.embedding.running import OnnxEmbedder

pytest.importorskip("onnxruntime")
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"


def model_with(folder, settings):
    (folder / "onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model_quantized.onnx"):
        (folder / name).write_bytes(Path(hub_model(), name).read_bytes())
    for name, content in settings.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return salton.Embedding(folder)


@pytest.mark.parametrize(
    ("config", "pooling"),
    [
        ({"pooling_mode": "lasttoken"}, "last"),
        ({"pooling_mode": ["mean"]}, "mean"),
        ({"pooling_mode_cls_token": False, "pooling_mode_mean_tokens": True}, "mean"),
        ({}, "first"),
    ],
)
def test_the_settings_outrank_the_name(tmp_path, config, pooling):
    assert record_of(model_with(tmp_path / "bge-tuned", {POOLING: config})).pooling == pooling


@pytest.mark.parametrize(
    "settings",
    [
        {POOLING: {"pooling_mode_max_tokens": True}},
        {POOLING: {"pooling_mode": ["cls", "mean"]}},
        {POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"query": "Find: "}}},
        {"2_Dense/config.json": {"in_features": 384, "out_features": 128}},
    ],
)
def test_what_cannot_be_reproduced_is_refused(tmp_path, settings):
    model = model_with(tmp_path, settings)
    with pytest.raises(salton.EmbeddingError, match="pools or projects"):
        salton.Index.temporary(embed=model)
    assert record_of(salton.Embedding(tmp_path, pooling="mean")).pooling == "mean"


def test_the_default_prompt_serves_where_there_is_no_other(tmp_path):
    prompts = {"prompts": {"corpus": "text: ", "any": "any: "}, "default_prompt_name": "any"}
    record = record_of(model_with(tmp_path, {PROMPTS: prompts}))
    assert (record.query_prefix, record.document_prefix) == ("any: ", "text: ")


def test_a_prefix_and_its_text_are_tokenised_together(tmp_path, monkeypatch):
    """Byte-level tokenizers keep a space with the word after it."""
    embedder, seen = OnnxEmbedder(record_of(model_with(tmp_path, {}))), []
    monkeypatch.setattr(embedder, "_tokens", lambda text: list(text.encode()))
    monkeypatch.setattr(embedder, "_run", lambda tokens: seen.append(bytes(tokens[1:-1])) or [1.0])
    embedder.embed(["pears"], "query: ")
    assert seen == [b"query: pears"]


def test_a_new_machine_also_fetches_weights_in_a_second_file(tmp_path, monkeypatch):
    def download(name, revision, allow_patterns):
        fetched.extend(file for file in files if Path(file).match(allow_patterns))

    files, fetched = ["model.onnx", "model.onnx_data", "model_fp16.onnx"], []
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file, **__: tmp_path / file)
    assert folder_of(Record("hub", "some/model", "0" * 40, "", "", 256, files[0])) == tmp_path
    assert fetched == files[:2]
