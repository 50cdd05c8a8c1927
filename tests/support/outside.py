"""What tests need from outside the checkout: reference data, Node packages and a browser."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def absent(reason):
    """Skip the test, or fail it where everything is required to be there."""
    if os.environ.get("TOOLSCORE_REQUIRE_DATA") == "1":
        pytest.fail(f"{reason} (and TOOLSCORE_REQUIRE_DATA=1)", pytrace=False)
    pytest.skip(reason)


def shared(relative):
    """A file or folder of the reference data that lies beside the checkout."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        absent(f"../shared/{relative} is absent")
    return path


def program(*names):
    for name in names:
        if found := shutil.which(name):
            return found
    return absent(f"{names[0]} is not installed")


def npm_server(name, version):
    """The command for one of the official MCP servers, installed once under `.cache/`."""
    node, npm = program("node"), program("npm")
    package = f"@modelcontextprotocol/server-{name}"
    folder = ROOT / ".cache" / "npm" / f"{name}-{version}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            command = [npm, "install", "--prefix", folder, "--no-audit", "--no-fund"]
            done = subprocess.run([*command, f"{package}@{version}"], capture_output=True)
            if done.returncode:
                absent(f"npm could not install {package}@{version}")
            (folder / "installed").touch()
    return [node, str(folder / "node_modules" / package / "dist" / "index.js")]
