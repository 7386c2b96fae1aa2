"""Uvicorn's connection, which here ignores offers to upgrade and drops a client that stalls.

Uvicorn only limits the pause between two requests. A client that sends nothing, sends half a
request or stops reading would keep its socket, its answer and its export for good.
"""

from asyncio import Transport
from typing import Any, cast

from httptools import HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from salton.server.settings import STALL_SECONDS

# Less does not count as progress, or a byte now and then would keep a request open.
_PROGRESS_BYTES = 16 * 2**10


class _OneWrite:
    """A transport for one answer. Head and body go together, so the client is woken once."""

    def __init__(self, transport: Transport) -> None:
        self._transport, self._head, self._has_begun = transport, b"", False

    def write(self, data: bytes) -> None:
        if not self._has_begun and data.startswith(b"HTTP/1.1 200"):
            self._head = data
        else:
            self._transport.write(self._head + data)
            self._head = b""
        self._has_begun = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)


class _Parser(HttpRequestParser):
    """Java's client offers HTTP/2 with every request, and the parser would then lose the body."""

    plain_head = b""  # That of such a request, without the offer. It is parsed in its place.

    def feed_data(self, data: Any) -> None:
        while True:
            try:
                return super().feed_data(data)
            except HttpParserUpgrade as offer:
                if not self.plain_head:
                    raise
                data, self.plain_head = self.plain_head + data[offer.args[0] :], b""


class Connection(HttpToolsProtocol):
    parser: _Parser
    _body_bytes = _stalled_seconds = _unsent_bytes = 0

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.parser = _Parser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn's is.

    def _head_without_offer(self) -> bytes:
        version = self.parser.get_http_version().encode()
        first = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)
        others = (b"%s: %s" % header for header in self.headers if header[0] != b"upgrade")
        return b"\r\n".join([first, *others, b"\r\n"])

    def on_message_complete(self) -> None:
        if not self.parser.plain_head:
            super().on_message_complete()

    def on_headers_complete(self) -> None:
        parser = self.parser
        if (
            parser.should_upgrade()
            and parser.should_keep_alive()
            and b"upgrade" in dict(self.headers)
        ):
            parser.plain_head = self._head_without_offer()
            return
        self._stalled_seconds = self._body_bytes = 0
        super().on_headers_complete()
        if self.scope["method"] != "HEAD":  # Every other answer has a body, if an empty one.
            self.cycle.transport = cast(Transport, _OneWrite(self.transport))

    def on_body(self, body: bytes) -> None:
        self._body_bytes += len(body)
        if self._body_bytes >= _PROGRESS_BYTES and not self.cycle.response_complete:
            self._stalled_seconds = self._body_bytes = 0
        super().on_body(body)

    def resume_writing(self) -> None:
        self._stalled_seconds = 0
        super().resume_writing()

    def _is_servers_turn(self) -> bool:
        if self.cycle is None or self.cycle.response_complete:
            return False
        return bool(self.pipeline) or not self.cycle.more_body

    def count_second(self) -> None:
        """The server calls this once a second. The time that it takes itself is not counted."""
        unsent = self.transport.get_write_buffer_size()
        if unsent != self._unsent_bytes or (not unsent and self._is_servers_turn()):
            self._stalled_seconds, self._unsent_bytes = 0, unsent
        elif self._stalled_seconds < STALL_SECONDS:
            self._stalled_seconds += 1
        else:
            self.transport.abort()  # Closing would wait for the client to read what is unsent.
