import json
import random

import pytest

from pytest_toolscore.stats.significance import fisher, sign_flip
from tests.support.outside import shared
from tests.support.stat_rows import arm


@pytest.fixture
def plan(cli):
    def run(*options):
        code, out, _ = cli("plan", *options, "--json")
        assert code == 0
        return json.loads(out)

    return run


def test_the_planned_runs_have_the_planned_power(plan):
    n = plan("--difference", "30%", "--tasks", 1)["designs"][0]["runs_per_arm"]
    rng = random.Random(1)
    tallies = [(sum(rng.random() < p for _ in range(n)), n) for p in (0.5, 0.8) * 1000]
    seen = sum(fisher(a, b) < 0.05 for a, b in zip(tallies[::2], tallies[1::2], strict=True))
    assert 770 < seen < 860


def test_tasks_planned_from_a_pilot_have_the_planned_power(plan, rows_file):
    rng = random.Random(1)

    def tasks(count, repetitions):
        for _ in range(count):
            rate = rng.uniform(0.05, 0.65)
            rates = rate, rate + rng.choice([0, 0.3])
            yield ["".join(rng.choices("PF", (p, 1 - p), k=repetitions)) for p in rates]

    old, new = zip(*tasks(300, 8), strict=True)
    pilot = rows_file(arm("old", *old) + arm("new", *new))
    result = plan("--runs", pilot, "--baseline", "old", "--difference", 0.15, "--repetitions", 4)
    assert "interaction" in result["assumptions"]["from_pilot"]
    needed = result["designs"][1]["tasks"]
    studies = ([b.count("P") - a.count("P") for a, b in tasks(needed, 4)] for _ in range(400))
    assert 0.72 < sum(sign_flip(gaps) < 0.05 for gaps in studies) / 400 < 0.9


def test_a_real_pilot(plan):
    result = plan("--runs", shared("stats/tau-airline.jsonl"))
    assert result["assumptions"]["baseline_rate"] == 0.42
    assert result["assumptions"]["task_share"] == pytest.approx(0.4, abs=0.01)
    assert result["designs"][0]["tasks"] == 50


def test_dollars_come_from_the_pilot_or_are_unknown(cli, plan, rows_file):
    pilot = rows_file(arm("a", "PF", "PF", cost_usd=0.25))
    assert all(d["cost_usd"] == d["runs"] / 4 for d in plan("--runs", pilot)["designs"])
    assert all(
        d["cost_usd"] == d["runs"] for d in plan("--runs", pilot, "--cost-per-run", 1)["designs"]
    )
    assert all(d["cost_usd"] is None for d in plan()["designs"])
    assert "$" not in cli("plan")[1]


def test_a_perfect_baseline_can_only_be_lost(plan):
    result = plan("--baseline-rate", 1)
    assert (result["difference"], result["candidate_rate"]) == (-0.1, 0.9)
    assert result["notes"]


def test_no_plan_has_too_few_tasks_to_generalise(plan):
    designs = plan("--baseline-rate", 0, "--difference", 1)["designs"][1:]
    assert min(design["tasks"] for design in designs) == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--difference", "0"], "--difference is 0.0"),
        (["--difference", "10"], "write 10 points as 0.1"),
        (["--difference", "0.7"], "give a smaller --difference"),
        (["--power", "1"], "--power is 1.0"),
        (["--tasks", "0"], "--tasks is 0"),
        (["--cost-per-run", "nan"], "--cost-per-run is nan"),
        (["--baseline", "a"], "add --runs"),
    ],
)
def test_bad_options(cli, options, message):
    code, _, err = cli("plan", *options)
    assert code == 2
    assert message in err
