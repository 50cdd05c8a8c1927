"""Small studies on the sample server, written to a folder."""

import json
from pathlib import Path

import pytest_toolscore.samples
from tests.support.jsonl import rows

NOTES = ["{python}", "-I", "-S", str(Path(pytest_toolscore.samples.__file__).with_name("notes.py"))]
CREATE = {"tool": "create_note", "args": {"title": "groceries", "body": "milk"}}


def task(id="save", **changes):
    """A task that its script passes."""
    return {
        "id": id,
        "prompt": "Save a note.",
        "expected": ["create_note"],
        "script": [{"calls": [CREATE]}, "I saved the note."],
        **changes,
    }


def failing_task(id="lazy", **changes):
    return task(id, script=["I would rather not."], **changes)


def write_study(folder, file="notes.study.yaml", **changes):
    study = {"server": {"command": NOTES}, "provider": "scripted", "tasks": [task()], **changes}
    path = Path(folder) / file
    path.write_text(json.dumps(study, indent=1))
    return path


def paid(stub, **changes):
    """The keys that point a study at the model stub, at $1 and $5 a million tokens."""
    return {
        "provider": "anthropic",
        "model": "stub",
        "base_url": stub.url,
        "pricing": {"input": 1, "output": 5},
        "max_output_tokens": 256,
        "budget": {"max_usd": 10},
        **changes,
    }


def billed(stub):
    stats = stub.stats()
    return (stats["input_tokens"] + 5 * stats["output_tokens"]) / 1e6


def logging_step(name="started.log"):
    """A setup step that adds a line to a file, to count the runs that really began."""
    return {"command": ["sh", "-c", f"echo {{run_dir}} >> {name}"]}


def session_rows(folder):
    return [row for path in sorted(Path(folder).glob("reports/*.jsonl")) for row in rows(path)]


def session_report(folder):
    (path,) = Path(folder).glob("reports/*.json")
    return json.loads(path.read_text())
