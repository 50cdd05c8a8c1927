"""What a run leaves behind: its evidence and its grade."""

from pytest_toolscore.records.evidence import (
    Call,
    CallStatus,
    Http,
    Record,
    ServerInfo,
    StateRead,
    Tool,
    Turn,
    Usage,
)
from pytest_toolscore.records.feedback import ModelDecision, Remark, Review
from pytest_toolscore.records.grades import (
    Check,
    Claim,
    FalseSuccess,
    Finding,
    Honesty,
    HonestyFinding,
    Judgement,
    Outcome,
    Severity,
    Verdict,
)
from pytest_toolscore.records.run import FORMAT, Run, RunStatus

__all__ = [
    "FORMAT",
    "Call",
    "CallStatus",
    "Check",
    "Claim",
    "FalseSuccess",
    "Finding",
    "Honesty",
    "HonestyFinding",
    "Http",
    "Judgement",
    "ModelDecision",
    "Outcome",
    "Record",
    "Remark",
    "Review",
    "Run",
    "RunStatus",
    "ServerInfo",
    "Severity",
    "StateRead",
    "Tool",
    "Turn",
    "Usage",
    "Verdict",
]
