"""Strategies whose searches are labelled 1a, 2b or A."""

import pytest

import salton

PRINTED = """\
1 Drinks
1a
tea[tiab]
1b. cocoa[tiab] OR
coffee[tiab]
2 Outcome: rest
sleep[tiab]
3. rats[tiab]
Searches (combinations)
A. 1a and 2 not 3
B. (1a or 1b) and 3
Final search: A or B
"""


@pytest.fixture(scope="module")
def index():
    index = salton.Index.temporary()
    titles = "tea sleep", "tea", "coffee rats", "cocoa sleep", "5a reductase"
    index.add({"title": title} for title in titles)
    return index


def test_labels_become_numbers_and_are_noted(index):
    strategy = index.strategy(PRINTED.splitlines(), dialect="auto")
    assert [row.count for row in strategy] == [2, 2, 2, 1, 1, 1, 2]
    assert [row.text for row in strategy[4:]] == [
        "#1 and #3 not #4",
        "(#1 or #2) and #4",
        "#5 or #6",
    ]
    assert strategy.line(3).notes[0] == "it was printed as 2"


def test_ovid_with_counts(index):
    lines = ["A. tea.ti. (120)", "B. sleep.ti. (3,400)", "C. A not B (7)"]
    assert [row.count for row in index.strategy(lines, dialect="ovid")] == [2, 2, 1]


def test_a_word_that_looks_like_a_label_stays_a_word(index):
    lines = ["5a reductase.ti.", "tea.ti.", "1 or 2"]
    assert [row.count for row in index.strategy(lines, dialect="ovid")] == [1, 2, 3]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("C. A or 1c", "no earlier search has the label 1c"),
        ("C. 1a and humans[mh]", "without words"),
        ("C. #2 and humans[mh]", "without words"),
        ("C. limit 2 to humans", "without words"),
        ("A. milk[tiab]", "exactly one search"),
        ("milk[tiab]", "no label"),
    ],
)
def test_what_renumbering_would_misread_is_refused(index, line, reason):
    with pytest.raises(salton.QueryError, match=reason):
        index.strategy([*PRINTED.splitlines(), line], dialect="pubmed")
