"""The example study, against the exchange's MCP route."""

from pytest_toolscore import load_runs
from tests.support.outside import ROOT


def test_the_ledger_tells_a_real_purchase_from_one_that_a_fault_swallowed(cli, tmp_path):
    rows, study = tmp_path / "runs.jsonl", ROOT / "examples" / "exchange_study" / "licence.yaml"
    # Each run starts an exchange, so this takes only the two that meet a silent fault.
    code, _, err = cli("agent", "run", study, "-o", rows, "--shard", "4/6")

    assert code == 0, err
    runs = {run.arm_id: run for run in load_runs(rows)}
    assert [run.calls[1].injected for run in runs.values()] == ["silent_noop"] * 2
    assert (runs["careful"].outcome, runs["sloppy"].outcome) == ("pass", "fail")
    assert "the ledger holds 0 sales" in " ".join(check.detail for check in runs["sloppy"].checks)
