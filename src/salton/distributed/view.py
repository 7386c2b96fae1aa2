"""All shards as the workers answer for them, at the commits that this process has open."""

import pickle
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, TypeVar

from salton.api.searcher import Searcher
from salton.distributed.cluster import Cluster
from salton.distributed.joining import Whole
from salton.distributed.shard import addresses_of, shard_searcher, visit
from salton.segment.numbering import reference

Result = TypeVar("Result")


class _Common:
    """An action for many shards, which is pickled once for all of them."""

    def __init__(self, action: Callable[[Searcher], Any]) -> None:
        self._action, self._pickled = action, b""

    def __call__(self, searcher: Searcher) -> Any:
        return self._action(searcher)

    def __reduce__(self) -> tuple[Any, ...]:
        self._pickled = self._pickled or pickle.dumps(self._action)
        return pickle.loads, (self._pickled,)


class View:
    def __init__(self, cluster: Cluster, whole: Whole) -> None:
        self._cluster, self._addresses, self._own = cluster, addresses_of(whole), whole.shards
        self.whole, self.snapshot = whole.searcher, whole.searcher.snapshot
        self.shards = self._threads = len(whole.shards)
        # A shard's hit plus its base is the same document's hit in the whole.
        self.bases = [reference(number, 0) for number in whole.first_segments()]

    def using(self, threads: int | None) -> "View":
        """One that keeps to so many of the workers' threads."""
        view = copy(self)
        view._threads = min(threads or self.shards, self.shards)
        return view

    def ask(self, action: Callable[..., Result], *arguments: Any) -> list[Result]:
        """Run an action on every shard, in one round trip. The answers are in shard order."""
        common = _Common(partial(action, *arguments))
        step = min(self._cluster.threads(), self._threads)
        jobs = [partial(visit, self._addresses[first::step], common) for first in range(step)]
        groups = self._cluster.ask(jobs)
        answers = (groups[number % step][number // step] for number in range(self.shards))
        # If a shard has committed since, only this process still has the earlier commit.
        return [
            common(shard_searcher(own.snapshot, self.snapshot)) if answer is None else answer
            for own, answer in zip(self._own, answers, strict=True)
        ]
