"""What a thesaurus adds to free text.

An added term is ranked like typed words, by its stems. Together they weigh a share of the words
that they stand for, or of their own weight if that is less, so that neither a rare synonym nor a
long one can take the query over. A term of several words counts only where they stand together.
"""

import math
from typing import NamedTuple

from salton.query.thesaurus.concepts import Alternative
from salton.query.thesaurus.stored import recogniser_of
from salton.schema.analysis.words import ranked_words
from salton.search.phrases import Phrased, phrases_of
from salton.search.ranked.ranking import Weights
from salton.search.spellings import Spellings, needs_spellings, stems_by_word, word_weights

SHARES = {"synonym": 0.8, "narrower": 0.5}


class Addition(NamedTuple):
    """`stems` are those of the alternative that the text lacks, and each gets the `boost`."""

    typed: str
    alternative: Alternative
    stems: list[str]
    boost: float


def _stems(spellings: Spellings, text: str, dropped: frozenset[str]) -> list[str]:
    """The commonest stem of each word that is no stop word."""
    analyzer = spellings.snapshot.schema.analyzer
    words = [word for word in analyzer.query_words(text, dropped) if word.lower() not in dropped]
    if not needs_spellings(analyzer, words):
        return list(dict.fromkeys(analyzer.stems(words)))
    shares = stems_by_word(analyzer, words, spellings).values()
    return list(dict.fromkeys(max(own, key=own.__getitem__) for own in shares))


def _rarities(spellings: Spellings, stems: list[str]) -> dict[str, float]:
    documents, frequencies = spellings.frequencies(stems)
    pairs = zip(stems, frequencies, strict=True)
    return {stem: math.log((documents + 1) / (df + 0.5)) for stem, df in pairs}


def additions(spellings: Spellings, text: str, stopwords: frozenset[str] | None) -> list[Addition]:
    snapshot = spellings.snapshot
    if (recogniser := recogniser_of(snapshot)) is None:
        return []
    analyzer, words = snapshot.schema.analyzer, ranked_words(text)
    mentions = recogniser.mentions(text, words)
    dropped = analyzer.stopwords if stopwords is None else stopwords
    present, found = set(word_weights(analyzer, analyzer.query_words(text, dropped), spellings)), []
    for typed, concepts in {tuple(words[start:end]): each for start, end, each in mentions}.items():
        own = _stems(spellings, " ".join(typed), dropped)
        offered = {
            alternative: _stems(spellings, alternative.term, dropped)
            for alternative in recogniser.thesaurus.alternatives(concepts, narrower=True)
        }
        rarity = _rarities(spellings, list(set(own).union(*offered.values())))
        for alternative, stems in offered.items():
            new = [stem for stem in stems if stem not in present]
            replaced = sum(rarity[stem] for stem in own if stem not in stems) if own else math.inf
            # A term that contains the typed one is found already.
            if new and replaced:
                share = min(1.0, replaced / sum(rarity[stem] for stem in new))
                boost = SHARES[alternative.relation] * share
                found.append(Addition(" ".join(typed), alternative, new, boost))
    return found


def expanded_boosts(
    spellings: Spellings, text: str, stopwords: frozenset[str] | None, typed: Weights
) -> Weights:
    """A stem that several terms add gets the highest of their boosts."""
    boosts, phrases = dict(typed), []
    for _, (term, _), stems, boost in additions(spellings, text, stopwords):
        if len(ranked_words(term)) > 1:
            phrases.append((term, dict.fromkeys(stems, boost)))
        else:
            boosts.update({stem: max(boosts.get(stem, 0.0), boost) for stem in stems})
    return Phrased(boosts, phrases_of(spellings, phrases)) if phrases else boosts


def described_additions(
    spellings: Spellings, text: str, stopwords: frozenset[str] | None
) -> list[str]:
    """A sentence for each term of the text that the thesaurus adds to."""
    by_typed: dict[str, list[str]] = {}
    for typed, (term, relation), _, boost in additions(spellings, text, stopwords):
        by_typed.setdefault(typed, []).append(f"{term} ({relation}, boost {boost:.2g})")
    return [
        f"For {typed!r} the thesaurus adds {'; '.join(own)}." for typed, own in by_typed.items()
    ]
