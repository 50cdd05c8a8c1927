import pytest

from pytest_toolscore.targets.addresses import is_loopback


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST", "127.0.0.1", "127.0.0.2", "[::1]"])
def test_every_name_of_this_machine_is_loopback(host):
    assert is_loopback(f"http://{host}:8000/mcp")


@pytest.mark.parametrize("host", ["localhost.example", "127.0.0.1@example.invalid", "192.0.2.1"])
def test_a_lookalike_is_not(host):
    assert not is_loopback(f"http://{host}/mcp")
