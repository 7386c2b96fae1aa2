"""The application: each verb is a route that hands its request to a worker."""

import mimetypes
from collections.abc import Callable
from functools import partial
from inspect import Parameter, Signature
from os import PathLike
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, get_type_hints

from fastapi import FastAPI, Query, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from salton.server import layout, operations, reviewing
from salton.server.errors import Problem
from salton.server.guard import Guard
from salton.server.jobs import Operation
from salton.server.opening import opened
from salton.server.reading import kind_of
from salton.server.responses import COMMIT_HEADER, handle_error
from salton.server.routing import Handlers, Verbs
from salton.server.service import Service
from salton.server.settings import Settings

_PAGE = Path(__file__).with_name("page")
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused, with the cause"},
    503: {"model": Problem, "description": "Too busy to start; try again"},
}
_OF_A_FILE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"application/octet-stream": {}}}},
}


def _describe(app: FastAPI, method: str, operation: Operation) -> None:
    """The operation's name, annotations and docstring are the route's."""
    name, answer = operation.__name__, get_type_hints(operation)["return"]

    async def endpoint(**_: Any) -> None:
        raise HTTPException(404)  # `Verbs` has answered if the path is right.

    kind: Any = kind_of(operation)
    asked = kind if method == "POST" else Annotated[kind, Query()]
    parameters = [Parameter("asked", Parameter.KEYWORD_ONLY, annotation=asked)] if kind else []
    endpoint.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    app.add_api_route(
        f"/api/{name}",
        endpoint,
        methods=[method],
        summary=(operation.__doc__ or "").partition("\n")[0],
        operation_id=name if method == "POST" else f"{name}_by_url",
        **(_OF_A_FILE if answer is NoneType else {"response_model": answer}),
    )


def _add_verbs(app: FastAPI, service: Service, settings: Settings) -> None:
    handlers: Handlers = {}

    def add(method: str, run: Callable[..., Any], *verbs: Operation) -> None:
        for verb in verbs:
            handlers[method, f"/api/{verb.__name__}"] = partial(run, verb)
            _describe(app, method, verb)

    for method in ("GET", "POST"):
        add(method, service.read, *operations.SIMPLE, reviewing.dialect_of)
        add(method, service.survey, *reviewing.SURVEYS)
    add("POST", service.read, *operations.NESTED)
    add("GET", service.describe, operations.info, reviewing.imports)
    add("GET", partial(service.describe, settings=True), layout.page)
    add("POST", service.export, operations.export)
    if settings.write:
        add("POST", service.write, *operations.WRITING, *reviewing.WRITING)
    app.add_middleware(Verbs, handlers)


def _add_page(app: FastAPI) -> None:
    # Windows may have scripts registered as plain text, which browsers refuse to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/page", StaticFiles(directory=_PAGE))

    @app.get("/", include_in_schema=False)
    async def front() -> FileResponse:
        return FileResponse(_PAGE / "index.html")


def _declare_token(app: FastAPI) -> None:
    """Shows the token in the API reference. The guard is what checks it."""
    schema = app.openapi()
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    schema["security"] = [{"token": []}]


def build_app(path: str | PathLike[str], settings: Settings) -> FastAPI:
    with opened(path) as index:
        layout.check(index, settings)
    service = Service(index.path, settings)
    app = FastAPIOffline(
        title="Salton",
        summary="Exact ranked and Boolean search.",
        version="1",
        redoc_url=None,
        static_url="/docs/static",
        lifespan=service.running,
        responses=_PROBLEMS,
        exception_handlers=dict.fromkeys((HTTPException, Exception), handle_error),
        # In a process that has OpenTelemetry set up, FastAPI would send it each query's URL.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
    )
    _add_verbs(app, service, settings)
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
            expose_headers=["Content-Disposition", COMMIT_HEADER],
        )
    return app
