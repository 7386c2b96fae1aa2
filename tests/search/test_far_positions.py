"""Phrases in long documents, where the gaps between a word's positions take one to six bytes."""

from itertools import accumulate, product
from random import Random

import salton


def test_a_phrase_is_found_after_any_run_of_gaps():
    random, index = Random(0), salton.Index.temporary()
    sizes = [2, 3, 50, 111, 112, 113, 127, 128, 240, 2031, 2032]
    documents = []
    for id in range(150):
        places = list(accumulate(random.choices(sizes, [9] * 3 + [1] * 8, k=random.randint(1, 30))))
        words = ["x"] * (places[-1] + 3)
        for place in places:
            words[place] = "green"
        words[places[-1] + 1 + id % 2] = "tea"
        documents.append({"id": id, "text": " ".join(words)})
    index.add(documents)
    assert sorted(index.match('"green tea"', k=None).ids) == list(range(0, 150, 2))


def test_near_among_many_occurrences_of_both_sides():
    random, index = Random(1), salton.Index.temporary()
    texts = []
    for _ in range(120):
        runs = [[random.choice("ab")] * random.randint(1, 20) for _ in range(random.randint(1, 5))]
        texts.append([word for run in runs for word in run + ["x"] * random.randint(0, 9)])
    index.add({"id": id, "text": " ".join(text)} for id, text in enumerate(texts))

    def precedes(text, first, second, gap):
        def starts(words):
            return [at for at in range(len(text)) if text[at : at + len(words)] == words]

        later = starts(second)
        return any(0 <= other - at - len(first) <= gap for at in starts(first) for other in later)

    sides = [["a"], ["b"], ["a", "a"], ["b", "x"], ["x", "x", "x"]]
    for left, right, gap in product(sides, sides, [0, 1, 4]):
        before = {id for id, text in enumerate(texts) if precedes(text, left, right, gap)}
        after = {id for id, text in enumerate(texts) if precedes(text, right, left, gap)}
        for operator, expected in ("PRE", before), ("NEAR", before | after):
            query = f'"{" ".join(left)}" {operator}/{gap} "{" ".join(right)}"'
            assert set(index.match(query).ids) == expected, query
