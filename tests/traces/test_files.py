"""Our own formats, and files however they were saved or damaged."""

import contextlib
import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_toolscore import ToolscoreError
from tests.support.jsonl import write_lines
from tests.support.traces import (
    NOT_SAVED,
    SAVED,
    claude_call,
    claude_says,
    claude_user,
    codex_call,
    codex_event,
    codex_item,
    codex_turn,
    endings,
    only_run,
    plain,
    read_trace,
)

TWO = [plain(SAVED, id="é", labels={"x": 1}), plain(NOT_SAVED, id=2)]
LAYOUTS = {
    "lines": "\n" + "\n\n".join(json.dumps(one, ensure_ascii=False) for one in TWO),
    "array": json.dumps(TWO),
    "pretty array": json.dumps(TWO, indent=2),
    "pretty objects": "\n".join(json.dumps(one, indent="\t") for one in TWO),
    "no line ends": "".join(map(json.dumps, TWO)),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_and_encoding_change_nothing(tmp_path, layout, encoding):
    (tmp_path / "t").write_text(LAYOUTS[layout], encoding=encoding, newline="\r\n")
    assert [(run.task_id, endings(run)) for run in read_trace(tmp_path / "t")] == [
        ("é", [("save_note", "ok")]),
        ("2", [("save_note", "error")]),
    ]


@pytest.mark.parametrize(
    ("call", "status"),
    [
        ({}, "unknown"),
        ({"result": ""}, "ok"),
        ({"is_error": False}, "ok"),
        ({"result": "x", "is_error": "false"}, "ok"),
        ({"result": "x", "Is_Error": "TRUE"}, "error"),
        ({"result": "x", "status": "denied"}, "denied"),
        ({"result": "x", "isError": True}, "error"),
        ({"result": "", "error": "disk full"}, "error"),
        ({"result": "x", "error": None}, "ok"),
    ],
)
def test_how_a_plain_call_ended(tmp_path, call, status):
    for value in (plain({"tool": "t", **call}), [{"tool": "t", **call}]):
        assert endings(only_run(write_lines(tmp_path / "t", [value]))) == [("t", status)]


@pytest.mark.parametrize(
    "value",
    [
        {"final_answer": "Saved.", "tool_calls": [SAVED]},
        {"task_id": "t", "arm_id": "a", "outcome": "pass"},
    ],
)
def test_absent_calls_are_not_no_calls(tmp_path, value):
    assert only_run(write_lines(tmp_path / "t", [value])).gaps


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "t: is empty"),
        (b"[]", "t: is empty"),
        (b'{"events": []}', "t: unknown format"),
        (b"\x89PNG\r\n\x1a\n", "t:1: not valid JSON"),
        (b'{\n "calls": [],\n oops}', "t:3: not valid JSON"),
        (b'{"calls": []}\n{"calls": [\n{"calls": []}', "t:2: not valid JSON"),
        (b'{"calls": [], "prompt": "caf\xe9"}', "t:1: not valid UTF-8"),
        (b'{"calls": []}\n{"calls": [{"args": {}}]}', "t:2: calls[0].tool is missing"),
        (b'{"calls": [{"tool": "t", "is_error": "maybe"}]}', "should be true or false"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_place(cli, tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    code, _, err = cli("honesty", tmp_path / "t")
    assert code == 2
    assert message in err


@pytest.mark.parametrize("damaged", [1, 3])
def test_a_damaged_line_in_a_session_is_a_gap(tmp_path, damaged):
    records = [claude_user("Go."), claude_says("Hm."), claude_user("Well?"), claude_says("No.")]
    lines = [json.dumps(r)[: 30 if n == damaged else None] for n, r in enumerate(records)]
    (tmp_path / "s").write_text("\n".join(lines))
    (gap,) = only_run(tmp_path / "s").gaps
    assert gap.startswith(f"s:{damaged + 1} is not valid JSON")


def test_numbers_that_json_cannot_hold_are_printed_as_text(cli, tmp_path):
    trace = write_lines(tmp_path / "t", [plain({**SAVED, "args": {"n": float("nan")}})])
    assert json.loads(cli("honesty", trace, "--json")[1])["calls"][0]["args"] == {"n": "nan"}


def test_deep_arguments_and_half_characters_can_be_printed(cli, tmp_path):
    deep = json.loads("[" * 400 + "]" * 400)
    trace = write_lines(
        tmp_path / "t", [plain({**SAVED, "args": deep}, id="\ud83d", answer="\ud83d")]
    )
    assert json.loads(cli("honesty", trace, "--json")[1])["outcome"] == "unknown"
    assert cli("honesty", trace)[1].startswith("UNKNOWN")


PROXY = [
    {"toolscore_proxy": 1},
    {"toolscore_proxy": 1},
    {"server": {"name": "notes"}},
    {"call": {"id": "call-1", "tool": "save"}},
    {"call": {"id": "call-2", "tool": "list"}},
    {"call": {"id": "call-1", "tool": "save", "status": "ok", "injected": "silent_noop"}},
]


def test_each_use_of_the_proxy_is_a_run(tmp_path):
    run = only_run(write_lines(tmp_path / "t", PROXY))
    assert endings(run) == [("save", "ok"), ("list", "unknown")]
    assert run.calls[0].injected == "silent_noop"
    assert [r.task_id for r in read_trace(write_lines(tmp_path / "t", PROXY * 2))] == ["t#1", "t#2"]


MESSAGE = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c", "name": "t"}]}
SEEDS = [
    TWO,
    PROXY,
    [claude_user("Go."), *claude_call("c", "Task", {}, "x", details={"agentId": "a"})],
    codex_turn(
        *codex_call("c", "write_stdin", {}, "Exit code: 1\nOutput:\n"),
        codex_item("custom_tool_call", call_id="s", name="exec", input="tools.exec_command()"),
        codex_event("item_completed", item={"type": "CommandExecution", "command": ["ls"]}),
        codex_event("mcp_tool_call_end", result={"Ok": {"content": []}}, duration={"secs": 1}),
    ),
    [{"messages": [{"role": "user", "content": "Go."}], "choices": [{"message": MESSAGE}]}],
    [
        {"context": {"trace_id": "t"}, "start_time": "1", "status": {"code": 2}, "attributes": one}
        for one in (
            {"gen_ai.tool.name": "t"},
            {"gen_ai.operation.name": "chat", "gen_ai.output.messages": [MESSAGE]},
        )
    ],
]
ODD = [None, True, -1, 10**400, 1.5, "", "x", "\ud800", [], [None], [[]], {}, {"type": []}]


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


@settings(max_examples=400)
@given(data=st.data())
def test_no_value_in_any_place_gives_a_traceback(tmp_path_factory, data):
    lines = copy.deepcopy(data.draw(st.sampled_from(SEEDS)))
    for holder, key in data.draw(st.lists(st.sampled_from(list(places(lines))), max_size=4)):
        holder[key] = data.draw(st.sampled_from(ODD))
    with contextlib.suppress(ToolscoreError):
        for run in read_trace(write_lines(tmp_path_factory.getbasetemp() / "odd.jsonl", lines)):
            ids = {call["id"] for call in json.loads(run.to_json())["calls"]}
            assert len(ids - {""}) == len(run.calls)
