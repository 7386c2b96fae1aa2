"""Explaining `find`: what each typed word finds, and the parts of a grade."""

import numpy as np
from msgspec.structs import replace

from salton.api.tools.explain.clauses import ClauseCounter, Counted
from salton.api.tools.explain.report import TermScore
from salton.api.tools.explain.scores import document_score
from salton.query.tree import Not, Words
from salton.search.boolean.plan import NoneOf
from salton.search.collect.sorting import only_these
from salton.search.find import grading
from salton.search.find.matcher import phrase_query
from salton.search.find.selection import Finding, Grader
from salton.search.find.understanding import Understanding
from salton.search.planner import Planner
from salton.search.ranked.task import TopK

_TITLES = {
    0: "not all words in the title",
    grading.IN_TITLE: "all words in the title",
    grading.WHOLE_TITLE: "the whole title",
    grading.SAME_TITLE: "the title, letter for letter",
}


def count_typed(
    finding: Finding, understood: Understanding, counter: ClauseCounter
) -> tuple[Counted, list[str]]:
    """A clause for each word, phrase and exclusion, and notes on how they were read."""
    reading, matcher = finding.reading, finding.matcher
    parts = []
    alone = replace(reading, phrases=(), excluded=(), excluded_phrases=())
    for number, word in enumerate(reading.words):
        if (reading.required & ~reading.quoted & ~reading.dropped) >> number & 1:
            hits = matcher.hits(replace(alone, required=1 << number)).bitmap
            others = understood.variants.get(word, [])
            text = (
                word + "*" * (reading.unfinished >> number & 1) + "".join(f" | {o}" for o in others)
            )
            parts.append(counter.clause(text, hits, [], []))
    parts += [counter.count(phrase_query(phrase)) for phrase in reading.phrases]
    parts += [counter.count(Not(Words(text))) for text in reading.excluded_phrases]
    if reading.excluded:
        planner = Planner(finding.snapshot)
        hits = counter.hits(planner, NoneOf([planner.any_stem(reading.excluded_stems)]))
        parts.append(
            counter.clause(" ".join(f"-{word}" for word in reading.excluded), hits, [], [])
        )
    failures = [failure for part in parts for failure in part.failures]
    hits, clauses = matcher.hits(reading).bitmap, [part.clause for part in parts]
    notes = [str(understood)] if str(understood) else []
    if understood.ignored:
        notes.append(f"Stop words that hits need not have: {', '.join(understood.ignored)}.")
    return counter.clause("all of" if parts else "no words", hits, clauses, failures), notes


def graded_score(grader: Grader, top_k: TopK, document: int) -> tuple[float, list[TermScore]]:
    """The parts add up to the score. BM25's terms share its fraction between them."""
    score = float(grader.rank(top_k, only_these(grader.snapshot, np.array([document]))).scores[0])
    words, rest = divmod(int(score), grading.PER_WORD_AS_TYPED)
    title, rest = divmod(rest, grading.PER_TITLE_LEVEL)
    is_exact, rest = divmod(rest, grading.FOR_EXACT_FORMS)
    closeness = rest % grading.PER_LETTER
    forms = "every word in its exact form" if is_exact else "some word in another form"
    parts = [
        TermScore("(words as typed)", float(words * grading.PER_WORD_AS_TYPED), {"words": words}),
        TermScore(f"({_TITLES[title]})", float(title * grading.PER_TITLE_LEVEL)),
        TermScore(f"({forms})", float(is_exact * grading.FOR_EXACT_FORMS)),
        TermScore("(little of the title left to type)", float(rest - closeness)),
        TermScore("(closeness)", float(closeness)),
    ]
    within, terms = document_score(grader.within_grade, top_k, document)
    share = 1 / (within + grading.HALFWAY)
    return score, parts + [
        TermScore(each.term, each.score * share, {"bm25": each.score, **each.details})
        for each in terms
        if each.score
    ]
