"""How a document came to its score."""

import math

import numpy as np

from salton.api.tools.explain.report import TermScore
from salton.models import Fuzzy
from salton.models.scorers import ModelScorer
from salton.models.soft import Clause, Evaluation, SoftModel, any_stem
from salton.models.soft_scorers import SoftScorer
from salton.query.writing import as_text
from salton.search.collect.sorting import only_these
from salton.search.fields.scorer import FieldScorer, rank_terms
from salton.search.fields.terms import Value, describe
from salton.search.phrases import Phrased
from salton.search.ranked.ranking import rank
from salton.search.ranked.stems import document_frequencies
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.weighting.candidates import Candidates, Degrees
from salton.search.weighting.frequencies import frequencies_in
from salton.search.weighting.scope import Scope
from salton.search.weighting.weights import Weighting, Weights

# A smaller part of a score is the rounding of its terms.
_ROUNDING = 1e-6


def model_notes(scorer: Scorer, typed: Weights) -> list[str]:
    if not isinstance(scorer, ModelScorer | SoftScorer):
        return []
    notes = [f"Ranked by {scorer.model!r:.200}."]
    if isinstance(scorer, SoftScorer):
        return [*notes, "The counts are strict; the hits include those that satisfy it in part."]
    if added := [stem for stem in scorer.counted() if stem not in typed]:
        notes.append(f"Stems added by feedback: {', '.join(added)}.")
    return notes


def document_score(scorer: Scorer, top_k: TopK, document: int) -> tuple[float, list[TermScore]]:
    """A sum is given term by term, and a soft query clause by clause, innermost first.

    All figures come from the kernels that rank, so they cannot drift from what a search gives.
    """
    only = only_these(scorer.snapshot, np.array([document]))
    if isinstance(scorer, ModelScorer):
        return _model_score(scorer, scorer.scope.within(top_k, only))
    score = float(scorer.rank(top_k, only).scores[0])
    if isinstance(scorer, SoftScorer):
        return score, _degrees(scorer.model, scorer.clause, Scope(scorer.snapshot, top_k, only))
    boosted, top_k = top_k.factors, top_k._replace(factors=0)
    by_term = _term_scores if isinstance(scorer, FieldScorer) else _stem_scores
    terms = by_term(scorer, top_k, only, document)  # type: ignore[arg-type]
    terms.sort(key=lambda each: -each.score)
    if boosted:
        plain = float(scorer.rank(top_k, only).scores[0])
        factor = {"factor": round(score / plain, 4)} if plain else {}
        terms.append(TermScore("(added by the boost)", score - plain, factor))
    return score, terms


def _stem_scores(scorer: Scorer, top_k: TopK, only: Filter, document: int) -> list[TermScore]:
    query = scorer.query.within(document) if isinstance(scorer.query, Phrased) else scorer.query
    counts = document_frequencies(scorer.snapshot, list(query))
    return [
        TermScore(
            stem,
            float(rank(scorer.snapshot, {stem: boost}, top_k, only).scores[0]),
            {"boost": boost, "documents": documents},
        )
        for (stem, boost), documents in zip(query.items(), counts, strict=True)
    ]


def _term_scores(scorer: FieldScorer, top_k: TopK, only: Filter, document: int) -> list[TermScore]:
    snapshot, lists, terms = scorer.snapshot, scorer.lists, scorer.terms_within(document)
    return [
        TermScore(
            describe(term),
            float(rank_terms(snapshot, lists, {term: boost}, top_k, only).scores[0]),
            {"boost": boost} if type(term) is Value else {"boost": boost, "documents": documents},
        )
        for (term, boost), documents in zip(
            terms.items(), lists.frequencies(snapshot, terms), strict=True
        )
    ]


def _model_score(scorer: ModelScorer, scope: Scope) -> tuple[float, list[TermScore]]:
    weighting, (scores, hits, _) = scorer.model.rank(scorer.query, scope)
    score, weights = float(scores[0]), weighting.weights
    if isinstance(scorer.model, Fuzzy) and weights:
        return score, _degrees(scorer.model, any_stem(scorer.query.items()), scope)
    frequencies = frequencies_in(scope.snapshot, weights, hits)[:, 0].tolist()
    terms = [
        TermScore(
            stem,
            float(scope.top(Weighting({stem: weights[stem]}, weighting.curve)).scores[0]),
            {"weight": weights[stem], "frequency": frequency, "documents": documents},
        )
        for stem, frequency, documents in zip(
            weights, frequencies, scope.statistics.holders(weights), strict=True
        )
    ]
    terms.sort(key=lambda each: -each.score)
    if weighting.constant:
        terms.append(TermScore("(the same for every document)", weighting.constant))
    rest = score - math.fsum(each.score for each in terms)
    if abs(rest) > _ROUNDING * max(1.0, sum(map(abs, weights.values()))):
        terms.append(TermScore(f"({scorer.model.last_step})", rest))
    return score, terms


def _degrees(model: SoftModel, query: Clause, scope: Scope) -> list[TermScore]:
    rows = []

    def note(clause: Clause, degrees: Degrees) -> None:
        details = {} if clause.boost == 1 else {"boost": clause.boost}
        rows.append(TermScore(as_text(clause.query), float(degrees[0]), details))

    candidates = Candidates(scope.snapshot, np.asarray(scope.only.allowed), 1)
    Evaluation(model, candidates, scope.statistics, note).degrees(query)
    return rows
