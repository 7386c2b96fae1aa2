"""Reading a piece of the input: some files in a row, on one worker."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from uuid import uuid4

from salton.distributed.spill import Spill, SpillWriter
from salton.errors import InputError
from salton.indexing.columns import Columns
from salton.indexing.ids import Numbering
from salton.indexing.sources import Batch
from salton.ingest import ledger
from salton.ingest.finding import Found, recognise
from salton.ingest.formats.files import InputFile, Part, Run
from salton.ingest.options import ReadOptions
from salton.ingest.reading import Files
from salton.ingest.syncing import Report, is_tracked
from salton.ingest.validation import Validator
from salton.schema.fields import ID, Schema
from salton.schema.kinds import Kind


@dataclass
class Survey:
    """What a first pass learnt of a piece."""

    files: Found
    kinds: dict[str, set[Kind]]
    has_only_integer_ids: bool
    report: Report
    entries: ledger.Entries  # Of the files that `sync` follows, as they were before any reading.


@dataclass
class Reading:
    """What came of reading a piece into an index that had the schema `given`."""

    given: Schema
    learnt: Schema
    spills: dict[int, Spill] = field(default_factory=dict)
    report: Report = field(default_factory=Report)
    error: InputError | None = None
    first_values: dict[str, str] = field(default_factory=dict)  # As a `Source` has them.
    with_skips: list[bytes] = field(default_factory=list)  # The keys of such files.


class _Piece(Files):
    """The steps of `Files`, taken apart so that the pieces can agree between them."""

    def __init__(self, files: Found, run: Run) -> None:
        own = {replace(file, run=run, fields=dict(file.fields)): files[file] for file in files}
        super().__init__(own, run)

    def survey(self, report: Report, entries: ledger.Entries) -> Survey:
        files = self._readable()
        report.skipped, report.notes = self.skipped, self.notes
        trial = _Piece(files, Run(self._run.options, self._run.schema, self._run.kinds))
        only_integers = trial._only_integer_ids(trial._files)
        readable = {file.key: entries[file.key] for file in files if file.key in entries}
        return Survey(files, self._run.kinds, only_integers, report, readable)

    def parts(self, schema: Schema, id_type: type | None) -> Iterator[tuple[InputFile, Part]]:
        """An empty part ends each file. Repeated ids stay, as only their shard sees them all."""
        self._id_type = {"text": str, "number": int}.get(self._run.known_kind(ID) or "", id_type)
        validator = Validator(schema) if self._run.options.get("skip_bad") else None
        for file in self._files:
            for _, part in self._identified([file]):
                self.fields = file.fields
                if (part := validator.filter(file, part, self) if validator else part).documents:
                    yield file, part
            yield file, Part([], [], 0)


def survey(listed: dict[InputFile, bool], options: ReadOptions, schema: Schema) -> Survey:
    run, report = Run(options, schema), Report()
    own = {replace(file, run=run): is_named for file, is_named in listed.items()}
    found, entries = recognise(own, report.unknown), {}
    settings, reading = ledger.settings_of(options), ledger.reading_of(options)
    for file, format in found.items():
        if is_tracked(file, format, own[file]):
            entries[file.key] = ledger.fingerprint(file.key, settings, None)
            entries[file.key].reading, file.ids = reading, []
    return _Piece(found, run).survey(report, entries)


@dataclass(frozen=True)
class Agreed:
    """What every piece is read with."""

    options: ReadOptions
    kinds: dict[str, set[Kind]]
    id_type: type | None
    shards: int
    scratch: Path


def read(files: Found, given: Schema, agreed: Agreed, first_values: dict[str, str]) -> Reading:
    """Check the documents, and sort them into a spill. A fault is returned, not raised."""
    schema = given.copy()
    piece = _Piece(files, Run(agreed.options, schema, agreed.kinds))
    piece.first_values.update(first_values)
    writer = SpillWriter(agreed.scratch / uuid4().hex, agreed.shards)
    try:
        for file, part in piece.parts(schema, agreed.id_type):
            if not part.documents:
                writer.withdraw(file)
                continue
            batch = Batch(part.documents, part.places, part.name or file.name)
            Numbering(schema, 0).complete(batch)
            writer.add(file, part, Columns(batch, schema, piece).encoded())
    except InputError as error:
        return Reading(given, schema, error=error.with_traceback(None))
    report = Report(skipped=piece.skipped, notes=piece.notes)
    with_skips = [file.key for file in piece._files if file.has_skips]
    return Reading(given, schema, writer.finish(), report, None, piece.first_values, with_skips)
