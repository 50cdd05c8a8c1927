from decimal import Decimal

import agent_eval_flow as aef
import pytest
from agent_eval_flow.objects.tool_trace import trace_for_run

from pytest_toolscore.errors import ToolscoreError
from pytest_toolscore.reports.export.agent_eval_flow import AefImporter
from tests.support.jsonl import write_lines
from tests.support.report_rows import cell, experiment


def plan_of(tasks, arms, repetitions):
    backend = aef.VersionRef(name="toolscore", revision="1")
    return aef.Study(
        id="notes",
        project_id="notes",
        question="Is checking worth it?",
        dataset=aef.EvalDataset.from_records(
            id="tasks",
            units=[{"task_id": task} for task in tasks],
            unit_key=("task_id",),
            input_columns={"units": ("task_id",)},
        ),
        candidates={arm: aef.Candidate(id=arm, backend=backend, components={}) for arm in arms},
        suite=aef.EvalSuite(id="none", version="1", metrics=(), summaries=()),
        execution=aef.ExecutionPolicy(budget=aef.Budget(wall_time_s=60.0), repetitions=repetitions),
    ).plan()


@pytest.fixture
def exported(cli, tmp_path):
    def export(rows):
        path = write_lines(tmp_path / "runs.jsonl", rows)
        assert cli("export", "--format", "aef", path, "-o", tmp_path / "out")[0] == 0
        return tmp_path / "out"

    return export


def imported(source, tasks=("save",), arms=("careful",), repetitions=1):
    plan = plan_of(tasks, arms, repetitions)
    return aef.RunSet.import_from(source, plan=plan, importer=AefImporter())


def test_every_cell_lands_on_its_assignment_and_a_missing_one_stays_missing(exported, tmp_path):
    runs = imported(exported(experiment()[:-1]), ("save", "tidy"), ("careful", "sloppy"), 3)
    assert (runs.coverage().completed, runs.coverage().unavailable) == (11, 1)
    assert {run.native_refs["outcome"] for run in runs.for_candidate("careful")} == {"pass"}
    runs.save(tmp_path / "saved")
    assert aef.RunSet.load(tmp_path / "saved") == runs


def test_attempts_are_executions_whose_costs_add_up(exported):
    last = cell(attempt=2, started_at="2026-10-27T12:00:00Z")
    (run,) = imported(exported([last, cell(outcome="error", cost_usd=0.5)]) / "records.jsonl").runs
    assert [each.status for each in run.executions] == ["infrastructure_error", "completed"]
    assert run.resources().cost_usd.value == Decimal("0.51")
    assert run.resources().input_tokens.status == "unknown"
    assert (run.output, run.duration_s().value) == (last["final_answer"], 1.5)


def test_calls_arrive_as_its_own_tool_trace(exported):
    calls = [{"tool": "t", "args": {"n": 1}, "status": s} for s in ("ok", "denied", "unknown")]
    (run,) = imported(exported([cell(calls=calls)])).runs
    trace = trace_for_run(run, "agent")
    assert [call.completion for call in trace.calls] == ["completed", "error", "unknown"]
    assert (dict(trace.calls[0].arguments), trace.coverage.value) == ({"n": 1}, True)


def test_a_trace_with_gaps_does_not_claim_to_cover_every_call(exported):
    (run,) = imported(exported([cell(gaps=["code mode hides calls"])])).runs
    assert trace_for_run(run, "agent").coverage.status == "unknown"


def test_changed_records_are_refused(exported):
    records = exported([cell()]) / "records.jsonl"
    records.write_text(records.read_text().replace("groceries", "money"))
    with pytest.raises(ToolscoreError, match="changed since"):
        imported(records)


@pytest.mark.parametrize(
    ("extra", "message"), [(cell("other"), "not in the plan"), (cell(study="b"), "several studies")]
)
def test_rows_that_do_not_fit_the_plan_are_refused(exported, extra, message):
    with pytest.raises(ToolscoreError, match=message):
        imported(exported([cell(), extra]))
