"""A few words and phrases that tell one group from the others."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from salton.api.tools.browse.numbering import Integers
from salton.api.tools.browse.reading import spelled
from salton.api.tools.browse.sample import NO_STEM, Sample
from salton.schema.analysis.words import is_unspaced

_TERMS = 5
_LONGEST_PHRASE = 3
# A stem is shown with its neighbour if the two are together this often.
_PHRASE_SHARE = 0.5


class Label(NamedTuple):
    terms: tuple[str, ...]
    stems: tuple[str, ...]


def _distinctive_stems(sample: Sample, inside: NDArray[np.bool_]) -> Integers:
    """Best first: common in the group, and much more so than outside it."""
    frequencies = sample.document_frequencies
    within = np.bincount(sample.vectors.stems[inside[sample.rows]], minlength=len(frequencies))
    share = within / inside.sum()
    elsewhere = (frequencies - within + 0.5) / (len(inside) - inside.sum() + 1)
    scores = share * np.log1p(share / elsewhere) ** 2
    best = np.argsort(-scores, kind="stable")[: _TERMS * _LONGEST_PHRASE]
    return best[within[best] > 0]


def _phrase(sample: Sample, starts: Integers, used: set[int]) -> tuple[Integers, int]:
    """Grow a stem's occurrences by their usual neighbours. Returns their starts and length."""
    length, least = 1, max(2, _PHRASE_SHARE * len(starts))
    while length < _LONGEST_PHRASE:
        for step in (length, -1):
            # The run ends with a break, which also stands before its first word.
            neighbours = sample.run_stems[starts + step]
            counts = np.bincount(neighbours[neighbours != NO_STEM], minlength=1)
            if counts[stem := int(counts.argmax())] >= least and stem not in used:
                starts, length = starts[neighbours == stem] + min(step, 0), length + 1
                used.add(stem)
                break
        else:
            break
    return starts, length


def _written(sample: Sample, starts: Integers, length: int) -> str:
    """The commonest form of a phrase."""
    forms = sample.run[starts[:, None] + np.arange(length)]
    forms, firsts, counts = np.unique(forms, return_index=True, return_counts=True, axis=0)
    best = counts.argmax()
    words = [sample.words[number] for number in forms[best]]
    spellings = spelled(words, sample.texts[sample.run_rows[starts[firsts[best]]]])
    text = spellings[0]
    for word in spellings[1:]:
        # Unspaced text is ranked by pairs of characters that overlap.
        text += word[1:] if is_unspaced(word) and word[0] == text[-1] else f" {word}"
    return text


def label_of(sample: Sample, inside: NDArray[np.bool_]) -> Label:
    """`inside` marks the rows of one group."""
    places = np.flatnonzero(inside[sample.run_rows])
    stems = sample.run_stems[places]
    terms: list[str] = []
    used: set[int] = set()
    for stem in _distinctive_stems(sample, inside).tolist():
        if stem not in used and len(terms) < _TERMS:
            used.add(stem)
            terms.append(_written(sample, *_phrase(sample, places[stems == stem], used)))
    return Label(tuple(terms), tuple(sample.stems[stem] for stem in sorted(used)))
