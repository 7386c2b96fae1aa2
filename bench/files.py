"""Where things are kept, and how they are kept between runs."""

import hashlib
import json
import mmap
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).absolute().parent.parent
CACHE = REPOSITORY / ".cache"
DATA = REPOSITORY.parent / "shared" / "data"

Document = dict[str, Any]


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def cached(path: Path, make: Callable[[Path], object]) -> Path:
    """Make a file or folder unless it is there. An interrupted run leaves no half of one."""
    if not path.exists():
        progress(f"making {path}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch) / path.name
            make(draft)
            if not path.exists():  # Another run may have been quicker.
                draft.rename(path)
    return path


def cleared(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    return folder


def megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) / 1e6


def bring_into_memory(paths: Iterable[Path]) -> None:
    """Have the system cache some files and folders, in huge pages where it has them."""
    for file in (each for path in paths for each in (path, *path.rglob("*")) if each.is_file()):
        if file.stat().st_size:
            with file.open("rb") as opened:
                mapping = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
            with mapping:
                with suppress(AttributeError, OSError):
                    mapping.madvise(mmap.MADV_HUGEPAGE)
                mapping[:: mmap.PAGESIZE]


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        yield from (line.rstrip("\r\n") for line in lines)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as out:
        out.writelines(line + "\n" for line in lines)


def read_documents(path: Path) -> Iterator[Document]:
    return (json.loads(line) for line in read_lines(path) if line.strip())


def write_documents(path: Path, documents: Iterable[Document]) -> None:
    write_lines(path, (json.dumps(document, ensure_ascii=False) for document in documents))
