"""One id twice in a command: the same document is read once, and another never replaces it."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from salton.errors import InputError
from salton.indexing.sources import Document, ids_of
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.identity import SeenHashes, digest, with_rows
from salton.schema.fields import ID

Replay = Callable[[], Iterator[tuple[InputFile, Part]]]
# What a brief export of a library record leaves out.
_DETAILS = (
    "abstract", "mesh", "keywords", "qualifiers", "major_topics", "substances",
    "publication_type", "language", "affiliations", "references", "dates",
)  # fmt: skip


class _First(NamedTuple):
    digest: int
    file: str
    place: int | None


def unversioned(id: Any) -> Any:
    """An id without the mark that tells a further version of a record from the first."""
    return id[:-9] if type(id) is str and id[-9:-8] == "~" else id


def versioned(document: Document) -> str:
    return f"{document[ID]}~{digest(document) >> 32:08x}"


def is_briefer(record: Document, earlier: Document) -> bool:
    """Whether it lacks something that `earlier` has. MEDLINE's revisions do so on purpose."""
    if isinstance(dates := record.get("dates"), dict) and "revised" in dates:
        return False
    return any(earlier.get(name) and not record.get(name) for name in _DETAILS)


def notes_on_repeats(identical: int, versions: int) -> list[str]:
    counts = {
        "records that came again unchanged, and were read once": identical,
        "further versions of a record, kept for `salton dedupe` to merge": versions,
    }
    return [f"{note}: {count:,}" for note, count in counts.items() if count]


class Repeats:
    """Finds repeated ids. With `replay`, it holds only hashes, and reads again if two are equal."""

    def __init__(self, replay: Replay | None) -> None:
        self._replay = replay
        self._hashes = SeenHashes()
        self._passed = 0
        self._firsts: dict[Any, _First] = {}
        self.identical = self.versions = 0

    def filter(self, file: InputFile, part: Part, keep_versions: bool) -> Part:
        """With `keep_versions`, a different document of the same id gets an id of its own."""
        if self._replay:
            hashes = np.fromiter(map(hash, ids_of(part.documents)), np.int64)
            if not len(self._hashes.add(hashes)):
                self._passed += len(hashes)
                return part
            self._catch_up(self._replay())
        rows = range(len(part.documents))
        return with_rows(
            part, [row for row in rows if self._is_new(file, part, row, keep_versions)]
        )

    def _catch_up(self, parts: Iterator[tuple[InputFile, Part]]) -> None:
        self._replay, self._hashes = None, SeenHashes()
        while len(self._firsts) < self._passed and (found := next(parts, None)):
            file, part = found
            for document, place in zip(part.documents, part.places, strict=True):
                self._firsts[document[ID]] = _First(digest(document), part.name or file.name, place)

    def _is_new(self, file: InputFile, part: Part, row: int, keep_versions: bool) -> bool:
        document = part.documents[row]
        own = _First(digest(document), part.name or file.name, part.places[row])
        first = self._firsts.setdefault(document[ID], own)
        if keep_versions and first.digest != own.digest and type(document[ID]) is str:
            document[ID] = versioned(document)
            first = self._firsts.setdefault(document[ID], own)
            self.versions += first is own
        if first is own:
            return True
        if first.digest == own.digest:
            self.identical += 1
            return False
        where = str(InputError("", first.file, first.place)).removesuffix(": ")
        reason = (
            f"{document[ID]!r} is also the id of a different record ({where}). Name another "
            "column with --id, or pass --replace to keep the later record"
        )
        file.skip(InputError(reason, own.file, own.place, ID))
        return False
