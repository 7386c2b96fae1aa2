"""Numbers the distinct terms of a segment in the making, in order of first appearance.

Text is only cut, by `cutting.py` and `unspaced.py`. A piece that holds more than small
ASCII letters and digits is numbered as it stands, and analysed once, by `pieces.py`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import msgpack
from numpy.typing import NDArray

from salton.indexing.clustering.contents import NO_STEM
from salton.indexing.cutting import find_starts, fold_ascii, is_alphanumeric, word_at
from salton.indexing.sorting import sort_by_key
from salton.indexing.term_table import (
    Queue,
    Table,
    add_token,
    find_terms,
    finish_tokens,
    is_full,
    key_of,
    move_slots,
    new_queue,
)
from salton.indexing.unspaced import CHARACTER_BYTES, LOWEST_LEAD, next_cut
from salton.indexing.values import Values, flat_values
from salton.jit.arena import with_arena
from salton.jit.bits import LANES, at_least
from salton.jit.compiler import entry, inline, kernel
from salton.jit.memory import mapped_zeros
from salton.jit.spans import I64, U8, U16, U32
from salton.schema.fields import STEMS, TAGS_PER_FIELD, UNPLACED, WORDS
from salton.segment.lexicon import (
    AS_LIST,
    AS_TEXT,
    copy_key,
    pack_head,
)

# The first terms are markers in the stream of tokens, under tags that no field has.
# STEP_BACK gives the next word the position of the one before.
FIELD_START, VALUE_START, STEP_BACK = 0, 1, 2
MARKERS = 3
# Neither markers nor the stand-ins of forward.py get into the lexicon.
SCRATCH_TAG = 2
_CAPITAL, _UNUSUAL = 1, 2
_NO_SCRATCH: tuple[NDArray[Any], ...] = (np.zeros(0),) * 3
_LARGE = 2**19
# Scratch space is used again, unless it was made for a huge document.
_LARGEST_KEPT = 2**23


@inline
def _has_unspaced(folded: U8, start: int, end: int) -> bool:
    found = 0
    for block in range(start, end, LANES):
        found |= at_least(folded, block, LOWEST_LEAD) << max(block + LANES - end, 0)
    return found != 0


@kernel
def _add_cut(table: Table, queue: Queue, count: int, tag: int, piece: U8) -> int:
    """Add the tokens that `next_cut` makes of a piece. Returns the new count."""
    start, step = 0, CHARACTER_BYTES
    while start < len(piece):
        first, end, following = next_cut(piece, start)
        if start < first:
            count = add_token(table, queue, count, tag, piece[start:first])
        for place in range(first, end, step):
            count = add_token(table, queue, count, tag, piece[place : place + step])
        for place in range(first, end - step, step):
            pair = piece[place : place + 2 * step]
            count = add_token(table, queue, count, tag - WORDS + UNPLACED, pair)
        start = following
    return count


@entry
def _tokenise(
    table: Table,
    text: U8,
    starts: I64,
    tags: U16,
    folded: U8,
    places: U32,
    queue: Queue,
    token_starts: U32,
) -> int:
    """Write each token's term, and count them. If the table is then full, grow it and repeat."""
    fold_ascii(text, folded)
    find_starts(folded, starts, tags, places, token_starts)
    count = done = 0
    for value in range(len(tags)):
        tag, pieces = tags[value], places[done : token_starts[value + 1]]
        if tag & (TAGS_PER_FIELD - 1) != WORDS:
            count = add_token(table, queue, count, tag, text[starts[value] : starts[value + 1] - 1])
        else:
            has_unspaced = _has_unspaced(folded, starts[value], starts[value + 1])
            for index in range(len(pieces)):
                start, piece = pieces[index], word_at(folded, pieces[index])
                if has_unspaced and _has_unspaced(folded, start, start + len(piece)):
                    count = _add_cut(table, queue, count, tag, piece)
                else:
                    count = add_token(table, queue, count, tag, piece)
        done, token_starts[value + 1] = token_starts[value + 1], count
        if is_full(table):
            break
    finish_tokens(table, queue, count)
    return count


@entry
def _classify(table: Table, terms: I64, kinds: U8) -> None:
    for index in range(len(terms)):
        key, kind = key_of(table, terms[index]), 0
        for place in range(len(key)):
            is_capital = (key[place] - 65) & 0xFF < 26
            kind |= _CAPITAL * is_capital | _UNUSUAL * (not is_alphanumeric(key[place]))
        kinds[index] = kind


@entry
def _copy_keys(table: Table, terms: I64, as_list: bool, out: U8) -> int:
    size = pack_head(out, 0, AS_LIST, len(terms)) if as_list else 0
    for index in range(len(terms)):
        key = key_of(table, terms[index])
        size = copy_key(out, pack_head(out, size, AS_TEXT, len(key)) if as_list else size, key)
    return size


def _grown(array: NDArray[Any], used: int, size: int) -> NDArray[Any]:
    grown = mapped_zeros(size, array.dtype)
    grown[:used] = array[:used]
    return grown


class Vocabulary:
    def __init__(self) -> None:
        capacity = 384  # The hash table stays three quarters full at most.
        self._keys = np.zeros(0, np.uint8)
        self._starts = np.zeros(capacity + 1, np.uint32)
        self._tags = np.full(capacity, SCRATCH_TAG, np.uint16)
        self._slots = np.zeros(capacity * 4 // 3, np.int64)
        self._count = np.array([MARKERS])
        self._scratch = _NO_SCRATCH

    def __len__(self) -> int:
        return int(self._count[0])

    @property
    def tags(self) -> NDArray[np.uint16]:
        return self._tags[: len(self)]

    @property
    def key_bytes(self) -> int:
        return int(self._starts[len(self)])

    def _table(self) -> Table:
        return Table(self._keys, self._starts, self._tags, self._slots, self._count)

    def tokenise(self, values: Values) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        """The term of each token, and where each value's tokens start."""
        room = 3 * len(values.text)  # A character can be in a word and two pairs.
        if self.key_bytes + room > len(self._keys):
            self._keys = _grown(self._keys, self.key_bytes, 2 * (self.key_bytes + room))
        size, most_tokens = len(values.text), 2 * len(values.text) // 3 + len(values.tags)
        folded, places, tokens = self._scratch
        if size > len(folded) or most_tokens > len(tokens):
            folded = mapped_zeros(2 * size, np.uint8)
            places, tokens = (mapped_zeros(2 * most_tokens, np.uint32) for _ in range(2))
            if size < _LARGEST_KEPT:
                self._scratch = folded, places, tokens
        starts = np.zeros(len(values.tags) + 1, np.uint32)
        queue = new_queue(tokens)
        while True:
            count = _tokenise(self._table(), *values[:3], folded, places, queue, starts)
            if len(self) < len(self._tags):
                is_kept = tokens is self._scratch[2]
                return tokens[:count].copy() if is_kept else tokens[:count], starts
            capacity = len(self._tags) * (4 if len(self._tags) < _LARGE else 2)
            self._starts = _grown(self._starts, len(self) + 1, capacity + 1)
            self._tags = _grown(self._tags, len(self), capacity)
            old_slots = self._slots
            self._slots = mapped_zeros(capacity * 4 // 3, np.int64, is_scattered=True)
            move_slots(old_slots, self._slots)

    def number(self, words: Sequence[str | bytes], tags: Any) -> NDArray[np.uint32]:
        """The terms of analysed words. The cut at separators leaves each of them whole."""
        return self.tokenise(flat_values(words, tags))[0]

    def find_stems(self, stems: list[str]) -> NDArray[np.int64]:
        """The numbers of stems, or NO_STEM for those that no document has."""
        terms = np.flatnonzero(self.tags == STEMS)
        numbers = dict(zip(self.words(terms), terms.tolist(), strict=True))
        return np.array([numbers.get(stem, NO_STEM) for stem in stems], np.int64)

    def close(self) -> None:
        """Free the hash table, once every term has its number."""
        self._slots, self._scratch = self._slots[:0].copy(), _NO_SCRATCH

    def unanalysed(self, first: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """From a term on: the pieces with a sign or more than ASCII, and others with a capital."""
        terms = first + np.flatnonzero(self.tags[first:] % TAGS_PER_FIELD == WORDS)
        _classify(self._table(), terms, kinds := np.empty(len(terms), np.uint8))
        return terms[kinds >= _UNUSUAL], terms[kinds == _CAPITAL]

    def find(self, words: Sequence[str | bytes], tags: Any) -> NDArray[np.int64]:
        """The term of each of `words`, or 0."""
        values = flat_values(words, tags)
        find_terms(self._table(), *values[:3], terms := np.empty(len(words), np.int64))
        return terms

    def key_sizes(self, terms: NDArray[np.int64]) -> NDArray[np.uint32]:
        return self._starts[terms + 1] - self._starts[terms]

    def keys(self, terms: NDArray[np.int64], as_list: bool = False) -> NDArray[np.uint8]:
        out = np.empty(int(self.key_sizes(terms).sum()) + 5 * len(terms) * as_list + 16, np.uint8)
        return out[: _copy_keys(self._table(), terms, as_list, out)]

    def words(self, terms: NDArray[np.int64]) -> list[str]:
        words: list[str] = msgpack.decode(self.keys(terms, as_list=True).data)
        return words

    def sorted_terms(self) -> NDArray[np.int64]:
        """Those that the lexicon may list, by tag and key."""
        terms = np.argsort(self.tags, kind="stable")
        counts = np.bincount(self.tags, minlength=SCRATCH_TAG + 1)
        ends = counts.cumsum()
        for tag in np.flatnonzero(counts > 1).tolist():
            if tag != SCRATCH_TAG:
                own, depths = (
                    terms[ends[tag] - counts[tag] : ends[tag]],
                    mapped_zeros(counts[tag], np.uint32),
                )
                with_arena(sort_by_key, self._keys, self._starts, own, depths)
        return np.delete(terms, slice(ends[SCRATCH_TAG - 1], ends[SCRATCH_TAG]))
