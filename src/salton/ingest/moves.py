"""Knowing a folder again when it, or its index, lies somewhere else.

A document's id is the path that its file had when the folder was first indexed. So after a move,
only the ledger's paths change, and no document does.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from itertools import islice
from pathlib import Path

from salton.ingest.formats.files import InputFile
from salton.ingest.ledger import Ledger, Root

_SEPARATOR = os.sep.encode()
# So many of a folder's files are enough to tell which known folder it is.
_SAMPLE = 200


def _is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder.rstrip(_SEPARATOR) + _SEPARATOR)


def _lineage(path: bytes) -> list[bytes]:
    return [path, *map(os.fsencode, Path(os.fsdecode(path)).parents)]


def _exists(path: bytes) -> bool:
    return Path(os.fsdecode(path)).exists()


def real_path(path: Path) -> bytes:
    """A link to a file is known by its own name, and a link to a folder by its target."""
    return os.fsencode(path.resolve() if path.is_dir() else path.parent.resolve() / path.name)


class Moves:
    """Brings the ledger's paths up to date for the folders and files that one command names."""

    def __init__(self, ledger: Ledger, index: Path, named: Iterable[Path]) -> None:
        self._ledger, self._index = ledger, os.fsencode(index.resolve())
        self._typed = {real_path(path): os.fsencode(path.absolute()) for path in named}
        self._above_named = {each for path in self._typed for each in _lineage(path)}
        self._move({old: new for old in ledger.roots if (new := self._successor(old))})

    def options_of(self, path: bytes) -> bytes:
        root = _nearest(path, self._ledger.roots)
        return b"" if root is None else self._ledger.roots[root].options

    def earlier_options(self) -> list[bytes]:
        """Those of each named path, and of whatever was named inside one."""
        return [self.options_of(path) for path in (*self._typed, *self._within_named())]

    def _within_named(self) -> list[bytes]:
        return [path for path in self._ledger.roots if _nearest(path, self._typed)]

    def follow(self, files: list[InputFile], is_same: Callable[[InputFile, bytes], bool]) -> None:
        """Know folders by their files. `is_same` compares one with the ledger's for some path."""
        known = {each for root in self._ledger.roots for each in _lineage(root)}
        for folder in self._typed.keys() - known:
            is_new = self._ledger.roots.keys().isdisjoint(_lineage(folder))
            may_be_known = is_new and self._ledger.files and Path(os.fsdecode(folder)).is_dir()
            if may_be_known and (earlier := self._predecessor(folder, files, is_same)):
                self._move({earlier: folder})

    def _is_named(self, path: bytes) -> bool:
        return path in self._above_named or not self._typed.keys().isdisjoint(_lineage(path))

    def _successor(self, old: bytes) -> bytes | None:
        """Where a link leads now, or what lies beside the index as the folder once did."""
        root = self._ledger.roots[old]
        if self._is_named(old):
            return None
        places = [Path(os.fsdecode(root.typed))]
        if root.index != self._index:
            places.append(
                Path(os.fsdecode(self._index), os.fsdecode(os.path.relpath(old, root.index)))
            )
        found = (real_path(place) for place in places if place.exists())
        return next((p for p in found if self._is_named(p) and p not in self._ledger.roots), None)

    def _predecessor(
        self, folder: bytes, files: list[InputFile], is_same: Callable[[InputFile, bytes], bool]
    ) -> bytes | None:
        """A known folder with mostly the same files, if it is gone or the index has left it."""
        own = {file.key[len(folder) :]: file for file in files if _is_within(file.key, folder)}
        by_name = defaultdict(list)
        for key in self._ledger.files:
            by_name[key.rpartition(_SEPARATOR)[2]].append(key)
        votes = Counter(
            key.removesuffix(inside)
            for inside in islice(own, 0, None, len(own) // _SAMPLE + 1)
            for key in by_name[inside.rpartition(_SEPARATOR)[2]][:_SAMPLE]
            if key.endswith(inside)
        )
        for old, _ in votes.most_common(3):
            root = self._ledger.roots.get(old)
            has_left = root is not None and root.index != self._index
            if old == folder or self._is_named(old) or (_exists(old) and not has_left):
                continue
            held = [key for key in self._ledger.files if _is_within(key, old)]
            held = held[:: len(held) // _SAMPLE + 1]
            pairs = [(own[inside], key) for key in held if (inside := key[len(old) :]) in own]
            # Built elsewhere, a folder of the same name may have had many files edited since.
            if not (has_left and _name(old) == _name(folder)):
                pairs = [pair for pair in pairs if is_same(*pair)]
            if 2 * len(pairs) >= len(held):
                return old
        return None

    def _move(self, moves: dict[bytes, bytes]) -> None:
        if not moves:
            return
        roots, renamed = self._ledger.roots, set()
        for old, new in moves.items():
            root = Root(old, self._index, self._home(old), self.options_of(old))
            root = roots.setdefault(old, root)
            if _name(root.typed) != _name(typed := self._typed.get(new, root.typed)):
                renamed.add(old)
            root.typed, root.index = typed, self._index

        def moved(path: bytes) -> tuple[bytes | None, bytes]:
            old = _nearest(path, moves)
            return old, path if old is None else moves[old] + path[len(old) :]

        self._ledger.roots = {moved(path)[1]: root for path, root in roots.items()}
        files = {}
        for path, entry in self._ledger.files.items():
            folder, now = moved(path)
            files[now] = entry
            if folder in renamed:  # Its documents show the folder's name, so they are read again.
                entry.stamp, entry.digest = "", f"{entry.digest} renamed"
        self._ledger.files = files

    def _home(self, path: bytes) -> bytes:
        root = _nearest(path, self._ledger.roots)
        return path if root is None else self._ledger.roots[root].home + path[len(root) :]

    def register(self, files: list[InputFile], options: bytes) -> None:
        roots = self._ledger.roots
        vacated = {root.home for path, root in roots.items() if root.home != path}
        above_vacated = {each for home in vacated for each in _lineage(home)}
        for path, typed in self._typed.items():
            home, number = self._home(path), 1
            if _nearest(path, roots) is None:
                # Another folder may now lie where one that has moved used to.
                while home in above_vacated or not vacated.isdisjoint(_lineage(home)):
                    clash = _nearest(path, vacated) or path
                    home = b"%s~%d%s" % (clash, number := number + 1, path[len(clash) :])
            roots[path] = Root(typed, self._index, home)
        for path in self._within_named():
            roots[path].options = options
        if any(root.home != path for path, root in roots.items()):
            for file in files:
                file.home = Path(os.fsdecode(self._home(file.key)))

    def forget_unused(self) -> None:
        """A table that was named by itself leaves no trace but its options."""
        used = set(self._ledger.files)
        used.update(*map(_lineage, {key.rpartition(_SEPARATOR)[0] for key in used}))
        self._ledger.roots = {
            path: root for path, root in self._ledger.roots.items() if path in used or root.options
        }


def _name(path: bytes) -> str:
    return Path(os.fsdecode(path)).name


def _nearest(path: bytes, folders: Container[bytes]) -> bytes | None:
    """The path itself, or the closest of the folders that hold it."""
    while path and path not in folders:
        path = path.rpartition(_SEPARATOR)[0]
    return path or None
