"""What the ranked loop is asked, and what it keeps while it answers."""

from typing import NamedTuple

from salton.jit.compiler import inline
from salton.jit.spans import I64, Records
from salton.search.boolean.program import Program
from salton.search.ranked.candidates import Candidates
from salton.search.ranked.collector import Collector
from salton.search.ranked.formula import Formula, Slack, level_of
from salton.search.ranked.postings import Stem
from salton.segment.handle import Handle
from salton.segment.postings import allowed_part

NO_BUDGET = 2**62
# An answer has the fields of a `Progress`, the number of hits, then k scores and k hits.
OPENED, SCANNED, COMPLETE, COUNT, FIRST_SCORE = range(5)


class TopK(NamedTuple):
    """How many hits are wanted, and how they are to be found."""

    k: int
    formula: Formula
    documents: int  # Of the collection, for idf. 0 takes the boosts as the weights.
    id_tag: int
    prune: bool
    budget: int
    factors: int = 0  # The address of a boost's `Factors`. No weight is then below 0.


class Filter(NamedTuple):
    """Only the `size` documents of `allowed` that pass `checks` are hits. Empty allows all."""

    allowed: I64
    size: int
    checks: Program
    needs_stem: bool  # Whether a hit must also have a stem of the query.


class Task(NamedTuple):
    segments: Records[Handle]
    top_k: TopK
    only: Filter
    stems: Records[Stem]  # A run of `stem_count` for each segment.
    stem_count: int
    base: int  # What every sum starts from, so that each hit's sum is above 0.
    collector: Collector
    progress: I64


class Waiting(NamedTuple):
    candidates: Candidates
    is_assured: bool  # Whether a document's bound also gives the least that it scores.
    slack: Slack


@inline
def allowed_in(task: Task, segment: Handle) -> I64:
    return allowed_part(segment, task.only.allowed)


@inline
def stems_in(task: Task, segment: Handle) -> Records[Stem]:
    return task.stems[segment.number * task.stem_count :][: task.stem_count]


@inline
def needed_level(task: Task) -> int:
    """The level that a bound must reach."""
    return level_of(task.collector.threshold) if task.top_k.prune else 1
