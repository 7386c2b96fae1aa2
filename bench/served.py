"""On loopback: a `salton serve` process with a client for it, and a Dask cluster."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from bench.engines import SALTON, module


class Client:
    def __init__(self, port: int, token: str = "") -> None:
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.close = self._connection.close

    def _answer(self) -> Any:
        response = self._connection.getresponse()
        answer = json.loads(response.read())
        if response.status != 200:
            raise HTTPException(f"{response.status}: {answer['error']}")
        return answer

    def get(self, verb: str, **options: Any) -> Any:
        self._connection.request("GET", f"/api/{verb}?{urlencode(options)}", headers=self._headers)
        return self._answer()

    def post(self, verb: str, **options: Any) -> Any:
        headers = self._headers | {"Content-Type": "application/json"}
        self._connection.request("POST", f"/api/{verb}", json.dumps(options).encode(), headers)
        return self._answer()


@contextmanager
def serving(path: Path, token: str = "") -> Iterator[tuple[int, int]]:
    """The server's process and port. With a `token`, it also takes changes."""
    command = module(SALTON).command("serve", path, "--host", "127.0.0.1", "--port", "0")
    command += ["--write"] if token else []
    environment = os.environ | {"SALTON_TOKEN": token} if token else None
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield process.pid, int(process.stdout.readline().rpartition(":")[2].partition("/")[0])
        finally:
            process.terminate()


@contextmanager
def local_cluster(workers: int) -> Iterator[Any]:
    import dask
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        # By default, a worker that is slow to restart is closed for good after 15 s.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(
            n_workers=workers, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **local
        ) as cluster,
    ):
        yield cluster
