"""Boosts by a number or by recency, as they are written: FIELD:HALF[@ORIGIN][^WEIGHT]."""

import re
import time
from functools import lru_cache
from typing import Any, NamedTuple

from salton import limits
from salton.errors import QueryError
from salton.query.checks import shown

_NUMBER = r"\d{1,30}(?:\.\d{1,30})?(?:e-?\d\d?)?"
_BOOST = re.compile(
    rf"(?P<field>.{{1,1000}}?):\s*(?P<half>{_NUMBER})(?P<unit>[hdwy]?)"
    rf"(?:@(?P<origin>[^^]{{1,60}}))?(?:\^(?P<weight>{_NUMBER}))?",
    re.ASCII,
)
_HOUR = 3600
_SECONDS = {"h": _HOUR, "d": 24 * _HOUR, "w": 7 * 24 * _HOUR, "y": 365.25 * 24 * _HOUR, "": 1}


class Boost(NamedTuple):
    field: str
    half: float  # The value, or the distance from the origin, that earns half of the weight.
    is_time: bool  # Then `half` is in seconds.
    origin: str | None
    weight: float


def read_boosts(name: str, given: Any) -> tuple[Boost, ...]:
    texts = [given] if isinstance(given, str) else [] if given is None else given
    if not isinstance(texts, list | tuple) or not all(isinstance(text, str) for text in texts):
        raise QueryError(f"{name} takes text such as 'sales:100', or a list, not {shown(given)}")
    if len(texts) > limits.BOOSTS:
        raise QueryError(f"{name} takes at most {limits.BOOSTS} fields")
    hour = int(time.time()) // _HOUR
    return tuple([_read(text, hour) for text in texts])


@lru_cache(maxsize=64)
def _read(text: str, hour: int) -> Boost:
    """The present is the start of the hour, so that pages of one answer fit together."""
    if not (found := _BOOST.fullmatch(text.strip())) or not float(found["half"]):
        raise QueryError(
            f"the boost {text!r:.40} needs a field and the value above 0 that earns half of it: "
            "'sales:100' for a number, or 'published:30d' for an age in h, d, w or y"
        )
    weight, origin, unit = float(found["weight"] or 1), found["origin"], found["unit"]
    if weight > limits.BOOST_WEIGHT:
        raise QueryError(f"a boost's weight is at most {limits.BOOST_WEIGHT}")
    if unit and origin is None:
        origin = time.strftime("%Y-%m-%dT%H:00Z", time.gmtime(hour * _HOUR))
    return Boost(found["field"], float(found["half"]) * _SECONDS[unit], bool(unit), origin, weight)
