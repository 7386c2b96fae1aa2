"""A snapshot's lists under one choice of weights. Each is laid out on first use, and then kept."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.errors import QueryError
from salton.jit.addresses import Address, address, packed, records
from salton.query.weights import NamedWeights
from salton.schema.bm25 import norms_for
from salton.schema.fields import WORDS, Schema
from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.boolean.plan import NOTHING
from salton.search.fields.frequencies import SPLIT, weigh_lengths
from salton.search.fields.layout import FIRST_STEM, OF_SET, OF_STEM, OF_WORDS, TOO_NARROW, lay_out
from salton.search.fields.terms import Pattern, StemIn, Term, Value
from salton.search.planner import Planner
from salton.search.ranked.stems import bm25_idf, document_frequencies, joined
from salton.segment.field_stems import NUMBERS, RUN_STEMS, RUNS, STARTS, slot_bits
from salton.segment.lexicon import KEY_PADDING
from salton.segment.reader import Segment, Snapshot, set_bits

# A snapshot keeps so many bytes of lists, or so many for each document if that is more.
_KEPT_BYTES, _KEPT_PER_DOCUMENT = 2**27, 256
_ENTRY_BYTES = 600
_UNIT = 10**6  # Weights count to six decimals.
_BYTES_BETWEEN_LOOKS = 2**17
_MOST_CHOICES = 32
_USUAL_WORDS = 256
_idf = bm25_idf.py_func  # type: ignore[attr-defined]


class Totals(NamedTuple):
    """Of a collection."""

    documents: int
    words: int  # Weighted, in steps.


class Listed(NamedTuple):
    stems: Address  # Of a `Stem` for each segment.
    df: int
    idf: float


def rarity(term: Term, documents: int, df: int) -> float:
    if type(term) is Value:
        return 1.0
    return float(_idf(documents, df)) if df else 0.0


def check_weights(schema: Schema, weights: NamedWeights) -> None:
    for name, _ in weights or ():
        if not schema.field(name).default:
            names = ", ".join(field.name for field in schema.searched[:30]) or "none"
            raise QueryError(
                f"free text does not search {name!r}, so it has no weight; "
                f"the default fields are {names}"
            )


def _split(segment: Segment, schema: Schema) -> dict[str, float]:
    stored = address(segment.numbers("lengths"))
    if NUMBERS not in segment.file.sections:
        only = np.array([schema.searched[0].number if schema.searched else 0], np.uint32)
        return {"numbers": address(only), "fields": 1, "stored": stored}
    if RUNS not in segment.cache:
        segment.cache[RUNS] = segment.file.array(RUNS, np.uint8)
    numbers, runs = segment.numbers(NUMBERS), segment.cache[RUNS]
    return {
        "numbers": address(numbers),
        "fields": len(numbers),
        "bits": slot_bits(len(numbers) - 1),
        "starts": address(segment.numbers(STARTS)),
        "stems": address(segment.numbers(RUN_STEMS)),
        "count": len(segment.numbers(RUN_STEMS)),
        "runs": address(runs),
        "size": len(runs),
        "stored": stored,
    }


class Lists:
    """`known` has those that are laid out. A shard is given the `totals` of its collection."""

    def __init__(
        self, snapshot: Snapshot, weights: NamedWeights, k1: float, b: float, totals: Totals | None
    ) -> None:
        schema, named = snapshot.schema, dict(weights or ())
        check_weights(schema, weights)
        fields = sorted(schema.fields.values(), key=lambda field: field.number)
        self._stored, self._wanted = np.zeros((2, fields[-1].number + 1 if fields else 1), np.int64)
        self._stored += 1
        for field in fields:
            self._stored[field.number] = field.weight
            self._wanted[field.number] = round(_UNIT * named.get(field.name, field.weight))
        common = math.gcd(_UNIT, *self._wanted.tolist())
        self._wanted //= common
        self._step = common / _UNIT
        splits = [_split(segment, schema) for segment in snapshot.segments]
        self.size, words = _ENTRY_BYTES, snapshot.words
        if weights:
            words, unweighed = 0, records(SPLIT, [*splits])
            for number, segment in enumerate(snapshot.segments):
                lengths = self._lengths(snapshot, unweighed, number)
                live = lengths if segment.live is None else lengths[set_bits(segment.live)]
                splits[number]["lengths"], words = address(lengths), words + int(live.sum())
                self.size += lengths.nbytes
        # Plain buffers are quicker to hand to a kernel than arrays are.
        self._splits = records(SPLIT, [*splits]).view(f"V{SPLIT.itemsize}").data
        self._weights: Any = self._stored.data, self._wanted.data
        self.totals = totals or Totals(snapshot.documents, words)
        self._norms = norms_for(self.totals.words * self._step, self.totals.documents, k1, b)  # type: ignore[arg-type]
        self._next_look = 0
        self.known: dict[Term, Listed] = {}

    def _lengths(self, snapshot: Snapshot, splits: Any, number: int) -> NDArray[np.int64]:
        """A segment keeps those of the latest weights, for the commits to come."""
        segment, key = snapshot.segments[number], self._wanted.tobytes()
        latest, lengths = segment.cache.get(weigh_lengths, (None, None))
        if latest != key:
            lengths = np.empty(segment.entry.documents, np.int64)
            snapshot.run(weigh_lengths, splits, number, (self._stored, self._wanted), lengths)
            segment.cache[weigh_lengths] = key, lengths
        return lengths  # type: ignore[no-any-return]

    def add(self, snapshot: Snapshot, term: Term, found: dict[Any, Any]) -> Listed:
        """`found` has what a query's terms share: the hits of clauses, and patterns' leaves."""
        kind, key, tables, within, weights = OF_STEM, KEY_PADDING, NOTHING, NOTHING, self._weights
        norms = self._norms
        if isinstance(term, (str, StemIn)):
            key = joined([term if isinstance(term, str) else term.stem])
        if isinstance(term, StemIn) and term.fields:
            numbers, wanted = [field.number for field in term.fields], np.zeros_like(self._wanted)
            wanted[numbers] = self._wanted[numbers]
            weights = self._stored, wanted
        elif isinstance(term, Pattern):
            kind, tables = OF_WORDS, self._tables(snapshot, term, found)
        elif isinstance(term, Value):
            kind, norms = OF_SET, (0.0, 0.0)
        if not isinstance(term, str) and term.within:
            if term.within not in found:
                planner = Planner(snapshot)
                found[term.within] = planner.plan(planner.aimed(term.within)).find().bitmap
            within = found[term.within]
        what = kind, key, tables, within, type(term) is str, weights, self._step
        out, is_wide = np.empty(_USUAL_WORDS, np.int64), False
        while True:
            words = snapshot.run(lay_out, self._splits, (*what, is_wide, *norms), out)
            if words == TOO_NARROW:
                is_wide = True
            elif words > len(out):
                out = np.empty(words, np.int64)
            else:
                break
        df = out.item(0)
        stems = address(out[FIRST_STEM >> 3 :])
        listed = self.known[term] = Listed(stems, df, rarity(term, snapshot.documents, df))
        self.size += out.nbytes + _ENTRY_BYTES
        if self.size > self._next_look:
            self._next_look = self.size + _BYTES_BETWEEN_LOOKS
            _make_room(snapshot)
        return listed

    def _tables(self, snapshot: Snapshot, term: Pattern, found: dict[Any, Any]) -> Any:
        numbers: list[int] = []
        for field in dict.fromkeys(term.fields or snapshot.schema.searched):
            expansion = Expansion(field.tag(WORDS), term.text, term.distance)
            if leaf := found.get(expansion):
                _, _, start, _, size = leaf
            else:
                start, size = address(table := expanded_terms(snapshot, expansion)), len(table)
            numbers += start, size, self._wanted.item(field.number)
        return packed(numbers) if numbers else NOTHING

    def frequencies(self, snapshot: Snapshot, terms: Collection[Term]) -> list[int]:
        """The document frequency of each term. A stem's is the same in whichever field."""

        def of(term: Term) -> int:
            if isinstance(term, Pattern):
                return (self.known.get(term) or self.add(snapshot, term, {})).df
            if isinstance(term, Value):
                return 0
            return document_frequencies(snapshot, [term if isinstance(term, str) else term.stem])[0]

        return list(map(of, terms))


def lists_of(
    snapshot: Snapshot, weights: NamedWeights, k1: float, b: float, totals: Totals | None = None
) -> Lists:
    key = weights, k1, b, totals
    try:
        return snapshot.cache[Lists][key]  # type: ignore[no-any-return]
    except KeyError:
        lists = Lists(snapshot, weights, k1, b, totals)
        _make_room(snapshot)
        snapshot.cache.setdefault(Lists, {})[key] = lists
        return lists


def _make_room(snapshot: Snapshot) -> None:
    """Start again when too much is kept. A running query holds on to its own lists."""
    kept = list(snapshot.cache.get(Lists, {}).values())
    most = max(_KEPT_BYTES, _KEPT_PER_DOCUMENT * snapshot.documents)
    if len(kept) > _MOST_CHOICES or sum(lists.size for lists in kept) > most:
        snapshot.cache[Lists] = {}
