"""What a user can say about the files being read."""

from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    format: str | None  # Overrides the extension.
    id: str | None  # The column that holds the ids.
    encoding: str | None
    replace: bool  # Of two records with one id the later wins, instead of being an error.
    skip_bad: bool
