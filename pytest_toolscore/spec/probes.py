"""A probe file: a server, and what the probes cannot work out about it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pytest_toolscore.files.validation import Declared, Many, Text, validate
from pytest_toolscore.files.yaml_reader import read_yaml
from pytest_toolscore.spec.server import Server


class Pair(Declared):
    """Tools that work on the same records. They are called even if they would be passed over."""

    write: Text
    read: Many[Text]
    update: Many[Text] = ()
    delete: Many[Text] = ()
    key: Text | None = None
    """The argument of `write` that names a record."""


class ProbeSpec(Declared):
    server: Server
    allow_writes: bool = False
    args: dict[str, Any] = {}
    """Values under `NAME` or `TOOL:NAME`. In text, `{mark}` stands for a fresh mark."""
    pairs: Many[Pair] = ()


def load_probes(path: Path) -> ProbeSpec:
    return validate(ProbeSpec, read_yaml(path))
