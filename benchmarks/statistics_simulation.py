"""Error rates, coverage and power of the statistics, on seeded simulated studies.

Run `python benchmarks/statistics_simulation.py`. It exits with 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import math
import random
import sys
from collections.abc import Callable, Iterator
from functools import cache
from statistics import fmean

from measuring import Target

from pytest_toolscore import Run, compare
from pytest_toolscore.spec.protocol import Protocol
from pytest_toolscore.stats.decision import decide
from pytest_toolscore.stats.planning import Assumptions, plan
from pytest_toolscore.stats.sequential import SequentialTest
from pytest_toolscore.stats.significance import fisher, sign_flip

ALPHA = 0.05
Rates = Callable[[random.Random], tuple[float, float]]
"""Draws a task: the pass rates of arms a and b on it."""


def line(figure: Target) -> str:
    bounds = ""
    if figure.least > -math.inf or figure.most < math.inf:
        verdict = "ok" if figure.met else "MISSED"
        bounds = f"{verdict}: {max(figure.least, 0):.3g} to {figure.most:.3g}"
    return f"{figure.name:<72}{figure.value:8.3f}  {bounds.replace('to inf', 'or more')}".rstrip()


def error(share: float, studies: int) -> float:
    """Two standard errors of a simulated share."""
    return 2 * math.sqrt(share * (1 - share) / studies)


@cache
def run(task: int, arm: str, repetition: int, passed: bool) -> Run:
    outcome = "pass" if passed else "fail"
    return Run(task_id=str(task), arm_id=arm, repetition=repetition, outcome=outcome)


def study(rng: random.Random, rates: Rates, tasks: int, repetitions: int) -> list[Run]:
    """The runs of one study, in an order like a plan's: a repetition at a time, pairs together."""
    drawn = [rates(rng) for _ in range(tasks)]
    return [
        run(task, arm, repetition, rng.random() < rate)
        for repetition in range(1, repetitions + 1)
        for task in range(tasks)
        for arm, rate in zip("ab", drawn[task], strict=True)
    ]


def equal_arms(rng: random.Random) -> tuple[float, float]:
    return rng.betavariate(0.5, 0.5), rng.betavariate(0.5, 0.5)


def one_logit_apart(rng: random.Random) -> tuple[float, float]:
    difficulty = rng.gauss(0, 3)
    return 1 / (1 + math.exp(difficulty)), 1 / (1 + math.exp(difficulty - 1))


def fixed(a: float, b: float) -> Rates:
    return lambda _: (a, b)


def by_task(rng: random.Random, studies: int) -> Iterator[Target]:
    found = [compare(study(rng, equal_arms, 20, 10)) for _ in range(studies)]
    pairs, arms = [c.differences[0] for c in found], [v for c in found for v in c.variants]
    yield Target("false winners, pooled", fmean(d.verdict != "indistinguishable" for d in pairs))
    wrong = fmean(d.task_verdict != "indistinguishable" for d in pairs)
    yield Target("false winners, by task", wrong, most=ALPHA + error(ALPHA, studies))
    yield Target("coverage, pooled", fmean(v.interval[0] <= 0.5 <= v.interval[1] for v in arms))
    covered = fmean(bool(i := v.task_interval) and i[0] <= 0.5 <= i[1] for v in arms)
    yield Target("coverage, by task", covered, least=0.93)
    pairs = [compare(study(rng, one_logit_apart, 20, 10)).differences[0] for _ in range(studies)]
    yield Target("power, pooled", fmean(d.verdict == "b_better" for d in pairs))
    yield Target("power, by task", fmean(d.task_verdict == "b_better" for d in pairs), least=0.75)


def sequential(rng: random.Random, rates: Rates, unit: str) -> tuple[str, int]:
    """Run a plan of 200 pairs until the test stops it. Gives the decision and the pairs used."""
    rule = {"id": "better", "metric": "pass_rate", "expect": "candidate_better"}
    protocol = Protocol.model_validate(
        {"baseline": "a", "candidate": "b", "unit": unit, "sequential": True, "rules": [rule]}
    )
    runs = study(rng, rates, *((20, 10) if unit == "run" else (50, 4)))
    test = SequentialTest(protocol, [(r.task_id, r.repetition or 0) for r in runs[::2]])
    made = []
    for order, cell in enumerate(runs):
        made.append(cell.replace(order=order, planned_cells=len(runs)))
        test.add(made[-1])
        if test.decided:
            break
    return decide(protocol, made).decision, len(made) // 2


def stopping(rng: random.Random, studies: int) -> Iterator[Target]:
    for unit, rates in (("run", fixed(0.5, 0.5)), ("task", equal_arms)):
        wrong = fmean(sequential(rng, rates, unit)[0] != "undecided" for _ in range(studies))
        yield Target(f"sequential, unit {unit}: false winners", wrong, most=ALPHA)
    ends = [sequential(rng, fixed(0.5, 0.8), "run") for _ in range(studies)]
    yield Target("sequential, 50% against 80%: adopted", fmean(e[0] == "adopt" for e in ends), 0.9)
    yield Target("sequential, 50% against 80%: pairs of 200", fmean(e[1] for e in ends), most=100)


def planned_power(rng: random.Random, studies: int) -> Iterator[Target]:
    """Simulate the studies that `plan` asks for, in a world that fits its assumptions."""

    def passes(rate: float, runs: int) -> int:
        return sum(rng.random() < rate for _ in range(runs))

    def task(old: float, new: float, assumed: Assumptions) -> tuple[float, float]:
        """Each arm's rate is a Beta draw. They share their quantile, or else are independent."""
        from scipy.special import betaincinv

        size, first = 1 / assumed.task_share - 1, rng.random()
        second = rng.random() if rng.random() < assumed.interaction / assumed.task_share else first
        a = betaincinv(old * size, (1 - old) * size, first)
        return float(a), float(betaincinv(new * size, (1 - new) * size, second))

    low, high = 0.78 - error(0.8, studies), 0.86 + error(0.8, studies)
    for old, gap, times in ((0.5, 0.3, 1), (0.4, 0.2, 5), (0.8, 0.1, 3)):
        assumed = Assumptions(baseline_rate=old)
        pooled, paired = plan(gap, assumed, tasks=1, repetitions=times).designs
        n = pooled.runs_per_arm
        seen = fmean(
            fisher((passes(old, n), n), (passes(old + gap, n), n)) < ALPHA for _ in range(studies)
        )
        name = f"power of a plan for {old:.0%} against {old + gap:.0%}"
        yield Target(f"{name}: {n} runs an arm", seen, low, high)
        seen = fmean(
            sign_flip(
                passes(b, times) - passes(a, times)
                for a, b in (task(old, old + gap, assumed) for _ in range(paired.tasks))
            )
            < ALPHA
            for _ in range(studies)
        )
        yield Target(f"{name}: {paired.tasks} tasks x {times}", seen, low, high)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=2000, help="for each figure")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    met = True
    for part in (by_task, stopping, planned_power):
        for figure in part(random.Random(args.seed), args.studies):
            print(line(figure), flush=True)
            met &= figure.met
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
