"""Builds one segment. While Python reads a batch, threads tokenise and compress the one before."""

from collections import deque
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.indexing.clustering.contents import Arrange, Contents
from salton.indexing.columns import Columns
from salton.indexing.forward import ForwardBuilder
from salton.indexing.inversion import Inversion
from salton.indexing.parts import sorted_runs
from salton.indexing.pieces import tag_weights
from salton.indexing.vectors.writing import VectorWriter
from salton.indexing.vocabulary import Vocabulary
from salton.jit.memory import make_room, release_freed_memory
from salton.jit.threads import Inline, cores, workers
from salton.schema.bm25 import DEFAULT_B, DEFAULT_K1, norms_for
from salton.schema.fields import DEFAULT_CLUSTER_SIZE, ID, SPELLINGS, VALUES, Schema
from salton.segment.lexicon import fill_slots
from salton.segment.records import Shape
from salton.segment.store.writer import StoreWriter
from salton.storage.manifest import SegmentEntry
from salton.storage.paged import PagedWriter

# Peak bytes of memory while a segment is finished. A token takes 8, or 14 for `optimize`.
_TOKEN_COST, _TERM_COST, _KEY_BYTE_COST, _ROW_COST = 10, 80, 3, 40
_WORTH_THREADS = 2**18
_WORTH_TIDYING = 2**19
_MOST_THREADS = 4
# So many batches may wait for the store, which stalls while it learns a table.
_BATCHES_AHEAD = 6
_SLOTS_PER_TERM = 1.3


class SegmentBuilder:
    def __init__(self, file: PagedWriter, schema: Schema) -> None:
        self._schema = schema
        self._file = file
        self._store = StoreWriter(self._file)
        self._vocabulary = Vocabulary()
        self._forward = ForwardBuilder(self._vocabulary, schema)
        self._vectors = VectorWriter()
        self._row_after = np.zeros(0, np.uint32)  # By the term of an id: 1 + its row, or 0.
        self._rows = self._live_rows = self._footprint = 0
        self._threads = ThreadPoolExecutor(1 if cores() <= 2 else 2, "salton")
        self._store_thread = ThreadPoolExecutor(1, "salton")
        self._storing: deque[Future[None]] = deque()

    def __len__(self) -> int:
        return self._live_rows

    @property
    def footprint(self) -> int:
        """About the memory that finishing will take, for all but the latest batch."""
        return self._footprint

    def _measure(self) -> None:
        terms = len(self._vocabulary) * _TERM_COST + self._vocabulary.key_bytes * _KEY_BYTE_COST
        tokens = self._forward.token_count * _TOKEN_COST
        self._footprint = tokens + terms + self._rows * _ROW_COST + self._vectors.footprint

    def add(self, columns: Columns) -> None:
        """A later row with the same id takes the place of the earlier one."""
        with columns.vectors.left_out(self._vectors.counts):
            values, encoded = columns.values(), columns.for_store()
        self._vectors.add(columns.vectors, self._rows)
        np.add(values.rows, self._rows, out=values.rows)
        is_large = len(values.text) > _WORTH_THREADS
        self._wait_for_store(_BATCHES_AHEAD * is_large)
        storing = self._store_thread if is_large else Inline()
        self._storing.append(storing.submit(self._store.add, encoded))
        self._forward.wait()
        self._take_ids(columns.id_keys)
        self._measure()
        self._forward.add(values, self._threads if is_large else Inline())
        if not is_large:
            self._measure()

    def _id_tags(self, keys: list[bytes]) -> NDArray[np.uint16]:
        return np.full(len(keys), self._schema.fields[ID].tag(VALUES), np.uint16)

    def _take_ids(self, keys: list[bytes]) -> None:
        terms = self._vocabulary.number(keys, self._id_tags(keys))
        make_room(self._row_after, len(self._vocabulary))
        rows = np.arange(self._rows + 1, self._rows + len(keys) + 1, dtype=np.uint32)
        were_absent = self._row_after[terms] == 0
        np.maximum.at(self._row_after, terms, rows)
        self._live_rows += int(np.count_nonzero(were_absent & (self._row_after[terms] == rows)))
        self._rows += len(keys)

    def _id_terms(self, keys: list[bytes]) -> NDArray[np.int64]:
        self._forward.wait()
        make_room(self._row_after, len(self._vocabulary))
        return self._vocabulary.find(keys, self._id_tags(keys))

    def contains(self, keys: list[bytes]) -> NDArray[np.bool_]:
        terms = self._id_terms(keys)
        return self._row_after[terms] > 0

    def delete(self, keys: list[bytes]) -> int:
        terms = np.unique(self._id_terms(keys))
        deleted = int(np.count_nonzero(self._row_after[terms]))
        self._row_after[terms] = 0
        self._live_rows -= deleted
        return deleted

    def _wait_for_store(self, left: int = 0) -> None:
        while len(self._storing) > left:
            self._storing.popleft().result()

    def _tidy(self) -> None:
        if self._forward.token_count > _WORTH_TIDYING:
            release_freed_memory()

    def close(self) -> None:
        self._threads.shutdown()
        self._store_thread.shutdown(cancel_futures=True)
        self._tidy()
        self._file.close()

    def finish(self, arrange: Arrange, other_words: int, other_documents: int) -> SegmentEntry:
        """`other_words` and `other_documents` count the rest of the index, for its mean length."""
        self._forward.wait()
        self._measure()
        is_large = self._forward.token_count > _WORTH_THREADS // 4
        threads = min(cores(), _MOST_THREADS) if is_large else 1
        if threads == 1:
            self._wait_for_store()
        storing, sorting = (self._store_thread, self._threads) if threads > 1 else (Inline(),) * 2
        store_facts = storing.submit(self._store.finish)
        with workers(threads) as pool:
            vocabulary = self._vocabulary
            contents, stand_ins = self._contents(pool)
            sorted_terms = sorting.submit(vocabulary.sorted_terms)
            order, chosen_size, optimized = arrange(contents)
            cluster_size = self._schema.cluster_size or chosen_size or DEFAULT_CLUSTER_SIZE
            lengths = contents.lengths[order]
            words = int(lengths.sum())
            totals = words + other_words, len(order) + other_documents
            norms = norms_for(*totals, DEFAULT_K1, DEFAULT_B)
            shape = Shape(lengths, cluster_size.bit_length() - 1, *norms)
            inversion = Inversion(contents, stand_ins, order, vocabulary.tags, threads)
            del contents  # The inversion frees the tokens as soon as it can.
            terms = inversion.occurring(sorted_terms.result())
            del sorted_terms
            tags = vocabulary.tags[terms]
            lexicon = pool.submit(self._lexicon, terms, tags)
            self._wait_for_store()
            store_facts.result()
            if threads > 1:  # The disk catches up on the stored documents meanwhile.
                self._storing.append(storing.submit(self._file.sync))
            self._tidy()
            inverted, first_id = inversion.write(self._file, self._schema, terms, shape)
            sections, facts = lexicon.result()
        sections |= inverted | {"lengths": lengths}
        for name, content in sections.items():
            self._file.append(name, content)
        self._vectors.write(self._file, self._schema, order)
        self._wait_for_store()
        file = self._file.finish(
            **facts,
            **store_facts.result(),
            documents=len(order),
            first_id=first_id,
            cluster_bits=shape.cluster_bits,
            norm_base=shape.norm_base,
            norm_slope=shape.norm_slope,
            shortest=int(lengths.min()),
            longest=int(lengths.max()),
        )
        return SegmentEntry(
            file, len(order), len(order), words, cluster_size, self.footprint, optimized
        )

    def _contents(self, pool: Executor) -> tuple[Contents, NDArray[np.int64]]:
        rows = np.sort(self._row_after[self._row_after > 0]).astype(np.int64) - 1
        self._row_after = self._row_after[:0].copy()
        forward, lengths, stand_ins = self._forward.finish()
        self._vocabulary.close()
        self._tidy()
        weights = tag_weights(self._schema)[self._vocabulary.tags]
        names = self._vocabulary.find_stems, self._vocabulary.words
        size = self._schema.cluster_size
        return Contents(forward, rows, lengths, weights, *names, size, pool), stand_ins

    def _lexicon(
        self, terms: NDArray[np.int64], tags: NDArray[np.uint16]
    ) -> tuple[dict[str, Any], dict[str, int]]:
        keys = self._vocabulary.keys(terms)
        key_starts = np.zeros(len(terms) + 1, np.uint32)
        np.cumsum(self._vocabulary.key_sizes(terms), out=key_starts[1:])
        slots = np.zeros(int(_SLOTS_PER_TERM * len(terms)) + 1, np.uint32)
        term_bits, tag_count = len(terms).bit_length(), self._schema.tag_count
        fill_slots(keys, key_starts, tags, term_bits, slots)
        tag_starts = np.searchsorted(tags, np.arange(tag_count + 1, dtype=np.uint16))
        sections = {"tag_starts": tag_starts.astype(np.uint32), "key_starts": key_starts}
        facts = {"tag_count": tag_count, "term_bits": term_bits, "slot_count": len(slots)}
        runs = sorted_runs(keys, key_starts[tag_starts[SPELLINGS] : tag_starts[SPELLINGS + 1] + 1])
        facts["run_count"] = len(runs)
        return sections | {"keys": keys, "slots": slots, "parts": runs}, facts
