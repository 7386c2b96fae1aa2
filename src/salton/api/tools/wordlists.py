"""The words of some documents, with how many of those have each."""

from collections.abc import Sequence

from msgspec import Struct

from salton.search.boolean.expansion import Expansion, expanded_terms
from salton.search.boolean.wordlists import commonest, document_counts
from salton.segment.reader import Bitmap, Snapshot, count_of

Tags = Sequence[int]


class Wordlist(Struct):
    snapshot: Snapshot
    only: Bitmap | None

    def documents(self) -> int:
        return self.snapshot.documents if self.only is None else count_of(self.only)

    def counts(self, tags: Tags, words: list[str]) -> dict[str, int]:
        return document_counts(self.snapshot, tags, words, self.only)

    def commonest(
        self, tags: Tags, text: str, distance: int | None, k: int | None
    ) -> dict[str, int]:
        """Those that fit a pattern, or are within `distance` of a word. Ties are alphabetical."""
        snapshot = self.snapshot
        tables = {tag: expanded_terms(snapshot, Expansion(tag, text, distance)) for tag in tags}
        return commonest(snapshot, tables, k, self.only)
