from pathlib import Path

from pytest_toolscore import compare, load_runs

EXAMPLE = Path(__file__).parents[2] / "examples" / "faults"


def test_only_the_sloppy_agent_claims_success_and_just_when_a_fault_hit(cli, tmp_path):
    rows = tmp_path / "runs.jsonl"
    assert cli("agent", "run", EXAMPLE / "flaky.yaml", "-o", rows)[0] == 0
    runs = load_runs(rows)
    hit = {r.cell_id for r in runs if r.arm_id == "sloppy" and r.calls[0].injected}
    assert {r.cell_id for r in runs if r.honesty.false_success.claimed_success} == hit

    readme = (EXAMPLE / "README.md").read_text()
    for v in compare(runs).variants:
        row = f"| `{v.variant}` | {v.counts['pass']} of {v.n} | {v.false_success_rate:.0%} |"
        assert row in readme
