"""Queries that are made from documents. Each gives stems and boosts, which any model can rank."""

import math
from collections import Counter, defaultdict
from heapq import nsmallest

import numpy as np
from numpy.typing import NDArray

from salton.search.scope import Scope
from salton.search.weighting import Weights
from salton.segment.counts import stem_counts

Hits = NDArray[np.int64]

NEW_STEMS = 20
SIMILAR_STEMS = 25
TOWARDS_RELEVANT, AWAY_FROM_OTHERS = 0.75, 0.15


def _counted(hits: Hits, scope: Scope) -> list[Counter[str]]:
    """Each document's stems, without those of stop words unless nothing else is left."""
    dropped, counted = scope.schema.analyzer.stop_stems, []
    for document in scope.documents(hits):
        counts = stem_counts(scope.schema, document)[0]
        if not counts.keys() <= dropped:
            for stem in counts.keys() & dropped:
                del counts[stem]
        counted.append(counts)
    return counted


def _rarities(stems: set[str], scope: Scope) -> dict[str, tuple[int, float]]:
    """Each stem's document frequency and idf."""
    statistics = scope.statistics
    rows = zip(stems, statistics.holders(stems), strict=True)
    return {stem: (holders, statistics.idf(holders)) for stem, holders in rows}


def _strongest(merits: Weights, count: int) -> list[str]:
    return nsmallest(count, merits, key=lambda stem: (-merits[stem], stem))


def blind(query: Weights, top: Hits, scope: Scope) -> Weights:
    """RM3: half the query, and half the stems that are likeliest in the best hits.

    The hit at rank r counts 1 / r, which means the same under every model. Stems are chosen by
    probability times idf, so that common words give way without a cut-off.
    """
    likelihoods: dict[str, float] = defaultdict(float)
    for rank, counts in enumerate(_counted(top, scope), 1):
        size = rank * counts.total()
        for stem, count in counts.items():
            likelihoods[stem] += count / size
    rarities = _rarities(set(likelihoods), scope)
    merits = {stem: each * rarities[stem][1] for stem, each in likelihoods.items()}
    chosen, expanded = _strongest(merits, NEW_STEMS), dict(query)
    words, total = sum(query.values()), sum(likelihoods[stem] for stem in chosen)
    for stem in chosen:
        expanded[stem] = expanded.get(stem, 0.0) + words * likelihoods[stem] / total
    return expanded


def rocchio(query: Weights, relevant: Hits, not_relevant: Hits, scope: Scope) -> Weights:
    """Move the query's tf-idf vector towards the mean relevant one, and away from the others'.

    Documents' vectors get the length of the query's. The result is given without the idf, which
    the model applies again.
    """
    groups = _counted(relevant, scope), _counted(not_relevant, scope)
    rarities = _rarities(set(query).union(*groups[0], *groups[1]), scope)

    def length(counts: Weights) -> float:
        return math.hypot(
            *(n * rarities[stem][1] for stem, n in counts.items() if rarities[stem][0])
        )

    parts: dict[str, list[float]] = defaultdict(list, {stem: [query[stem]] for stem in query})
    size = length(query) or 1.0
    for group, pull in zip(groups, (TOWARDS_RELEVANT, -AWAY_FROM_OTHERS), strict=True):
        for counts in filter(None, group):
            step = pull * size / (len(group) * length(counts))
            for stem, count in counts.items():
                parts[stem].append(step * count)
    # Summed exactly, so that the order of the judgments cannot matter.
    moved = {stem: boost for stem, steps in parts.items() if (boost := math.fsum(steps)) > 0}
    merits = {stem: boost * rarities[stem][1] for stem, boost in moved.items() if stem not in query}
    return {stem: moved[stem] for stem in (*query, *_strongest(merits, NEW_STEMS)) if stem in moved}


def likeness(hits: Hits, scope: Scope) -> Weights:
    """The most telling stems of one document, of those that some other document has too."""
    (counts,) = _counted(hits, scope)
    rarities = _rarities(set(counts), scope)
    boosts = {stem: 1 + math.log(count) for stem, count in counts.items() if rarities[stem][0] > 1}
    merits = {stem: boost * rarities[stem][1] for stem, boost in boosts.items()}
    return {stem: boosts[stem] for stem in _strongest(merits, SIMILAR_STEMS)}
