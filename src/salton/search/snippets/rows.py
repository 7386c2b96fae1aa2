"""What intervals.py does for the plain words and phrases of a Boolean query, in a kernel.

A row is one word, or the words of a phrase. `scan` marks each of their words wherever it is, and
this keeps the marks that make up a whole row.
"""

from array import array
from itertools import count

from salton.jit.compiler import kernel
from salton.jit.spans import I64, U8, U32
from salton.query.tree import And, Boost, In, Not, Or, Present, Query, Range, Words
from salton.schema.analysis.extras import readings
from salton.search.snippets.scanning import FOREIGN, UNSPACED
from salton.search.snippets.window import MARK_WORDS

NO_ROWS = array("q")
_MOST_WORDS = 64
_END, _TERM = 1, 2
_NONE, _UNSURE = -1, -2


def _add_rows(query: Query, rows: list[list[str]], negated: bool = False) -> bool:
    """Add those that count for a hit. Returns False if the query asks for anything else."""
    if type(query) is Words:
        rows += () if negated else filter(None, readings(query.text))
        return True
    if type(query) is And or type(query) is Or:
        return all(_add_rows(clause, rows, negated) for clause in query.clauses)
    if type(query) is Not or type(query) is Boost:
        return _add_rows(query.query, rows, negated != (type(query) is Not))
    return type(query) is In and type(query.query) in (Range, Present)


def plain_rows(query: Query) -> "tuple[dict[str, int], array[int]] | None":
    """A term for each word, and the rows as `keep_rows` takes them. None if it takes the finder."""
    rows: list[list[str]] = []
    if not _add_rows(query, rows):
        return None
    terms = dict(zip(dict.fromkeys([row[0] for row in rows if len(row) == 1]), count()))
    packed = array("q", [len(terms)])
    for row in rows:
        if len(row) > 1:
            packed.extend([len(row), *[terms.setdefault(word, len(terms)) for word in row]])
    if len(packed) + len(terms) > _MOST_WORDS:
        return None
    return terms, packed if len(packed) > 1 else NO_ROWS


@kernel
def _kinds_in(classes: U8, codes: U32) -> tuple[bool, bool]:
    """Whether a word is sure to be there, and whether only the analyser could tell."""
    has_word = is_unsure = False
    for place in range(len(codes)):
        kind = classes[min(codes[place], len(classes) - 1)]
        has_word |= (kind == UNSPACED) | (kind > FOREIGN)
        is_unsure |= kind == FOREIGN
    return has_word, is_unsure


@kernel
def _end_of_row(classes: U8, codes: U32, marks: I64, at: int, row: I64) -> int:
    """Where a phrase ends whose first word is the mark `at`."""
    for place in range(1, len(row) + 1):
        end = marks[at + _END]
        if _kinds_in(classes, codes[marks[at] : end])[1]:
            return _UNSURE  # One such character may be several words.
        if place == len(row):
            return end
        while at < len(marks) and marks[at] < end:
            at += MARK_WORDS
        if at == len(marks):
            return _NONE
        start = marks[at]
        has_word, is_unsure = _kinds_in(classes, codes[end:start])
        if has_word or is_unsure:
            return _NONE if has_word else _UNSURE
        while at < len(marks) and marks[at] == start and marks[at + _TERM] != row[place]:
            at += MARK_WORDS
        if at == len(marks) or marks[at] != start:
            return _NONE
    return _NONE


@kernel
def keep_rows(rows: I64, classes: U8, codes: U32, marks: I64, kept: I64) -> int:
    """Fill `kept`, and return the words used: all of them, if it cannot be done here.

    `rows` has the number of terms that are rows by themselves, which come first, and then each
    phrase's length and terms. Its marks get that number plus its place in `rows` as their term.
    """
    first = used = 0
    while first < len(marks):
        last = first
        while last < len(marks) and marks[last] == marks[first]:
            last += MARK_WORDS
        place = 0
        while place < len(rows):
            row = rows[place + 1 : place + 1 + (rows[place] if place else 0)]
            for at in range(first, last, MARK_WORDS):
                term, end = marks[at + _TERM], _NONE
                if not place and term < rows[0]:
                    end = marks[at + _END]
                elif place and term == row[0]:
                    term, end = rows[0] + place, _end_of_row(classes, codes, marks, at, row)
                if end == _UNSURE or used == len(kept):
                    return len(kept)
                kept[used], kept[used + _END], kept[used + _TERM] = marks[at], end, term
                used += MARK_WORDS * (end != _NONE)
            place += 1 + len(row)
        first = last
    return used
