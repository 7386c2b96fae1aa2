"""Finding the records that an index would refuse, so that they can be skipped."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from salton.errors import InputError
from salton.indexing.columns import Columns
from salton.indexing.ids import Numbering
from salton.indexing.sources import Batch, Given, Source
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.identity import with_rows
from salton.schema.fields import Schema


class Validator:
    """Tries documents on a copy of the schema, which gains the fields of those that pass."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def filter(self, file: InputFile, part: Part, source: Source) -> Part:
        batch = Batch(part.documents, part.places, part.name or file.name)
        return with_rows(part, self.passing(batch, source, file.skip))

    def passing(
        self, whole: Batch, source: Source, skip: Callable[[InputError], None]
    ) -> list[int]:
        """The rows that pass, in a batch from one file."""

        def passing(start: int, stop: int) -> list[int]:
            schema = self._schema.copy()
            batch = Batch(whole.documents[start:stop], whole.places[start:stop], whole.file)
            try:
                Numbering(schema, 0).complete(batch)
                Columns(batch, schema, source).encoded()
            except InputError as error:
                if (middle := (start + stop) // 2) > start:
                    return passing(start, middle) + passing(middle, stop)
                skip(error)
                return []
            self._schema = schema
            return list(range(start, stop))

        return passing(0, len(whole.documents))


class Validated(Given):
    """A program's documents, without those that the index would refuse."""

    def __init__(self, documents: Iterable[Any]) -> None:
        super().__init__(documents)
        self.skipped: list[InputError] = []

    def refuse(self, error: InputError) -> None:
        self.skipped.append(error.with_traceback(None))

    def batches_for(self, schema: Schema) -> Iterator[Batch]:
        for batch in self.batches():
            rows = Validator(schema).passing(batch, self, self.refuse)
            yield Batch([batch.documents[row] for row in rows], [batch.places[row] for row in rows])
        self.skipped.sort(key=lambda error: error.record or 0)
