"""Cuts text into pieces, by the rules of `schema/analysis/pieces.py`."""

from salton.jit.bits import LANES, add_where, at_least, lowest_bit, shift_right
from salton.jit.compiler import inline, kernel
from salton.jit.lanes import equal_to
from salton.jit.spans import I64, U8, U16, U32
from salton.schema.fields import TAGS_PER_FIELD, WORDS
from salton.segment.postings import list_bits

_SPACE, _HYPHEN, _DOT, _COMMA, _APOSTROPHE, _PARENTHESIS, _BRACKET, _HASH, _PLUS = b" -.,')]#+"
_ZERO, _CAPITAL_A, _SMALL_A = b"0Aa"
# A byte's fate depends on so many neighbours at most, on either side.
_REACH = 3
_STEP = LANES - 2 * _REACH
_SETTLED = (1 << LANES - _REACH) - 1


@inline
def is_alphanumeric(byte: int) -> bool:
    return ((byte - _ZERO) & 0xFF < 10) | (((byte | 32) - _SMALL_A) & 0xFF < 26)


@inline
def _among(text: U8, start: int, lowest: int, count: int) -> int:
    return at_least(text, start, lowest) & ~at_least(text, start, lowest + count)


@inline
def _initials_and_signs(text: U8, start: int) -> tuple[int, int]:
    """Of 64 bytes: the capitals to lower, and the dots, commas and apostrophes to keep.

    Each name is a bit for each byte. `x << 1` says that the byte before is an x.
    """
    capital, small = _among(text, start, _CAPITAL_A, 26), _among(text, start, _SMALL_A, 26)
    digit, high = _among(text, start, _ZERO, 10), at_least(text, start, 128)
    space, dot = equal_to(text, start, _SPACE), equal_to(text, start, _DOT)
    apostrophe, letter = equal_to(text, start, _APOSTROPHE), capital | small
    plain = letter | digit
    inside = plain | high

    follows_word = (space | equal_to(text, start, _HYPHEN)) << 1 & inside << 2
    initials = capital & (small >> 1 | space >> 1 & ~follows_word) & ~((inside | apostrophe) << 1)

    between = inside << 1 & inside >> 1
    is_beside_long = plain << 1 & plain << 2 & plain << 3 | plain >> 2 & plain >> 3
    closing = dot | equal_to(text, start, _PARENTHESIS) | equal_to(text, start, _BRACKET)
    dots = between & (high >> 1 | ~is_beside_long) | digit >> 1 & ~((letter | closing) << 1)
    commas = equal_to(text, start, _COMMA) & between & ~(letter << 1 | letter >> 1)
    return initials, dot & dots | commas | apostrophe & between


@kernel
def fold_ascii(text: U8, folded: U8) -> None:
    """Lower initials, and zero what separates pieces. The text must end in padding."""
    for place in range(len(text)):
        byte = text[place]
        is_kept = is_alphanumeric(byte) | (byte >= 128) | (byte == _HASH) | (byte == _PLUS)
        folded[place] = byte if is_kept else 0
    settled = _SETTLED
    for start in range(0, len(text) - LANES, _STEP):
        initials, signs = _initials_and_signs(text, start)
        add_where(folded, start, initials & settled, _SMALL_A - _CAPITAL_A)
        signs, settled = signs & settled, _SETTLED & -1 << _REACH
        while signs:
            place, signs = start + lowest_bit(signs), signs & signs - 1
            folded[place] = text[place]


@kernel
def find_starts(folded: U8, starts: I64, tags: U16, tokens: U32, token_starts: U32) -> int:
    """Fill `tokens` with the place where each starts. A whole value is one token."""
    count = 0
    for value in range(len(tags)):
        first, end, carry = starts[value], starts[value + 1] - 1, 0
        if tags[value] & (TAGS_PER_FIELD - 1) != WORDS:
            tokens[count], count, end = first, count + 1, first
        for block in range(first, end, LANES):
            inside = at_least(folded, block, 1) & shift_right(-1, max(block + LANES - end, 0) & 63)
            count = list_bits(inside & ~(inside << 1 | carry), block, tokens, count)
            carry = shift_right(inside, 63)
        token_starts[value + 1] = count
    return count


@inline
def word_at(folded: U8, start: int) -> U8:
    stop = start + lowest_bit(~at_least(folded, start, 1))
    while folded[stop]:
        stop += lowest_bit(~at_least(folded, stop, 1))
    return folded[start:stop]
