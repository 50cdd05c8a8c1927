"""Results that belong to a whole study, reported as tests once its runs have ended."""

from __future__ import annotations

from typing import Any, Literal

import pytest

from pytest_toolscore.files.text import printable
from pytest_toolscore.records.rowfile import RowFile
from pytest_toolscore.spec.study import Study

_Result = Literal["passed", "failed", "skipped"]


def report_rules(session: pytest.Session, key: str, study: Study, rows: RowFile) -> dict[str, Any]:
    """Judge the study's protocol, report each rule, and return the decision."""
    from pytest_toolscore.stats.decision import decide

    assert study.protocol is not None
    runs = (r for r in rows.runs() if r.study == study.name and study.has(r.task_id, r.arm_id))
    decision = decide(study.protocol, runs)
    unknown: _Result = "failed" if session.config.getoption("toolscore_strict") else "skipped"
    results: dict[str, _Result] = {"pass": "passed", "fail": "failed", "unknown": unknown}
    for rule in decision.rules:
        _report(session, key, f"rule[{rule.id}]", results[rule.status], rule.detail)
    return decision.to_dict()


def report_error(session: pytest.Session, key: str, reason: str) -> None:
    """Without this, a study that could not run would be all skips in JUnit XML."""
    _report(session, key, "study", "failed", reason)


def _report(session: pytest.Session, key: str, name: str, result: _Result, detail: str) -> None:
    nodeid, location = f"{key}::{name}", (key, 0, f"{key}: {name}")
    detail = printable(detail)
    shown = {"passed": None, "failed": detail, "skipped": (key, 1, f"Skipped: {detail}")}[result]
    hook = session.config.hook
    session.testscollected += 1
    hook.pytest_runtest_logstart(nodeid=nodeid, location=location)
    for when in ("setup", "call", "teardown"):
        outcome, longrepr = (result, shown) if when == "call" else ("passed", None)
        report = pytest.TestReport(nodeid, location, {"toolscore": 1}, outcome, longrepr, when)
        hook.pytest_runtest_logreport(report=report)
    hook.pytest_runtest_logfinish(nodeid=nodeid, location=location)
