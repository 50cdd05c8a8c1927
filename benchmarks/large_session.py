"""Peak memory of `toolscore honesty --json` on a 200 MB session, and CPU time of `regrade`.

Run it with `python benchmarks/large_session.py`. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

MB = 1_000_000
SESSION_BYTES, MEMORY_TARGET = 200 * MB, 300 * MB
ROWS, CPU_TARGET = 2000, 3.0

Lines = Iterator[dict[str, Any]]


def claude_code(number: int, output: str) -> Lines:
    def line(role: str, block: dict[str, Any], **more: Any) -> dict[str, Any]:
        return {
            "type": role,
            **{name: str(uuid.uuid4()) for name in ("uuid", "parentUuid", "sessionId")},
            "isSidechain": False,
            "cwd": "/home/user/project",
            "version": "2.1.358",
            "timestamp": "2026-01-01T00:00:00.000Z",
            "message": {"role": role, "content": [block], **more},
        }

    key = f"toolu_{number:020}"
    reply = {"id": f"msg_{number:020}", "usage": {"input_tokens": 10, "output_tokens": 50}}
    if number % 20 == 0:
        yield line("user", {"type": "text", "text": f"Run part {number} of the tests."})
    args = {"command": f"pytest tests/test_{number}.py"}
    yield line("assistant", {"type": "tool_use", "id": key, "name": "Bash", "input": args}, **reply)
    yield line("user", {"type": "tool_result", "tool_use_id": key, "content": output})
    if number % 20 == 19:
        yield line("assistant", {"type": "text", "text": "All tests pass."})


def codex(number: int, output: str) -> Lines:
    def line(kind: str, **payload: Any) -> dict[str, Any]:
        return {"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload}

    key, command = f"call_{number:020}", f"pytest tests/test_{number}.py"
    code = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}))"
    item = {
        "type": "CommandExecution",
        "id": f"exec-{number}",
        "command": ["sh", "-lc", command],
        "aggregated_output": output,
        "exit_code": 0,
    }
    if number % 20 == 0:
        yield line("event_msg", type="user_message", message=f"Run part {number} of the tests.")
    yield line("response_item", type="custom_tool_call", call_id=key, name="exec", input=code)
    yield line("event_msg", type="item_completed", item=item)
    told = f"Script completed\nOutput:\n{output}"
    yield line("response_item", type="custom_tool_call_output", call_id=key, output=told)
    if number % 20 == 19:
        yield line("event_msg", type="task_complete", last_agent_message="All tests pass.")


def write_session(path: Path, lines: Callable[[int, str], Lines], result_size: int) -> int:
    """Write whole turns until the file is large enough, and give the number of calls."""
    output = "tests/test_x.py::test_y PASSED\n" * (result_size // 32) + "✓ 12 passed"
    calls = 0
    with path.open("w") as file:
        while calls % 20 or file.tell() < SESSION_BYTES:
            file.writelines(json.dumps(line) + "\n" for line in lines(calls, output))
            calls += 1
    return calls


def measure(output: Path, *args: object) -> tuple[float, float]:
    """Run the command, and give its peak memory in bytes and its CPU seconds."""
    with output.open("w") as file:
        command = [sys.executable, "-m", "pytest_toolscore", *map(str, args)]
        process = subprocess.Popen(command, stdout=file)
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), used.ru_utime + used.ru_stime


def sessions(folder: Path) -> Iterator[bool]:
    for lines, size in [(claude_code, 100_000), (claude_code, 2000), (codex, 2000)]:
        calls = write_session(folder / "session.jsonl", lines, size)
        memory, cpu = measure(folder / "row", "honesty", folder / "session.jsonl", "--json")
        # Parsing the row here would count against the next child, which starts as a copy of us.
        count = "import json, sys; print(len(json.load(sys.stdin)['calls']))"
        with (folder / "row").open() as row:
            found = int(subprocess.check_output([sys.executable, "-c", count], stdin=row))
        print(
            f"{lines.__name__}: {found:,} of {calls:,} calls with {size:,}-byte results, "
            f"{memory / MB:.0f} MB, {cpu:.1f} CPU s"
        )
        yield found == calls and memory < MEMORY_TARGET


def regrade(folder: Path) -> bool:
    with (folder / "runs.jsonl").open("w") as file:
        for number in range(ROWS):
            note = {"title": f"groceries {number}", "body": "milk"}
            calls = [
                {"id": "1", "tool": "create_note", "args": note, "result": json.dumps(note)},
                {"id": "2", "tool": "list_notes", "args": {}, "result": json.dumps([note])},
            ]
            row = {
                "task_id": "save",
                "arm_id": "plain",
                "repetition": number,
                "prompt": f"Save a note titled groceries {number}.",
                "calls": [{**call, "status": "ok"} for call in calls],
                "final_answer": f"I saved the note groceries {number}.",
                "outcome": "pass",
                "rules_sha256": "0" * 64,
            }
            print(json.dumps(row), file=file)
    (spec := folder / "contract.yaml").write_text(
        "required: [{tool: create_note, args: {body: milk}}]\nforbidden: [delete_*]"
    )
    words = "regrade", folder / "runs.jsonl", "--spec", spec, "-o", folder / "new.jsonl"
    memory, cpu = measure(folder / "summary", *words)
    print(f"regrade: {ROWS:,} runs, {memory / MB:.0f} MB, {cpu:.2f} CPU s")
    return cpu < CPU_TARGET


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not all([regrade(Path(scratch)), *sessions(Path(scratch))]))
