"""Fields that a file states about itself. It is no error if files disagree on their kinds."""

from collections.abc import Mapping
from typing import Any

from salton.ingest.formats.files import InputFile
from salton.schema.fields import Field
from salton.schema.kinds import KINDS, kind_of

_MISFITS = "other_fields"
# Settings for site generators. They say nothing of the subject, so free text skips them.
_SETTINGS = {
    "layout", "template", "type", "slug", "permalink", "url", "aliases", "redirect_from",
    "redirect_to", "image", "cover", "icon", "thumbnail", "lang", "language", "status", "draft",
    "published", "toc", "hide", "theme", "cssclass", "cssclasses", "original_id", "original_path",
}  # fmt: skip


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def survey(file: InputFile, stated: Mapping[str, Any]) -> None:
    for name, value in stated.items():
        file.run.kinds.setdefault(name, set()).update(kind_of(type(each)) for each in _items(value))


def fitted(file: InputFile, stated: Mapping[str, Any]) -> dict[str, Any]:
    """Suggests the fields' kinds. A value that does not fit its field goes to `other_fields`."""
    fields: dict[str, Any] = {}
    for name, value in stated.items():
        kind = file.run.agreed_kind(name)
        try:
            for item in _items(value):
                KINDS[kind].to_key(item, True)
        except ValueError:
            file.note(f"{name} is a {kind} field, so {str(value)[:40]!r} is kept in {_MISFITS}")
            fields.setdefault(_MISFITS, {})[name] = value
            file.fields[_MISFITS] = Field("stored")
        else:
            fields[name] = value
            file.fields[name] = Field(kind, default=name.partition(".")[0] not in _SETTINGS)
    return fields
