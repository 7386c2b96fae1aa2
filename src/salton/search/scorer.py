"""The second step of a search: what each hit scores."""

from collections.abc import Collection

from msgspec import Struct

from salton.schema.vectors import Vectors
from salton.search.ranked.formula import Formula
from salton.search.ranked.ranking import Ranking, Weights, rank
from salton.search.ranked.task import Filter, TopK
from salton.segment.reader import Snapshot


class Scorer(Struct):
    """BM25, which the ranked loop computes by itself. Other models derive from this."""

    snapshot: Snapshot
    query: Weights  # The stems that are asked for, after any feedback. They are highlighted.
    bm25: Formula | None  # None under another model, or a boost.

    @property
    def embedded_query(self) -> Vectors | None:
        """The query's vector, if it is compared with the index's own embeddings."""
        return None

    def rank(self, top_k: TopK, only: Filter) -> Ranking:
        """The best of the documents that `only` allows."""
        return rank(self.snapshot, self.query, top_k, only)

    def counted(self) -> Collection[str]:
        """The stems that add to a score, and so make a document a hit of free text."""
        return self.query

    @property
    def clusters(self) -> int:
        """How many there are to open."""
        return self.snapshot.clusters

    @property
    def gives_scores(self) -> bool:
        """If not, every score is 0."""
        return bool(self.query)

    def scores_under(self, top_k: TopK) -> bool:
        """Where there are no words to score, a boost's factor is the score."""
        return self.gives_scores or top_k.factors != 0
