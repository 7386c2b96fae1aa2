"""Hits as HTML in a notebook. Whatever the documents hold stays text."""

from typing import TYPE_CHECKING

from salton.ingest.formats.cells import as_text
from salton.search.snippets import Snippet

if TYPE_CHECKING:
    from salton.api.results import Hit, Results

_MOST_ROWS = 20
_LONGEST_LABEL = 200
# Without these classes, Jupyter typesets what stands between dollar signs.
_NO_MATH = "tex2jax_ignore mathjax_ignore"
_LEFT = 'style="text-align: left"'


def _label(value: object) -> str:
    text = as_text(value)
    return Snippet(text if len(text) <= _LONGEST_LABEL else f"{text[: _LONGEST_LABEL - 1]}…").html()


def _row(hit: "Hit") -> str:
    title, snippet = hit.doc.get("title"), hit.snippet()
    if title == snippet:
        passage = f"<b>{snippet.html()}</b>"
    else:
        heading = _label(title)
        passage = (f"<b>{heading}</b><br>" if heading else "") + snippet.html()
    return f"<tr><td>{_label(hit.id)}</td><td>{hit.score:.2f}</td><td {_LEFT}>{passage}</td></tr>"


def as_html(hits: "Results") -> str:
    rows, total = [_row(hit) for hit in hits[:_MOST_ROWS]], hits.total
    summary = f"{len(hits):,} of {total:,} {'hit' if total == 1 else 'hits'}"
    if len(rows) < len(hits):
        summary += f"; the first {len(rows)} are shown"
    head = f"<thead><tr><th>id</th><th>score</th><th {_LEFT}>passage</th></tr></thead>"
    table = f"<table>{head}<tbody>{''.join(rows)}</tbody></table>" if rows else ""
    return f'<div class="{_NO_MATH}">{table}<p>{summary}</p></div>'
