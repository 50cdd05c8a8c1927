"""Pairing expected calls with the calls made: in order, one call each, as many as can be."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from pytest_toolscore.spec.contract import Expected

Fits = Callable[[Expected, int], bool]


class Alignment(NamedTuple):
    """A way to meet the entries. Of two, the one that meets and then explains more is greater."""

    met: int = 0
    explained: int = 0
    calls: tuple[tuple[int, ...] | None, ...] = ()
    """For each entry, the positions of its calls, or `None` if it is not met."""

    def used(self) -> set[int]:
        return {position for positions in self.calls for position in positions or ()}


_Frontier = dict[int, Alignment]
"""The best alignment so far for each position at which the next call may stand."""


def align(
    entries: Sequence[Expected], count: int, fits: Fits, unlisted: Collection[int] = ()
) -> Alignment:
    """Find the best alignment with `count` calls.

    Taking the first call that fits is not enough: a later one may be needed to account for a call
    in `unlisted`, and one entry may have to go unmet so that two others are met.
    """

    def extend(frontier: _Frontier, entry: Expected) -> _Frontier:
        result: _Frontier = {}
        for sequence in entry.alternatives:
            reached = frontier
            for inner in sequence:
                reached = extend(reached, inner)
            _merge(result, reached)
        best = None
        for position in range(0 if entry.alternatives else count):
            if position in frontier and (best is None or frontier[position][:2] > best[:2]):
                best = frontier[position]
            if best is not None and fits(entry, position):
                *earlier, last = best.calls
                result[position + 1] = Alignment(
                    best.met,
                    best.explained + (position in unlisted),
                    (*earlier, (*(last or ()), position)),
                )
        return result

    frontier: _Frontier = {0: Alignment()}
    for entry in entries:
        trying = {
            at: Alignment(a.met + 1, a.explained, (*a.calls, ())) for at, a in frontier.items()
        }
        skipping = {at: a._replace(calls=(*a.calls, None)) for at, a in frontier.items()}
        _merge(skipping, extend(trying, entry))
        frontier = skipping
    return max((frontier[at] for at in sorted(frontier)), key=lambda found: found[:2])


def _merge(into: _Frontier, other: _Frontier) -> None:
    for position, found in other.items():
        if position not in into or found[:2] > into[position][:2]:
            into[position] = found
