"""Bringing an index in line with files and folders, in one commit."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Unpack

from salton.errors import InputError
from salton.formats.options import ReadOptions
from salton.formats.reading import Paths, read

Progress = Callable[[str, int, int | None], None]


@dataclass
class Report:
    """What a run did, counted in documents."""

    added: int = 0
    replaced: int = 0
    removed: int = 0
    unchanged: int = 0
    skipped: list[InputError] = field(default_factory=list)


def index_paths(
    index: Any, paths: Paths, progress: Progress | None = None, **options: Unpack[ReadOptions]
) -> Report:
    with index.transaction(progress=progress) as transaction:
        done = transaction.add(read(paths, **options))
    return Report(done.added, done.replaced)
