"""Builds the forward index: one stream of analysed tokens for each document."""

from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import Forward
from salton.indexing.pieces import Analysed, Analysis, tag_weights
from salton.indexing.values import Values
from salton.indexing.vocabulary import FIELD_START, VALUE_START, Vocabulary
from salton.jit.bits import prefetch
from salton.jit.compiler import entry
from salton.jit.memory import make_room
from salton.jit.spans import I64, U8, U16, U32, address_of
from salton.schema.fields import TAGS_PER_FIELD, WORDS, Schema

# A round of analysis has a fixed cost, so smaller batches wait for each other.
_WORTH_A_ROUND = 2**17
_NO_ROOM = -1
_TOKENS_AHEAD = 48


class _Tokenised(NamedTuple):
    """One batch, value by value. A document's values in one field are next to each other."""

    tokens: U32
    starts: U32
    tags: U16
    rows: U32
    by_row: I64  # The values in the order of their rows.


class _Rows(NamedTuple):
    tokens: U32
    starts: U32
    lengths: U32


@entry
def _lay_out(batch: _Tokenised, analysed: Analysed, weights: U8, out: _Rows) -> int:
    """Append the batch's rows, with each piece replaced by its terms. Returns their end."""
    row = batch.rows[batch.by_row[0]] - 1
    cursor, field, last = out.starts[row + 1], 0, len(batch.tokens) - 1
    for place in range(len(batch.by_row)):
        value = batch.by_row[place]
        tag, first, end = batch.tags[value], batch.starts[value], batch.starts[value + 1]
        if batch.rows[value] != row:
            row, field = row + 1, 0
            out.lengths[row] = 0
        assert batch.rows[value] == row  # Every row has an id.
        if cursor + 1 + end - first > len(out.tokens):
            return _NO_ROOM
        if tag & (TAGS_PER_FIELD - 1) == WORDS:
            out.tokens[cursor] = VALUE_START if tag == field else FIELD_START
            cursor, field = cursor + 1, tag
        words = end - first
        for index in range(first, end):
            later = batch.tokens[min(index + _TOKENS_AHEAD, last)]
            prefetch(address_of(analysed.places) + 4 * later)
            start = analysed.places[batch.tokens[index]]
            if start == 0:
                out.tokens[cursor], cursor = batch.tokens[index], cursor + 1
                continue
            count = analysed.entries[start]
            if cursor + count + end - index > len(out.tokens):
                return _NO_ROOM
            for step in range(count):
                out.tokens[cursor + step] = analysed.entries[start + 2 + step]
            cursor, words = cursor + count, words + analysed.entries[start + 1] - 1
        out.starts[row + 1] = cursor
        out.lengths[row] += words * weights[tag]
    return cursor


class ForwardBuilder:
    """A batch is tokenised by a thread. When the next one comes, the calling thread analyses the
    new pieces, and another thread lays out the rows."""

    def __init__(self, vocabulary: Vocabulary, schema: Schema) -> None:
        self._vocabulary, self._schema = vocabulary, schema
        self._analysis = Analysis(vocabulary, schema)
        self._tokens, self._starts, self._lengths = (np.zeros(1, np.uint32) for _ in range(3))
        self._waiting: list[_Tokenised] = []
        self._waiting_tokens = self._laid_out = self._rows = 0
        self._running: list[Future[None]] = []

    @property
    def token_count(self) -> int:
        return self._laid_out + self._waiting_tokens

    def wait(self) -> None:
        """Until the vocabulary is free, and `token_count` covers every batch."""
        for job in self._running:
            job.result()

    def add(self, values: Values, threads: Executor) -> None:
        """Its rows must follow those of the batch before."""
        self.wait()
        self._running = []
        by_row = np.argsort(values.rows, kind="stable")
        if self._waiting_tokens >= _WORTH_A_ROUND:
            self._running.append(threads.submit(self._lay_out, *self._analyse()))
        self._rows = int(values.rows[by_row[-1]]) + 1
        self._running.append(threads.submit(self._tokenise, values, by_row))

    def _tokenise(self, values: Values, by_row: NDArray[np.int64]) -> None:
        tokens, starts = self._vocabulary.tokenise(values)
        self._waiting.append(_Tokenised(tokens, starts, values.tags, values.rows, by_row))
        self._waiting_tokens += len(tokens)

    def _analyse(self) -> tuple[list[_Tokenised], NDArray[np.uint8]]:
        """Returns the arguments of `_lay_out`."""
        self._analysis.catch_up()
        make_room(self._starts, self._rows + 1)
        make_room(self._lengths, self._rows)
        batches, self._waiting, self._waiting_tokens = self._waiting, [], 0
        return batches, tag_weights(self._schema)

    def _lay_out(self, batches: list[_Tokenised], weights: NDArray[np.uint8]) -> None:
        out = _Rows(self._tokens, self._starts, self._lengths)
        for batch in batches:
            room, end = len(batch.tokens) * 5 // 4 + len(batch.tags), _NO_ROOM
            while end == _NO_ROOM:
                make_room(self._tokens, self._laid_out + room)
                room, end = 2 * room, _lay_out(batch, self._analysis.analysed, weights, out)
            self._laid_out = end

    def finish(self) -> tuple[Forward, NDArray[np.uint32], NDArray[np.int64]]:
        """Also returns each row's length, and the stand-ins of pieces.py over their words."""
        self.wait()
        self._lay_out(*self._analyse())
        stems, stand_ins = self._analysis.finish()
        self._tokens.resize(self._laid_out, refcheck=False)
        forward = Forward(self._tokens, self._starts[: self._rows + 1], stems)
        del self._analysis, self._tokens, self._starts
        return forward, self._lengths[: self._rows], stand_ins
