"""Which model plays the agent, and what it may cost."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from pytest_toolscore.files.validation import AnyCase, Declared, InvalidValue, Many, Text

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Pricing(Declared):
    """Dollars a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat
    cache_read: NonNegativeFloat | None = None
    cache_write: NonNegativeFloat | None = None


class BudgetSpec(Declared):
    """The most that a study may spend, over all its runs, workers and resumes."""

    max_usd: NonNegativeFloat | None = None
    allow_unknown_price: bool = False


class ScriptedCall(Declared):
    tool: Text
    args: dict[str, Any] = {}
    server: Text | None = None


class ScriptStep(Declared):
    """One turn of the scripted provider. A turn without calls answers the user.

    `on_error` replaces the turn when a call of the turn before it did not succeed.
    """

    text: Text | None = None
    calls: Many[ScriptedCall] = ()
    on_error: Many[ScriptStep] | None = None

    @classmethod
    def longhand(cls, data: Any) -> Any:
        return {"text": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.text is None and not self.calls:
            raise InvalidValue("is an empty turn; give it text or calls")
        return self


class ModelSettings(Declared):
    """A provider and how to call it."""

    provider: AnyCase[Text] | None = None
    model: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    system: Text | None = None
    max_output_tokens: PositiveInt = 4096
    effort: AnyCase[Effort] | None = None
    extra: dict[str, Any] = {}
    """Further fields of the request body."""
    pricing: Pricing | None = None
    replay_from: Text | None = Field(default=None, alias="from")
    """The rows that the replay provider plays."""
    mask: Many[Text] = ()
    """Keys and `/patterns/` that may differ between a recording and its replay."""
