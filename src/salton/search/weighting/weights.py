"""What a ranking model hands the ranked loop: a weight for each stem, and how it is counted."""

import math
import re
import struct
from array import array
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from salton import limits
from salton.errors import QueryError
from salton.jit.addresses import address, packed
from salton.query.checks import real_number
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1, norms_for
from salton.search.ranked import curves
from salton.search.ranked.formula import Formula
from salton.search.ranked.ranking import Weights as Weights
from salton.search.weighting.norms import Norms, length_norms, smart_idf, smart_norms
from salton.search.weighting.statistics import Statistics
from salton.segment.reader import Snapshot

HIGHEST_MU = 1e6
SMART_TRIPLE = "[nlab][nt][nc]"
SMART_KINDS = {
    "n": curves.NATURAL,
    "l": curves.LOGARITHM,
    "a": curves.AUGMENTED,
    "b": curves.BINARY,
}
_pack_curve = struct.Struct("".join(np.dtype(each[1]).char for each in curves.CURVE.descr)).pack


class Lowered(NamedTuple):
    """A weighting as the kernel takes it, with a curve that stays between 0 and 1."""

    weights: Weights
    formula: Formula


def _curved(
    weights: Weights,
    kind: int,
    strengths: Sequence[float],
    norms: Sequence[Norms] = (),
    parameter: float = 0.0,
    penalty: float = 0.0,
    saturation: tuple[float, float] = (0.0, 0.0),
) -> Lowered:
    held = address(array("d", strengths)), address(packed(list(chain.from_iterable(norms))))
    curve = array("B", _pack_curve(kind, parameter, penalty, *held, 0.0))
    return Lowered(weights, Formula(*saturation, address(curve, *held)))


class Saturated(NamedTuple):
    """(tf / (tf + k1 * (1 - b + b * length / mean length))) ** power. With k1 = 0, it is 1."""

    k1: float = DEFAULT_K1
    b: float = DEFAULT_B
    power: float = 1.0

    def norms(self, statistics: Statistics) -> tuple[float, float]:
        """The two constants of BM25's length normalisation, for this collection."""
        # Out of these ranges the factor leaves 0..1, and the bounds no longer hold.
        real_number("k1", self.k1, 0.0, limits.HIGHEST_K1)
        real_number("b", self.b, 0.0, 1.0)
        return norms_for(statistics.words, statistics.documents, float(self.k1), float(self.b))

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        """The weights and this curve, in the form that the ranked loop reads."""
        norms = self.norms(statistics)
        if self.power == 1:
            return Lowered(weights, Formula(*norms))
        real_number("power", self.power, 0.0, math.inf)
        return _curved(weights, curves.POWER, [1.0] * len(weights), (), self.power, 0.0, norms)


class Shortfall(NamedTuple):
    """1 - (1 - s) ** power, where s is the saturated frequency."""

    saturated: Saturated
    power: float

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        norms = self.saturated.norms(statistics)
        return _curved(weights, curves.SHORTFALL, [1.0] * len(weights), (), self.power, 0.0, norms)


class Belief(NamedTuple):
    """ln(1 + strength * s), where s is the saturated frequency. No strength is 0, or below -1."""

    saturated: Saturated
    strengths: Weights

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        strengths = [self.strengths[stem] for stem in weights]
        scaled = {stem: weights[stem] * math.log1p(self.strengths[stem]) for stem in weights}
        return _curved(
            scaled, curves.BELIEF, strengths, saturation=self.saturated.norms(statistics)
        )


class Relative(NamedTuple):
    """tf / length"""

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        """The weights and this curve, in the form that the ranked loop reads."""
        norms = [length_norms(segment, 1) for segment in snapshot.segments]
        return _curved(weights, curves.SHARE, [1.0] * len(weights), norms)


class Smoothed(NamedTuple):
    """ln((tf + mu * p) / (length + mu) / p), where p is the stem's share of all words.

    This one also counts where tf is 0. Its weights must be above 0.
    """

    mu: float = 1000.0

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        """The weights and this curve, in the form that the ranked loop reads."""
        real_number("mu", self.mu, 1.0, HIGHEST_MU)
        if min(weights.values(), default=0) < 0:
            raise QueryError("the model gave a weight below 0, which Smoothed does not take")
        occurrences = statistics.occurrences(weights)
        strengths = [statistics.words / (self.mu * max(each, 1)) for each in occurrences]
        scaled = {
            stem: weight * math.log1p(strength * curves.MOST_FREQUENT)
            for (stem, weight), strength in zip(weights.items(), strengths, strict=True)
        }
        norms = [length_norms(segment, 0) for segment in snapshot.segments]
        return _curved(scaled, curves.SMOOTHED, strengths, norms, self.mu, sum(weights.values()))


class Smart(NamedTuple):
    """The stem's part of the document's vector, under three SMART letters such as "lnc"."""

    letters: str = "lnc"

    def lowered(self, weights: Weights, snapshot: Snapshot, statistics: Statistics) -> Lowered:
        """The weights and this curve, in the form that the ranked loop reads."""
        if not re.fullmatch(SMART_TRIPLE, self.letters):
            raise QueryError(f"the model gave {self.letters!r:.40}, which is no SMART triple")
        kind, cosine = SMART_KINDS[self.letters[0]], self.letters[2] == "c"
        idf_from = statistics if self.letters[1] == "t" else None
        rarities = dict.fromkeys(weights, 1.0)
        if idf_from:
            rows = zip(weights, statistics.holders(weights), strict=True)
            rarities = {stem: idf for stem, df in rows if (idf := smart_idf(statistics, df))}
        scaled, strengths = {stem: weights[stem] for stem in rarities}, list(rarities.values())
        if not cosine:  # The curve is then a share of the most that the stem reaches anywhere.
            for index, (stem, peak) in enumerate(
                zip(rarities, statistics.peaks(rarities), strict=True)
            ):
                highest = grown(self.letters[0], max(peak, 1), max(peak, 1))
                scaled[stem] *= rarities[stem] * highest
                strengths[index] = 1 / highest
        numbers = range(len(snapshot.segments))
        norms = [smart_norms(snapshot, number, kind, cosine, idf_from) for number in numbers]
        return _curved(scaled, kind, strengths, norms)


def grown(letter: str, frequency: float, peak: float) -> float:
    """SMART's weight for a frequency."""
    return float(curves.grown.py_func(SMART_KINDS[letter], frequency, peak))  # type: ignore[attr-defined]


class Weighting(NamedTuple):
    """A score is (constant + the sum of each stem's weight times the curve) ** (1 / root).

    If the root is inf, it is the highest of those products instead, and weights must be above 0.
    A hit of free text has at least one of the stems, whatever its weight. This is plain data:
    shards that are given the same weighting and statistics score alike.
    """

    weights: Weights
    curve: Saturated | Shortfall | Belief | Relative | Smoothed | Smart = Saturated()
    constant: float = 0.0
    root: float = 1.0
    # By id: other scores for the best few documents of the collection, none below the last's own.
    rescored: Mapping[Any, float] | None = None
