import random

import pytest

from pytest_toolscore import Run
from pytest_toolscore.stats.decision import decide
from pytest_toolscore.stats.sequential import SequentialTest
from tests.support.stat_rows import arm, in_plan_order

BETTER = {"metric": "pass_rate", "expect": "candidate_better"}
SWEEP_PAIRS = 9
"""Nine wins in a row are the fewest that lift the e-value past 20."""


def planned(old, new):
    return [Run.model_validate(row) for row in in_plan_order(arm("old", *old) + arm("new", *new))]


def watcher(protocol, runs):
    return SequentialTest(protocol, [(run.task_id, run.repetition) for run in runs[::2]])


def until_decided(protocol, runs, arrivals=None):
    test, seen = watcher(protocol, runs), []
    for run in arrivals or runs:
        seen.append(run)
        test.add(run)
        if test.decided:
            break
    return seen


@pytest.mark.parametrize(("old", "new", "verdict"), [("F", "P", "adopt"), ("P", "E", "reject")])
def test_a_sweep_stops_early_and_the_rows_say_the_same(protocol, old, new, verdict):
    rules = protocol(sequential=True)
    seen = until_decided(rules, planned([old * 20] * 2, [new * 20] * 2))
    decision = decide(rules, seen)
    assert len(seen) == 2 * SWEEP_PAIRS
    assert (decision.decision, decision.stopped_after_pairs) == (verdict, SWEEP_PAIRS)
    assert decide(rules, seen[:-1]).decision == "undecided"


def test_it_waits_for_min_runs(protocol):
    seen = until_decided(protocol(sequential=True, min_runs=15), planned(["F" * 20], ["P" * 20]))
    assert len(seen) == 30


def test_a_protocol_that_is_not_sequential_never_stops(protocol):
    assert len(until_decided(protocol(), planned(["F" * 20], ["P" * 20]))) == 40


def test_pairs_that_finish_first_cannot_jump_the_queue(protocol):
    rules, runs = protocol(sequential=True), planned(["F" * 20], ["P" * 20])
    test = watcher(rules, runs)
    for run in runs[2:]:
        test.add(run)
    assert not test.decided
    assert decide(rules, runs[2:]).decision == "undecided"
    test.add(runs[1])
    test.add(runs[0])
    assert test.decided


def test_a_retried_error_is_judged_by_its_last_attempt(protocol):
    rules, runs = protocol(sequential=True), planned(["F" * 20], ["E" + "P" * 19])
    test = watcher(rules, runs)
    for run in runs[: 2 * SWEEP_PAIRS]:
        test.add(run)
    assert not test.decided
    test.add(runs[0].replace(attempt=2, outcome="pass"))
    test.add(runs[0])
    assert test.decided


def test_a_finished_plan_gets_no_second_chance_from_fisher(protocol):
    runs = planned(["F" * 6], ["P" * 6])
    assert decide(protocol(), runs).decision == "adopt"
    assert decide(protocol(sequential=True), runs).decision == "undecided"


def test_by_task_repetitions_cannot_stop_the_study(protocol):
    rules = protocol(sequential=True, unit="task")
    few = planned(["F" * 20] * 3, ["P" * 20] * 3)
    assert until_decided(rules, few) == few
    assert decide(rules, few).decision == "undecided"
    seen = until_decided(rules, planned(["FF"] * 20, ["PP"] * 20))
    assert (len(seen), decide(rules, seen).decision) == (22, "adopt")


@pytest.mark.parametrize(("tasks", "verdict"), [(6, "undecided"), (7, "adopt")])
def test_by_task_a_finished_plan_is_tested_at_half_of_alpha(protocol, tasks, verdict):
    runs = planned(["FF"] * tasks, ["PP"] * tasks)
    assert decide(protocol(sequential=True, unit="task"), runs).decision == verdict


def test_a_rule_about_every_task_holds_off_adoption_but_not_rejection(protocol):
    rules = protocol(BETTER, {"metric": "worst_task", "min": 0.5}, sequential=True)
    runs = planned("F" * 20, "P" * 19 + "F")
    assert until_decided(rules, runs) == runs
    assert decide(rules, runs).decision == "reject"
    stopped = decide(rules, until_decided(rules, planned("P" * 20, "F" * 20)))
    assert [rule.status for rule in stopped.rules] == ["fail", "unknown"]


def test_other_rules_see_the_runs_that_ended_after_the_stop(protocol):
    rules = protocol(BETTER, {"metric": "error_rate", "max": 0}, sequential=True)
    runs = planned(["F" * 20], ["P" * 10 + "E" * 10])
    assert decide(rules, runs[:20]).decision == "adopt"
    assert decide(rules, runs[:22]).decision == "reject"


@pytest.mark.parametrize("seed", range(30))
def test_the_verdict_does_not_depend_on_the_order_of_arrival(protocol, seed):
    rng, rules = random.Random(seed), protocol(sequential=True)
    old, new = (["".join(rng.choices("PF", odds, k=20))] * 2 for odds in ((4, 6), (7, 3)))
    runs = planned(old, new)
    arrivals = sorted(runs, key=lambda run: run.order + rng.uniform(0, 16))
    seen = until_decided(rules, runs, arrivals)
    assert decide(rules, seen).decision == decide(rules, runs).decision
    assert decide(rules, seen[:-1]).decision == "undecided"
