"""How the text of a search box was understood, for programs and in words."""

from dataclasses import dataclass

from salton.query.tree import Or, Query, Wildcard, Words
from salton.schema.analysis.folding import unmarked
from salton.search.find import ways
from salton.search.find.matcher import Matcher, Statistics, phrase_query
from salton.search.find.reading import Reading

_SHOWN = 3


@dataclass(frozen=True)
class Understanding:
    """What `find` made of a text. `str()` of it tells the person who typed of any surprise."""

    words: list[str]
    """The words that every hit has, as typed or as one of their `variants`."""
    prefix: str | None
    """The last word, if it also stands for the words that start with it."""
    phrases: list[str]
    """What was in quotes."""
    excluded: list[str]
    """The words and phrases after a minus."""
    variants: dict[str, list[str]]
    """What hits have in place of typed words, commonest first. Completions are listed only for a
    prefix that is `replaced` and has three letters or more."""
    replaced: list[str]
    """The `words` that no hit has as typed, in any form."""
    unmatched: list[str]
    """The words that no document has, however they are read, and such phrases in quotes."""
    dropped: list[str]
    """The words that were left out so that there are hits. Some may be `unmatched`."""
    ignored: list[str]
    """Stop words, which hits need not have."""
    unread: list[str]
    """The words past the limit of a search box."""

    def __str__(self) -> str:
        notes = [note for word in self.replaced if (note := self._read_as(word))]
        notes = list(dict.fromkeys(notes))
        if words := [word for word in self.unmatched if word not in self.phrases]:
            notes.append(f"Nothing matches {_listed(words, 'or')}.")
        if phrases := [phrase for phrase in self.phrases if phrase in self.unmatched]:
            notes.append(f"Nothing has the phrase {_listed(phrases, 'or')}.")
        if set(self.dropped) - set(self.unmatched):
            notes.append(f"Nothing has all the words, so {_listed(self.dropped, 'and')}")
            notes.append(f"{'was' if len(self.dropped) == 1 else 'were'} left out.")
        elif self.dropped:
            notes.append(f"{'It was' if len(self.dropped) == 1 else 'They were'} left out.")
        if self.unread:
            notes.append(f"The text from “{self.unread[0]}” on was too long to read.")
        return " ".join(notes)

    def _read_as(self, word: str) -> str:
        # "otter" is also a part of otterbox, but "otter box" says more.
        own = set(self.variants.get(word, ()))
        among = [typed for typed in self.variants if typed != word and word in typed.split()]
        typed = next((typed for typed in among if own.issubset(self.variants[typed])), word)
        if others := self.variants.get(typed):
            shown = _listed(others[:_SHOWN], "or")
            more = f", or {len(others) - _SHOWN:,} more" if len(others) > _SHOWN else ""
            return f"Read “{typed}” as {shown}{more}."
        return f"Read “{word}” as the start of a word." if word == self.prefix else ""


def _listed(words: list[str], conjunction: str) -> str:
    *others, last = (f"“{word}”" for word in words)
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def understand(reading: Reading, statistics: Statistics) -> Understanding:
    required, replaced = reading.required & ~reading.dropped, 0
    counts: dict[tuple[int, str], int] = {}
    found = statistics.ask(Matcher.with_phrases, reading) if reading.phrases else {}
    absent = [phrase.text for phrase, documents in found.items() if not documents]
    if required and not reading.unmatched & required:
        as_typed = statistics.ask(Matcher.as_typed, reading)
        replaced = sum(1 << number for number, hits in as_typed.items() if not hits) & required
        completed = 0 if reading.short_prefix else replaced & reading.unfinished
        counts = statistics.ask(Matcher.variants, reading, completed)
        has_hits = counts or any(as_typed.values())
        if not (has_hits or statistics.ask(Matcher.presence, reading)["hits"]):
            replaced = 0
    variants: dict[str, list[str]] = {}
    for words, text in sorted(counts, key=lambda key: (-counts[key], key[1], key[0])):
        own = variants.setdefault(typed := " ".join(reading.named(words)), [])
        own += [text] if text != typed else []
    return Understanding(
        words=reading.named(required & ~reading.quoted),
        prefix=reading.words[-1] if reading.unfinished & required else None,
        phrases=[phrase.text for phrase in reading.phrases],
        excluded=[*reading.excluded, *reading.excluded_phrases],
        variants={typed: list(dict.fromkeys(own)) for typed, own in variants.items() if own},
        replaced=reading.named(replaced & (~reading.quoted | reading.unfinished)),
        unmatched=reading.named(reading.unmatched) + absent,
        dropped=reading.named(reading.dropped),
        ignored=reading.named(~reading.required),
        unread=list(reading.unread),
    )


def to_highlight(reading: Reading, understood: Understanding) -> tuple[list[str], Query | None]:
    """The stems to mark, and a query for the rest."""
    stems, marked = [], list[Query](map(phrase_query, reading.phrases))
    for key, code in zip(reading.keys, reading.codes, strict=True):
        words = code >> ways.FLAG_BITS
        if words & reading.required and not words & (reading.quoted | reading.dropped):
            stems += [key] if code & (ways.STEM | ways.OTHER_STEM) else []
            marked += [Wildcard(f"{key}*")] if code & ways.PREFIX else []
    prefix = unmarked(understood.prefix or " ")
    for others in understood.variants.values():
        marked += [Words(text) for text in others if " " in text or not text.startswith(prefix)]
    return stems, Or(tuple(marked)) if marked else None
