"""A process that answers one job at a time.

A message is its length and then a pickle, which passes only between the server and its own child.
"""

import os
import pickle
import signal
import struct
import sys
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

import salton
from salton.errors import SaltonError
from salton.server.opening import opened

LENGTH = struct.Struct("<Q")
_GRACE_SECONDS = 2


class Job(NamedTuple):
    """`operation(index, *arguments)`, to be ended after `seconds`."""

    operation: Callable[..., Any]
    arguments: tuple[Any, ...]
    seconds: float | None


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def _end_after(seconds: float | None) -> None:
    """The server ends a late job. This alarm is for when the server itself has been killed."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_REAL, seconds + _GRACE_SECONDS if seconds else 0)


def _outcome(index: "salton.Index", job: Job) -> object:
    _end_after(job.seconds)
    try:
        return job.operation(index, *job.arguments)
    except SaltonError as error:
        return error
    except Exception:
        return RuntimeError(f"in a worker process:\n{traceback.format_exc()}")
    finally:
        _end_after(None)


def main(path: str) -> None:
    jobs, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A stray print must not be taken for an answer.
    index = opened(path, salton.Index)
    while head := jobs.read(LENGTH.size):
        job = Job(*pickle.loads(jobs.read(*LENGTH.unpack(head))))
        answers.write(framed(_outcome(index, job)))
        answers.flush()
