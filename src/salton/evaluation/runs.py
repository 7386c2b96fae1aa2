"""Runs: for each topic, the ids of its hits, best first."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from ctypes import c_float
from os import PathLike
from typing import TYPE_CHECKING, Any, TextIO, Unpack

from salton.api.request import SearchOptions, new_request
from salton.errors import InputError
from salton.evaluation.collections import Given, TestCollection, as_collection
from salton.evaluation.records import (
    DOCUMENT_NAMES,
    TOPIC_NAMES,
    TableFormat,
    as_id,
    first_of,
    records,
)
from salton.evaluation.topics import Topics
from salton.ingest.formats.plain import named_file
from salton.ingest.formats.trec_runs import run_lines
from salton.query.checks import whole_number
from salton.storage.output import written

if TYPE_CHECKING:
    from salton.api.index import Index
    from salton.api.verbs import Answering
    from salton.models import Model

Run = dict[str, list[str]]

_TOPICS_AT_ONCE = 512
_NO_RUN = 'a run is a path, or ranked ids by topic, as in {"1": ["doc7", "doc2"]}'
_FORMAT = TableFormat(
    (TOPIC_NAMES, DOCUMENT_NAMES, ("score",)),
    {6: ("qid", "q0", "docid", "rank", "score", "tag")},
    "a line of a run has 6 (topic, Q0, document, rank, score, tag)",
)


def answers(
    searcher: "Answering",
    topics: Topics,
    k: int,
    skip_own_id: bool,
    **options: Unpack[SearchOptions],
) -> Iterator[tuple[str, list[str], list[float]]]:
    """Each topic's ids and scores. Topics are not users' requests, so they are not logged."""
    k, ids = whole_number("k", k, 1), list(topics)
    request = new_request("search", "", k + bool(skip_own_id), options)
    for start in range(0, len(ids), _TOPICS_AT_ONCE):
        part = ids[start : start + _TOPICS_AT_ONCE]
        found = searcher.answer_many(request, [topics[id] for id in part], threads=None)
        for topic, results in zip(part, found, strict=True):
            hits, scores = list(map(str, results.ids)), results.scores.tolist()
            if skip_own_id and topic in hits:
                del scores[hits.index(topic)], hits[hits.index(topic)]
            yield topic, hits[:k], scores[:k]


def write_run(
    index: "Index",
    topics: Given | TestCollection,
    target: str | PathLike[str] | TextIO,
    *,
    k: int = 1000,
    model: "str | Model | None" = None,
    feedback: int = 0,
    tag: str = "salton",
    thesaurus: bool = True,
    skip_own_id: bool = False,
) -> list[str]:
    """Write a TREC run that trec_eval reads in Salton's order. Returns the topics without hits."""
    texts, unanswered = as_collection(topics).topics, []
    options = SearchOptions(model=model, feedback=feedback, thesaurus=thesaurus)
    found = answers(index._searcher(), texts, k, skip_own_id, **options)
    stream: Any
    with written(target) if isinstance(target, (str, PathLike)) else nullcontext(target) as stream:
        for topic, ids, scores in found:
            lines = run_lines(topic, ids, scores, tag)
            stream.write(lines if stream is target else lines.encode())
            unanswered += [] if ids else [topic]
    return unanswered


def read_run(path: str | PathLike[str], encoding: str | None = None) -> Run:
    """In the order that trec_eval gives it: by score, and then by id from the last down."""
    file, scores = named_file(path, encoding), dict[str, dict[str, float]]()
    for line, record in records(file, _FORMAT):
        topic = as_id(file, first_of(record, TOPIC_NAMES), "hit's topic", line)
        document = as_id(file, first_of(record, DOCUMENT_NAMES), "hit's document", line)
        if document in (own := scores.setdefault(topic, {})):
            raise file.error(f"{document!r} comes twice for the topic {topic!r}", line)
        own[document] = _score(record.get("score"))
        if math.isnan(own[document]):
            raise file.error(f"the score {record.get('score')!r:.40} is not a number", line)
    if not scores:
        raise file.error("it holds no hits")
    return checked_run(scores)


def _score(given: Any) -> float:
    """In single precision, where trec_eval finds its ties."""
    try:
        return c_float(float(given)).value
    except (TypeError, ValueError):
        return math.nan


def checked_run(given: Any) -> Run:
    """A run, made from each topic's ids in rank order or from its scores by id."""

    def ranked(hits: Any) -> list[str]:
        if isinstance(hits, Mapping):
            pairs = sorted(((_score(score), str(id)) for id, score in hits.items()), reverse=True)
            if not any(math.isnan(score) for score, _ in pairs):
                return [id for _, id in pairs]
        elif isinstance(hits, Iterable) and not isinstance(hits, str):
            return list(dict.fromkeys(map(str, hits)))
        raise InputError(_NO_RUN)

    if not isinstance(given, Mapping):
        raise InputError(_NO_RUN)
    return {str(topic): ranked(hits) for topic, hits in given.items()}
