"""Cuts text at the ASCII characters that cannot matter, as `indexing/cutting.py` does.

The pieces of a text have the same terms as the whole, so each distinct piece is analysed once. Most
are lower-case letters and digits, and are one word as they stand.
"""

import re

# Letters and digits, or digits, and all beyond ASCII. As a range, that is slow to compile.
_INSIDE = r"[^\x00-/:-@\[-`{-\x7f]"
_DIGIT = r"[^\x00-/:-\x7f]"
# A capital that says nothing: an initial, or a lone letter that starts a sentence.
_INITIAL = re.compile(rf"[A-Z](?<!{_INSIDE}.)(?<!'.)(?:(?=[a-z])|(?= )(?<!{_INSIDE}[ -].))")
_PIECE = re.compile(
    r'(?:[^\x00-"$-*,-/:-@\[-`{-\x7f]++'  # Inside, # or +.
    r"|(?=[',.][^ ])(?:"  # Only to fail sooner.
    rf"(?<={_INSIDE})'(?={_INSIDE})"
    rf"|(?<={_DIGIT}),(?={_DIGIT})"
    r"|(?<![A-Za-z.)\]])\.(?=[0-9])"
    rf"|(?<={_INSIDE})\.(?={_INSIDE})(?:(?<![A-Za-z0-9]{{3}}.)(?![A-Za-z0-9]{{3}})|(?=[^\0-\x7f]))"
    r"))+"
)


def lower_initials(text: str) -> str:
    """The text with only the capitals that may mean something, as in `vitamin A` and `WHO`."""
    return _INITIAL.sub(lambda found: found[0].lower(), text)


def pieces_of(text: str) -> list[str]:
    return _PIECE.findall(lower_initials(text))


def is_one_word(piece: str) -> bool:
    return piece.isascii() and piece.isalnum() and (piece.islower() or piece.isdigit())
