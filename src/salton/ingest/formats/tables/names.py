"""Column headings as field names that a query can spell."""

import unicodedata
from collections.abc import Iterable

import regex

from salton.schema.analysis.caching import cached_if_short

# What a spreadsheet's row of sums has in its first column.
TOTALS = frozenset({"Total", "TOTAL", "total", "Total:", "Totals", "Grand Total", "Sum"})
_BETWEEN_WORDS = regex.compile(r"[^\w.]+|\.(?!\w)|(?<!\w)\.")
# These look like numbers, but are labels: nobody adds them up, and the next one is "12 Suppl".
_LABELS = regex.compile(
    r"volume|vol|issue|pages|version|doi|pmid|issn|zip|zip_?code|post(al)?_?code"
    r"|(\w+_)?(sku|mpn|barcode|(ean|gtin|upc|isbn)_?([0-9]{1,2})?)"
    r"|(tele)?phone(_number)?|(first|last|start|end)_page|page_(start|end)"
)


@cached_if_short
def field_name(heading: str) -> str:
    """ "First Name " and "FIRST-NAME" are both first_name."""
    words = _BETWEEN_WORDS.split(unicodedata.normalize("NFKC", heading).lower())
    return "_".join(filter(None, words))


def field_names(headings: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """Distinct names. A heading that is a known field but for its spelling gets that field's."""
    spelled = {field_name(name): name for name in sorted(known, key=lambda name: name.islower())}
    names: dict[str, None] = {}
    for number, heading in enumerate(headings, 1):
        name = field_name(heading) or f"column_{number}"
        name = spelled.get(name, name)
        while name in names:
            name = f"{name}_{number}"
        names[name] = None
    return list(names)


def is_label(name: str) -> bool:
    return _LABELS.fullmatch(field_name(name)) is not None
