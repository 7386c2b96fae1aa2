"""Files and folders as one stream of documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, Unpack

from salton.errors import InputError
from salton.indexing.sources import BATCH_BYTES, KEY_BYTES, Batch, Source, ids_of
from salton.ingest.finding import Found, Paths, as_paths, distinct_files, recognise
from salton.ingest.formats.cells import as_text
from salton.ingest.formats.files import InputFile, Part, Run
from salton.ingest.identity import StableIds, id_of, take_ids, unnumber_repeats, with_rows
from salton.ingest.options import ReadOptions, checked, wants_passages
from salton.ingest.repeats import Repeats, notes_on_repeats
from salton.schema.fields import ID, Field, Schema


def joined(parts: list[tuple[InputFile, Part]]) -> Batch:
    documents = list(chain.from_iterable(part.documents for _, part in parts))
    places = list(chain.from_iterable(part.places for _, part in parts))
    names = ([part.name or file.name] * len(part.documents) for file, part in parts)
    return Batch(documents, places, list(chain.from_iterable(names)))


def _keyword_fields(metadata: Mapping[str, Any]) -> dict[str, Field]:
    """Text that every document has would only blur free text, so it is kept for filters."""
    texts = (name for name, value in metadata.items() if isinstance(value, str))
    return dict.fromkeys(texts, Field("keyword"))


class Files(Source):
    """The documents of some files. It can be read more than once."""

    def __init__(self, files: Found, run: Run, unknown: Counter[str] | None = None) -> None:
        self._files, self._run = files, run
        self._id_type: type | None = None
        self.unknown = unknown or Counter()  # Files left out of folders, by extension.

    @property
    def skipped(self) -> list[InputError]:
        """The bad records that `skip_bad` has passed over so far."""
        return list(self._run.skipped.values())

    @property
    def notes(self) -> list[str]:
        """What else was left out or decided, for the user to see."""
        return list(self._run.notes)

    @contextmanager
    def skipping(self) -> Iterator[None]:
        """Read as if `skip_bad` had been given."""
        options = self._run.options
        self._run.options = {**options, "skip_bad": True}
        try:
            yield
        finally:
            self._run.options = options

    def batches(self) -> Iterator[Batch]:
        return self.batches_for(None)

    def batches_for(self, schema: Schema | None) -> Iterator[Batch]:
        self._run.schema = schema
        parts: list[tuple[InputFile, Part]] = []
        advised: set[str] = set()
        known = schema.fields if schema else {}
        size = 0
        for file, part in self._checked(self._surveyed()):
            # A field's first values fix its kind. A new batch starts where a reader suggests new
            # kinds, so that they do not apply to the keys of earlier files.
            is_new = any(name not in advised and name not in known for name in file.fields)
            if parts and (is_new or not self._share_fields(file, parts[0][0])):
                yield self._advised(parts)
                parts, advised, size = [], set(), 0
            if part.documents:
                parts.append((file, part))
                advised.update(file.fields)
                size += part.size + KEY_BYTES * sum(map(len, part.documents))
            if size >= BATCH_BYTES:
                yield self._advised(parts)
                parts, advised, size = [], set(), 0
        if parts:
            yield self._advised(parts)

    def _share_fields(self, *files: InputFile) -> bool:
        """Whether they may share a batch. Kinds that one format suggests must not bind another."""
        one, other = map(self._files.__getitem__, files)
        return one == other or one.holds == other.holds == "document"

    def _advised(self, parts: list[tuple[InputFile, Part]]) -> Batch:
        fields: dict[str, Field] = {}
        for file in dict.fromkeys(file for file, _ in reversed(parts)):
            fields |= file.fields
        self.fields = fields
        return joined(parts)

    def _readable(self) -> Found:
        self._run.kinds.clear()
        if wants_passages(self._run.options):  # A table beside them may have a column `section`.
            self._run.kinds["section"] = {"text"}
        readable = {}
        for file, format in self._files.items():
            try:
                format.survey(file)
                readable[file] = format
            except InputError as error:
                self._give_up(file, error, "the whole file was left out")
        return readable

    def _surveyed(self) -> Found:
        readable = self._readable()
        self._id_type = {"text": str, "number": int}.get(self._run.known_kind(ID) or "")
        if not self._id_type and len(readable) > 1 and not self._only_integer_ids(readable):
            self._id_type = str
        return readable

    def _only_integer_ids(self, files: Found) -> bool:
        if any(format.holds != "rows" for format in files.values()):
            return False
        for file in files:
            with suppress(InputError):  # Reading will meet it again.
                first = next(self._parts(file), None)
                if first and type(id_of(first.documents[0])) is not int:
                    return False
        return True

    def _parts(self, file: InputFile) -> Iterator[Part]:
        format = self._files[file]
        has_columns = format.holds in ("rows", "query", "records")
        column = self._run.options.get("id") if has_columns else None
        accessions: set[str] = set()
        is_empty = True
        for part in format.read(file):
            if metadata := self._run.options.get("metadata"):
                file.fields = file.fields | _keyword_fields(metadata)
                part.documents[:] = [{**document, **metadata} for document in part.documents]
            if file.holds_records and not self._run.options.get("replace"):
                unnumber_repeats(part, accessions)
            if column or not set(map(type, ids_of(part.documents))) <= {str, int}:
                part = take_ids(file, part, column)
            if part.documents:
                is_empty = False
                yield part
        if is_empty and not (file.has_skips or file.withdrawn):
            file.note("it holds no records")

    def _identified(self, files: Iterable[InputFile]) -> Iterator[tuple[InputFile, Part]]:
        for file in files:
            stable = None
            try:
                for part in self._parts(file):
                    ids = ids_of(part.documents)
                    types = set(map(type, ids))
                    if self._id_type is None:
                        self._id_type = int if int in types and str not in types else str
                    if types != {self._id_type} or "" in ids:
                        stable = stable or StableIds(self._id_type is int)
                        stable.complete(part.documents)
                        part = self._conformed(file, part)
                    if part.documents:
                        yield file, part
            except InputError as error:
                self._give_up(file, error, "the rest of the file was left out")

    def _give_up(self, file: InputFile, error: InputError, loss: str) -> None:
        """Skips a fault that the reader cannot get past, and says how much is lost."""
        file.skip(error)
        if self._files[file].holds != "document":
            file.note(f"reading could not go on after an error, so {loss}")

    def _conformed(self, file: InputFile, part: Part) -> Part:
        """Gives all ids one type: a number among text ids becomes text, other misfits are bad."""
        kept = []
        for row, document in enumerate(part.documents):
            id = document[ID]
            if type(id) is int and self._id_type is str:
                id = document[ID] = str(id)
            if type(id) is self._id_type:
                kept.append(row)
                continue
            reason = f"{repr(id)[:60]} is neither text nor a whole number, so it cannot be an id"
            if type(id) is str:
                reason = (
                    f"{id[:60]!r} is text, and the other ids are integers; to have both, "
                    "make a new index with --field id:text"
                )
            file.skip(InputError(reason, part.name or file.name, part.places[row], ID))
        return with_rows(part, kept)

    def _checked(self, files: Found) -> Iterator[tuple[InputFile, Part]]:
        options, validator = self._run.options, None
        if options.get("skip_bad") and self._run.schema:
            from salton.ingest.validation import Validator

            validator = Validator(self._run.schema)
        can_replay = not validator and all(format.holds == "rows" for format in files.values())
        repeats = Repeats((lambda: self._identified(files)) if can_replay else None)
        for file in files:
            yield file, Part([], [], 0)  # Says that the file is about to be read.
            file.sources.clear()
            for _, part in self._identified([file]):
                if validator:
                    self.fields = file.fields
                    part = validator.filter(file, part, self)
                whole = part
                if not options.get("replace"):
                    repeats.versions += self._spare_fuller(part) if file.holds_records else 0
                    part = repeats.filter(file, part, file.holds_records)
                if file.holds_records:
                    file.sources.update(as_text(each.get("source")) for each in whole.documents)
                    file.ids = file.ids or []
                if file.ids is not None:
                    file.ids += ids_of(whole.documents)
                if part.documents:
                    yield file, part
            if file.withdrawn:
                self._note_withdrawals(file)
        self._run.notes |= dict.fromkeys(notes_on_repeats(repeats.identical, repeats.versions))

    def _spare_fuller(self, part: Part) -> int:
        """How many records got an id of their own, so as not to replace what an index holds."""
        return 0

    def _note_withdrawals(self, file: InputFile) -> None:
        file.note(f"it withdraws {len(file.withdrawn):,} records, which only `sync` deletes")


def read(paths: Paths, **options: Unpack[ReadOptions]) -> Files:
    """The documents of files and folders, for `Index.add`. "-" is standard input."""
    run, unknown = Run(checked(options)), Counter[str]()
    return Files(recognise(distinct_files(as_paths(paths), run), unknown), run, unknown)
