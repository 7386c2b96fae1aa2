"""A factor for each document's score, as the ranked loop applies it.

Factors are stored as shares of the highest that there can be. So a bound without its factor still
holds, and one with its cluster's highest factor is tighter.
"""

import numpy as np

from salton.jit.compiler import inline, kernel
from salton.jit.spans import U16, U32, record_dtype, span_at
from salton.segment.handle import Handle
from salton.segment.numbering import document_base

SHARE_BITS = 31


class Factors:
    highest: float  # What a whole share stands for.
    by_document: int  # The address of a uint32 share for each global document.
    by_cluster: int  # And of each cluster's highest, laid out as the loop's bounds are.


FACTORS = record_dtype(Factors)


@inline
def factors_at(address: int) -> Factors:
    factors: Factors = span_at(address, 1, FACTORS)[0]
    return factors


@inline
def _shares_in(segment: Handle, factors: int) -> U32:
    first = factors_at(factors).by_document + 4 * document_base(segment)
    return span_at(first, segment.documents, np.uint32)


@inline
def _boosted_level(level: int, share: int) -> int:
    """One level is for rounding, and one for a sum that starts from 1."""
    return min(level, (level * share >> SHARE_BITS) + 2)


@kernel
def boost_totals(segment: Handle, factors: int, floor: int, documents: U32, totals: U32) -> None:
    """Scale what each sum has above `floor`. It is rounded up, so that a hit stays a hit."""
    shares = _shares_in(segment, factors)
    for index in range(len(documents)):
        scaled = (totals[index] - floor) * shares[documents[index]]
        totals[index] = floor + (scaled + (1 << SHARE_BITS) - 1 >> SHARE_BITS)


@kernel
def boost_candidates(segment: Handle, factors: int, documents: U32, bounds: U16) -> None:
    """The documents are global ones of the segment."""
    shares, first = _shares_in(segment, factors), document_base(segment)
    for index in range(len(documents)):
        bounds[index] = _boosted_level(bounds[index], shares[documents[index] - first])


@kernel
def boost_clusters(factors: int, bounds: U16) -> None:
    shares = span_at(factors_at(factors).by_cluster, len(bounds), np.uint32)
    for cluster in range(len(bounds)):
        bounds[cluster] = _boosted_level(bounds[cluster], shares[cluster])
