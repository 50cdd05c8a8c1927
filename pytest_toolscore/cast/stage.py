"""Playing one persona against the target."""

from __future__ import annotations

import asyncio
import time
import traceback
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pytest

from pytest_toolscore.cast.actor import Actor
from pytest_toolscore.cast.clock import Clock
from pytest_toolscore.cast.journey import Journey
from pytest_toolscore.cast.personas import Persona
from pytest_toolscore.cast.target import Target
from pytest_toolscore.cast.transcript import Transcript
from pytest_toolscore.files.redaction import Redactor
from pytest_toolscore.records import Run

_PLUMBING = {"pytest_toolscore", "_pytest", "asyncio", "anyio", "httpx", "httpcore", "contextlib"}


@dataclass(frozen=True)
class Stage:
    """What all the personas of a session share."""

    target: Target
    clock: Clock
    redactor: Redactor


class Performance:
    """One persona's turn. Its journey can be taken at any moment, also if it never ends."""

    def __init__(self, persona: Persona, stage: Stage, earlier: Sequence[Journey] = ()) -> None:
        self._persona = persona
        self._transcript = Transcript(stage.redactor)
        self._actor = Actor(persona, stage, self._transcript, earlier)
        self._started_at = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._start = time.perf_counter()

    async def play(self, fixtures: Mapping[str, Any]) -> Journey:
        """Run the script. Whatever it raises ends up in the journey."""
        deadline = asyncio.timeout(self._persona.timeout)
        try:
            async with deadline:
                await self._persona.script(self._actor, **fixtures)
        except BaseException as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            if deadline.expired():
                return self.journey(error=self.overdue() + _place(error.__cause__ or error))
            return self.ended_by(error)
        return self.journey()

    def overdue(self) -> str:
        return f"it did not finish in {self._persona.timeout:g} s; raise timeout= if it needs more"

    def ended_by(self, error: BaseException) -> Journey:
        while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
            error = error.exceptions[0]
        if isinstance(error, pytest.skip.Exception):
            return self.journey(skipped=error.msg or "it skipped itself")
        summary = f"{type(error).__name__}: {error}".removesuffix(": ")
        return self.journey(error=summary + _place(error))

    def journey(self, *, error: str | None = None, skipped: str | None = None) -> Journey:
        said = self._transcript
        run = Run(
            kind="persona",
            task_id=self._persona.name,
            arm_id=self._persona.role,
            started_at=self._started_at,
            duration_s=time.perf_counter() - self._start,
            status="error" if error else "completed",
            error=error,
            calls=list(said.calls.values()),
            findings=said.findings,
            judgements=said.judgements,
            notes=[*said.notes, *([f"skipped: {skipped}"] if skipped else [])],
            outcome="error" if error else "unknown",
        )
        return Journey(self._persona, run, said.redactor, self._actor.kept, skipped)


def _place(error: BaseException) -> str:
    """The user's own frames of a traceback."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _PLUMBING
    ]
    return "".join(
        f"\n  {Path(entry.filename).name}:{entry.lineno} in {entry.name}: {entry.line}"
        for entry in traceback.StackSummary.extract(frames[-6:])
    )
