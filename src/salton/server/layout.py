"""What the page shows of an index. What the user has not chosen is guessed from a sample."""

import os
from collections.abc import Iterable
from itertools import islice
from statistics import fmean
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from salton.api.index import Index
from salton.errors import InputError
from salton.ingest import imports
from salton.ingest.formats.catalog import WRITTEN
from salton.ingest.formats.cells import as_text, field_values
from salton.schema.fields import ID
from salton.schema.kinds import KINDS, Kind
from salton.search.snippets import printable
from salton.server import answers
from salton.server.settings import Settings

_SAMPLE = 300
_TITLES = ("title", "headline", "subject", "name", "question")
_BYLINE = ("authors", "author", "year", "date", "journal", "source", "path")
_FACETS = ("publication_type", "mesh", "keywords", "journal", "language", "authors")
_OF_PASSAGES = ("source", "passage", "section", "anchor")
_LONGEST_LABEL = 60
_MOST_FACETS, _MOST_RANGES, _MOST_IN_BYLINE = 6, 3, 4
# A model that is not here is offered without a description.
_ABOUT_MODELS = {
    "hybrid": "Finds by words and by meaning.",
    "semantic": "Finds by meaning alone.",
    "bm25": "The standard, and the fastest.",
    "best": "Finds the most, by also learning from the top hits.",
    "vector": "The cosine between query and document.",
    "share": "The query's share of a document's words.",
    "probabilistic": "Weighs the words again by the hits that they find.",
    "likelihood": "How likely a document is to produce the query.",
    "inference": "Combines the belief in each word.",
    "fuzzy": "How far a document satisfies the query.",
}


class _Sampled(NamedTuple):
    """A field, and its values in the documents that have it."""

    name: str
    kind: Kind
    is_default: bool
    values: list[str]

    @property
    def length(self) -> float:
        return fmean(map(len, self.values)) if self.values else 0.0

    @property
    def is_category(self) -> bool:
        if (traits := KINDS[self.kind]).is_category or not traits.is_string:
            return traits.is_category and bool(self.values)
        repeats = len(set(self.values)) <= 0.7 * len(self.values)
        are_words = sum(value[0].isalpha() for value in self.values) > len(self.values) / 2
        return repeats and are_words and self.length <= _LONGEST_LABEL


def check(index: Index, settings: Settings) -> None:
    kinds = {name: field["kind"] for name, field in index.info()["fields"].items()}
    usable = [name for name, kind in kinds.items() if KINDS[kind].has_terms]
    for name in filter(None, (settings.title_field, *settings.facets)):
        if name not in usable:
            raise InputError(f"{name!r} is not among the indexed fields: {', '.join(usable):.500}")
    if settings.title_field == ID or kinds.get(settings.title_field, "text") != "text":
        raise InputError(f"--title-field takes a text field, and {settings.title_field!r} is none")


def _sampled(index: Index, fields: dict[str, dict[str, Kind]]) -> list[_Sampled]:
    sampled = {
        name: _Sampled(name, field["kind"], bool(field["default"]), [])
        for name, field in fields.items()
        if name != ID and KINDS[field["kind"]].has_terms
    }
    for document in islice(index.stream(), _SAMPLE):
        for name, value in field_values(document, sampled).items():
            if text := as_text(value):
                sampled[name].values.append(text)
    return list(sampled.values())


def _named(fields: Iterable[_Sampled], wanted: Iterable[str]) -> list[str]:
    by_case = {field.name.lower(): field.name for field in fields if field.values}
    return [by_case[name] for name in wanted if name in by_case]


def _models(embeds_queries: bool) -> list[answers.Model]:
    from salton.models import MODELS, SoftModel
    from salton.models.catalog import MODELS_OF_MEANING

    return [
        answers.Model(name, _ABOUT_MODELS.get(name, ""), issubclass(model, SoftModel))
        for name, model in ((MODELS_OF_MEANING if embeds_queries else {}) | MODELS).items()
    ]


def page(index: Index, settings: Settings) -> answers.Page:
    """Say what the search page shows, and what it may ask for"""
    info = index.info()
    fields = _sampled(index, info["fields"])
    texts = [field for field in fields if field.kind == "text"]
    title = settings.title_field or next(iter(_named(texts, _TITLES)), None)
    prose = [field for field in texts if field.is_default and field.name != title]
    body = max(prose, key=lambda field: field.length).name if prose else None
    has_passages = info["fields"].keys() >= set(_OF_PASSAGES[:2])
    placed = (title, body, *(_OF_PASSAGES if has_passages else ()))
    others = [field for field in fields if field.name not in placed]
    categories = _named(others, _FACETS) + [field.name for field in others if field.is_category]
    facets = list(settings.facets) or list(dict.fromkeys(categories))[:_MOST_FACETS]
    ordered = [field.name for field in others if KINDS[field.kind].extent]
    ordered.sort(key=lambda name: name.lower() not in _BYLINE)
    ranges = [name for name in ordered if name not in facets][:_MOST_RANGES]
    short = {field.name for field in others if field.length <= _LONGEST_LABEL}
    brief = [name for name in facets + ranges if name in short]
    # An index cannot store a function, so the server has none to call.
    embeds_queries = bool(info["embedding"]) and info["embedding"]["source"] != "function"
    return answers.Page(
        title=printable(settings.title or index.path.stem),
        identity=xxh3_64_hexdigest(os.fsencode(index.path.absolute())),
        documents=info["documents"],
        fields={name: field["kind"] for name, field in info["fields"].items()},
        with_words=[field.name for field in fields if KINDS[field.kind].has_words],
        default_fields=[field.name for field in fields if field.is_default],
        has_passages=has_passages,
        embeds_queries=embeds_queries,
        title_field=title,
        body_field=body,
        byline=list(dict.fromkeys(_named(others, _BYLINE) + brief))[:_MOST_IN_BYLINE],
        facets=facets,
        ranges=ranges,
        sorts=ordered[:_MOST_RANGES] + ([title] if title else []),
        models=_models(embeds_queries),
        formats=list(WRITTEN),
        max_k=settings.max_k,
        max_export=settings.max_export,
        # Reading the imports would take long, as they list every record. Shards show none.
        has_records=imports.ATTACHMENT in index._searcher().snapshot.attachments,
        can_write=settings.write,
    )
