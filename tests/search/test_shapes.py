"""A query that is planned by its shape gets the answer, or the error, of one that is parsed."""

from datetime import date
from functools import partial
from random import Random

import salton
from salton.query.parser import parse

WORDS = [
    "tea",
    "Milk",
    "the",
    "oat",
    "fig",
    "7",
    "teas",
    "ANDY",
    "getUser",
    "A",
    "AND",
    "x" * 70,
    "word1",
    "café",
    "c++",
]
WORDS += ["Café", "чай", "Ёж", "茶", "绿茶", "straße", "β", "ﬁg", "l’eau", "ſAME"]
TRICKY = ["and", "Or", "not", "NEAR", "near", "adj3", "w5", "SAME", "XOR", "TO", "MH", "exp", "TI"]
GAPS = [" ", " ", " AND ", " OR ", " NOT ", " AND NOT ", " (", ") ", ") OR (", ' "', '" ', "("]
GAPS += [" NEAR/2 ", " PRE/0 ", " NEAR/x ", "/", ":", " title:", " tags:", " year:", ' text:"']
ENDS = [("", ""), ("", ""), ('"', '"'), ("(", ")"), ("NOT ", ""), ("(", ""), ("", '"')]


def outcome(ask):
    try:
        results = ask()
    except salton.QueryError as error:
        return error.reason
    marked = [hit.snippet().spans for hit in results[:1]]
    return results.ids, list(results.scores), results.total, marked


def test_shapes_agree_with_the_parser():
    random = Random(1)

    def text(most):
        return " ".join(random.choices(WORDS * 3 + TRICKY, k=random.randint(1, most)))

    answered = 0
    with salton.Index.temporary(cluster_size=4) as index:
        index.add(
            {"title": text(3), "text": text(12), "tags": [text(1)], "year": random.randrange(9)}
            for _ in range(200)
        )
        for _ in range(3000):
            start, end = random.choice(ENDS)
            rest = (random.choice(GAPS) + text(1) for _ in range(random.randint(0, 3)))
            query = start + text(1) + "".join(rest) + end
            expected = outcome(lambda query=query: index.match(parse(query), k=5))
            assert outcome(lambda query=query: index.match(query, k=5)) == expected, query
            if not isinstance(expected, str):
                assert index.count(query) == expected[2], query
                filtered = outcome(partial(index.search, "tea fig", 5, where=query))
                assert filtered == outcome(partial(index.search, "tea fig", 5, where=parse(query)))
                answered += 1
    assert answered > 300


def test_filters_of_values_and_ranges_agree_with_the_planner():
    random = Random(2)
    long = "word " * 30
    values = [
        "tea",
        "Tea",
        "",
        "a b",
        "é",
        "a\0",
        "7",
        "true",
        "2020",
        long,
        7,
        2020,
        2**70,
        True,
        0,
    ]
    names = ["text", "tags", "code", "year", "open", "day", "blob", "id", "missing", "price"]
    ends = {
        "year": [0, 7, 7.0, 7.5, -1, 2**70, 2**70 + 1],
        "price": [*range(0, 100, 7), 50.5, float("inf")],  # Its ranges may be wide.
        "day": ["2020", "2020-01", "2020-02-01", date(2020, 1, 2), 2020],
    }
    fields = {"code": "keyword", "day": "date", "blob": "stored", "tags": "descriptor"}
    texts = [value for value in values if type(value) is str]
    found = 0
    with salton.Index.temporary(fields=fields) as index:
        index.add(
            {name: random.choice(texts) for name in ("text", "tags", "code", "blob")}
            | {"year": random.choice([7, 2**70, 0]), "open": random.random() < 0.5}
            | {"day": f"2020-0{random.randint(1, 2)}-01", "title": random.choice(WORDS[:3])}
            | {"price": price}
            for price in range(100)
        )
        index.delete(where={"price": {"lt": 5}})
        index.add([{"text": "tea", "price": 50.5, "year": 7, "day": "2020-01-02"}])

        def condition(name):
            pool = ends.get(name) if random.random() < 0.8 else None
            some = random.choices(pool or [*values, "\ud800"], k=random.choice([0, 1, 2, 2, 3]))
            bounds = random.choice(["gt", "gte"]), random.choice(["lt", "lte"])
            between = dict(zip(bounds[:: random.choice([1, -1])], some, strict=False))
            return random.choice([*some[:1] * 2, some, between])

        for _ in range(2500):
            where = {name: condition(name) for name in random.sample(names, random.randint(1, 2))}
            planned = {"$not": {"$not": where}}
            ask = random.choice([index.search, index.match])
            query = random.choice(["tea", "tea OR milk", "NOT tea", '"word word"', "*"])
            expected = outcome(partial(ask, query, 5, where=planned))
            assert outcome(partial(ask, query, 5, where=where)) == expected, (query, where)
            found += not isinstance(expected, str) and expected[2] > 0
    assert found > 200
