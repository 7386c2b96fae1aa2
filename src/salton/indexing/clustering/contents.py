"""The input and the output of a clustering method."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.jit.spans import U32
from salton.segment.records import NO_STEM as NO_STEM


class Forward(NamedTuple):
    """The tokens of each row, and the stem (or NO_STEM) that each term counts for in ranking."""

    tokens: U32
    starts: U32
    stems: U32


class Contents(NamedTuple):
    """The documents of a segment in the making. Stems are numbered like terms."""

    forward: Forward
    rows: NDArray[np.int64]  # The rows to arrange: the others were replaced or deleted.
    lengths: NDArray[np.uint32]  # By row.
    weights: NDArray[np.uint8]  # By term: what a token adds to its stem's frequency.
    stem_numbers: Callable[[list[str]], NDArray[np.int64]]  # NO_STEM for what does not occur.
    words: Callable[[NDArray[np.int64]], list[str]]
    cluster_size: int | None  # If the index has a fixed one.
    workers: Executor


class Arrangement(NamedTuple):
    rows: NDArray[np.int64]
    cluster_size: int | None = None
    optimized: bool = False


Arrange = Callable[[Contents], Arrangement]
