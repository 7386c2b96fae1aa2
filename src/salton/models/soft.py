"""Soft Boolean queries: each clause is true of a document to a degree from 0 to 1.

A plain word is a term by its stem, as in free text. A phrase, a NEAR, a wildcard, a fuzzy word, a
set of synonyms or a word in a named field is a term of its own, counted as it is written. A
condition on whole values is 0 or 1.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple

import numpy as np

from salton.models.model import Model
from salton.query import tree
from salton.schema.analysis.words import split_words
from salton.schema.fields import STEMS
from salton.search.boolean.plan import Found
from salton.search.boolean.program import Program
from salton.search.boolean.wordlists import document_counts
from salton.search.planner import Planner
from salton.search.spellings import Spellings, word_weights
from salton.search.wall import inside, wall_of
from salton.search.weighting.candidates import Candidates, Degrees
from salton.search.weighting.patterns import Patterns
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Saturated, Weighting
from salton.segment.reader import Snapshot

_CONDITIONS = (tree.Equals, tree.Prefix, tree.Range, tree.Present, tree.Line)

_MOST_SUMMED = 16


class Summed(NamedTuple):
    """The ranked loop finds the best sums, and `finish` turns them into degrees."""

    weighting: Weighting
    finish: Callable[[Degrees], Degrees] = np.asarray


class SoftModel(Model):
    """The operators get each clause's degrees, which they may overwrite, and all the boosts."""

    curve: ClassVar[Saturated] = Saturated()
    # A promise that lets documents be skipped: no degree falls as a frequency or a clause's degree
    # rises, and unless `needs_all`, only a false condition gives 0 to a document that has a term.
    is_monotone: ClassVar[bool] = False

    def degrees(self, saturations: Degrees, holders: int, statistics: Statistics) -> Degrees:
        """How true a term is, given the curve at its frequencies. It may overwrite them."""
        return saturations

    def summed(self, operator: type, stems: list[str], statistics: Statistics) -> Summed | None:
        """A short cut, if a plain AND or OR of these stems rises with a sum over them."""
        return None

    @property
    def needs_all(self) -> bool:
        """Whether a plain AND of stems has degree 0 unless all are there."""
        return False

    @abstractmethod
    def any_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        """Each document's degree for an OR, from its degrees for the clauses."""

    @abstractmethod
    def all_of(self, clauses: Iterator[Degrees], boosts: list[float]) -> Degrees:
        """Each document's degree for an AND, from its degrees for the clauses."""


def opposite(degrees: Degrees) -> Degrees:
    return np.subtract(1.0, degrees, out=degrees)


class Stem(NamedTuple):
    stem: str


class Matches(NamedTuple):
    """With no `fields`, a condition on whole values."""

    found: Found
    fields: list[tuple[int, Program]]


class Clause(NamedTuple):
    """An operator of the query tree with its clauses, or else a leaf."""

    query: tree.Query
    boost: float
    operator: type | None
    clauses: list["Clause"]
    leaf: Stem | Matches | None = None

    def plain_stems(self) -> list[str]:
        """If the clause is one stem, or an AND or OR of a few different ones without boosts."""
        clauses = self.clauses if self.operator in (tree.And, tree.Or) else [self]
        plain = [each.leaf for each in clauses if each.boost == 1]
        stems = dict.fromkeys(leaf.stem for leaf in plain if isinstance(leaf, Stem))
        return list(stems) if len(stems) == len(clauses) <= _MOST_SUMMED else []

    def has_condition(self) -> bool:
        """Whether some part is just true or false."""
        if self.leaf:
            return isinstance(self.leaf, Matches) and not self.leaf.fields
        return not self.clauses or any(clause.has_condition() for clause in self.clauses)

    def terms(self, positive: bool = True) -> Iterator[Stem | Matches]:
        """Those that are asked for, and not negated."""
        if self.leaf and positive and (isinstance(self.leaf, Stem) or self.leaf.fields):
            yield self.leaf
        for clause in self.clauses:
            yield from clause.terms(positive != (self.operator is tree.Not))


def read_clause(index: Spellings, query: Any, fields: Any = None, boost: float = 1.0) -> Clause:
    """The query must have been planned already, so that it is known to be sound."""
    while type(query) in (tree.In, tree.Boost):
        fields, boost = getattr(query, "fields", fields), boost * getattr(query, "factor", 1)
        query = query.query
    kind, aimed = type(query), query if fields is None else tree.In(fields, query)
    if kind is tree.Not:
        inner = read_clause(index, query.query, fields)
        return Clause(aimed, boost * inner.boost, kind, [inner])
    if kind in (tree.And, tree.Or):
        clauses = [read_clause(index, clause, fields) for clause in query.clauses]
        return Clause(aimed, boost, kind, clauses)
    if kind is tree.Words and fields is None and len(split_words(query.text)) == 1:
        stems = _stems(index, query.text)
        if len(stems) == 1:
            return Clause(aimed, boost, None, [], Stem(stems[0]))
        return Clause(aimed, boost, tree.Or, [Clause(aimed, 1.0, None, [], Stem(s)) for s in stems])
    return Clause(aimed, boost, None, [], _matches(index.snapshot, query, fields))


def _stems(index: Spellings, word: str) -> list[str]:
    """There are several only if documents have the word with different accents."""
    analyzer = index.snapshot.schema.analyzer
    stems = list(word_weights(analyzer, analyzer.query_words(word, frozenset()), index))
    if len(stems) == 1:
        return stems
    counts = document_counts(
        index.snapshot, [STEMS], stems, inside(wall_of(index.snapshot, index.where))
    )
    return [stem for stem in stems if counts[stem]] or stems[:1]


def _matches(snapshot: Snapshot, query: tree.Query, fields: Any) -> Matches:
    planner, schema = Planner(snapshot), snapshot.schema
    aimed = query if fields is None else tree.In(fields, query)
    found = planner.plan(planner.node(aimed)).find()
    if fields is not None and type(query) is not tree.Near:
        names = (fields,) if isinstance(fields, str) else fields
        texts = tuple(
            name for name in names if name not in schema.fields or schema.fields[name].is_prose
        )
        if not texts:
            return Matches(found, [])
        aimed = tree.In(texts, query)
    if type(query) in _CONDITIONS:
        return Matches(found, [])
    programs = [(field.weight, program) for field, program in planner.programs(aimed).items()]
    return Matches(found, programs)


class Evaluation(NamedTuple):
    """`watch` is told of each clause's degrees, innermost first."""

    model: SoftModel
    candidates: Candidates | Patterns
    statistics: Statistics
    watch: Callable[[Clause, Degrees], None] | None = None

    def degrees(self, clause: Clause) -> Degrees:
        degrees = self._of_leaf(clause.leaf) if clause.leaf else self._of_operator(clause)
        if self.watch:
            self.watch(clause, degrees)
        return degrees

    def _of_operator(self, clause: Clause) -> Degrees:
        if clause.operator is tree.Not:
            negated = self._replace(candidates=self.candidates.negated())
            return opposite(negated.degrees(clause.clauses[0]))
        inner, boosts = map(self.degrees, clause.clauses), [each.boost for each in clause.clauses]
        if not boosts:
            return np.full(self.candidates.size, float(clause.operator is tree.And))
        combine = self.model.all_of if clause.operator is tree.And else self.model.any_of
        return combine(inner, boosts)

    def _of_leaf(self, leaf: Stem | Matches) -> Degrees:
        model, candidates, statistics, _ = self
        norms = model.curve.norms(statistics)
        if isinstance(leaf, Stem):
            (holders,) = statistics.holders([leaf.stem])
            return model.degrees(candidates.of_stem(leaf.stem, norms), holders, statistics)
        if not leaf.fields:
            return candidates.within(leaf.found.bitmap)
        saturations = candidates.of_matches(leaf.found.bitmap, leaf.fields, norms)
        return model.degrees(saturations, leaf.found.total, statistics)


def any_stem(query: Iterable[tuple[str, float]]) -> Clause:
    """Free text as an OR."""
    clauses = [Clause(tree.Words(stem), boost, None, [], Stem(stem)) for stem, boost in query]
    return Clause(tree.Or(tuple(each.query for each in clauses)), 1.0, tree.Or, clauses)
