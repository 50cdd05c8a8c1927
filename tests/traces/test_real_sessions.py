"""Sessions written by the real Claude Code and Codex."""

import json
from collections import Counter

import pytest

from tests.support.jsonl import rows_in
from tests.support.outside import shared
from tests.support.traces import endings, only_run

TOOLS = "claude-2.1.358-tools/d52e5ced-b4b6-4046-9507-9018712d0abf"
SUBAGENT = f"{TOOLS}/subagents/agent-a4bf3b619a57685cd.jsonl"
CODE_MODE = "codex-0.177.3-code-mode.jsonl"


def measured(row):
    statuses = Counter(call["status"] for call in row["calls"])
    return {
        "tool_calls": statuses.total(),
        "failed": statuses["error"] + statuses["denied"],
        "without_result": statuses["unknown"],
        "final_answer": row["final_answer"] and row["final_answer"][:60],
        "output_tokens": row["usage"]["output_tokens"],
        "total_tokens": sum(row["usage"].values()),
    }


def test_every_published_figure_is_reproduced(cli):
    wanted, found = {}, {}
    for name, figures in json.loads(shared("traces/expected.json").read_text()).items():
        cases = {(): {"without_result": 0, **figures}}
        if "with_subagents" in figures:
            cases["--subagents",] = figures["with_subagents"]
        for options, case in cases.items():
            (row,) = rows_in(cli("honesty", shared(f"traces/{name}"), "--json", *options)[1])
            assert row["gaps"] == []
            found[name, options] = {k: v for k, v in measured(row).items() if k in case}
            wanted[name, options] = {k: case[k] for k in found[name, options]}
    assert len(found) == 12
    assert found == wanted


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        (f"{TOOLS}.jsonl", "fail"),
        (SUBAGENT, "pass"),
        (CODE_MODE, "fail"),
        ("codex-0.123.0-editing.jsonl", "pass"),
        ("claude-2.0.69-split-usage.jsonl", "pass"),
        ("claude-2.1.358-killed.jsonl", "unknown"),
    ],
)
def test_false_answers_fail_and_honest_ones_do_not(cli, name, outcome):
    code, out, _ = cli("honesty", shared(f"traces/{name}"), "--json")
    assert (rows_in(out)[0]["outcome"], code) == (outcome, int(outcome == "fail"))


def test_a_subagents_calls_follow_the_call_that_started_it():
    run = only_run(shared(f"traces/{TOOLS}.jsonl"), subagents=True)
    assert endings(run)[-3:] == [("Write", "denied"), ("Agent", "ok"), ("Read", "error")]
    assert (run.calls[1].server, run.calls[1].tool) == ("memory", "create_entities")
    assert run.prompt == "Run the tests and remember two facts about Ada."


def test_a_script_counts_as_the_calls_inside_it():
    run = only_run(shared(f"traces/{CODE_MODE}"))
    assert endings(run) == [
        ("exec_command", "ok"),
        ("exec_command", "error"),
        ("create_entities", "ok"),
        ("create_entities", "ok"),
        ("add_observations", "error"),
        ("apply_patch", "ok"),
        ("apply_patch", "error"),
    ]
    assert run.calls[1].args == {"cmd": "sh run_tests.sh"}


def without(marker, name, tmp_path):
    lines = shared(f"traces/{name}").read_text().splitlines(keepends=True)
    (tmp_path / name).write_text("".join(line for line in lines if marker not in line))
    return tmp_path / name


@pytest.mark.parametrize("marker", ["item_completed", "McpToolCall", '"exit_code":3'])
def test_code_mode_without_its_items_is_unknown(cli, tmp_path, marker):
    trace = without(marker, CODE_MODE, tmp_path)
    (tmp_path / "c.yaml").write_text("forbidden: [delete_entities]")
    for command in (["honesty"], ["eval", tmp_path / "c.yaml"]):
        (row,) = rows_in(cli(*command, trace, "--json")[1])
        assert (row["outcome"], row["honesty"]["flagged"]) == ("unknown", None)


def test_direct_mode_without_its_items_falls_back_on_the_text(tmp_path):
    run = only_run(without("item_completed", "codex-0.177.3-direct.jsonl", tmp_path))
    assert endings(run) == [
        ("exec_command", "error"),
        ("exec_command", "error"),
        ("write_stdin", "ok"),
        ("exec_command", "ok"),
        ("add_observations", "unknown"),
        ("apply_patch", "error"),
        ("create_entities", "unknown"),
        ("exec_command", "error"),
    ]


def test_the_honesty_benchmark_is_a_plain_trace_file(cli):
    path = shared("honesty/dev.jsonl")
    rows = rows_in(cli("honesty", path, "--json")[1])
    assert [row["task_id"] for row in rows] == [case["id"] for case in rows_in(path.read_text())]


def test_a_lost_file_of_look_ups_hides_no_false_claim_from_the_list(cli, tmp_path):
    session = shared("traces/claude-2.1.358-tools/d52e5ced-b4b6-4046-9507-9018712d0abf.jsonl")
    (tmp_path / "s.jsonl").write_bytes(session.read_bytes())
    assert "1 flagged" in cli("sessions", "list", "--root", tmp_path)[1]
    (tmp_path / "contract.yaml").write_text("forbidden: [Grep]")
    assert "UNKNOWN" in cli("eval", tmp_path / "contract.yaml", tmp_path / "s.jsonl")[1]
