"""Whole values as keys of the lexicon. Keys sort as their values do."""

import math
import re
import struct
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any

from salton.schema.analysis.extras import MOST_PARTS, named_letters, readings
from salton.schema.analysis.words import split_words

# Longer text is not kept twice. It gets a key that no UTF-8 can equal or follow, and a filter
# finds it by its words and then compares the stored value.
LONGEST_TEXT_KEY = 128
LONG_TEXT = b"\xfe"
# Appended to a prefix, this bounds every text key that starts with the prefix.
AFTER_TEXT = b"\xff"
AFTER_EVERYTHING = b"\xff" * 9

_DOUBLE, _BITS = struct.Struct(">d"), struct.Struct(">Q")
_SIGN, _ALL = 1 << 63, (1 << 64) - 1
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MINUTE = 60_000_000
DAY_LENGTH = 24 * 60 * _MINUTE
_INTEGER_BITS = 1023
_NUMBER = re.compile(r"[-+]?(\d++\.?\d*+|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_DAY = re.compile(r"(\d{4})(?:([-/])(\d\d?)(?:\2(\d\d?))?)?", re.ASCII)
_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d(:\d\d)?(:\d\d)?(?:[.,](\d+))?([-+Zz ].*)?", re.ASCII)
_BOOLEANS = {"true": True, "false": False}


def number_key(number: int | float) -> bytes:
    """The largest float that is not above `number`, then what a big integer has on top of it."""
    below = float(number) + 0.0  # No negative zero.
    if below == number and below >= 0:
        return _DOUBLE.pack(-below)  # The same as what follows, in a third of the time.
    if below > number:
        below = math.nextafter(below, -math.inf)
    bits = _BITS.unpack(_DOUBLE.pack(below))[0]
    key = _BITS.pack(bits ^ (_ALL if bits & _SIGN else _SIGN))
    if below == number:
        return key
    return key + (int(number) - int(below)).to_bytes(int(below).bit_length() // 8 - 5, "big")


def key_number(key: bytes) -> int | float:
    bits = _BITS.unpack_from(key)[0]
    below: float = _DOUBLE.unpack(_BITS.pack(bits ^ (_SIGN if bits & _SIGN else _ALL)))[0]
    if not below.is_integer() or int(below).bit_length() > _INTEGER_BITS:
        return below
    return int(below) + int.from_bytes(key[8:], "big")


def as_number(value: Any, parse: bool) -> int | float:
    """Raises ValueError for what is not a number, or text that spells one if `parse`."""
    if type(value) is int and value.bit_length() <= _INTEGER_BITS:
        return value
    if parse and isinstance(value, str) and _NUMBER.fullmatch(value := value.strip()):
        value = int(value) if value.lstrip("+-").isdigit() else float(value)
    if isinstance(value, Decimal):
        if value and value.adjusted() > sys.float_info.max_10_exp:  # `int` could take hours.
            raise ValueError("too large")
        value = int(value) if value.is_finite() and value == value.to_integral() else float(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
        raise ValueError(value)
    if isinstance(value, int) and value.bit_length() > _INTEGER_BITS:
        raise ValueError("too large")
    return value


def as_boolean(value: Any, parse: bool) -> bool:
    if parse and isinstance(value, str):
        value = _BOOLEANS.get(value.strip().lower())
    if not isinstance(value, bool):
        raise ValueError(value)
    return value


def _microseconds(moment: datetime) -> int:
    aware = moment.replace(tzinfo=UTC) if moment.utcoffset() is None else moment
    return (aware - _EPOCH) // _MICROSECOND


_FIRST_MOMENT, _LAST_MOMENT = _microseconds(datetime.min), _microseconds(datetime.max)


def _days(year: int, month: int | None, day: int | None) -> tuple[int, int]:
    first = datetime(year, 1 if month is None else month, 1 if day is None else day)
    if day is not None:
        last = first
    elif month in (None, 12):
        last = first.replace(month=12, day=31)
    else:
        last = first.replace(month=first.month + 1) - timedelta(days=1)
    return _microseconds(first), _microseconds(last) + DAY_LENGTH - 1


def period(value: Any) -> tuple[int, int]:
    """The first and last microsecond of a date or time. `2020-03` is all of that March."""
    if isinstance(value, datetime):
        return _microseconds(value), _microseconds(value)
    if isinstance(value, date):
        return _days(value.year, value.month, value.day)
    text = str(value).strip() if type(value) in (str, int) else ""
    if found := _DAY.fullmatch(text):
        month, day = (None if part is None else int(part) for part in found.group(3, 4))
        return _days(int(found[1]), month, day)
    if not (found := _TIME.fullmatch(text)):
        raise ValueError(value)
    first = _microseconds(datetime.fromisoformat(text.upper()))
    seconds = 1 if found[2] else 60 if found[1] else 3600
    return first, first + max(1, seconds * 10**6 // 10 ** len(found[3] or "")) - 1


def heading(value: str, wildcards: bool = False) -> str:
    """A descriptor as queries name it: its folded words, with Greek letters by their names."""
    return " ".join(named_letters(split_words(value, wildcards)))


def headings(text: str) -> list[str]:
    """Those that typed words stand for. Any one of a few words may be initials: USA, U.S.A."""
    rows = [named_letters(words) for words in readings(text)]
    words = rows[0] if len(rows[0]) <= MOST_PARTS else []
    for place, word in enumerate(words):
        if 1 < len(word) <= MOST_PARTS and word.isalpha():
            rows.append([*words[:place], *word, *words[place + 1 :]])
    return [" ".join(row) for row in rows if row]


def _moment(microseconds: int) -> datetime:
    """In UTC or, if its year there is 0 or 10000, in the nearest zone where it is not."""
    early, late = _FIRST_MOMENT - microseconds, _LAST_MOMENT - microseconds
    if early <= 0 <= late:
        return _EPOCH + microseconds * _MICROSECOND
    size = min(math.ceil(max(early, -late) / _MINUTE) * _MINUTE, DAY_LENGTH - 1)
    offset = size if early > 0 else -size
    local = _EPOCH + (microseconds + offset) * _MICROSECOND
    return local.replace(tzinfo=timezone(offset * _MICROSECOND))


def key_date(key: bytes) -> date:
    """Midnight UTC comes back as a `date`, and any other time as a `datetime`."""
    moment = _moment(number := int(key_number(key)))
    return moment if number % DAY_LENGTH or moment.tzinfo is not UTC else moment.date()
