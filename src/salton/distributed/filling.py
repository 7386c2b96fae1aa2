"""Building one shard from its spills, on one worker."""

import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import msgspec

from salton.api.index import Index
from salton.distributed.layout import LABEL
from salton.distributed.pieces import Agreed
from salton.distributed.recording import SHARES, Share
from salton.distributed.spill import Spill
from salton.errors import InputError, require
from salton.indexing.sources import BATCH_BYTES, KEY_BYTES, Batch, Source
from salton.indexing.writer import Added
from salton.ingest import ledger, withdrawals
from salton.ingest.formats.files import InputFile, Part, Run
from salton.ingest.identity import id_of
from salton.ingest.reading import joined
from salton.ingest.repeats import Repeats, unversioned
from salton.schema.embedding.record import FUNCTIONS, Function
from salton.schema.fields import Schema
from salton.storage.files import storage_errors
from salton.storage.folder import EMBEDDING_JOURNAL


class Filled(NamedTuple):
    path: Path
    added: Added
    skipped: list[InputError]
    identical: int
    versions: int
    removed: int


class Functions(dict[str, Function]):
    """Embedding functions. Plain pickle would send only a name, which a worker may not know."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (require("cloudpickle", "scale").dumps(dict(self)),)


class _Spilled(Source):
    def __init__(self, spills: list[Spill], run: Run) -> None:
        self._spills, self._run = spills, run
        self.repeats = Repeats(self._parts)
        self.withdrawn: dict[str, bytes] = {}
        self._shares: list[msgspec.Raw] = []  # Encoded, as there may be millions of ids.
        self.versions: list[str] = []

    def _parts(self) -> Iterator[tuple[InputFile, Part]]:
        for spill in self._spills:
            yield from spill.parts(self._run)

    def shares(self) -> bytes:
        withdrawals = [Share(file, withdrawn=[id]) for id, file in self.withdrawn.items()]
        return msgspec.json.encode([*self._shares, *withdrawals])

    def batches(self) -> Iterator[Batch]:
        parts: list[tuple[InputFile, Part]] = []
        size = 0
        for file, part in self._parts():
            withdrawals.bring_back(self.withdrawn, map(id_of, part.documents))
            self.withdrawn |= dict.fromkeys(file.withdrawn, file.key)
            if not (given := part.documents):
                continue
            if not self._run.options.get("replace"):
                part = self.repeats.filter(file, part, file.holds_records)
            if file.ids is not None:
                share = Share(file.key, list(map(id_of, given)), file.has_skips)
                self._shares.append(msgspec.Raw(msgspec.json.encode(share)))
            if file.holds_records:
                self.versions += (id for id in map(id_of, part.documents) if unversioned(id) != id)
            parts.append((file, part))
            size += part.size + KEY_BYTES * sum(map(len, part.documents))
            if size >= BATCH_BYTES:
                yield joined(parts)
                parts, size = [], 0
        yield joined(parts)


def fill(
    spills: list[Spill],
    schema: Schema,
    label: bytes,
    known: ledger.Ledger,
    agreed: Agreed,
    memory: int,
    functions: dict[str, Function],
    number: int,
) -> Filled:
    """Each try has a folder of its own, as an earlier one may still be running."""
    FUNCTIONS.update(functions)
    path, run = agreed.scratch / uuid4().hex, Run(agreed.options)
    with storage_errors(path):
        path.mkdir()  # Fails if the build has been given up.
    source = _Spilled(spills, run)
    with Index.create(path, memory=memory) as index, index.transaction() as changes:
        with changes.changing() as writer:
            writer.schema = schema.copy()
            # Beside the scratch folder, which a failed build removes.
            writer.journal_path = agreed.scratch.with_name(f"{EMBEDDING_JOURNAL}.{number}")
        added = changes.add(source)
        withdrawn = withdrawals.with_versions(source.withdrawn, source.versions)
        removed = changes.delete(list(withdrawn)) if withdrawn else 0
        changes.attach(LABEL, label)
        changes.attach(SHARES, source.shares())
        ledger.save(changes, known)
    repeats, skipped = source.repeats, list(run.skipped.values())
    return Filled(path, added, skipped, repeats.identical, repeats.versions, removed)
