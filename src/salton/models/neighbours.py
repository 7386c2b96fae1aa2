"""The best hits as vectors: their centre, and how alike each two are.

A document's vector holds its stems' BM25 weights, and has length 1. A stem that no other document
has is left out.
"""

import math

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, take, with_arena
from salton.jit.arrays import fill
from salton.jit.compiler import entry, kernel
from salton.jit.spans import F32, F64, I64
from salton.search.forward import Table
from salton.search.statistics import Statistics
from salton.search.stems import bm25_idf
from salton.search.weighting import Saturated

# A document is its own neighbour with this weight, so one that is like no other keeps its score.
OWN_WEIGHT = 0.1**3


@entry
def _fill_vectors(
    arena: I64, table: Table, documents: int, base: float, slope: float, out: F32
) -> int:
    reset(arena)
    rarities = take(arena, len(table.holders), np.float64)
    for stem in range(len(rarities)):
        rarities[stem] = bm25_idf(documents, table.holders[stem]) * (table.holders[stem] > 1)
    for row in range(len(table.lengths)):
        norm, squares = base + slope * table.lengths[row], 0.0
        for index in range(table.starts[row], table.starts[row + 1]):
            frequency = table.frequencies[index]
            weight = out[index] = rarities[table.stems[index]] * frequency / (frequency + norm)
            squares += weight * weight
        factor = 1 / math.sqrt(squares) if squares else 0.0
        for index in range(table.starts[row], table.starts[row + 1]):
            out[index] *= factor
    return 0


def _vectors(table: Table, statistics: Statistics) -> NDArray[np.float32]:
    weights = np.empty(len(table.stems), np.float32)
    with_arena(_fill_vectors, table, statistics.documents, *Saturated().norms(statistics), weights)
    return weights


def centre(table: Table, statistics: Statistics) -> NDArray[np.float64]:
    """By stem: the sum of the vectors, where the one at rank r counts 1 / r."""
    starts = np.asarray(table.starts)
    ranks = np.arange(1, len(starts)).repeat(starts[1:] - starts[:-1])
    sums = np.bincount(np.asarray(table.stems), _vectors(table, statistics) / ranks)
    return np.asarray(sums, np.float64)


@kernel
def _cosines(table: Table, weights: F32, arena: I64) -> F32:
    """A square table, filled below its diagonal. Each row meets the earlier ones stem by stem."""
    size, stems = len(table.lengths), table.stems
    firsts, ends = (
        take(arena, len(table.holders) + 1, np.uint32),
        take(arena, len(table.holders), np.uint32),
    )
    fill(firsts, 0)
    for index in range(len(stems)):
        firsts[stems[index] + 1] += 1
    for stem in range(len(ends)):
        ends[stem] = firsts[stem]
        firsts[stem + 1] += firsts[stem]
    rows, values = take(arena, len(stems), np.uint32), take(arena, len(stems), np.float32)
    cosines = take(arena, size * size, np.float32)
    for row in range(size):
        own = cosines[row * size : row * size + row]
        fill(own, 0.0)
        for index in range(table.starts[row], table.starts[row + 1]):
            stem, weight = stems[index], weights[index]
            end = ends[stem]
            for earlier in range(firsts[stem], end):
                own[rows[earlier]] += weight * values[earlier]
            rows[end], values[end], ends[stem] = row, weight, end + 1
    return cosines


@entry
def _average(arena: I64, table: Table, weights: F32, scores: F64, means: F64) -> int:
    reset(arena)
    size, cosines = len(scores), _cosines(table, weights, arena)
    totals = take(arena, size, np.float64)
    for row in range(size):
        mean, total, score = OWN_WEIGHT * scores[row], OWN_WEIGHT, scores[row]
        for other in range(row):
            cosine = np.float64(cosines[row * size + other])
            weight = float(cosine * cosine * cosine)
            mean, total = mean + weight * scores[other], total + weight
            means[other] += weight * score
            totals[other] += weight
        means[row], totals[row] = mean, total
    for row in range(size):
        means[row] /= totals[row]
    return 0


def neighbours_means(
    table: Table, scores: NDArray[np.float64], statistics: Statistics
) -> NDArray[np.float64]:
    """For each row, the mean score of the others, each weighed by the cube of its cosine."""
    means = np.empty(len(scores))
    with_arena(_average, table, _vectors(table, statistics), scores, means)
    return means
