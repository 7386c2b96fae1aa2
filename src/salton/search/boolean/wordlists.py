"""The index's own words: those that fit a pattern, and how many documents have each."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill
from salton.jit.bits import LINE_WORDS, count_bits
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U32, Records
from salton.search.boolean.plan import NOTHING
from salton.segment.handle import Handle, lines_for
from salton.segment.lexicon import KEY_PADDING, MISSING, find_term
from salton.segment.lookup import keys_at
from salton.segment.numbering import local_of, reference, segment_of
from salton.segment.postings import (
    allowed_part,
    bit_at,
    bitmap_at,
    count_within,
    listed_documents,
    open_term,
    set_bit,
)
from salton.segment.reader import Bitmap, Snapshot

# References to terms.
Terms = NDArray[np.int64]
_FIRST_TAG = 0


@inline
def _add_bitmap(bitmap: I64, allowed: I64, seen: I64) -> int:
    """Returns how many allowed documents are new to `seen`, as `_add_list` does."""
    count = 0
    for word in range(len(bitmap)):
        count += count_bits(bitmap[word] & ~seen[word] & (allowed[word] if len(allowed) else -1))
        seen[word] |= bitmap[word]
    return count


@inline
def _add_list(listed: U32, allowed: I64, seen: I64) -> int:
    count = 0
    for place in range(len(listed)):
        if not len(allowed) or bit_at(allowed, listed[place]):
            count += 1 - bit_at(seen, listed[place])
            set_bit(seen, listed[place])
    return count


@kernel
def _documents_with(
    segment: Handle, tags: I64, key: U8, allowed: I64, seen: I64, arena: I64
) -> int:
    """How many allowed documents have the key under any tag. `seen` is zeros before and after."""
    terms, found = take(arena, len(tags), np.int64), 0
    for index in range(len(tags)):
        terms[found] = find_term(segment, tags[index], key)
        found += terms[found] != MISSING
    if found == 1:
        return count_within(segment, terms[0], allowed, arena)
    count, mark, has_bitmap = 0, arena[0], False
    for index in range(found):
        record = open_term(segment, terms[index])
        if record.bitmap:
            bitmap = bitmap_at(segment.address + record.bitmap, segment.documents)
            count, has_bitmap = count + _add_bitmap(bitmap, allowed, seen), True
            spend(arena, len(bitmap))
        else:
            count += _add_list(listed_documents(segment, record, arena), allowed, seen)
            arena[0] = mark
    if has_bitmap:
        fill(seen, 0)
    for index in range(0 if has_bitmap else found):
        listed = listed_documents(segment, open_term(segment, terms[index]), arena)
        for place in range(len(listed)):
            seen[listed[place] >> 6] = 0
        arena[0] = mark
    return count


@entry
def _count_documents(
    arena: I64, segments: Records[Handle], tags: I64, keys: U8, starts: I64, only: I64, counts: I64
) -> int:
    fill(counts, 0)
    for place in range(len(segments)):
        reset(arena)
        segment = segments[place]
        allowed = allowed_part(segment, only)
        seen = take(arena, LINE_WORDS * lines_for(segment.documents), np.int64)
        fill(seen, 0)
        mark = arena[0]
        for index in range(len(counts)):
            key = keys[starts[index] : starts[index + 1]]
            counts[index] += _documents_with(segment, tags, key, allowed, seen, arena)
            arena[0] = mark
    return 0


@entry
def _list_sizes(arena: I64, segments: Records[Handle], terms: I64, sizes: I64) -> int:
    for index in range(len(terms)):
        sizes[index] = open_term(segments[segment_of(terms[index])], local_of(terms[index])).size
    return 0


def document_counts(
    snapshot: Snapshot, tags: Sequence[int], words: Iterable[str], only: Bitmap | None = None
) -> dict[str, int]:
    """How many live documents, or how many of `only`, have each word under any of the tags."""
    given = list(words)
    keys = [word.encode() for word in given]
    starts, counts = np.cumsum([0, *map(len, keys)]), np.empty(len(keys), np.int64)
    joined, allowed = b"".join([*keys, KEY_PADDING]), NOTHING if only is None else only
    snapshot.run(_count_documents, np.array(tags, np.int64), joined, starts, allowed, counts)
    return dict(zip(given, counts.tolist(), strict=True))


def _by_size(snapshot: Snapshot, table: NDArray[np.uint32]) -> Iterable[tuple[Terms, Terms]]:
    """For each segment, its terms of a table and the sizes of their lists, longest first."""
    for place in range(len(snapshot.segments)):
        terms = reference(place, table[table[place] : table[place + 1]].astype(np.int64))
        sizes = np.empty_like(terms)
        snapshot.run(_list_sizes, terms, sizes)
        order = (-sizes).argsort()
        yield terms[order], sizes[order]


def commonest(
    snapshot: Snapshot,
    tables: dict[int, NDArray[np.uint32]],
    k: int | None = None,
    only: Bitmap | None = None,
) -> dict[str, int]:
    """The `k` words, or all, that most documents have, among a TERMS table for each tag.

    Words are counted from the longest lists down, until the lists that are left could not together
    reach the k-th count (Fagin's threshold algorithm). Ties are in alphabetical order.
    """
    lists = [each for table in tables.values() for each in _by_size(snapshot, table)]
    counts: dict[str, int] = {}
    done, depth = 0, sum(map(len, tables.values())) if k is None else k + 1
    while lists and k != 0:
        terms = np.concatenate([terms[done:depth] for terms, _ in lists])
        words = set(keys_at(snapshot, _FIRST_TAG, terms, as_text=True)).difference(counts)
        counts |= document_counts(snapshot, list(tables), words, only)
        lists = [(terms, sizes) for terms, sizes in lists if len(terms) > depth]
        unseen = sum(int(sizes[depth]) for _, sizes in lists)
        if k is not None and sum(count > unseen for count in counts.values()) >= k:
            break
        done, depth = depth, 4 * depth
    best = sorted(sorted(counts), key=counts.__getitem__, reverse=True)[:k]
    return {word: counts[word] for word in best if counts[word]}
