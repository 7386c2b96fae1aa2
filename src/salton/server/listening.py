"""Running the application on a port."""

import socket
from collections.abc import Callable
from errno import EADDRINUSE
from typing import Any

from salton.errors import InputError, SaltonError
from salton.extras import require

_SHUTDOWN_SECONDS = 5


def bound_socket(host: str, port: int) -> socket.socket:
    """Taken before the workers start, so that a port in use is told at once."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == EADDRINUSE:
            raise InputError(f"port {port} is in use; choose another with --port") from None
        raise InputError(f"cannot listen on {host}: {error.strerror}") from None


def serve(app: Any, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` gets the address, once it answers."""
    uvicorn = require("uvicorn", "server")
    config = uvicorn.Config(
        app,
        lifespan="on",
        ws="none",
        log_level="warning",
        access_log=False,  # URLs hold what people searched for.
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    server = uvicorn.Server(config)
    start = server.startup

    async def start_and_announce(sockets: list[socket.socket]) -> None:
        await start(sockets)
        if server.started:
            name = f"[{host}]" if ":" in host else host
            announce(f"http://{name}:{sockets[0].getsockname()[1]}/")

    server.startup = start_and_announce
    with bound_socket(host, port) as listener:
        server.run([listener])
    if not server.started:
        raise SaltonError("the server did not start")
