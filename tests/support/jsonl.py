"""JSON Lines, read and written without the code under test."""

import json
from pathlib import Path


def write_lines(path, values):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(json.dumps(value) + "\n" for value in values)
    return path


def lines(path):
    """The whole lines of a file that may still be growing."""
    return Path(path).read_text().split("\n")[:-1] if Path(path).exists() else []


def rows(path):
    return [json.loads(line) for line in lines(path)]


def rows_in(text):
    return [json.loads(line) for line in text.split("\n") if line]
