"""Putting an explanation together."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace

from salton.api.request import DEFAULTS, OPTIONS, Request, new_request
from salton.api.results import Results, local_answer
from salton.api.searcher import Searcher
from salton.api.tools.explain.clauses import ClauseCounter, Counted
from salton.api.tools.explain.meaning import count_by_meaning, notes_on_meaning, score_by_meaning
from salton.api.tools.explain.report import Explanation, TermScore, Verdict
from salton.api.tools.explain.scores import document_score, model_notes
from salton.api.tools.explain.typed import count_typed, graded_score
from salton.api.tools.wordlists import Wordlist
from salton.api.translating import with_notes
from salton.errors import QueryError
from salton.models.soft_scorers import SoftScorer
from salton.query.filters import filter_query
from salton.query.tree import Query
from salton.schema.analysis.words import ranked_words
from salton.schema.fields import STEMS
from salton.schema.values import native
from salton.search.find.selection import Finding, Grader
from salton.search.phrases import Phrased
from salton.search.planner import Planner, as_tree
from salton.search.ranked.ranking import Weights
from salton.search.spellings import Spellings
from salton.search.synonyms import described_additions
from salton.search.vector.fusion import FusedScorer
from salton.search.vector.nearest import VectorScorer
from salton.search.wall import inside, require, wall_of
from salton.segment.lookup import global_documents, ids_of
from salton.segment.reader import Snapshot, has_bit

# How many clusters free text opens depends on how many hits are asked for.
_USUAL_K = 10
_SWITCHES = {"search": "ranked=True", "find": "find=True"}


def _request(query: str | Query, verb: str, options: Mapping[str, Any]) -> Request:
    request = new_request("explain", query, _USUAL_K, options)
    for name in OPTIONS["explain"].keys() - OPTIONS[verb].keys():
        if getattr(request, name) != getattr(DEFAULTS, name):
            if name == "dialect":
                raise QueryError(
                    f"a dialect is for Boolean queries, so it does not go with {_SWITCHES[verb]}"
                )
            if name in OPTIONS["search"]:
                raise QueryError(f"{name} changes free text, so it needs ranked=True")
            raise QueryError(f"{name} belongs to a search box, so it needs find=True")
    return replace(request, verb=verb, k=0 if verb == "match" else request.k)


def explain(
    searcher: Searcher, query: str | Query, id: Any, verb: str, options: Mapping[str, Any]
) -> Explanation:
    request, notes = with_notes(searcher, _request(query, verb, options))
    results = searcher.find(request) if verb == "find" else searcher.answer(request)
    explanation = _examine(searcher, request, results, id)
    documents = local_answer(results).found().total  # Before they are collapsed.
    if verb == "search":
        notes = _text_notes(searcher, request)
    explanation.notes = notes + explanation.notes + _steering_notes(request, documents)
    if explanation.document and request.where is not None:
        verdict = explanation.document
        verdict.terms = _shown(verdict.terms, searcher.wordlist(request.where))
    return explanation


def _examine(searcher: Searcher, request: Request, results: Results, id: Any) -> Explanation:
    snapshot, notes = searcher.snapshot, list[str]()
    understood = getattr(results, "understood", None)
    wall = wall_of(snapshot, request.where)
    document = None if id is None else int(require(snapshot, [id], wall)[0, 1])
    counter = ClauseCounter(snapshot, document, allowed := inside(wall))
    answer = local_answer(results)
    scorer, typed = answer.scorer, answer.selection.stems
    if understood and isinstance(answer.selection, Finding):
        counted, notes = count_typed(answer.selection, understood, counter)
    elif request.verb == "search":
        # Keep every typed stem: dropping those that no document has would reveal hidden documents.
        stems = scorer.counted() if allowed is None else dict.fromkeys([*typed, *scorer.counted()])
        counted = _count_stems(snapshot, counter, stems, typed)
        if isinstance(scorer, FusedScorer | VectorScorer):
            counted = count_by_meaning(scorer, counter, counted)
            notes += notes_on_meaning(scorer, typed)
    else:
        counted = counter.count(as_tree(request.query))
    notes += model_notes(scorer, typed)
    if isinstance(scorer, SoftScorer) and document is not None:
        is_hit = has_bit(answer.selection.found(scorer).bitmap, document)
        counted = counted._replace(failures=[]) if is_hit else counted
    condition = None if request.where is None else counter.count(filter_query(request.where)).clause
    opened, clusters, _ = answer.work()
    explanation = Explanation(counted.clause, condition, answer.total(), opened, clusters, notes)
    failures = counted.failures
    if request.narrow is not None:
        narrowing = counter.count(filter_query(request.narrow))
        explanation.narrow, failures = narrowing.clause, failures + narrowing.failures
    if request.collapse is not None and document is not None and not failures:
        first = answer.steered().first_of_group(document, searcher.top_k(request))
        if global_documents(snapshot, first)[0] != document:
            [other] = ids_of(snapshot, first)
            failures = [f"first of its {request.collapse}: document {other!r} comes before it"]
    if document is not None and failures:
        explanation.document = Verdict(native(id), False, shut_out_by=failures)
    elif document is not None:
        top_k = searcher.top_k(replace(request, k=1, offset=0, budget=None))
        if isinstance(scorer, Grader):
            score, terms = graded_score(scorer, top_k, document)
        elif isinstance(scorer, FusedScorer | VectorScorer):
            score, terms = score_by_meaning(scorer, top_k, document)
        else:
            score, terms = document_score(scorer, top_k, document)
        explanation.document = Verdict(native(id), True, score, terms)
    return explanation


def _steering_notes(request: Request, documents: int) -> list[str]:
    notes = [f"Ordered by {', '.join(request.sort)}, then by id."] if request.sort else []
    if request.weights:
        named = ", ".join(f"{name} {weight:g}" for name, weight in request.weights)
        notes.append(f"Fields are weighted: {named}.")
    if request.collapse is not None:
        notes.append(f"One hit is kept for each {request.collapse}, out of {documents:,} in all.")
    return notes


def _shown(terms: list[TermScore], allowed: Wordlist) -> list[TermScore]:
    """Without the statistics of stems that no document inside the wall has."""
    stems = [each.term for each in terms if "documents" in each.details]
    counts = allowed.counts([STEMS], stems)
    absent = {stem for stem in stems if not counts[stem]}
    return [
        TermScore(each.term, each.score) if each.term in absent else each
        for each in terms
        if each.score or each.term not in absent
    ]


def _count_stems(
    snapshot: Snapshot, counter: ClauseCounter, stems: Collection[str], typed: Weights
) -> Counted:
    hits, clauses, phrases = np.zeros(snapshot.bitmap_words, np.int64), [], []
    if isinstance(typed, Phrased):
        stems = [stem for stem in stems if stem in typed.anywhere or stem not in typed]
        phrases = [*typed.phrases]
    for stem in stems:
        planner = Planner(snapshot)
        own = counter.hits(planner, planner.any_stem([stem]))
        hits |= own
        clauses.append(counter.clause(stem, own, [], []).clause)
    text = f"any of the stems {', '.join(stems)}" if stems else "no words"
    for phrase in phrases:
        planner = Planner(snapshot)
        own = counter.hits(planner, planner.leaves.bitmap(phrase.documents))
        hits |= own
        clauses.append(counter.clause(f'"{phrase.term}"', own, [], []).clause)
        text += f' or "{phrase.term}"'
    return counter.clause(text, hits, clauses, [])


def _text_notes(searcher: Searcher, request: Request) -> list[str]:
    snapshot, text, stopwords = searcher.snapshot, request.query, request.stopwords
    words = dict.fromkeys(ranked_words(text))
    analyzer = snapshot.schema.analyzer
    listed = analyzer.stopwords if stopwords is None else stopwords
    kept = {word.lower() for word in analyzer.query_words(text, stopwords)}
    dropped = [word for word in words if word in listed and word not in kept]
    notes = [f"Stop words left out: {', '.join(dropped)}."] if dropped else []
    if request.thesaurus:
        notes += described_additions(Spellings(snapshot, request.where), text, stopwords)
    return notes
