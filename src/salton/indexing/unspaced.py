"""Cuts a piece of Chinese or Japanese further, since whole sentences seldom occur twice.

Common punctuation separates. A run of plain characters needs no analyser if no neighbour can change
it: each character is a word, and each two are a pair. All these characters take three bytes.
"""

from salton.indexing.cutting import is_alphanumeric
from salton.jit.compiler import inline, kernel
from salton.jit.spans import U8

CHARACTER_BYTES = 3
LOWEST_LEAD = 0xE2
_OTHER, _ALPHANUMERIC, _SEPARATOR, _PLAIN = range(4)


@inline
def _kind_at(piece: U8, place: int) -> int:
    lead = piece[place]
    if not LOWEST_LEAD <= lead < 0xF0:
        return _ALPHANUMERIC if is_alphanumeric(lead) else _OTHER
    code = (lead & 15) << 12 | (piece[place + 1] & 63) << 6 | piece[place + 2] & 63
    # `PLAIN_UNSPACED` but for Korean, whose runs are words too.
    if 0x4E00 <= code <= 0x9FFF or 0x3041 <= code <= 0x3096 or 0x30A1 <= code <= 0x30FA:
        return _PLAIN
    if 0x3000 <= code <= 0x3002 or 0x3008 <= code <= 0x3011 or 0x201C <= code <= 0x201D:
        return _SEPARATOR
    if 0xFF00 <= code < 0xFF20:  # The wide forms of ! ( ) , : ; ?
        return _SEPARATOR if 0x8C001302 >> (code & 31) & 1 else _OTHER
    return _PLAIN if code == 0x30FC else _SEPARATOR if code == 0x2014 or code == 0x2026 else _OTHER


@kernel
def next_cut(piece: U8, start: int) -> tuple[int, int, int]:
    """The end of what stays one piece, the end of a plain run after it, and where to go on."""
    place, before = start, _SEPARATOR
    while place < len(piece):
        kind, first = _kind_at(piece, place), place
        if kind == _SEPARATOR:
            return place, place, place + CHARACTER_BYTES
        if kind == _PLAIN:
            while place < len(piece) and _kind_at(piece, place) == _PLAIN:
                place += CHARACTER_BYTES
            if before != _OTHER and (place == len(piece) or _kind_at(piece, place) != _OTHER):
                return first, place, place
        else:
            place += 1
        before = _ALPHANUMERIC if kind == _ALPHANUMERIC else _OTHER
    return place, place, place
