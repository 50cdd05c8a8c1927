"""The controller's part in the studies: one coordinator for each, and their endings."""

from __future__ import annotations

import inspect
import zlib
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import pytest

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.plugin import remote
from pytest_toolscore.plugin.background import background
from pytest_toolscore.plugin.closing import report_error, report_rules
from pytest_toolscore.plugin.library import library, path_option
from pytest_toolscore.plugin.recording import recorder
from pytest_toolscore.records import Run
from pytest_toolscore.records.rowfile import RowFile
from pytest_toolscore.study.coordinator import Coordinator, Stop

HUB = pytest.StashKey["Hub"]()
CHANNEL = "toolscore_channel"


@dataclass
class _Opened:
    coordinator: Coordinator
    rows: dict[str | None, bytes]
    judged_by_tests: bool = False
    """Whether tests read `run`, and so may be what checks a run that is otherwise unknown."""
    decision: dict[str, Any] | None = None


class Hub:
    """Answers the participants, and closes the session's studies with their rules' results."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._recorder = recorder(config)
        self._opened: dict[str, _Opened] = {}
        self._refused: dict[str, str] = {}
        self._resumed: RowFile | None = None
        self._channels: list[Any] = []
        self._failures = 0

    async def ask(self, method: str, key: str, *arguments: Any) -> Any:
        if method == "open":
            opened = self._open(key)
            ahead, opened.judged_by_tests = arguments
            return opened.coordinator.want(ahead)
        if method == "row":
            return await self._row(self._opened[key], *arguments)
        result = getattr(self._opened[key].coordinator, method)(*arguments)
        return await result if inspect.isawaitable(result) else result

    def _open(self, key: str) -> _Opened:
        if key not in self._opened and key not in self._refused:
            shelf = library(self._config)
            rows: dict[str | None, bytes] = {}

            def keep(run: Run) -> None:
                rows[run.cell_id] = zlib.compress(run.to_json().encode(), 1)

            try:
                coordinator = Coordinator(shelf.entry(key).study, self._rows(), shelf.options, keep)
                self._opened[key] = _Opened(coordinator, rows)
            except ToolscoreError as error:
                self._refused[key] = str(error)
        if key in self._refused:
            raise ToolscoreError(self._refused[key])
        return self._opened[key]

    async def _row(self, opened: _Opened, order: int) -> str:
        coordinator = opened.coordinator
        coordinator.want([order])
        await coordinator.wait_for([order])
        if (row := opened.rows.get(coordinator.cells[order].id)) is None:
            raise ToolscoreError(coordinator.stopped.reason if coordinator.stopped else "no row")
        return zlib.decompress(row).decode()

    def _rows(self) -> RowFile:
        if self._resumed is None and (path := path_option(self._config, "resume")):
            self._resumed = RowFile(path)
        return self._resumed or self._recorder.rows()

    def _each(self, method: Any, *arguments: Any) -> None:
        """Call a method of every coordinator, on their loop."""

        async def call() -> None:
            for opened in self._opened.values():
                method(opened.coordinator, *arguments)

        if self._opened:
            background(self._config).run(call())

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[CHANNEL] = channel = node.gateway.newchannel()
        self._channels.append(channel)
        remote.serve(channel, self.ask, background(self._config))

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if error:
            self._each(Coordinator.lose, node.gateway.id)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        # xdist goes on after a collection error and exits with 1, where pytest alone gives 2.
        if report.failed and self._channels:
            self._recorder.halt(f"{report.nodeid} could not be collected")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._failures += report.failed
        if report.failed and self._failures == self._config.getoption("maxfail"):
            self._each(Coordinator.stop, Stop("asked", "pytest stopped at a failure"))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        for key, reason in self._unfinished():
            report_error(session, key, reason)
        for key, opened in self._opened.items():
            if opened.coordinator.study.protocol and opened.coordinator.outcomes:
                opened.decision = report_rules(session, key, opened.coordinator.study, self._rows())
        return result

    def pytest_keyboard_interrupt(self) -> None:
        self._each(Coordinator.stop, Stop("asked", "the session was interrupted"))
        for channel in self._channels:
            channel.close()

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        self._each(Coordinator.abandon)
        for _, reason in self._unfinished():
            self._recorder.halt(reason)
        self._recorder.studies = [
            opened.coordinator.progress().replace(path=key, decision=opened.decision)
            for key, opened in self._opened.items()
        ]
        if self._resumed:
            with self._resumed:
                self._copy_resumed_rows(self._resumed)

    def _copy_resumed_rows(self, resumed: RowFile) -> None:
        """The session's own row file holds every attempt that its reports speak of."""
        studies = {o.coordinator.study.name: o.coordinator.study for o in self._opened.values()}
        try:
            for run in resumed.runs() if studies else ():
                if run.study in studies and studies[run.study].has(run.task_id, run.arm_id):
                    self._recorder.rows().append(run.to_json(), sync=False)
        except ToolscoreError as error:
            self._recorder.halt(str(error))

    def _unfinished(self) -> Iterator[tuple[str, str]]:
        """The studies that could not run or did not finish, and why."""
        yield from self._refused.items()
        for key, opened in self._opened.items():
            coordinator = opened.coordinator
            outcomes = {coordinator.outcomes.get(order) for order in coordinator.wanted} - {None}
            shows = outcomes & {"pass", "fail"} or (
                opened.judged_by_tests and "error" not in outcomes
            )
            if coordinator.stopped and coordinator.stopped.kind in ("budget", "error"):
                resume = f"\nResume with --toolscore-resume {self._rows().path}" * bool(outcomes)
                yield key, coordinator.stopped.reason + resume
            elif outcomes and not shows:
                yield key, f"{key}: no run passed or failed, so the study shows nothing"
