"""Two-sided significance tests, all free of random sampling."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from statistics import NormalDist, fmean, variance

from pytest_toolscore.stats.intervals import Tally

_ROUNDING = 1e-12
_FINEST_GRID = 5040
_MOST_EXACT_STEPS = 50_000_000


def fisher(a: Tally, b: Tally) -> float:
    """Fisher's exact test: the chance of a table that is no likelier than this one."""
    (won_a, runs_a), (won_b, runs_b) = a, b
    won = won_a + won_b

    def log_ways(share: int) -> float:
        counts = share, runs_a - share, won - share, runs_b - won + share
        return -sum(math.lgamma(count + 1) for count in counts)

    tables = [log_ways(share) for share in range(max(0, won - runs_b), min(runs_a, won) + 1)]
    seen, likeliest = log_ways(won_a) + 1e-8, max(tables)
    rarer = math.fsum(math.exp(table - likeliest) for table in tables if table <= seen)
    return rarer / math.fsum(math.exp(table - likeliest) for table in tables)


def sign_flip(differences: Iterable[float]) -> float:
    """The paired permutation test: the chance of so large a sum if each sign were a coin toss.

    It is exact, on a grid for values that share no small denominator, until there are so many
    differences that the normal approximation is as good.
    """
    steps = _on_grid([value for value in differences if abs(value) > _ROUNDING])
    reach, seen = sum(map(abs, steps)), abs(sum(steps))
    if not seen:
        return 1.0
    if reach * len(steps) > _MOST_EXACT_STEPS:
        return 2 * NormalDist().cdf(-(seen - 1) / math.hypot(*steps))
    import numpy as np

    # chances[x] is the chance that the steps with a minus sign add up to x.
    chances = np.zeros((reach - seen) // 2 + 1)
    chances[0] = 1
    for step in sorted(abs(step) for step in steps if step):
        chances[step:] += chances[:-step]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))


def _on_grid(values: Sequence[float]) -> list[int]:
    largest = max(map(abs, values), default=1)
    grid = 1
    for size in {abs(value) / largest for value in values}:
        denominator = Fraction(size).limit_denominator(_FINEST_GRID).denominator
        if (grid := math.lcm(grid, denominator)) > _FINEST_GRID:
            grid = _FINEST_GRID
            break
    return [round(value / largest * grid) for value in values]


def fewest_tasks(alpha: float) -> int:
    """How many tasks must all favour one arm before `sign_flip` can fall below alpha."""
    return math.floor(math.log2(2 / alpha)) + 1


def welch(a: Sequence[float], b: Sequence[float]) -> float:
    """Welch's t test on two means, but never below what a permutation test could reach."""
    gap = abs(fmean(a) - fmean(b))
    if min(len(a), len(b)) < 2 or gap <= _ROUNDING:
        return 1.0
    floor = fisher((len(a), len(a)), (0, len(b)))
    part_a, part_b = variance(a) / len(a), variance(b) / len(b)
    if not (spread := part_a + part_b):
        return floor
    from scipy.special import stdtr

    freedom = 1 / ((part_a / spread) ** 2 / (len(a) - 1) + (part_b / spread) ** 2 / (len(b) - 1))
    return max(floor, 2 * float(stdtr(freedom, -gap / math.sqrt(spread))))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust a family of p-values so that alpha bounds the chance of any false winner."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = min(1.0, max(highest, p * (len(ranked) - rank)))
    return adjusted


def log_e_value(wins: int, losses: int) -> float:
    """The evidence against a fair coin, from a Beta(2, 2) mixture over its bias.

    If the coin is fair, the chance that the e-value ever reaches 1/alpha is at most alpha, however
    often one looks (Ville's inequality).
    """
    log_beta = math.lgamma(wins + 2) + math.lgamma(losses + 2) - math.lgamma(wins + losses + 4)
    return log_beta + math.log(6) + (wins + losses) * math.log(2)
