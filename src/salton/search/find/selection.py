"""`find` among the three steps of a search: its hits, and their scores."""

from collections.abc import Collection

import numpy as np

from salton.search.boolean.plan import Found
from salton.search.collect.sorting import Ordering
from salton.search.find import grading
from salton.search.find.matcher import Matcher
from salton.search.find.reading import Reading
from salton.search.ranked.ranking import NO_CHECKS, NO_RANKING, Ranking
from salton.search.ranked.task import Filter, TopK
from salton.search.scorer import Scorer
from salton.search.selection import Selection
from salton.search.wall import checked
from salton.segment.reader import Bitmap


class Finding(Selection, kw_only=True):
    """The hits of a relaxed reading."""

    reading: Reading
    matcher: Matcher

    def _find(self, scorer: Scorer) -> Found:
        return self.matcher.hits(self.reading)

    def best(self, scorer: Scorer, top_k: TopK) -> Ranking | Ordering:
        if not self.reading.required:
            return super().best(scorer, top_k)
        return scorer.rank(top_k, self.matcher.allowed(self.reading))

    def graded_by(self, within_grade: Scorer) -> "Finding":
        """Give it its scorer."""
        self.scorer = within_grade
        if self.reading.required:
            parts = within_grade, self.reading, self.matcher
            self.scorer = Grader(self.snapshot, self.stems, None, *parts)
        return self


class Grader(Scorer):
    """Orders hits by their grades, and leaves the order within a grade to another scorer."""

    within_grade: Scorer
    reading: Reading
    matcher: Matcher

    def counted(self) -> Collection[str]:
        return self.within_grade.counted()

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        if not (k := top_k.k):
            return NO_RANKING
        snapshot, size = self.snapshot, self.snapshot.bitmap_words
        graded = k if top_k.prune else snapshot.documents
        _, sets, numbers = self.matcher.grades(self.reading, checked(snapshot, only), graded)
        listed, tied = numbers[grading.LISTED : grading.TIED_GRADE].tolist()
        if not (listed or tied):
            return NO_RANKING
        parts = [self._best(top_k, listed, sets[:size], listed)] if listed else []
        parts += [self._best(top_k, k - listed, sets[size : 2 * size], tied)] if tied else []
        scores, hits, counters = parts[0].scores, parts[0].hits, parts[0].counters
        if len(parts) > 1:
            scores = np.concatenate((scores, parts[1].scores))
            hits = np.concatenate((hits, parts[1].hits))
        snapshot.run(grading.add_grades, snapshot.id_tag, numbers, hits, scores)
        return Ranking(scores[:k], hits[:k], counters)

    def _best(self, top_k: TopK, k: int, members: Bitmap, size: int) -> Ranking:
        only = Filter(members, size, NO_CHECKS, False)
        return self.within_grade.rank(TopK(k, *top_k[1:]), only)
