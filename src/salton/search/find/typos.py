"""The index's words that a typed word may have been meant for.

A trie is walked with a bit-parallel Levenshtein automaton, which also takes swaps. A state has a
byte for each number of edits. In it, bit `2 + n` says that the characters read so far can be made
into the typed word's start of `n` characters more. Three further bytes hold the half-done swaps.
"""

import re

import numpy as np

from salton.jit.arena import ArenaFullError, reset, spend, take, unused
from salton.jit.arrays import fill
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import I64, U8, Records
from salton.schema.fields import WORDS
from salton.search.boolean.edits import characters_of
from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.boolean.wordlists import commonest
from salton.search.find.counting import filled
from salton.search.find.tries import Trie, ends_word, is_leaf, trie_in, tries_of
from salton.segment.handle import Handle
from salton.segment.lexicon import key_of
from salton.segment.lookup import keys_at
from salton.segment.numbering import local_of, reference, segment_of
from salton.segment.postings import allowed_part, count_within
from salton.segment.reader import Bitmap, Snapshot

_ROW = 3
_MOST_EDITS = 2
_BAND = 2 * _MOST_EDITS + 1
_EACH_BYTE = 0x010101
_SWAPS, _LONGEST_CHARACTER, _NODE_WORK = 24, 4, 8


@inline
def _with_deletions(state: int, edits: int) -> int:
    state |= state << 9
    return (state | state << 9) & _EACH_BYTE * ((1 << _BAND) - 1) & (256 << 8 * edits) - 1


@inline
def _step(state: int, character: int, near: I64, edits: int) -> int:
    """`near` starts with the typed characters that the band's bits stand before."""
    equal = 0
    for place in range(_BAND):
        equal |= _EACH_BYTE * (near[place] == character) << place
    swapping, state = state >> _SWAPS, state & 2**_SWAPS - 1
    reached = _with_deletions(
        state & equal | (state | state >> 1) << 8 | swapping & equal << 1, edits
    )
    return reached and reached | (state & equal >> 1 & 0xFFFF) << 8 + _SWAPS


@inline
def _hopeful(state: int, near: I64, edits: int) -> int:
    """A bit for the last six bits of each character that may come next."""
    if state & (1 << 8 * edits) - 1:
        return -1
    places, characters = state >> 8 * edits | state >> 8 * edits + _SWAPS + 1, 0
    for place in range(_BAND):
        characters |= (places >> place & 1) << (near[place] & 63)
    return characters


@inline
def _is_whole(character: int) -> bool:
    """Whether these bytes of UTF-8 are all of a character's."""
    is_short = character < 0x80 or 0xC000 <= character < 0xE000
    return is_short or 0xE00000 <= character < 0xF00000 or character >= 0xF0000000


@inline
def _fits(state: int, lacking: int) -> bool:
    """`lacking` is the typed characters less those that have been read."""
    return abs(lacking) <= _MOST_EDITS and state >> lacking + _MOST_EDITS & _EACH_BYTE != 0


@kernel
def _similar_terms(
    segment: Handle, trie: Trie, word: U8, edits: int, by_start: bool, arena: I64
) -> I64:
    """For each fitting term: the size of its key << 32 | the term.

    With `by_start`, it is enough that the key's start fits. Each shortest such start is given once,
    with its own size.
    """
    typed = characters_of(word, arena)
    near = take(arena, len(typed) + 2 * _BAND, np.int64)
    fill(near, -1)
    for place in range(len(typed)):
        near[place + _MOST_EDITS] = typed[place]
    # For each depth of the path: the nodes left there, and what had been read before them.
    deepest = _LONGEST_CHARACTER * (len(typed) + _BAND)
    nodes, ends = take(arena, deepest, np.int64), take(arena, deepest, np.int64)
    states, counts = take(arena, deepest, np.int64), take(arena, deepest, np.int64)
    halves = take(arena, deepest, np.int64)
    nodes[0], ends[0], counts[0], halves[0] = trie.children[0], trie.children[1], 0, 0
    states[0] = _with_deletions(1 << _MOST_EDITS, edits)
    found, count, depth = unused(arena), 0, 0
    while depth >= 0:
        node, end, read, state = nodes[depth], ends[depth], counts[depth], 0
        before, half, own = states[depth], halves[depth] << 8, near[read:]
        spend(arena, _NODE_WORK * (end - node))
        hopeful = _hopeful(before, own, edits)
        while node < end and not state:
            character = half | trie.labels[node]
            if character < 0x80 and not hopeful >> (character & 63) & 1:
                node += 1
                continue
            state = _step(before, character, own, edits) if _is_whole(character) else before
            if edits > 1 and not read and character != typed[0] and _is_whole(character):
                state = 0
            node += 1
        if not state:
            depth -= 1
            continue
        nodes[depth], node, size = node, node - 1, depth + 1
        half = 0 if _is_whole(character) else character
        read += not half
        fits = not half and _fits(state, len(typed) - read)
        if is_leaf(trie, node):
            key = key_of(segment, trie.terms[node])
            while state and size < len(key) and read <= len(typed) + edits:
                if by_start and fits:
                    break
                half, size = half << 8 | key[size], size + 1
                if _is_whole(half):
                    is_barred = edits > 1 and not read and half != typed[0]
                    state = 0 if is_barred else _step(state, half, near[read:], edits)
                    half, read = 0, read + 1
                    fits = _fits(state, len(typed) - read)
            fits = fits and (by_start or size == len(key))
        elif not (by_start and fits):
            fits = fits and ends_word(trie, node)
            if read < len(typed) + edits:
                depth += 1
                nodes[depth], ends[depth] = trie.children[node], trie.children[node + 1]
                states[depth], counts[depth], halves[depth] = state, read, half
        if fits:
            if count == len(found):
                raise ArenaFullError()
            found[count], count = reference(size, trie.terms[node]), count + 1
    return take(arena, count, np.int64)


@entry
def _similar(
    arena: I64,
    segments: Records[Handle],
    tries: I64,
    word: U8,
    edits: int,
    by_start: bool,
    wall: I64,
    out: I64,
) -> int:
    """Rows of a term, the size of the part that fits, and its documents within the wall."""
    size = 0
    for number in range(len(segments)):
        reset(arena)
        segment = segments[number]
        within = allowed_part(segment, wall)
        for field in range(segment.default_count):
            trie = trie_in(segment, tries, field)
            found = _similar_terms(segment, trie, word, edits, by_start, arena)
            for index in range(len(found)):
                term = local_of(found[index])
                count = 1 if by_start else count_within(segment, term, within, arena)
                if count and size + _ROW <= len(out):
                    out[size], out[size + 1] = reference(number, term), segment_of(found[index])
                    out[size + 2] = count
                size += _ROW * (count > 0)
    return size


def similar_words(
    snapshot: Snapshot, word: str, edits: int, by_start: bool, wall: Bitmap
) -> dict[str, int]:
    """Words within so many edits, each with its documents in the wall, added up over fields.

    Two edits must leave the first letter alone. With `by_start`, the result is the starts of words
    that fit. Those are only somewhere to look, so nothing is counted.
    """
    rows = filled(snapshot, _similar, tries_of(snapshot), word.encode(), edits, by_start, wall)
    if not len(rows):
        return {}
    counts: dict[str, int] = {}
    keys = keys_at(snapshot, 0, rows[::_ROW].copy(), as_text=False)
    numbers = rows.tolist()
    for key, size, count in zip(keys, numbers[1::_ROW], numbers[2::_ROW], strict=True):
        text = key[:size].decode()
        counts[text] = counts.get(text, 0) + count
    return counts


def codes_around(snapshot: Snapshot, code: str, wall: Bitmap) -> dict[str, int]:
    """Longer words that have the code between a letter and a digit: 1000xm5 for xm5."""
    before, after = (r"\d" if end.isdigit() else r"[^\W\d]" for end in (code[0], code[-1]))
    has_part = re.compile(f"(?<!{before}){re.escape(code)}(?!{after})").search
    tags = [field.tag(WORDS) for field in snapshot.schema.searched]
    tables = {tag: expanded_terms(snapshot, Expansion(tag, f"*{code}*", None)) for tag in tags}
    counts = commonest(snapshot, tables, None, wall if len(wall) else None)
    return {word: count for word, count in counts.items() if has_part(word)}
