"""Hits in the format that was asked for. Each is written as it is fetched."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import click

from salton.cli.options import Where, comma_list
from salton.cli.output import listing
from salton.cli.output.tables import write_csv
from salton.cli.output.terminal import one_line, tell
from salton.ingest.formats.cells import as_json, field_value, field_values
from salton.ingest.formats.trec_runs import run_lines
from salton.schema.embedding.record import EMBEDDINGS
from salton.schema.fields import ID

if TYPE_CHECKING:
    from salton import Index, Results


@dataclass
class Presentation:
    index: "Index"
    form: str
    show: list[str] | None
    facets: Sequence[str]
    query_id: str
    offset: int
    sort: Sequence[str]
    ranges: Sequence[tuple[str, list[str]]]
    where: Where

    @classmethod
    def taken_from(cls, settings: dict[str, Any], index: "Index") -> Self:
        """Remove the options of presentation from `settings`; the rest are the library's."""
        own = {
            name: settings.pop(name) for name in ("form", "show", "facets", "ranges", "query_id")
        }
        own["where"] = settings.get("where")
        return cls(index, offset=settings["offset"], sort=settings.get("sort") or (), **own)

    def __post_init__(self) -> None:
        if (self.facets or self.ranges) and self.form != "text":
            flag = "--facet" if self.facets else "--ranges"
            raise click.UsageError(f"{flag} needs --format text")
        if self.show is not None and self.form in ("trec", "ids"):
            raise click.UsageError(f"--show does not go with --format {self.form}")
        for name in self.show or ():
            if name != ID and name not in self._field_names:
                known = ", ".join(self._field_names[:30])
                raise click.ClickException(f"unknown field {name!r}; the fields are {known}")

    def write(self, results: "Results", query: str, ranked: bool = True, note: str = "") -> None:
        """A `note` says how the query was understood."""
        if self.form == "text":
            self._write_text(results, query, ranked, note)
            return
        if self.form == "ids":
            write_ids(results.ids)
        elif self.form == "trec":
            self._write_trec(results)
        else:
            self._write_records([ID, "score"], (([hit.id, hit.score], hit.doc) for hit in results))
        if not results.complete:
            tell(f"warning: {listing.INCOMPLETE}")
        if note:
            tell(one_line(note))

    def write_unranked(self, documents: Iterable[dict[str, Any]]) -> None:
        if self.form == "ids":
            write_ids(document[ID] for document in documents)
        else:
            self._write_records([ID], (([document[ID]], document) for document in documents))

    @cached_property
    def _field_names(self) -> list[str]:
        return [name for name in self.index.info()["fields"] if name != EMBEDDINGS]

    def _write_text(self, results: "Results", query: str, ranked: bool, note: str) -> None:
        # First, so that a misspelt field fails before any hit is written.
        facets = {name: results.facets(name) for name in self.facets}
        for name, edges in self.ranges:
            counts = results.ranges(name, edges)
            facets[f"{name}, in ranges"] = {_range_name(*ends): counts[ends] for ends in counts}
        keys = [key for given in self.sort for key in (given, *comma_list(given))]
        sorted_by = [key.removeprefix("-") for key in keys]
        sorted_by = [name for name in sorted_by if name not in (ID, "title")]  # Always shown.
        listing.show_hits(results, self.offset, list(dict.fromkeys(sorted_by + (self.show or []))))
        listing.show_facets(facets)
        listing.show_summary(results, self.offset)
        # However many hits there are: those of the other words would hide a misspelt one.
        if note:
            listing.show_note(note)
        elif suggestion := self.index.suggest(query, ranked=ranked, where=self.where):
            listing.show_suggestion(suggestion)

    def _write_trec(self, results: "Results") -> None:
        lines = run_lines(self.query_id, results.ids, results.scores, "salton", self.offset + 1)
        print(lines, end="")

    def _write_records(self, heads: list[str], hits: Iterator[tuple[list[Any], Any]]) -> None:
        """Each hit is a pair: its values for the columns in `heads`, and its document."""
        if self.form == "csv":
            names = [name for name in self.show or self._field_names if name != ID]
            wanted = set(names)
            rows = ([*head, *map(field_values(doc, wanted).get, names)] for head, doc in hits)
            write_csv([f"_{head}" if head in names else head for head in heads] + names, rows)
            return
        for head, document in hits:
            if self.show:
                document = {name: field_value(document, name) for name in self.show}
            print(as_json({**dict(zip(heads, head, strict=True)), "doc": document}))


def _range_name(low: Any, high: Any) -> str:
    if low is None or high is None:
        return f"below {high}" if low is None else f"{low} and above"
    return f"{low} to below {high}"


def write_ids(ids: Iterable[int | str]) -> None:
    for identifier in ids:
        print(_intact(identifier))


def _intact(identifier: int | str) -> str:
    """An id is written exactly or not at all: an altered one could name another document."""
    if one_line(text := str(identifier)) != text:
        raise click.ClickException(f"the id {text!r} has control characters: use --format jsonl")
    return text
