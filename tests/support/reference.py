"""A plain, slow search engine that states what every answer must be.

It reads every value for every query. It shares the analyser, the parser and the query tree with
Salton, and no search code.
"""

import math
import re
from collections import Counter
from datetime import UTC, datetime, time, timedelta
from functools import cache
from itertools import product
from typing import NamedTuple

from salton.errors import QueryError
from salton.query.parser import parse
from salton.query.tree import (
    And,
    Boost,
    Equals,
    Fuzzy,
    In,
    Near,
    Not,
    Or,
    Present,
    Query,
    Range,
    Wildcard,
    Words,
)
from salton.schema.analysis.analyzer import Analyzer, default_stopwords
from salton.schema.analysis.extras import extra_words, named_letters, readings, spaced_tokens
from salton.schema.analysis.folding import fold
from salton.schema.analysis.pieces import lower_initials
from salton.schema.analysis.queries import query_tokens
from salton.schema.analysis.words import pairs, split_words, tokens, unspaced_runs, wildcard_words

WORDY_KINDS = ("text", "descriptor")


class Answer(NamedTuple):
    ids: list
    scores: list
    total: int


class Reference:
    """`kinds` maps each field to text, descriptor, number, date or boolean."""

    def __init__(self, kinds, weights=None, language="english"):
        self.kinds = {**kinds, "id": "id"}
        self.default_fields = [field for field, kind in kinds.items() if kind in WORDY_KINDS]
        self.weights = weights or {}
        self.analyzer = Analyzer(language, default_stopwords(language))
        self.documents = {}
        self.lengths = {}
        self.frequencies = {}
        self.spellings = {}
        self.column, self.counts_in = cache(self.column), cache(self.counts_in)

    def add(self, documents):
        for document in documents:
            key = document["id"]
            self.documents[key] = document
            self.lengths[key], self.frequencies[key], self.spellings[key] = self.analyse(document)
        self.column.cache_clear()
        self.counts_in.cache_clear()

    def delete(self, ids):
        for key, table in product(ids, (self.documents, self.lengths, self.frequencies)):
            table.pop(key, None)
        self.column.cache_clear()
        self.counts_in.cache_clear()

    def analyse(self, document):
        """The length, the frequency of each stem, and each (folded word, stem)."""
        length, terms, spellings = 0, [], set()
        for field in self.default_fields:
            weight = self.weights.get(field, 1)
            for value in map(lower_initials, values_of(document, field)):
                placed = list(tokens(value, written=True))
                words = [token.word for token in placed]
                stems = self.analyzer.stems(words)
                further = self.analyzer.further_stems(value, placed, extra_words(value, placed))
                joined = [pair for run in unspaced_runs(value) for pair in pairs(run)]
                length += weight * len(words)
                terms += weight * (stems + joined + [each.word for each in further])
                spellings.update(zip(map(fold, words), stems, strict=True))
                spellings.update((fold(stem), stem) for stem, _, _ in further if stem.isupper())
        return length, Counter(terms), spellings

    def counts_in(self, field):
        """By id: the field's length and the frequency of each stem, without its weight."""
        weight, counts = self.weights.get(field, 1), {}
        for key, document in self.documents.items():
            if field in document:
                length, stems, _ = self.analyse({field: document[field]})
                counts[key] = length // weight, {stem: n // weight for stem, n in stems.items()}
        return counts

    def column(self, field):
        """Every (id, value) of a field."""
        if field not in self.kinds:
            raise QueryError(f"unknown field {field}")
        return [
            (key, value)
            for key, document in self.documents.items()
            for value in values_of(document, field)
        ]

    # The answers.

    def search(self, text, k=10, where=None, k1=1.2, b=0.75, weights=None):
        scores = self.scores([(text, 1)], k1, b, where, weights)
        return ranking({key: scores[key] for key in self.where(where) & scores.keys()}, k)

    def match(self, query, k=None, where=None, k1=1.2, b=0.75, weights=None):
        from reference_fields import boolean_terms, term_scores

        query = as_tree(query)
        if (terms := boolean_terms(self, query, where)) is None:
            scores = self.scores(list(self.positive_words(query)), k1, b, where, weights)
        else:
            scores = term_scores(self, terms, k1, b, weights)
        return ranking({key: scores.get(key, 0.0) for key in self.hits(query, where)}, k)

    def count(self, query, where=None):
        return len(self.hits(query, where))

    def facets(self, query, field, where=None):
        """For each value of the field, the number of hits that have it: commonest, then lowest."""
        hits, is_date = self.hits(query, where), self.kinds[field] == "date"
        cells = {(key, instant(value) if is_date else value) for key, value in self.column(field)}
        counts = Counter(value for key, value in cells if key in hits)
        ordered = sorted(counts, key=lambda value: (-counts[value], value))
        if not is_date:
            return {value: counts[value] for value in ordered}
        # A midnight is given as its day only if that day selects nothing more.
        shown = {value: day_or_time(value) for value in ordered}
        busy = {each.date() for each in shown.values() if isinstance(each, datetime)}
        midnights = {day: datetime.combine(day, time(), UTC) for day in busy}
        return {midnights.get(shown[value], shown[value]): counts[value] for value in ordered}

    def sort(self, query, field, descending=False, where=None):
        """The hits by their first value in that order, then by id. Those with none come last."""
        hits = self.hits(query, where)
        cells = sorted(cell for cell in self.column(field) if cell[0] in hits)
        readers = {"date": instant, "text": fold, "descriptor": fold, "keyword": fold}
        read = readers.get(self.kinds[field], lambda value: value)
        cells.sort(key=lambda cell: read(cell[1]), reverse=descending)
        return list(dict.fromkeys([key for key, _ in cells] + sorted(hits)))

    def hits(self, query, where=None):
        return self.matching(as_tree(query)) & self.where(where)

    def where(self, where):
        if isinstance(where, (str, Query)):
            return self.matching(as_tree(where))
        kept = set(self.documents)
        for field, wanted in (where or {}).items():
            if isinstance(wanted, dict):
                low, high = wanted.get("gte", wanted.get("gt")), wanted.get("lte", wanted.get("lt"))
                condition = Range(low, high, "gt" not in wanted, "lt" not in wanted)
            else:
                choices = wanted if isinstance(wanted, (list, tuple, set)) else [wanted]
                condition = Or(tuple(map(Equals, choices)))
            kept &= self.matching(condition, (field,))
        return kept

    # Ranking.

    def scores(self, boosted_texts, k1, b, where=None, field_weights=None):
        """BM25, summed in fixed point so that the order of addition cannot matter."""
        if field_weights:
            from reference_fields import Term, term_scores

            terms = {Term(stem): boost for stem, boost in self.boosts(boosted_texts, where).items()}
            return term_scores(self, terms, k1, b, field_weights)
        weights = self.term_weights(boosted_texts, where)
        if not weights:
            return {}
        mean = sum(self.lengths.values()) / len(self.documents)
        scale = 2.0 ** (30 - math.frexp(sum(weights.values()))[1])
        sums = Counter()
        for stem, weight in weights.items():
            for key, frequencies in self.frequencies.items():
                if stem in frequencies:
                    frequency = frequencies[stem]
                    damping = k1 * (1 - b) + (k1 * b / mean) * self.lengths[key]
                    sums[key] += int(weight * scale * frequency / (frequency + damping)) + 1
        return {key: total / scale for key, total in sums.items()}

    def term_weights(self, boosted_texts, where=None):
        boosts = self.boosts(boosted_texts, where)
        return {stem: boost * self.idf(stem) for stem, boost in boosts.items() if self.df(stem)}

    def df(self, stem):
        return sum(stem in frequencies for frequencies in self.frequencies.values())

    def idf(self, stem):
        df = self.df(stem)
        return math.log(1 + (len(self.documents) - df + 0.5) / (df + 0.5))

    def boosts(self, boosted_texts, where=None):
        """The texts are read as one. A word's spellings all weigh as much as the commonest."""
        whole = " ".join(text for text, _ in boosted_texts)
        by_character = [boost for text, boost in boosted_texts for _ in f"{text} "]
        boosts = Counter()
        for word, start, _ in query_tokens(whole, self.analyzer.stopwords):
            stems = self.stems_of(word, where)
            for stem in stems:
                share = min(map(self.idf, stems)) / self.idf(stem) if len(stems) > 1 else 1
                boosts[stem] += by_character[start] * share
        return boosts

    def stems_of(self, word, where):
        """Its own, and those that it has in the live documents that pass, with any accents."""
        own, plain = self.analyzer.stems([word.lower(), fold(word)])
        if not (word.isupper() or self.analyzer.reads_accents):
            return [own]
        pairs = set().union(*(self.spellings[key] for key in self.where(where)))
        if word.isupper() and (fold(word), word) in pairs:
            return [word]
        if fold(word) in self.analyzer.stopwords and word.lower() not in self.analyzer.stopwords:
            return [own]
        others = {stem for each, stem in pairs if each == fold(word) and not stem.isupper()}
        return sorted({own, plain} | others)

    def positive_words(self, query, fields=None, boost=1, positive=True):
        match query:
            case Words(text) if positive:
                if fields is None or any(self.kinds.get(name) in WORDY_KINDS for name in fields):
                    yield text, boost
            case In(named, inner):
                yield from self.positive_words(inner, named, boost, positive)
            case Boost(inner, factor):
                yield from self.positive_words(inner, fields, boost * factor, positive)
            case Not(inner):
                yield from self.positive_words(inner, fields, boost, not positive)
            case Near(left, right):
                yield from self.positive_words(And((left, right)), fields, boost, positive)
            case And(clauses) | Or(clauses):
                for clause in clauses:
                    yield from self.positive_words(clause, fields, boost, positive)

    # Matching.

    def matching(self, query, fields=None):
        """The ids that match. `fields` is None until an `In` names some."""
        match query:
            case And(clauses):
                parts = [self.matching(clause, fields) for clause in clauses]
                return set(self.documents).intersection(*parts)
            case Or(clauses):
                return set().union(*(self.matching(clause, fields) for clause in clauses))
            case Not(inner):
                return self.documents.keys() - self.matching(inner, fields)
            case Boost(inner):
                return self.matching(inner, fields)
            case In(named, inner):
                return self.matching(inner, named)
        found = set()
        for field in self.kinds if isinstance(query, Near) else fields or self.default_fields:
            column = self.column(field)
            test = cache(self.value_test(query, field, fields))
            found |= {key for key, value in column if test(value)}
        return found

    def value_test(self, leaf, field, fields):
        """A function that says whether one value of the field matches."""
        kind = self.kinds[field]
        match leaf:
            case Present():
                return lambda value: True
            case Near():
                find = self.span_finder(leaf, field, fields)
                return lambda value: kind in WORDY_KINDS and bool(find(places_of(value)))
            case Words(text) if kind == "descriptor" and fields:
                typed = leaf_words(leaf, whole=True)
                rows = [named_letters(row) for row in readings(text)] + [
                    typed[:at] + list(word) + typed[at + 1 :]
                    for at, word in enumerate(typed)
                    if word.isalpha() and max(len(word), len(typed)) <= 8
                ]
                return lambda value: named_letters(words_of(value)) in rows
            case Wildcard() | Fuzzy() if kind == "descriptor" and fields:
                fits = word_test(leaf, " ".join(leaf_words(leaf, whole=True)))
                return lambda value: fits(" ".join(named_letters(words_of(value))))
            case Words() | Wildcard() | Fuzzy() if kind in WORDY_KINDS:
                find = self.span_finder(leaf, field, fields)
                return lambda value: bool(find(places_of(value)))
            case Words(wanted) | Equals(wanted):
                return equality_test(kind, wanted)
            case Range() if kind in ("number", "date"):
                return range_test(kind, leaf)
        raise QueryError(f"{leaf} cannot be asked of the {kind} field {field}")

    def span_finder(self, query, field, fields):
        """A function from the words of a value to the (first, last) of each match among them."""
        match query:
            case In(named, inner):
                return self.span_finder(inner, field, named)
            case Boost(inner):
                return self.span_finder(inner, field, fields)
            case Or(clauses):
                finders = [self.span_finder(clause, field, fields) for clause in clauses]
                return lambda words: {span for find in finders for span in find(words)}
            case Near(left, right, distance, ordered):
                sides = [self.span_finder(side, field, fields) for side in (left, right)]
                return lambda words: near_spans(*(find(words) for find in sides), distance, ordered)
            case Words() | Wildcard() | Fuzzy():
                aimed = fields or self.default_fields
                if any(self.kinds.get(name) not in WORDY_KINDS for name in aimed):
                    raise QueryError(f"{aimed} has no words")
                rows = [leaf_words(query), *readings(query.text)[1:] * (type(query) is Words)]
                phrases = [
                    [word_test(query, word) for word in row] for row in rows if field in aimed
                ]
                return lambda words: {
                    span for tests in phrases for span in phrase_spans(tests, words)
                }
        raise QueryError(f"{query} cannot be a side of NEAR")


def as_tree(query):
    if query == "*":  # The manual: every document, whether or not it has a word.
        return And(())
    return parse(query) if isinstance(query, str) else query


def ranking(scores, k):
    ids = sorted(scores, key=lambda key: (-scores[key], key))[:k]
    return Answer(ids, [scores[key] for key in ids], len(scores))


def values_of(document, field):
    given = document.get(field)
    values = given if isinstance(given, list) else [given]
    return [value for value in values if value is not None and value == value]


words_of = cache(split_words)


@cache
def places_of(value):
    """For each word: itself and the extra words that start there, each with its width."""
    places = [[(word, 1)] for word in words_of(value)]
    for word, first, width in extra_words(value, list(tokens(value, written=True))):
        places[first].append((fold(word), width))
    return places


def leaf_words(leaf, whole=False):
    if isinstance(leaf, Wildcard):
        words = split_words(leaf.text, wildcards=True) if whole else wildcard_words(leaf.text)
    elif isinstance(leaf, Fuzzy) and not whole:
        words = [token.word for token in spaced_tokens(leaf.text)]
    else:
        words = split_words(leaf.text)
    if not words or (isinstance(leaf, Fuzzy) and len(words) > 1 and not whole):
        raise QueryError(f"{leaf} has the wrong number of words")
    return words if isinstance(leaf, Fuzzy) and not whole else named_letters(words)


def word_test(leaf, wanted):
    if isinstance(leaf, Wildcard):
        symbols = ({"*": ".*", "?": ".?"}.get(symbol, re.escape(symbol)) for symbol in wanted)
        return re.compile("".join(symbols)).fullmatch
    if isinstance(leaf, Fuzzy):
        return cache(lambda word: alignment_distance(wanted, word) <= leaf.distance)
    return wanted.__eq__


def alignment_distance(first, second):
    """Optimal string alignment: the table holds the distance between each two prefixes."""
    table = {}
    for row, column in product(range(len(first) + 1), range(len(second) + 1)):
        if not row or not column:
            table[row, column] = row + column
            continue
        costs = [
            table[row - 1, column] + 1,
            table[row, column - 1] + 1,
            table[row - 1, column - 1] + (first[row - 1] != second[column - 1]),
        ]
        if row > 1 and column > 1 and first[row - 2 : row] == second[column - 2 : column][::-1]:
            costs.append(table[row - 2, column - 2] + 1)
        table[row, column] = min(costs)
    return table[len(first), len(second)]


def phrase_spans(tests, places):
    spans = {(start, start - 1) for start in range(len(places))}
    for test in tests:
        spans = {
            (start, last + width)
            for start, last in spans
            if last + 1 < len(places)
            for word, width in places[last + 1]
            if test(word)
        }
    return spans


def near_spans(left, right, distance, ordered):
    spans = {
        (first, last)
        for first, end in left
        for start, last in right
        if 0 <= start - end - 1 <= distance
    }
    return spans if ordered else spans | near_spans(right, left, distance, ordered=True)


def equality_test(kind, wanted):
    if kind in ("number", "date"):
        return range_test(kind, Range(wanted, wanted))
    if kind == "boolean":
        if str(wanted).lower() not in ("true", "false"):
            raise QueryError(f"{wanted} is not true or false")
        return lambda value: value == (str(wanted).lower() == "true")
    return lambda value: str(value) == str(wanted)


def range_test(kind, query):
    low, high = (None if end is None else extent(kind, end) for end in (query.low, query.high))

    def test(value):
        point = instant(value) if kind == "date" else value
        above = low is None or (point >= low[0] if query.include_low else point > low[1])
        below = high is None or (point <= high[1] if query.include_high else point < high[0])
        return above and below

    return test


def extent(kind, end):
    """The lowest and highest value that the end of a range stands for."""
    try:
        return period(str(end)) if kind == "date" else (number(end), number(end))
    except ValueError:
        raise QueryError(f"{end} is not a {kind}") from None


def number(given):
    if not isinstance(given, str):
        return given
    return int(given) if re.fullmatch(r"[-+]?\d+", given) else float(given)


def period(text):
    first = instant(text)
    if len(text) == len("2020"):
        following = first.replace(year=first.year + 1)
    elif len(text) == len("2020-01"):
        following = (first + timedelta(days=31)).replace(day=1)
    elif len(text) == len("2020-01-01"):
        following = first + timedelta(days=1)
    else:
        return first, first
    return first, following - timedelta(microseconds=1)


def day_or_time(moment):
    moment = moment.astimezone(UTC)
    return moment.date() if moment.time() == time() else moment


def instant(value):
    text = str(value)
    moment = datetime.fromisoformat(text + "0000-01-01"[len(text) :])
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
