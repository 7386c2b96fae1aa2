"""Where jobs run: on a Dask cluster, which schedules and retries them, or else in this process."""

import asyncio
import logging
import pickle
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle, islice
from typing import Any, TypeVar
from uuid import uuid4

from salton.errors import ClusterError, InputError, QueryError, SaltonError, require
from salton.jit.threads import cores, workers

Result = TypeVar("Result")
Jobs = Sequence[Callable[[], Result]]
Finished = Callable[[int], None]

_RETRIES = 2
_POLL_SECONDS = 0.25
_TRANSFER_SECONDS = 120


class Cluster(ABC):
    has_workers = True  # If not, sharing out a query would gain nothing.

    @abstractmethod
    def threads(self) -> int:
        """How many jobs can run at once."""

    @abstractmethod
    def run(self, jobs: Jobs[Result], finished: Finished | None = None) -> list[Result]:
        """Every job's result, or an error. A job may run twice, even at the same time."""

    def ask(self, jobs: Jobs[Result]) -> list[Result]:
        """Like `run`, without delay. Each place in the list keeps to one worker, if it can."""
        return self.run(jobs)

    @abstractmethod
    def close(self) -> None: ...


class ThisProcess(Cluster):
    has_workers = False

    def threads(self) -> int:
        return cores()

    def run(self, jobs: Jobs[Result], finished: Finished | None = None) -> list[Result]:
        results = []
        with workers(min(cores(), len(jobs))) as pool:
            for result in pool.map(lambda job: job(), jobs):
                results.append(result)
                if finished:
                    finished(len(results))
        return results

    def close(self) -> None:
        pass


def _perform(job: bytes) -> bytes | SaltonError:
    """Jobs and results travel as bytes, which Dask neither searches for futures nor unpacks."""
    try:
        return pickle.dumps(pickle.loads(job)())
    except (InputError, QueryError) as refusal:  # Another try would end the same way.
        return refusal


def _is_news(record: logging.LogRecord) -> bool:
    return record.levelno > logging.INFO or _salton_job.__name__ not in record.getMessage()


async def _salton_job(job: bytes, dask_worker: Any) -> bytes | SaltonError:
    """`Client.run` calls this in a worker's event loop, which the job must not hold up."""
    logging.getLogger("distributed.worker").addFilter(_is_news)  # Or it logs every query.
    return await asyncio.get_running_loop().run_in_executor(dask_worker.executor, _perform, job)


def _unpacked(answers: list[Any]) -> list[Any]:
    for answer in answers:
        if isinstance(answer, SaltonError):
            raise answer
    return list(map(pickle.loads, answers))


class Dask(Cluster):
    def __init__(self, scheduler: Any, timeout: float) -> None:
        self._dask, self._timeout = require("distributed", "scale"), timeout
        self._owns_client = not isinstance(scheduler, self._dask.Client)
        self._slots: tuple[float, list[str]] = -float("inf"), []
        if not self._owns_client:
            self._client = scheduler
            return
        address = getattr(scheduler, "scheduler_address", scheduler)
        if not isinstance(address, str) or not address.strip():
            raise InputError(f"scheduler is an address or a Dask client, not {scheduler!r:.60}")
        try:
            self._client = self._dask.Client(address, timeout=timeout, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            if self._client.status != "running":
                raise CancelledError
            yield
        except SaltonError:
            raise
        except self._dask.KilledWorker as error:
            reason = "every worker that tried a job died, perhaps for lack of memory"
            raise ClusterError(reason) from error
        except (Exception, CancelledError) as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise ClusterError("the connection to the Dask scheduler has ended") from error
            raise ClusterError(f"the cluster failed: {type(error).__name__}: {error}") from error

    def _worker_of_each_thread(self) -> list[str]:
        """A worker's address for each thread. Unlike Dask, it stops waiting if there is none."""
        started = time.monotonic()
        while time.monotonic() - self._slots[0] > _POLL_SECONDS:
            if threads := self._client.nthreads():
                turns = sorted((turn, name) for name in threads for turn in range(threads[name]))
                self._slots = time.monotonic(), [name for _, name in turns]
            elif time.monotonic() - started >= self._timeout:
                raise ClusterError(f"the cluster has had no worker for {self._timeout:g} seconds")
            else:
                time.sleep(_POLL_SECONDS)
        return self._slots[1]

    def threads(self) -> int:
        with self._reporting():
            return len(self._worker_of_each_thread())

    def run(self, jobs: Jobs[Result], finished: Finished | None = None) -> list[Result]:
        return _unpacked(self._scheduled(list(map(pickle.dumps, jobs)), finished))

    def ask(self, jobs: Jobs[Result]) -> list[Result]:
        """Dask sends tasks only every 10 ms. `Client.run` goes at once, but never tries again."""
        packed = list(map(pickle.dumps, jobs))
        with self._reporting():
            chosen = list(islice(cycle(self._worker_of_each_thread()), len(packed)))
            answers = self._client.sync(self._directly, packed, chosen)
        if failed := [place for place, answer in enumerate(answers) if answer is None]:
            again = self._scheduled([packed[place] for place in failed], None)
            for place, answer in zip(failed, again, strict=True):
                answers[place] = answer
        return _unpacked(answers)

    async def _directly(self, jobs: list[bytes], chosen: list[str]) -> list[Any]:
        """None stands for a job that failed, or whose worker has left the cluster."""
        run = partial(self._client.run, _salton_job, on_error="ignore", asynchronous=True)
        calls = {
            asyncio.ensure_future(run(job, workers=[worker])): worker
            for job, worker in zip(jobs, chosen, strict=True)
        }
        waiting = set(calls)
        try:
            while waiting and (waiting := (await asyncio.wait(waiting, timeout=_POLL_SECONDS))[1]):
                present = await self._client.nthreads(asynchronous=True)
                waiting = {call for call in waiting if calls[call] in present}
            return [call.result().get(calls[call]) if call.done() else None for call in calls]
        finally:
            for call in calls:
                call.cancel()

    def _scheduled(self, jobs: list[bytes], finished: Finished | None) -> Any:
        futures: list[Any] = []
        submit = partial(self._client.submit, _perform, retries=_RETRIES)
        try:
            with self._reporting():
                self._worker_of_each_thread()
                futures.extend(submit(job, key=f"salton-{uuid4().hex}") for job in jobs)
                return self._gathered(futures, finished)
        finally:
            for future in futures:  # A traceback that holds them must not keep their jobs going.
                future.release()

    def _gathered(self, futures: list[Any], finished: Finished | None) -> Any:
        gather = partial(self._client.gather, futures, asynchronous=True)
        while True:
            self._wait(futures, finished)
            with suppress(TimeoutError):  # The last worker may die with a result still on it.
                return self._client.sync(gather, callback_timeout=_TRANSFER_SECONDS)

    def _wait(self, futures: list[Any], finished: Finished | None) -> None:
        while waiting := [future for future in futures if future.status != "finished"]:
            with suppress(TimeoutError):
                waiting[0].exception(timeout=_POLL_SECONDS)
            for future in waiting:
                if future.status in ("error", "cancelled"):
                    future.result()
            if not waiting[0].done():
                self._worker_of_each_thread()
            if finished:
                finished(sum(future.done() for future in futures))

    def close(self) -> None:
        if self._owns_client:
            self._client.close()


def connect(scheduler: Any, timeout: float) -> Cluster:
    if not isinstance(timeout, int | float) or not timeout >= 0:
        raise InputError(f"timeout is a number of seconds, not {timeout!r}")
    if isinstance(scheduler, Cluster):
        return scheduler
    return ThisProcess() if scheduler is None else Dask(scheduler, timeout)
