"""Running a study in this process alone, outside pytest."""

from __future__ import annotations

import asyncio
import contextlib
import signal
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from pytest_toolscore.study.coordinator import Coordinator
from pytest_toolscore.study.options import RunOptions
from pytest_toolscore.study.runner import run_cells

T = TypeVar("T")


async def run_study(coordinator: Coordinator, options: RunOptions) -> None:
    """Run every cell that has no finished row. `coordinator.stopped` says if some could not."""

    async def dismiss_when_done() -> None:
        await coordinator.wait_for(coordinator.cells)
        coordinator.dismiss("main")

    coordinator.want(coordinator.cells)
    stored = options.stored_arm(coordinator.study)
    cells = [cell for cell in coordinator.cells.values() if cell.arm.id != stored]
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(dismiss_when_done())
            await run_cells(coordinator.study, cells, coordinator, "main")
    finally:
        coordinator.abandon()


def run_to_end(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but SIGTERM also cancels, cleans up and raises `KeyboardInterrupt`."""

    async def main() -> T:
        task = asyncio.current_task()
        if task and threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await coroutine

    with contextlib.suppress(asyncio.CancelledError):
        return asyncio.run(main())
    raise KeyboardInterrupt
