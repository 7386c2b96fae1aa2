"""The `files` and `token` tables of Lashkari, Mahdavi and Ghomi (2009), in a SQL database.

Terms, frequencies and lengths are those that ranking uses, so the paper's weight for M terms is
sum(frequency) / (M * length).
"""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from salton.errors import InputError
from salton.extras import require
from salton.fields.schema import ID, Schema
from salton.fields.values import texts_in
from salton.formats.database import connected, parsed_url, shown
from salton.segment.counts import stem_counts
from salton.sources import Document

_DOCUMENTS_AT_ONCE = 200


def _tables(sql: Any, schema: Schema) -> tuple[Any, Any]:
    metadata = sql.MetaData()
    has_numbers = ID in schema.fields and schema.fields[ID].kind == "number"
    # MySQL needs a length for keys, and would otherwise take "a" and "á" for one.
    key = sql.Text().with_variant(sql.String(768, collation="utf8mb4_bin"), "mysql", "mariadb")
    files = sql.Table(
        "files",
        metadata,
        sql.Column(
            "id", sql.BigInteger if has_numbers else key, primary_key=True, autoincrement=False
        ),
        sql.Column("contents", sql.Text, nullable=False),
        sql.Column("length", sql.Integer, nullable=False),
    )
    token = sql.Table(
        "token",
        metadata,
        sql.Column("file", files.c.id.type, nullable=False),
        sql.Column("term", key, nullable=False),
        sql.Column("frequency", sql.Integer, nullable=False),
    )
    return files, token


def _rows(document: Document, schema: Schema) -> tuple[Document, list[Document]]:
    frequencies, length = stem_counts(schema, document)
    texts = (text for _, text in texts_in(document, schema.searched))
    contents = [text.replace("\0", " ") for text in texts]  # PostgreSQL's text cannot hold NUL.
    file = {"id": document[ID], "contents": "\n".join(contents), "length": length}
    counted = sorted(frequencies.items())
    return file, [{"file": document[ID], "term": term, "frequency": n} for term, n in counted]


def export_tables(documents: Iterable[Document], schema: Schema, url: Any, replace: bool) -> int:
    """One transaction, where the database allows that for creating tables."""
    sql, url = require("sqlalchemy", "formats"), parsed_url(url)
    files, token = _tables(sql, schema)
    remaining, count = iter(documents), 0
    with connected(url) as connection:
        for table in token, files:
            if sql.inspect(connection).has_table(table.name):
                if not replace:
                    reason = f"a table {table.name} exists; pass --replace to drop it"
                    raise InputError(reason, shown(url))
                table.drop(connection)
            table.create(connection)
        while rows := [_rows(each, schema) for each in islice(remaining, _DOCUMENTS_AT_ONCE)]:
            try:
                connection.execute(files.insert(), [file for file, _ in rows])
            except OverflowError:
                raise InputError("an id is too large for the database", shown(url)) from None
            if tokens := [token for _, own in rows for token in own]:
                connection.execute(token.insert(), tokens)
            count += len(rows)
        # A B-tree of PostgreSQL's would refuse a very long word.
        sql.Index("token_term", token.c.term, postgresql_using="hash").create(connection)
        connection.commit()
    return count
