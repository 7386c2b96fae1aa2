"""Sorts terms by their keys, four bytes at a time, so that only whole numbers are compared."""

from salton.jit.arena import reset
from salton.jit.arrays import sort
from salton.jit.bits import prefetch, shift_right, swap_bytes
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, U32, address_of
from salton.segment.lexicon import key_word

# An item is four bytes of a key, how many it has from there on (five at most), and its term.
_STEP, _TERM_BITS = 4, 28
_TERM_MASK = (1 << _TERM_BITS) - 1
_AHEAD = 16


@inline
def _item(key: U8, term: int) -> int:
    head = shift_right(swap_bytes(key_word(key, 0)), 64 - 8 * _STEP)
    return (head << 3 | min(len(key), _STEP + 1)) << _TERM_BITS | term


@kernel
def _sort_at(arena: I64, keys: U8, starts: U32, items: I64, depth: int) -> None:
    """Order items whose keys agree in their first `depth` bytes, by the next few."""
    differences = 0
    for place in range(len(items)):
        far, near = min(place + 2 * _AHEAD, len(items) - 1), min(place + _AHEAD, len(items) - 1)
        prefetch(address_of(starts) + 4 * (items[far] & _TERM_MASK))
        prefetch(address_of(keys) + starts[items[near] & _TERM_MASK] + depth)
        term = items[place] & _TERM_MASK
        items[place] = _item(keys[starts[term] + depth : starts[term + 1]], term)
        differences |= items[place] ^ items[0]
    if differences >> _TERM_BITS:
        sort(items, arena)


@entry
def sort_by_key(arena: I64, keys: U8, starts: U32, terms: I64, depths: U32) -> int:
    """Sort terms with distinct keys in place. `depths` is scratch, one for each, all zeros.

    It comes to hold, where a run of terms starts, how many bytes their keys share. The loop sorts
    the first run, which splits it, and moves on once a term is alone in its run.
    """
    reset(arena)
    place = 0
    while place < len(terms):
        end = place + 1
        while end < len(terms) and not depths[end]:
            end += 1
        if end - place == 1:
            terms[place] &= _TERM_MASK
            place = end
            continue
        depth = depths[place]
        _sort_at(arena, keys, starts, terms[place:end], depth)
        for later in range(place + 1, end):
            depths[later] = (depth + _STEP) * ((terms[later] ^ terms[later - 1]) >> _TERM_BITS != 0)
        depths[place] = depth + _STEP
    return 0
