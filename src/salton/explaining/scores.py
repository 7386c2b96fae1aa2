"""One document's score, term by term."""

from collections.abc import Mapping

import numpy as np

from salton.explaining.report import TermScore
from salton.search.ranking import rank
from salton.search.sorting import only_these
from salton.search.stems import document_frequencies
from salton.searcher import Searcher


def document_score(
    searcher: Searcher, boosts: Mapping[str, float], document: int, k1: float, b: float
) -> tuple[float, list[TermScore]]:
    """Both come from the ranking kernel, so they cannot drift from what a search gives."""
    snapshot, request = searcher.snapshot, searcher.request(1, 0, k1, b, True, None)
    only = only_these(snapshot, np.array([document]))
    alone = [rank(snapshot, {stem: boost}, request, only) for stem, boost in boosts.items()]
    holders = document_frequencies(snapshot, list(boosts))
    terms = [
        TermScore(stem, float(ranking.scores[0]), {"boost": boosts[stem], "documents": documents})
        for stem, ranking, documents in zip(boosts, alone, holders, strict=True)
    ]
    terms.sort(key=lambda each: -each.score)
    return float(rank(snapshot, boosts, request, only).scores[0]), terms
