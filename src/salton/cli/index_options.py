"""The options of `salton index`: an index's settings, and how files are read."""

import pkgutil
import re
import sys
from collections.abc import Iterable
from typing import Any

import click

import salton
from salton.cli import options
from salton.ingest.formats.catalog import FORMATS
from salton.schema.embedding.record import DEFAULT_MODEL, Embed, Embedding
from salton.schema.kinds import KINDS

_FIELD = re.compile(r"(?P<name>.+):(?P<kind>[A-Za-z]+)(?::(?P<weight>[0-9]{1,9}))?", re.DOTALL)
_METRIC = re.compile(r"(?is)(?P<field>.+:vector):(?P<metric>[a-z]+)")
_SIZE = re.compile(r"(?i)([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:i?B)?")
_UNITS = {"M": 2**20, "G": 2**30, "T": 2**40}
_EMBED_SETTINGS = Embedding.__struct_fields__[1:]


def embed(switch: bool | None, model: str | None, given: tuple[str, ...]) -> Embed:
    if model is None and not given:
        return switch
    own: dict[str, Any] = dict(text.partition("=")[::2] for text in given)
    if switch is False or own.keys() - _EMBED_SETTINGS:
        names = ", ".join(_EMBED_SETTINGS)
        raise click.UsageError(f"a model goes without --no-embed, and its settings are {names}")
    if own.get("window", "").isdecimal():
        own["window"] = int(own["window"])
    return Embedding(DEFAULT_MODEL if model is None else model, **own)


def size(text: str) -> int:
    if not (parts := _SIZE.fullmatch(text)):
        raise click.BadParameter("write a number and a unit, such as 512M or 2G")
    return int(float(parts[1]) * _UNITS[parts[2].upper()])


def _fields(_context: Any, _option: Any, declarations: Iterable[str]) -> dict[str, Any] | None:
    fields: dict[str, Any] = {}
    for declaration in declarations:
        measured = _METRIC.fullmatch(declaration)
        if not (parts := _FIELD.fullmatch(measured["field"] if measured else declaration)):
            raise click.BadParameter("write NAME:KIND or NAME:KIND:WEIGHT, such as title:text:2")
        if parts["name"] in fields:
            raise click.BadParameter(f"{parts['name']!r} is declared twice")
        kind: Any = parts["kind"].lower()
        metric: Any = measured["metric"].lower() if measured else salton.Field().metric
        fields[parts["name"]] = salton.Field(kind, int(parts["weight"] or 1), metric=metric)
    return fields or None


settings = options.together(
    click.option(
        "--field",
        "fields",
        multiple=True,
        callback=_fields,
        metavar="NAME:KIND[:WEIGHT]",
        help=f"Declare a field's kind: {', '.join(KINDS)}. "
        "NAME:vector:dot and NAME:vector:euclidean choose another metric than cosine. Repeatable.",
    ),
    click.option("--language", metavar="NAME", help="The stemmer's language.  [default: english]"),
    click.option(
        "--stopwords",
        type=options.comma_list,
        metavar="WORD,...",
        help="Words that free text leaves out; '' for none.  [default: the language's]",
    ),
    click.option(
        "--default-fields",
        type=options.comma_list,
        metavar="NAME,...",
        help="What free text and unfielded words search.  [default: all with words]",
    ),
    click.option("--cluster-size", type=int, metavar="N", help="Documents in a cluster."),
    click.option(
        "--embed/--no-embed",
        default=None,
        help="Embed documents and queries, so that search also finds by meaning.",
    ),
    click.option(
        "--embed-model",
        metavar="NAME_OR_FOLDER",
        help=f"Embed with this ONNX model, on Hugging Face or on disk.  [default: {DEFAULT_MODEL}]",
    ),
    click.option(
        "--embed-setting",
        multiple=True,
        metavar="NAME=VALUE",
        help=f"In place of the model's own: {', '.join(_EMBED_SETTINGS)}. Repeatable.",
    ),
)


def _metadata(_context: object, _option: object, given: tuple[str, ...]) -> dict[str, str]:
    fields = {name: value for name, _, value in (text.partition("=") for text in given)}
    if len(fields) < len(given) or not all(fields) or not all(fields.values()):
        raise click.BadParameter("write FIELD=VALUE, once for each field")
    return fields


def _splitter(name: str) -> Any:
    sys.path.append("")  # The user's module is likely to lie in the current folder.
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise click.BadParameter(f"{error}; write MODULE:NAME, such as cutting:split") from None


reading = options.together(
    click.option(
        "--input-format",
        "format",
        type=click.Choice(list(FORMATS)),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.  [default: by extension and first record]",
    ),
    click.option("--id", metavar="COLUMN", help="The column of ids.  [default: id or _id]"),
    click.option("--replace", is_flag=True, help="Of two records with one id, keep the later."),
    click.option("--skip-bad", is_flag=True, help="List bad records and files, and go on."),
    click.option(
        "--passages",
        type=click.IntRange(min=1),
        metavar="WORDS",
        help="Split documents into passages of at most this many words.",
    ),
    click.option(
        "--overlap",
        type=click.IntRange(min=0),
        metavar="WORDS",
        help="Start a passage with up to this many words of the one before.",
    ),
    click.option(
        "--splitter",
        type=_splitter,
        metavar="MODULE:NAME",
        help="A Python function that cuts each section into passages, in place of --passages.",
    ),
    click.option("--encoding", metavar="NAME", help="The code page of files that are not Unicode."),
    click.option(
        "--delimiter",
        type=lambda text: "\t" if text in ("tab", "\\t") else text,
        metavar="CHARACTER",
        help="What separates cells.  [default: detected]",
    ),
    click.option(
        "--header",
        type=click.IntRange(min=1),
        metavar="LINE",
        help="The line that names the columns.  [default: detected]",
    ),
    click.option(
        "--columns",
        type=options.comma_list,
        metavar="NAME,...",
        help="Names for the columns of a table that has no header.",
    ),
    click.option("--decimal", type=click.Choice(["point", "comma"]), help="How to read 1.234."),
    click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    click.option("--sheet", metavar="NAME", help="One sheet of a workbook.  [default: all]"),
    click.option(
        "--include",
        multiple=True,
        metavar="PATTERN",
        help="Only such files of folders. Repeatable.",
    ),
    click.option(
        "--exclude", multiple=True, metavar="PATTERN", help="Not such files or folders. Repeatable."
    ),
    click.option(
        "--gitignore/--no-gitignore",
        default=None,
        help="--no-gitignore also reads what .gitignore names, and node_modules.",
    ),
    click.option(
        "--metadata",
        multiple=True,
        callback=_metadata,
        metavar="FIELD=VALUE",
        help="A field to give every document. Repeatable.",
    ),
)
