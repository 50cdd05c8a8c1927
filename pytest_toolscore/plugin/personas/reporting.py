"""Turning persona tests into checks, rows and warnings."""

from __future__ import annotations

import re
import warnings
from collections.abc import Generator

import pytest

from pytest_toolscore.cast.journey import Journey
from pytest_toolscore.errors import ToolscoreFinding
from pytest_toolscore.files.text import clip, printable
from pytest_toolscore.plugin.personas.suite import PERSONAS, SUITE
from pytest_toolscore.plugin.recording import attach, recorder
from pytest_toolscore.records import Check, Finding, Outcome, Run
from pytest_toolscore.records.session import ContractCheck
from pytest_toolscore.records.stable import Normaliser

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_DETAIL_CHARS = 1000


def pytest_collection_finish(session: pytest.Session) -> None:
    if any(PERSONAS in item.stash for item in session.items):
        session.config.pluginmanager.register(Reporter(session), "toolscore-persona-reporter")


class Reporter:
    """Sends each check as it ends, and the rows once the last check that grades them has."""

    def __init__(self, session: pytest.Session) -> None:
        self._session = session
        self._suite = session.config.stash[SUITE]
        self._waiting = {item for item in session.items if PERSONAS in item.stash}
        self._checks: dict[str, ContractCheck] = {}
        self._sent: set[str] = set()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item, nextitem: pytest.Item | None) -> None:
        self._waiting.discard(item)
        if nextitem is None:
            self._waiting.clear()

    # The outermost wrapper, which sees a report as xfail and --toolscore-strict have left it.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if PERSONAS in item.stash:
            self._suite.redactor.scrub(report)
            if report.when == "call" or not report.passed:
                self._checks[item.nodeid] = check = _check_of(item, report)
                attach(report, checks=[check])
        if self._suite.halt:
            attach(report, halt=self._suite.halt)
            self._session.shouldstop = "the personas could not start"
        if report.when == "teardown" and not self._waiting:
            attach(report, runs=self._new_rows())
        return report

    def pytest_keyboard_interrupt(self) -> None:
        if rows := self._new_rows():
            if hasattr(self._session.config, "workerinput"):
                return
            for row in rows:
                recorder(self._session.config).rows().append(row.to_json())

    def _new_rows(self) -> list[Run]:
        order = {one: place for place, one in enumerate(self._suite.roster)}
        new = [one for one in self._suite.journeys.values() if one.name not in self._sent]
        self._sent.update(one.name for one in new)
        rows = [self._graded(one).replace(order=order[one.persona]) for one in new]
        _warn(self._session.config, rows)
        return rows

    def _graded(self, journey: Journey) -> Run:
        row = journey.row()
        own = [check for check in self._checks.values() if check.persona == journey.name]
        statuses = {row.outcome if row.error or not own else "pass", *(c.status for c in own)}
        worst = next(one for one in ("error", "fail", "unknown", "pass") if one in statuses)
        checks = [
            Check(id=c.id, status="unknown" if c.status == "error" else c.status, detail=c.detail)
            for c in own
        ]
        return row.replace(checks=checks, outcome=worst)


def _check_of(item: pytest.Item, report: pytest.TestReport) -> ContractCheck:
    status: Outcome = "pass"
    detail = ""
    if hasattr(report, "wasxfail") and report.skipped:
        status, detail = "unknown", f"expected to fail: {report.wasxfail}"
    elif isinstance(report.longrepr, tuple):
        status, detail = "unknown", report.longrepr[2].removeprefix("Skipped: ")
    elif report.failed:
        status = "fail" if report.when == "call" else "error"
        crash = getattr(report.longrepr, "reprcrash", None)
        detail = crash.message if crash else report.longreprtext
        if status == "error":
            detail = detail.removeprefix("Failed: ").partition("\n\n")[0]
    marker = item.get_closest_marker("contract")
    section = marker and (marker.args[0] if marker.args else marker.kwargs.get("section"))
    alone = "_toolscore_persona" in getattr(item, "fixturenames", ())
    return ContractCheck(
        id=item.nodeid,
        section=str(section) if section else None,
        persona=item.stash[PERSONAS][0].name if alone else None,
        status=status,
        detail=clip(Normaliser().text(_ADDRESS.sub("", detail)), _DETAIL_CHARS),
    )


def _warn(config: pytest.Config, rows: list[Run]) -> None:
    """Show each finding once. It goes straight to pytest, so that no filter can raise it."""
    found: dict[str, tuple[Finding, dict[str, None]]] = {}
    for row in rows:
        for finding in row.findings:
            found.setdefault(finding.id, (finding, {}))[1][row.task_id] = None
    for finding, names in found.values():
        words = [f"{finding.id} ({finding.severity}):", finding.summary, finding.suggestion]
        warning = ToolscoreFinding(printable(" ".join(filter(None, words))))
        if _is_ignored(warning):
            continue
        place = f"persona {', '.join(names)}"
        message = warnings.WarningMessage(warning, ToolscoreFinding, place, 0, line="")
        config.hook.pytest_warning_recorded.call_historic(
            kwargs={"warning_message": message, "when": "runtest", "nodeid": "", "location": None}
        )


def _is_ignored(warning: ToolscoreFinding) -> bool:
    with warnings.catch_warnings(record=True) as shown:
        try:
            warnings.warn(warning, stacklevel=1)
        except ToolscoreFinding:
            return False
    return not shown
