"""The parts of identifiers, such as `user` and `userby` in getUserById.

An identifier is one term among the spellings, and its key says where its parts end
(schema/analysis/identifiers.py). The section `parts` lists every run of parts, in the order of the
runs' letters. Each is a uint32: the identifier's place among the spellings, then three bits for
its first part and three for its last.
"""

from salton.jit.compiler import inline, kernel
from salton.jit.spans import U8
from salton.schema.analysis.identifiers import END_OFFSET
from salton.schema.fields import SPELLINGS
from salton.segment.handle import Handle, read_number
from salton.segment.lexicon import compare_keys, first_term, key_of

_PART_BITS = 3
_PART_MASK = (1 << _PART_BITS) - 1
_SPACE = ord(" ")


@inline
def pack_run(spelling: int, first: int, last: int) -> int:
    return (spelling << _PART_BITS | first) << _PART_BITS | last


@inline
def count_parts(key: U8) -> int:
    count = 0
    while key[count + 1] != _SPACE:
        count += 1
    return count


@inline
def word_in(key: U8) -> U8:
    """The whole identifier, in lower case."""
    return key[count_parts(key) + 2 :]


@inline
def run_in(key: U8, first: int, last: int) -> U8:
    return word_in(key)[key[first] - END_OFFSET if first else 0 : key[last + 1] - END_OFFSET]


@inline
def identifier_of(segment: Handle, run: int) -> int:
    """The term that has the run with this place in `parts`."""
    packed = read_number(segment, segment.parts, run)
    return first_term(segment, SPELLINGS) + (packed >> 2 * _PART_BITS)


@kernel
def letters_of(segment: Handle, run: int) -> U8:
    packed, key = (
        read_number(segment, segment.parts, run),
        key_of(segment, identifier_of(segment, run)),
    )
    return run_in(key, packed >> _PART_BITS & _PART_MASK, packed & _PART_MASK)


@kernel
def first_run_from(segment: Handle, letters: U8) -> int:
    """The first run that is not before `letters`, or the number of runs."""
    low, high = 0, segment.run_count
    while low < high:
        middle = (low + high) >> 1
        if compare_keys(letters_of(segment, middle), letters) < 0:
            low = middle + 1
        else:
            high = middle
    return low
