"""Skipping documents by their bounds changes no answer of a soft model."""

from random import Random

import pytest

import salton
from salton.models import soft_scorers

WORDS = [f"w{rank}" for rank in range(60)]
MODELS = "fuzzy", "fuzzy:p=1", "fuzzy:p=20", "fuzzy:p=inf", "inference", "inference:default=0"


def random_query(random, depth):
    if not depth:
        word, other = random.choices(WORDS, [1 / (2 + rank) for rank in range(60)], k=2)
        return random.choice([*[word] * 6, f'"{word} {other}"', f"{word}^3", "year:3", "absent"])
    clauses = [random_query(random, random.randrange(depth)) for _ in range(random.randint(2, 3))]
    return f"({random.choice([' AND ', ' AND ', ' OR ', ' AND NOT ']).join(clauses)})"


@pytest.mark.parametrize(("frequent", "bounded"), [(0, 6), (60, 6), (10, 2)])
def test_pruned_equals_full(frequent, bounded, monkeypatch):
    monkeypatch.setattr(soft_scorers, "_FREQUENT", frequent)
    monkeypatch.setattr(soft_scorers, "_FREQUENT_PER_HIT", 0)
    monkeypatch.setattr(soft_scorers, "_MOST_BOUNDED_TERMS", bounded)
    random, frequencies = Random(frequent), [1 / (1 + rank) ** 2 for rank in range(60)]

    def document(id):
        words = random.choices(WORDS, frequencies, k=random.choice([1, 3, 10, 80]))
        return {"id": id, "year": id % 5, "text": " ".join(words)}

    with salton.Index.temporary() as index:
        index.add(map(document, range(800)))
        index.add(map(document, range(700, 900)))
        for _ in range(150):
            query, k = random_query(random, 3), random.choice([0, 1, 3, 10])
            options = {"model": random.choice(MODELS), "where": random.choice([None, "year:1"])}
            pruned, full = (index.match(query, k, prune=each, **options) for each in (True, False))
            assert pruned.ids == full.ids, (query, options)
            assert pruned.scores.tolist() == full.scores.tolist()
            assert pruned.total == len(index.match(query, **options))
