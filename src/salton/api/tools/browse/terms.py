"""A document's local dictionary: its terms, and how often each comes."""

from collections import Counter, defaultdict
from typing import Any

from salton.api.searcher import Searcher
from salton.api.tools.browse.reading import plain_word, searched_texts, spelled
from salton.query.filters import Where
from salton.query.thesaurus.stored import recogniser_of
from salton.schema.analysis.words import ranked_words
from salton.search.wall import require, wall_of


def _count_words(text: str, counts: Counter[str]) -> None:
    """Each distinct run between spaces is read once."""
    for run, times in Counter(text.split()).items():
        for word in [plain] if (plain := plain_word(run)) else ranked_words(run):
            counts[word] = counts.get(word, 0) + times


def terms_of(searcher: Searcher, id: Any, where: Where) -> dict[str, int]:
    snapshot = searcher.snapshot
    document = snapshot.document(int(require(snapshot, [id], wall_of(snapshot, where))[0, 0]))
    schema, recogniser = snapshot.schema, recogniser_of(snapshot)
    texts, counts = searched_texts(schema, document), Counter[str]()
    unnamed = Counter[str]()
    for text in texts:
        if not recogniser:
            _count_words(text, unnamed)
            continue
        words, named = ranked_words(text), set[int]()
        for start, end, concepts in recogniser.mentions(text, words):
            if len(concepts) == 1:  # Otherwise there is no telling which is meant.
                counts[concepts[0].term] += 1
                named.update(range(start, end))
        unnamed.update([w for at, w in enumerate(words) if at not in named] if named else words)
    forms: dict[str, dict[str, int]] = defaultdict(dict)
    for word, stem in zip(unnamed, schema.analyzer.stems(list(unnamed)), strict=True):
        if word not in schema.analyzer.stopwords:
            forms[stem][word] = unnamed[word]
    names = spelled([max(own, key=own.__getitem__) for own in forms.values()], texts)
    for name, own in zip(names, forms.values(), strict=True):
        counts[name] += sum(own.values())
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
