"""Who may ask. The application runs in this process, with no socket and no worker."""

from types import SimpleNamespace

import pytest
from served import TOKEN
from starlette.testclient import TestClient

import salton
from salton.cli import main
from salton.errors import InputError
from salton.server import create_app, listening, service

HERE = "http://127.0.0.1:8000"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PASSED = 400  # What a request gets once the guard has let it through.


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    async def refuse(*_):
        raise InputError("it has passed")

    for name in ("_readers", "_writer"):
        monkeypatch.setattr(service.Service, name, SimpleNamespace(run=refuse), raising=False)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    fields = {"title": "text", "year": "number", "raw": "stored"}
    return salton.Index.create(tmp_path_factory.mktemp("guard") / "i.salton", fields=fields).path


@pytest.fixture(scope="module")
def default(path):
    return TestClient(create_app(path), HERE)


def status(client, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return client.get("/api/search", headers=named).status_code


@pytest.mark.parametrize("host", ["localhost", "LocalHost:81", "127.0.0.1:8000", "[::1]:8000"])
def test_loopback_hosts_pass(default, host):
    assert status(default, Host=host) == PASSED


@pytest.mark.parametrize(
    "host",
    [
        "site.example",
        "localhost.site.example",
        "127.0.0.1.site.example:8000",
        "localhost:80@site.example",
        "192.0.2.7",
        "[::1",
        "",
    ],
)
def test_other_hosts_are_refused_everywhere(default, host):
    for url in ("/", "/api/info", "/openapi.json", "/page/app.js"):
        answer = default.get(url, headers={"Host": host})
        assert answer.status_code == 403
        assert "--allow-host" in answer.json()["error"]


def test_only_its_own_page_may_call(default):
    assert status(default, Origin=HERE, Sec_Fetch_Site="same-origin") == PASSED
    assert status(default, Sec_Fetch_Site="none") == PASSED
    for origin in ("https://site.example", "null", "http://127.0.0.1:8001", f"{HERE}.site.example"):
        assert status(default, Origin=origin) == 403
    assert status(default, Sec_Fetch_Site="cross-site") == 403
    assert status(default, Sec_Fetch_Site="same-site") == 403
    assert default.get("/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_an_allowed_origin_gets_cors(path):
    site = "https://site.example"
    client = TestClient(create_app(path, allow_origins=[site], token=TOKEN), HERE)
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization",
    }
    assert client.options("/api/search", headers={"Origin": site} | asking).status_code == 200
    answer = client.get("/api/search", headers={"Origin": site} | BEARER)
    assert (answer.status_code, answer.headers["access-control-allow-origin"]) == (PASSED, site)
    assert status(client, Origin=site) == 401
    assert status(client, Origin="https://other.example", **BEARER) == 403


def test_on_a_network_addresses_and_listed_names_pass(path):
    app = create_app(path, host="192.0.2.7", public=True, allow_hosts=["Search.Example"])
    client = TestClient(app, HERE)
    assert status(client, Host="192.0.2.7:8000") == PASSED
    assert status(client, Host="search.example", Origin="https://search.example") == PASSED
    assert status(client, Host="site.example") == 403


def test_it_is_read_only_by_default(default, path):
    for client in (default, TestClient(create_app(path, token=TOKEN), HERE)):
        for url in ("/api/add", "/api/update", "/api/delete", "/api/delete/"):
            answer = client.post(url, json={}, headers=BEARER)
            assert answer.status_code == 403
            assert "--write" in answer.json()["error"]
        assert "/api/add" not in client.get("/openapi.json").json()["paths"]


@pytest.mark.parametrize("public", [False, True])
def test_the_token_guards_writing_and_unless_public_reading(path, public):
    app = create_app(path, token=TOKEN, write=True, public=public)
    client = TestClient(app, HERE)
    for wrong in (
        "",
        TOKEN,
        f"Basic {TOKEN}",
        f"Bearer {TOKEN[:-1]}",
        f"Bearer {TOKEN}x",
        "Bearer",
    ):
        answer = client.post("/api/add", json={}, headers={"Authorization": wrong})
        assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")
        assert status(client, Authorization=wrong) == (PASSED if public else 401)
    assert client.post("/api/add", json={}, headers=BEARER).status_code == PASSED
    assert status(client, **BEARER) == PASSED
    assert TOKEN not in client.get("/openapi.json").text


def test_the_guard_holds_under_a_prefix(path):
    app = create_app(path, token=TOKEN)
    assert TestClient(app, HERE, root_path="/books").get("/books/api/search").status_code == 401


def test_bodies_are_limited_with_or_without_a_length(path):
    client = TestClient(
        create_app(path, token=TOKEN, write=True, max_upload=100), HERE, headers=BEARER
    )
    for url, size in (("/api/search", 2**20), ("/api/add", 100)):
        assert client.post(url, content=b" " * size).status_code == PASSED
        for body in (b" " * (size + 1), iter([b" " * size, b" "])):
            answer = client.post(url, content=body)
            assert answer.status_code == 413
            assert f"{size:,} bytes" in answer.json()["error"]


def test_the_page_is_served_under_a_strict_policy(default):
    headers = default.get("/").headers
    assert "default-src 'none'" in headers["content-security-policy"]
    assert "unsafe" not in headers["content-security-policy"]
    assert (headers["x-frame-options"], headers["x-content-type-options"]) == ("DENY", "nosniff")
    assert default.get("/page/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "192.0.2.7"], "--public"),
        (["--host", "0.0.0.0"], "--public"),
        (["--host", "::"], "--public"),
        (["--host", "0"], "--public"),
        (["--host", ""], "a host is a name or address"),
        (["--allow-host", "search.example"], "--public"),
        (["--write"], "needs a token"),
        (["--write", "--public"], "needs a token"),
        (["--token", "short"], "at least 16"),
        (["--allow-host", "https://search.example", "--public"], "no scheme or port"),
        (["--allow-origin", "*"], "an origin is written like"),
        (["--time-limit", "nan"], "time limit"),
        (["--facet", "yaer"], "title, year"),
        (["--facet", "raw"], "title, year"),
        (["--title-field", "year"], "a text field"),
    ],
)
def test_unsafe_or_mistaken_options_are_refused_before_listening(
    path, options, cause, monkeypatch, capsys
):
    monkeypatch.delenv("SALTON_TOKEN", raising=False)
    monkeypatch.setattr(listening, "serve", lambda *_: pytest.fail("it would have listened"))
    assert main(["serve", str(path), *options]) == 1
    assert cause in capsys.readouterr().err


def test_it_listens_on_loopback_unless_told_otherwise(path, monkeypatch):
    hosts = []
    monkeypatch.setattr(listening, "serve", lambda app, host, *_: hosts.append(host))
    monkeypatch.delenv("SALTON_TOKEN", raising=False)
    assert main(["serve", str(path)]) == 0
    assert main(["serve", str(path), "--host", "192.0.2.7", "--public"]) == 0
    monkeypatch.setenv("SALTON_TOKEN", TOKEN)
    assert main(["serve", str(path), "--host", "192.0.2.8"]) == 0
    assert hosts == ["127.0.0.1", "192.0.2.7", "192.0.2.8"]


def test_a_port_in_use_is_named():
    with listening.bound_socket("127.0.0.1", 0) as taken, pytest.raises(InputError, match="--port"):
        listening.bound_socket(*taken.getsockname())


def test_a_missing_index_is_named_at_once(tmp_path):
    with pytest.raises(salton.IndexNotFoundError):
        create_app(tmp_path / "missing.salton")
