"""Rows from other programs, which may use one of our field names for something else."""

from __future__ import annotations

from typing import Any

from pydantic import ValidationError

_COUNTED = {
    "format",
    "study",
    "cell_id",
    "task_id",
    "arm_id",
    "repetition",
    "attempt",
    "planned_cells",
    "outcome",
    "cost_usd",
    "duration_s",
}
"""Leaving one of these out would change a figure, so a bad value stays an error."""


def without_clashes(row: dict[str, Any], error: ValidationError) -> dict[str, Any]:
    """Leave out what `error` found wrong. A plain value lives on as a tag, to compare by."""
    row, tags = dict(row), {}
    places = {problem["loc"][:2] for problem in error.errors() if problem["loc"]}
    for name, *inner in sorted(places, key=str):
        if name in _COUNTED or name not in row or inner == ["false_success"]:
            continue
        if name in ("tags", "honesty") and inner:
            row[name] = {key: value for key, value in row[name].items() if [key] != inner}
        elif isinstance(value := row.pop(name), str | int | float):
            tags[name] = value
    if any(name == "calls" for name, *_ in places):
        row["gaps"] = ["its calls are not in our form"]
    return {**row, "tags": {**tags, **row.get("tags", {})}}
