"""An index that is served, read-only, away from where it and its model were."""

import os
import shutil
import subprocess
import sys

import pytest
from embedders import hub_model

import salton
from salton.schema.embedding import files, running

pytest.importorskip("onnxruntime")


def test_a_read_only_index_takes_the_new_place_of_its_model(tmp_path, monkeypatch):
    folder = shutil.copytree(hub_model(), tmp_path / "model")
    with salton.Index.create(tmp_path / "index", embed=folder) as built:
        built.add(["a red car", "ripe pears"])
        commits = built.info()["commits"]
    moved = folder.rename(tmp_path / "moved")
    running._loaded.cache_clear()
    files._SEEN_FOLDERS.clear()
    monkeypatch.setattr("os.access", lambda *_, **__: False)
    with pytest.raises(salton.EmbeddingError, match="name its new place"):
        salton.Index.open(built.path).search("fruit")
    with salton.Index.open(built.path, embed=moved) as served:
        results = served.search("fruit")
        assert (results.ids[0], served.info()["commits"]) == (1, commits)
        assert results.work.clusters_opened == results.work.clusters


def test_a_machine_without_the_model_is_told_what_to_do_and_gets_no_device_id(tmp_path):
    hub_model()
    salton.Index.create(tmp_path / "index", embed=True).add(["ripe pears"])
    (home := tmp_path / "home").mkdir()
    environment = {
        "HOME": str(home),
        "HF_HUB_OFFLINE": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, "-m", "salton", "search", tmp_path / "index", "fruit"]
    kernels = {name: value for name, value in os.environ.items() if name.startswith("SALTON_")}
    done = subprocess.run(
        command, env=environment | kernels, capture_output=True, text=True, check=False
    )
    assert done.returncode == 1 and "set HF_HOME to a copy" in done.stderr
    assert not list(home.rglob(".onnxruntime"))
