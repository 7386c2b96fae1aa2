"""From the library's results to an answer."""

from itertools import islice
from time import perf_counter
from typing import TYPE_CHECKING

from salton.ingest.formats.cells import field_value
from salton.schema.analysis.folding import unmarked
from salton.server import answers
from salton.server.requests import Listing

if TYPE_CHECKING:
    from salton.api.results import Hit, Results
    from salton.search.snippets import Snippet


def _marked(snippet: "Snippet") -> answers.Marked:
    return answers.Marked(str(snippet), snippet.spans)


def listed_hit(hit: "Hit", asked: Listing) -> answers.Hit:
    listed = answers.Hit(hit.id, hit.score, hit.doc if asked.show is None else {}, None, {})
    for name in asked.show or ():
        if (value := field_value(hit.doc, name)) is not None:
            listed.doc[name] = value
    if length := asked.snippet:
        snippet = hit.snippet(asked.snippet_field, length) or hit.snippet(None, length)
        listed.snippet = _marked(snippet)
    for name in asked.highlight:
        listed.highlights[name] = list(map(_marked, hit.highlights(name)))
    return listed


def _picture(results: "Results", most: int) -> answers.Picture:
    import numpy as np

    needed = results.clusters_needed()
    width = max(-(-len(needed) // most), 1)
    cells = np.bincount(np.flatnonzero(needed) // width, minlength=-(-len(needed) // width))
    return answers.Picture(width, cells.tolist())


def _facet(results: "Results", name: str, asked: Listing) -> list[answers.FacetValue]:
    wanted = unmarked(asked.facet_contains.casefold())
    counts = results.facets(name, None if wanted else asked.facet_k).items()
    kept = (each for each in counts if not wanted or wanted in unmarked(str(each[0]).casefold()))
    return [answers.FacetValue(*each) for each in islice(kept, asked.facet_k)]


def listed(results: "Results", asked: Listing, start: float, skip: int = 0) -> answers.Hits:
    """`start` is when the search began. The hits are the `k` after `skip`."""
    total, seconds = results.total, perf_counter() - start
    for name in (*(asked.show or ()), *asked.highlight):
        results._schema.field(name)  # An unknown one is refused, even without hits.
    facets = {name: _facet(results, name, asked) for name in asked.facets}
    ranges = {
        name: [
            answers.RangeCount(*ends, hits) for ends, hits in results.ranges(name, edges).items()
        ]
        for name, edges in asked.ranges.items()
    }
    return answers.Hits(
        total,
        [listed_hit(hit, asked) for hit in results[skip : skip + asked.k]],
        results.complete,
        answers.Work(*results.work),
        seconds,
        facets,
        ranges,
        _picture(results, asked.picture) if asked.picture else None,
    )
