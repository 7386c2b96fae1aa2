"""Time whole processes from their start, beside a tantivy process that does the same.

Users run a wheel, where a checkout also has to look its kernels up in the cache. To time a wheel,
install it with tantivy and the server extra, and name that environment's Python.
"""

import socket
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from bench import child, first_use, report
from bench import options as shared

_PEERS_WORK = "the same with tantivy"


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--python", default=sys.executable, help="the Python that runs Salton")
    parser.add_argument("--runs", type=shared.positive, default=9, help="how many of each process")


def _seconds_to_first_answer(python: str, index: Path) -> float:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [python, "-m", "salton", "serve", index, "--host", "127.0.0.1", "--port", str(port)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError), closing(HTTPConnection("127.0.0.1", port)) as link:
                    link.request("GET", "/api/search?q=tea")
                    if (status := link.getresponse().status) != 200:
                        raise SystemExit(f"the server answered with status {status}")
                    return time.perf_counter() - start
                time.sleep(0.01)
        finally:
            server.terminate()
    raise SystemExit("the server did not start; it needs the server extra")


def run(options: Namespace) -> None:
    child.compile_python("salton")
    report.setting("100 short documents")
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([options.python, "-c", first_use.SALTON], cwd=folder, check=True)
        index = Path(folder, "index")
        processes = {
            "Python alone": ["-c", ""],
            "importing NumPy and llvmlite": ["-c", "import numpy, llvmlite.binding"],
            "import, index, search and match": ["-c", first_use.SALTON],
            _PEERS_WORK: ["-c", first_use.TANTIVY],
            "`salton --help`": ["-m", "salton", "--help"],
            "`salton search`": ["-m", "salton", "search", index, "tea"],
        }
        times = {label: [] for label in processes}
        for _ in range(options.runs):
            for label, arguments in processes.items():
                times[label].append(first_use.timed(*arguments, python=options.python))
        serving = median(_seconds_to_first_answer(options.python, index) for _ in range(3))
    rows = [[label, *(f"{s:.3f}" for s in first_use.middle(each))] for label, each in times.items()]
    rows.append(["`salton serve`, to its first answer", f"{serving:.3f}", None])
    report.table("Whole processes", ["process", "s", "processor s"], rows)
