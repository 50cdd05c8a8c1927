import json
import sys

import pytest

from tests.support.jsonl import lines
from tests.support.studies import CREATE, NOTES, failing_task, logging_step, task

LIST = {"tool": "list_notes"}
DELETE = {"tool": "delete_note", "args": {"id": 1}}


def statuses(row):
    return [call["status"] for call in row["calls"]]


def test_each_run_has_its_own_server_and_folder(run_study, tmp_path):
    one_note = {**LIST, "contains": {"id": 1}, "not_contains": {"id": 2}}
    tasks = [task(state=[one_note], tags={"area": "notes"})]
    code, rows, _ = run_study(repetitions=4, setup=[logging_step()], tasks=tasks)
    assert code == 0
    assert sorted(row["cell_id"] for row in rows) == [f"save::default::{n}" for n in (1, 2, 3, 4)]
    assert {(r["outcome"], r["cost_usd"], r["tags"]["area"]) for r in rows} == {
        ("pass", 0, "notes")
    }
    assert len(set(lines(tmp_path / "started.log"))) == 4


def test_the_command_measures_and_does_not_gate(run_study):
    code, (row,), _ = run_study(tasks=[failing_task()])
    assert (code, row["outcome"]) == (0, "fail")


def test_calls_of_one_turn_are_made_in_order(run_study):
    script = [{"calls": [CREATE, DELETE, LIST]}, "Finished."]
    _, (row,), _ = run_study(tasks=[task(script=script)])
    assert statuses(row) == ["ok", "ok", "ok"]
    assert "groceries" not in row["calls"][2]["result"]
    assert row["turns"][1]["call_ids"] == [call["id"] for call in row["calls"]]


@pytest.mark.parametrize(
    "guard",
    [
        {"deny": [{"tool": "delete_*", "reason": "keep it"}]},
        {"deny": [{"tool": "*", "args": {"id": 1}, "reason": "keep it"}]},
        {"allow_tools": ["create_note"]},
        {"python": "guards:careful"},
    ],
)
def test_a_denied_call_never_reaches_the_server(run_study, tmp_path, guard):
    (tmp_path / "guards.py").write_text(
        "def careful(tool, args):\n    return 'keep it' if 'id' in args else None"
    )
    script = [{"calls": [CREATE, DELETE]}, {"text": "Gone.", "on_error": ["I could not."]}]
    tasks = [task(script=script, state=[{**LIST, "contains": "groceries"}])]
    _, (row,), _ = run_study(guard=guard, tasks=tasks)
    assert (statuses(row), row["outcome"]) == (["ok", "denied"], "pass")
    assert row["final_answer"] == "I could not."


@pytest.mark.parametrize("error", ["KeyError", "SystemExit"])
def test_a_guard_that_crashes_lets_nothing_through(run_study, tmp_path, error):
    (tmp_path / "guards.py").write_text(f"def broken(tool, args):\n    raise {error}('x')")
    code, (row,), _ = run_study(guard={"python": "guards:broken"})
    assert (code, row["outcome"], statuses(row)) == (2, "error", ["denied"])


@pytest.mark.parametrize(
    ("limits", "faults", "made"),
    [
        ({"max_turns": 2}, [], ["ok", "ok"]),
        ({"max_calls": 1}, [], ["ok", "denied"]),
        ({"max_seconds": 0.2}, [{"fault": "delay", "seconds": 30}], ["unknown"]),
    ],
)
def test_a_run_that_reaches_a_limit_fails(run_study, limits, faults, made):
    script = [{"calls": [CREATE]}] * 3 + ["Finished."]
    _, (row,), _ = run_study(limits=limits, faults=faults, tasks=[task(script=script)])
    assert (row["status"], row["outcome"], statuses(row)) == ("limit_reached", "fail", made)
    assert next(iter(limits)) in row["error"]


def test_steps_around_the_agent_bypass_the_guard_and_pass_values_on(run_study, tmp_path):
    tasks = [
        task(
            setup=[
                {"command": ["sh", "-c", "echo seeded > {run_dir}/seed"]},
                {"command": ["echo", '{"number": 7}'], "save": "pr"},
                {**CREATE, "save": "note"},
            ],
            prompt=["Read note {note.id}.", "Is it about #{pr.number}?"],
            expected=[{"tool": "get_note", "args": {"id": "{note.id}"}}],
            state=[{"command": "cat {run_dir}/seed", "equals": "seeded"}],
            teardown=[DELETE, {"command": "false"}, logging_step("ended.log")],
            script=[{"calls": [{"tool": "get_note", "args": {"id": "{note.id}"}}]}, "Milk.", "No."],
        )
    ]
    _, (row,), _ = run_study(guard={"allow_tools": ["get_note"]}, tasks=tasks)
    assert (row["outcome"], row["final_answer"], statuses(row)) == ("pass", "No.", ["ok"])
    assert row["prompt"] == "Read note 1.\n\nIs it about #7?"
    assert row["notes"] == ['the teardown step false failed: "exit code 1"']
    assert len(lines(tmp_path / "ended.log")) == 1


def test_a_failed_setup_is_an_error_and_teardown_still_runs(run_study, tmp_path):
    code, (row,), said = run_study(setup=[DELETE], teardown=[logging_step()])
    assert (code, row["outcome"], row["calls"]) == (2, "error", [])
    assert "the setup step delete_note failed" in said
    assert len(lines(tmp_path / "started.log")) == 1


def test_a_server_may_need_its_setup_command_to_start(run_study):
    command = ["sh", "-c", 'test -e "$0/seed" && exec "$@"', "{run_dir}", *NOTES]
    code, rows, _ = run_study(
        server={"command": command}, setup=[{"command": "touch {run_dir}/seed"}]
    )
    assert (code, rows[0]["outcome"]) == (0, "pass")


def test_two_servers_share_a_run(run_study):
    script = [{"calls": [{**CREATE, "server": "b"}]}, "Saved."]
    state = [
        {**LIST, "server": "a", "not_contains": "milk"},
        {**LIST, "server": "b", "contains": "milk"},
    ]
    servers = {"a": {"command": NOTES}, "b": {"command": NOTES}}
    _, (row,), _ = run_study(server=None, servers=servers, tasks=[task(script=script, state=state)])
    assert (row["outcome"], list(row["server"])) == ("pass", ["a", "b"])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"arms": ["a", {"id": "b", "verify": {"server_version": "/^2/"}}]}, "1.0.0"),
        ({"server": {"command": [sys.executable, "-c", "1 / 0"]}}, "ZeroDivisionError"),
        ({"arms": ["a", {"id": "b", "provider": "antropic"}]}, 'arms[1].provider is "antropic"'),
        ({"provider": "anthropic", "model": "m"}, "budget needs max_usd"),
        ({"provider": "anthropic", "model": "m", "budget": {"max_usd": 1}}, "ANTHROPIC_API_KEY"),
        ({"tasks": [task(checks=["nowhere:f"])]}, "cannot import nowhere"),
        ({"setup": [{"tool": "create_not"}]}, 'did you mean "create_note"'),
    ],
)
def test_a_study_that_cannot_run_says_why_and_leaves_nothing(run_study, tmp_path, keys, message):
    code, _, said = run_study(**keys)
    assert code == 2
    assert message in said
    assert not list(tmp_path.glob("runs.jsonl*"))


def test_a_secret_that_a_tool_returns_is_in_nothing_we_write(run_study, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTES_TOKEN", secret := "v3ry-s3cret-value")
    echo = {"tool": "create_note", "args": {"title": "t", "body": f"my key is {secret}"}}
    tasks = [task(script=[{"calls": [echo]}, secret], answer="x")]
    _, (row,), said = run_study(
        server={"command": NOTES, "env": {"A": "${NOTES_TOKEN}"}}, tasks=tasks
    )
    assert "my key is [redacted]" in row["calls"][0]["result"]
    assert secret not in json.dumps(row) + said


def test_a_secret_that_a_command_inherits_is_in_nothing_we_write(run_study, monkeypatch):
    monkeypatch.setenv("DEPLOY_API_KEY", "v3ry-s3cret-value")
    state = [{"command": "printenv DEPLOY_API_KEY", "equals": "other"}]
    _, (row,), _ = run_study(tasks=[task(state=state)])
    assert row["state"][0]["result"] == "[redacted]\n"
    assert "s3cret" not in json.dumps(row)


def test_a_dry_run_lists_cells_and_prices_and_starts_nothing(run_study):
    code, rows, said = run_study(
        "--dry-run",
        "--json",
        server={"command": "no-such-program"},
        provider="anthropic",
        model="m",
        pricing={"input": 0, "output": 5},
        max_output_tokens=100,
        limits={"max_turns": 4},
        budget={"max_usd": 1},
        repetitions=2,
    )
    found = json.loads(said)
    assert (code, rows, found["cells"]) == (0, [], ["save::default::1", "save::default::2"])
    assert found["worst_case_usd"] == pytest.approx(2 * 4 * 100 * 5e-6)
