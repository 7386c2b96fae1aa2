"""The statistics of a whole sharded collection, fetched as a model asks for them."""

from collections.abc import Collection, Iterable
from itertools import chain

from salton.distributed import actions
from salton.distributed.view import View
from salton.search.ranked.stems import document_frequencies
from salton.search.weighting.statistics import Statistics
from salton.search.weighting.weights import Relative, Saturated, Weighting


class SharedStatistics(Statistics):
    """Document frequencies are read here, and for all the `expected` stems at once."""

    def __init__(self, view: View, expected: Iterable[str]) -> None:
        self._totals: dict[str, tuple[int, ...]] = {}
        super().__init__(view.snapshot.documents, view.snapshot.words, self._totals)
        self._view, self._holders = view, dict[str, int]()
        self._fetch_holders(list(set(expected)))

    def _fetch_holders(self, stems: list[str]) -> None:
        frequencies = document_frequencies(self._view.snapshot, stems)
        self._holders.update(zip(stems, frequencies, strict=True))

    def holders(self, stems: Collection[str]) -> list[int]:
        if not all(map(self._holders.__contains__, stems)):
            self._fetch_holders([stem for stem in stems if stem not in self._holders])
        return list(map(self._holders.__getitem__, stems))

    def _fetch_totals(self, stems: Collection[str]) -> None:
        """These read the stems' whole lists, so the workers count them, if a model asks."""
        if any(stem not in self._totals for stem in stems):
            new = list({*stems, *self._holders} - self._totals.keys())
            total = Statistics.total(self._view.ask(actions.statistics, new))
            rows = zip(total.holders(new), total.occurrences(new), total.peaks(new), strict=True)
            self._totals.update(zip(new, rows, strict=True))

    def occurrences(self, stems: Collection[str]) -> list[int]:
        self._fetch_totals(stems)
        return super().occurrences(stems)

    def peaks(self, stems: Collection[str]) -> list[int]:
        self._fetch_totals(stems)
        return super().peaks(stems)

    def for_shards(self, weightings: list[Weighting]) -> actions.GlobalStatistics:
        """What a shard needs beside the weightings, to score as the whole collection would."""
        needy = [each for each in weightings if type(each.curve) not in (Saturated, Relative)]
        stems = set(chain.from_iterable(each.weights for each in needy))
        self._fetch_totals(stems)
        counts = {stem: self._totals[stem] for stem in stems}
        return actions.GlobalStatistics(self.documents, self.words, counts)
