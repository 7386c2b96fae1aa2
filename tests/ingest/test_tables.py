import csv
import gzip
import io
import json
import random
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import salton
from salton.ingest.formats import files
from salton.ingest.formats.tables import splitting

CLEAN = (Path(__file__).parents[1] / "samples/table.csv").read_text(encoding="utf-8")
ROWS = list(csv.reader(io.StringIO(CLEAN)))
FIRST = {
    "id": 1,
    "title": "Café crème, a history",
    "unit_price": 1234.5,
    "stock": 12000,
    "sold_on": date(2024, 3, 15),
    "in_print": True,
    "code": "007",
    "volume": "12",
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda content, name="table.csv", **options: list(
        salton.read(save(content, name), **options)
    )


@pytest.fixture
def index():
    with salton.Index.temporary() as index:
        yield index


def written(rows, **dialect):
    csv.writer(out := io.StringIO(), **dialect).writerows(rows)
    return out.getvalue()


def column(cells, delimiter=","):
    return written([["name", "value"], *(["row", cell] for cell in cells)], delimiter=delimiter)


def test_columns_get_their_kinds(save, index):
    index.add(salton.read(save(CLEAN)))
    assert index.get(1) == FIRST
    assert sorted(index.match("unit_price:>0 AND sold_on:2023..2024-03").ids) == [1, 3]
    assert index.match("code:007").ids == [1]


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": written(ROWS, delimiter="\t").encode("utf-16"),
    "UTF-16 unmarked": CLEAN.encode("utf-16-be"),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "German": written(ROWS, delimiter=";").replace("1234.5", "1.234,50").replace("3.25", "3,25"),
    "Excel's hint": "sep=|\n" + written(ROWS, delimiter="|"),
    "title rows": "Stock report,,,,,,,\n,,,,,,,\nMade on,2024-05-01\n" + CLEAN,
    "comments": "# From the shop, with care\n" + CLEAN,
    "group names": "Book,,Money,,When,,Other,More\n" + CLEAN,
    "units": written([ROWS[0], ["", "", "EUR", "pcs"], *ROWS[1:]]),
    "totals": CLEAN + "Total,,1249.25,12007\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,,,,,,\n  \n"),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "header spelling": CLEAN.replace("id,title,unit_price", " ID ,TITLE,Unit Price"),
    "spaces": CLEAN.replace(",1", ", 1").replace(',"', ', "').replace('",', '" ,'),
    "thousands": CLEAN.replace("1234.5,12000", '"$1,234.50","12,000"').replace("-3.25", "(3.25)"),
    "dates": CLEAN.replace("2024-03-15", "3/15/2024").replace("2024-01-02", "1/2/24"),
    "month names": CLEAN.replace("2024-03-15", "15 March 2024").replace("2024-01-02", "2-Jan-24"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_is_the_clean_one(read, way):
    assert read(SAVED[way]) == read(CLEAN)


def test_a_code_page_is_named_and_spares_unicode_files(read):
    with pytest.raises(salton.InputError, match=r"line 2: .*not UTF-8.*--encoding \(cp1252"):
        read(CLEAN.encode("cp1252"))
    for encoding in "cp1252", "utf-8", "utf-16":
        assert read(CLEAN.encode(encoding), encoding="cp1252")[0] == FIRST


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", "2.50", "#DIV/0!", ""], [1, None, 2.5, None, None]),
        (["NA", "None"], ["NA", "None"]),
        (["1,234", "−5", "1e-3", "7-"], [1234, -5, 0.001, -7]),
        (["9007199254740993", "0.5"], [9007199254740993, 0.5]),
        (["1,23,456", "１２"], [123456, 12]),
        (["12", "012"], ["12", "012"]),
        (["12e3", "45"], ["12e3", "45"]),
        (["+4412345678"], ["+4412345678"]),
        (["(2020)", "(2021)"], ["(2020)", "(2021)"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["2²", "3"], ["2²", "3"]),
        (["1.2.10", "1.2.3"], ["1.2.10", "1.2.3"]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["01.02.2024", "2024-03"], [date(2024, 2, 1), "2024-03"]),
        (["2024-02-30"], ["2024-02-30"]),
        (["3/15/2024 12:05 AM"], [datetime(2024, 3, 15, 0, 5)]),
        (["2024-03-15T11:00:00+01:00"], [datetime(2024, 3, 15, 10, tzinfo=UTC)]),
    ],
)
def test_spellings(read, cells, values):
    assert [row.get("value") for row in read(column(cells))] == values


@pytest.mark.parametrize("seed", range(40))
def test_plain_columns_are_read_as_one_value_at_a_time_would_be(read, monkeypatch, seed):
    generator = random.Random(seed)
    plain = [["0", "-7", "2020"], ["2020", "1999"], ["1.5", "2.000", "-0.25"], ["2024-01-31"]]
    odd = ["", "1,5", "1.234", "2024-02-30", "2024-03", "07", "1\n2", "13/01/2024", "(2)"]
    cells = generator.choices(generator.choice(plain), k=20)
    cells.insert(generator.randrange(20), generator.choice(odd))
    monkeypatch.setattr("salton.ingest.formats.tables.layout.PART_BYTES", 100)
    at_once = repr(read(column(cells)))
    monkeypatch.setattr("salton.ingest.formats.tables.judging._at_once", lambda *_: None)
    assert repr(read(column(cells))) == at_once


def test_a_doubt_names_its_value_and_the_option(read):
    dates, numbers = column(["01/02/2024"]), column(["7", "1.234"], ";")
    with pytest.raises(salton.InputError, match=r"line 2, field 'value': '01/02/2024'.*--dates"):
        read(dates)
    with pytest.raises(salton.InputError, match=r"line 3, field 'value': '1.234'.*--decimal"):
        read(numbers)
    assert read(dates, dates="mdy")[0]["value"] == date(2024, 1, 2)
    assert read(numbers, decimal="comma")[1]["value"] == 1234
    assert read("name;a;b\nx;1.234;0,5\n")[0]["a"] == 1234


def test_a_column_is_judged_by_its_last_value_and_by_every_file(save, index):
    source = salton.read(save(column([*(f"{n}.50" for n in range(60_000)), "about 7"])))
    assert next(iter(source))["value"] == "0.50"

    index.add(salton.read([save(column(["1.50"]), "a.csv"), save(column(["few"]), "b.csv")]))
    assert index.count('value:="1.50"') == 1


def test_cells_suit_the_fields_of_the_index(save):
    fields = {"Unit Price": "text", "code": "number", "title": "descriptor", "id": "text"}
    with salton.Index.temporary(fields=fields) as index:
        index.add(salton.read(save("id,UNIT PRICE,code,title\n1,1.50,12,a; b\n")))
        assert index.get("1") == {"id": "1", "Unit Price": "1.50", "code": 12, "title": ["a", "b"]}
        with pytest.raises(salton.InputError, match=r"table.csv, line 3, field 'code'"):
            index.add(salton.read(save("id,code\n2,5\n3,five\n")))
        assert len(index) == 1


def test_a_table_without_a_header_loses_no_row(read):
    with pytest.raises(salton.InputError, match="--columns"):
        read("0\tfirst\n1\tsecond\n", "a.tsv")
    rows = read('0\t"first" one\n1\t"second\n', "a.tsv", columns=["id", "text"])
    assert rows == [{"id": 0, "text": '"first" one'}, {"id": 1, "text": '"second'}]
    assert read("2019,2020\n1,2\n", header=1)[0]["2020"] == 2


def test_a_total_among_the_rows_is_a_row(read):
    assert [row["year"] for row in read("year,n\nTotal,3\n2020,1\n")] == ["Total", "2020"]


def test_one_column_may_hold_other_delimiters(read):
    assert [row["text"] for row in read("text\ntea; milk\ncocoa\n")] == ["tea; milk", "cocoa"]
    with pytest.raises(salton.InputError, match=r"line 2: 2 cells.*lacks quotes"):
        read("name\nLind, Mara\nMoss, Al\n")


@pytest.mark.parametrize("bad", ['2,"open', "2,too,many"])
def test_a_bad_row_is_named_or_skipped_alone(save, bad):
    path = save(f'id,text\n1,"two\nlines"\n{bad}\n3,"fine"\n4,fine\n')
    with pytest.raises(salton.InputError, match=r"table.csv, line 4: "):
        list(salton.read(path))
    source = salton.read(path, skip_bad=True)
    assert [row["id"] for row in source] == [1, 3, 4]
    assert [error.record for error in source.skipped] == [4]


@pytest.mark.parametrize("seed", range(30))
def test_arrow_splits_as_the_standard_library_does(save, monkeypatch, seed):
    generator = random.Random(seed)
    pieces = ["tea", "é", "7", ",", '"', "\n", " ", "\r\n", "\ufeff", ""]
    rows = [["".join(generator.choices(pieces, k=2)) for _ in range(3)] for _ in range(150)]
    lines = [written([row], lineterminator="\r\n") for row in rows]
    for odd in generator.sample(
        ["\n", "a,b\n", 'a,5" b,c\n', 'a, "b",c\n', "a,b,c,d\n", '"a\n'], 2
    ):
        lines.insert(generator.randrange(70, 150), odd)
    path = save("one,two,three\n" + "".join(lines))
    monkeypatch.setattr(files, "PART_BYTES", 128)
    monkeypatch.setattr(splitting, "PART_BYTES", 128)
    calls, fast = [], splitting._arrow_columns
    monkeypatch.setattr(splitting, "_arrow_columns", lambda *a: calls.append(1) or fast(*a))

    def outcome():
        source = salton.read(path, skip_bad=True, delimiter=",", header=1)
        rows = [pair for each in source.batches() for pair in zip(*each[:2], strict=True)]
        return rows, sorted(map(str, source.skipped))

    with_arrow = outcome()
    monkeypatch.setattr(splitting, "find_spec", lambda name: None)
    assert calls and with_arrow == outcome()


def test_workbooks(tmp_path, read):
    book = openpyxl.Workbook()
    book.active["B2"] = "Stock report"
    for row, values in enumerate([list(FIRST), (FIRST | {"volume": 12}).values()], 4):
        for at, value in enumerate(values, 2):
            book.active.cell(row, at, value)
    book.create_sheet("Empty")
    book.create_sheet("More").append(["id", "title"])
    book["More"].append([1, "Another"])
    book.save(path := tmp_path / "book.xlsx")
    assert list(salton.read(path, sheet="sheet")) == [FIRST]
    with pytest.raises(salton.InputError, match=r"sheet 'More', line 2.*sheet 'Sheet', line 5"):
        list(salton.read(path))
    with pytest.raises(salton.InputError, match="workbook"):
        read(path.read_bytes())


def test_json_in_its_shapes(read, monkeypatch):
    rows = [{"id": "a", "text": 'é "quoted" ' * 9, "n": [1.5, None]}, {"id": "b", "text": "x"}]
    monkeypatch.setattr("salton.ingest.formats.readers.json_array.PART_BYTES", 7)
    lines = "\n".join(map(json.dumps, rows))
    for text in json.dumps(rows, indent=1), json.dumps({"count": 2, "results": rows}), lines:
        assert read(text, "a.json") == rows
    assert (
        read(json.dumps(rows, indent=1), "a.jsonl")
        == read(lines.encode("utf-16"), "a.jsonl")
        == rows
    )
    keyed = {row["id"]: {"text": row["text"]} for row in rows}
    plain = [{"id": row["id"], "text": row["text"]} for row in rows]
    assert (
        read(json.dumps(keyed), "a.json") == read(pd.DataFrame(plain).to_json(), "a.json") == plain
    )
    assert read(json.dumps({"name": "tea", "makers": rows}), "a.json")[0]["name"] == "tea"
    with pytest.raises(salton.InputError, match="ends before"):
        read(json.dumps(rows)[:-1], "a.json")
    with pytest.raises(salton.InputError, match="line 2: not valid JSON"):
        read(lines[:-1], "a.jsonl")


@pytest.mark.parametrize("seed", range(30))
def test_a_json_array_is_read_alike_wherever_the_buffer_ends(save, monkeypatch, seed):
    generator = random.Random(seed)
    values = [True, None, -1.5e-7, "é\U0001f375", '"]', [1, [2]], {"a": {}}]
    rows = [{"id": n, "value": generator.choice(values)} for n in range(20)]
    gaps = [generator.choice(["", " ", "\n", "\n\n  "]) for _ in rows]
    items = (f"{gap}{json.dumps(row)}{gap}" for gap, row in zip(gaps, rows, strict=True))
    text = f" [{','.join(items)}] "
    monkeypatch.setattr("salton.ingest.formats.readers.json_array.PART_BYTES", seed + 1)
    (batch,) = salton.read(save(text, "a.json")).batches()
    assert batch.documents == rows
    assert batch.places == [text.split(json.dumps(row))[0].count("\n") + 1 for row in rows]


def test_json_dates_and_labels_are_judged_by_all_values(save, index):
    rows = [
        {"id": 1, "on": "2024-03-15", "maybe": "2024-03-15", "volume": 4},
        {"id": 2, "on": "2023-01-01T10:00:00Z", "maybe": "soon", "volume": "4 Suppl"},
    ]
    index.add(salton.read(save("\n".join(map(json.dumps, rows)), "a.jsonl")))
    assert index.match("on:2024").ids == [1]
    assert index.match("maybe:soon AND volume:suppl").ids == [2]
    assert index.get(2) == rows[1]


def test_frames_and_parquet_give_the_same_documents(tmp_path):
    rows = [
        {"id": "a", "text": "tea", "n": 2**60, "tags": ["x"], "at": datetime(2024, 1, 2, 3)},
        {"id": "b", "text": "cocoa"},
    ]
    table = pa.Table.from_pylist(rows)
    frame = pd.DataFrame({"n": pd.array([2**60, None], "Int64")}).join(
        pd.DataFrame(rows).drop(columns="n")
    )
    pq.write_table(
        table.set_column(4, "at", table["at"].cast("timestamp[ns]")), tmp_path / "a.parquet"
    )
    polars = pl.from_arrow(table)
    sources = [frame, frame.set_index("id"), polars, polars.lazy(), table, table.to_reader()]
    for source in [*sources, table.to_batches()[0], salton.read(tmp_path / "a.parquet")]:
        with salton.Index.temporary() as index:
            index.add(source)
            assert [index.get("a"), index.get("b")] == rows
            assert index.match("tags:x AND at:2024").ids == ["a"]


def test_ids_come_from_a_column_or_from_the_content(read, save, index):
    assert read("SKU,id\nx1,7\n", id="sku") == [{"id": "x1", "sku": "x1", "original_id": 7}]
    assert read('{"_id": {"$oid": "ab"}, "n": 1}', "a.jsonl") == [{"id": "ab", "n": 1}]
    with pytest.raises(salton.InputError, match="no column 'key'; the columns are sku"):
        read("sku\nx\n", id="key")
    with pytest.raises(salton.InputError, match="line 3, field 'sku': the id is missing"):
        read("sku,n\nx,1\n,2\n", id="sku")
    path = save("text\ntea\ntea\ncocoa\n")
    assert index.add(salton.read(path)) == (3, 0)
    assert index.add(salton.read(path)) == (0, 3)
    assert index.add(salton.read(save("text\nmilk\n", "b.csv"))) == (1, 0)


def test_two_files_do_not_overwrite_each_other(save, index):
    paths = [save("id,text\n1,tea\n2,same\n", "a.csv"), save("id,text\n2,same\n1,milk\n", "b.csv")]
    with pytest.raises(
        salton.InputError, match=r"b.csv, line 3, field 'id'.*a.csv, line 2.*--replace"
    ):
        index.add(salton.read(paths))
    assert len(index) == 0
    assert [row["text"] for row in salton.read(paths, skip_bad=True)] == ["tea", "same"]
    index.add(salton.read(paths, replace=True))
    assert index.get(1)["text"] == "milk"


@pytest.mark.parametrize("seed", range(5))
def test_a_repeated_id_is_found_wherever_it_falls(save, monkeypatch, seed):
    monkeypatch.setattr(files, "PART_BYTES", 200)
    rows = [{"id": f"d{n}", "text": "tea"} for n in range(500)]
    first, second = sorted(random.Random(seed).sample(range(500), 2))
    rows[second] = {"id": f"d{first}", "text": "milk"}
    with pytest.raises(salton.InputError, match=rf"line {second + 1}, .*line {first + 1}\)"):
        list(salton.read(save("\n".join(map(json.dumps, rows)), "a.jsonl")))


def test_integer_ids_become_text_beside_others(save, index):
    index.add(salton.read([save("id,text\n1,tea\n", "a.csv"), save("id,text\n007,tea\n", "b.csv")]))
    assert sorted(index.match("tea").ids) == ["007", "1"]


def test_records_that_the_index_refuses_can_be_skipped(save, index):
    lines = [
        '{"id": 1, "n": 1}',
        '{"id": 2, "n": "x"}',
        "{",
        '{"id": 1.5}',
        '{"id": 5, "t": "\\ud800"}',
    ]
    source = salton.read(save("\n".join([*lines, '{"id": 6, "n": 2}']), "a.jsonl"), skip_bad=True)
    assert index.add(source) == (2, 0)
    places = sorted((error.record, error.field) for error in source.skipped)
    assert places == [(2, "n"), (3, None), (4, "id"), (5, "t")]


@pytest.mark.parametrize(
    "options",
    [{"fromat": "csv"}, {"format": "x"}, {"encoding": "x"}, {"delimiter": ";;"}, {"passages": 0}],
)
def test_bad_options_are_refused(read, options):
    with pytest.raises(salton.InputError):
        read(CLEAN, **options)
