"""The ways in which cells spell numbers, dates and truth. Each raises ValueError for the rest."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any, NamedTuple

from salton.schema.kinds import Kind

# In a column of numbers, dates or truth values, these mean "no value". MySQL writes \N.
_NONE = r"- – — ? . na n/a n.a. n.d. NaN NaT null none <na> \n #n/a #div/0! #value! #ref! #num!"
ABSENT = frozenset(f"{_NONE} {_NONE.lower()} {_NONE.upper()} {_NONE.title()} ".split(" "))
CURRENCIES = "$€£¥₹"


def _number_pattern(mark: str, other: str) -> re.Pattern[str]:
    """No leading zeros, at most 18 digits, and no bare exponent: 007 and 12e3 are codes."""
    grouped = (
        rf"[1-9]\d{{0,2}}(?P<group>[{other} '’])(?:\d\d(?P=group))*"  # India groups by two.
        r"\d{3}(?:(?P=group)\d{3}){0,4}"
    )
    return re.compile(
        rf"(?P<whole>{grouped}|0|[1-9]\d{{0,17}}|(?=[{mark}]\d))(?:[{mark}](?P<fraction>\d+))?"
        r"(?P<exponent>[eE](?(fraction)[-+]?|[-+])\d{1,3})?",
        re.ASCII,
    )


_PATTERNS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_SIGNED = re.compile(r"\((.+)\)|-(.+)|(.+)-|\+(?!\d{8}|\d+ )(.+)")
_CURRENCY = re.compile(rf"^([-(]?)[{CURRENCIES}] ?| ?[{CURRENCIES}]$")


def number(text: str, mark: str) -> int | float:
    """With `mark` before the decimals. A whole number is an int, however it is spelled."""
    sign, pattern = 1, _PATTERNS[mark]
    if not (found := pattern.fullmatch(text)):
        if text in ("inf", "-inf", "Inf", "-Inf", "Infinity", "-Infinity"):
            return float(text)
        if len(text) > 64 or any(each.isdigit() and not each.isdecimal() for each in text):
            raise ValueError(text)
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
        text = _CURRENCY.sub(lambda found: found[1] or "", text, count=1)
        if signed := _SIGNED.fullmatch(text):
            sign, text = 1 if signed[4] else -1, signed[signed.lastindex or 0]
        if not (found := pattern.fullmatch(text)):
            raise ValueError(text)
    whole, group, fraction, exponent = found.group("whole", "group", "fraction", "exponent")
    whole = whole.replace(group, "") if group else whole or "0"
    if not exponent and not (fraction or "").strip("0"):
        return sign * int(whole)
    value = sign * float(f"{whole}.{fraction or 0}{exponent or ''}")
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


_WHOLE = re.compile(r"(0|-?[1-9]\d{0,17})(?:\.0+)?", re.ASCII)


def whole_number(text: str) -> int:
    if not (found := _WHOLE.fullmatch(text)):
        raise ValueError(text)
    return int(found[1])


MONTH_NAMES = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
_MONTHS = {
    name[:length].lower(): month
    for month, name in enumerate(MONTH_NAMES, 1)
    for length in (3, 4, 9)
}
_ISO = re.compile(r"\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d.*)?", re.ASCII)
_PERIOD = re.compile(r"[12]\d{3}(-(0[1-9]|1[0-2]))?", re.ASCII)
_TIME = r"(?:,? (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d))? ?(?P<half>[AaPp][Mm])?)?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)"
_MONTH_NAME = r"(?P<month>[A-Za-z]{3,9})\.?"
_ALWAYS = [
    r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
    r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
    r"(?=\d\d\.\d\d\.|.*\.\d{4})(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?" + _YEAR,
    rf"{_DAY}\.?[- ]{_MONTH_NAME},?[- ]{_YEAR}",
    rf"{_MONTH_NAME} {_DAY},? (?P<year>\d{{4}})",
    rf"(?P<year>\d{{4}}) {_MONTH_NAME} {_DAY}",
]
_BY_ORDER = {
    order: [
        re.compile(pattern + _TIME, re.ASCII)
        for pattern in (
            rf"(?P<{one}>\d\d?)(?P<mark>/|-(?=.*-\d{{4}}))(?P<{two}>\d\d?)(?P=mark){_YEAR}",
            *_ALWAYS,
        )
    ]
    for order, one, two in (("dmy", "day", "month"), ("mdy", "month", "day"))
}
_FIRST_YEAR = 1969  # Of the century that two-digit years fall in, as in POSIX.


def iso_moment(text: str) -> date:
    if not (found := _ISO.fullmatch(text)):
        raise ValueError(text)
    if not found[1]:
        return date.fromisoformat(text)
    return day_or_moment(datetime.fromisoformat(text.upper().replace(" UTC", "Z")))


def day_or_moment(value: datetime) -> date:
    return value.date() if value.tzinfo is None and value.time() == time() else value


def moment(text: str, order: str) -> date | str:
    """A year or a month stays as written, which a date field takes for the whole period."""
    if _ISO.fullmatch(text):
        return iso_moment(text)
    if _PERIOD.fullmatch(text):
        return text
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _BY_ORDER[order])), None)
    if not found:
        raise ValueError(text)
    year, hour = int(found["year"]), int(found["hour"] or 0)
    if len(found["year"]) == 2:
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "pm")
    month = _MONTHS.get(found["month"].lower()) or int(found["month"])
    clock = hour, int(found["minute"] or 0), int(found["second"] or 0)
    return day_or_moment(datetime(year, month, int(found["day"]), *clock))


def serial_date(text: str) -> date:
    """A spreadsheet's count of days, from 1927 on. A fraction is the time of day."""
    if not re.fullmatch(r"[1-9][0-9]{4}([.,][0-9]+)?", text):
        raise ValueError(text)
    seconds = round(float(text.replace(",", ".")) * 86400)
    return day_or_moment(datetime(1899, 12, 30) + timedelta(seconds=seconds))


def truth(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


class Spelling(NamedTuple):
    kind: Kind
    read: Callable[[str], Any]


# In order of preference: a column of years holds numbers.
SPELLINGS = {
    "point": Spelling("number", partial(number, mark=".")),
    "comma": Spelling("number", partial(number, mark=",")),
    "dmy": Spelling("date", partial(moment, order="dmy")),
    "mdy": Spelling("date", partial(moment, order="mdy")),
    "truth": Spelling("boolean", truth),
}
SERIAL = Spelling("date", serial_date)
ID_SPELLINGS = {"whole": Spelling("number", whole_number)}


def is_value(text: str) -> bool:
    """Whether a cell holds a number or a date, as a heading seldom does."""
    for spelling in SPELLINGS.values():
        try:
            spelling.read(text)
            return True
        except ValueError:
            pass
    return False
