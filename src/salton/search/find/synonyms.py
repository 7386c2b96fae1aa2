"""The thesaurus's other names for typed words, as further ways for a document to have them."""

from salton.query.thesaurus.stored import recogniser_of
from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.words import split_words
from salton.search.find import ways
from salton.search.find.reading import Reading
from salton.segment.reader import Snapshot


def add_synonyms(reading: Reading, text: str, snapshot: Snapshot) -> None:
    """A synonym of one word is found by its stem, and a longer one letter for letter."""
    analyzer, recogniser = snapshot.schema.analyzer, recogniser_of(snapshot)
    assert recogniser is not None
    for start, end, concepts in recogniser.mentions(text, reading.words):
        members = (1 << end) - (1 << start)
        if members & reading.quoted or not members & reading.required:
            continue
        typed = analyzer.stems(reading.words[start:end])
        for term, _ in recogniser.thesaurus.alternatives(concepts, narrower=False):
            words = split_words(term, written=True)
            stems, joined = analyzer.stems(words), unmarked("".join(words))
            if stems == typed:
                continue
            if len(words) == 1:
                reading.add_other(words[0], stems[0], members, 1.0)
                reading.add(joined, members, ways.FORM | ways.OTHER_WORD)
            elif len(words) <= ways.MOST_PARTS:
                reading.add(joined, members, ways.IN_SEVERAL)
