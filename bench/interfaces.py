"""One feature, asked for through the library (or shards), HTTP and the command line."""

import json
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from bench.engines import SALTON, module
from bench.served import Client


class Call(NamedTuple):
    """The library's method, its one argument or None, and options by their names over HTTP."""

    verb: str
    argument: Any
    options: dict[str, Any]


_HTTP_ARGUMENTS = {
    "similar": "id",
    "get": "id",
    "terms": "id",
    "nearest": "vector",
    "strategy": "lines",
    "update": "changes",
    "add": "documents",
    "delete": "ids",
}


def call_method(index: Any, call: Call) -> None:
    """Hits are read with their documents and their total, as the other interfaces give them."""
    options = dict(call.options)
    length, facets = options.pop("snippet", None), options.pop("facets", ())
    arguments = () if call.argument is None else (call.argument,)
    answer = getattr(index, call.verb)(*arguments, **options)
    if hasattr(answer, "scores"):
        _ = answer.total, [(hit.id, hit.doc, length and hit.snippet()) for hit in answer]
        _ = list(map(answer.facets, facets))


def post(client: Client, call: Call) -> None:
    verb, argument, options = call
    if verb in ("explain", "browse"):
        client.post(verb, match={"q": argument})
    elif argument is None:
        client.post(verb, **options)
    else:
        client.post(verb, **{_HTTP_ARGUMENTS.get(verb, "q"): argument}, **options)


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        return ",".join(f"{name}={each}" for name, each in value.items())
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)


def run_command(path: Path, call: Call) -> None:
    verb, argument, options = call
    names = {name: "facet" if name == "facets" else name for name in options if name != "snippet"}
    flags = [f"--{flag}={_typed(options[name])}" for name, flag in names.items()]
    piped = None
    if verb == "strategy":
        argument, piped = "-", "\n".join(argument)
    elif verb == "update":
        argument, piped = "-", json.dumps(argument)
    elif verb == "add":
        verb, argument, piped = "index", "-", "\n".join(map(json.dumps, argument))
    elif verb == "sync":
        verb = "index"
    arguments = () if argument is None else (_typed(argument),)
    command = module(SALTON).command(verb, *flags, "--", path, *arguments)
    done = subprocess.run(command, input=piped, text=True, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"salton {verb} failed: {done.stderr}")
