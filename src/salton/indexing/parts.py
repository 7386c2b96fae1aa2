"""Writes the section that `segment/parts.py` describes."""

import numpy as np
from numpy.typing import NDArray

from salton.indexing.values import TEXT_PADDING, Values
from salton.indexing.vocabulary import Vocabulary
from salton.jit.compiler import entry
from salton.jit.spans import I64, U8, U32
from salton.schema.analysis.identifiers import PART_MARK
from salton.schema.fields import SPELLINGS
from salton.segment.lexicon import copy_key
from salton.segment.parts import count_parts, pack_run, run_in, word_in

_PART_MARK = ord(PART_MARK)


@entry
def _list_runs(keys: U8, key_starts: U32, runs: U32, text: U8, starts: I64, sizes: I64) -> None:
    """List all runs but lone characters and the whole. With empty `runs`, only measure them."""
    count = size = 0
    for spelling in range(len(key_starts) - 1):
        key = keys[key_starts[spelling] : key_starts[spelling + 1]]
        parts = count_parts(key) if key[0] == _PART_MARK else 0
        for first in range(parts):
            for last in range(first, parts):
                letters = run_in(key, first, last)
                if 1 < len(letters) < len(word_in(key)):
                    if len(runs):
                        runs[count] = pack_run(spelling, first, last)
                        starts[count + 1] = copy_key(text, size, letters) + 1
                    count, size = count + 1, size + len(letters) + 1
    sizes[0], sizes[1] = count, size


def sorted_runs(keys: NDArray[np.uint8], key_starts: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """`key_starts` are those of the spellings, and of their end."""
    runs, sizes = np.empty(0, np.uint32), np.zeros(2, np.int64)
    _list_runs(keys, key_starts, runs, b"", sizes[:0], sizes)
    count, size = sizes.tolist()
    if not count:
        return runs
    runs, starts = np.empty(count, np.uint32), np.zeros(count + 1, np.int64)
    text = np.zeros(size + len(TEXT_PADDING), np.uint8)
    _list_runs(keys, key_starts, runs, text, starts, sizes)
    # Most runs repeat, so only the distinct ones are sorted by their letters.
    distinct, tags = Vocabulary(), np.full(count, SPELLINGS, np.uint16)
    numbers, _ = distinct.tokenise(Values(text.tobytes(), starts, tags, runs[:0]))
    ranks = np.empty(len(distinct), np.int64)
    ordered = distinct.sorted_terms()
    ranks[ordered] = np.arange(len(ordered))
    return np.sort(ranks[numbers] << 32 | runs).astype(np.uint32)
