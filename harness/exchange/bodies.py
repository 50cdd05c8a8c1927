"""The one way in for request bodies: bounded JSON that can be stored and sent out again."""

import math
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from harness.exchange.problems import Problem

MAX_BYTES = 1 << 20
MAX_DEPTH = 32


class JsonRoute(APIRoute):
    """A route whose body is vetted before FastAPI parses it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def vet_and_handle(request: Request) -> Response:
            return await handle(await vetted(request) if self.body_field else request)

        return vet_and_handle


async def vetted(request: Request) -> Request:
    """Refuse a body that is not sound JSON, or return a request that yields it again."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json":
        raise Problem(415, "unsupported_media_type", "Send Content-Type: application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise Problem(413, "body_too_large", f"Send at most {MAX_BYTES} bytes at a time.")
    try:
        _check(from_json(body))
    except ValueError as error:
        raise Problem(400, "malformed_json", f"The body is not usable JSON: {error}.") from None

    unread = [{"type": "http.request", "body": bytes(body)}]

    async def receive() -> Any:
        return unread.pop() if unread else await request.receive()

    return Request(request.scope, receive)


def _check(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("it holds a number that is not finite")
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            _check(inner, depth + 1)
