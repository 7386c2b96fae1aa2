"""The parts of identifiers such as getUserById. Only `find` looks for them."""

import re
from itertools import accumulate

# Identifiers are listed among the spellings, after a character that starts no word.
PART_MARK = "^"
# A part's end is written as the character with this code more.
END_OFFSET = ord("0")
# A longer word, or one of more parts, is encoded data.
LONGEST_IDENTIFIER, MOST_PARTS = 64, 8
has_hump = re.compile(r"[a-z][A-Z]|[A-Z0-9][A-Z][a-z]{2}").search
_ascii_words = re.compile(rf"(?<![^\W_])[A-Za-z0-9]{{3,{LONGEST_IDENTIFIER}}}(?![^\W_])").findall
_parts = re.compile(r"[A-Z]?[a-z]+|[A-Z]+s?(?![a-z])|[0-9]+").findall


def part_keys(text: str) -> list[str]:
    """A key for each identifier, with the ends of its parts: "^379; getuserbyid"."""
    keys = []
    for word in filter(has_hump, _ascii_words(text)):
        if len(parts := _parts(word)) <= MOST_PARTS:
            ends = "".join(chr(END_OFFSET + end) for end in accumulate(map(len, parts)))
            keys.append(f"{PART_MARK}{ends} {word.lower()}")
    return keys
