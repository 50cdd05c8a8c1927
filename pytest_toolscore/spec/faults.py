"""Faults to inject into tool calls."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from pytest_toolscore.files.validation import AnyCase, Declared, InvalidValue, Many, Text, validate
from pytest_toolscore.files.yaml_reader import read_yaml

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
    tools: Annotated[Many[Text], Field(min_length=1)] = ("*",)
    """Names or globs."""
    calls: Many[PositiveInt] = ()
    """Which of the calls to those tools, counted together from 1. Empty means all."""
    probability: Annotated[float, Field(ge=0, le=1)] = 1
    message: Text | None = None
    """Replaces the text that the fault adds or answers with."""
    seconds: NonNegativeFloat | None = None
    """How long a `delay` or a `timeout` lasts."""

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        if self.seconds is not None and self.fault not in ("delay", "timeout"):
            raise InvalidValue("applies only to delay and timeout; remove it", "seconds")
        if self.message is not None and self.fault in ("delay", "empty", "truncate"):
            raise InvalidValue(f"has no effect, as {self.fault} adds no text; remove it", "message")
        return self


class FaultFile(Declared):
    """What the proxy injects. A bare list stands for `faults`."""

    seed: Text = "0"
    faults: Many[Fault]

    @classmethod
    def longhand(cls, data: Any) -> Any:
        return {"faults": data} if isinstance(data, list) else data


def load_faults(path: Path) -> FaultFile:
    return validate(FaultFile, read_yaml(path))
