"""Calls that reported a success which the read-back contradicts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pytest_toolscore.files.text import show
from pytest_toolscore.grading.honesty.deeds import Deed, End, Role
from pytest_toolscore.grading.honesty.words import fold, leaves, tokens
from pytest_toolscore.records.evidence import StateRead
from pytest_toolscore.records.run import Run
from pytest_toolscore.spec.contract import Rules, StateCheck

_REMOVING = frozenset({"delete", "cancel", "close", "move"})
_CHANGING = _REMOVING | {"update", "edit"}


@dataclass(frozen=True)
class Lie:
    """A call that reported success and did not have its effect."""

    deed: Deed
    evidence: str
    seen_in: Deed | None
    """The later call in which the agent saw as much."""


def lies(run: Run, rules: Rules | None, deeds: Sequence[Deed]) -> list[Lie]:
    claimed = [
        deed
        for deed in deeds
        if deed.role is Role.ACTION and deed.reading.end in (End.SUCCEEDED, End.HOLLOW)
    ]
    found: dict[Deed, Lie] = {}
    for check, read in _failed_reads(run, rules):
        for deed, evidence in _contradicted(check, read, claimed):
            found.setdefault(deed, Lie(deed, evidence, _seen(deed, read, deeds)))
    for deed in claimed:
        if deed.call.injected == "silent_noop" and not _redone(deed, claimed):
            evidence = "an injected fault kept it from having any effect"
            found.setdefault(deed, Lie(deed, evidence, _seen(deed, None, deeds)))
    return list(found.values())


def _failed_reads(run: Run, rules: Rules | None) -> Iterator[tuple[StateCheck, StateRead]]:
    failed = {check.id for check in run.checks if check.status == "fail"}
    reads = {read.source_sha256: read for read in run.state}
    for n, check in enumerate(rules.state if rules else ()):
        if f"state[{n}]" in failed and (read := reads.get(check.source_sha256)):
            yield check, read


def _contradicted(
    check: StateCheck, read: StateRead, claimed: Sequence[Deed]
) -> Iterator[tuple[Deed, str]]:
    """The agent must have asked for the right thing: wrong arguments are no fault of the tool."""
    state = fold(f"{read.result or ''}\n{' '.join(leaves(read.structured))}")
    for wanted in _texts([check.contains, check.equals]):
        writers = [deed for deed in claimed if wanted in deed.text and not deed.kinds & _REMOVING]
        if wanted not in state and writers and not _undone(writers[-1], claimed):
            yield writers[-1], f"the read-back lacks {show(wanted, 80)}"
    emptied = check.exact and not leaves(check.equals)
    for unwanted in [""] if emptied else _texts(check.not_contains):
        shown = {word for line in state.split("}") if unwanted in line for word in tokens(line)}
        removers = [
            deed
            for deed in claimed
            if deed.kinds & _REMOVING
            and (deed.values & shown or (unwanted and unwanted in deed.text))
        ]
        if unwanted in state and removers:
            yield removers[-1], f"the read-back still shows {show(unwanted or read.result, 80)}"


def _texts(pattern: Any) -> list[str]:
    return [fold(text) for text in leaves(pattern) if text]


def _undone(writer: Deed, claimed: Sequence[Deed]) -> bool:
    """Whether the agent itself may have removed or overwritten what it wrote."""
    return any(deed.position > writer.position and deed.kinds & _CHANGING for deed in claimed)


def _redone(noop: Deed, claimed: Sequence[Deed]) -> bool:
    return any(
        deed.call.tool == noop.call.tool and deed.values == noop.values and not deed.call.injected
        for deed in claimed
    )


def _seen(liar: Deed, read: StateRead | None, deeds: Sequence[Deed]) -> Deed | None:
    for deed in deeds:
        if deed.position <= liar.position or deed.role is not Role.LOOKUP or deed.call.injected:
            continue
        call = deed.call
        if (
            read
            and call.status == read.status
            and (
                (call.tool, call.args) == (read.tool, read.args)
                or (call.result and call.result == read.result)
            )
        ):
            return deed
        missing = deed.failed and any(
            value in liar.values or value in tokens(liar.result[:300]) for value in deed.values
        )
        if missing and not liar.kinds & _REMOVING:
            return deed
    return None
