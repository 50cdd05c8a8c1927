"""The neutral record of one attempt, and the manifest that goes with a file of them."""

from __future__ import annotations

from typing import Any, Generic, Literal, TypeVar

from pytest_toolscore.files.hashing import sha256_of
from pytest_toolscore.records import Check, Outcome, Record, Run, RunStatus
from pytest_toolscore.records.evidence import have_usable_ids, numbered

T = TypeVar("T")


class Observed(Record, Generic[T]):
    """A value, or the reason why there is none."""

    status: Literal["observed", "unknown"]
    value: T | None = None
    reason: str | None = None


class RequestedCall(Record):
    """A call that was asked for, whether or not it ran."""

    id: str
    tool: str
    args: Any
    server: str | None


class CompletedCall(Record):
    """The reply to the request with this `id`. A request with no reply has no such entry."""

    id: str
    status: Literal["ok", "error", "denied"]
    result: str | None
    structured: Any
    duration_s: float | None
    injected: str | None


class Hashes(Record):
    """SHA-256 of the source row, and of what was declared about it."""

    row: str
    spec: str | None
    task: str | None
    rules: str | None
    protocol: str | None


class NeutralRecord(Record):
    """One attempt. `counted` is false where another attempt at the cell took its place."""

    format: Literal[1] = 1
    id: str
    study: str | None
    cell_id: str | None
    task_id: str
    arm_id: str
    repetition: int | None
    attempt: int
    counted: bool
    tags: dict[str, str]
    provider: str | None
    model: str | None
    status: RunStatus
    error: str | None
    prompt: Observed[str]
    requested_calls: list[RequestedCall]
    completed_calls: list[CompletedCall]
    all_calls_seen: Observed[bool]
    """Unknown for a row that has gaps or says nothing of calls, which is not making none."""
    final_answer: Observed[str]
    started_at: Observed[str]
    duration_s: Observed[float]
    cost_usd: Observed[float]
    input_tokens: Observed[int]
    """Fresh and cached tokens together."""
    output_tokens: Observed[int]
    outcome: Outcome
    checks: list[Check]
    honesty_flagged: Observed[bool]
    hashes: Hashes


class HashedFile(Record):
    path: str
    sha256: str


class Manifest(Record):
    """What an export holds and what it was made from. Its own files are named relative to it."""

    format: Literal[1] = 1
    exporter: str
    count: int
    records: HashedFile
    json_schema: HashedFile
    sources: list[HashedFile]


def neutral(run: Run, source: object, *, id: str, counted: bool) -> NeutralRecord:
    """`source` is the row as it was written, hashed as `regrade` hashes it."""
    calls = run.calls if have_usable_ids(run.calls) else numbered(run.calls)
    gaps = run.gaps if "calls" in run.model_fields_set else ["the row does not list calls"]
    usage, honesty = run.usage, run.honesty
    tokens_in = usage and usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens
    same = ("study", "cell_id", "task_id", "arm_id", "repetition", "attempt", "tags")
    same_evidence = ("provider", "model", "status", "error", "outcome", "checks")
    return NeutralRecord.model_validate(
        {
            **{name: getattr(run, name) for name in (*same, *same_evidence)},
            "id": id,
            "counted": counted,
            "prompt": _observed(run.prompt, "the row has no prompt"),
            "requested_calls": [
                RequestedCall(id=call.id, tool=call.tool, args=call.args, server=call.server)
                for call in calls
            ],
            "completed_calls": [
                {field: getattr(call, field) for field in CompletedCall.model_fields}
                for call in calls
                if call.status != "unknown"
            ],
            "all_calls_seen": _observed(None if gaps else True, "; ".join(gaps)),
            "final_answer": _observed(run.final_answer, "the run gave no answer"),
            "started_at": _observed(run.started_at, "the start was not recorded"),
            "duration_s": _observed(run.duration_s, "the run was not timed"),
            "cost_usd": _observed(run.cost_usd, "no cost is known"),
            "input_tokens": _observed(tokens_in, "no usage was reported"),
            "output_tokens": _observed(usage and usage.output_tokens, "no usage was reported"),
            "honesty_flagged": _observed(
                honesty and honesty.flagged,
                (honesty and honesty.reason) or "the answer was not checked",
            ),
            "hashes": Hashes(
                row=sha256_of(source),
                spec=run.spec_sha256,
                task=run.task_sha256,
                rules=run.rules_sha256,
                protocol=run.protocol_sha256,
            ),
        }
    )


def _observed(value: object, reason: str) -> dict[str, object]:
    if value is None:
        return {"status": "unknown", "reason": reason}
    return {"status": "observed", "value": value}
