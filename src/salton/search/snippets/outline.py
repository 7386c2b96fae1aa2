"""A text as one byte a character, in which a word can be looked for without analysing the rest.

Any separator becomes a space. A letter or digit becomes the ASCII character that it folds to, or
a byte from 128 up. So a run without spaces is one word, unless it holds `UNUSUAL`, which stands for
any character that only the analyser can classify.
"""

import re
from functools import cache
from itertools import chain
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from salton.schema.analysis.extras import APOSTROPHES
from salton.schema.analysis.folding import fold
from salton.schema.analysis.words import PLAIN_UNSPACED

UNUSUAL = b"?"
# A dot stands for a character that can only matter if no space follows it.
_SIGNS = dict.fromkeys("+#", "?") | dict.fromkeys(f".,)]．{APOSTROPHES}", ".")
_ASCII = bytes(
    ord(character.lower() if character.isalnum() else _SIGNS.get(character, " "))
    for character in map(chr, range(128))
).ljust(256)
_ALPHABETS = range(0x80, 0x500), range(0x1E00, 0x1F00)  # Latin, Greek and Cyrillic.
# Those of their letters that are one letter in every normal form.
_HEBREW_AND_ARABIC = frozenset(
    chain(range(0x5D0, 0x5EB), range(0x620, 0x640), range(0x641, 0x64B), range(0x679, 0x6D4))
)
_GREEK = range(0x370, 0x400)  # Its letters part from others, and have names.
_PUNCTUATION = [0x60C, 0x61F], range(0x2000, 0x2060), range(0x3000, 0x3020), range(0xFF04, 0xFF20)
_UNSPACED = b"*"


def _is_letter(text: str) -> bool:
    if len(text) != 1:
        return False
    code = ord(text)
    is_known = any(code in each for each in _ALPHABETS) and code not in _GREEK
    return code in _HEBREW_AND_ARABIC or (is_known and category(text) in ("Ll", "Lu"))


def _outlined(character: str) -> int:
    if category(character)[0] in "PZ":
        return ord(_SIGNS.get(character, " "))
    folded = fold(character) if _is_letter(character) else ""
    if len(folded) == 1 and folded.isascii():
        return ord(folded)
    return ord(folded) & 127 | 128 if _is_letter(folded) else ord(UNUSUAL)


@cache
def _table() -> NDArray[np.uint8]:
    """By code point. The last entry also stands for all that follow."""
    table = np.frombuffer(bytearray(_ASCII[:128].ljust(2**16, UNUSUAL)), np.uint8)
    for code in chain(*_ALPHABETS, _HEBREW_AND_ARABIC, *_PUNCTUATION):
        table[code] = _outlined(chr(code))
    every = np.arange(len(table), dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    for run in re.finditer(f"[{PLAIN_UNSPACED}]+", every):
        table[run.start() : run.end()] = ord(_UNSPACED)
    return table


def outline_table(is_ascii: bool) -> bytes:
    """Each code point's byte before dots are settled, with `*` for unspaced scripts."""
    return _ASCII[:128] if is_ascii else _table().tobytes()


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def _settled(outline: bytes) -> bytes:
    return outline.replace(b". ", b"  ").replace(b". ", b"  ").replace(b".", UNUSUAL)


def outline_of(text: str, wanted: str | None = None) -> bytes:
    """Given the `wanted` characters, other words of Chinese and Japanese may become spaces."""
    if text.isascii():
        return _settled(text.encode().translate(_ASCII))
    codes = _codes(text)
    outline = _table().take(codes, mode="clip")
    if wanted is not None and _UNSPACED in outline.tobytes():
        unwanted = outline == ord(_UNSPACED)
        # A mark would make it another word, and without it a dot might start a number.
        unwanted[:-1] &= (outline[1:] != ord(UNUSUAL)) & (outline[1:] != ord("."))
        if not wanted.isascii():
            unwanted &= ~np.isin(codes, _codes(wanted))
        outline[unwanted] = ord(" ")
    return _settled(outline.tobytes().replace(_UNSPACED, UNUSUAL))
