"""The application: each verb is a route that hands its request to a worker."""

import mimetypes
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import Receive, Scope, Send

import salton
from salton.errors import QueryError, SaltonError
from salton.formats.catalog import WRITTEN
from salton.server import layout, operations, requests
from salton.server.errors import BusyError, Problem
from salton.server.guard import Guard
from salton.server.pool import Pool
from salton.server.responses import JSON, handle_error
from salton.server.routing import StrictRoute
from salton.server.settings import Settings
from salton.server.worker import Job
from salton.workers import cores

_PAGE = Path(__file__).with_name("page")
# With two, one slow query holds nobody up.
_FEWEST_WORKERS, _MOST_WORKERS = 2, 8
_EXPORT_PATIENCE = 6  # Times the limit of a query.
_MOST_DOWNLOADS = 8
_WRITER_PATIENCE = 60
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused, with the cause"},
    503: {"model": Problem, "description": "Too busy to start; try again"},
}


class _Download(FileResponse):
    """Its folder goes however the transfer ends."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            shutil.rmtree(Path(self.path).parent)


class _Service:
    def __init__(self, path: Path, settings: Settings) -> None:
        self._path, self._settings = path, settings

    @asynccontextmanager
    async def running(self, _: FastAPI) -> AsyncIterator[None]:
        size = self._settings.workers or min(max(cores(), _FEWEST_WORKERS), _MOST_WORKERS)
        async with AsyncExitStack() as stack:
            self._downloads = Path(
                stack.enter_context(tempfile.TemporaryDirectory(prefix="salton-"))
            )
            self._readers = await stack.enter_async_context(
                Pool(self._path, size, operations.prepare)
            )
            if self._settings.write:
                self._writer = await stack.enter_async_context(
                    Pool(self._path, 1, operations.prepare)
                )
            yield

    async def read(
        self, request: Request, operation: Callable[..., Any], *arguments: Any
    ) -> Response:
        most, seconds = self._settings.max_k, self._settings.time_limit
        for name in ("k", "facet_k"):
            for asked in arguments:
                if name in getattr(asked, "model_fields_set", ()) and getattr(asked, name) > most:
                    raise QueryError(f"{name} is at most {most:,} on this server; page with offset")
        job = Job(operations.encoded, (operation, *arguments), seconds)
        return Response(
            await self._readers.run(job, seconds, request.is_disconnected), 200, None, JSON
        )

    async def write(self, request: Request, operation: Callable[..., Any], asked: Any) -> Response:
        """A commit has no time limit: whoever holds the token may keep the writer busy."""
        job = Job(operations.encoded, (operation, asked), None)
        answer = await self._writer.run(job, _WRITER_PATIENCE, request.is_disconnected)
        return Response(answer, media_type=JSON)

    async def page(self, request: Request) -> Response:
        return await self.read(request, layout.page, self._settings)

    async def export(self, request: Request, asked: requests.Export) -> Response:
        """Download hits as a file. The worker writes it first, so a slow client holds none up."""
        if asked.format not in WRITTEN:
            raise QueryError(
                f"unknown format {asked.format!r:.40}; choose from {', '.join(WRITTEN)}"
            )
        if len(list(self._downloads.iterdir())) >= _MOST_DOWNLOADS:
            raise BusyError(f"the server is busy with {_MOST_DOWNLOADS} other exports")
        folder, seconds = Path(tempfile.mkdtemp(dir=self._downloads)), self._settings.time_limit
        file = folder / f"{self._path.stem}{WRITTEN[asked.format].split()[0]}"
        arguments = asked, file, self._settings.max_export
        try:
            job = Job(operations.export, arguments, _EXPORT_PATIENCE * seconds)
            await self._readers.run(job, seconds, request.is_disconnected)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return _Download(file, filename=file.name, media_type="application/octet-stream")


def _route(
    app: FastAPI, method: str, operation: Callable[..., Any], run: Callable[..., Any]
) -> None:
    """The operation's name, annotations and docstring are the route's."""
    hints, name = get_type_hints(operation), operation.__name__
    endpoint: Callable[..., Any]

    async def without_options(request: Request) -> Any:
        return await run(request, operation)

    async def with_options(request: Request, asked: Any) -> Any:
        return await run(request, operation, asked)

    endpoint = without_options
    if kind := hints.get("asked"):
        with_options.__annotations__["asked"] = (
            kind if method == "POST" else Annotated[kind, Query()]
        )
        endpoint = with_options
    app.add_api_route(
        f"/api/{name}",
        endpoint,
        methods=[method],
        response_model=hints["return"],
        summary=(operation.__doc__ or "").partition("\n")[0],
        operation_id=name if method == "POST" else f"{name}_by_url",
    )


def _add_routes(app: FastAPI, service: _Service, settings: Settings) -> None:
    for operation in operations.SIMPLE:
        for method in ("GET", "POST"):
            _route(app, method, operation, service.read)
    for operation in operations.NESTED:
        _route(app, "POST", operation, service.read)
    _route(app, "GET", operations.info, service.read)
    _route(app, "GET", layout.page, lambda request, _: service.page(request))
    file: dict[int | str, dict[str, Any]] = {200: {"content": {"application/octet-stream": {}}}}
    app.post("/api/export", response_class=FileResponse, responses=file, operation_id="export")(
        service.export
    )
    for operation in operations.WRITING if settings.write else ():
        _route(app, "POST", operation, service.write)


def _add_page(app: FastAPI) -> None:
    # Windows may have scripts registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def front() -> FileResponse:
        return FileResponse(_PAGE / "index.html")


def _declare_token(app: FastAPI) -> None:
    """For the reference alone: the guard checks it."""
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]


def build_app(path: str | PathLike[str], settings: Settings) -> FastAPI:
    with salton.Index.open(path) as index:
        layout.check(index, settings)
    service = _Service(index.path, settings)
    errors = (SaltonError, HTTPException, RequestValidationError, Exception)
    app = FastAPIOffline(
        title="Salton",
        summary="Exact ranked and Boolean search.",
        version="1",
        redoc_url=None,
        static_url="/docs/static",
        lifespan=service.running,
        responses=_PROBLEMS,
        exception_handlers=dict.fromkeys(errors, handle_error),
    )
    app.router.route_class = StrictRoute
    _add_routes(app, service, settings)
    _add_page(app)
    if settings.token:
        _declare_token(app)
    app.add_middleware(Guard, settings)
    if settings.allow_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.allow_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
            expose_headers=["Content-Disposition"],
        )
    return app
