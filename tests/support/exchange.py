"""Driving the reference exchange, and running the exchange suite inside a test."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass

import pytest

from tests.support.outside import ROOT

ADMIN_TOKEN = "s3cret-for-the-admin"


@dataclass
class Outcome:
    code: int
    report: dict

    def checks(self, status):
        """The names of the checks with this status, without their files and personas."""
        ids = (check["id"] for check in self.report["checks"] if check["status"] == status)
        return {name.rpartition("::")[2].partition("[")[0] for name in ids}


def read_outcome(code, folder):
    reports = list(folder.glob("*.json"))
    return Outcome(code, json.loads(reports[0].read_text()) if reports else {})


def run_suite(folder, *args, only="", snapshots=False):
    """Run the contract checks in this process, which has paid for its imports already."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.delenv("ADMIN_TOKEN", raising=False)
        contracts = ROOT / "tests" / "contracts"
        code = pytest.main(
            [
                str(contracts / only),
                *("-p", "pytest_toolscore.plugin", "-p", "no:cacheprovider"),
                *("-p", "no:unraisableexception", "-p", "no:faulthandler", "--tb=line", "-q"),
                *("-W", "ignore::pytest.PytestConfigWarning"),
                *(("-p", "syrupy") if snapshots else (f"--ignore={contracts}/test_snapshots.py",)),
                f"--toolscore-report-dir={folder}",
                *args,
            ]
        )
    return read_outcome(code, folder)


@contextlib.contextmanager
def served_exchange(*options):
    """The exchange in a process of its own; yields its URL."""
    with subprocess.Popen(
        [sys.executable, "-m", "harness.exchange", "--port", "0", *options],
        cwd=ROOT,
        env={**os.environ, "ADMIN_TOKEN": ADMIN_TOKEN},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()
