"""Parquet, whose columns bring their own types."""

from collections.abc import Iterator

from salton.errors import InputError, Ordinal
from salton.extras import require
from salton.formats.files import PART_BYTES, InputFile, Part
from salton.formats.frames import arrow_rows

_ROWS_AT_ONCE = 1024


def read(file: InputFile) -> Iterator[Part]:
    arrow, parquet = require("pyarrow", "formats"), require("pyarrow.parquet", "formats")
    first = 1
    with file.binary() as stream:
        try:
            source = parquet.ParquetFile(stream, buffer_size=PART_BYTES, pre_buffer=False)
            for batch in source.iter_batches(_ROWS_AT_ONCE, use_threads=False):
                places = list(map(Ordinal, range(first, first + batch.num_rows)))
                yield Part(
                    arrow_rows(batch), places, batch.nbytes + 32 * batch.num_columns * len(places)
                )
                first += batch.num_rows
        except InputError as error:
            raise file.error(error.reason, field=error.field) from None
        except (arrow.ArrowException, ValueError, OverflowError) as error:
            raise file.error(f"not a Parquet file that can be read: {error}") from None
