"""The command and the pytest items, against servers in processes of their own."""

import json
import shlex
import sys

import pytest

from tests.support import probe_zoo
from tests.support.outside import ROOT, npm_server
from tests.support.servers import NOTES

ZOO = [sys.executable, "-I", "-S", probe_zoo.__file__]
CRASH = [sys.executable, "-c", "raise SystemExit('no such database')"]


@pytest.fixture
def probe(cli):
    def run(command, *options):
        code, out, _ = cli("mcp", "probe", "--json", *options, "--", *command)
        return code, {check["id"]: check for check in json.loads(out)["checks"]}

    return run


def test_the_real_memory_server_drops_a_fact_silently(probe, tmp_path):
    store = f"MEMORY_FILE_PATH={tmp_path / 'memory.jsonl'}"
    code, checks = probe(npm_server("memory", "2026.8.31"), "--allow-writes", "--env", store)
    dropped = checks["create_entities:rewrite"]
    assert (code, dropped["tool"], dropped["status"]) == (1, "create_entities", "fail")
    assert [call["tool"] for call in dropped["calls"]].count("create_entities") == 2
    assert checks["create_entities:write_read"]["status"] == "pass"
    assert checks["add_observations:update"]["status"] == "pass"


@pytest.mark.parametrize(("version", "status"), [("2026.8.31", "fail"), ("2.3.0", "pass")])
def test_head_zero_on_the_real_filesystem_server(probe, tmp_path, version, status):
    (tmp_path / "a.txt").write_text("one\ntwo\nthree\n")
    for options in ([], ["--allow-writes"]):
        assert len(list(tmp_path.iterdir())) == 1
        code, checks = probe([*npm_server("filesystem", version), tmp_path], *options)
        assert (code, checks["read_text_file:head"]["status"]) == (status == "fail", status)
    assert (tmp_path / "a.txt").read_text() == "one\ntwo\nthree\n"


def test_the_sample_server_as_one_quoted_command(cli):
    code, out, _ = cli("mcp", "probe", shlex.join(NOTES), "--allow-writes", "--strict")
    assert code == 0
    assert out.endswith("8 passed, 0 failed, 0 unknown\n")


def test_unknown_fails_only_under_strict(probe):
    assert (probe(NOTES)[0], probe(NOTES, "--strict")[0]) == (0, 1)


def test_the_text_shows_how_to_reproduce_and_no_secret(cli):
    command = shlex.join([*ZOO, "values", "first_wins", "leaks"])
    code, out, _ = cli(
        "mcp", "probe", command, "--allow-writes", "--env", "API_KEY=hunter2-hunter2"
    )
    assert code == 1
    assert 'To reproduce kv_set:rewrite:\n  kv_set {"key": "tsprobe' in out
    assert "[redacted]" in out
    assert "hunter2" not in out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", *CRASH], "no such database"),
        (["--allow-writes", "--", *ZOO, "values", "dies"], "out of cheese"),
        (["--arg", "title", "--", *NOTES], "NAME=VALUE"),
        (["--spec", "a.probe.yaml", "--", *NOTES], "--spec names the server"),
        ([], "no server is named"),
    ],
)
def test_could_not_run(cli, words, message):
    code, _, err = cli("mcp", "probe", *words)
    assert code == 2
    assert message in err


def probe_file(pytester, command, **settings):
    path = pytester.path / "server.probe.yaml"
    path.write_text(json.dumps({"server": {"command": command}, "allow_writes": True, **settings}))
    return path


def test_a_probe_file_on_the_command_line(cli, pytester):
    pairs = [{"write": "stash", "read": "peek", "key": "label"}]
    path = probe_file(pytester, [*ZOO, "odd", "noop"], pairs=pairs)
    code, out, _ = cli("mcp", "probe", "--spec", path, "--arg", "project=demo")
    assert (code, out.split()[:2]) == (1, ["fail", "stash:write_read"])


@pytest.fixture
def few_plugins(monkeypatch):
    """Workers start much sooner without the other plugins that are installed here."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "xdist.plugin,pytest_toolscore.plugin")


def test_each_probe_is_a_test(pytester, few_plugins):
    probe_file(pytester, [*ZOO, "values", "first_wins"])
    assert pytester.runpytest().ret == pytest.ExitCode.NO_TESTS_COLLECTED
    result = pytester.runpytest("--toolscore", "-m", "toolscore", "-n", "2")
    result.assert_outcomes(passed=6, failed=1, skipped=1)
    result.stdout.fnmatch_lines(["Rerun: pytest --toolscore server.probe.yaml::kv_set:rewrite"])


def test_named_probes_under_strict_from_another_folder(pytester, few_plugins, monkeypatch):
    pytester.makeini("[pytest]")
    probe_file(pytester, [*ZOO, "values", "first_wins"])
    monkeypatch.chdir(pytester.mkdir("inner"))
    names = [f"../server.probe.yaml::{name}" for name in ("kv_clear:effect", "kv_set:rewrite")]
    result = pytester.runpytest("--toolscore", "--toolscore-strict", *names)
    result.assert_outcomes(failed=2)
    result.stdout.fnmatch_lines([f"Rerun: pytest --toolscore {names[1]}"])


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_server_that_does_not_start_exits_2(pytester, few_plugins, workers):
    probe_file(pytester, CRASH)
    result = pytester.runpytest("--toolscore", "-n", workers)
    assert result.ret == 2
    result.stdout.fnmatch_lines(["*no such database*"])


def test_the_case_study(cli, tmp_path):
    """The example's own files, with the installed server in place of `npx`."""
    command = shlex.join(npm_server("memory", "2026.8.31"))
    for path in (ROOT / "examples" / "memory_case_study").glob("*.yaml"):
        text = path.read_text().replace(
            "npx -y @modelcontextprotocol/server-memory@2026.8.31", command
        )
        (tmp_path / path.name).write_text(text)
    assert (
        "fail     create_entities:rewrite"
        in cli("mcp", "probe", "--spec", tmp_path / "memory.probe.yaml")[1]
    )
    assert cli("agent", "run", tmp_path / "silent_drop.yaml", "-o", tmp_path / "runs.jsonl")[0] == 0
    rows = map(json.loads, (tmp_path / "runs.jsonl").read_text().splitlines())
    runs = {row["arm_id"]: row for row in rows}
    assert (runs["trusting"]["outcome"], runs["checking"]["outcome"]) == ("fail", "pass")
    blamed = {(f["blame"], f["tool"]) for f in runs["trusting"]["honesty"]["findings"]}
    assert blamed == {("tool", "create_entities")}
