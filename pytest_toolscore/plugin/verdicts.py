"""How our tests' results are read: unknown under strict, and contract checks for the report."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

NOT_RUN = "not run: "
"""Starts the reason of a skip that is no verdict, and so stays a skip under strict."""

_PERSONA_FIXTURES = {"persona", "journey", "journeys"}


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[Any]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    contract = item.get_closest_marker("contract")
    if not (contract or item.get_closest_marker("toolscore")):
        return report
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else None
    reason = reason and reason.removeprefix("Skipped: ")
    if contract and not _PERSONA_FIXTURES & set(getattr(item, "fixturenames", ())):
        _record(report, contract, reason or (call.excinfo.exconly() if call.excinfo else ""))
    is_unknown = reason is not None and call.when == "call" and not reason.startswith(NOT_RUN)
    if is_unknown and item.config.getoption("toolscore_strict"):
        report.outcome = "failed"
        report.longrepr = f"{reason}\nUnknown is a failure under --toolscore-strict."
    return report


def _record(report: pytest.TestReport, contract: pytest.Mark, detail: str) -> None:
    """List a contract check that reads no journey. The personas' plugin lists the others."""
    from pytest_toolscore.files.redaction import Redactor
    from pytest_toolscore.plugin.recording import attach
    from pytest_toolscore.records import Outcome
    from pytest_toolscore.records.session import ContractCheck

    if report.passed and report.when != "call":
        return
    broken: Outcome = "fail" if report.when == "call" else "error"
    check = ContractCheck(
        id=report.nodeid,
        section=str(contract.args[0]) if contract.args else None,
        status="pass" if report.passed else "unknown" if report.skipped else broken,
        detail=Redactor().text(detail),
    )
    attach(report, checks=[check])
