"""Putting an explanation together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from salton.analysis.analyzer import ranked_words
from salton.errors import QueryError
from salton.explaining.clauses import ClauseCounter, Counted
from salton.explaining.modelled import Modelled, model_notes, model_score
from salton.explaining.report import Explanation, Verdict
from salton.explaining.scores import document_score
from salton.fields.schema import ID
from salton.fields.values import native
from salton.models.method import Choice
from salton.models.questions import SoftQuestion
from salton.query.filters import Where, filter_query
from salton.query.tree import Query
from salton.search.planner import Planner, as_tree
from salton.search.synonyms import described_additions
from salton.searcher import Searcher
from salton.segment.lexicon import MISSING
from salton.segment.lookup import find_ids, id_key
from salton.segment.reader import Snapshot

# How many clusters free text opens depends on how many hits are asked for.
_USUAL_K = 10


def explain(
    searcher: Searcher,
    query: str | Query,
    id: Any,
    ranked: bool,
    where: Where,
    k1: float,
    b: float,
    choice: Choice,
) -> Explanation:
    snapshot, notes = searcher.snapshot, []
    document = None if id is None else _place_of(snapshot, id)
    counter = ClauseCounter(snapshot, document)
    model, *feedback = choice
    learns = any(each is not None for each in feedback)
    is_plain = model == "bm25" and not learns
    if learns and not ranked:
        raise QueryError("feedback changes free text, so it needs ranked=True")
    if ranked:
        text: Any = query
        results = searcher.search(
            text, _USUAL_K, where, 0, k1, b, None, True, None, None, None if is_plain else choice
        )
        boosts = searcher.boosts(text)
        counted = _count_stems(snapshot, counter, results._question.stems)
        notes = _stop_words(snapshot, text)
        notes += described_additions(snapshot, text) if searcher.uses_thesaurus else ()
    else:
        results = searcher.match(query, 0, where, 0, k1, b, True, None, model)
        planner = Planner(snapshot)
        planner.node(tree := as_tree(query))
        counted, boosts = counter.count(tree), planner.boosts()
    question = results._question
    if isinstance(question, Modelled):
        notes += model_notes(question, boosts)
    if isinstance(question, SoftQuestion) and document is not None:
        is_hit = question.found().bitmap[document >> 6] >> (document & 63) & 1
        counted = counted._replace(failures=[]) if is_hit else counted
    allowed = None if where is None else counter.count(filter_query(where))
    opened, clusters, _ = results.work
    explanation = Explanation(
        counted.clause, allowed.clause if allowed else None, results.total, opened, clusters, notes
    )
    if document is not None:
        if failures := counted.failures + (allowed.failures if allowed else []):
            explanation.document = Verdict(native(id), False, shut_out_by=failures)
        elif isinstance(question, Modelled):
            request = searcher.request(1, 0, k1, b, True, None)
            explanation.document = Verdict(
                native(id), True, *model_score(question, request, document)
            )
        else:
            score, terms = document_score(searcher, boosts, document, k1, b)
            explanation.document = Verdict(native(id), True, score, terms)
    return explanation


def _place_of(snapshot: Snapshot, id: Any) -> int:
    place = int(find_ids(snapshot, [id_key(snapshot.schema.fields.get(ID), id)])[0, 1])
    if place == MISSING:
        raise QueryError(f"no document has the id {id!r:.80}")
    return place


def _count_stems(snapshot: Snapshot, counter: ClauseCounter, stems: Mapping[str, float]) -> Counted:
    hits, clauses = np.zeros(snapshot.bitmap_words, np.int64), []
    for stem in stems:
        planner = Planner(snapshot)
        own = counter.hits(planner, planner.any_stem([stem]))
        hits |= own
        clauses.append(counter.clause(stem, own, [], []).clause)
    text = f"any of the stems {', '.join(stems)}" if stems else "no words"
    return counter.clause(text, hits, clauses, [])


def _stop_words(snapshot: Snapshot, text: str) -> list[str]:
    words = dict.fromkeys(ranked_words(text))
    dropped = [word for word in words if word in snapshot.schema.analyzer.stopwords]
    return [f"Stop words left out: {', '.join(dropped)}."] if 0 < len(dropped) < len(words) else []
