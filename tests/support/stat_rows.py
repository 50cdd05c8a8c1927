"""Run rows for the tests of the statistics."""

_OUTCOMES = {"P": "pass", "F": "fail", "E": "error", "U": "unknown"}


def arm(name, *tasks, **fields):
    """Rows of one arm: `arm("a", "PPF", "EU")` has three runs of task t0 and two of t1."""
    return [
        {
            "cell_id": f"t{task}::{name}::{repetition}",
            "task_id": f"t{task}",
            "arm_id": name,
            "repetition": repetition,
            "outcome": _OUTCOMES[letter],
            **fields,
        }
        for task, letters in enumerate(tasks)
        for repetition, letter in enumerate(letters, 1)
    ]


def in_plan_order(rows, planned=None):
    """Number the rows as a plan does, with the arms of one task and repetition side by side."""
    rows = sorted(rows, key=lambda row: (row["repetition"], int(row["task_id"][1:]), row["arm_id"]))
    return [
        {**row, "order": order, "planned_cells": planned or len(rows)}
        for order, row in enumerate(rows)
    ]


def claimed(times):
    return {"flagged": bool(times), "false_success": {"claimed_success": times}}
