"""The kernel for delimited text, held to the standard library."""

import csv
import io
from random import Random

import pytest

from salton.ingest.formats.tables.quick_rows import whole_rows


@pytest.mark.parametrize("delimiter", ",\t")
def test_any_text_is_split_as_the_standard_library_splits_it(delimiter):
    random, compared = Random(0), 0
    parts = [*'aé\0 ""\n\n', delimiter, delimiter, '""', "x" * 70]
    for _ in range(5000):
        text = "".join(random.choices(parts, k=random.randrange(20)))
        wanted = sorted(random.sample(range(4), random.randint(1, 4)))
        rows = whole_rows(text.encode(), delimiter, 4, wanted)
        whole = text.encode()[: rows.size].decode() if rows else text
        reader = csv.reader(
            io.StringIO(whole), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        if rows is None:
            with pytest.raises(csv.Error, match="expected after"):
                list(reader)
            continue
        expected = [(cells + [""] * 4, reader.line_num) for cells in reader]
        assert rows.starts == [0, *(line for _, line in expected)], text
        if rows.columns:
            compared += 1
            assert not any(any(cells[4:]) for cells, _ in expected), text
            assert rows.columns == [[cells[at] for cells, _ in expected] for at in wanted], text
    assert compared > 1500


def test_what_is_not_utf_8_is_left_to_the_standard_library():
    assert whole_rows(b"a,\xff\nb", ",", 2, [0, 1]) == (4, [0, 1], None)
