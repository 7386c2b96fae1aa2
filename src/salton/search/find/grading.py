"""The hits of a search box, and their grades.

A hit's score is its grade plus a fraction that grows with BM25. The grade is built from its highest
part down, and after each part only the hits that can still be among the best k go on. So variants
are not looked for while the words as typed fill the page, and positions are read last.
"""

from typing import NamedTuple

import numpy as np

from salton.jit.arena import reset, spend, take
from salton.jit.arrays import fill, lower_bound, sort
from salton.jit.bits import count_bits, lowest_bit
from salton.jit.compiler import entry, inline, kernel
from salton.jit.spans import F64, I64, U32, Records
from salton.schema.fields import STEMS
from salton.search.find.closeness import add_closeness
from salton.search.find.marking import (
    add,
    copy_allowed,
    empty_set,
    keep,
    mark_in_title,
    mark_word,
    part_of,
    size_of,
)
from salton.search.find.occurrences import listed_bits
from salton.search.find.titles import SIZE_MASK, letter_sum, titles_in
from salton.search.find.ways import (
    PREFIX,
    STEM,
    VARIANTS,
    WORD,
    Asked,
    Ways,
    flags_for,
    key_of_way,
    open_ways,
    words_of_way,
)
from salton.segment.handle import Handle
from salton.segment.lexicon import MISSING, find_term, first_term
from salton.segment.numbering import (
    document_base,
    key_item,
    key_score,
    local_of,
    reference,
    score_key,
    segment_of,
)
from salton.segment.postings import (
    bit_at,
    listed_documents,
    open_term,
    set_bit,
)

# The parts of a grade, beside closeness.
PER_WORD_AS_TYPED, PER_TITLE_LEVEL, FOR_EXACT_FORMS = 10_000, 1000, 500
# A whole title that is being typed gets points for each letter fewer than this that it lacks.
FAR_FROM_DONE, PER_LETTER = 5, 100
IN_TITLE, WHOLE_TITLE, SAME_TITLE = 1, 2, 3
_BY_WORDS, _BY_TITLE, _BY_FORMS, _BY_CLOSENESS = range(4)
# BM25 of this much gives the fraction one half.
HALFWAY = 16.0
# Ranking so many hits more than are wanted costs less than a second call.
SPARE_HITS = 64
# `grade_hits` writes these numbers first, and then the listed hits: global document << 32 | grade.
AS_TYPED, CANDIDATES, ARE_ALL, LISTED, TIED, TIED_GRADE, HEAD = range(7)


class _Graded(NamedTuple):
    documents: U32  # Global, ascending.
    grades: U32


@kernel
def _rarest_first(segment: Handle, ways: Ways, words: int, arena: I64) -> I64:
    """The words, by their stems' documents. An unfinished one stands for many, and so is last."""
    order, count = take(arena, count_bits(words), np.int64), 0
    while words:
        word, size = lowest_bit(words), 0
        for way in range(len(ways.asked.codes) if len(order) > 1 else 0):
            flags = flags_for(ways, way, 1 << word)
            term = find_term(segment, STEMS, key_of_way(ways, way)) if flags & STEM else MISSING
            size += open_term(segment, term).size if term != MISSING else 0
            size += segment.documents * (
                flags & PREFIX != 0 and words_of_way(ways, way) == 1 << word
            )
        order[count], count, words = min(size, 2**30) << 32 | word, count + 1, words & words - 1
    sort(order, arena)
    return order


@kernel
def _narrow(segment: Handle, ways: Ways, wanted: int, hits: I64, arena: I64) -> None:
    """Keep the documents that have every required word in one of the `wanted` ways."""
    mark, bits = arena[0], take(arena, len(hits), np.int64)
    order = _rarest_first(segment, ways, ways.asked.required & ~ways.asked.quoted, arena)
    for index in range(len(order)):
        fill(bits, 0)
        mark_word(segment, ways, local_of(order[index]), wanted, hits, bits, arena)
        if not keep(hits, bits):
            break
    arena[0] = mark


@kernel
def _find(
    segments: Records[Handle], ways: Ways, wanted: int, allowed: I64, hits: I64, arena: I64
) -> int:
    for number in range(len(segments)):
        own = part_of(segments[number], hits)
        copy_allowed(segments[number], allowed, own)
        _narrow(segments[number], ways, wanted, own, arena)
    return size_of(hits)


@entry
def find_all(arena: I64, segments: Records[Handle], asked: Asked, allowed: I64, hits: I64) -> int:
    """Fill the bitmap `hits`. Returns their number."""
    reset(arena)
    return _find(segments, open_ways(asked, arena), STEM | VARIANTS, allowed, hits, arena)


@kernel
def keep_titled(segment: Handle, ways: Ways, words: int, titled: I64, arena: I64) -> bool:
    """Keep the documents whose titles have all the words. Returns whether any is left."""
    mark, is_left = arena[0], True
    while words and is_left:
        bits = empty_set(segment, arena)
        mark_in_title(segment, ways, lowest_bit(words), titled, bits, arena)
        words, is_left, arena[0] = words & words - 1, keep(titled, bits), mark
    return is_left


@kernel
def _add_title_levels(
    segment: Handle, ways: Ways, hits: I64, documents: U32, grades: U32, arena: I64
) -> None:
    asked, titled, typed = ways.asked, empty_set(segment, arena), 0
    add(titled, hits)
    if not keep_titled(segment, ways, asked.required, titled, arena):
        return
    for way in range(len(asked.codes)):
        if flags_for(ways, way, asked.kept) & WORD:
            typed += letter_sum(key_of_way(ways, way))
    titles, most = titles_in(segment, asked), count_bits(asked.required & ~asked.stopwords)
    for index in range(len(documents)):
        document = documents[index]
        if bit_at(titled, document):
            level = WHOLE_TITLE if titles.lengths[document] <= most else IN_TITLE
            level = SAME_TITLE if titles.letters[document] == typed & 0xFFFFFFFF else level
            grades[index] += PER_TITLE_LEVEL * level
            if level > IN_TITLE and asked.is_unfinished:
                missing = (titles.letters[document] & SIZE_MASK) - (typed & SIZE_MASK)
                grades[index] += PER_LETTER * min(
                    max(FAR_FROM_DONE - missing, 0), FAR_FROM_DONE - 1
                )


@inline
def _add_points(bits: I64, points: int, documents: U32, grades: U32) -> None:
    for index in range(len(documents)):
        grades[index] += points * bit_at(bits, documents[index])


@kernel
def _add_part(
    segment: Handle, ways: Ways, part: int, hits: I64, documents: U32, grades: U32, arena: I64
) -> None:
    """`documents` are the segment's own numbers, and all are in `hits`."""
    words = ways.asked.required
    if part == _BY_TITLE:
        _add_title_levels(segment, ways, hits, documents, grades, arena)
    elif part == _BY_CLOSENESS:
        add_closeness(segment, ways, documents, grades, arena)
    else:
        bits, exact = take(arena, len(hits), np.int64), empty_set(segment, arena)
        add(exact, hits)
        while words:
            fill(bits, 0)
            wanted = STEM if part == _BY_WORDS else WORD
            mark_word(segment, ways, lowest_bit(words), wanted, hits, bits, arena)
            words &= words - 1
            if part == _BY_WORDS:
                _add_points(bits, PER_WORD_AS_TYPED, documents, grades)
            elif not keep(exact, bits):
                return
        if part == _BY_FORMS:
            _add_points(exact, FOR_EXACT_FORMS, documents, grades)


@kernel
def _kth_grade(grades: U32, k: int, arena: I64) -> int:
    """There are few different grades, and each pass runs on vectors."""
    grade, count = 2**31, 0
    while count < min(k, len(grades)):
        spend(arena, len(grades))
        above, highest = grade, 0
        for index in range(len(grades)):
            highest = max(highest, grades[index] if grades[index] < above else 0)
        for index in range(len(grades)):
            count += grades[index] == highest
        grade = highest
    return grade


@kernel
def _reaching(graded: _Graded, grade: int) -> _Graded:
    documents, grades, count = graded.documents, graded.grades, 0
    for index in range(len(documents)):
        documents[count], grades[count] = documents[index], grades[index]
        count += grades[index] >= grade
    return _Graded(documents[:count], grades[:count])


@kernel
def _grade(
    segments: Records[Handle], ways: Ways, hits: I64, size: int, as_typed: int, k: int, arena: I64
) -> _Graded:
    asked = ways.asked
    graded = _Graded(listed_bits(hits, size, arena), take(arena, size, np.uint32))
    fill(graded.grades, PER_WORD_AS_TYPED * count_bits(asked.required) * (as_typed == size))
    own, mark = take(arena, size, np.uint32), arena[0]
    for part in range(_BY_WORDS + (as_typed == size), _BY_CLOSENESS + 1):
        if part == _BY_TITLE and not asked.title_tag:
            continue
        if part == _BY_CLOSENESS and not (asked.measures_closeness and asked.kept & asked.kept - 1):
            continue
        start = 0
        for number in range(len(segments)):
            segment, base = segments[number], document_base(segments[number])
            end = lower_bound(graded.documents, start, base + segment.documents)
            for index in range(start, end):
                own[index] = graded.documents[index] - base
            if end > start:
                bits, grades = part_of(segment, hits), graded.grades[start:end]
                _add_part(segment, ways, part, bits, own[start:end], grades, arena)
            start, arena[0] = end, mark
        if len(graded.grades) > k:
            kth = _kth_grade(graded.grades, k, arena)
            # The points for a title's letters count less than those for forms, which come later.
            graded = _reaching(graded, kth - kth % PER_TITLE_LEVEL if part == _BY_TITLE else kth)
    return graded


@entry
def grade_hits(
    arena: I64, segments: Records[Handle], asked: Asked, allowed: I64, k: int, sets: I64, out: I64
) -> int:
    """Split the hits that can be among the best k, for k above 0, into two of three `sets`.

    The listed ones are in the first. If many tie with the k-th, they are in the second instead.
    The third has the candidates, which may be all hits.
    """
    reset(arena)
    ways, words = open_ways(asked, arena), len(sets) // 3
    listed, tied, hits = sets[:words], sets[words : 2 * words], sets[2 * words :]
    size = out[AS_TYPED] = _find(segments, ways, STEM, allowed, hits, arena)
    out[ARE_ALL] = size < k or asked.quoted != 0
    if out[ARE_ALL]:
        size = _find(segments, ways, STEM | VARIANTS, allowed, hits, arena)
    out[CANDIDATES], out[LISTED], out[TIED] = size, 0, 0
    if not size:
        return 0
    as_typed = -1 if asked.quoted else out[AS_TYPED]
    graded = _grade(segments, ways, hits, size, as_typed, k, arena)
    are_many = len(graded.grades) > k + SPARE_HITS
    out[TIED_GRADE] = _kth_grade(graded.grades, k, arena) if are_many else -1
    fill(sets[: 2 * words] if are_many else listed, 0)
    for index in range(len(graded.grades)):
        document, grade = graded.documents[index], graded.grades[index]
        if grade == out[TIED_GRADE]:
            set_bit(tied, document)
        else:
            set_bit(listed, document)
            out[HEAD + out[LISTED]] = reference(document, grade)
            out[LISTED] += 1
    out[TIED] = len(graded.grades) - out[LISTED]
    return size


@entry
def add_grades(
    arena: I64, segments: Records[Handle], id_tag: int, graded: I64, hits: I64, scores: F64
) -> int:
    """Turn ranked hits' BM25 into whole scores, and reorder them. `graded` is from `grade_hits`."""
    reset(arena)
    listed, order = graded[HEAD : HEAD + graded[LISTED]], take(arena, len(hits), np.int64)
    given, fractions = take(arena, len(hits), np.int64), take(arena, len(hits), np.float64)
    mark = arena[0]
    for index in range(len(hits)):
        segment, grade = segments[segment_of(hits[index])], graded[TIED_GRADE]
        if index < len(listed):
            record = open_term(segment, first_term(segment, id_tag) + local_of(hits[index]))
            document = document_base(segment) + listed_documents(segment, record, arena)[0]
            grade = local_of(listed[lower_bound(listed, 0, reference(document, 0))])
            arena[0] = mark
        score = max(scores[index], 0.0)
        order[index], given[index] = score_key(grade, index), hits[index]
        fractions[index] = score / (score + HALFWAY)
    sort(order, arena)
    for index in range(len(hits)):
        hits[index] = given[key_item(order[index])]
        scores[index] = key_score(order[index]) + fractions[key_item(order[index])]
    return 0
