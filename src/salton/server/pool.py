"""Worker processes, which is what makes the time limit hold.

A kernel cannot be interrupted, and a thread would run on after its request had been refused. A
process can be killed: that frees its core and its memory at once, and a new one takes its place.
So at most `size` jobs run, none beyond its limit, and a bounded number wait.

Each worker has its own pipes. Pools whose workers share one, such as Pebble's, can break for good
when the system kills an idle worker.
"""

import asyncio
import logging
import os
import pickle
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from salton.errors import QueryError
from salton.server.errors import BusyError, TimeLimitError, WorkerEndedError
from salton.server.worker import LENGTH, Job, framed

MOST_WAITING = 256
_PAUSE_SECONDS = 1
_PROGRAM = "import sys; from salton.server.worker import main; main(sys.argv[1])"
_Process = asyncio.subprocess.Process


async def _ask(process: _Process, message: bytes, seconds: float | None = None) -> Any:
    assert process.stdin and process.stdout
    process.stdin.write(message)
    try:
        async with asyncio.timeout(seconds):
            (size,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
            return pickle.loads(await process.stdout.readexactly(size))
    except asyncio.IncompleteReadError:
        raise WorkerEndedError("a worker process ended, perhaps for lack of memory") from None


def _kill(process: _Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()


class Pool:
    """Each worker runs `prepare` first, with no time limit."""

    def __init__(self, path: Path, size: int, prepare: Callable[..., None]) -> None:
        self._path, self._size, self._prepare = path, size, prepare
        self._processes: set[_Process] = set()
        self._idle: list[_Process] = []
        # Unlike a queue, a semaphore serves those who wait in order.
        self._free = asyncio.Semaphore(0)
        self._waiting = 0
        self._starting: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> "Pool":
        """The first worker starts alone, so that in a checkout only one compiles the kernels."""
        try:
            await self._start()
            await asyncio.gather(*(self._start() for _ in range(self._size - 1)))
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._starting:
            task.cancel()
        await asyncio.gather(*self._starting, return_exceptions=True)
        await asyncio.gather(*map(self._end, list(self._processes)))

    async def _start(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", _PROGRAM, self._path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the server, which then ends its workers.
        )
        self._processes.add(process)
        try:
            if (error := await _ask(process, framed(Job(self._prepare, (), None)))) is not None:
                raise error
        except BaseException:
            await self._end(process)
            raise
        self._release(process)

    async def _end(self, process: _Process) -> None:
        _kill(process)
        await process.communicate()
        self._processes.discard(process)

    def _release(self, process: _Process) -> None:
        self._idle.append(process)
        self._free.release()

    def _replace(self, process: _Process) -> None:
        _kill(process)
        self._starting.add(task := asyncio.create_task(self._restart(process)))
        task.add_done_callback(self._starting.discard)

    async def _restart(self, ended: _Process) -> None:
        await self._end(ended)
        while True:
            try:
                return await self._start()
            except Exception:
                logging.getLogger(__name__).exception("a worker process did not start")
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _wait_for_turn(self, seconds: float) -> None:
        if self._waiting >= MOST_WAITING:
            raise BusyError(f"the server is busy: {MOST_WAITING} requests are waiting")
        self._waiting += 1
        try:
            async with asyncio.timeout(seconds):
                await self._free.acquire()
        except TimeoutError:
            raise BusyError(f"the server is busy: no worker came free in {seconds:g} s") from None
        finally:
            self._waiting -= 1

    async def _take(self, patience: float, abandoned: Callable[[], Awaitable[bool]]) -> _Process:
        while True:
            if not self._free.locked():
                await self._free.acquire()
            else:
                await self._wait_for_turn(patience)
                if await abandoned():
                    self._free.release()
                    raise BusyError("the client left while its request waited")
            process = self._idle.pop()  # The last to have worked has the warmest caches.
            if process.returncode is None:
                return process
            self._replace(process)

    async def run(self, job: Job, patience: float, abandoned: Callable[[], Awaitable[bool]]) -> Any:
        """Wait up to `patience` seconds for a worker. A job whose client has left is dropped."""
        try:
            message = framed(tuple(job))  # Pickling the class's name takes longer than the rest.
        except RecursionError:
            raise QueryError("the request is nested too deeply") from None
        process = await self._take(patience, abandoned)
        try:
            outcome = await _ask(process, message, job.seconds)
        except BaseException as error:
            self._replace(process)
            if isinstance(error, TimeoutError):
                raise TimeLimitError(
                    f"stopped at the server's time limit of {job.seconds:g} s; "
                    "narrow the query, or its wildcards"
                ) from None
            raise
        self._release(process)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome
