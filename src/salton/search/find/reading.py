"""From the text of a search box to its words, and to the ways for a document to have each."""

import re
from typing import NamedTuple
from unicodedata import category

from msgspec import Struct

from salton import limits
from salton.query.lexer import QUOTES
from salton.schema.analysis.analyzer import Analyzer
from salton.schema.analysis.extras import APOSTROPHES, named_letters
from salton.schema.analysis.folding import unmarked
from salton.schema.analysis.queries import query_tokens
from salton.schema.analysis.words import is_unspaced, split_words, tokens
from salton.search.find import FindSwitches, ways
from salton.search.find.ways import FLAG_BITS, MOST_PARTS
from salton.search.spellings import Spellings, stems_by_word

# A quote or a minus only counts before a word, so 27" and -5 are text. The end closes a quote.
_OPERATOR = re.compile(
    rf"(?<![^\s(])(?:(?P<not>[-−])?[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]?"
    r"|[-−](?P<excluded>[^\W\d_]\S*))"
)
_may_have_operators = re.compile(rf"[{QUOTES}]|(?<![^\s(])[-−]").search
# Words that signs tie together. With two numbers among them they are one number, as an ISBN is.
_TIED = re.compile(r"(?<![^\W_])[^\W_]++(?:[-‐‑–/.:_][^\W_]++)+")
_has_tied_digit = re.compile(r"[0-9][-‐‑–/.:_]").search
# From this many characters on, such a number is the same without its signs. 1/2 is not 12.
_LONG_NUMBER = 8
# A longer word is only found as it stands.
LONGEST_VARIED = 64
# The documents of a prefix of up to so many bytes are remembered.
_SHORT_PREFIX = 2


class Phrase(NamedTuple):
    text: str
    is_unfinished: bool = False


class Reading(Struct):
    """How a text is searched for. Sets of its `words` are masks."""

    words: list[str]  # As written, in lower case.
    required: int
    quoted: int = 0
    stopwords: int = 0
    unfinished: int = 0  # The last word, while it is being typed.
    phrases: tuple[Phrase, ...] = ()
    excluded: tuple[str, ...] = ()  # A word, by its stem.
    excluded_phrases: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()  # Words past the limit.
    numbers: tuple[int, ...] = ()  # Sets of words that only mean something together.
    dropped: int = 0
    unmatched: int = 0  # Words that no document has, in any way.
    keys: list[str] = []
    codes: list[int] = []
    stems: dict[str, float] = {}  # What BM25 ranks by.
    excluded_stems: tuple[str, ...] = ()
    spelled: dict[str, str] = {}  # For each OTHER_STEM, a word that has it.
    short_prefix: str = ""  # The key of the CACHED way.

    def add(self, key: str, words: int, flags: int) -> None:
        self.keys.append(key)
        self.codes.append(words << FLAG_BITS | flags)

    def add_other(self, word: str, stem: str, words: int, boost: float) -> None:
        """Let another word, in any of its forms, stand for some typed ones."""
        self.add(stem, words, ways.OTHER_STEM)
        self.spelled.setdefault(stem, word)
        self.stems.setdefault(stem, boost)

    def named(self, words: int) -> list[str]:
        if not words:
            return []
        return [word for number, word in enumerate(self.words) if words >> number & 1]


def _needed_stopwords(text: str, analyzer: Analyzer) -> int:
    """Those that are a name, a letter or code, or that a sign ties to a neighbour, as in at&t."""
    words, needed = list(tokens(text)), 0
    names = {start for word, start, _ in query_tokens(text, analyzer.stopwords) if word.isupper()}
    for number, (_, start, _) in enumerate(words):
        needed |= (start in names) << number
        sign = text[words[number - 1].end : start] if number else ""
        if len(sign) == 1 and not sign.isspace() and sign not in APOSTROPHES + ",;":
            needed |= 0b11 << number - 1
    return needed


def _is_being_typed(text: str) -> bool:
    """Whether the text ends inside a word. In some scripts, a word may end in a mark."""
    return text[-1:].isalnum() or (bool(text) and category(text[-1]).startswith("M"))


def _split(text: str, analyzer: Analyzer, switches: FindSwitches) -> Reading:
    """The words and operators, without ways."""
    reading, done = Reading([], 0), 0
    if len(text) > limits.FIND_CHARACTERS:
        end = text.rfind(" ", 0, limits.FIND_CHARACTERS) + 1 or limits.FIND_CHARACTERS
        text, reading.unread = f"{text[:end]} ", tuple(split_words(text[end:], written=True))
    has_operators = switches["operators"] and _may_have_operators(text)
    for found in _OPERATOR.finditer(text) if has_operators else ():
        _add_words(reading, text[done : found.start()], analyzer)
        done, quoted = found.end(), found["quoted"]
        if not (words := split_words(part := quoted or found["excluded"] or "", written=True)):
            continue
        if found["excluded"] and len(words) == 1:
            reading.excluded += (words[0],)
        elif found["excluded"] or found["not"]:
            reading.excluded_phrases += (part,)
        else:
            is_open = (
                switches["prefix"] and found.end("quoted") == len(text) and _is_being_typed(part)
            )
            reading.phrases += (Phrase(part, is_open),)
            reading.quoted |= _add_words(reading, part, analyzer)
            reading.unfinished = is_open << len(reading.words) - 1
    if _add_words(reading, text[done:], analyzer) and switches["prefix"] and _is_being_typed(text):
        reading.unfinished = 1 << len(reading.words) - 1
    reading.required |= reading.quoted
    reading.required = reading.required or (1 << len(reading.words)) - 1
    if len(reading.words) > limits.FIND_WORDS:
        read = (1 << limits.FIND_WORDS) - 1
        reading.unread = (*reading.words[limits.FIND_WORDS :], *reading.unread)
        del reading.words[limits.FIND_WORDS :]
        reading.required = reading.required & read or read
        reading.quoted, reading.unfinished = reading.quoted & read, 0
        reading.stopwords &= read
    return reading


def _add_words(reading: Reading, text: str, analyzer: Analyzer) -> int:
    """Returns the set of them."""
    words, first = split_words(text, written=True), len(reading.words)
    reading.words += words if text.isascii() else named_letters(words)
    added = required = (1 << len(words)) - 1
    if not analyzer.stopwords.isdisjoint(words):
        stopwords = sum(1 << at for at, word in enumerate(words) if word in analyzer.stopwords)
        required &= ~stopwords | _needed_stopwords(text, analyzer)
        reading.stopwords |= stopwords << first
    reading.required |= required << first
    for tied in _TIED.finditer(text) if _has_tied_digit(text) else ():
        parts = split_words(tied[0])
        if sum(part.replace(".", "").isdigit() for part in parts) > 1:
            end = first + len(split_words(text[: tied.end()]))
            if end > limits.FIND_WORDS:
                break
            reading.numbers += ((1 << end) - (1 << end - len(parts)),)
    return added << first


def _pair_up(text: str, reading: Reading, stems: list[str]) -> None:
    """In a script without spaces, a character is required together with its neighbour."""
    words = reading.words
    for at in range(len(words) - 1):
        pair = words[at] + words[at + 1]
        if is_unspaced(words[at]) and is_unspaced(words[at + 1]) and pair in text:
            stems[at] = stems[at + 1] = unmarked(pair)


def _joined_runs(reading: Reading, folded: list[str], varied: int) -> list[tuple[str, int]]:
    """Neighbouring words written as one, and which they are. A dot joins two numbers."""
    runs = []
    for first in range(len(folded) - 1):
        joined, words = reading.words[first], 1 << first
        for last in range(first + 1, min(first + MOST_PARTS, len(folded))):
            words |= 1 << last
            if words & ~varied:
                break
            joined += (
                "." * (joined[-1].isdigit() and folded[last][0].isdigit()) + reading.words[last]
            )
            if words & reading.required:
                runs.append((joined, words))
    for words in reading.numbers:
        if not words & ~varied and len(joined := "".join(reading.named(words))) >= _LONG_NUMBER:
            runs.append((joined, words))
    return runs


def read(text: str, analyzer: Analyzer, switches: FindSwitches, index: Spellings) -> Reading:
    """With every way that needs no look at the index's words."""
    reading = _split(text, analyzer, switches)
    words, is_ascii = reading.words, text.isascii()
    folded = words if is_ascii else list(map(unmarked, words))
    varied = (1 << len(words)) - 1 & ~reading.quoted
    if not is_ascii or len(text) > LONGEST_VARIED:
        for at, word in enumerate(folded):
            varied &= ~((len(word) > LONGEST_VARIED or is_unspaced(word)) << at)
    runs = _joined_runs(reading, folded, varied) if switches["spacing"] else []
    stems = analyzer.stems(words + [joined for joined, _ in runs])
    if not is_ascii:
        _pair_up(text, reading, stems)
    if reading.unfinished and (len(folded[-1]) > LONGEST_VARIED or is_unspaced(folded[-1])):
        reading.unfinished = 0
    for at, word in enumerate(folded):
        _add_ways(reading, word, stems[at], 1 << at, switches if varied >> at & 1 else None)
    for (joined, members), stem in zip(runs, stems[len(words) :], strict=True):
        _add_joined(reading, joined if is_ascii else unmarked(joined), stem, members, switches)
    if reading.excluded:
        reading.excluded_stems = tuple(analyzer.stems(list(reading.excluded)))
    if analyzer.reads_accents:
        _add_spellings(reading, analyzer, index)
    return reading


def _add_ways(
    reading: Reading, word: str, stem: str, own: int, switches: FindSwitches | None
) -> None:
    """Without `switches`, the word has no variants but as a prefix."""
    flags, spaced = ways.WORD, 0
    if own & reading.required:
        reading.stems[stem] = 1.0
        if switches and switches["spacing"]:
            spaced = ways.IN_TWO if word.isalpha() else ways.IN_SEVERAL
        if switches and switches["parts"]:
            flags |= ways.PART | ways.LEADING * (len(word) > 1 or word.isdigit())
            if word[-1].isdigit() and not word.isdigit():
                reading.add(word, own, ways.VERSION)
        if own & reading.unfinished:
            flags |= ways.PREFIX
            if len(word.encode()) <= _SHORT_PREFIX:
                flags, reading.short_prefix = flags | ways.CACHED, word
        reading.add(f"{word}s", own, ways.FORM)
    if stem == word:
        reading.add(word, own, flags | spaced | ways.STEM)
    else:
        reading.add(word, own, flags | spaced)
        # Only a stem that merely lacks an ending is likely to be spelled by words: t-shirt(s).
        reading.add(stem, own, ways.STEM | ways.FORM | spaced * (f"{stem}s" == word))


def _add_joined(
    reading: Reading, joined: str, stem: str, words: int, switches: FindSwitches
) -> None:
    flags = ways.PART * switches["parts"] | ways.IN_SEVERAL * (not joined.isalpha())
    if words & reading.unfinished and words & -words & reading.required:
        flags |= ways.PREFIX
    if stem in reading.stems and stem not in reading.spelled:
        flags |= ways.OTHER_WORD  # "chicken s" is chickens, but not every chicken.
    else:
        reading.add_other(joined, stem, words, 1.0)
    reading.add(joined, words, flags)


def _add_spellings(reading: Reading, analyzer: Analyzer, index: Spellings) -> None:
    """The stems that the words have in the index, where it writes them with other accents."""
    stems = stems_by_word(analyzer, [*reading.words, *reading.excluded], index)
    for at, word in enumerate(reading.words):
        if reading.required >> at & 1 and not is_unspaced(word):
            reading.stems |= stems[word]
            for stem in stems[word]:
                reading.add(stem, 1 << at, ways.STEM)
    reading.excluded_stems = tuple(stem for word in reading.excluded for stem in stems[word])
