"""The groups that were gathered at each step, as text: "1,3/2" is groups 1 and 3, then 2."""

import re
from collections.abc import Iterable

from salton import limits
from salton.errors import QueryError
from salton.query.checks import shown

_STEP = re.compile(r"\s*[0-9]{1,4}\s*(,\s*[0-9]{1,4}\s*)*")


def read_path(path: str) -> list[list[int]]:
    if not isinstance(path, str):
        raise QueryError(f'a path is text such as "1,3/2", not {shown(path)}')
    steps = path.strip().strip("/").split("/") if path.strip("/ ") else []
    if not all(map(_STEP.fullmatch, steps)):
        raise QueryError(
            f'cannot read the path {shown(path)}: "1,3/2" gathers groups 1 and 3, and then group 2'
        )
    check_length(len(steps))
    return [list(map(int, step.split(","))) for step in steps]


def check_length(steps: int) -> None:
    if steps > limits.BROWSING_STEPS:
        raise QueryError(f"a path has at most {limits.BROWSING_STEPS} steps")


def longer_path(path: str, numbers: Iterable[int]) -> str:
    return f"{path}/{','.join(map(str, numbers))}".lstrip("/")
