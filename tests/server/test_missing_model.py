"""A server that cannot run its index's embedding model."""

from embedders import embed_words
from starlette.testclient import TestClient

import salton
from salton.server import create_app


def test_the_log_says_why(tmp_path, caplog):
    salton.Index.create(tmp_path / "index", embed=embed_words).add(["ripe pears"])
    with TestClient(create_app(tmp_path / "index", workers=1), "http://127.0.0.1") as client:
        answer = client.get("/api/search", params={"q": "fruit"})
    assert answer.status_code == 503 and "embed_words" not in answer.text
    assert "embed_words" in caplog.text
