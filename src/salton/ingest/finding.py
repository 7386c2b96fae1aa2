"""The files that paths stand for."""

import errno
import os
import shutil
import sys
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from salton.errors import InputError
from salton.ingest.formats.catalog import Format
from salton.ingest.formats.files import InputFile, Run
from salton.ingest.formats.sniffing import format_of
from salton.ingest.patterns import GITIGNORE, Rules, Selector, rules_in
from salton.storage.folder import MANIFEST, SHARD_LIST
from salton.storage.manifest import has_magic

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Found = dict[InputFile, Format]

# Hidden files, the lock files of office programs, and what archivers and Python leave behind.
PASSED_OVER = (".", "~$", "__MACOSX", "__pycache__")


def as_paths(paths: Paths) -> list[Path]:
    many = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(many, Iterable) or hasattr(many, "read"):
        raise InputError(f"give the path of a file or folder, not a {type(paths).__name__}")
    listed = list(many)
    if not all(isinstance(path, str | os.PathLike) and path != "" for path in listed):
        raise InputError("give the path of a file or folder, or a list of paths")
    return list(map(Path, listed))


def _fail(error: OSError) -> NoReturn:
    raise InputError(error.strerror or str(error), error.filename)


def _is_file(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_file()
    except OSError as error:
        if error.errno in (errno.ENOTDIR, errno.ELOOP):  # A link to nowhere.
            return False
        _fail(error)


def _is_index(folder: Path) -> bool:
    """Other programs have manifests too, so only the content tells."""
    with suppress(OSError):
        if (folder / MANIFEST).is_file():
            with (folder / MANIFEST).open("rb") as manifest:
                return has_magic(manifest.read(64))
    return False


def _files_under(folder: str, selector: Selector, rules: list[Rules]) -> Iterator[str]:
    """In a fixed order. An unreadable folder is an error, or its files would seem deleted."""
    try:
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found}
    except OSError as error:
        _fail(error)
    if GITIGNORE in entries and selector.follows_git and _is_file(entries[GITIGNORE]):
        rules = [rules_in(folder), *rules]
    seen = [entries[name] for name in sorted(entries) if not name.startswith(PASSED_OVER)]
    folders = [entry.path for entry in seen if entry.is_dir(follow_symlinks=False)]
    if not (MANIFEST in entries and _is_index(Path(folder))):
        has_shards = SHARD_LIST in entries and any(map(_is_index, map(Path, folders)))
        for entry in seen:
            is_own = has_shards and entry.name == SHARD_LIST
            if not is_own and _is_file(entry) and selector.takes(entry.path, rules):
                yield entry.path
    for inner in folders:
        if selector.takes(inner + os.sep, rules):
            yield from _files_under(inner + os.sep, selector, rules)


def _in_folder(path: Path, run: Run) -> Iterator[InputFile]:
    root, shown = (os.path.join(each, "") for each in (path.resolve(), path))  # noqa: PTH118
    shown = shown.removeprefix(f".{os.sep}")
    # A link's own name stays the same when it is pointed at a new release.
    label = (path.resolve() if path.name in ("", "..") else path).name + os.sep
    selector = Selector(root, run.options)
    for found in _files_under(root, selector, selector.outer_rules()):
        inside = found[len(root) :]
        yield InputFile(found, shown + inside, label + inside, run)
    run.notes |= dict.fromkeys(selector.notes(str(path)))


def listed(path: Path, run: Run) -> Iterator[tuple[InputFile, bool]]:
    """Each file, and whether the user named it."""
    if str(path) == "-":
        yield _copied(sys.stdin.buffer, "standard input", run), True
    elif path.is_dir():
        yield from ((file, False) for file in _in_folder(path, run))
    elif path.is_file():
        yield InputFile(path.parent.resolve() / path.name, str(path), path.name, run), True
    elif path.exists():
        with path.open("rb") as pipe:
            yield _copied(pipe, str(path), run), True
    else:
        raise InputError("no such file or folder", path)


def _copied(stream: BinaryIO, name: str, run: Run) -> InputFile:
    """Readers may need a second pass, which a pipe does not allow."""
    descriptor, path = tempfile.mkstemp(prefix="salton-")
    file = InputFile(Path(path), name, name, run, is_stream=True)
    weakref.finalize(file, file.path.unlink, missing_ok=True)
    with os.fdopen(descriptor, "wb") as copy:
        shutil.copyfileobj(stream, copy)
    return file


def distinct_files(paths: Iterable[Path], run: Run) -> dict[InputFile, bool]:
    first: dict[bytes, tuple[InputFile, bool]] = {}
    for path in paths:
        for file, is_named in listed(path, run):
            first.setdefault(file.key, (file, is_named))
    return dict(first.values())


def _why_unfit(file: InputFile) -> str | None:
    from salton.ingest.formats.readers.code import why_unfit

    return why_unfit(file)


def recognise(files: dict[InputFile, bool], unknown: Counter[str]) -> Found:
    """The format of each file. Files of unknown kinds are counted in `unknown`, by extension."""
    found = {}
    for file, is_named in files.items():
        try:
            format = format_of(file, is_named)
        except InputError as error:
            if error.file is None:
                raise
            file.skip(error)
            continue
        if format and format.reader == "code" and not is_named and (reason := _why_unfit(file)):
            file.note(f"passed over, as {reason}; name the file itself to have it read")
        elif format:
            found[file] = format
        elif is_named:
            file.reject("cannot tell what kind of file this is; name it with --input-format")
        else:
            unknown[file.plain_name.suffix.lower()] += 1
    return found
