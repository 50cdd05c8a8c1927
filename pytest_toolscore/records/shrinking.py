"""Cutting down a row that would be too long to read back."""

from __future__ import annotations

import json
from typing import Any

from pytest_toolscore.files import limits
from pytest_toolscore.records.evidence import bounded

_NARROWEST = 512
_ANY_JSON = ("args", "structured")


def within_limit(row: str) -> str:
    """Cut a row's longest texts until it fits on a line. Its grade was given on the whole."""
    if len(row) < limits.LINE_BYTES:
        return row
    data, width = json.loads(row), limits.RESULT_CHARS
    data["gaps"].append("the row was past the limit for a line, so its longest texts are cut")
    while len(row) >= limits.LINE_BYTES and width > _NARROWEST:
        width //= 2
        row = _json(_cut(data, width))
    return row


def _cut(value: Any, width: int, key: str = "") -> Any:
    if isinstance(value, str):
        return bounded(value, width)
    if key in _ANY_JSON and len(text := _json(value)) > width:
        return bounded(text, width)
    if isinstance(value, dict):
        return {name: _cut(inner, width, name) for name, inner in value.items()}
    return [_cut(inner, width) for inner in value] if isinstance(value, list) else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
