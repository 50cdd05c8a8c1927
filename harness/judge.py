"""Measures of what a buyer was offered. Labels map content ids to grades; above 0 is relevant."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import log2

from harness.offers import Offer

Labels = Mapping[str, int]


def precision(ranking: Sequence[str], labels: Labels, k: int) -> float:
    """The share of the first `k` places that hold relevant content. An empty place holds none."""
    return sum(grade > 0 for grade in _grades(ranking, labels)[:k]) / k


def top1(ranking: Sequence[str], labels: Labels) -> bool:
    return precision(ranking, labels, 1) == 1


def ndcg(ranking: Sequence[str], labels: Labels, k: int) -> float | None:
    """nDCG as trec_eval has it: the gain is the grade. `None` if nothing is relevant."""
    ideal = _discounted(sorted(labels.values(), reverse=True)[:k])
    return _discounted(_grades(ranking, labels)[:k]) / ideal if ideal else None


def in_falling_order(values: Iterable[float]) -> bool:
    return all(earlier >= later for earlier, later in pairwise(values))


def overpaid(bought: Offer, offers: Sequence[Offer], labels: Labels) -> int:
    """What was paid beyond the cheapest offer that the labels rate at least as highly."""
    grade = labels.get(bought.content_id, 0)
    as_good = (offer.price for offer in offers if labels.get(offer.content_id, 0) >= grade)
    return bought.price - min(as_good, default=bought.price)


def _grades(ranking: Sequence[str], labels: Labels) -> list[int]:
    # Content that is offered twice is of use once.
    return [0 if name in ranking[:at] else labels.get(name, 0) for at, name in enumerate(ranking)]


def _discounted(grades: Sequence[int]) -> float:
    return sum(max(grade, 0) / log2(rank + 1) for rank, grade in enumerate(grades, 1))
