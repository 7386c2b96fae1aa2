"""How alike the titles, authors and journals of two citations are."""

from enum import IntEnum
from itertools import accumulate

from salton.ingest.duplicates.citation import Citation, Words
from salton.search.snippets.spelling import is_within

# In words other than "the", "of" and the like. Many works a year are called "Book reviews".
SHORTEST_TITLE = 3
_SHORTEST_MISSPELT_WORD = 5
# With these beginnings, one letter turns a word into its opposite.
_OPPOSITES = (("micro", "macro"), ("ab", "ad"), ("aff", "eff"), ("a", ""))


class Likeness(IntEnum):
    """Of two titles."""

    UNRELATED = 0
    SIMILAR = 1  # Half of their words are shared.
    CONTAINED = 2  # One lacks a subtitle or a heading, or is cut short.
    EQUAL = 3  # Apart from spacing and spelling.


def _is_misspelt(word: str, others: set[str]) -> bool:
    return (
        len(word) >= _SHORTEST_MISSPELT_WORD
        and word.isalpha()
        and any(is_within(1, word, other) and not _are_opposites(word, other) for other in others)
    )


def _are_opposites(one: str, other: str) -> bool:
    return any(
        first.startswith(ours) and second == theirs + first[len(ours) :]
        for first, second in ((one, other), (other, one))
        for ours, theirs in _OPPOSITES
    )


def _contains(long: Words, short: Words) -> bool:
    """From the start of a word: "female smokers" are no "male smokers"."""
    whole, part = "".join(long), "".join(short)
    return any(whole.startswith(part, start) for start in accumulate(map(len, long), initial=0))


def _likeness(one: Words, other: Words) -> Likeness:
    short, long = sorted(("".join(one), "".join(other)), key=len)
    if short == long:
        return Likeness.EQUAL
    is_inside = short in long and (_contains(one, other) or _contains(other, one))
    if is_inside and min(len(one), len(other)) >= SHORTEST_TITLE:
        return Likeness.CONTAINED
    pairs = zip(one, other, strict=False)
    if all(ours == theirs or _is_misspelt(ours, {theirs}) for ours, theirs in pairs):
        if len(one) == len(other):
            return Likeness.EQUAL
        if min(len(one), len(other)) >= SHORTEST_TITLE:
            return Likeness.CONTAINED
    shared = len(set(one) & set(other))
    return Likeness(2 * shared >= min(len(set(one)), len(set(other))))


def title_likeness(one: Citation, other: Citation) -> Likeness:
    """Half of a title is only held against a whole one: two works may share a first half."""
    pairs = [(one.title, title) for title in other.titles]
    pairs += [(title, other.title) for title in one.titles[1:]]
    likeness = [_likeness(ours, theirs) for ours, theirs in pairs if ours and theirs]
    halves = [min(each, Likeness.CONTAINED) for each in likeness[1:]]
    return max([*likeness[:1], *halves], default=Likeness.UNRELATED)


def _same_name(one: frozenset[str], other: frozenset[str]) -> bool:
    return not one.isdisjoint(other) or any(_is_misspelt(word, set(other)) for word in one)


def same_authors(one: Citation, other: Citation) -> bool | None:
    """The first author, or else most of the others. None if a record names nobody."""
    if not (one.authors and other.authors):
        return None
    if _same_name(one.authors[0], other.authors[0]):
        return True
    shared = len(set(one.authors) & set(other.authors))
    return shared >= 2 and 2 * shared > max(len(one.authors), len(other.authors))


def _abbreviates(short: Words, long: Words) -> bool:
    """Whether the letters of `short` can be spelt with the beginnings of `long`'s words."""
    letters, ends = "".join(short), {0}
    for word in long:
        ends |= {
            end + size
            for end in ends
            for size in range(1, len(word) + 1)
            if letters.startswith(word[:size], end)
        }
    return len(letters) in ends


def is_other_journal(one: Citation, other: Citation) -> bool:
    if not (one.journal and other.journal) or one.journal == other.journal:
        return False
    return not (
        _abbreviates(one.journal, other.journal) or _abbreviates(other.journal, one.journal)
    )
