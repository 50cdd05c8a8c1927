"""Intervals and tests against published values, scipy.stats and brute force."""

import itertools
import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pytest_toolscore import compare, load_runs
from pytest_toolscore.stats.intervals import (
    pass_hat_k,
    t_quantile,
    task_interval,
    task_standard_error,
    wilson,
)
from pytest_toolscore.stats.significance import (
    fewest_tasks,
    fisher,
    holm,
    log_e_value,
    sign_flip,
    welch,
)
from tests.support.outside import shared


def tallies(most):
    return st.integers(1, most).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


@pytest.mark.parametrize(
    ("tally", "expected"), [((6, 6), (0.610, 1)), ((0, 6), (0, 0.390)), ((7, 10), (0.397, 0.892))]
)
def test_published_wilson_intervals(tally, expected):
    assert wilson(*tally, 0.05) == pytest.approx(expected, abs=5e-4)


def test_published_fisher_values():
    assert fisher((6, 6), (0, 6)) == pytest.approx(0.00216, abs=5e-6)
    assert fisher((1, 10), (11, 14)) == pytest.approx(0.00276, abs=5e-6)


def test_tau_bench_leaderboard():
    runs = load_runs(shared("stats/tau-airline.jsonl"))
    found = [compare(runs, k=k).variants[0] for k in (1, 2, 3, 4, 5)]
    assert [v.pass_hat_k for v in found[:4]] == pytest.approx([0.42, 0.273, 0.22, 0.2], abs=5e-4)
    assert found[4].pass_hat_k is None
    assert found[0].interval == pytest.approx((0.354, 0.489), abs=5e-4)
    low, high = found[0].task_interval
    assert (high - low) / 2 == pytest.approx(1.96 * 0.052, abs=0.002)
    tasks = [
        (sum(run.outcome == "pass" for run in runs if run.task_id == task), 4)
        for task in {run.task_id for run in runs}
    ]
    assert task_standard_error(tasks) == pytest.approx(0.052, abs=5e-4)


@given(st.integers(1, 40) | st.integers(1, 5000), st.floats(1e-6, 0.99))
def test_t_quantile_agrees_with_scipy(freedom, alpha):
    assert t_quantile(freedom, alpha) == pytest.approx(stats.t.isf(alpha / 2, freedom))


@given(tallies(300), st.sampled_from([0.01, 0.05, 0.2]))
def test_wilson_agrees_with_scipy(tally, alpha):
    expected = stats.binomtest(*tally).proportion_ci(1 - alpha, method="wilson")
    assert wilson(*tally, alpha) == pytest.approx(tuple(expected))


@given(tallies(200), tallies(200))
def test_fisher_agrees_with_scipy(a, b):
    expected = stats.fisher_exact([[won, n - won] for won, n in (a, b)]).pvalue
    assert fisher(a, b) == pytest.approx(expected, rel=1e-6, abs=0)


def test_fisher_on_a_large_table():
    expected = stats.fisher_exact([[25_000, 25_000], [25_300, 24_700]]).pvalue
    assert fisher((25_000, 50_000), (25_300, 50_000)) == pytest.approx(expected)


@given(st.lists(st.tuples(tallies(5), tallies(5)), max_size=8))
def test_sign_flip_agrees_with_trying_every_sign(tasks):
    gaps = [a / n - b / m for (a, n), (b, m) in tasks]
    sums = [sum(signed) for signed in itertools.product(*((gap, -gap) for gap in gaps))]
    expected = sum(abs(total) >= abs(sum(gaps)) - 1e-9 for total in sums) / len(sums)
    assert sign_flip(gaps) == pytest.approx(expected)


def test_sign_flip_on_real_numbers_agrees_with_scipy():
    rng = random.Random(1)
    gaps = [rng.gauss(0.5, 1) for _ in range(12)]
    expected = stats.permutation_test(
        [gaps], lambda x, axis: x.sum(axis), permutation_type="samples"
    )
    assert sign_flip(gaps) == pytest.approx(expected.pvalue, abs=0.002)


@pytest.mark.parametrize(("wins", "losses"), [(170, 130), (10_150, 9_850)])
def test_sign_flip_on_single_runs_is_the_sign_test(wins, losses):
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert sign_flip([1] * wins + [-1] * losses) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.0625, 0.5])
def test_fewest_tasks_is_where_a_sweep_becomes_significant(alpha):
    tasks = fewest_tasks(alpha)
    assert sign_flip([1] * tasks) < alpha <= sign_flip([1] * (tasks - 1))


def test_welch_agrees_with_scipy():
    a, b = [1, 2, 4, 3, 2, 5, 1], [3, 7, 2, 9, 6, 8]
    assert welch(a, b) == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_welch_is_not_certain_of_a_few_constant_values():
    assert welch([1, 1], [2, 2]) == pytest.approx(1 / 3)
    assert welch([1] * 6, [1] * 6) == 1


def test_holm():
    assert holm([0.01, 0.04, None, 0.03, 0.005]) == pytest.approx([0.03, 0.06, None, 0.06, 0.02])


@given(st.integers(0, 60))
def test_the_e_value_averages_one_under_a_fair_coin(n):
    terms = [math.comb(n, wins) * math.exp(log_e_value(wins, n - wins)) for wins in range(n + 1)]
    assert sum(terms) / 2**n == pytest.approx(1)


@given(st.lists(tallies(10), min_size=2, max_size=30))
def test_the_task_interval_holds_the_pooled_one(tasks):
    low, high = task_interval(tasks, 0.05)
    inner = wilson(sum(won for won, _ in tasks), sum(n for _, n in tasks), 0.05)
    assert 0 <= low <= inner[0] < inner[1] <= high <= 1


def test_a_failure_never_raises_the_lower_bound_above_a_clean_sweep():
    sweep = task_interval([(10, 10)] * 20, 0.05)
    assert task_interval([(10, 10)] * 19 + [(9, 10)], 0.05)[0] <= sweep[0] < 0.85


def test_one_task_gives_no_task_interval():
    assert task_interval([(5, 10)], 0.05) is None


def test_pass_hat_k_is_the_share_of_subsets_that_all_pass():
    assert pass_hat_k([(3, 4), (1, 4)], 2) == pytest.approx((3 / 6 + 0) / 2)
