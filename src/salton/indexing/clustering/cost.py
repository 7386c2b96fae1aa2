"""The cost of two-level search, in units of one comparison with a characteristic vector."""

from typing import NamedTuple

# `python -m bench clusters sizes --corpus mixed` fits these to the kernels.
OPENING_COST = 41.0
SCANNING_COST = 0.58


class Effort(NamedTuple):
    """The mean work of a query."""

    clusters: float
    clusters_opened: float
    documents_scanned: float

    def cost(self, t: float = OPENING_COST, scan: float = SCANNING_COST) -> float:
        """Compare with every vector, pay `t` to open a cluster, and `scan` for each document.

        In the paper, a document costs as much as a vector.
        """
        return self.clusters + t * self.clusters_opened + scan * self.documents_scanned
