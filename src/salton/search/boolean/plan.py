"""A query in terms of one snapshot's lexicon, and its translation into a program."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from msgspec import Struct

from salton.jit.addresses import Packed, packed
from salton.jit.arena import per_thread
from salton.search.boolean.matching import find_hits
from salton.search.boolean.program import DROP, KEEP, PUSH_STEP, SUBTRACT_STEP, Leaf, Steps
from salton.segment.lexicon import KEY_PADDING
from salton.segment.reader import KERNEL_ERRORS, Bitmap, Snapshot

Node: TypeAlias = "Leaf | AllOf | AnyOf | NoneOf | Check"
NOTHING = packed([])
new_tuple = tuple.__new__  # It takes half the time of a named tuple's own constructor.
_WORDS = np.dtype(np.int64)


class AllOf(list[Node]):
    __slots__ = ()


class AnyOf(list[Node]):
    __slots__ = ()


class NoneOf(list[Node]):
    __slots__ = ()


class Check(list[int]):
    """A phrase or NEAR, as `verify_steps` gives it."""

    __slots__ = ()


def _emit(node: Any, keep: bool, steps: Steps, checks: Steps) -> None:
    """Append steps that keep the node's documents, or else drop them."""
    kind = type(node)
    if kind is tuple:
        steps.append(KEEP if keep else DROP)
        steps += node
    elif kind is Check and keep:
        checks += node
    elif kind is not Check and (keep != (kind is AnyOf) or len(node) == 1):
        for child in node:
            _emit(child, keep != (kind is NoneOf), steps, checks)
    else:
        steps += PUSH_STEP
        inner: Steps = []
        _emit(node, not keep, steps, inner)
        steps += (*inner, *SUBTRACT_STEP)


class Found(NamedTuple):
    bitmap: Bitmap
    total: int
    clusters_opened: int
    documents_scanned: int


class Plan(Struct, frozen=True):
    """`checks` are the VERIFYs. They are costly, so they come last, and ranking skips most."""

    snapshot: Snapshot
    steps: Packed
    checks: Packed
    keys: bytes

    @classmethod
    def of(cls, snapshot: Snapshot, node: Node, keys: bytes | bytearray) -> "Plan":
        steps: Steps = []
        checks: Steps = []
        _emit(node, True, steps, checks)
        padded_keys = b"".join((keys, KEY_PADDING))
        return cls(snapshot, packed(steps), packed(checks) if checks else NOTHING, padded_keys)

    def count(self, prune: bool = True) -> int:
        steps = self.steps + self.checks if self.checks else self.steps
        snapshot, program, call = self.snapshot, (steps, self.keys), find_hits.call
        try:
            total: int = call(per_thread.arena, snapshot.handles, program, prune, NOTHING)[0]
        except KERNEL_ERRORS as error:
            total = snapshot.recover(error, find_hits, program, prune, NOTHING)[0]
        return total

    def find(self, prune: bool = True, checked: bool = True) -> Found:
        """The hits. Without `checked`, the candidates that `checks` have yet to confirm."""
        snapshot = self.snapshot
        steps = self.steps + self.checks if checked and self.checks else self.steps
        bitmap = np.empty(snapshot.bitmap_words, _WORDS)
        counts = snapshot.run(find_hits, (steps, self.keys), prune, bitmap)
        return new_tuple(Found, (bitmap, *counts))
