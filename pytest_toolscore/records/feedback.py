"""What a model added to a persona's journey. None of it changes a check."""

from __future__ import annotations

from typing import Literal

from pytest_toolscore.records.evidence import Record


class ModelDecision(Record):
    """Who made one of a persona's choices, and why the rules had to if they did."""

    id: str
    by: Literal["model", "rules"]
    reason: str | None = None
    detail: str = ""


class Remark(Record):
    text: str
    call_ids: list[str] = []


class Review(Record):
    """A model's opinion of a journey. It differs from one run to the next."""

    model: str | None = None
    remarks: list[Remark] = []
    error: str | None = None
