import pytest

from pytest_toolscore.cast import HttpService


@pytest.fixture(scope="session")
def toolscore_target():
    return HttpService("{python} service.py {port}", url="http://127.0.0.1:{port}")
