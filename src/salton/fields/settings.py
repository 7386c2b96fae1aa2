"""The settings that an index is created with, held against those that it has."""

from collections.abc import Iterable
from typing import TypedDict

from salton.analysis.analyzer import default_stopwords, stop_set
from salton.errors import InputError
from salton.fields.schema import Field, FieldSettings, Schema, new_schema


class Settings(TypedDict, total=False):
    fields: FieldSettings | None
    language: str
    stopwords: Iterable[str] | None
    default_fields: Iterable[str] | None
    cluster_size: int | None


def changed_schema(schema: Schema, settings: Settings) -> Schema:
    """A new schema with the given settings, and the old ones for the rest."""
    kept = Settings(
        language=schema.language,
        default_fields=schema.default_fields,
        cluster_size=schema.cluster_size,
    )
    if set(schema.stopwords) != stop_set(default_stopwords(schema.language)):
        kept["stopwords"] = schema.stopwords
    wanted = new_schema(**(kept | settings))
    declared, wanted.fields = wanted.fields, {}
    for name, field in (schema.fields | declared).items():
        default = field.default or schema.default_fields is not None
        wanted.add(name, Field(field.kind, field.weight, default), field.declared)
    return wanted


def agreeing_schema(schema: Schema, settings: Settings) -> Schema:
    """The schema with any newly declared fields. Other changes would need a rebuild, and raise."""
    wanted = changed_schema(schema, settings)
    for name in ("language", "stopwords", "cluster_size"):
        if getattr(wanted, name) != getattr(schema, name):
            raise InputError(f"the index has another {name} setting; rebuild it to change that")
    for name, field in schema.fields.items():
        new = wanted.fields[name]
        if (new.kind, new.weight, new.default) != (field.kind, field.weight, field.default):
            held = f"{field.kind} of weight {field.weight}, {'not ' * (not field.default)}a default"
            raise InputError(
                f"the index has it as {held} field; rebuild to change that", field=name
            )
    return wanted
