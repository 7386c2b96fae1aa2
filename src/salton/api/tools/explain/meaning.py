"""What `explain` says of a ranking by meaning."""

import numpy as np

from salton.api.tools.explain.clauses import ClauseCounter, Counted
from salton.api.tools.explain.report import TermScore
from salton.search.collect.sorting import only_these
from salton.search.planner import Planner
from salton.search.ranked.ranking import Weights
from salton.search.ranked.task import TopK
from salton.search.vector.fusion import FusedScorer
from salton.search.vector.nearest import VectorScorer


def count_by_meaning(
    scorer: FusedScorer | VectorScorer, counter: ClauseCounter, words: Counted
) -> Counted:
    if isinstance(scorer, FusedScorer) and not len(scorer.fusion.vector):
        return words
    vectors = scorer.halves.vectors if isinstance(scorer, FusedScorer) else scorer.vectors
    planner = Planner(scorer.snapshot)
    hits = counter.hits(planner, planner.leaves.bitmap(vectors.documents))
    near = counter.clause("any document with a vector", hits, [], [])
    if isinstance(scorer, VectorScorer):
        return near
    clauses = [words.clause, near.clause]
    return counter.clause("by words or by meaning", hits | words.hits, clauses, [])


def notes_on_meaning(scorer: FusedScorer | VectorScorer, typed: Weights) -> list[str]:
    if isinstance(scorer, VectorScorer):
        return ["Ranked by meaning alone."]
    added = ", ".join(stem for stem in scorer.counted() if stem not in typed)
    notes = [f"Stems added from the first hits: {added}."] if added else []
    return ["Ranked by words and by meaning.", *notes]


def score_by_meaning(
    scorer: FusedScorer | VectorScorer, top_k: TopK, document: int
) -> tuple[float, list[TermScore]]:
    documents = np.array([document])
    score = float(scorer.rank(top_k, only_these(scorer.snapshot, documents)).scores[0])
    if isinstance(scorer, VectorScorer):
        return score, [TermScore("(meaning)", score, {scorer.vectors.field.metric: score})]
    fusion, halves, terms = scorer.fusion, scorer.halves, []
    for stem, weight in fusion.weighting.weights.items():
        own = halves.words(fusion.weighting._replace(weights={stem: weight}), documents)
        if own[0]:
            terms.append(TermScore(stem, fusion.per_word * float(own[0]), {"weight": weight}))
    words, nearness, has_all = scorer.parts(documents)
    _, meaning, bonus = fusion.parts(words, nearness, has_all)
    if np.isfinite(nearness[0]):
        details = {halves.vectors.field.metric: float(nearness[0]), "floor": fusion.floor}
        terms.append(TermScore("(meaning)", float(meaning[0]), details))
    if bonus[0]:
        terms.append(TermScore("(has all of the words)", float(bonus[0])))
    return score, sorted(terms, key=lambda each: -each.score)
