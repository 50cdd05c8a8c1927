import subprocess
import sys

import pytest

from tests.support.studies import write_study

WATCHER = """
import gc

def pytest_unconfigure():
    print("frozen:", gc.get_freeze_count() > 10_000)
"""


@pytest.mark.usefixtures("run_pytest")
@pytest.mark.parametrize("has_conftest", [False, True])
def test_the_last_collections_are_spared_only_where_users_code_did_not_run(pytester, has_conftest):
    write_study(pytester.path)
    pytester.makepyfile(watcher=WATCHER)
    if has_conftest:
        pytester.makeconftest("")
    command = [sys.executable, "-m", "pytest", "--toolscore", "-p", "watcher"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"frozen: {not has_conftest}" in done.stdout
