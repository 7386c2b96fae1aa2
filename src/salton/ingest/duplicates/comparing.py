"""Whether two citations are of one work.

A wrong merge hides a study from a review, and a missed one only costs a second look. So a merge
needs agreement in several parts and a clash in none, and what falls short is left to a person.
"""

from salton.ingest.duplicates.citation import Citation
from salton.ingest.duplicates.likeness import (
    SHORTEST_TITLE,
    Likeness,
    is_other_journal,
    same_authors,
    title_likeness,
)

# The grounds for a merge, strongest first.
DECIDED, PMID, DOI, PAGES, TITLE = "decision", "pmid", "doi", "volume and pages", "title and year"
GROUNDS = DECIDED, PMID, DOI, PAGES, TITLE
UNCERTAIN = "uncertain"

# A title of this many words is unlikely to be that of another work.
_DISTINCTIVE_TITLE = 4
# A page holds several abstracts or letters, but only one paper fills this many.
_PAPER_PAGES = 3
# The letters about one paper, with the reply, fill at most this many.
_LETTERS_PAGES = 5
# From this page on, a volume is taken to be paged throughout, so no other issue has the page.
_CONTINUOUS_PAGE = 100
_SEVERAL_AUTHORS = 3
# A range of this many pages is that of a whole supplement or book.
_VOLUME_PAGES = 100
# Where each issue is paged from 1, a regular column starts on one of these pages.
_FRONT_PAGES = 5
# No database cuts a title shorter than this.
_SHORTEST_CUT_TITLE = 8


def _same_pages(one: Citation, other: Citation) -> bool | None:
    """None if they cannot be compared, as with an article's number and its pages from 1."""
    if not (one.first_page and other.first_page):
        return None
    if one.first_page == other.first_page:
        return True
    if one.last_page == other.last_page and abs(one.first_page - other.first_page) == 1:
        return min(_page_count(one), _page_count(other)) >= _PAPER_PAGES
    counted, numbered = sorted((one, other), key=lambda each: each.first_page)
    is_numbered = counted.first_page == 1 < _page_count(counted) and _page_count(numbered) == 1
    return None if is_numbered else False


def _page_count(citation: Citation) -> int:
    return citation.last_page - citation.first_page + 1


def _differ(one: object, other: object) -> bool:
    return bool(one and other and one != other)


def clash(one: Citation, other: Citation) -> bool:
    """Whether something shows them to be different works, whatever else they share."""
    if one.pmid and other.pmid:
        return one.pmid != other.pmid
    if one.notice != other.notice or _differ(one.part, other.part) or _differ(one.doi, other.doi):
        return True
    if one.doi and other.doi:
        return False
    return (
        _differ(one.isbn, other.isbn)
        or _differ(one.volume, other.volume)
        or (_same_pages(one, other) is False and not _is_printed_twice(one, other))
    )


def compare(one: Citation, other: Citation) -> str | None:
    """One of GROUNDS, UNCERTAIN, or None for different works."""
    if one.pmid and other.pmid:
        return PMID if one.pmid == other.pmid else None
    authors, has_one_doi = same_authors(one, other), bool(one.doi) and one.doi == other.doi
    pages = _same_pages(one, other)
    is_one_place = bool(pages and one.volume and one.volume == other.volume)
    if authors is False and not (has_one_doi or is_one_place):
        return None
    titles, words = title_likeness(one, other), min(len(one.title), len(other.title))
    if not clash(one, other) and not _may_be_neighbours(one, other, titles, authors):
        if has_one_doi and _is_one_by_doi(one, other, titles, authors):
            return DOI
        if is_one_place and _is_one_by_place(one, other, titles, authors):
            return PAGES
        if not is_one_place and _is_one_by_title(one, other, titles, authors):
            return TITLE
    if one.notice != other.notice or _differ(one.part, other.part):
        return None
    if has_one_doi or is_one_place:
        is_alike = has_one_doi or titles >= Likeness.SIMILAR or not words
        is_same_paper = titles == Likeness.EQUAL and _fills_same_pages(one, other)
        return UNCERTAIN if is_alike and (authors is not False or is_same_paper) else None
    is_close = titles >= Likeness.CONTAINED and words >= _DISTINCTIVE_TITLE
    return UNCERTAIN if is_close and _years_apart(one, other) <= 1 else None


def _years_apart(one: Citation, other: Citation) -> int:
    return abs(one.year - other.year) if one.year and other.year else 0


def _fills_same_pages(one: Citation, other: Citation) -> bool:
    is_same = (one.first_page, one.last_page) == (other.first_page, other.last_page)
    return is_same and _PAPER_PAGES <= _page_count(one) < _VOLUME_PAGES


def _is_longer_than_letters(one: Citation, other: Citation) -> bool:
    return _fills_same_pages(one, other) and _page_count(one) > _LETTERS_PAGES


def _is_abstract(citation: Citation) -> bool:
    is_in_supplement = citation.is_supplement or citation.page_letters == "s"
    is_brief = _page_count(citation) < _PAPER_PAGES
    return citation.genre == "abstract" or (is_in_supplement and is_brief)


def _may_be_neighbours(
    one: Citation, other: Citation, titles: Likeness, authors: bool | None
) -> bool:
    """Letters, abstracts and chapters share pages and DOIs with others that are much like them."""
    is_paper = _fills_same_pages(one, other)
    is_letter, is_paged = "letter" in (one.genre, other.genre), one.first_page and other.first_page
    if authors is False:
        # The letters about one paper bear its title, and all may be cited by their section's pages.
        return is_letter or bool(is_paged and not _is_longer_than_letters(one, other))
    if authors is None and (
        is_letter or ((one.authors or other.authors) and is_paged and not is_paper)
    ):
        return True
    short, long = sorted((one, other), key=lambda each: len(each.title))
    if len(short.title) < SHORTEST_TITLE and _same_pages(one, other) is False:
        return True
    if is_paper or titles != Likeness.CONTAINED or len(short.title) >= _SHORTEST_CUT_TITLE:
        return False
    # A team reports a trial, and then the same "in older women".
    goes_on = long.title[: len(short.title)] == short.title
    return goes_on and (short.title != long.main_title or _is_abstract(one) or _is_abstract(other))


def _is_one_by_doi(one: Citation, other: Citation, titles: Likeness, authors: bool | None) -> bool:
    """All the abstracts of a conference may share the DOI of their supplement."""
    if not (one.title and other.title):
        return bool(authors) and _same_pages(one, other) is not False
    if titles == Likeness.EQUAL:
        return authors is not False or min(len(one.title), len(other.title)) >= SHORTEST_TITLE
    if authors is False or _same_pages(one, other) is False:
        return False
    return titles == Likeness.CONTAINED or (bool(authors) and _fills_same_pages(one, other))


def _is_one_by_place(
    one: Citation, other: Citation, titles: Likeness, authors: bool | None
) -> bool:
    """They start on the same page of the same volume."""
    words, is_paper = min(len(one.title), len(other.title)), _fills_same_pages(one, other)
    is_other_year = _years_apart(one, other) > 1 and not (
        is_paper and _have_several_authors(one, other)
    )
    if not words or is_other_year or _is_other_issue(one, other):
        return False
    if authors and titles >= Likeness.CONTAINED:
        return words >= SHORTEST_TITLE or not is_other_journal(one, other)
    if titles == Likeness.EQUAL:
        # Letters about one paper all bear its title, and may start on one page.
        is_safe = authors is None or is_paper
        return (
            is_safe and (words >= SHORTEST_TITLE or is_paper) and not is_other_journal(one, other)
        )
    if not is_paper or authors is False:
        return False
    # Databases translate a title each in their own words.
    if is_other_journal(one, other):
        return bool(authors) and titles >= Likeness.SIMILAR
    return bool(authors) or titles >= Likeness.SIMILAR


def _have_several_authors(one: Citation, other: Citation) -> bool:
    return min(len(one.authors), len(other.authors)) >= _SEVERAL_AUTHORS


def _is_other_issue(one: Citation, other: Citation) -> bool:
    """An editor's column keeps its title and its page. For a study, a database has just erred."""
    is_front = 0 < one.first_page <= _FRONT_PAGES and _page_count(one) < _PAPER_PAGES
    if not (_differ(one.issue, other.issue) or _differ(one.season, other.season)):
        is_column = is_front and min(len(one.title), len(other.title)) < _DISTINCTIVE_TITLE
        return is_column and (one.issue, one.is_supplement) != (other.issue, other.is_supplement)
    is_unpaged = not (one.first_page or other.first_page)
    if is_front or (is_unpaged and len(one.title) < _SHORTEST_CUT_TITLE):
        return True
    if one.page_letters == other.page_letters == "cd":  # An updated Cochrane review.
        return True
    if one.first_page == other.first_page >= _CONTINUOUS_PAGE:
        return False
    is_paper = _fills_same_pages(one, other) and min(len(one.authors), len(other.authors)) > 1
    is_distinctive = min(len(one.title), len(other.title)) >= _DISTINCTIVE_TITLE
    return not (is_distinctive and (is_paper or _have_several_authors(one, other)))


def _is_printed_twice(one: Citation, other: Citation) -> bool:
    """The proceedings of a conference may have one abstract on two pages."""
    return (
        max(_page_count(one), _page_count(other)) < _PAPER_PAGES
        or min(_page_count(one), _page_count(other)) < 1  # A slip in the numbers.
    ) and (
        one.volume == other.volume != 0
        and not _differ(one.issue, other.issue)
        and _have_several_authors(one, other)
        and len(one.title) >= _DISTINCTIVE_TITLE
        and title_likeness(one, other) == Likeness.EQUAL
    )


def _is_other_genre(one: Citation, other: Citation) -> bool:
    """A paper shares its title with the abstract or thesis before it, and the letters after it."""
    if one.genre and other.genre:
        return one.genre != other.genre
    typed, untyped = (one, other) if one.genre else (other, one)
    is_brief = typed.genre in ("abstract", "letter", "correction")
    return is_brief and _page_count(untyped) >= _PAPER_PAGES


def _is_one_by_title(
    one: Citation, other: Citation, titles: Likeness, authors: bool | None
) -> bool:
    """At least one lacks its volume or its pages, as it does before it is in print."""
    words, years = min(len(one.title), len(other.title)), _years_apart(one, other)
    if titles < Likeness.EQUAL or is_other_journal(one, other) or _is_other_issue(one, other):
        return False
    if not (one.year and other.year) or years > 1 or _is_other_genre(one, other):
        return False
    if words < SHORTEST_TITLE and one.journal and not (one.issue and one.issue == other.issue):
        return False  # An "Editorial" or an "Introduction".
    if years:  # A thesis or an abstract often becomes next year's paper.
        return bool(authors and one.volume and other.volume) and words >= _DISTINCTIVE_TITLE
    return bool(authors) or words >= SHORTEST_TITLE
