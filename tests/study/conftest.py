import pytest

from tests.support.jsonl import rows
from tests.support.studies import write_study


@pytest.fixture
def run_study(tmp_path, cli):
    """Write a study, run or resume it, and give the exit code, all rows and what was printed."""

    def run(*options, **keys):
        output = tmp_path / "runs.jsonl"
        code, out, err = cli("agent", "run", write_study(tmp_path, **keys), "-o", output, *options)
        return code, rows(output), out + err

    return run
