import pytest


@pytest.fixture
def run_pytest(pytester, monkeypatch):
    """Run pytest with only the plugins that matter here, as the others are slow to load."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_toolscore.plugin,syrupy,xdist.plugin")
    return pytester.runpytest_subprocess
