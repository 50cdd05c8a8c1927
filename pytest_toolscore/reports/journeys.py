"""Gathering the personas' part of a report."""

from __future__ import annotations

from collections.abc import Iterator

from pytest_toolscore.files.text import clip, show
from pytest_toolscore.records import Call, Run
from pytest_toolscore.records.stable import Normaliser
from pytest_toolscore.reports.failure import headline
from pytest_toolscore.reports.model import CheckResult, Journey, PersonaJudgement, Step

_MOST_STEPS = 100
_STEP_CHARS = 160


def journey_of(run: Run) -> Journey:
    return Journey(
        persona=run.task_id,
        role=run.arm_id,
        outcome=run.outcome,
        error=run.error,
        calls=len(run.calls),
        transcript=[_step(call) for call in run.calls[:_MOST_STEPS]],
        notes=run.notes,
        final_answer=run.final_answer,
    )


def judgements_of(run: Run) -> Iterator[PersonaJudgement]:
    steady = Normaliser()
    for judgement in run.judgements:
        fields = steady.data(judgement.to_dict())
        yield PersonaJudgement.model_validate({**fields, "persona": run.task_id})


def checks_of(run: Run) -> Iterator[CheckResult]:
    """A crash, and the checks that the row holds itself."""
    name = run.task_id
    if run.outcome == "error":
        yield CheckResult(
            id=name, kind="journey", persona=name, status="error", detail=headline(run)
        )
    for check in run.checks:
        yield CheckResult(
            id=f"{name}::{check.id}",
            kind="journey",
            persona=name,
            status=check.status,
            detail=check.detail,
        )


def _step(call: Call) -> Step:
    return Step(
        tool=call.tool,
        args=show(call.args, _STEP_CHARS) if call.args else "",
        status=call.status,
        http_status=call.http.status if call.http else None,
        result=None if call.result is None else clip(call.result, _STEP_CHARS),
    )
