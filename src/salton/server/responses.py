"""Errors as responses. Every one has the same body, a `Problem`."""

import json
import logging
from dataclasses import asdict
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from salton.errors import EmbeddingError
from salton.server.errors import Problem, problem_of, status_of

JSON = "application/json"
_FAULTS_NAMED = 3
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def _response(status: int, problem: Problem, headers: Any = None) -> Response:
    return Response(json.dumps(asdict(problem)), status, headers or _HEADERS.get(status), JSON)


def error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _response(error.status_code, Problem(error.detail), error.headers)
    if isinstance(error, RequestValidationError):
        faults = map(_described, error.errors()[:_FAULTS_NAMED])
        return _response(400, Problem("; ".join(faults)))
    return _response(status_of(error), problem_of(error))


def _described(fault: dict[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))[:100] or "the body"
    if fault["type"] == "extra_forbidden":
        return f"unknown option {place!r}"
    if fault["type"] == "missing":
        return f"{place} is missing"
    if isinstance(fault.get("input"), bytes):
        return f"send the body with the header `Content-Type: {JSON}`"
    return f"{place}: {fault['msg'].removeprefix('Value error, ')}"


async def handle_error(_: Request, error: Exception) -> Response:
    response = error_response(error)
    if response.status_code == 500 or isinstance(error, EmbeddingError):
        logging.getLogger(__name__).error("%s", error)
    return response
