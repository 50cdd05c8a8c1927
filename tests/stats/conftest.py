import json

import pytest

from pytest_toolscore.spec.protocol import load_protocol
from tests.support.jsonl import write_lines


@pytest.fixture
def protocol_file(tmp_path):
    """Write a protocol of `new` against `old`. With no rules, the pass rate must be better."""

    def write(*rules, **settings):
        rules = rules or [{"metric": "pass_rate", "expect": "candidate_better"}]
        content = {"protocol_version": 1, "baseline": "old", "candidate": "new", "min_runs": 6}
        content["rules"] = [{"id": f"r{n}", **rule} for n, rule in enumerate(rules)]
        path = tmp_path / "protocol.yaml"
        path.write_text(json.dumps(content | settings, indent=1))
        return path

    return write


@pytest.fixture
def protocol(protocol_file):
    return lambda *rules, **settings: load_protocol(protocol_file(*rules, **settings))


@pytest.fixture
def rows_file(tmp_path):
    return lambda rows, name="runs.jsonl": write_lines(tmp_path / name, rows)
