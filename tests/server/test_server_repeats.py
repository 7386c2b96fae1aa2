"""Of two equal keys or options, neither is dropped in silence. No worker is needed to refuse."""

import pytest
from served import TOKEN
from starlette.testclient import TestClient

import salton
from salton.cli import main
from salton.query.decoding import decode_filter
from salton.server import create_app

REPEATING = [
    '{"tenant": "a", "tenant": "b"}',
    '{"tenant": "a", "\\u0074enant": "a"}',
    ' {"year": {"gte": 2020, "gte": 0}}',
    '{"year": [1999, {"lt": 5, "lt": 3000}]}',
]
NOT_JSON = ['{"year": NaN}', '{"tenant": "\\ud800"}', '{"year": 1,}']


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    fields = {"tenant": "descriptor", "year": "number"}
    return salton.Index.create(tmp_path_factory.mktemp("repeats") / "i.salton", fields=fields).path


@pytest.fixture(scope="module")
def client(path):
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    app = create_app(path, write=True, token=TOKEN, workers=1)
    with TestClient(app, "http://127.0.0.1/api/", headers=headers) as client:
        yield client


def refusal(answer):
    assert answer.status_code == 400
    return answer.json()["error"]


@pytest.mark.parametrize("where", REPEATING + NOT_JSON)
def test_every_interface_refuses_the_same_filters(client, path, capsys, where):
    cause = "twice" if where in REPEATING else "not JSON"
    assert cause in refusal(client.get("count", params={"where": where}))
    assert cause in refusal(client.post("count", json={"where": where}))
    assert cause in refusal(client.post("delete", content=f'{{"where": {where}}}'))
    assert cause in refusal(client.post("export", content=f'{{"match": {{"where": {where}}}}}'))
    assert main(["count", str(path), "--where", where]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("verb", "body", "key"),
    [
        ("delete", '{"where": {"tenant": "a"}, "where": {"year": 1}}', "where"),
        ("search", '{"q": "tea", "where": "tenant:a", "where": null}', "where"),
        ("browse", '{"match": {"q": "tea"}, "match": {}}', "match"),
        ("add", '{"documents": [{"id": 1, "text": "a", "text": "b"}]}', "text"),
    ],
)
def test_no_key_of_a_body_may_repeat(client, verb, body, key):
    assert refusal(client.post(verb, content=body)) == f"the body names the key {key!r} twice"


@pytest.mark.parametrize(
    "url", ["count?where=a&where=b", "match?where=a&%77here=", "get?id=1&id=2"]
)
def test_a_single_option_may_not_repeat_in_a_url(client, url):
    assert "2 times" in refusal(client.get(url))


def test_a_key_may_recur_in_another_object_or_case():
    text = '{"a": {"gte": 1}, "A": {"gte": 2}, "gte": "\\"a\\": 1"}'
    assert decode_filter(text) == {"a": {"gte": 1}, "A": {"gte": 2}, "gte": '"a": 1'}
    assert decode_filter("year:{1 TO 2}") == "year:{1 TO 2}"


def test_infinity_is_read_as_it_is_written():
    assert decode_filter('{"n": [1e999, -1e999, 0.1]}') == {"n": [float("inf"), -float("inf"), 0.1]}
