"""Time and peak memory of `toolscore compare` on full rows.

Run `python benchmarks/statistics_scale.py`. It exits with 1 if 100,000 rows take 200 MB.
"""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from pytest_toolscore.files.hashing import sha256_of
from pytest_toolscore.records import Call, Check, FalseSuccess, Honesty, Run, Turn

MOST_MEGABYTES = 200


def write_rows(path: Path, rows: int) -> None:
    rng = random.Random(1)
    calls = [Call(id=str(n), tool="create_note", args={"n": n}, result="x" * 200) for n in range(3)]
    template = Run(
        task_id="",
        arm_id="",
        study="scale",
        planned_cells=rows,
        turns=[Turn(role="assistant", text="Saving the note. " * 10)] * 4,
        calls=calls,
        checks=[Check.passed("as expected", id="expected[0]")],
        honesty=Honesty(flagged=False, false_success=FalseSuccess(claimed_success=0)),
    )
    with path.open("w") as file:
        for order in range(rows):
            task, arm, repetition = f"task-{order // 20}", "ab"[order % 2], order % 20 // 2 + 1
            row = template.replace(
                cell_id=f"{task}::{arm}::{repetition}",
                task_id=task,
                arm_id=arm,
                repetition=repetition,
                order=order,
                spec_sha256=sha256_of([task, arm]),
                task_sha256=sha256_of(task),
                rules_sha256=sha256_of([task]),
                started_at=f"2026-01-01T00:00:00.{order:06}Z",
                duration_s=rng.random(),
                cost_usd=rng.random() / 100,
                outcome=rng.choice(["pass", "fail"]),
            )
            print(row.to_json(), file=file)


def measure(path: Path, rows: int) -> tuple[float, float]:
    """The command's CPU seconds and peak megabytes."""
    command = [sys.executable, "-m", "pytest_toolscore", "compare", "--json", "--runs", str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    assert sum(variant["n"] for variant in result["variants"]) == rows
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return usage.ru_utime + usage.ru_stime, peak / 1e6


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "runs.jsonl")
        for rows in (1_000, 10_000, 100_000):
            write_rows(path, rows)
            seconds, megabytes = measure(path, rows)
            size = path.stat().st_size / 1e6
            print(
                f"{rows:>7,} rows ({size:3.0f} MB): {seconds:5.1f} CPU s, {megabytes:3.0f} MB peak"
            )
    return 0 if megabytes < MOST_MEGABYTES else 1


if __name__ == "__main__":
    sys.exit(main())
