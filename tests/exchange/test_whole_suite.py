"""The exchange suite as a user runs it."""

import socket
import subprocess
import sys

import pytest

from tests.support.exchange import ADMIN_TOKEN, read_outcome, run_suite, served_exchange
from tests.support.outside import ROOT

EXPIRY = {"test_an_expired_entitlement_is_refused", "test_an_expired_offer_is_refused"}


def module(name, *args):
    command = [sys.executable, "-m", name, *args]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.fixture(scope="module")
def deployment():
    with served_exchange() as url:
        yield url


def test_the_report_is_the_same_on_another_date_and_on_two_workers(tmp_path):
    first = run_suite(tmp_path / "first")
    folder = tmp_path / "second"
    done = module(
        "harness", "--quiet", "--clock=2031-03-27T23:00Z", "-n2", f"--toolscore-report-dir={folder}"
    )
    second = read_outcome(done.returncode, folder)

    assert (first.code, second.code) == (0, 0), done.stdout
    assert {check["status"] for check in first.report["checks"]} == {"pass"}
    for part in "checks", "findings", "judgements":
        assert first.report[part] == second.report[part] != []


def test_a_deployment_passes_without_the_admin_token_and_again_with_it(deployment, tmp_path):
    target = f"--toolscore-target={deployment}"
    closed = run_suite(tmp_path / "closed", target, "-k=persona", snapshots=True)
    opened = run_suite(tmp_path / "opened", target, f"--admin-token={ADMIN_TOKEN}")

    assert (closed.code, opened.code) == (0, 0)
    assert {"test_the_ledger_balances", "test_revenue_equals_ledger_credits"} < closed.checks(
        "unknown"
    )
    assert "test_admin_routes_refuse" in closed.checks("pass")
    assert opened.checks("unknown") == EXPIRY
    assert "entitlement-expiry-not-tested" in {one["id"] for one in opened.report["findings"]}
    assert not any(ADMIN_TOKEN in file.read_text() for file in (tmp_path / "opened").iterdir())


def test_a_wrong_admin_token_fails_one_check(deployment, tmp_path):
    options = f"--toolscore-target={deployment}", "--admin-token=a-wrong-one"
    outcome = run_suite(tmp_path, *options, "--toolscore-personas=adversary,law-publisher")
    assert outcome.checks("fail") == {"test_the_admin_token_opens_the_admin_routes"}
    assert outcome.code == 1


def test_short_lifetimes_are_waited_out(tmp_path):
    with served_exchange("--offer-ttl=4", "--entitlement-ttl=3") as url:
        options = f"--toolscore-target={url}", "--max-wait=5", "-k=expired"
        outcome = run_suite(tmp_path, *options, only="test_entitlements.py")
    assert outcome.checks("pass") == EXPIRY


def test_one_buyer_can_be_checked_alone(tmp_path):
    outcome = run_suite(tmp_path, "--toolscore-personas=coding-agent", "-k=persona", snapshots=True)
    assert outcome.code == 0
    assert "test_the_journey_is_unchanged" in outcome.checks("pass")


def test_an_unreachable_target_is_exit_2(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert run_suite(tmp_path, f"--toolscore-target={url}").code == 2


def test_a_port_in_use_is_explained(deployment, monkeypatch, capsys):
    from harness.exchange.__main__ import main

    monkeypatch.setattr(sys, "argv", ["exchange", "--port", deployment.rpartition(":")[2]])
    assert main() == 2
    assert "Try another --port" in capsys.readouterr().err
