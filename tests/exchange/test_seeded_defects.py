"""Each contract check fails when the promise that it names is broken."""

import pytest

from harness.exchange import create_app
from pytest_toolscore import Run
from tests.support.exchange import run_suite
from tests.support.exchange_defects import DEFECTS

# The general buyers stay at home: the others are enough, and each run takes a third less.
CAST = "toolscore_persona_modules=personas.verticals personas.adversary personas.publishers"
CASES = [
    pytest.param(file, check, seed, id=name)
    for file, checks in DEFECTS.items()
    for check, defects in checks.items()
    for name, seed in defects.items()
]


@pytest.fixture(scope="module", autouse=True)
def described_once():
    """Deriving the API's description is a sixth of the cost of a run."""
    description = create_app().openapi()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fastapi.FastAPI.openapi", lambda app: description)
        yield


@pytest.mark.parametrize(("file", "check", "seed"), CASES)
def test_the_check_catches(file, check, seed, monkeypatch, tmp_path):
    seed(monkeypatch)
    # Nothing here is secret, and redacting the transcripts is a third of the cost of a run.
    monkeypatch.setattr(Run, "redacted", lambda run, redactor: run)
    name, _, case = check.rstrip("]").partition("[")
    outcome = run_suite(tmp_path, "-o", CAST, only=f"{file}::{name}")

    failed = [check["id"] for check in outcome.report["checks"] if check["status"] == "fail"]
    assert any(case in failure for failure in failed)
    assert outcome.checks("error") == set()
    assert outcome.code == 1
