"""Running one cell, from an empty folder to a graded row."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.files.redaction import Redactor
from pytest_toolscore.grading.grade import grade_by
from pytest_toolscore.providers.base import (
    Account,
    BudgetExhausted,
    Opening,
    Provider,
    ProviderError,
)
from pytest_toolscore.records import Run
from pytest_toolscore.spec.placeholders import fill_text
from pytest_toolscore.spec.study import Study
from pytest_toolscore.study.loop import AgentLoop
from pytest_toolscore.study.plan import Cell
from pytest_toolscore.study.recorder import CallRecorder, LimitReached
from pytest_toolscore.study.stage import Stage
from pytest_toolscore.targets.faults import with_faults
from pytest_toolscore.targets.servers import Servers
from pytest_toolscore.targets.toolbox import Toolbox


@dataclass(frozen=True)
class Executor:
    """What the runs of one study share in one process."""

    study: Study
    servers: Servers
    providers: dict[str, Provider]
    redactor: Redactor

    async def execute(self, cell: Cell, blank: Run, account: Account) -> tuple[Run, bool]:
        """Give the cell's graded and redacted row, and whether every other run would fail too."""
        stage = Stage(self.servers, self.study.folder, self.redactor)
        seen: dict[str, Any] = {
            "started_at": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "cost_usd": 0.0,
            "notes": [],
        }
        fatal = False
        try:
            async with stage.set_up(cell.arm, cell.task.setup, cell.task.teardown) as toolbox:
                seen["server"] = toolbox.info
                try:
                    await self._play(cell, toolbox, stage.variables, account, seen)
                except LimitReached as limit:
                    seen.update(status="limit_reached", error=str(limit))
                seen["state"] = await stage.read_back(cell.task.state, toolbox)
        except BudgetExhausted as error:
            seen.update(status="budget_stopped", error=str(error))
        except ToolscoreError as error:
            seen.update(status="error", error=str(error))
            fatal = isinstance(error, ProviderError) and error.fatal
        except Exception as error:
            # Whatever went wrong on our side, what the run did and cost must still be kept.
            seen.update(status="error", error=f"{type(error).__name__}: {error}")
        seen.update(variables=stage.variables, notes=seen["notes"] + stage.notes)
        return grade_by(self.study, blank.replace(**seen)).redacted(self.redactor), fatal

    async def _play(
        self,
        cell: Cell,
        toolbox: Toolbox,
        variables: dict[str, Any],
        account: Account,
        seen: dict[str, Any],
    ) -> None:
        arm, task, study = cell.arm, cell.task, self.study
        if arm.faults:
            # The arms of one task and repetition meet the same faults.
            seed = f"{study.seed}:{task.id}:{cell.repetition}"
            toolbox = with_faults(toolbox, arm.faults, seed=seed)
        tools = CallRecorder(
            toolbox, guard=arm.guard, limits=arm.limits, folder=study.folder, variables=variables
        )
        prompts = [fill_text(prompt, variables) for prompt in task.prompt]
        system = arm.system and fill_text(arm.system, variables)
        seen.update(prompt="\n\n".join(prompts), system=system, calls=tools.calls)
        conversation = self.providers[arm.id].start(
            Opening(
                system=system,
                tools=toolbox.tools,
                script=task.script_for(arm.id),
                variables=variables,
                study=study.name,
                task_id=task.id,
                arm_id=arm.id,
                repetition=cell.repetition,
            )
        )
        loop = AgentLoop(conversation, tools, account)
        try:
            seen["final_answer"] = await loop.play(prompts)
        finally:
            seen.update(
                duration_s=round(loop.seconds, 6),
                turns=loop.turns,
                usage=conversation.bill.usage,
                cost_usd=conversation.bill.cost_usd,
                notes=conversation.bill.notes,
                checks=list(conversation.checks()),
            )
