"""Timing commands side by side, and holding the results against targets.

A child's peak memory starts at its parent's, so whoever imports this should stay small.
"""

from __future__ import annotations

import math
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import median


@dataclass(frozen=True)
class Cost:
    """What a command took. CPU time includes its children; memory is its largest process."""

    seconds: float
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Target:
    name: str
    value: float
    least: float = -math.inf
    most: float = math.inf

    @property
    def met(self) -> bool:
        return self.least <= self.value <= self.most

    def cells(self) -> list[str]:
        wanted = f"at most {self.most:g}" if self.most < math.inf else f"at least {self.least:g}"
        return [self.name, f"{self.value:.3g}", wanted, "met" if self.met else "**missed**"]


def script(name: str) -> Path:
    """A command of this environment, as a user would start it."""
    return Path(sys.executable).with_name(name)


def measure(*words: object, cwd: Path, expect: str = "", output: Path | None = None) -> Cost:
    """Run a command that must succeed and print `expect`."""
    command = [str(word) for word in words]
    environ = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with (
        output.open("w+") if output else tempfile.TemporaryFile("w+") as printed,
        tempfile.TemporaryFile("w+") as errors,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=cwd, env=environ, stdout=printed, stderr=errors)
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        printed.seek(0)
        errors.seek(0)
        said = printed.read(1_000_000)
        require(
            process.returncode == 0 and expect in said,
            f"{shlex.join(command)} exited with {process.returncode}:\n{said}{errors.read()}",
        )
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, used.ru_utime + used.ru_stime, peak / 1e6)


def require(condition: bool, problem: str) -> None:
    """End the benchmark: the time of a job that was not done means nothing."""
    if not condition:
        print(f"the job was not done: {problem}", file=sys.stderr)
        sys.exit(2)


def medians(
    contenders: Mapping[str, Callable[[], Cost]], rounds: int, once: Collection[str] = ()
) -> dict[str, Cost]:
    """Run the contenders in turn, so that a change in the machine's load meets them all."""
    costs: dict[str, list[Cost]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            if not (name in once and costs[name]):
                costs[name].append(run())
    return {
        name: Cost(*map(median, zip(*map(astuple, found), strict=True)))
        for name, found in costs.items()
    }


def print_costs(title: str, costs: Mapping[str, Cost]) -> None:
    """Print a Markdown table whose last column compares each row with the first."""
    first = next(iter(costs.values()))
    rows = (
        [
            name,
            f"{cost.seconds:.2f}",
            f"{cost.cpu_seconds:.2f}",
            f"{cost.megabytes:.0f}",
            f"{cost.seconds / first.seconds:.2f}",
        ]
        for name, cost in costs.items()
    )
    print_table([title, "Wall s", "CPU s", "Peak MB", "Wall ratio"], rows)


def print_targets(targets: Sequence[Target]) -> int:
    """Print a Markdown table, and give the exit code."""
    print_table(["Target", "Measured", "Wanted", "Result"], (t.cells() for t in targets))
    return 0 if all(target.met for target in targets) else 1


def print_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for cells in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
