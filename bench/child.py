"""Time a whole process, and watch its memory. Linux only."""

import compileall
import os
import subprocess
import threading
import time
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_POLL_SECONDS = 0.02


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: float
    """Anonymous memory only: the system can drop the pages of a mapped file at any time."""


def use_two_cores() -> None:
    """Children inherit this."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def compile_python(package: str) -> None:
    """Write its bytecode, as installing does. A checkout may otherwise compile in every process."""
    for folder in find_spec(package).submodule_search_locations:
        compileall.compile_dir(folder, quiet=1)


def anonymous_bytes(process: int) -> int:
    """Of a process and its descendants."""
    folder = Path(f"/proc/{process}")
    try:
        status = (folder / "status").read_text()
        lists = [file.read_text() for file in folder.glob("task/*/children")]
    except OSError:  # It has just ended.
        return 0
    own = sum(int(line.split()[1]) for line in status.splitlines() if line.startswith("RssAnon:"))
    return 1024 * own + sum(anonymous_bytes(int(child)) for child in " ".join(lists).split())


def run(command: Iterable[object], **environment: str) -> Cost:
    arguments = list(map(str, command))
    samples = [0]
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_POLL_SECONDS):
            samples.append(anonymous_bytes(process.pid))

    start = time.perf_counter()
    with subprocess.Popen(
        arguments, stdout=subprocess.DEVNULL, env=os.environ | environment
    ) as process:
        threading.Thread(target=watch, daemon=True).start()
        status = process.wait()
        seconds = time.perf_counter() - start
        ended.set()
    if status:
        raise subprocess.CalledProcessError(status, arguments)
    return Cost(seconds, max(samples) / 1e6)
