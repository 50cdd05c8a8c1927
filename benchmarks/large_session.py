"""Peak memory of `toolscore honesty --json` on a 200 MB session.

Run it with `python benchmarks/large_session.py`. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from measuring import Target, measure, print_targets, require, script

SESSION_BYTES, MOST_MEGABYTES = 200_000_000, 300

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


def sessions(folder: Path) -> Iterator[Target]:
    session, row = folder / "session.jsonl", folder / "row.json"
    for lines, size in [(claude_code, 100_000), (claude_code, 2000), (codex, 2000)]:
        calls = write_session(session, lines, size)
        cost = measure(script("toolscore"), "honesty", session, "--json", cwd=folder, output=row)
        # Parsing the row here would count against the next child, which starts as a copy of us.
        count = "import json, sys; print(len(json.load(sys.stdin)['calls']))"
        with row.open() as file:
            found = int(subprocess.check_output([sys.executable, "-c", count], stdin=file))
        require(found == calls, f"the row holds {found} of {calls} calls")
        name = f"{lines.__name__}, {calls:,} results of {size:,} bytes in {cost.seconds:.0f} s"
        yield Target(f"{name}: peak MB", cost.megabytes, most=MOST_MEGABYTES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(print_targets(list(sessions(Path(scratch)))))
