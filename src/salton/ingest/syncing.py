"""Bringing an index in line with files and folders, in one commit.

A folder's files, and documents named one by one, are tracked: what they no longer hold is
removed. A table or export named by itself only adds, since people reuse one name for new rows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from salton.errors import InputError
from salton.ingest import imports, ledger, withdrawals
from salton.ingest.duplicates.merges import Committed, Merges
from salton.ingest.finding import Found, Paths, as_paths, distinct_files, recognise
from salton.ingest.formats.catalog import Format
from salton.ingest.formats.files import InputFile, Part, Run
from salton.ingest.ledger import Entry
from salton.ingest.moves import Moves
from salton.ingest.options import ReadOptions, checked
from salton.ingest.reading import Files
from salton.ingest.remembering import completed, remembered, to_remember
from salton.ingest.repeats import is_briefer, unversioned, versioned
from salton.ingest.vanished import refuse_if_out_of_reach, vanished_from
from salton.schema.fields import ID


@dataclass
class Report:
    """What a run did, counted in documents."""

    added: int = 0
    replaced: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[InputError] = field(default_factory=list)
    unknown: Counter[str] = field(default_factory=Counter)  # Files left out, by extension.
    notes: list[str] = field(default_factory=list)


def sync(
    transaction: Any,
    paths: Paths,
    options: ReadOptions,
    index: Committed,
    allow_empty: bool,
    label: imports.Label,
) -> Report:
    if type(allow_empty) is not bool:
        raise InputError(f"allow_empty is True or False, not {allow_empty!r}")
    named, merges, report = as_paths(paths), Merges(transaction, index), Report()
    with transaction.changing() as writer:
        moves = Moves(merges.ledger, writer.path, filter(_has_place, named))
    run, listed = _listed(named, checked(options), moves, merges.ledger)
    _Sync(transaction, run, report, merges).run(named, listed, allow_empty, label)
    moves.forget_unused()
    merges.save()
    report.skipped, report.notes = list(run.skipped.values()), list(run.notes)
    return report


def _has_place(path: Path) -> bool:
    return str(path) != "-" and (path.is_dir() or path.is_file())


def is_tracked(file: InputFile, format: Format, is_named: bool) -> bool:
    return not file.is_stream and (format.holds == "document" or not is_named)


def _listed(
    paths: list[Path], given: ReadOptions, moves: Moves, known: ledger.Ledger
) -> tuple[Run, dict[InputFile, bool]]:
    """The files, under the options that are given or remembered."""

    def start() -> Run:
        streams = [b"" for path in paths if str(path) == "-" or path.is_fifo()]
        options, notes = completed(given, moves.earlier_options() + streams)
        return Run(options, notes=dict.fromkeys(notes))

    def is_same(file: InputFile, earlier: bytes) -> bool:
        settings = ledger.settings_of({**given, **remembered(moves.options_of(earlier))})
        return ledger.fingerprint(file.key, settings, None).digest == known.files[earlier].digest

    listed = distinct_files(paths, run := start())
    moves.follow(list(listed), is_same)
    if (again := start()).options != run.options:  # Only its files told which folder this is.
        listed = distinct_files(paths, run := again)
    moves.register(list(listed), to_remember(run.options))
    return run, listed


def _ids(entries: Iterable[Entry]) -> set[Any]:
    return set(chain.from_iterable(entry.ids for entry in entries))


class _Updates(Files):
    """Files whose records may be part of merged ones."""

    def __init__(
        self, files: Found, run: Run, tracked: set[InputFile], merges: Merges, followed: set[Any]
    ) -> None:
        super().__init__(files, run)
        self._tracked, self._merges, self._followed = tracked, merges, followed

    def _spare_fuller(self, part: Part) -> int:
        spared = 0
        for record in part.documents:
            if type(id := record[ID]) is str and id not in self._followed:
                earlier = self._merges.record(id)
                if earlier and is_briefer(record, earlier):
                    record[ID], spared = versioned(record), spared + 1
        return spared

    def _checked(self, files: Found) -> Iterator[tuple[InputFile, Part]]:
        for file, part in super()._checked(files):
            part.documents[:] = self._merges.admit(part.documents, file in self._tracked)
            yield file, part

    def _note_withdrawals(self, file: InputFile) -> None:
        """A sync deletes those records, so there is nothing to warn of."""


class _Sync:
    def __init__(self, transaction: Any, run: Run, report: Report, merges: Merges) -> None:
        self._transaction, self._run, self._report, self._merges = transaction, run, report, merges
        self._before = self._after = merges.ledger.files
        self._followed_files: set[bytes] = set()
        self._reading = ledger.reading_of(run.options)
        self._settings = ledger.settings_of(run.options)

    def run(
        self,
        paths: list[Path],
        listed: dict[InputFile, bool],
        allow_empty: bool,
        label: imports.Label,
    ) -> None:
        self._after = self._merges.ledger.files = dict(self._before)
        folders = [path.resolve() for path in paths if str(path) != "-" and path.is_dir()]
        for key in vanished_from(folders, self._merges.ledger, {file.key for file in listed}):
            del self._after[key]
        withdrawn, gone = self._merges.ledger.withdrawn, self._before.keys() - self._after.keys()
        self._followed_files = gone | (self._before.keys() & {file.key for file in listed})
        self._merges.ledger.withdrawn = {
            id: key for id, key in withdrawn.items() if key not in gone
        }
        # A file that is known and unchanged is not even opened.
        known = {file for file in listed if not listed[file] and file.key in self._before}
        unchanged = self._unchanged(known)
        found = self._recognised(listed, listed.keys() - unchanged)
        tracked = known | {file for file in found if is_tracked(file, found[file], listed[file])}
        unchanged |= self._unchanged(tracked - known)
        if not allow_empty:
            refuse_if_out_of_reach(folders, self._before, self._after)
        for file in listed if tracked else ():
            file.ids = []
        changed = {file: found[file] for file in found if file not in unchanged}
        self._report.added, self._report.replaced = self._read(changed, tracked)
        # Files that share an id decide its document together, so they are read together.
        overlapping = self._overlapping(list(listed), unchanged)
        provisional = {id for file in overlapping for id in file.ids or ()}
        if overlapping:
            restored, _ = self._read(self._recognised(listed, overlapping), tracked)
            self._report.added += restored
            self._report.replaced -= min(restored, self._report.replaced)
        for file in tracked - (unchanged - overlapping):
            self._record(file)
        deleted = self._withdrawn(list(listed), unchanged - overlapping)
        self._undo_merges(provisional | deleted)
        self._remove_stale(list(listed), provisional)
        if deleted and (count := self._transaction.delete(list(deleted))):
            self._report.removed += count
            self._run.notes[withdrawals.note_on_deleted(count)] = None
        kept = _ids(self._after[file.key] for file in unchanged) - deleted
        self._report.unchanged = len(set(self._merges.holders(kept)))
        imports.record(self._transaction, listed, tracked, self._after, label)

    def _withdrawn(self, files: list[InputFile], unread: set[InputFile]) -> set[Any]:
        known = self._merges.ledger
        known.withdrawn = withdrawals.after_reading(known.withdrawn, files, unread)
        if not known.withdrawn:
            return set()
        listed = [file.ids or [] for file in files]
        listed += (each.ids for each in imports.load(self._transaction))
        listed += (entry.ids for entry in self._after.values())  # A sharded build has no imports.
        return withdrawals.with_versions(known.withdrawn, chain(*listed))

    def _recognised(self, listed: dict[InputFile, bool], chosen: set[InputFile]) -> Found:
        in_order = {file: is_named for file, is_named in listed.items() if file in chosen}
        return recognise(in_order, self._report.unknown)

    def _unchanged(self, tracked: set[InputFile]) -> set[InputFile]:
        """The files that are as they were, and whose documents nobody has deleted."""
        same, withdrawn = [], self._merges.ledger.withdrawn
        for file in tracked:
            earlier = self._before.get(file.key)
            now = self._after[file.key] = ledger.fingerprint(file.key, self._settings, earlier)
            if (
                earlier
                and now.digest
                and now.digest == earlier.digest
                and self._is_current(earlier)
            ):
                now.ids, now.reading = earlier.ids, earlier.reading
                ids = [id for id in now.ids if not withdrawn or unversioned(id) not in withdrawn]
                same.append((file, ids))
        holders = self._merges.holders(id for _, ids in same for id in ids)
        held = iter(self._transaction.contains(holders))
        return {file for file, ids in same if False not in list(islice(held, len(ids)))}

    def _is_current(self, entry: Entry) -> bool:
        """Whether today's readers read it. A file with merged records passes, to keep them so."""
        if self._reading and entry.reading == self._reading:
            return True
        return not self._merges.ledger.holders.keys().isdisjoint(entry.ids)

    def _read(self, files: Found, tracked: set[InputFile]) -> tuple[int, int]:
        for file in files:
            file.ids = None if file.ids is None else []
        # These documents follow their files, even if those now say less.
        followed = _ids(self._before[key] for key in self._followed_files) if files else set()
        updates = _Updates(files, self._run, tracked, self._merges, followed)
        added, replaced = self._transaction.add(updates) if files else (0, 0)
        return added, replaced

    def _overlapping(self, files: list[InputFile], unchanged: set[InputFile]) -> set[InputFile]:
        """All files that share ids, if an unchanged file shares one with a changed or gone file."""
        if not unchanged or len(unchanged) == len(files) == len(self._before.keys() | self._after):
            return set()
        ids = {file: set(map(unversioned, file.ids or ())) for file in files}
        for file in files:
            if earlier := self._before.get(file.key):
                ids[file].update(map(unversioned, earlier.ids))
        removed = _ids(entry for key, entry in self._before.items() if key not in self._after)
        touched = set(map(unversioned, removed))
        touched.update(*(ids[file] for file in files if file not in unchanged))
        affected = {file for file in unchanged if not touched.isdisjoint(ids[file])}
        if not affected:
            return set()
        counts = Counter(chain.from_iterable(ids.values()))
        return affected | {file for file in files if any(counts[id] > 1 for id in ids[file])}

    def _record(self, file: InputFile) -> None:
        entry, ids = self._after[file.key], file.ids or []
        earlier = self._before.get(file.key)
        if file.has_skips:  # It is tried again next time, and loses no document meanwhile.
            entry.digest, ids = "", ids + (earlier.ids if earlier else [])
        entry.ids, entry.reading = ledger.unique(ids), self._reading

    def _undo_merges(self, provisional: set[Any]) -> None:
        """A record that was read again or is gone may no longer be the work that it matched."""
        if not self._merges.ledger.holders:
            return
        touched = set(provisional)
        for key in self._before.keys() | self._after.keys():
            earlier, now = self._before.get(key), self._after.get(key)
            if not (earlier and now and now.ids is earlier.ids):
                touched |= _ids(filter(None, (earlier, now)))
        undone, restored = self._merges.undo(touched)
        self._report.added += restored
        if undone:
            note = "merged records that came apart as their files changed, for `salton dedupe`"
            self._run.notes[f"{note} to merge again: {undone:,}"] = None

    def _remove_stale(self, files: list[InputFile], dropped: set[Any]) -> None:
        for key, earlier in self._before.items():
            if (now := self._after.get(key)) is None or now.ids is not earlier.ids:
                dropped |= set(earlier.ids).difference(now.ids if now else ())
        if not dropped:
            return
        here = {file.key for file in files}
        for key, entry in self._after.items():
            if key not in here and not dropped.isdisjoint(entry.ids):
                entry.digest = ""  # Read it again next time, to restore its own version.
        dropped -= _ids(self._after.values())
        dropped.difference_update(*(file.ids or () for file in files))
        self._report.removed = self._transaction.delete(list(dropped)) if dropped else 0
