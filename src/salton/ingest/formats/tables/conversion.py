"""Tables to documents, in two passes: the first judges the columns, and the second converts."""

from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from salton.errors import InputError
from salton.ingest.formats.files import InputFile, Part
from salton.ingest.formats.records.exports import export_reader
from salton.ingest.formats.records.record import listed
from salton.ingest.formats.tables.judging import Column
from salton.ingest.formats.tables.layout import Block, Table
from salton.ingest.formats.tables.names import TOTALS, field_name, field_names, is_label
from salton.ingest.formats.tables.spellings import ABSENT, ID_SPELLINGS, SERIAL, SPELLINGS
from salton.ingest.frames import by_row
from salton.ingest.identity import with_rows
from salton.schema.fields import ID, Field
from salton.schema.kinds import KINDS, Kind

_AMBIGUITIES: dict[Kind, str] = {
    "number": "could have a decimal point or a decimal comma; pass --decimal point or comma",
    "date": "could start with the day or the month; pass --dates dmy or mdy",
}
_OTHER = {"point": "comma", "comma": "point", "dmy": "mdy", "mdy": "dmy"}


def _names(file: InputFile, table: Table) -> list[str]:
    schema = file.run.schema
    return field_names(
        table.headings, [*schema.fields, *(schema.default_fields or ())] if schema else ()
    )


def _id_column(file: InputFile, names: list[str]) -> str | None:
    named = file.options.get("id")
    by_spelling = {field_name(name): name for name in names}
    if named and field_name(named) not in by_spelling:
        raise file.error(f"there is no column {named!r}; the columns are {', '.join(names)}")
    return by_spelling[field_name(named)] if named else by_spelling.get(ID, by_spelling.get("_id"))


def _new_column(file: InputFile, name: str, is_id: bool, is_first: bool) -> Column:
    totals = TOTALS if is_first else frozenset()
    known = file.run.known_kind(ID if is_id else name)
    if is_id:
        return Column({} if known == "text" else ID_SPELLINGS, bool(known), totals | {""})
    ruled_out = {
        _OTHER.get(file.options.get("decimal") or ""),
        _OTHER.get(file.options.get("dates") or ""),
    }
    spellings = {
        key: spelling
        for key, spelling in SPELLINGS.items()
        if key not in ruled_out and (spelling.kind == known if known else not is_label(name))
    }
    if known == "date" or (not known and "date" in name.split("_")):
        spellings["serial"] = SERIAL  # Last, so that an undeclared column holds numbers.
    return Column(spellings, bool(known), totals | ABSENT)


def survey(file: InputFile, tables: Iterable[Table]) -> None:
    file.survey = []
    for table in tables:
        columns: dict[str, Column] = {}
        file.survey.append(columns)
        if export_reader(table.headings):
            continue
        names = _names(file, table)
        id_column = _id_column(file, names)
        columns |= {
            name: _new_column(file, name, name == id_column, name == names[0]) for name in names
        }
        _judge(table, list(columns.values()))
        for name, column in columns.items():
            if column.has_values:
                file.run.kinds.setdefault(name, set()).add(column.kind)
            if column.has_values and column.kind == "number" and "serial" in column.spellings:
                advice = f"if they are a spreadsheet's dates, pass --field {name}:date"
                file.note(f"{name} holds numbers; {advice}", table.name)
            if column.misfit and name != id_column:
                cell, line = column.misfit
                file.note(f"{name} is text, since line {line} has {cell[:40]!r}", table.name)


def _judge(table: Table, columns: list[Column]) -> None:
    """Reads no further than it must: `wanted` shrinks as columns turn out to be text."""
    wanted = [at for at, column in enumerate(columns) if column.spellings]
    is_below_totals = False
    for block in table.blocks(wanted) if wanted else ():
        if wanted[0] == 0 and (is_below_totals or not TOTALS.isdisjoint(block.columns[0])):
            for cell in filter(None, block.columns[0]):
                if is_below_totals:  # So that was a row like any other.
                    columns[0].spellings, columns[0].has_values = {}, True
                is_below_totals |= cell in TOTALS
        for at, cells in zip(wanted, block.columns, strict=True):
            columns[at].judge(cells, block.lines)
        wanted[:] = [at for at in wanted if columns[at].spellings]
        if not wanted:
            return


def _spelling(table: Table, columns: dict[str, Column], name: str, kind: Kind) -> str | None:
    """If a column is ambiguous, the table's other columns or its delimiter may settle it."""
    candidates, example = columns[name].candidates(kind), columns[name].ambiguous.get(kind)
    if len(candidates) < 2 or not example:
        return next(iter(candidates), None)
    others = [column.candidates(kind) for column in columns.values() if column.kind == kind]
    if len(shown := {each[0] for each in others if len(each) == 1} & {*candidates}) == 1:
        return shown.pop()
    cell, line = example
    if kind == "number" and any(mark in cell for mark in table.point_marks):
        return "point"
    reason = f"{cell!r} {_AMBIGUITIES[kind]}, or --field {name}:text to keep it as written"
    raise InputError(reason, table.name, line, name)


def read(file: InputFile, tables: Iterable[Table]) -> Iterator[Part]:
    for table, columns in zip(tables, file.survey, strict=True):
        if read_export := export_reader(table.headings):
            yield from read_export(file, table)
        else:
            yield from _parts(file, table, columns)


def _parts(file: InputFile, table: Table, columns: dict[str, Column]) -> Iterator[Part]:
    names = list(columns)
    id_column = _id_column(file, names)
    kinds = {name: file.run.agreed_kind(name) for name in names}
    if id_column:
        kinds[id_column] = columns[id_column].kind
    spellings = {name: _spelling(table, columns, name, kind) for name, kind in kinds.items()}
    file.fields |= {name: Field(file.run.agreed_kind(name)) for name in names if name != ID}
    first = columns[names[0]]
    for block in table.blocks(list(range(len(names)))):
        if first.has_values and first.kind != "text":
            block = _without_totals(file, table, block)
        values: list[list[Any]] = []
        for name, cells in zip(names, block.columns, strict=True):
            if spelling := spellings[name]:
                values.append(columns[name].convert(cells, spelling))
            elif KINDS[kinds[name]].is_listed:
                values.append([listed(cell) or "" for cell in cells])
            else:
                values.append(list(map(str.strip, cells)))
        yield _without_gaps(
            Part(by_row(names, values), block.lines, block.size, table.name), names, values
        )


def _without_totals(file: InputFile, table: Table, block: Block) -> Block:
    """Below numbers or dates, "Total" is a spreadsheet's row of sums. Below names, it is a name."""
    if TOTALS.isdisjoint(block.columns[0]):
        return block
    is_kept = [cell not in TOTALS for cell in block.columns[0]]
    file.note(f"left out the totals on line {block.lines[is_kept.index(False)]}", table.name)
    columns = [list(compress(cells, is_kept)) for cells in block.columns]
    return Block(list(columns), list(compress(block.lines, is_kept)), block.size)


def _without_gaps(part: Part, names: list[str], columns: list[list[Any]]) -> Part:
    """An empty cell is no value, and an empty row no document."""
    for name, cells in zip(names, columns, strict=True):
        for document, cell in zip(part.documents, cells, strict=True) if "" in cells else ():
            if cell == "":
                del document[name]
    if all(part.documents):
        return part
    return with_rows(part, [row for row, document in enumerate(part.documents) if document])
