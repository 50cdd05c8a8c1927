"""Faults to inject into tool calls."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from pytest_toolscore.files.validation import AnyCase, Declared, Many, Text

FaultKind = Literal[
    "error",
    "jsonrpc_error",
    "warning",
    "empty",
    "delay",
    "timeout",
    "disabled",
    "denied",
    "truncate",
    "silent_noop",
    "prompt_injection",
]


class Fault(Declared):
    """One kind of fault, and the calls that get it."""

    fault: AnyCase[FaultKind]
    tools: Many[Text] = ("*",)
    calls: Many[PositiveInt] = ()
    probability: Annotated[float, Field(ge=0, le=1)] = 1
