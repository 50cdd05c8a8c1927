"""Every error as an RFC 9457 problem with a stable code."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

MEDIA_TYPE = "application/problem+json"

_FIELDS = {
    "type": "string",
    "title": "string",
    "status": "integer",
    "detail": "string",
    "code": "string",
}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    "4XX": {
        "description": "The request was refused: `code` says why, and `detail` what to do.",
        "content": {
            MEDIA_TYPE: {
                "schema": {
                    "type": "object",
                    "required": list(_FIELDS),
                    "properties": {name: {"type": kind} for name, kind in _FIELDS.items()},
                }
            }
        },
    }
}


class Problem(HTTPException):
    """A refusal. Callers branch on `code`; `detail` is for people."""

    def __init__(
        self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(status, detail, headers)
        self.code = code

    def response(self) -> Response:
        body = {
            "type": f"urn:exchange:problem:{self.code}",
            "title": HTTPStatus(self.status_code).phrase,
            "status": self.status_code,
            "detail": self.detail,
            "code": self.code,
        }
        return Response(json.dumps(body), self.status_code, self.headers, MEDIA_TYPE)


def unauthorized(scheme: str, code: str, detail: str) -> Problem:
    return Problem(401, code, detail, {"WWW-Authenticate": scheme})


def invalid(errors: Sequence[Mapping[str, Any]]) -> Problem:
    """Turn the first few of pydantic's errors into a problem that names the fields."""
    faults = [f"{'.'.join(map(str, error['loc']))}: {_wanted(error)}" for error in errors[:5]]
    return Problem(422, "invalid_request", "; ".join(fault[:300] for fault in faults))


def _wanted(error: Mapping[str, Any]) -> str:
    wanted: str = error["msg"]
    return "Text should not be blank or hold NUL" if r"\x00" in wanted else wanted


def answer_with_problems(app: FastAPI) -> None:
    for kind in HTTPException, RequestValidationError, Exception:
        app.add_exception_handler(kind, _respond)


async def _respond(request: Request, error: Exception) -> Response:
    if isinstance(error, Problem):
        return error.response()
    if isinstance(error, RequestValidationError):
        return invalid(error.errors()).response()
    if isinstance(error, HTTPException):
        code = HTTPStatus(error.status_code).name.lower()
        detail = f"{error.detail}. /openapi.json lists the routes and their methods."
        return Problem(error.status_code, code, detail, error.headers).response()
    return Problem(500, "internal_error", "The exchange failed. Its log says why.").response()
