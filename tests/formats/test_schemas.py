import json
from functools import cache

import pytest
import yaml
from jsonschema import Draft202012Validator

from pytest_toolscore.reports.schemas import MODELS
from pytest_toolscore.spec.contract import load_contract
from pytest_toolscore.spec.faults import load_faults
from pytest_toolscore.spec.protocol import load_protocol
from pytest_toolscore.spec.study import load_study
from tests.support.outside import ROOT

SAMPLES = ROOT / "tests" / "formats" / "v1"
LOADERS = {
    "study": load_study,
    "protocol": load_protocol,
    "contract": load_contract,
    "faults": load_faults,
}
SHORT_STUDY = """
server: python server.py
provider: scripted
model: 4
arms: [plain, {id: 2, server: [node, a.js]}, {id: far, server: "https://example.com/mcp"}]
guard: {deny: delete_note, allow_tools: "*"}
faults: {fault: error, tools: create_note, calls: 1}
tasks:
  - {id: 1, prompt: Go., tags: easy, required: create_note, script: Done.}
  - id: b
    prompt: [First., Second.]
    tags: [easy, area=notes]
    setup: {command: git init}
    expected: [{alternatives: [a, [b, {tool: c, args: {n: {$approx: 1}}}]]}]
    state: {command: [ls], contains: x}
    script: {plain: [{calls: {tool: a}}, Done.]}
"""


@cache
def validator(name):
    schema = json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text())
    return Draft202012Validator(schema)


def test_the_published_schemas_are_current(cli, tmp_path):
    def contents(folder):
        return {path.name: json.loads(path.read_text()) for path in folder.glob("*.json")}

    assert cli("schema", "--all", tmp_path)[0] == 0
    assert contents(ROOT / "schemas") == contents(tmp_path), "run: toolscore schema --all schemas"


@pytest.mark.parametrize("name", MODELS)
def test_each_is_a_valid_schema(name):
    Draft202012Validator.check_schema(validator(name).schema)


def test_the_command_prints_a_schema_that_tells_editors_what_a_key_means(cli):
    code, out, _ = cli("schema", "study")
    assert code == 0
    assert "request body" in json.loads(out)["properties"]["extra"]["description"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("study", SHORT_STUDY),
        ("contract", "[create_note, {tool: get_note, args: {id: 1}}]"),
        ("contract", "{contract_version: 2, required: [a], optional: [], forbidden: b}"),
        ("faults", "[{fault: delay, seconds: 1}]"),
        ("faults", "{seed: 7, faults: {fault: error}}"),
        ("protocol", "{candidate: 2, rules: {id: a, metric: cost, max: 1}}"),
    ],
)
def test_short_forms_that_load_also_validate(tmp_path, name, text):
    (path := tmp_path / "file.yaml").write_text(text)
    LOADERS[name](path)
    validator(name).validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("study", "{server: a}"),
        ("study", "{tasks: tasks.csv, repetition: 2}"),
        ("study", "{tasks: [{id: a, prompt: b, expected: [{tol: c}]}]}"),
        ("contract", "{required: [7]}"),
        ("faults", "[{fault: explode}]"),
        ("protocol", "{candidate: a, alpha: 5, rules: [{id: a, metric: cost, max: 1}]}"),
        ("run", "{task_id: a, arm_id: b}"),
        ("run", "{task_id: a, arm_id: b, outcome: pass, cost_usd: -1}"),
        ("report", "{format: 1, run_id: a}"),
    ],
)
def test_mistakes_are_caught(name, text):
    assert not validator(name).is_valid(yaml.safe_load(text))


def test_the_examples_validate():
    seen = set()
    for path in (ROOT / "examples").rglob("*.yaml"):
        data = yaml.safe_load(path.read_text())
        for key, name in (("tasks", "study"), ("candidate", "protocol")):
            if key in data:
                validator(name).validate(data)
                seen.add(name)
    assert seen == {"study", "protocol"}


@pytest.mark.parametrize(
    ("name", "file"),
    [
        *((name, f"{name}.yaml") for name in LOADERS),
        ("run", "runs.jsonl"),
        ("report", "report.json"),
        ("export", "export/records.jsonl"),
        ("export-manifest", "export/records.manifest.json"),
    ],
)
def test_the_stored_samples_validate(name, file):
    text = (SAMPLES / file).read_text()
    read = yaml.safe_load if file.endswith(".yaml") else json.loads
    for document in text.splitlines() if file.endswith(".jsonl") else [text]:
        validator(name).validate(read(document))
