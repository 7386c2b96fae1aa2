"""What clients other than browsers and httpx send, and what leaves the server."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
from opentelemetry import trace
from served import serving
from starlette.testclient import TestClient

import salton
from salton.server import create_app

JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    index = salton.Index.create(tmp_path_factory.mktemp("wire") / "index")
    index.add(["tea", "milk"])
    return index.path


@pytest.fixture(scope="module")
def server(path):
    with serving(path, "--workers", "1") as running:
        yield running


@pytest.fixture
def ask(server):
    def asking(*request):
        connection.request(*request)
        response = connection.getresponse()
        return response.status, response.read()

    with closing(HTTPConnection(server.url.removeprefix("http://"), timeout=20)) as connection:
        yield asking


def test_answers_with_and_without_a_body_share_a_connection(ask):
    assert ask("HEAD", "/api/count") == ask("HEAD", "/") == (200, b"")
    empty = json.dumps({"match": {"q": "coffee"}})
    assert ask("POST", "/api/export", empty, JSON) == (200, b"")
    assert ask("PUT", "/api/count")[0] == 405
    assert ask("GET", "/api/count") == (200, b'{"count":2}')


@pytest.mark.parametrize(
    "headers",
    [
        {"Expect": "100-continue"},  # curl, for a large body.
        {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""},  # Java.
    ],
)
def test_a_body_is_read_whatever_the_client_offers(ask, headers):
    assert ask("GET", "/api/count", None, headers) == (200, b'{"count":2}')
    for body in (b'{"q": "tea"}', iter([b'{"q": ', b'"tea"}'])):
        assert ask("POST", "/api/count", body, JSON | headers) == (200, b'{"count":1}')


@pytest.mark.parametrize("depth", [100, 400, 900, 5000])
@pytest.mark.parametrize("verb", ["count", "export"])
def test_a_deep_filter_is_refused(ask, verb, depth):
    body = '{"where": ' + '{"$not": ' * depth + '{"nothing": 1}' + "}" * (depth + 1)
    body = f'{{"match": {body}}}' if verb == "export" else body
    assert ask("POST", f"/api/{verb}", body, JSON)[0] == 400


def test_queries_are_not_handed_to_a_tracer(path, monkeypatch):
    spans = []

    class Tracer(trace.NoOpTracer):
        def start_span(self, name, *args, **options):
            spans.append(name)
            return super().start_span(name)

    class Provider(trace.TracerProvider):
        def get_tracer(self, *args, **options):
            return Tracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    answer = TestClient(create_app(path), "http://localhost").post("/api/search?q=private")
    assert (answer.status_code, spans) == (400, [])
