"""Which files of a folder are left out: by patterns, by .gitignore, or as dependencies."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from salton.errors import InputError
from salton.ingest.options import ReadOptions

GITIGNORE = ".gitignore"
_DEPENDENCIES = "node_modules"


class Rules(NamedTuple):
    """The patterns of one .gitignore file, and its folder, which ends in a separator."""

    folder: str
    patterns: Any


def _compiled(lines: Iterable[str]) -> Any:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(lines)


def rules_in(folder: str) -> Rules:
    path = Path(folder, GITIGNORE)
    try:
        lines = path.read_text("utf-8-sig", "surrogateescape").splitlines()
        return Rules(folder, _compiled(lines))
    except (OSError, ValueError) as error:
        raise InputError(f"{error}; mend it, or pass --no-gitignore", path) from None


def _given(options: ReadOptions, name: str) -> Any:
    patterns: Any = options.get(name)
    try:
        return patterns and _compiled([patterns] if isinstance(patterns, str) else patterns)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


class Selector:
    """Chooses among the paths under one folder. A folder's path ends in a separator."""

    def __init__(self, root: str, options: ReadOptions) -> None:
        self._root, self.follows_git = root, options.get("gitignore") is not False
        self._include, self._exclude = _given(options, "include"), _given(options, "exclude")
        self._left_out = Counter[str]()

    def outer_rules(self) -> list[Rules]:
        """The .gitignore files above the folder in its repository, unless they ignore it whole."""
        folders = [Path(self._root), *Path(self._root).parents]
        top = next((n for n, each in enumerate(folders) if (each / ".git").exists()), 0)
        outer = [each for each in folders[1 : top + 1] if (each / GITIGNORE).is_file()]
        rules = [rules_in(os.path.join(each, "")) for each in outer] if self.follows_git else []  # noqa: PTH118
        return [each for each in rules if not _is_ignored(self._root, [each])]

    def takes(self, path: str, rules: list[Rules]) -> bool:
        """`rules` has the nearest .gitignore first."""
        inside, is_folder = path[len(self._root) :], path[-1] == os.sep
        if self._exclude and self._exclude.match_file(inside):
            reason = "what exclude names"
        elif self._include and not is_folder and not self._include.match_file(inside):
            reason = "what include does not name"
        elif is_folder and self.follows_git and Path(inside).name == _DEPENDENCIES:
            reason = _DEPENDENCIES
        elif rules and _is_ignored(path, rules):
            reason = f"what {GITIGNORE} names"
        else:
            return True
        self._left_out[f"{reason} ({'folders' if is_folder else 'files'})"] += 1
        return False

    def notes(self, name: str) -> list[str]:
        return [f"{name}: passed over {what}: {count:,}" for what, count in self._left_out.items()]


def _is_ignored(path: str, rules: list[Rules]) -> bool:
    verdicts = (each.patterns.check_file(path[len(each.folder) :]).include for each in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
