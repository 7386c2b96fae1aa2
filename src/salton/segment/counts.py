"""A stored document's stems, counted as the index counts them."""

from collections import Counter
from typing import Any

from salton.analysis.words import pairs, split_words, unspaced_runs
from salton.fields.schema import Schema
from salton.fields.values import texts_of


def stem_counts(schema: Schema, document: dict[str, Any]) -> tuple[Counter[str], int]:
    """Each stem's frequency in the default fields, and the document's length. Both are weighted."""
    counts: Counter[str] = Counter()
    length = 0
    for field in schema.searched:
        for text in texts_of(document, field):
            words = split_words(text)
            length += len(words) * field.weight
            if not text.isascii():
                words += [pair for run in unspaced_runs(text) for pair in pairs(run)]
            counts.update(schema.analyzer.stems(words) * field.weight)
    return counts, length
