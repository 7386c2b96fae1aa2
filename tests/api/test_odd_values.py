"""Values that Python cannot print or compare get Salton's own errors."""

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import salton
from salton import limits
from salton.api.request import OPTIONS

ODD = {
    "huge": 10**5000,
    "huge in a list": [-(10**5000)],
    "huge in a mapping": {"text": Fraction(10**5000)},
    "huge as a key": {10**5000: 1},
    "signalling": Decimal("sNaN"),
    "array": np.array([1, 2]),
    "array without dimensions": np.array(7),
}


@pytest.fixture(scope="module")
def index():
    with salton.Index.temporary() as index:
        index.add([{"id": n, "year": 2000 + n, "text": "red fox"} for n in range(3)])
        yield index


@pytest.mark.parametrize("name", ODD)
def test_an_odd_value_is_answered_or_refused(index, name):
    odd = ODD[name]
    asked = [{option: odd} for option in ("k", *OPTIONS["search"])]
    asked += [{"where": {field: odd}} for field in ("id", "year", "text")]
    for options in (*asked, {"where": {"year": {"gte": odd}}}):
        with suppress(salton.QueryError, salton.InputError):  # The latter is for stop words.
            assert set(index.search("fox", **options).ids) <= {0, 1, 2}
    for option in ("prune", "sort", "model", "k1"):
        with pytest.raises(salton.QueryError):
            index.search("fox", **{option: odd})


@pytest.mark.parametrize("verb", ["search", "suggest", "complete", "related"])
def test_free_text_past_the_limit_is_refused(index, verb):
    with pytest.raises(salton.QueryError, match="longer than 1,000,000 characters"):
        getattr(index, verb)("fox " * (limits.QUERY_CHARACTERS // 4) + "x")
