"""`find`: the documents with every word of a search box, forgiving how the words are typed."""

from typing import TypedDict


class FindSwitches(TypedDict, total=False):
    """The options of `find` that say what is forgiven, and what ranks."""

    typos: bool
    prefix: bool
    spacing: bool
    parts: bool
    drop: bool
    operators: bool
    titles: bool
    closeness: bool
