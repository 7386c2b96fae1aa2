"""Opening the index that a command adds to. A new one is taken back if that command fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import salton
from salton.errors import IndexExistsError, InputError, SaltonError
from salton.schema.settings import agreeing_schema
from salton.storage.folder import Folder
from salton.storage.writing import writing


@contextmanager
def opened_or_created(
    path: Path, settings: dict[str, Any], resources: dict[str, Any]
) -> Iterator["salton.Index"]:
    path = path.expanduser().resolve()
    new_folders = [folder for folder in (path, *path.parents) if not folder.exists()]
    created = False
    try:
        with suppress(IndexExistsError):
            salton.Index.create(path, **settings, **resources).close()
            created = True
        with salton.Index.open(path, create=True, **settings, **resources) as index:
            yield index
    except BaseException:
        with suppress(SaltonError, OSError):
            if created:
                _remove_if_unused(Folder(path))
            for folder in new_folders:
                folder.rmdir()
        raise


@contextmanager
def opened_shards(
    path: Path, scheduler: str | None, shards: int | None, settings: Any, resources: dict[str, Any]
) -> Iterator["salton.Index"]:
    """The command that built them can be run again, but it cannot change how they are set up."""
    from salton.distributed import ShardedIndex

    with ShardedIndex.open(path, scheduler, **resources) as index:
        is_same, schema = False, index._schema()
        with suppress(InputError):
            is_same = agreeing_schema(schema, settings) == schema
        if not is_same or shards not in (None, len(index.shards)):
            raise InputError(
                "a sharded index keeps the settings and the number of shards that it was built "
                "with; to change them, build a new one"
            )
        yield cast("salton.Index", index)


def _remove_if_unused(folder: Folder) -> None:
    """Another process may have found the new index: it stays if one is writing or has written."""
    with writing(folder, timeout=0) as turn:
        if turn.folder.read_any().generation == 0:
            turn.discard()
