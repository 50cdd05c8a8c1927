"""JSON-RPC messages, read without trusting their shape."""

from __future__ import annotations

import contextlib
import json
from typing import Any

from pytest_toolscore.targets.results import Json

VERSION_KEY = "io.modelcontextprotocol/protocolVersion"


def part(value: Any, *path: str) -> Json:
    """The object at a path in a message that may be of any shape, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def parsed(line: bytes) -> Any:
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(line.decode(errors="replace"))
    return None


def encoded(message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def key_of(request_id: Any) -> str:
    """Tell ids apart as JSON does, where `1` is not `"1"`."""
    return json.dumps(request_id)
