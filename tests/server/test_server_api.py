"""The API of a real `salton serve` process, held to the library's answers."""

import csv
import io
import json
import math
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from decimal import Decimal

import httpx2
import numpy as np
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.strategies import one_of
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)
from served import MARKUP, TOKEN, library, serving

EXAMPLES = int(os.environ.get("SALTON_HTTP_EXAMPLES", "8"))
LINES = ["tea OR honey", "study", "#1 AND #2"]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return library(tmp_path_factory.mktemp("api") / "library.salton")


@pytest.fixture(scope="module")
def server(index):
    limits = "--max-k", "200", "--max-export", "100", "--time-limit", "60", "--workers", "1"
    with serving(index.path, "--write", *limits, token=TOKEN) as process:
        yield process
    assert (process.returncode, process.log.read_text()) == (130, "")


@pytest.fixture(scope="module")
def client(server):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    with httpx2.Client(
        base_url=f"{server.url}/api", headers=headers, timeout=120, trust_env=False
    ) as opened:
        yield opened


@pytest.fixture
def ask(client):
    def post(verb, **body):
        answer = client.post(verb, json=body)
        assert answer.status_code == 200, answer.text
        return answer.json()

    return post


def ranked(answer):
    if isinstance(answer, dict):
        return [(hit["id"], hit["score"]) for hit in answer["hits"]], answer["total"]
    return [(hit.id, hit.score) for hit in answer], answer.total


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        ("search", {}),
        ("search", {"k": 3, "offset": 4, "k1": 2.0, "b": 0.1, "prune": False}),
        ("search", {"where": "year:2000..2010", "sort": "-year"}),
        ("search", {"where": {"journal": "Field Notes", "year": {"gte": 2000}}}),
        ("search", {"model": "likelihood:mu=20"}),
        ("search", {"feedback": 3, "budget": 2}),
        ("search", {"relevant": ["r002", "r005"], "not_relevant": ["r000"]}),
        ("search", {"stopwords": ["tea"]}),
        ("match", {"k": 200}),
        ("match", {"k": 5, "model": "vector", "where": {"tags": ["Review"]}}),
    ],
)
def test_hits_are_the_library_s_by_body_and_by_url(index, client, ask, verb, options):
    expected = ranked(getattr(index, verb)("tea study", **options))
    assert expected[0]
    assert ranked(ask(verb, q="tea study", **options)) == expected
    in_url = {
        name: json.dumps(each) if isinstance(each, dict) else each for name, each in options.items()
    }
    assert ranked(client.get(verb, params={"q": "tea study", **in_url}).json()) == expected


def test_the_other_verbs_are_the_library_s(index, client, ask):
    assert ask("count", q="tea NOT study") == {"count": index.count("tea NOT study")}
    assert ask("get", id="r001")["doc"] == index.get("r001") | {"published": "1991-02-01"}
    assert ranked(ask("similar", id="r001", k=4)) == ranked(index.similar("r001", 4))
    assert ask("complete", q="green te")["completions"] == ["green tea", "green teapot"]
    assert ask("suggest", q="harbur") == {"suggestion": "harbour"}
    assert ask("suggest", q="harboured", ranked=True) == {"suggestion": None}
    assert ask("count", where="tea") == {"count": index.count("tea")}
    described = client.get("info").json()
    assert "request_clusters" not in described
    assert described | {"request_clusters": []} == index.info()
    assert ask("terms", id="r001") == {"terms": index.terms("r001")}
    assert ask("related", q="hive")["related"] == [each._asdict() for each in index.related("hive")]
    assert ask("match", k=0)["total"] == len(index)
    explained = ask("explain", match={"q": "tea AND hive"}, id="r000")
    assert explained["text"] == str(index.explain("tea AND hive", "r000"))
    explained = ask("explain", search={"q": "tea", "model": "vector"}, id="r000")
    [hit] = index.search("tea", model="vector", where={"id": "r000"})
    assert explained["details"]["document"]["score"] == pytest.approx(hit.score)


def test_a_strategy_gives_counts_and_the_hits_of_a_line(index, ask):
    expected, answer = index.strategy(LINES), ask("strategy", lines=LINES, line=2)
    assert [line["count"] for line in answer["lines"]] == [row.count for row in expected]
    assert ranked(answer) == ranked(expected.line(2).results(10))
    assert ranked(ask("strategy", lines=LINES)) == ranked(expected.results(10))


def test_browsing_follows_a_path(index, ask):
    first = index.browse("study", groups=3)
    step = first.gather(1, 3)
    answer = ask("browse", match={"q": "study"}, groups=3, path="1,3", group=2, k=3, offset=1)
    assert [(each["label"], each["size"]) for each in answer["groups"]] == [
        (g.label, g.size) for g in step
    ]
    assert answer["trail"] == [{"path": "1,3", "labels": [first[0].label, first[2].label]}]
    assert [hit["id"] for hit in answer["hits"]] == step[1].results.ids[1:4]
    assert ask("browse")["total"] == len(index)


def test_snippets_highlights_facets_and_the_picture(index, ask):
    extras = {"snippet": 40, "highlight": ["text"], "facets": ["tags"], "picture": 7}
    answer, results = (
        ask("search", q="zebra kettle", show=["tags"], **extras),
        index.search("zebra kettle"),
    )
    hit, snippet = answer["hits"][0], results[0].snippet(length=40)
    assert hit["doc"] == {"tags": [MARKUP]}
    assert (hit["snippet"]["text"], list(map(tuple, hit["snippet"]["spans"]))) == (
        snippet,
        snippet.spans,
    )
    [whole] = hit["highlights"]["text"]
    assert [whole["text"][start:end] for start, end in whole["spans"]] == ["zebra"]
    assert {each["value"]: each["count"] for each in answer["facets"]["tags"]} == results.facets(
        "tags"
    )
    needed, width = results.clusters_needed(), answer["picture"]["clusters_per_cell"]
    assert answer["picture"]["cells"] == [
        needed[at : at + width].sum() for at in range(0, len(needed), width)
    ]
    assert len(answer["picture"]["cells"]) <= 7


def test_the_page_s_fields_are_guessed(client):
    page = client.get("page").json()
    assert (page["title"], page["title_field"], page["body_field"]) == ("library", "title", "text")
    assert page["facets"][:2] == ["journal", "tags"]
    assert page["ranges"] == ["year", "published"]


def test_export_keeps_the_order_and_refuses_to_cut(index, client):
    answer = client.post("export", json={"search": {"q": "tea"}, "format": "csv"})
    assert answer.headers["content-disposition"] == 'attachment; filename="hits.csv"'
    rows = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
    assert [row["id"] for row in rows] == index.search("tea", None).ids
    answer = client.post("export", json={"strategy": {"lines": LINES}, "format": "ris"})
    assert answer.text.count("ER  -") == index.strategy(LINES)[-1].count
    answer = client.post("export", json={"groups": 3, "group": 1, "k": 5})
    assert [json.loads(line)["id"] for line in answer.iter_lines()] == index.browse(groups=3)[
        0
    ].results.ids[:5]
    for _ in range(10):  # More than can be under way, so a refusal must leave nothing behind.
        assert "exports at most 100" in client.post("export", json={}).json()["error"]
        assert client.post("export", json={"k": 1}).status_code == 200


def test_a_query_s_error_has_its_place(client):
    answer = client.get("match", params={"q": "𝒜 tea AND titel:x"})
    assert answer.status_code == 400
    assert answer.json() == {
        "error": "unknown field 'titel'; did you mean 'title'?",
        "query": "𝒜 tea AND titel:x",
        "position": 10,
    }


@pytest.mark.parametrize(
    ("url", "body", "status", "cause"),
    [
        ("search", None, 400, "q is missing"),
        ("search?q=a&k=201", None, 400, "k is at most 200"),
        ("search?q=a&facet_k=201", None, 400, "facet_k is at most 200"),
        ("search?q=a&k=-1", None, 400, "k: "),
        ("search?q=a&k1=nan", None, 400, "k1: "),
        ("search?q=a&wehre=tags:x", None, 400, "unknown option 'wehre'"),
        ("search?q=a&where=", None, 400, "the filter is empty"),
        ("search?q=a&where={tags", None, 400, "starts like a JSON object"),
        ("search?q=a&where=tags:x&where=tags:y", None, 400, "given 2 times"),
        ("search?q=caf%E9", None, 400, "UTF-8"),
        ("search?q=a&model=bm26", None, 400, "unknown model"),
        ("search?q=a&show=titel", None, 400, "did you mean 'title'"),
        ("search?q=a&relevant=nobody", None, 400, "no document has the id"),
        ("get?id=nobody", None, 404, "no document has the id"),
        ("nothing", None, 404, "Not Found"),
        ("export", None, 405, "Method Not Allowed"),
        ("search?where=tags:x", b'{"q": "a"}', 400, "none in the URL"),
        ("search", b"", 400, "the body is missing"),
        ("search", b'{"q": "a",}', 400, "not JSON"),
        ("search", b'{"q": "\\ud800"}', 400, "not JSON"),
        ("search", b'{"q": "\xff"}', 400, "not JSON"),
        pytest.param("search", b"[" * 100_000, 400, "not JSON", id="deep"),
        pytest.param(
            "search",
            b'{"q":"a","where":{"year":%b}}' % (b"[" * 600 + b"]" * 600),
            400,
            "holds a list",
            id="deep filter",
        ),
        ("search", b'{"q": "a", "where": 5}', 400, "a filter is"),
        ("search", b'{"q": "a", "where": {"tags": null}}', 400, "holds None"),
        ("search", b'{"q": "a", "where": {}}', 400, "the filter is empty"),
        ("strategy", b'{"lines": ["#2"]}', 400, "no line 2"),
        ("browse", b'{"search": {"q": "a"}, "match": {"q": "a"}}', 400, "one kind of query"),
        ("browse", b'{"group": 99}', 400, "no group 99"),
        ("explain", b"{}", 400, "give the query"),
        ("export", b'{"format": "../x"}', 400, "unknown format"),
        (
            "add",
            b'{"documents": [{"id": "a"}, {"id": "b", "year": "soon"}]}',
            400,
            "document 2, field 'year'",
        ),
        ("delete", b"{}", 400, "either"),
    ],
)
def test_bad_input_gets_a_4xx_that_names_the_cause(client, url, body, status, cause):
    headers = {"Content-Type": "application/json"}
    answer = client.get(url) if body is None else client.post(url, content=body, headers=headers)
    assert answer.status_code == status
    assert cause in answer.json()["error"]


def test_bodies_as_people_send_them(client):
    with_mark = b'\xef\xbb\xbf{"q": "tea"}'
    assert client.post(
        "count", content=with_mark, headers={"Content-Type": "application/json"}
    ).json() == {"count": 40}
    as_curl = {"Content-Type": "application/x-www-form-urlencoded"}
    assert (
        "Content-Type"
        in client.post("count", content=b'{"q": "tea"}', headers=as_curl).json()["error"]
    )


def test_commits_show_up_without_a_restart(index, ask):
    assert ask("add", documents=[{"id": "n1", "text": "quince"}]) == {
        "added": 1,
        "replaced": 0,
        "skipped": [],
    }
    index.add([{"id": "n2", "text": "quince"}])
    assert ask("count", q="quince") == {"count": 2}
    assert ask("delete", ids=["n1", "nobody"]) == {"deleted": 1}
    assert ask("delete", where={"id": "n2"}) == {"deleted": 1}
    assert ask("count", q="quince") == {"count": 0}


def test_any_stored_value_can_be_answered(index, ask):
    odd = [
        b"\xff",
        math.inf,
        10**30,
        Decimal("1.10"),
        {1},
        timedelta(1),
        np.arange(2),
        date(1, 1, 1),
    ]
    index.add([{"id": "odd", "odd": [*odd, {1: 3, None: 4, False: 5, 1.5: 6}]}])
    try:
        *plain, keyed = ask("get", id="odd")["doc"]["odd"]
    finally:
        index.delete(["odd"])
    assert plain == ["/w==", math.inf, 10**30, "1.10", [1], "P1D", [0, 1], "0001-01-01"]
    assert list(keyed.values()) == [3, 4, 5, 6]


def test_concurrent_clients_get_their_own_answers(client):
    def fetch(number):
        return client.get("get", params={"id": f"r{number:03}"}).json()["doc"]["id"]

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(fetch, range(64))) == [f"r{number:03}" for number in range(64)]


def test_schemathesis_finds_no_server_error(client, server):
    """It comes last, since it also adds and deletes."""
    schema = schemathesis.openapi.from_dict(client.get(f"{server.url}/openapi.json").json())
    checks = [
        not_a_server_error,
        status_code_conformance,
        content_type_conformance,
        response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 20
    for operation in operations:
        modes = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @settings(
            max_examples=EXAMPLES,
            derandomize=True,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(one_of(modes))
        def answers(case):
            case.call_and_validate(
                server.url, headers={"Authorization": f"Bearer {TOKEN}"}, checks=checks
            )

        answers()
