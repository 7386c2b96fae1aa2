"""A `salton serve` process on loopback, and a client for it."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from bench.engines import SALTON, module


class Client:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.close = self._connection.close

    def _answer(self) -> Any:
        response = self._connection.getresponse()
        answer = json.loads(response.read())
        if response.status != 200:
            raise HTTPException(f"{response.status}: {answer['error']}")
        return answer

    def get(self, verb: str, **options: Any) -> Any:
        self._connection.request("GET", f"/api/{verb}?{urlencode(options)}")
        return self._answer()

    def post(self, verb: str, **options: Any) -> Any:
        headers = {"Content-Type": "application/json"}
        self._connection.request("POST", f"/api/{verb}", json.dumps(options).encode(), headers)
        return self._answer()


@contextmanager
def serving(path: Path) -> Iterator[tuple[int, int]]:
    """The server's process and port."""
    command = module(SALTON).command("serve", path, "--host", "127.0.0.1", "--port", "0")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.pid, int(process.stdout.readline().rpartition(":")[2].partition("/")[0])
        finally:
            process.terminate()
