"""The lexicon: every term of a segment, sorted by tag and then by the bytes of its key.

tag_starts  uint32 first term of each tag, and the number of terms
key_starts  uint32 offset of each key, and of their end
keys        the keys, one after another
slots       uint32 hash table with linear probing: 0, or 1 + a term in the low `term_bits`
            bits under some bits of its hash
"""

import numpy as np

from salton.jit.bits import eight_bytes, prefetch, shift_right, swap_bytes
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import U8, U16, U32, Records, address_of, span_at
from salton.segment.handle import Handle, read, read_number
from salton.segment.numbering import local_of, segment_of

MISSING = -1
# Keys are read eight bytes at a time, so a buffer of keys ends with this much padding.
KEY_PADDING = bytes(8)
_LINES_BEFORE, _LINES_AHEAD = 2, 6
LOOKUP_STAGES = 3
_HINTED_SLOTS = 4
_MIXER = 0x2545F4914F6CDD1D


@inline
def key_word(key: U8, start: int) -> int:
    """Eight bytes of a key, with zeros past its end."""
    padded = span_at(address_of(key), len(key) + 8, np.uint8)
    spare_bits = 32 - 4 * min(len(key) - start, 8)
    return eight_bytes(padded, start) & shift_right(shift_right(-1, spare_bits), spare_bits)


@inline
def key_hash(tag: int, key: U8) -> int:
    mixed = (key_word(key, 0) ^ (tag << 20 | len(key)) * _MIXER) * _MIXER
    start = 8
    while start < len(key):
        mixed = (mixed ^ shift_right(mixed, 32) ^ key_word(key, start)) * _MIXER
        start += 8
    return (mixed ^ shift_right(mixed, 32)) * _MIXER


@inline
def home_slot(mixed: int, slot_count: int) -> int:
    return shift_right(mixed, 33) * slot_count >> 31


@kernel
def compare_keys(left: U8, right: U8) -> int:
    """Below, at or above zero, as `left` sorts before, with or after `right`."""
    start = 0
    while start < len(left) and start < len(right):
        ours, theirs = key_word(left, start), key_word(right, start)
        if ours != theirs:
            return 1 if swap_bytes(ours) ^ (-1 << 63) > swap_bytes(theirs) ^ (-1 << 63) else -1
        start += 8
    return len(left) - len(right)


@inline
def _fingerprint(mixed: int, term_bits: int) -> int:
    return (mixed & 0xFFFFFFFF) >> term_bits


@entry
def fill_slots(keys: U8, key_starts: U32, tags: U16, term_bits: int, slots: U32) -> None:
    for term in range(len(tags)):
        mixed = key_hash(tags[term], keys[key_starts[term] : key_starts[term + 1]])
        slot = home_slot(mixed, len(slots))
        while slots[slot]:
            slot = slot + 1 if slot + 1 < len(slots) else 0
        slots[slot] = _fingerprint(mixed, term_bits) << term_bits | term + 1


@kernel
def key_of(segment: Handle, term: int) -> U8:
    ends = read(segment, segment.key_starts + 4 * term, 2, np.uint32)
    return read(segment, segment.keys + ends[0], ends[1] - ends[0], np.uint8)


@kernel
def first_term(segment: Handle, tag: int) -> int:
    """Tags of fields that came after the segment have no terms."""
    return read_number(segment, segment.tag_starts, min(tag, segment.tag_count))


@inline
def key_at(segments: Records[Handle], tag: int, term: int) -> U8:
    """The key of a reference to a term, which counts from the tag's first. A hit is one."""
    segment = segments[segment_of(term)]
    return key_of(segment, first_term(segment, tag) + local_of(term))


@inline
def _unverified_number(segment: Handle, section: int, index: int) -> int:
    number: int = span_at(segment.address + section + 4 * index, 1, np.uint32)[0]
    return number


@kernel
def expect_term(segment: Handle, tag: int, key: U8, stage: int) -> None:
    """Start loading what `find_term` will read. Take all keys through each stage in turn, and
    their waits for memory overlap. These are only hints, so nothing is verified."""
    mixed = key_hash(tag, key)
    slot = home_slot(mixed, segment.slot_count)
    if stage == 0:
        prefetch(segment.address + segment.slots + 4 * slot)
        return
    held, low = 0, _fingerprint(mixed, segment.term_bits) << segment.term_bits
    # Backwards and without a branch, which would wait for the slots and hold up the next key.
    for step in range(_HINTED_SLOTS - 1, -1, -1):
        other = _unverified_number(segment, segment.slots, slot + step) ^ low
        held = held if other >> segment.term_bits else other
    term = max(min(held, first_term(segment, segment.tag_count)) - 1, 0)
    if stage == 1:
        prefetch(segment.address + segment.key_starts + 4 * term)
        prefetch(segment.address + segment.records + 4 * term)
        return
    key_start = _unverified_number(segment, segment.key_starts, term)
    record = _unverified_number(segment, segment.records, term)
    prefetch(segment.address + segment.keys + key_start)
    prefetch(segment.address + segment.postings + 4 * record)


@kernel
def find_term(segment: Handle, tag: int, key: U8) -> int:
    first, end = first_term(segment, tag), first_term(segment, tag + 1)
    mixed = key_hash(tag, key)
    slot = home_slot(mixed, segment.slot_count)
    while first < end:
        held = read_number(segment, segment.slots, slot)
        if held == 0:
            break
        term = (held & (1 << segment.term_bits) - 1) - 1
        likely = held >> segment.term_bits == _fingerprint(mixed, segment.term_bits)
        if likely and first <= term < end:
            # Its record is wanted next, and can come from memory together with its key.
            record = segment.postings + 4 * read_number(segment, segment.records, term)
            for line in range(-_LINES_BEFORE, _LINES_AHEAD):
                prefetch(segment.address + record + 64 * line)
            if compare_keys(key_of(segment, term), key) == 0:
                return term
        slot = slot + 1 if slot + 1 < segment.slot_count else 0
    return MISSING


@kernel
def first_term_from(segment: Handle, tag: int, key: U8) -> int:
    """The first term of a tag whose key is not before `key`, or the end of the tag."""
    low, high = first_term(segment, tag), first_term(segment, tag + 1)
    while low < high:
        middle = (low + high) >> 1
        if compare_keys(key_of(segment, middle), key) < 0:
            low = middle + 1
        else:
            high = middle
    return low


# MessagePack heads with a 32-bit size. Its decoder is the fastest way to many Python objects.
AS_TEXT, AS_LIST = 0xDB, 0xDD


@inline
def pack_head(packed: U8, offset: int, marker: int, size: int) -> int:
    packed[offset] = marker
    span_at(address_of(packed[offset + 1 : offset + 5]), 1, np.uint32)[0] = swap_bytes(size << 32)
    return offset + 5


@inline
def copy_key(target: U8, offset: int, key: U8) -> int:
    """Writes up to eight bytes past the copy. Returns the offset after it."""
    words = span_at(address_of(target[offset : offset + len(key) + 8]), len(key) + 8 >> 3, np.int64)
    words[0] = key_word(key, 0)
    start = 8
    while start < len(key):
        words[start >> 3] = key_word(key, start)
        start += 8
    return offset + len(key)
