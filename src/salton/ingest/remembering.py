"""The options that a file or folder was indexed with, which hold until others are given.

Without them a later run would undo passages, read excluded files, or add every row a second time.
"""

from typing import Any, cast

from salton.errors import InputError
from salton.ingest.options import ReadOptions, checked
from salton.segment.stored import decode, encode

# These accept a loss, so they hold for one run.
_ASKED_EACH_TIME = ("skip_bad", "replace")
_CUTTING = ("passages", "overlap", "splitter")


def to_remember(options: ReadOptions) -> bytes:
    """A splitter cannot be stored, so only the fact that there was one is."""
    kept = {
        name: name == "splitter" or value
        for name, value in sorted(options.items())
        if (value is False if name == "gitignore" else value) and name not in _ASKED_EACH_TIME
    }
    return encode(kept) if kept else b""


def remembered(stored: bytes) -> dict[str, Any]:
    return cast("dict[str, Any]", decode(stored)) if stored else {}


def recalled(given: ReadOptions, earlier: list[bytes]) -> ReadOptions:
    """What the paths of one command were last read with, for each option that is not given."""
    settled = set(given)
    if given.get("splitter") or ("passages" in given and not given["passages"]):
        settled.update(_CUTTING)
    if given.get("passages"):
        settled.add("splitter")
    if given.get("header") or given.get("columns"):
        settled.update(("header", "columns"))
    each, found = list(map(remembered, set(earlier))), {}
    for name in sorted({name for options in each for name in options} - settled):
        found[name], *others = (options.get(name) for options in each)
        if any(other != found[name] for other in others):
            raise InputError(
                f"these files were not all indexed with the same {name}; "
                f"give {name} for all of them, or index them one at a time"
            )
    if "splitter" in found:
        raise InputError("these files were cut by a splitter; give it again, or passages")
    return cast(ReadOptions, found)


def completed(given: ReadOptions, earlier: list[bytes]) -> tuple[ReadOptions, list[str]]:
    """The options to read with, and a note on those that were not given."""
    found = recalled(given, earlier)
    shown = ", ".join(f"{name}={value!r}" for name, value in found.items())
    return checked(found | given), [f"read as before, with {shown}"] if found else []
