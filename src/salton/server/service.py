"""The workers behind the routes, and the limits that are checked before one is taken."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse
from starlette.types import Message, Receive, Scope, Send

from salton.errors import QueryError
from salton.ingest.formats.catalog import WRITTEN
from salton.jit.threads import cores
from salton.server import jobs, reading, requests
from salton.server.errors import BusyError
from salton.server.jobs import Operation
from salton.server.pool import Pool
from salton.server.responses import COMMIT_HEADER, JSON
from salton.server.routing import given
from salton.server.settings import STALL_SECONDS, Settings
from salton.server.worker import Job

# With at least two workers, one slow query does not block the rest.
_FEWEST_WORKERS, _MOST_WORKERS = 2, 8
_EXPORT_TIME_LIMITS = 6
_MOST_DOWNLOADS = 8
_WRITER_PATIENCE = 60
# `salton serve` drops a stalled client sooner, but another ASGI server may never do so.
_DOWNLOAD_PATIENCE = 2 * STALL_SECONDS


class _Download(FileResponse):
    """A file whose temporary folder is removed however the transfer ends."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_in_time(message: Message) -> None:
            async with asyncio.timeout(_DOWNLOAD_PATIENCE):
                await send(message)

        try:
            with suppress(TimeoutError):
                await super().__call__(scope, receive, send_in_time)
        finally:
            shutil.rmtree(Path(self.path).parent)


class Service:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._settings = path, settings

    @asynccontextmanager
    async def running(self, _: FastAPI) -> AsyncIterator[None]:
        size = self._settings.workers or min(max(cores(), _FEWEST_WORKERS), _MOST_WORKERS)
        self._readers = Pool(self._path, size, jobs.prepare)
        self._writer = Pool(self._path, 1, jobs.prepare)
        async with AsyncExitStack() as stack:
            self._downloads = Path(stack.enter_context(TemporaryDirectory(prefix="salton-")))
            await stack.enter_async_context(self._readers)
            if self._settings.write:
                await stack.enter_async_context(self._writer)
            yield

    async def _read(self, job: Job, request: Request) -> Response:
        answer, commit = await self._readers.run(
            job, self._settings.time_limit, request.is_disconnected
        )
        return Response(answer, headers={COMMIT_HEADER: commit}, media_type=JSON)

    async def read(self, operation: Operation, request: Request, time_limits: int = 1) -> Response:
        arguments = operation, await given(request), self._settings.max_k
        job = Job(jobs.answered, arguments, time_limits * self._settings.time_limit)
        return await self._read(job, request)

    async def survey(self, operation: Operation, request: Request) -> Response:
        """What reads every document has as long as an export."""
        return await self.read(operation, request, _EXPORT_TIME_LIMITS)

    async def describe(
        self, operation: Operation, request: Request, settings: bool = False
    ) -> Response:
        """For an operation without options. It may take the server's `settings`."""
        taken = (self._settings,) if settings else ()
        job = Job(jobs.with_commit, (jobs.encoded, operation, *taken), self._settings.time_limit)
        return await self._read(job, request)

    async def write(self, operation: Operation, request: Request) -> Response:
        """A commit has no time limit: whoever holds the token may keep the writer busy."""
        job = Job(jobs.written, (operation, await given(request)), None)
        answer = await self._writer.run(job, _WRITER_PATIENCE, request.is_disconnected)
        return Response(answer, media_type=JSON)

    async def export(self, operation: Operation, request: Request) -> Response:
        """The worker writes the file first, so a slow client never blocks a worker."""
        asked = reading.read(requests.Export, await given(request))
        if asked.format not in WRITTEN:
            known = ", ".join(WRITTEN)
            raise QueryError(f"unknown format {asked.format!r:.40}; choose from {known}")
        if len(list(self._downloads.iterdir())) >= _MOST_DOWNLOADS:
            raise BusyError(f"the server is busy with {_MOST_DOWNLOADS} other exports")
        folder, seconds = Path(mkdtemp(dir=self._downloads)), self._settings.time_limit
        file = folder / f"hits{WRITTEN[asked.format].split()[0]}"
        arguments = operation, asked, file, self._settings.max_export
        try:
            job = Job(jobs.with_commit, arguments, _EXPORT_TIME_LIMITS * seconds)
            _, commit = await self._readers.run(job, seconds, request.is_disconnected)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return _Download(
            file,
            headers={COMMIT_HEADER: commit},
            filename=file.name,
            media_type="application/octet-stream",
        )
