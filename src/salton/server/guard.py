"""What every request must pass before its body is read, and the headers of every answer."""

import re
import socket
from functools import lru_cache
from hmac import compare_digest

from starlette.routing import get_route_path  # type: ignore[attr-defined]
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from salton.errors import SaltonError
from salton.server.errors import ForbiddenError, TooLargeError, UnauthorizedError
from salton.server.responses import error_response
from salton.server.settings import Settings, as_address, is_loopback

QUERY_BYTES = 2**20
WRITING = ("/api/add", "/api/update", "/api/delete", "/api/merge", "/api/decide", "/api/unmerge")
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9_.-]+))(?::[0-9]{1,5})?")
_ALWAYS = [
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
    # The page's address holds the query.
    (b"referrer-policy", b"same-origin"),
]
_OF_DATA = [*_ALWAYS, (b"cache-control", b"no-store")]
# Trusted types make the browser refuse any string that would be parsed as markup.
_PAGE_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_OF_PAGE = [*_ALWAYS, (b"cache-control", b"no-cache"), (b"content-security-policy", _PAGE_POLICY)]
_Headers = dict[bytes, bytes]


def _header(headers: _Headers, name: bytes) -> str:
    return headers.get(name, b"").decode("latin-1")


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._on_network = not is_loopback(settings.host)
        names = [settings.host, *settings.allow_hosts]
        if self._on_network:
            names.append(socket.gethostname())
        self._names = {name.lower() for name in names}
        self._is_own = lru_cache(maxsize=64)(self._names_this_server)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        path, headers = get_route_path(scope).rstrip("/"), dict(scope["headers"])
        is_data, writes = path.startswith("/api/"), path in WRITING
        most = self._settings.max_upload if writes else QUERY_BYTES
        send = _adding(_OF_DATA if is_data else _ALWAYS if path == "/docs" else _OF_PAGE, send)
        try:
            self._check_host(_header(headers, b"host").lower())
            self._check_origin(headers, is_data)
            if is_data:
                self._check_token(headers, writes)
            if (length := headers.get(b"content-length", b"")).isdigit() and float(length) > most:
                raise TooLargeError(_too_large(most))
        except SaltonError as error:
            return await error_response(error)(scope, receive, send)
        await self._app(scope, _limited(receive, most), send)

    def _names_this_server(self, host: str) -> bool:
        """Another site can point its own name at this address; it cannot do so with a number."""
        if not (parts := _HOST.fullmatch(host)):
            return False
        name = parts[1] or parts[2]
        is_address = as_address(name) is not None
        return name in self._names or is_loopback(name) or (self._on_network and is_address)

    def _check_host(self, host: str) -> None:
        if not self._is_own(host):
            raise ForbiddenError(f"the Host {host!r:.100} is not this server's; see --allow-host")

    def _check_origin(self, headers: _Headers, is_data: bool) -> None:
        if origin := _header(headers, b"origin").lower():
            host = _header(headers, b"host").lower()
            if origin not in (f"http://{host}", f"https://{host}", *self._settings.allow_origins):
                raise ForbiddenError(f"the Origin {origin!r:.100} is foreign; see --allow-origin")
        # An image or a script names no Origin, yet tells its page whether and how fast it loaded.
        elif is_data and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            raise ForbiddenError("another site's page made this request; see --allow-origin")

    def _check_token(self, headers: _Headers, writes: bool) -> None:
        settings = self._settings
        if writes and not settings.write:
            raise ForbiddenError("this server is read-only: it was started without --write")
        if writes or settings.reading_needs_token:
            assert settings.token
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer":
                raise UnauthorizedError("this needs the header `Authorization: Bearer TOKEN`")
            if not compare_digest(given.strip(), settings.token.encode()):
                raise UnauthorizedError("the token is wrong")


def _too_large(most: int) -> str:
    return f"the body is over this request's limit of {most:,} bytes"


def _limited(receive: Receive, most: int) -> Receive:
    """A body in chunks does not announce its size."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > most:
            raise TooLargeError(_too_large(most))
        return message

    return counted


def _adding(headers: list[tuple[bytes, bytes]], send: Send) -> Send:
    async def with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            message["headers"] = [*message["headers"], *headers]
        await send(message)

    return with_headers
