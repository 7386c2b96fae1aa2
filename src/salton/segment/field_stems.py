"""How a segment's stems and lengths divide among its default fields, if it has several.

    field_numbers   uint32: the number of the largest field, then those of the others
    field_stems     uint32: the stems that occur outside the largest field, then LENGTHS
    field_starts    uint32: where each one's run starts, then that of the lengths, then the end
    field_runs      variable-length numbers, low 7 bits first. A stem's run has an entry for each
                    occurrence outside the largest field: the distance from the document before,
                    shifted left by `slot_bits`, plus the field's place among the others. In the
                    run of lengths, the field's number of words follows each entry.

What the largest field holds is not stored: it is the rest of a stem's frequency, or of a length.
"""

from salton.jit.compiler import inline
from salton.jit.spans import U8

NUMBERS, RUN_STEMS, STARTS, RUNS = "field_numbers", "field_stems", "field_starts", "field_runs"
LENGTHS = 2**32 - 1
_MORE = 0x80


def slot_bits(others: int) -> int:
    return max(others - 1, 0).bit_length()


@inline
def write_varint(runs: U8, offset: int, number: int) -> int:
    """Returns the offset after it."""
    while number >= _MORE:
        runs[offset] = number & 0x7F | _MORE
        offset, number = offset + 1, number >> 7
    runs[offset] = number
    return offset + 1


@inline
def read_varint(runs: U8, offset: int) -> tuple[int, int]:
    """The number, and the offset after it."""
    number = shift = 0
    while runs[offset] >= _MORE:
        number, shift, offset = number | (runs[offset] & 0x7F) << shift, shift + 7, offset + 1
    return number | runs[offset] << shift, offset + 1
