"""Takes each request for a verb straight to its handler.

FastAPI's routing and reading would take longer than most searches. Its routes describe the verbs,
and it answers every other request.
"""

import re
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Receive, Scope, Send

from salton.errors import InputError, SaltonError
from salton.server.reading import Given
from salton.server.responses import JSON, handle_error

Handler = Callable[[Request], Awaitable[Response]]
Handlers = dict[tuple[str, str], Handler]  # By method and path.

_is_json = re.compile(rb"\s*application/([^;/]*\+)?json\s*(;|$)", re.IGNORECASE).match


class Verbs:
    def __init__(self, app: ASGIApp, handlers: Handlers) -> None:
        heads = {("HEAD", path): own for (method, path), own in handlers.items() if method == "GET"}
        self._app, self._handlers = app, handlers | heads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = scope["type"] == "http" and (scope["method"], get_route_path(scope))
        if not key or (handler := self._handlers.get(key)) is None:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            response = await handler(request)
        except SaltonError as error:
            response = await handle_error(request, error)
        await response(scope, receive, send)


async def given(request: Request) -> Given:
    """The options, unread. No part of a request is dropped in silence."""
    scope = request.scope
    if scope["method"] != "POST":
        return True, scope["query_string"]
    if scope["query_string"]:
        raise InputError("a POST takes its options in the body, and none in the URL")
    parts, has_more = [], True
    while has_more:
        if (message := await request.receive())["type"] != "http.request":
            raise InputError("the body was cut short")
        parts.append(message.get("body", b""))
        has_more = message.get("more_body", False)
    if not (body := b"".join(parts)):
        raise InputError("the body is missing")
    if not _is_json(dict(scope["headers"]).get(b"content-type", b"")):
        raise InputError(f"send the body with the header `Content-Type: {JSON}`")
    return False, body
