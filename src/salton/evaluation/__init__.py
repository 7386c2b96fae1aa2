"""Test collections: topics and judgments in; TREC runs, measures and comparisons out."""

from salton.evaluation.collections import TestCollection, open_collection
from salton.evaluation.comparison import Evaluation, evaluate
from salton.evaluation.judgments import read_qrels
from salton.evaluation.runs import read_run, write_run
from salton.evaluation.topics import read_topics

__all__ = [
    "Evaluation",
    "TestCollection",
    "evaluate",
    "open_collection",
    "read_qrels",
    "read_run",
    "read_topics",
    "write_run",
]
