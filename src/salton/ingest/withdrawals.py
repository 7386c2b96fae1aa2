"""The records that PubMed's update files withdraw. Within a command, the later file wins."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any

from salton.ingest.formats.files import InputFile
from salton.ingest.repeats import unversioned


def after_reading(
    withdrawn: dict[Any, bytes], files: Iterable[InputFile], unread: Collection[InputFile]
) -> dict[Any, bytes]:
    """Each withdrawn id, with the file that withdrew it. Reading a record again brings it back."""
    earlier, now = defaultdict(list), dict(withdrawn)
    for id, key in withdrawn.items():
        earlier[key].append(id)
    for file in files:
        bring_back(now, file.ids or ())
        now |= dict.fromkeys(earlier[file.key] if file in unread else file.withdrawn, file.key)
    return now


def bring_back(withdrawn: dict[Any, Any], read: Iterable[Any]) -> None:
    for id in read if withdrawn else ():
        withdrawn.pop(unversioned(id), None)


def with_versions(withdrawn: Collection[Any], known: Iterable[Any]) -> set[Any]:
    """Those ids, and the known ones under which further versions of their records were kept."""
    return {*withdrawn, *(id for id in known if unversioned(id) in withdrawn)}


def note_on_deleted(count: int) -> str:
    return f"records that PubMed has withdrawn, now deleted: {count:,}"
