"""From ids and hits to documents, and from terms and hits back to their keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from salton.jit.arena import per_thread, reset, take
from salton.jit.bits import prefetch, swap_bytes
from salton.jit.compiler import entry, inline, kernel
from salton.jit.interpreter import decref, incref, made, new_bytes, new_int, new_text, set_list_item
from salton.jit.spans import I64, U8, Object, Records, address_of, span_at
from salton.jit.texts import substring
from salton.schema.fields import KnownField
from salton.schema.keys import key_number, number_key
from salton.schema.values import native
from salton.segment.handle import Handle
from salton.segment.lexicon import (
    KEY_PADDING,
    MISSING,
    find_term,
    first_term,
    key_of,
    key_word,
)
from salton.segment.numbering import (
    GlobalDocuments,
    Hits,
    document_base,
    local_of,
    reference,
    segment_of,
)
from salton.segment.postings import is_live, listed_documents, open_term
from salton.segment.reader import KERNEL_ERRORS, Snapshot

_BYTES, _TEXTS, _INTEGERS = range(3)
# A double with this exponent is its fraction, as a whole number.
_FRACTION_BITS, _WHOLE_EXPONENT = 52, 1075
_HIGH_BITS = int.from_bytes(b"\x80" * 8, signed=True)


@entry
def _find_ids(
    arena: I64, segments: Records[Handle], tag: int, keys: U8, starts: I64, found: I64
) -> int:
    for index in range(len(starts) - 1):
        found[2 * index] = found[2 * index + 1] = MISSING
        for number in range(len(segments)):
            segment = segments[number]
            term = find_term(segment, tag, keys[starts[index] : starts[index + 1]])
            if term != MISSING:
                reset(arena)
                document = listed_documents(segment, open_term(segment, term), arena)[0]
                if is_live(segment, document):
                    found[2 * index] = reference(number, term - first_term(segment, tag))
                    found[2 * index + 1] = document_base(segment) + document
    return 0


def id_key(field: KnownField | None, given: Any) -> bytes:
    """An id's key. What cannot be an id of this index gets the empty key, which no id has."""
    given = native(given)
    if field and field.kind == "text" and type(given) is str:
        return given.encode(errors="surrogatepass")
    if field and field.kind == "number" and type(given) is int and given.bit_length() < 1024:
        return number_key(given)
    return b""


def find_ids(snapshot: Snapshot, keys: list[bytes]) -> NDArray[np.int64]:
    """A row for each key: the hit, and the global document. Or MISSING twice."""
    if not snapshot.segments:
        return np.full((len(keys), 2), MISSING)
    found = np.empty((len(keys), 2), np.int64)
    starts = np.cumsum([0, *map(len, keys)])
    snapshot.run(_find_ids, snapshot.id_tag, b"".join([*keys, KEY_PADDING]), starts, found)
    return found


@kernel
def _located_keys(segments: Records[Handle], tag: int, terms: I64, arena: I64) -> I64:
    """The address and the size of each term's key, verified and on its way into the cache.

    Each pass asks for all that the next one reads, so the waits for memory overlap.
    """
    places, number, first = take(arena, 2 * len(terms), np.int64), -1, 0
    for index in range(len(terms)):
        segment = segments[segment_of(terms[index])]
        if segment.number != number:
            number, first = segment.number, first_term(segment, tag)
        places[2 * index] = first + local_of(terms[index])
        prefetch(segment.address + segment.key_starts + 4 * places[2 * index])
    for index in range(len(terms)):
        key = key_of(segments[segment_of(terms[index])], places[2 * index])
        places[2 * index], places[2 * index + 1] = address_of(key), len(key)
        prefetch(address_of(key))
    return places


@inline
def _small_integer(key: U8) -> int:
    """The integer of a `number_key`. One of more than 53 bits raises."""
    ordered = swap_bytes(key_word(key, 0))
    size = ordered ^ -1 << 63 if ordered < 0 else ~ordered ^ -1 << 63  # A double, without its sign.
    shift = _WHOLE_EXPONENT - (size >> _FRACTION_BITS)
    if shift < 0:
        raise OverflowError()
    whole = (size & (1 << _FRACTION_BITS) - 1 | 1 << _FRACTION_BITS) >> min(shift, 63)
    return whole if ordered < 0 else -whole


@kernel
def _list_ascii(places: I64, keys: Object, arena: I64) -> bool:
    """If all are ASCII, cut them from one string. That is quicker than decoding each."""
    total = 0
    for index in range(1, len(places), 2):
        total += places[index]
    joined, end, high_bits = address_of(take(arena, total + 8, np.uint8)), 0, 0
    for index in range(0, len(places), 2):
        key = span_at(places[index], places[index + 1], np.uint8)
        for at in range(0, len(key), 8):
            word = span_at(joined + end + at, 1, np.int64)[0] = key_word(key, at)
            high_bits |= word
        end += len(key)
    if high_bits & _HIGH_BITS:
        return False
    whole, end = made(new_text(joined, total)), 0
    for index in range(len(places) >> 1):
        start, end = end, end + places[2 * index + 1]
        set_list_item(keys, index, made(substring(whole, start, end)))
    decref(whole)
    return True


@entry
def _list_keys(
    arena: I64, segments: Records[Handle], tag: int, terms: I64, form: int, keys: Object
) -> Object:
    """Fill the list `keys`, and return it."""
    reset(arena)
    places = _located_keys(segments, tag, terms, arena)
    is_listed = form == _TEXTS and _list_ascii(places, keys, arena)
    for index in range(0 if is_listed else len(terms)):
        start, size = places[2 * index], places[2 * index + 1]
        if form == _INTEGERS:
            key = new_int(_small_integer(span_at(start, size, np.uint8)))
        else:
            key = new_text(start, size) if form == _TEXTS else new_bytes(start, size)
        set_list_item(keys, index, made(key))
    incref(keys)
    return keys


def keys_at(snapshot: Snapshot, tag: int, terms: NDArray[np.int64], as_text: bool) -> list[Any]:
    """The keys of references to terms, which count from the tag's first, as `str` or as `bytes`."""
    form = _TEXTS if as_text else _BYTES
    keys: list[Any] = snapshot.run(_list_keys, tag, terms, form, [None] * len(terms))
    return keys


def ids_of(snapshot: Snapshot, hits: Hits) -> list[Any]:
    ids: list[Any] = [None] * len(hits)
    form, call = _INTEGERS if snapshot.has_integer_ids else _TEXTS, _list_keys.call
    try:
        try:
            call(per_thread.arena, snapshot.handles, snapshot.id_tag, hits, form, ids)
        except KERNEL_ERRORS as error:
            snapshot.recover(error, _list_keys, snapshot.id_tag, hits, form, ids)
    except OverflowError:
        return list(map(key_number, keys_at(snapshot, snapshot.id_tag, hits, as_text=False)))
    return ids


@entry
def _find_documents(arena: I64, segments: Records[Handle], tag: int, hits: I64, out: I64) -> int:
    for index in range(len(hits)):
        reset(arena)
        segment = segments[segment_of(hits[index])]
        record = open_term(segment, first_term(segment, tag) + local_of(hits[index]))
        out[index] = reference(segment.number, listed_documents(segment, record, arena)[0])
    return 0


def documents_of(snapshot: Snapshot, hits: Hits) -> NDArray[np.int64]:
    """References to the hits' documents."""
    documents = np.empty(len(hits), np.int64)
    if len(hits):
        snapshot.run(_find_documents, snapshot.id_tag, hits, documents)
    return documents


def global_documents(snapshot: Snapshot, hits: Hits) -> GlobalDocuments:
    documents, first_words = documents_of(snapshot, hits), np.array(snapshot.first_words, np.int64)
    return np.asarray(64 * first_words[segment_of(documents)] + local_of(documents))
