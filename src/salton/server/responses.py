"""Errors as responses. Every one has the same body, a `Problem`."""

import json
import logging
from dataclasses import asdict
from typing import Any

from fastapi import Request, Response
from starlette.exceptions import HTTPException

from salton.errors import EmbeddingError
from salton.server.errors import Problem, problem_of, status_of

JSON = "application/json"
COMMIT_HEADER = "Salton-Commit"
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


def _response(status: int, problem: Problem, headers: Any = None) -> Response:
    return Response(json.dumps(asdict(problem)), status, headers or _HEADERS.get(status), JSON)


def error_response(error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _response(error.status_code, Problem(error.detail), error.headers)
    return _response(status_of(error), problem_of(error))


async def handle_error(_: Request, error: Exception) -> Response:
    response = error_response(error)
    if response.status_code == 500 or isinstance(error, EmbeddingError):
        logging.getLogger(__name__).error("%s", error)
    return response
