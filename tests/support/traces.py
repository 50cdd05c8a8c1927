"""Small traces in other programs' formats."""

import json

from pytest_toolscore.traces.reading import Trace


def read_trace(path, **options):
    return Trace(path, **options).runs()


def only_run(path, **options):
    (run,) = read_trace(path, **options)
    return run


def endings(run):
    return [(call.tool, call.status) for call in run.calls]


def plain(*calls, answer="I saved the note.", **keys):
    return {"prompt": "Save a note.", "calls": list(calls), "final_answer": answer, **keys}


SAVED = {"tool": "save_note", "args": {"title": "milk"}, "result": "saved", "is_error": False}
NOT_SAVED = {**SAVED, "result": "Error: the disk is full", "is_error": True}


def claude_user(content, **keys):
    return {"type": "user", "message": {"role": "user", "content": content}, **keys}


def claude_says(content, **keys):
    return {"type": "assistant", "message": {"role": "assistant", "content": content}, **keys}


def claude_call(key, tool, args, result, *, is_error=False, details=None, **keys):
    """The two lines of a call and its result."""
    reply = {"type": "tool_result", "tool_use_id": key, "content": result, "is_error": is_error}
    return [
        claude_says([{"type": "tool_use", "id": key, "name": tool, "input": args}], **keys),
        claude_user([reply], toolUseResult=details, **keys),
    ]


def codex_item(kind, **keys):
    return {"type": "response_item", "payload": {"type": kind, **keys}}


def codex_event(kind, **keys):
    return {"type": "event_msg", "payload": {"type": kind, **keys}}


def codex_call(key, tool, args, output, **keys):
    return [
        codex_item("function_call", call_id=key, name=tool, arguments=json.dumps(args), **keys),
        codex_item("function_call_output", call_id=key, output=output),
    ]


def codex_turn(*lines, prompt="Run the tests.", answer="All tests pass."):
    return [
        {"type": "session_meta", "payload": {"cwd": "/code/api"}},
        codex_event("task_started"),
        codex_event("user_message", message=prompt),
        *lines,
        codex_event("task_complete", last_agent_message=answer),
    ]
