"""JSON has types for all but dates. Its strings are dates where a key holds nothing else."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.tables.names import is_label
from salton.schema.fields import ID, Field

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[-+:.\dZ]*)?", re.ASCII)


def _is_date(value: Any) -> bool:
    try:
        return bool(_DATE.fullmatch(value) and datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def survey(file: InputFile, parts: Iterator[Part]) -> list[str]:
    """The keys that hold dates, or labels such as `volume` that may be both numbers and text.

    The whole file is read only if its first part has such keys.
    """
    dates: set[str] = set()
    labels: set[str] = set()
    seen = {ID, "_id"}
    for part in parts:
        for document in part.documents:
            if not seen.issuperset(document):
                for key in document.keys() - seen:
                    if (value := document[key]) is not None:
                        seen.add(key)
                        if _is_date(value):
                            dates.add(key)
                        elif is_label(key) and type(value) in (int, str):
                            labels.add(key)
                        elif type(value) is str:
                            file.run.kinds.setdefault(key, set()).add("text")
        for key in dates | labels:
            values = [value for each in part.documents if (value := each.get(key)) is not None]
            is_text = str in map(type, values) if key in labels else not all(map(_is_date, values))
            if is_text:
                file.run.kinds.setdefault(key, set()).add("text")
                dates.discard(key)
                labels.discard(key)
        if not dates and not labels:
            break
    for key in dates | labels:
        file.run.kinds.setdefault(key, set()).add("date" if key in dates else "number")
    return [key for key in seen if key in dates or is_label(key)]


def advise(file: InputFile, keys: list[str]) -> None:
    kinds = file.run.kinds
    file.fields = {key: Field(file.run.agreed_kind(key)) for key in keys if key in kinds}
