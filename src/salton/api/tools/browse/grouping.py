"""Spherical k-means, one document at a time.

The objective is the sum of each document's cosine with its group, which equals the summed lengths
of the groups' summed vectors. A document moves wherever that gains most. Moving all at once to the
nearest centre does worse, because a short document is always close to the centre that includes it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.api.tools.browse.numbering import Integers
from salton.api.tools.browse.sample import Vectors
from salton.jit.compiler import entry, inline
from salton.jit.spans import F64, I64

_STARTS = 8
_ROUNDS = 20
_AT_ONCE = 4  # Groups. Arrays are padded by so many.
# Smaller gains are rounding errors.
_LEAST_GAIN = 1e-9


class _Rows(NamedTuple):
    starts: I64
    stems: I64
    weights: F64


@inline
def _add(rows: _Rows, row: int, group: int, sign: float, sums: F64, squares: F64) -> None:
    for cell in range(rows.starts[row], rows.starts[row + 1]):
        place, weight = rows.stems[cell] * len(squares) + group, sign * rows.weights[cell]
        squares[group] += weight * (2 * sums[place] + weight)
        sums[place] += weight
    squares[group] = max(squares[group], 0.0)


@inline
def _multiply(rows: _Rows, row: int, sums: F64, groups: int, dots: F64) -> None:
    """A row's products with four groups, which add up in registers."""
    first = second = third = fourth = 0.0
    for cell in range(rows.starts[row], rows.starts[row + 1]):
        place, weight = rows.stems[cell] * groups, rows.weights[cell]
        first, second = first + weight * sums[place], second + weight * sums[place + 1]
        third, fourth = third + weight * sums[place + 2], fourth + weight * sums[place + 3]
    dots[0], dots[1], dots[2], dots[3] = first, second, third, fourth


@entry
def _improve(rows: _Rows, order: I64, group_of: I64, sums: F64, squares: F64, dots: F64) -> None:
    """`sums` has a row of groups for each stem. It and `squares`, their lengths, start at zero."""
    groups = len(squares)
    for index in range(len(order)):
        _add(rows, order[index], group_of[order[index]], 1.0, sums, squares)
    for _ in range(_ROUNDS):
        moves = 0
        for index in range(len(order)):
            row = order[index]
            for group in range(0, groups, _AT_ONCE):
                _multiply(rows, row, sums[group:], groups, dots[group:])
            own = best = group_of[row]
            without = math.sqrt(max(squares[own] - 2 * dots[own] + 1, 0.0))
            most = math.sqrt(squares[own]) - without + _LEAST_GAIN
            for group in range(groups):
                gain = math.sqrt(squares[group] + 2 * dots[group] + 1) - math.sqrt(squares[group])
                if group != own and gain > most:
                    best, most = group, gain
            if best != own:
                _add(rows, row, own, -1.0, sums, squares)
                _add(rows, row, best, 1.0, sums, squares)
                group_of[row] = best
                moves += 1
        if not moves:
            return


def sums_of(vectors: Vectors, group_of: Integers, groups: int, stems: int) -> NDArray[np.float64]:
    """The summed vectors of each group, as a row of stems."""
    cells = group_of.repeat(np.diff(vectors.starts)) * stems + vectors.stems
    sums = np.bincount(cells, vectors.weights, groups * stems)
    return sums.astype(np.float64).reshape(groups, stems)


def grouped(vectors: Vectors, groups: int, stems: int) -> Integers:
    """Each row's group, from the best of several seeded starts."""
    rows = len(vectors.starts) - 1
    filled = np.flatnonzero(np.diff(vectors.starts))
    # NumPy never changes this generator's stream, so a saved path outlives an upgrade of it.
    generator = np.random.RandomState(0)
    best, highest = np.zeros(rows, np.int64), 0.0
    for _ in range(_STARTS):
        order, group_of = generator.permutation(filled), np.zeros(rows, np.int64)
        group_of[order] = np.arange(len(order)) % groups
        sums, squares = np.zeros(stems * groups + _AT_ONCE), np.zeros(groups)
        _improve(_Rows(*vectors), order, group_of, sums, squares, np.empty(groups + _AT_ONCE))
        if (objective := np.sqrt(squares).sum()) > highest + _LEAST_GAIN:
            best, highest = group_of, objective
    return best
