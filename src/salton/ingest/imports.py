"""The exports that an index has taken in: where each came from, and which records it held.

A record that two searches both found is one document, so only this list can count it twice.
"""

from collections import Counter
from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

import msgspec

from salton.errors import InputError, QueryError
from salton.ingest import ledger
from salton.ingest.formats.files import InputFile
from salton.query.checks import whole_number

ATTACHMENT = "imports"


class Import(msgspec.Struct):
    """One file of library records, numbered from 1 in the order of reading."""

    number: int
    source: str
    """The database that was searched."""
    file: str
    searched: date
    ids: list[Any]
    """The id of each of its records."""
    is_tracked: bool = False
    """Whether the file is in a folder that the index is kept in line with."""
    is_withdrawn: bool = False
    """Whether the file has since changed or gone from that folder, so that it no longer counts."""
    mixed: dict[str, int] = {}
    """The records of each database, if the file has several and you gave it no `source`."""

    def __repr__(self) -> str:
        return f"<Import {self.number}: {self.source}, {self.file!r}, {len(self.ids):,} records>"


class Label(NamedTuple):
    """What the user said of the files of one command."""

    source: str | None
    searched: date | None


def label(source: Any, searched: Any) -> Label:
    if source is not None and not (isinstance(source, str) and source.strip()):
        raise InputError(f"source is the name of a database, not {source!r:.40}")
    try:
        day = None if searched is None else date.fromisoformat(str(searched)[:10])
    except ValueError:
        raise InputError(f"searched is a day such as 2024-03-15, not {searched!r:.40}") from None
    return Label(source and source.strip(), day)


def load(commit: ledger.Attached) -> list[Import]:
    return msgspec.json.decode(commit.attachment(ATTACHMENT) or b"[]", type=list[Import])


def record(
    transaction: ledger.Attachments,
    files: Iterable[InputFile],
    tracked: set[InputFile],
    entries: ledger.Entries,
    given: Label,
) -> None:
    """Note the exports among the files of one command. Reading one again adds no import."""
    files = list(files)
    if not (imports := load(transaction)) and not any(file.sources for file in files):
        if any(given):
            raise InputError("source and searched label library records, and these files have none")
        return
    current = {each.file: each for each in imports if not each.is_withdrawn}
    for file in files:
        known = current.get(file.label)
        if file.sources:
            same = [each for each in imports if each.ids == file.ids]
            known = next((e for e in same if e.file == file.label and not e.is_withdrawn), None)
            if known is None:
                imports.append(known := _new_import(len(imports) + 1, file, same))
            known.is_tracked |= file in tracked
        if known:
            known.mixed = {} if given.source else known.mixed
            known.source = given.source or known.source
            known.searched = given.searched or known.searched
    _withdraw(imports, entries)
    if (data := msgspec.json.encode(imports)) != transaction.attachment(ATTACHMENT):
        transaction.attach(ATTACHMENT, data)


def _new_import(number: int, file: InputFile, same: list[Import]) -> Import:
    """A file in a folder keeps its label when it is renamed."""
    ids, names = list(file.ids or ()), ", ".join(filter(None, file.sources))
    if same and same[-1].is_tracked:
        return Import(
            number, same[-1].source, file.label, same[-1].searched, ids, mixed=same[-1].mixed
        )
    stem = file.plain_name.stem
    mixed = {name or stem: count for name, count in file.sources.items() if len(file.sources) > 1}
    return Import(number, names or stem, file.label, date.today(), ids, mixed=mixed)


def _withdraw(imports: list[Import], entries: ledger.Entries) -> None:
    """A tracked import counts as long as some file of the ledger holds its records."""
    if tracked := [each for each in imports if each.is_tracked and not each.is_withdrawn]:
        held = Counter(frozenset(entry.ids) for entry in entries.values())
        for each in reversed(tracked):
            held[ids := frozenset(each.ids)] -= 1
            each.is_withdrawn = held[ids] < 0


def new_since(commit: ledger.Attached, number: int) -> list[Any]:
    """The ids of the documents whose records all came in imports after this one."""
    imports, holders = load(commit), ledger.load(commit).holders
    if whole_number("an import's number", number, 1) > len(imports):
        raise QueryError(f"there is no import {number}: the index has {len(imports)}")
    earlier, later = (
        {holders.get(id, id) for each in part for id in each.ids}
        for part in (imports[:number], imports[number:])
    )
    return sorted(later - earlier)
